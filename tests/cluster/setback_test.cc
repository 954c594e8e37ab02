// Plans that the API server or the real kube-scheduler will not carry out.

#include "tests/cluster/rack_fixture.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

class SetbackTest : public RackFixture {
 protected:
  void TearDown() override {
    plane().kubectl({"delete", "--ignore-not-found", "validatingadmissionpolicybinding", "bindings"});
    EXPECT_TRUE(eventually([] { return !refuses_the_probe(); }));
    RackFixture::TearDown();
  }

  static bool refuses_the_probe() {
    const Json probe = yaml("{apiVersion: v1, kind: Binding, metadata: {name: probe}, target: {name: cpu}}");
    return plane()
        .send("POST", ControlPlane::pod_url("probe") + "/binding", probe)
        .message()
        .contains("not here");
  }

  // `allowed` is in CEL, of a Binding.
  static void admit_bindings_if(const std::string& allowed) {
    const Exited applied = plane().kubectl({"apply", "-f", "-"}, R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: bindings}
spec:
  matchConstraints: {resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods/binding]}]}
  validations: [{message: not here, expression: ")" + allowed + R"( && object.metadata.name != 'probe'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: bindings}
spec: {policyName: bindings, validationActions: [Deny]})");
    ASSERT_EQ(applied.status, 0) << applied.err;
    ASSERT_TRUE(eventually(refuses_the_probe));
  }

  // Returns what makes a pod mount it. `extra` is merged into the PersistentVolume's spec.
  static std::string add_volume(const std::string& name, std::string_view extra = "{}") {
    Json volume = yaml(fmt::format(R"({{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {0}}},
      spec: {{capacity: {{storage: 1Gi}}, accessModes: [ReadWriteOnce], csi: {{driver: disks.example.com, volumeHandle: {0}}}}}}})",
                                   name));
    volume.edit("spec") = merged(volume["spec"], yaml(extra));
    plane().create(volume);
    plane().create(yaml(fmt::format(R"({{apiVersion: v1, kind: PersistentVolumeClaim,
      metadata: {{name: {0}, annotations: {{pv.kubernetes.io/bind-completed: 'yes'}}}},
      spec: {{volumeName: {0}, accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}})",
                                    name)));
    return fmt::format("spec: {{volumes: [{{name: v, persistentVolumeClaim: {{claimName: {}}}}}]}}", name);
  }
};

TEST_F(SetbackTest, ARefusedBindingLeavesNoMemberBoundAndTheRoomFree) {
  add_racks(1, 4);
  admit_bindings_if("object.metadata.name != 'a-w3' && !object.metadata.name.startsWith('b-w')");
  start("groups: {coolDownSeconds: 600}");
  for (const std::string name : {"a", "b"}) {
    add_workers(add_cluster(name, "replicas: 4"), 0, 4);
    EXPECT_TRUE(plane().has_event(name + "-w0", "not here"));
    for (int i = 0; i < 4; ++i)
      EXPECT_THAT(node_for(gpu_pod(fmt::format("single{}", i), 8)), HasSubstr("r0-"));
    EXPECT_THAT(bound_pods(plane(), name + "-w"), IsEmpty());
    finish(name);
    finish("demo");
  }
}

TEST_F(SetbackTest, AGangGoesAroundANodeThatBindingsAreRefusedFor) {
  add_racks(1, 3);
  admit_bindings_if("object.target.name != 'r0-0'");
  start(kConfig);
  add_workers(add_cluster("c", "replicas: 2"), 0, 2);
  EXPECT_TRUE(comes_to_bind("c-w", 2));
}

