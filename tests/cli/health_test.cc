// Bad nodes and maintenance, as `status` sees them.

#include "tests/cli/dump_fixture.h"
#include "tests/support/gpu_objects.h"

namespace rayberth {
namespace {

class BadNodes : public DumpFixture {
 protected:
  void SetUp() override { open("dead-node"); }
  void mend_b() { change("b", "{spec: null, status: {conditions: null}}"); }
  Strings nodes_of_train() { return job("train")["nodes"].strings(); }
};

TEST_F(BadNodes, OneThatIsNotReadyTakesNoPodThatToleratesEverything) {
  EXPECT_THAT(nodes_of_train(), ElementsAre("a", "c"));
  change("b", "spec: null");
  EXPECT_THAT(nodes_of_train(), ElementsAre("a", "c"));
  change("b", "status: {conditions: [{type: Ready, status: Unknown}]}");
  EXPECT_THAT(nodes_of_train(), ElementsAre("a", "c"));
}

TEST_F(BadNodes, APodThatOnlyOneCouldTakeIsToldThatItIsNotCounted) {
  const Json node =
      merged(gpu_node("only", 8), yaml("status: {conditions: [{type: Ready, status: 'False'}]}"));
  const auto said = [&](int gpus) {
    return run_rayberth({"status", "-f", "-", "-o", "json"}, to_json(list_of({node, gpu_pod("p", gpus)})))
        .out;
  };
  EXPECT_THAT(said(8),
              HasSubstr("even if empty; nodes that are cordoned, leaving or unhealthy are not counted"));
  EXPECT_THAT(said(9), AllOf(HasSubstr("even if empty"), Not(HasSubstr("not counted"))));
}

TEST_F(BadNodes, AFatalSignClosesOneAndAWarningPutsItLast) {
  config_ = "health: {signs: [{condition: DiskOK, status: 'False'}, {taint: slow, severity: warning}]}";
  const auto condition = [](const char* type, const char* status) {
    return fmt::format("status: {{conditions: [{{type: {}, status: '{}'}}]}}", type, status);
  };
  const std::string gke = "metadata: {labels: {cloud.google.com/health-check-status: ";
  const std::string hyperpod = "metadata: {labels: {sagemaker.amazonaws.com/node-health-status: ";
  const StringMap cases = {{condition("AcceleratedHardwareReady", "False"), "closed"},
                           {condition("AcceleratedHardwareReady", "True"), "open"},
                           {condition("AcceleratedHardwareReady", "Unknown"), "open"},
                           {condition("GpuMemWatch", "True"), "closed"},
                           {condition("GpuMemWatch", "False"), "open"},
                           {condition("GPUMissing", "True"), "closed"},
                           {condition("XIDErrors", "True"), "last"},
                           {condition("DiskOK", "False"), "closed"},
                           {gke + "fatal}}", "closed"},
                           {gke + "warning}}", "last"},
                           {hyperpod + "UnschedulablePendingReboot}}", "closed"},
                           {hyperpod + "Schedulable}}", "open"},
                           {"spec: {taints: [{key: slow, effect: NoSchedule}]}", "last"},
                           {"status: {capacity: {nvidia.com/gpu: 9}}", "last"}};
  for (const auto& [sign, outcome] : cases) {
    open("dead-node");
    mend_b();
    change("a", sign);
    const bool is_first = has(nodes_of_train(), "a");
    change("b", "spec: {unschedulable: true}");
    EXPECT_EQ(is_first ? "open" : (job("train")["state"].str() == "starting" ? "last" : "closed"), outcome)
        << sign;
  }
}

TEST_F(BadNodes, AJobGoesWhereItWillHaveEndedBeforeTheMaintenance) {
  const std::vector<std::tuple<const char*, const char*, bool>> cases = {
      {"2026-05-04T14:00:00Z", "2h", true},        {"2026-05-04T14:00:00Z", "121m", false},
      {"2026-05-04t16:00:00+02:00 ", "3h", false}, {"2026-05-06T11:00:00Z", nullptr, false},
      {"2026-05-06T13:00:00Z", nullptr, true},     {"2026-05-06T13:00:00Z", "3d", false},
      {"2026-05-04T12:00:00Z", "1s", false},       {"02:00", nullptr, true}};
  for (const auto& [time, limit, starts] : cases) {
    change("c", fmt::format("metadata: {{annotations: {{rayberth.io/maintenance-at: '{}'}}}}", time));
    change("train", fmt::format("metadata: {{annotations: {{rayberth.io/max-runtime: {}}}}}",
                                limit == nullptr ? "null" : limit));
    EXPECT_EQ(job("train")["state"].str() == "starting", starts) << time;
  }
}

}  // namespace
}  // namespace rayberth
