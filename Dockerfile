FROM docker.io/library/debian:bookworm-slim AS build
WORKDIR /src
COPY scripts/install scripts/install
RUN scripts/install build
COPY . .
RUN cmake -S . -B build -G Ninja -DRAYBERTH_TESTS=OFF && cmake --build build --parallel "$(nproc)" \
 && cmake --install build --strip --prefix /image/usr \
 && ldd build/rayberth | grep -o '/[^ ]*' | xargs cp --dereference --parents --target-directory /image

# The program and the libraries it links, and nothing else: no shell and no package manager.
FROM scratch
COPY --from=build /image /
# The chart names no user for this image, so that OpenShift can. runAsNonRoot needs a number here.
USER 65532:65532
ENTRYPOINT ["/usr/bin/rayberth"]
