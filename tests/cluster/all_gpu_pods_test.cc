// Which pods that are not Ray's come to rayberth, with the chart's own registration.

#include "tests/cluster/batch_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kAll =
    "{placement: {allGpuPods: true, gpuResources: ['example.com/?pu']}, queue: "
    "{reserveAfterSeconds: 0}}";

class AllGpuPodsTest : public BatchFixture {
 protected:
  void start_all() {
    start_both(kAll);
    const Json values = Json::Object{{"config", yaml(kAll)}};
    register_webhook(plane(), *webhook_,
                     yaml(output_of({"helm", "template", source_path("charts/rayberth"), "-n", "rayberth",
                                     "--kube-version=1.34.3", "-s", "templates/registration.yaml", "-f",
                                     dir_.write("values.yaml", to_yaml(values))})));
  }
  // Nothing for a pod that the webhook never saw.
  std::string scheduler_for(const Json& pod) {
    const double before = webhook_->metric("rayberth_admissions_total");
    const ControlPlane::Reply reply = plane().try_create(pod, "?dryRun=All");
    EXPECT_EQ(reply.status, 201) << reply.message();
    return webhook_->metric("rayberth_admissions_total") == before
               ? ""
               : reply.body["spec"]["schedulerName"].str();
  }
};

TEST_F(AllGpuPodsTest, ARayGangStartsUnderAnEndlessStreamOfJobsWithNoIntrusion) {
  add_racks(1, 2);
  start_all();
  int made = 0;
  const auto add_job = [&] { plane().create(batch_job(fmt::format("small-{:04}", made++), 1, 2, "")); };
  while (made < 10) add_job();
  ASSERT_TRUE(comes_to_have("small", 8));
  submit_job("ray", 2);
  ASSERT_TRUE(comes_to_tell("ray", "GroupWaiting"));
  ASSERT_TRUE(until([&] {
    if (const StringMap small = running("small"); !small.empty()) succeed(small.begin()->first);
    add_job();
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    return stage_of("ray") == "Running";
  }));
  EXPECT_LT(made, 40);
  EXPECT_EQ(metric("rayberth_reservation_intrusions_total"), 0);
}

TEST_F(AllGpuPodsTest, NoOtherPodsAdmissionCallsUs) {
  plane().try_create(load(source_path("manifests/namespace.yaml")));
  plane().patch("/api/v1/namespaces/rayberth",
                yaml("metadata: {labels: {pod-security.kubernetes.io/enforce: null}}"));
  start_both();
  EXPECT_EQ(scheduler_for(plain_pod("p", 1)), "");
  EXPECT_EQ(scheduler_for(plain_pod("p", 0, "zone=a")), "rayberth-sampled");
  EXPECT_THAT(plane().try_create(plain_pod("p", 0, "zones=a")).message(), HasSubstr("did you mean"));

  start_all();
  Strings resources = PlacementSettings().gpu_resources;
  resources.emplace_back("example.com/npu");
  for (std::string resource : resources) {
    std::ranges::replace(resource, '*', 'x');
    const std::string limits =
        fmt::format("[{{name: a, image: a, resources: {{limits: {{{}: 1}}}}}}]", resource);
    EXPECT_EQ(scheduler_for(plain_pod("p", 0, "", "spec: {initContainers: " + limits + '}')),
              "rayberth-sampled");
  }
  EXPECT_EQ(scheduler_for(plain_pod("p", 0)), "");
  EXPECT_EQ(scheduler_for(plain_pod("p", 0, "drain-seconds=5")), "");
  EXPECT_EQ(scheduler_for(plain_pod("p", 1, "", "spec: {schedulerName: volcano}")), "");
  for (const char* rules : {"", "pack=true"}) {
    for (const char* meta :
         {"namespace: kube-system", "namespace: rayberth", "annotations: {rayberth.io/inject: 'false'}",
          "ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: d, uid: d, controller: true}]"})
      EXPECT_EQ(scheduler_for(plain_pod("p", 1, rules, fmt::format("metadata: {{{}}}", meta))), "") << meta;
  }
}

TEST_F(AllGpuPodsTest, WithTheWebhookDownAPlainGpuPodIsStillScheduledAndOneWithARuleIsRefused) {
  add_racks(1, 1);
  start_all();
  webhook_->kill();
  EXPECT_EQ(node_for(plain_pod("plain", 1)), "r0-0");
  EXPECT_EQ(plane().pod("plain")["spec"]["schedulerName"].str(), "default-scheduler");
  EXPECT_THAT(plane().try_create(plain_pod("ruled", 1, "zone=a")).message(), HasSubstr("other-placed-pods"));
}

TEST_F(AllGpuPodsTest, ARuleThatGoesUnenforcedRaisesAnEvent) {
  start_both();
  plane().create(plain_pod("elsewhere", 1, "gpu-memory=40Gi", "spec: {schedulerName: volcano}"));
  EXPECT_TRUE(plane().has_event("elsewhere", "RuleNotEnforced"));
  plane().create(batch_job("misplaced", 1, 0, "", "metadata: {annotations: {rayberth.io/gang: 'true'}}"));
  EXPECT_TRUE(plane().has_event("misplaced", "rules belong on its pod template"));
}

}  // namespace
}  // namespace rayberth
