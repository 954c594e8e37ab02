// The examples of docs/other-workloads.md, as their controllers would make them.

#include "tests/cluster/batch_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kSets = "/apis/leaderworkerset.x-k8s.io/v1/namespaces/default/leaderworkersets";

class OtherGangsTest : public BatchFixture {
 protected:
  void SetUp() override {
    BatchFixture::SetUp();
    plane().try_create(
        merged(load(source_path("manifests/examples/raycluster-crd.yaml")),
               yaml("{metadata: {name: leaderworkersets.leaderworkerset.x-k8s.io}, spec: {group: "
                    "leaderworkerset.x-k8s.io, names: {kind: LeaderWorkerSet, plural: leaderworkersets}}}")));
    ASSERT_TRUE(eventually([] { return plane().send("GET", kSets).status == 200; }));
  }
  void TearDown() override {
    plane().remove(kSets);
    BatchFixture::TearDown();
  }
  static void add_workers_of(const Json& set, int group) {
    for (int i = 1; i < 3; ++i) plane().create(group_pod(set, group, i));
  }
};

TEST_F(OtherGangsTest, AJobSetStartsWholeAndIsEvictedWholeWithNoRetrySpent) {
  add_racks(1, 4);
  start_both();
  const std::vector<Json> jobs = jobs_of(documented("JobSet"));
  plane().create_all({jobs[0], jobs[1]});
  ASSERT_TRUE(comes_to_tell("pretrain", "waiting for the rest of the gang to be created: 5 pods in all"));
  EXPECT_TRUE(stays_unbound("pretrain"));
  EXPECT_EQ(queued("pretrain")["job"].str(), "jobset/pretrain");
  for (const char* target : {"jobset/pretrain", "gang/pretrain", "pretrain", "job/pretrain-worker-0"})
    EXPECT_THAT(ask({"explain", target}).out, HasSubstr("jobset/pretrain has 3 of its 3 pods pending"))
        << target;
  plane().create(jobs[2]);
  ASSERT_TRUE(comes_to_have("pretrain", 5));

  add_gang("urgent", 1);
  ASSERT_TRUE(comes_to_start("urgent-w") && comes_to_have("pretrain", 0));
  finish("urgent");
  EXPECT_TRUE(comes_to_have("pretrain", 5));
  for (const Json& job : jobs) expect_no_retry_spent(job["metadata"]["name"].str());
}

TEST_F(OtherGangsTest, ATrainJobStartsAndIsEvictedWholeAtAnyNumberOfNodes) {
  add_racks(2, 3);
  occupy("r0-0");
  occupy("r1-0");
  start_both();
  const Json job_set =
      merged(documented("TrainingRuntime")["spec"]["template"],
             yaml("{apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, metadata: {name: tune}}"));
  plane().create(merged(jobs_of(job_set).at(0), yaml("spec: {completions: 3, parallelism: 3}")));
  ASSERT_TRUE(comes_to_tell("tune", "there is no room for the whole gang: 3 pods"));
  EXPECT_THAT(ask({"explain", "trainjob/tune"}).out, HasSubstr("jobset/tune has 3 of its 3 pods pending"));
  plane().remove_pod("on-r1-0");
  ASSERT_TRUE(comes_to_have("tune", 3));
  EXPECT_THAT(racks_of("tune"), ElementsAre("r1"));
}

TEST_F(OtherGangsTest, APyTorchJobWhoseMasterIsUnlikeItsWorkersStartsWhole) {
  add_racks(1, 2);
  start_both();
  const Json owner = yaml("{apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: bert}}");
  const auto add = [&](const std::string& role, int index, int gpus) {
    const std::string labels =
        fmt::format("metadata: {{labels: {{training.kubeflow.org/replica-type: {}}}}}", role);
    plane().create(pod_of(owner, plain_pod("", gpus, "gang-name=bert;gang-size=3", labels),
                          fmt::format("bert-{}-{}", role, index)));
  };
  add("worker", 0, 8);
  add("worker", 1, 8);
  EXPECT_TRUE(stays_unbound("bert"));
  EXPECT_THAT(ask({"explain", "pytorchjob/bert"}).out,
              HasSubstr("pytorchjob/bert has 2 of its 2 pods pending"));
  add("master", 0, 0);
  EXPECT_TRUE(comes_to_have("bert", 3));
}

TEST_F(OtherGangsTest, EachGroupOfALeaderWorkerSetIsAGangInARack) {
  add_racks(2, 3);
  occupy("r0-0");
  start_both();
  const Json set = plane().create(documented("LeaderWorkerSet"));
  for (const int group : {0, 1}) plane().create(group_pod(set, group, 0));
  EXPECT_TRUE(stays_unbound("serve"));
  for (const int group : {0, 1}) add_workers_of(set, group);
  ASSERT_TRUE(comes_to_have("serve-0", 3));
  EXPECT_THAT(racks_of("serve-0"), ElementsAre("r1"));
  EXPECT_TRUE(stays_unbound("serve-1"));
  EXPECT_EQ(queued("serve")["job"].str(), "leaderworkerset/serve");
  EXPECT_THAT(ask({"explain", "lws/serve"}).out,
              HasSubstr("leaderworkerset/serve has 3 of its 6 pods pending"));
}

TEST_F(OtherGangsTest, ALeaderThatMustBeReadyFirstStartsOnlyWithRoomForItsWorkersAndKeepsThat) {
  add_racks(2, 3);
  occupy("r0-0");
  start_both();
  const Json set =
      plane().create(merged(documented("LeaderWorkerSet"), yaml("spec: {startupPolicy: LeaderReady}")));
  for (const int group : {0, 1}) plane().create(group_pod(set, group, 0));
  ASSERT_TRUE(comes_to_have("serve-0", 1));
  EXPECT_THAT(racks_of("serve-0"), ElementsAre("r1"));
  for (int i = 0; i < 3; ++i) plane().create(plain_pod(fmt::format("rival-{}", i), 8, "pack=true"));
  ASSERT_TRUE(comes_to_have("rival", 2));
  EXPECT_TRUE(stays_unbound("serve-1"));
  add_workers_of(set, 0);
  ASSERT_TRUE(comes_to_have("serve-0", 3));
  EXPECT_THAT(racks_of("serve-0"), ElementsAre("r1"));
}

}  // namespace
}  // namespace rayberth
