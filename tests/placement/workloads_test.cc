// The adapters of workloads that are not Ray's.

#include "placement/policy/losses.h"
#include "tests/placement/queue_fixture.h"
#include "tests/support/other_workloads.h"

namespace rayberth {
namespace {

constexpr const char* kOurs = "spec: {schedulerName: rayberth}";

class OtherWorkloads : public QueueFixture {
 protected:
  Json ours(const Json& pod) const { return merged(merged(pod, yaml(kOurs)), yaml(waited(0))); }
  Pods put_all(const Pods& pods) {
    Pods all;
    for (const Json& pod : pods) put(all.emplace_back(ours(pod)));
    return all;
  }
  Json put_job(const std::string& name, int pods, const std::string& rules, std::string_view extra = "{}") {
    Json job =
        merged(batch_job(name, pods, 8, rules, extra), yaml(fmt::format("metadata: {{uid: {}}}", name)));
    put(job);
    return job;
  }
  static Json pod_of_job(const Json& job, int index) {
    return pod_of(job, job["spec"]["template"], fmt::format("{}-{}", name(job), index));
  }
  size_t evicted_with(const std::string& pod) {
    return rayberth::evicted_with({&cluster().entry(uid(pod))}, cluster(), now_).size();
  }
  std::string reason_of(const std::string& pod) {
    pass(0);
    return view().queue.gang_of(uid(pod))->reason.text();
  }
};

TEST_F(OtherWorkloads, AJobsGangIsThePodsThatItsControllerKeepsActive) {
  const std::vector<std::pair<std::string, int64_t>> cases = {
      {"{}", 4},
      {"spec: {completions: 2}", 2},
      {"{spec: {completions: 6}, status: {succeeded: 4}}", 2},
      {"{spec: {completions: 6}, status: {succeeded: 1, failedIndexes: '0,2-4'}}", 1},
      {"{spec: {completionMode: null}, status: {succeeded: 1, uncountedTerminatedPods: {succeeded: [a]}}}",
       2},
      {"spec: {completions: null}", 4},
      {"{spec: {completions: null}, status: {succeeded: 1, active: 2}}", 2},
      {"spec: {parallelism: null}", 1},
  };
  for (const auto& [extra, pods] : cases) {
    put_job("j", 4, "gang=true", extra);
    EXPECT_EQ(minimum_of("", *cluster().workload("default:j")), pods) << extra;
  }
}

TEST_F(OtherWorkloads, TheNextPodOfAJobTakesItsTurnButAReplacementGoesFirst) {
  for (const auto& [completions, precedence] :
       {std::pair(2, Precedence::kReplaces), {9, Precedence::kNone}}) {
    const Json job = put_job(fmt::format("j{}", completions), 2, "gang=true",
                             fmt::format("spec: {{completions: {}}}", completions));
    put_on("gone", ours(pod_of_job(job, 0)));
    put_on("gone", ours(pod_of_job(job, 1)));
    remove(name(job) + "-1");
    pass(5);
    const Pods next = put_all({pod_of_job(job, 2)});
    pass(0);
    EXPECT_EQ(view().queue.gang_of(uid(name(next[0])))->key.precedence, precedence);
  }
}

TEST_F(OtherWorkloads, WhoMayBeSuspendedAndWhoseFailureGoesUncounted) {
  const std::vector<std::tuple<std::string, bool, bool>> cases = {
      {"{}", true, true},
      {"metadata: {ownerReferences: [{kind: CronJob, name: c, controller: true}]}", true, true},
      {"metadata: {ownerReferences: [{kind: JobSet, name: s, controller: true}]}", false, true},
      {"metadata: {labels: {kueue.x-k8s.io/queue-name: q}}", false, true},
      {"metadata: {annotations: {rayberth.io/requeue: 'false'}}", false, false},
      {"spec: {managedBy: example.com/other}", false, false},
      {"{spec: {completions: null}, status: {succeeded: 1, active: 1}}", false, false},
  };
  for (const auto& [extra, requeued, uncounted] : cases) {
    put_on("a1", pod_of_job(put_job("j", 1, "", extra), 0));
    const PodTraits& pod = *cluster().pod(uid("j-0"))->traits;
    EXPECT_EQ(cluster().job_of(pod).is_requeued(now_), requeued) << extra;
    EXPECT_EQ(!cluster().workloads().failure_finalizer_of(pod).empty(), uncounted) << extra;
    EXPECT_EQ(cluster().job_of(pod).fails_if_evicted(now_), !uncounted) << extra;
  }
}

TEST_F(OtherWorkloads, AFinishedJobAndAGangWithNoPodAreForgotten) {
  put_job("j", 1, "");
  put(plain_pod("p", 1, "gang-name=g;gang-size=2"));
  EXPECT_THAT(cluster().workloads().all(), testing::SizeIs(2));
  put_job("j", 1, "", "status: {conditions: [{type: Complete, status: 'True'}]}");
  remove("p");
  pass(600);
  EXPECT_THAT(cluster().workloads().all(), IsEmpty());
  EXPECT_THAT(cluster().workloads().parent_jobs(), IsEmpty());
}

TEST_F(OtherWorkloads, UnlikePodsOfANamedGangShareOneRackAndGoWhole) {
  fill("a1");
  const std::string rules = "gang-name=g;gang-size=3;required-topology=rack";
  Pods pods = put_all({plain_pod("big", 8, rules), plain_pod("half0", 4, rules)});
  EXPECT_THAT(reason_of("big"), testing::EndsWith("3 pods in all"));
  pods.push_back(put_all({plain_pod("half1", 4, rules)})[0]);
  EXPECT_THAT(place(pods), testing::AnyOf("b1 b2 b2", "b2 b1 b1"));
  EXPECT_EQ(evicted_with("half0"), 3U);
  EXPECT_EQ(cluster().job_of(*cluster().pod(uid("big"))->traits).name(), "gang/g");

  // A member has succeeded, and another is replaced.
  put_on(
      "b2",
      merged(pods[1],
             yaml(fmt::format(
                 "status: {{conditions: [{{type: PodScheduled, status: 'True', lastTransitionTime: '{}'}}]}}",
                 format_timestamp(now_)))));
  remove("big");
  remove("half1");
  pass(5);
  EXPECT_THAT(plan_of(put_all({plain_pod("half2", 4, rules)})), testing::StartsWith("b"));
}

TEST_F(OtherWorkloads, ANameCountsOnlyInItsNamespaceAndItsMembersMustAgree) {
  put_all({plain_pod("p", 1, "gang-name=g;gang-size=2"),
           plain_pod("far", 1, "gang-name=g;gang-size=2", "metadata: {namespace: other}")});
  EXPECT_THAT(reason_of("p"), HasSubstr("waiting for the rest"));
  put_all({plain_pod("q", 1, "gang-name=g;gang-size=3")});
  EXPECT_THAT(reason_of("p"), HasSubstr("differ in rayberth.io/gang-size"));
}

TEST_F(OtherWorkloads, ALeaderWhoseSetCannotBeReadGoesFirstOnceNoWorkerHasCome) {
  fill("a1");
  const Json set = merged(documented("LeaderWorkerSet"), yaml("spec: {leaderWorkerTemplate: {size: 2}}"));
  const Pods leader = put_all({group_pod(set, 0, 0)});
  pass(14);
  EXPECT_EQ(plan_of(leader), "none");
  pass(2);
  EXPECT_EQ(place(leader), "b1");
  pass(1200);
  EXPECT_EQ(reserved(), "b2");
  pass(620);
  EXPECT_EQ(reserved(), "");
  EXPECT_EQ(place(put_all({group_pod(set, 0, 1)})), "b2");
}

TEST_F(OtherWorkloads, WorkersAreAGangBesideALeaderThatIsNotOursAndAnyGroupGoesWhole) {
  const Json bare = yaml("{metadata: null}");
  Json set = documented("LeaderWorkerSet");
  Json& templates = set.edit("spec").edit("leaderWorkerTemplate");
  templates.edit("leaderTemplate") = merged(templates["leaderTemplate"], bare);
  put(group_pod(set, 0, 0));
  EXPECT_EQ(place(put_all({group_pod(set, 0, 1), group_pod(set, 0, 2)})), "a1 a2");

  templates.edit("workerTemplate") = templates["leaderTemplate"];
  for (int i = 0; i < 3; ++i) put_on("b1", group_pod(set, 1, i));
  EXPECT_EQ(evicted_with("serve-1-2"), 3U);
}

TEST_F(OtherWorkloads, ADeploymentsPodsAreSpreadOnRequestAndEvictedOneByOne) {
  const Json owner = yaml("{apiVersion: apps/v1, kind: ReplicaSet, metadata: {name: web-5d}}");
  const Json source = plain_pod("", 1, "spread=rack", "metadata: {labels: {pod-template-hash: 5d}}");
  put_on("a1", ours(pod_of(owner, source, "web-0")));
  const Json second = ours(pod_of(owner, source, "web-1"));
  EXPECT_THAT(answer(second), testing::StartsWith("b"));
  put_on("b1", second);
  EXPECT_EQ(evicted_with("web-0"), 1U);
  EXPECT_EQ(cluster().job_of(*cluster().pod(uid("web-0"))->traits).name(), "deployment/web");
}

}  // namespace
}  // namespace rayberth
