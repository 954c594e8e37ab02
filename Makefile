# The front door. Each target installs what it lacks; a plain CMake build needs none of this.

BUILD ?= build
CMAKE_FLAGS ?=
FUZZ_SECONDS ?= 300
CTEST = ctest --output-on-failure --no-tests=error --parallel 3
CTEST_FLAGS ?=
# For test-oldest, as GoogleTest filters: the tests to run, and those that need a newer Kubernetes.
TESTS ?= *
NEED_NEWER_KUBERNETES = Devices*:*.Devices*:Comparison*
COMPARISON_CASES ?= 5000
IMAGE_BUILDER ?= docker build
export IMAGE ?= rayberth:0.2.0
export RAYBERTH_TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/rayberth
export PATH := $(PATH):$(RAYBERTH_TOOLS)/bin

.PHONY: build configure demo test test-oldest compare sanitize fuzzers fuzz bench soak lint format manifests image deb acceptance clean
.NOTPARALLEL:

build: configure
	cmake --build $(BUILD) --target rayberth --parallel $$(nproc)

configure:
	@scripts/install build
	cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING $(CMAKE_FLAGS)

demo:
	@scripts/install kubernetes
	@$(MAKE) --no-print-directory build
	@scripts/demo $(BUILD)/rayberth

test:
	@scripts/install kubernetes ray helm prometheus browser faketime
	@$(MAKE) --no-print-directory configure
	cmake --build $(BUILD) --parallel $$(nproc)
	$(CTEST) --test-dir $(BUILD) $(CTEST_FLAGS)

# The cluster tests on the oldest Kubernetes that the chart takes.
test-oldest:
	@scripts/install kubernetes ray helm prometheus browser faketime oldest-kubernetes
	@$(MAKE) --no-print-directory configure
	cmake --build $(BUILD) --target cluster_tests --parallel $$(nproc)
	PATH="$(RAYBERTH_TOOLS)/oldest-kubernetes:$$PATH"; kube-apiserver --version && \
	  seq 0 3 | GTEST_TOTAL_SHARDS=4 xargs -P 4 -I @ env GTEST_SHARD_INDEX=@ \
	  $(BUILD)/cluster_tests --gtest_brief --gtest_filter='$(TESTS)-$(NEED_NEWER_KUBERNETES)'

# The engine against kube-scheduler, on random clusters.
compare:
	@scripts/install kubernetes
	@$(MAKE) --no-print-directory configure
	cmake --build $(BUILD) --target cluster_tests --parallel $$(nproc)
	COMPARISON_CASES=$(COMPARISON_CASES) $(BUILD)/cluster_tests --gtest_filter='ComparisonTest.*'

sanitize: sanitize-address sanitize-thread

# Each runs the tests that are labelled `unit` or with its own name.
sanitize-address: SANITIZERS = address,undefined
sanitize-thread: SANITIZERS = thread
sanitize-%:
	@scripts/install build kubernetes helm prometheus
	cmake -S . -B $(BUILD)-$* -G Ninja --log-level=WARNING -DRAYBERTH_SANITIZE=$(SANITIZERS)
	cmake --build $(BUILD)-$* --target unit_tests cluster_tests --parallel $$(nproc)
	@# GCC 12's runtimes cannot start where the kernel spreads addresses widely.
	TSAN_OPTIONS=halt_on_error=1 setarch -R $(CTEST) --test-dir $(BUILD)-$* --label-regex 'unit|$*'

fuzzers:
	@scripts/install build fuzz
	cmake -S . -B $(BUILD)-fuzz -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++-19 \
	  -DRAYBERTH_SANITIZE=fuzzer-no-link,address,undefined
	cmake --build $(BUILD)-fuzz --target fuzz --parallel $$(nproc)

fuzz: fuzzers
	tests/fuzz/run $(BUILD)-fuzz $(FUZZ_SECONDS)

$(BUILD)/bench: build
	@scripts/install kubernetes
	cmake --build $(BUILD) --target bench --parallel $$(nproc)

bench: $(BUILD)/bench
	tests/bench/run $(BUILD)

soak: $(BUILD)/bench
	$(BUILD)/bench soak

lint:
	@scripts/install build lint
	cmake -S . -B $(BUILD)-lint -G Ninja --log-level=WARNING -DCMAKE_UNITY_BUILD=OFF
	scripts/lint $(BUILD)-lint

format:
	@scripts/install lint
	git ls-files --cached --others --exclude-standard '*.cc' '*.h' | xargs clang-format-19 -i

manifests:
	@scripts/install helm
	scripts/generate-manifests manifests

image:
	$(IMAGE_BUILDER) --tag $(IMAGE) .

deb: build
	@scripts/install package
	cd $(BUILD) && cpack

acceptance:
	@scripts/install helm
	tests/acceptance/run

clean:
	rm -rf $(BUILD) $(BUILD)-address $(BUILD)-thread $(BUILD)-fuzz $(BUILD)-lint
