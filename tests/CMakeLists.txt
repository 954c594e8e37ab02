find_package(GTest REQUIRED)
include(GoogleTest)

# The tests spend their time in the product, so optimising them would only slow the build.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

file(GLOB support CONFIGURE_DEPENDS support/*.cc)
add_library(test_support ${support})
target_link_libraries(test_support PUBLIC rayberth_cli GTest::gmock)
set_source_files_properties(support/process.cc PROPERTIES COMPILE_DEFINITIONS
                            "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

add_subdirectory(fuzz)

function(add_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main)
  add_dependencies(${name} rayberth)
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source ${ARGN})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME folder)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

file(GLOB unit CONFIGURE_DEPENDS */*.cc)
list(FILTER unit EXCLUDE REGEX "/tests/((bench|cluster|ray|support)/[^/]*|fuzz/(main|requests|values)\\.cc)$")
add_tests(unit_tests ${unit})
target_link_libraries(unit_tests PRIVATE fuzz_targets)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST TEST_FILTER -FullSimulation.*:ModelCluster.*:WrongTypes.*
                     PROPERTIES LABELS unit TIMEOUT 300)
# These take minutes each under ThreadSanitizer, and have no threads that it does not see in smaller tests.
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST TEST_FILTER ModelCluster.*:WrongTypes.*
                     PROPERTIES LABELS address TIMEOUT 900 COST 100)
# These do so under any sanitizer, which sees the same code in the small simulations.
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST TEST_FILTER FullSimulation.*
                     PROPERTIES LABELS simulation TIMEOUT 900 COST 100)

# These run against the real kube-apiserver, kube-scheduler and Ray. A suite shares one control plane, so
# CTest runs each suite as one test. A new suite goes in a new file, which makes CMake look again.
file(GLOB cluster CONFIGURE_DEPENDS cluster/*.cc ray/*.cc)
add_tests(cluster_tests ${cluster})
foreach(source ${cluster})
  file(STRINGS ${source} heads REGEX "^TEST(_F)?\\(")
  list(TRANSFORM heads REPLACE "^[^(]*\\(([A-Za-z0-9]+)Test,.*" "\\1")
  list(APPEND suites ${heads})
endforeach()
list(REMOVE_DUPLICATES suites)
foreach(suite ${suites})
  add_test(NAME cluster.${suite} COMMAND cluster_tests --gtest_filter=${suite}Test.*)
  set_tests_properties(cluster.${suite} PROPERTIES LABELS cluster TIMEOUT 900 COST 100
                       FAIL_REGULAR_EXPRESSION "Running 0 tests")
endforeach()
set_property(TEST cluster.Client cluster.WebhookServer cluster.Extender APPEND PROPERTY LABELS address thread)
set_property(TEST cluster.Faults cluster.Gang cluster.Operations cluster.RayCluster cluster.Webhook
             cluster.Preemption cluster.WholeCluster APPEND PROPERTY LABELS address)

file(GLOB benchmarks CONFIGURE_DEPENDS bench/*.cc)
add_executable(bench ${benchmarks})
target_link_libraries(bench PRIVATE test_support)
