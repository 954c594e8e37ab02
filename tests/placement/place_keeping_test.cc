// What becomes of a job's wait, its reservation and its requeue as minutes and hours pass.

#include "tests/placement/queue_fixture.h"

namespace rayberth {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

class PlaceKeeping : public QueueFixture {
 protected:
  void SetUp() override {
    QueueFixture::SetUp();
    on_job_write_ = [this](const Effect& effect) {
      if (const auto* change = std::get_if<AnnotateJob>(&effect);
          change != nullptr && change->key == kGroupWaitsStatus)
        notes_[change->object.name] = change->value;
      if (const auto* request = std::get_if<Suspend>(&effect)) {
        if (!request->dry_run) suspended_.push_back(request->job.name);
        apply(SuspendResult{request->workload_id, request->dry_run});
      }
      if (const auto* request = std::get_if<Resume>(&effect)) resumed_.push_back(request->job.name);
    };
  }

  Json created(Json object, Time::duration ago) const {
    object.edit("metadata").edit("creationTimestamp") = format_timestamp(now_ - ago);
    return object;
  }
  // A RayCluster of two workers whose head runs.
  Json add_cluster(const std::string& name, Time::duration age, std::string_view extra = "{}") {
    Json cluster = merged(created(ray_cluster(name, "replicas: 2"), age), yaml(extra));
    put(cluster);
    put(head_of(cluster, "elsewhere"));
    return cluster;
  }
  void add_workers(const Json& cluster, const std::string& names, int age,
                   const std::string& rules = kOneRack) {
    for (const std::string& name : split(names, ' '))
      put(owned_by(cluster, gpu_pod(name, 8, rules, waited(age))));
    pass(2);
  }
  void remove_all(const std::string& names) {
    for (const std::string& name : split(names, ' ')) remove(name);
  }
  int64_t minutes_waited(const std::string& pod) {
    return std::chrono::floor<minutes>(now_ - view().queue.gang_of(uid(pod))->key.since).count();
  }
  Json put_job(std::string_view extra = "{}") {
    Json job = merged(yaml("{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: j, uid: j}, spec: "
                           "{shutdownAfterJobFinishes: true}}"),
                      yaml(extra));
    job.edit("metadata").edit("creationTimestamp") = format_timestamp(job_created_);
    put(job);
    return job;
  }