TEST_F(SetbackTest, APodWhoseBindingMayHaveLandedKeepsItsRoom) {
  plane().create(gpu_node("only", 8));
  FaultProxy proxy(plane());
  proxy.set_plan([](const std::string& request) {
    return request.contains("/unsure/binding") ? Fault{.reply = "HTTP", .ending = Fault::Ending::kDrop}
                                               : Fault();
  });
  start(kConfig, plane().kubeconfig_through(proxy.port()));
  plane().create(gpu_pod("unsure", 8));
  ASSERT_TRUE(eventually([&] { return metric(R"(rayberth_binds_total{result="failed"})") > 0; }));
  plane().create(gpu_pod("rival", 8));
  EXPECT_TRUE(stays_unbound("rival"));
  EXPECT_EQ(metric("rayberth_reservations"), 1);
  proxy.set_plan({});
  EXPECT_EQ(plane().bound_pod("unsure")["spec"]["nodeName"].str(), "only");
}

TEST_F(SetbackTest, ABindingThatHangsDoesNotKeepTheOtherBindCallsOpen) {
  add_racks(1, 2);
  FaultProxy proxy(plane());
  proxy.set_plan([](const std::string& request) {
    return request.contains("/a-w1/binding ") ? Fault{.ending = Fault::Ending::kStall} : Fault();
  });
  start(kConfig, plane().kubeconfig_through(proxy.port()));
  add_workers(add_cluster("a", "replicas: 2"), 0, 2);
  EXPECT_TRUE(plane().has_event("a-w0", "Successfully assigned"));
  EXPECT_THAT(plane().events_of("a-w1"), Each(Not(HasSubstr("Successfully assigned"))));
}

TEST_F(SetbackTest, MembersWithZonalVolumesEachGoToTheirOwn) {
  add_racks(4, 2);
  start(kConfig);
  const Json cluster = add_cluster("z", "replicas: 4");
  for (int i = 0; i < 4; ++i) {
    plane().create(
        worker(cluster, i, "gang=true",
               add_volume(fmt::format("zonal-{}", i),
                          fmt::format("nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: "
                                      "[{{key: rack, operator: In, values: [r{}]}}]}}]}}}}",
                                      3 - i))));
  }
  ASSERT_TRUE(comes_to_bind("z-w", 4));
  for (int i = 0; i < 4; ++i)
    EXPECT_THAT(racks_of(fmt::format("z-w{}", i)), ElementsAre(fmt::format("r{}", 3 - i)));
}

TEST_F(SetbackTest, AGangSpreadsOutUnderAVolumeAttachLimit) {
  add_racks(1, 4);
  for (int i = 0; i < 4; ++i) {
    plane().create(
        yaml(fmt::format(R"({{apiVersion: storage.k8s.io/v1, kind: CSINode, metadata: {{name: r0-{0}}},
      spec: {{drivers: [{{name: disks.example.com, nodeID: n{0}, allocatable: {{count: 2}}}}]}}}})",
                         i)));
  }
  start(kConfig);
  const Json cluster = add_cluster("a", "replicas: 8");
  for (int i = 0; i < 8; ++i)
    plane().create(worker(cluster, i, kOneRack, add_volume(fmt::format("disk-{}", i)), 1));
  EXPECT_TRUE(comes_to_bind("a-w", 8));
}

TEST_F(SetbackTest, AGangThatKubeSchedulerNeverTakesSaysWhyAndIsSeldomWoken) {
  add_racks(1, 4);
  start("{}");
  const Json cluster = add_cluster("a", "replicas: 4");
  add_workers(cluster, 0, 3);
  plane().create(worker(cluster, 3, kOneRack,
                        "spec: {volumes: [{name: v, persistentVolumeClaim: {claimName: absent}}]}"));
  EXPECT_TRUE(plane().has_event("a-w0", "persistentvolumeclaim \"absent\" not found"));
  EXPECT_TRUE(consistently([&] { return metric("rayberth_wakes_total") <= 40; }, std::chrono::seconds(5)));
  EXPECT_TRUE(holds_nothing());
  add_volume("absent");
  EXPECT_TRUE(comes_to_bind("a-w", 4));
}

}  // namespace
}  // namespace rayberth
