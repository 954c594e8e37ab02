// A job's wait and its reservation outlive its pods, and Kueue works beside us.

#include <thread>

#include "tests/cluster/ray_job_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kKueues = "{metadata: {labels: {kueue.x-k8s.io/queue-name: q}}, spec: {suspend: true}}";

class PlaceKeepingTest : public RayJobFixture {
 protected:
  bool comes_to_have_waited(const std::string& name, int64_t least) {
    return until([&] { return queued(name)["waitedSeconds"].integer() >= least; });
  }
};

TEST_F(PlaceKeepingTest, WorkersThatTheAutoscalerReplacesKeepTheirRoomAndTheirTurn) {
  add_racks(1, 2);
  occupy("r0-0");
  start_both(kEagerQueue);
  const Json cluster = add_owned_cluster("big", 2, Json::Object());
  add_workers(cluster, 0, 2);
  ASSERT_TRUE(plane().has_event("big", "GroupReserving"));
  ASSERT_TRUE(comes_to_have_waited("big", 3));
  add_gang("rival", 1, "{}");
  ASSERT_TRUE(plane().has_event("rival", "GroupWaiting"));
  for (const char* name : {"big-w0", "big-w1"}) plane().remove_pod(name);
  EXPECT_TRUE(stays_unbound("rival-w"));
  add_workers(cluster, 2, 4);
  ASSERT_TRUE(plane().has_event("big-w2", "GroupReserving"));
  EXPECT_EQ(queued("big")["position"].integer(), 1);

  extender_->start();
  EXPECT_TRUE(stays_unbound("rival-w"));
  plane().remove_pod("on-r0-0");
  EXPECT_TRUE(comes_to_bind("big-w", 2));
  EXPECT_TRUE(eventually([] {
    return !to_json(
                plane().get("/apis/ray.io/v1/namespaces/default/rayclusters/big")["metadata"]["annotations"])
                .contains("wait");
  }));
}

TEST_F(PlaceKeepingTest, AJobThatKueueEvictsAndAdmitsAgainKeepsItsRoomAndItsTurn) {
  add_racks(1, 2);
  occupy("r0-0");
  start_both(kEagerQueue);
  submit_job("big", 2, "gang=true", kKueues);
  ASSERT_TRUE(until([] { return stage_of("big") == "Suspended"; }));
  const Exited held = ask({"explain", "rayjob/big"});
  EXPECT_THAT(held, testing::FieldsAre(1, HasSubstr("rayjob/big is suspended by Kueue"), ""));
  EXPECT_EQ(status()["notices"].at(0)["reason"].str(), "held_by_kueue");
  admit_by_kueue(plane(), "big");
  ASSERT_TRUE(comes_to_tell("big", "GroupReserving") && comes_to_have_waited("big", 3));
  add_gang("rival", 1, "{}");

  set_suspended("big", true);
  ASSERT_TRUE(until([] { return stage_of("big") == "Suspended" && gated_pods().size() < 2; }));
  EXPECT_TRUE(always([] { return bound_pods(plane(), "rival-w").empty(); }));
  EXPECT_EQ(queued("rival")["reason"].str(), "behind_reservation");
  admit_by_kueue(plane(), "big");
  ASSERT_TRUE(comes_to_tell("big-3-head", "GroupReserving"));
  EXPECT_EQ(queued("big")["position"].integer(), 1);
  plane().remove_pod("on-r0-0");
  EXPECT_TRUE(comes_to_run("big", 3));
  EXPECT_TRUE(job("big")["metadata"]["annotations"][kReservedStatus].is_null());
}

TEST_F(PlaceKeepingTest, AJobThatItsUserSuspendsGivesUpItsRoomAndGainsNoTime) {
  add_racks(1, 2);
  occupy("r0-0");
  start_both(kEagerQueue);
  submit_job("big", 2);
  ASSERT_TRUE(comes_to_tell("big", "GroupReserving") && comes_to_have_waited("big", 3));
  add_gang("rival", 1, "{}");
  set_suspended("big", true);
  ASSERT_TRUE(comes_to_start("rival-w"));
  ASSERT_TRUE(until([] { return job("big")["status"]["jobDeploymentStatus"].str() == "Suspended"; }));
  std::this_thread::sleep_for(std::chrono::seconds(5));
  set_suspended("big", false);
  ASSERT_TRUE(comes_to_tell("big-2-head", "GroupWaiting"));

  const auto age_of = [](const Json& object) {
    const auto age = std::chrono::system_clock::now() - decode_time(object["metadata"]["creationTimestamp"]);
    return std::chrono::floor<std::chrono::seconds>(age).count();
  };
  const int64_t of_its_pods = age_of(plane().pod("big-2-head"));
  const int64_t waited = queued("big")["waitedSeconds"].integer();
  EXPECT_GE(waited, of_its_pods + 2);
  EXPECT_LE(waited, age_of(job("big")) - 4);
}

TEST_F(PlaceKeepingTest, KueuePicksAFlavorThatMeetsTheRules) {
  const std::vector<StringMap> flavors = {
      {{kCapacityKey, "spot"}, {kZoneKey, "a"}, {"nvidia.com/gpu.product", "Newest-GPU"}},
      {{kCapacityKey, "on-demand"}, {kZoneKey, "b"}, {"nvidia.com/gpu.product", "NVIDIA-A100-SXM4-80GB"}}};
  for (size_t i = 0; i < flavors.size(); ++i)
    plane().create(gpu_node(fmt::format("n{}", i), 24, format_pairs(flavors[i])));
  start_both();
  for (const std::string rule : {"market-type=on-demand", "zone=b", "gpu-model=A100"}) {
    const std::string name = split(rule, '=')[0];
    submit_job(name, 1, "gang=true", kKueues, rule);
    admit_by_kueue(plane(), name, flavors);
    ASSERT_TRUE(comes_to_run(name)) << rule;
    const Json pod = plane().pod(name + "-1-g-worker-0");
    EXPECT_EQ(pod["spec"]["nodeName"].str(), "n1");
    EXPECT_THAT(to_json(pod["spec"]["affinity"]), Not(HasSubstr("kueue")));
  }

  webhook_->kill();
  const auto answer_to = [](const std::string& rules, std::string_view extra) {
    return plane()
        .try_create(ray_job("late", "", Json::Array(1, worker_group("g", 1, 8, rules)), extra), "?dryRun=All")
        .status;
  };
  EXPECT_EQ(answer_to("zone=b", kKueues), 500);
  EXPECT_EQ(answer_to("zone=b", "{}"), 201);
  EXPECT_EQ(answer_to("gang=true", kKueues), 201);
}

}  // namespace
}  // namespace rayberth