  static constexpr const char* kOfTheJob =
      "metadata: {ownerReferences: [{kind: RayJob, name: j, uid: j, controller: true}]}";
  Time job_created_ = now_ + std::chrono::days(30) - hours(5);
  StringMap notes_;
  Strings suspended_;
  Strings resumed_;
};

TEST_F(PlaceKeeping, OnlyAPodThatReplacesAnotherInTimeTakesItsWaitOver) {
  fill("a1 a2 b1 b2");
  const Json cluster = add_cluster("x", hours(9));
  add_workers(cluster, "p0 p1", 60, "");
  remove("p0");
  pass(30);
  add_workers(cluster, "p2 p3", 0, "");
  EXPECT_EQ(minutes_waited("p2"), 60);
  EXPECT_EQ(minutes_waited("p3"), 0);
  remove_all("p1 p2 p3");
  pass(90);
  EXPECT_EQ(notes_["x"], "");
  add_workers(cluster, "p4", 0, "");
  EXPECT_EQ(minutes_waited("p4"), 0);
}

TEST_F(PlaceKeeping, ANewLeaderTakesTheNoteUpButNoFurtherBackThanTheOwnersCreation) {
  fill("a1 a2 b1 b2");
  Json cluster = add_cluster("x", hours(2));
  add_workers(cluster, "x0 x1", 60);
  remove_all("x0 x1");
  add_workers(cluster, "x2 x3", 0);
  for (const auto& [note, expected] :
       std::vector<std::pair<std::string, int>>{{notes_["x"], 60},
                                                {"main=1970-01-02T00:00:00Z*99999999999", 120},
                                                {"main=2999-01-01T00:00:00Z", 0},
                                                {"main=soon,other=1970-01-02T00:00:00Z,=*", 0}}) {
    apply(Leading{false});
    cluster.edit("metadata").edit("annotations").edit(kGroupWaitsStatus) = note;
    put(cluster);
    apply(Leading{true});
    EXPECT_EQ(minutes_waited("x2"), expected) << note;
  }
}

TEST_F(PlaceKeeping, AJobsOwnNoteGoesNoFurtherBackThanItsCreation) {
  fill("a1 a2 b1 b2");
  put_job("metadata: {annotations: {status.rayberth.io/wait: 'since=1970-01-02T00:00:00Z,paused=x'}}");
  add_workers(add_cluster("x", {}, kOfTheJob), "x0 x1", 0);
  EXPECT_EQ(minutes_waited("x0"), 300);
}

TEST_F(PlaceKeeping, TimeUnderKueueCountsAndTimeSuspendedByTheUserDoesNot) {
  fill("a1 a2 b1 b2");
  for (const auto& [name, expected] : std::map<std::string, int>{{"own", 30}, {"kueues", 150}}) {
    const Json cluster = add_cluster(
        name, hours(1), name == "own" ? "{}" : "metadata: {labels: {kueue.x-k8s.io/queue-name: q}}");
    add_workers(cluster, "x0 x1", 30);
    put(merged(cluster, yaml("spec: {suspend: true}")));
    remove_all("x0 x1");
    pass(7200);
    put(cluster);
    pass(5);
    add_workers(cluster, "x2 x3", 0);
    EXPECT_EQ(minutes_waited("x2"), expected);
    remove_all("x2 x3");
  }
}

TEST_F(PlaceKeeping, MoveAfterFiresThoughTheMissingMemberIsReplacedEveryHour) {
  const std::string rules = std::string(kOneRack) + ";move-after=90m";
  apply(Gone{Kind::kNode, "a2"});
  const Json cluster = add_cluster(
      "x", hours(9),
      to_json(Json::Object{
          {"spec", Json::Object{{"workerGroupSpecs", Json::Array(1, worker_group("main", 2, 8, rules))}}}}));
  put_on("a1", owned_by(cluster, gpu_pod("x0", 8, rules)));
  add_workers(cluster, "x1", 0, rules);
  pass(3600);
  remove("x1");
  pass(5);
  add_workers(cluster, "x2", 0, rules);
  pass(1700);
  EXPECT_THAT(evicted_, IsEmpty());
  pass(200);
  EXPECT_THAT(evicted_, ElementsAre("x0"));
}

TEST_F(PlaceKeeping, RoomIsKeptForNewPodsOnlyWhileTheyMayCome) {
  fill("a1 b1 b2");
  const std::vector<std::pair<const char*, int>> cases = {
      {"{}", 15},
      {"{metadata: {labels: {kueue.x-k8s.io/queue-name: q}}, spec: {suspend: true}}", 300},
      {"spec: {suspend: true}", 0},
      {"status: {jobDeploymentStatus: Failed}", 0}};
  for (const auto& [state, kept] : cases) {
    put_job();
    add_workers(add_cluster("x", hours(1), kOfTheJob), "x0 x1", 30);
    ASSERT_EQ(reserved(), "a1 a2");
    put_job(state);
    remove_all("x0 x1");
    if (kept > 0) {
      pass(kept - 2);
      EXPECT_EQ(try_out(8), "kept_for_gang") << state;
    }
    pass(kept > 0 ? 4 : 1);
    EXPECT_EQ(try_out(8), "a2") << state;
  }
}

TEST_F(PlaceKeeping, RoomThatAGangHasEvictedForPassesToItsNewPods) {
  fill("b1 b2");
  for (const char* node : {"a1", "a2"})
    run_on(node, std::string("low-") + node, 8, 5, "", "spec: {priority: -1}");
  const Json cluster = add_cluster("x", hours(1));
  add_workers(cluster, "x0 x1", 30);
  ASSERT_THAT(evicted_, ElementsAre("low-a1", "low-a2"));
  remove_all("x0 x1 low-a1 low-a2");
  pass(5);
  EXPECT_EQ(try_out(8), "kept_for_gang");
  add_workers(cluster, "x2 x3", 0);
  EXPECT_EQ(promised("x2") + promised("x3"), "a1a2");
}

TEST_F(PlaceKeeping, ASuspensionThatKubeRayDoesNotActOnIsTakenBackAndNoPodIsEvicted) {
  fill("b1 b2");
  put_job();
  const Json low = add_cluster("low", hours(1), kOfTheJob);
  remove("low-head");
  for (const char* node : {"a1", "a2"})
    put_on(node, owned_by(low, gpu_pod(std::string("low-") + node, 8, kOneRack, "spec: {priority: -1}")));
  add_workers(add_cluster("x", hours(1)), "x0 x1", 30);
  ASSERT_THAT(suspended_, ElementsAre("j"));
  put_job("{metadata: {annotations: {status.rayberth.io/requeue: cluster=low}}, spec: {suspend: true}}");
  pass(200);
  EXPECT_THAT(resumed_, IsEmpty());
  pass(60);
  EXPECT_THAT(resumed_, ElementsAre("j"));
  EXPECT_THAT(evicted_, IsEmpty());
}

}  // namespace
}  // namespace rayberth
