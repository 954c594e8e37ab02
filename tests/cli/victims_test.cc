// Whom `status` says that a job evicts.

#include "tests/cli/dump_fixture.h"

namespace rayberth {
namespace {

class Victims : public DumpFixture {};

TEST_F(Victims, NoBystanderGoesWithAGangThatFreesEnough) {
  open("needless-victims");
  EXPECT_EQ(evicted_by("urgent"), "raycluster/pair on a b");
  change("pair-w1", "spec: {containers: [{name: ray, resources: {limits: {cpu: '1'}}}]}");
  change("b", "spec: {unschedulable: true}");
  EXPECT_EQ(evicted_by("urgent"), "pod/solo raycluster/pair on a c");
}

TEST_F(Victims, AHeadCostsItsWorkersToo) {
  open("head-is-no-cheap-victim");
  EXPECT_EQ(evicted_by("hi"), "pod/lone on b");
}

TEST_F(Victims, AHeadIsCheapOnlyIfItsWorkersOutliveIt) {
  open("head-is-no-cheap-victim");
  change("big", "spec: {gcsFaultToleranceOptions: {redisAddress: redis}}");
  EXPECT_EQ(evicted_by("hi"), "raycluster/big on a");
}

TEST_F(Victims, AHeadIsSafeWhileAWorkerOfItsOutranksTheJob) {
  open("head-is-no-cheap-victim");
  change("lone big-w0 big-w1", "spec: {priority: 99}");
  EXPECT_EQ(evicted_by("hi"), "nobody");
}

TEST_F(Victims, AHostCostsItsWholeReplica) {
  open("host-of-a-replica");
  EXPECT_EQ(evicted_by("hi"), "pod/lone on f");
  change("lone mh-w3", "spec: {priority: 99}");
  EXPECT_EQ(evicted_by("hi"), "nobody");
}

TEST_F(Victims, NobodyGoesFromANodeThatAntiAffinityRulesOut) {
  open("evicts-where-it-may-not-run");
  EXPECT_EQ(evicted_by("urgent"), "pod/old on b");
  change("old", "spec: {priority: 1000}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
  change("store", "spec: {priority: 1}");
  EXPECT_EQ(evicted_by("urgent"), "pod/store pod/young on a");
}

std::string with_term(const char* kind, std::string_view term) {
  return fmt::format("spec: {{affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: [{}]}}}}}}",
                     kind, to_json(merged(yaml("topologyKey: kubernetes.io/hostname"), yaml(term))));
}

TEST_F(Victims, TheAntiAffinityOfARunningPodCountsToo) {
  open("evicts-where-it-may-not-run");
  change("urgent-w0", "spec: {affinity: null}");
  EXPECT_EQ(evicted_by("urgent"), "pod/young on a");
  change("store", with_term("podAntiAffinity", "labelSelector: {matchLabels: {ray.io/node-type: worker}}"));
  EXPECT_EQ(evicted_by("urgent"), "pod/old on b");
}

TEST_F(Victims, AntiAffinityReachesOnlyTheNamespacesThatItMay) {
  open("evicts-where-it-may-not-run");
  change("store", "metadata: {namespace: other}");
  for (const auto& [namespaces, outcome] :
       {std::pair{"namespaces: []", "pod/young on a"},
        {"namespaces: [other]", "pod/old on b"},
        {"namespaceSelector: {}", "pod/old on b"},
        {"namespaceSelector: {matchLabels: {team: unknown}}", "pod/old on b"},
        {"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: third}}", "pod/young on a"}}) {
    change("urgent-w0",
           with_term("podAntiAffinity",
                     fmt::format("{{labelSelector: {{matchLabels: {{app: store}}}}, {}}}", namespaces)));
    EXPECT_EQ(evicted_by("urgent"), outcome) << namespaces;
  }
}

TEST_F(Victims, AHostPortRulesANodeOutAsAntiAffinityDoes) {
  open("evicts-where-it-may-not-run");
  change("urgent-w0", "spec: {affinity: null}");
  change("urgent-w0 store",
         "spec: {initContainers: [{name: proxy, restartPolicy: Always, ports: [{hostPort: 8080}]}]}");
  EXPECT_EQ(evicted_by("urgent"), "pod/old on b");
}

TEST_F(Victims, AGangEvictsOnlyBesideThePodThatItNeedsAndNeverThatPod) {
  open("evicts-where-it-may-not-run");
  change("urgent-w0", "spec: {affinity: null}");
  change("old", "metadata: {labels: {app: old}}");
  for (const auto& [app, outcome] :
       {std::pair{"store", "pod/young on a"}, {"absent", "nobody"}, {"old", "nobody"}}) {
    change("urgent-w0",
           with_term("podAffinity", fmt::format("labelSelector: {{matchLabels: {{app: {}}}}}", app)));
    EXPECT_EQ(evicted_by("urgent"), outcome) << app;
  }
}

TEST_F(Victims, ACountThatIsUnsureEvictsNobody) {
  open("all-devices");
  EXPECT_EQ(evicted_by("whole"), "nobody");
  for (const auto& [request, outcome] :
       {std::pair{"{deviceClassName: gpu.nvidia.com, count: 4}", "pod/spare on big"},
        {"{deviceClassName: unheard-of, count: 4}", "nobody"}}) {
    change("every-gpu",
           fmt::format("spec: {{spec: {{devices: {{requests: [{{name: r, exactly: {}}}]}}}}}}", request));
    EXPECT_EQ(evicted_by("whole"), outcome) << request;
  }
}

TEST_F(Victims, ARayJobsDeadlineRunsFromItsOwnStart) {
  open("job-deadline");
  EXPECT_EQ(job("big")["startsBy"].str(), "2026-05-04T12:40:00Z");
  EXPECT_EQ(job("filler")["state"].str(), "waiting");
  change("filler", "metadata: {annotations: {rayberth.io/max-runtime: 35m}}");
  EXPECT_EQ(job("filler")["state"].str(), "starting");
  change("filler", "metadata: {annotations: {rayberth.io/max-runtime: 36m}}");
  EXPECT_EQ(job("filler")["state"].str(), "waiting");
}

// `pair` has run for 100 minutes, and `urgent` has its priority.
class Overruns : public Victims {
 protected:
  void SetUp() override {
    open("needless-victims");
    change("urgent-head urgent-w0 urgent-w1", "spec: {priority: 1}");
  }
  void limit(const std::string& names, const std::string& time) {
    change(names, fmt::format("metadata: {{annotations: {{rayberth.io/max-runtime: {}}}}}", time));
  }
};

TEST_F(Overruns, BeginOnlyAfterTheGraceForWhichTheLatestStartAllows) {
  limit("pair", "96m");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
  change("c", "spec: {unschedulable: true}");
  EXPECT_EQ(job("urgent")["startsBy"].str(), "2026-05-04T12:01:00Z");
  EXPECT_EQ(job("urgent")["blockedBy"].at(0)["endsBy"].str(), "2026-05-04T11:56:00Z");
  config_ = "eviction: {overrunGrace: 0s}";
  EXPECT_EQ(evicted_by("urgent"), "raycluster/pair on a b");
  config_ = "{}";
  limit("pair", "95m");
  EXPECT_EQ(evicted_by("urgent"), "raycluster/pair on a b");
}

TEST_F(Overruns, TheRayJobsOwnLimitCountsWhetherRaisedLoweredOrRemoved) {
  limit("pair", "1h");
  add_ray_job("pair", "metadata: {annotations: {rayberth.io/max-runtime: 8h}}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
  objects_.back().edit("metadata").erase("annotations");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
  limit("pair", "8h");
  objects_.back().edit("metadata").edit("annotations") = yaml("rayberth.io/max-runtime: 1h");
  EXPECT_EQ(evicted_by("urgent"), "rayjob/pair on a b");
}

TEST_F(Overruns, ALimitThatIsRaisedOnTheTemplateCounts) {
  limit("pair-w0 pair-w1", "1h");
  EXPECT_EQ(evicted_by("urgent"), "raycluster/pair on a b");
  add_ray_job("pair",
              "spec: {rayClusterSpec: {workerGroupSpecs: [{groupName: g, template: {metadata: {annotations: "
              "{rayberth.io/max-runtime: 8h}}}}]}}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
}

TEST_F(Overruns, AGangHasAsLongAsItsLongestLimit) {
  limit("pair-w0", "1h");
  limit("pair-w1", "8h");
  change("c", "spec: {unschedulable: true}");
  change("urgent", "spec: {workerGroupSpecs: [{groupName: g, replicas: 1}]}");
  change("urgent-w1", "status: {phase: Failed}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
  limit("pair-w1", "90m");
  EXPECT_EQ(evicted_by("urgent"), "raycluster/pair on a");
}

TEST_F(Overruns, NoPodStartedBeforeItWasBound) {
  limit("pair", "2h");
  for (const char* time :
       {"2026-05-04T07:20:00Z", "1970-01-02T00:00:00Z", "2110-01-01T00:00:00Z", "9999-01-01T00:00:00Z"}) {
    change("pair-w0 pair-w1", fmt::format("status: {{startTime: '{}'}}", time));
    EXPECT_EQ(evicted_by("urgent"), "nobody") << time;
  }
  change(
      "pair-w0 pair-w1",
      "{metadata: {creationTimestamp: '2026-05-04T01:00:00Z'}, status: {startTime: '2026-05-04T08:59:00Z', "
      "conditions: [{type: PodScheduled, status: 'True', lastTransitionTime: '2026-05-04T11:59:00Z'}]}}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
}

TEST_F(Overruns, KueueAloneJudgesBetweenItsJobs) {
  limit("pair", "1h");
  change("pair urgent", "metadata: {labels: {kueue.x-k8s.io/queue-name: team}}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
}

TEST_F(Victims, AJobThatIsOverOrIsAboutToBeEvictsAndReservesNothing) {
  for (const char* state :
       {"status: {jobDeploymentStatus: Failed}", "status: {jobDeploymentStatus: Complete}",
        "status: {jobDeploymentStatus: Retrying}",
        "status: {jobDeploymentStatus: Running, jobStatus: STOPPED}", "spec: {suspend: true}",
        "metadata: {deletionTimestamp: '2026-05-04T11:59:00Z'}",
        "{spec: {activeDeadlineSeconds: 600}, status: {startTime: '2026-05-04T11:50:00Z'}}",
        "{spec: {preRunningDeadlineSeconds: 600}, status: {startTime: '2026-05-04T11:50:00Z'}}"}) {
    open("needless-victims");
    add_ray_job("urgent", state);
    EXPECT_EQ(job("urgent")["state"].str(), "waiting") << state;
  }
}

TEST_F(Victims, NobodyGoesForAJobWhoseDeadlinePassesWithinTheirGrace) {
  open("needless-victims");
  add_ray_job("urgent", "{spec: {activeDeadlineSeconds: 660}, status: {startTime: '2026-05-04T11:50:00Z'}}");
  EXPECT_EQ(evicted_by("urgent"), "raycluster/pair on a b");
  change("pair-w1", "spec: {terminationGracePeriodSeconds: 120}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
}

TEST_F(Victims, AClusterThatAnotherJobRunsOnHasNotEnded) {
  open("needless-victims");
  change("urgent", "spec: {workerGroupSpecs: [{groupName: g, replicas: 1}]}");
  change("urgent-w1", "status: {phase: Failed}");
  change("solo", "spec: {priority: 0}");
  add_ray_job("pair", "status: {jobDeploymentStatus: Complete}");
  EXPECT_EQ(evicted_by("urgent"), "rayjob/pair on a");
  add("{apiVersion: ray.io/v1, kind: RayJob, metadata: {name: guest, uid: guest, namespace: default}, "
      "spec: {clusterSelector: {ray.io/cluster: pair}}}");
  EXPECT_EQ(evicted_by("urgent"), "pod/solo on c");
}

TEST_F(Victims, ARayJobDoesNotEvictItsSubmitter) {
  open("evicts-where-it-may-not-run");
  add_ray_job("urgent", "{}");
  change("old", "metadata: {ownerReferences: [{kind: Job, name: urgent, uid: submitter, controller: true}]}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");
}

TEST_F(Victims, NobodyGoesWhereAnotherSchedulerWouldTakeTheRoomDespiteTheTaint) {
  const char* tolerant = "spec: {schedulerName: default-scheduler, tolerations: [{operator: Exists}]}";
  open("evicts-where-it-may-not-run");
  change("old", tolerant);
  EXPECT_EQ(evicted_by("urgent"), "pod/old on b");
  change("old", "metadata: {ownerReferences: [{kind: ReplicaSet, name: web, uid: web, controller: true}]}");
  EXPECT_EQ(evicted_by("urgent"), "nobody");

  open("evicts-where-it-may-not-run");
  objects_.push_back(merged(
      merged(object("urgent-w0"), yaml(tolerant)),
      yaml("metadata: {name: rival, uid: rival, labels: null, ownerReferences: null, annotations: null}")));
  EXPECT_EQ(evicted_by("urgent"), "nobody");
}

}  // namespace
}  // namespace rayberth
