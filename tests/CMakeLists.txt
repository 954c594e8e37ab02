find_package(GTest REQUIRED)
include(GoogleTest)

# The tests spend their time in the product, so optimising them would only slow the build.
add_compile_options(-O0 -U_FORTIFY_SOURCE)

add_library(test_support support/awkward.cc support/churn.cc support/control_plane.cc support/fault_proxy.cc
            support/gpu_objects.cc support/http.cc support/objects.cc support/process.cc support/scheduling.cc
            support/servers.cc)
target_link_libraries(test_support PUBLIC rayberth_cli GTest::gmock)
set_source_files_properties(support/process.cc PROPERTIES COMPILE_DEFINITIONS
                            "SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")

add_subdirectory(fuzz)

function(add_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE test_support GTest::gtest_main)
  add_dependencies(${name} rayberth)
endfunction()

add_tests(unit_tests
          advisor/checks_test.cc advisor/fit_test.cc chart/chart_test.cc cli/config_test.cc
          cli/explain_test.cc cli/mutate_test.cc cli/simulate_jobs_test.cc cli/simulate_test.cc
          cli/whole_cluster_test.cc
          document/editor_test.cc document/read_test.cc extender/protocol_test.cc fuzz/corpus_test.cc
          fuzz/wrong_type_test.cc kube/api_test.cc kube/kubeconfig_test.cc labels/annotations_test.cc
          labels/node_facts_test.cc labels/pins_test.cc labels/ray_start_test.cc placement/backlog_test.cc
          placement/gang_test.cc placement/model_cluster.cc placement/model_test.cc placement/random_test.cc
          placement/eviction_test.cc placement/queue_test.cc
          placement/setback_test.cc placement/single_test.cc placement/whole_cluster_test.cc server/http_server_test.cc
          webhook/certificates_test.cc webhook/cluster_mutation_test.cc webhook/placement_mutation_test.cc
          webhook/pod_mutation_test.cc webhook/pod_shapes_test.cc)
target_link_libraries(unit_tests PRIVATE fuzz_targets)
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST TEST_FILTER -FullSimulation.*:ModelCluster.*:WrongTypes.*
                     PROPERTIES LABELS unit TIMEOUT 300)
# These take minutes each under ThreadSanitizer, and have no threads that it does not see in smaller tests.
gtest_discover_tests(unit_tests DISCOVERY_MODE PRE_TEST TEST_FILTER FullSimulation.*:ModelCluster.*:WrongTypes.*
                     PROPERTIES LABELS address TIMEOUT 900 COST 100)

# These run against the real kube-apiserver, kube-scheduler and Ray. A suite shares one control plane, so
# CTest runs each suite as one test.
add_tests(cluster_tests
          cluster/backlog_test.cc cluster/client_test.cc cluster/extender_test.cc cluster/faults_test.cc cluster/gang_test.cc
          cluster/limits_test.cc cluster/operations_test.cc cluster/preemption_test.cc cluster/queue_test.cc
          cluster/ray_cluster_test.cc
          cluster/resource_fit_test.cc cluster/setback_test.cc cluster/upgrade_test.cc
          cluster/whole_cluster_test.cc cluster/webhook_server_test.cc cluster/webhook_test.cc
          ray/advisor_test.cc ray/labels_test.cc)
foreach(suite Backlog Client Extender Faults Gang Limits Operations Preemption Queue RayCluster ResourceFit
              Setback Upgrade Webhook WebhookServer WholeCluster RayAdvisor RayLabels)
  add_test(NAME cluster.${suite} COMMAND cluster_tests --gtest_filter=${suite}Test.*)
  set_tests_properties(cluster.${suite} PROPERTIES LABELS cluster TIMEOUT 900 COST 100
                       FAIL_REGULAR_EXPRESSION "Running 0 tests")
endforeach()
set_property(TEST cluster.Client cluster.WebhookServer cluster.Extender APPEND PROPERTY LABELS address thread)
set_property(TEST cluster.Faults cluster.Gang cluster.Operations cluster.RayCluster cluster.Webhook
             cluster.Preemption cluster.WholeCluster APPEND PROPERTY LABELS address)

add_executable(bench bench/backlog.cc bench/fill.cc bench/main.cc bench/sampling.cc bench/scale.cc bench/scheduling.cc
               bench/soak.cc bench/webhook.cc)
target_link_libraries(bench PRIVATE test_support)
