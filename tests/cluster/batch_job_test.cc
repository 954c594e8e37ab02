// Kubernetes' own Jobs, with their real controller.

#include "tests/cluster/batch_fixture.h"

namespace rayberth {
namespace {

using BatchJobTest = BatchFixture;

TEST_F(BatchJobTest, AnIndexedJobStartsWholeInOneRackOrHoldsNothing) {
  add_racks(2, 4);
  occupy("r0-0");
  occupy("r1-0");
  start_both();
  plane().create(documented("Job"));
  ASSERT_TRUE(comes_to_tell("train", "there is no room for the whole gang: 4 pods"));
  EXPECT_TRUE(stays_unbound("train") && holds_nothing());
  EXPECT_EQ(queued("train")["job"].str(), "job/train");
  EXPECT_EQ(queued("train")["limitSeconds"].integer(), 6 * 3600);
  EXPECT_THAT(ask({"explain", "job/train"}).out, HasSubstr("job/train has 4 of its 4 pods pending"));

  plane().remove_pod("on-r1-0");
  ASSERT_TRUE(comes_to_have("train", 4));
  EXPECT_THAT(racks_of("train"), ElementsAre("r1"));
  EXPECT_TRUE(comes_to_tell("train", "started with 4 pods"));
  const Json pod = plane().pod(running("train").begin()->first);
  EXPECT_THAT(to_json(pod["spec"]) + status_of(pod, "labels"),
              AllOf(Not(HasSubstr("RAY_")), Not(HasSubstr("ray.io"))));
}

TEST_F(BatchJobTest, ItIsEvictedWholeAndRunsAgainAheadOfAYoungerOneWithTheChartsRights) {
  add_racks(1, 4);
  plane().kubectl(
      {"apply", "-f", source_path("manifests/namespace.yaml"), "-f", source_path("manifests/rayberth.yaml")});
  extender_
      .emplace("extender",
               Strings{"--kubeconfig", plane().kubeconfig_of("rayberth-scheduler"), "--config",
                       dir_.write("config.yaml", kEagerQueue), "--lease", "rayberth/rayberth-scheduler"})
      .start();
  scheduler_ = plane().start_scheduler(scheduler_config(extender_->port()));
  start_webhook(kEagerQueue);
  plane().create(batch_job("low", 4, 8, kOneRack));
  ASSERT_TRUE(comes_to_have("low", 4));
  ASSERT_TRUE(always([] { return running("low").size() == 4; }));
  plane().create(batch_job("younger", 4, 8, kOneRack));
  ASSERT_TRUE(comes_to_tell("younger", "GroupReserving"));

  add_gang("urgent", 1);
  ASSERT_TRUE(comes_to_start("urgent-w") && comes_to_have("low", 0));
  ASSERT_TRUE(comes_to_tell("low", "Requeued") && comes_to_tell("low", "GroupReserving"));
  finish("urgent");
  ASSERT_TRUE(comes_to_have("low", 4));
  expect_no_retry_spent("low");
  EXPECT_EQ(metric("rayberth_requeues_total"), 1);
  EXPECT_THAT(plane()
                  .kubectl({"patch", "job", "low", "--as=system:serviceaccount:rayberth:rayberth-scheduler",
                            "-p", R"({"spec":{"parallelism":1}})"})
                  .err,
              HasSubstr("rayberth may change nothing in a spec"));
}

TEST_F(BatchJobTest, OnePodOfAJobThatIsNoGangGoesAloneAndSpendsNoRetry) {
  add_racks(1, 3);
  start_both();
  plane().create(batch_job("sweep", 3, 8, ""));
  ASSERT_TRUE(comes_to_have("sweep", 3));
  const StringMap before = running("sweep");
  plane().create(gpu_pod("single", 8, "", kHigh));
  ASSERT_TRUE(comes_to_start("single"));
  EXPECT_THAT(running("sweep"), AllOf(testing::SizeIs(2), testing::IsSubsetOf(before)));
  plane().remove_pod("single");
  EXPECT_TRUE(comes_to_have("sweep", 3));
  expect_no_retry_spent("sweep");
}

TEST_F(BatchJobTest, TheLastSmallerWaveStarts) {
  add_racks(2, 3);
  start_both();
  for (const std::string rules : {kOneRack, "gang-size=3", "gang-name=n;gang-size=3"}) {
    const std::string name = fmt::format("waves{}", rules.size());
    plane().create(batch_job(name, 3, 8, rules, "spec: {completions: 5}"));
    ASSERT_TRUE(comes_to_have(name, 3)) << rules;
    // So that it sees the whole wave end at once.
    controllers_->signal(SIGSTOP);
    for (const auto& [pod, node] : running(name)) succeed(pod);
    controllers_->signal(SIGCONT);
    ASSERT_TRUE(comes_to_have(name, 2)) << rules;
    for (const auto& [pod, node] : running(name)) succeed(pod);
    EXPECT_TRUE(until([&] { return ask({"explain", "job/" + name}).out.contains("has finished"); }));
  }
}

TEST_F(BatchJobTest, UngateResumesAJobThatWasLeftSuspended) {
  plane().create(batch_job("left", 1, 0, ""));
  ASSERT_TRUE(comes_to_have("left", 1));
  plane().patch(
      fmt::format("{}/left?fieldManager=rayberth-queue", kJobs),
      yaml("{metadata: {annotations: {status.rayberth.io/requeue: cluster=left}}, spec: {suspend: true}}"));
  ASSERT_TRUE(comes_to_have("left", 0));
  EXPECT_THAT(ask({"ungate"}).out, HasSubstr("Ended the requeue of 1 jobs"));
  EXPECT_TRUE(comes_to_have("left", 1));
  expect_no_retry_spent("left");
}

}  // namespace
}  // namespace rayberth
