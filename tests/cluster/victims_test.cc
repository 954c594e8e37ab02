// Whoever evicts then starts, with the real kube-scheduler to judge its nodes.

#include "tests/cluster/eviction_fixture.h"

namespace rayberth {
namespace {

class VictimsTest : public EvictionFixture {
 protected:
  static std::string with_term(const char* kind, const char* app) {
    return fmt::format(
        "spec: {{priorityClassName: high, affinity: {{{}: {{requiredDuringSchedulingIgnoredDuringExecution: "
        "[{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: {}}}}}}}]}}}}}}",
        kind, app);
  }
  static void add_store(const std::string& node) {
    plane().create(gpu_pod(
        "store", 0, "",
        fmt::format(
            "{{metadata: {{labels: {{app: store}}}}, spec: {{nodeName: {}, priorityClassName: high}}}}",
            node)));
  }
  // The first node has less work to lose than the second.
  static void fill_two_nodes() {
    add_racks(1, 2);
    occupy("r0-0");
    occupy("r0-1", "spec: {priorityClassName: middle}");
  }
  static void expect_to_start_on(const std::string& node) {
    ASSERT_THAT(final_victims(1), ElementsAre("on-" + node));
    let_them_go();
    EXPECT_EQ(plane().bound_pod("a-w0")["spec"]["nodeName"].str(), node);
  }
};

TEST_F(VictimsTest, NoBystanderGoesWithAGangThatFreesEnough) {
  add_racks(1, 3);
  const Json pair = add_owned_cluster("pair", 2, Json::Object());
  for (int i = 0; i < 2; ++i)
    plane().create(worker(pair, i, "gang=true", fmt::format("spec: {{nodeName: r0-{}}}", i)));
  occupy("r0-2");
  start_both();
  add_gang("a", 2);
  ASSERT_THAT(final_victims(2), ElementsAre("pair-w0", "pair-w1"));
  let_them_go();
  EXPECT_TRUE(comes_to_bind("a-w", 2));
}

TEST_F(VictimsTest, AntiAffinityIsJudgedBeforeAnyoneIsEvicted) {
  fill_two_nodes();
  add_store("r0-0");
  start_both();
  add_gang("a", 1, with_term("podAntiAffinity", "store"));
  expect_to_start_on("r0-1");
}

TEST_F(VictimsTest, AGangDoesNotWaitForEverBesideAnEmptyNodeThatItMayNotUse) {
  add_racks(1, 2);
  occupy("r0-1");
  add_store("r0-0");
  start_both();
  add_gang("a", 1, with_term("podAntiAffinity", "store"));
  expect_to_start_on("r0-1");
}

TEST_F(VictimsTest, AGangEvictsNobodyUntilThePodThatItNeedsIsThere) {
  fill_two_nodes();
  start_both();
  add_gang("a", 1, with_term("podAffinity", "store"));
  ASSERT_TRUE(evicts_nobody("a-w0"));
  add_store("r0-1");
  expect_to_start_on("r0-1");
}

TEST_F(VictimsTest, NobodyGoesFromANodeThatCannotHaveTheGangsVolume) {
  fill_two_nodes();
  plane().create(yaml(R"({apiVersion: v1, kind: PersistentVolume, metadata: {name: disk}, spec: {
    capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: example.com, volumeHandle: disk},
    nodeAffinity: {required: {nodeSelectorTerms: [
      {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [r0-1]}]}]}}}})"));
  plane().create(yaml(R"({apiVersion: v1, kind: PersistentVolumeClaim,
    metadata: {name: disk, annotations: {pv.kubernetes.io/bind-completed: 'yes'}},
    spec: {volumeName: disk, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}})"));
  start_both();
  add_gang("a", 1,
           "spec: {priorityClassName: high, volumes: [{name: v, persistentVolumeClaim: {claimName: disk}}]}");
  expect_to_start_on("r0-1");
}

TEST_F(VictimsTest, NobodyGoesForAGangWhoseBindingWouldBeRefused) {
  fill_two_nodes();
  const std::string policy = R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-bindings}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}
  validations: [{expression: 'false', message: frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-bindings}
spec: {policyName: no-bindings, validationActions: [Deny]})";
  const auto is_refused = [] {
    const Json binding = yaml("{metadata: {name: absent}, target: {name: r0-0}}");
    return plane()
        .send("POST", ControlPlane::pod_url("absent") + "/binding?dryRun=All", binding)
        .message()
        .contains("frozen");
  };
  ASSERT_EQ(plane().kubectl({"apply", "-f", "-"}, policy).status, 0);
  ASSERT_TRUE(eventually(is_refused));
  start_both();
  add_gang("a", 1);
  EXPECT_TRUE(evicts_nobody("a-w0"));
  EXPECT_TRUE(plane().has_event("a-w0", "nobody is evicted for raycluster default/a"));
  EXPECT_THAT(closed_nodes(), IsEmpty());
  plane().kubectl({"delete", "-f", "-"}, policy);
  EXPECT_TRUE(eventually([&] { return !is_refused(); }));
}

}  // namespace
}  // namespace rayberth
