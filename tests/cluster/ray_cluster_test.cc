// The hooks for RayClusters, RayJobs and RayServices behind the real API server, driven by kubectl.

#include "document/read.h"
#include "tests/support/cluster_fixture.h"
#include "tests/support/ray_manifests.h"
#include "tests/support/scheduling.h"

namespace rayberth {
namespace {

constexpr const char* kPath = "/apis/ray.io/v1/namespaces/default/rayclusters/demo";

class RayClusterTest : public ClusterFixture {
 protected:
  void SetUp() override {
    // KubeRay's own definition, with its schema and defaults, where it is at hand.
    if (!shared_data("").empty()) plane().try_create(load(shared_data("kuberay/ray.io_rayclusters.yaml")));
    install_ray_cluster_crd(plane());
    if (plane().send("GET", "/apis/ray.io/v1/rayjobs").status != 200)
      plane().kubectl({"apply", "-f", source_path("manifests/examples/rayjob-rayservice-crds.yaml")});
    ASSERT_TRUE(
        eventually([] { return plane().kubectl({"get", "rayclusters,rayjobs,rayservices"}).status == 0; }));
    webhook_.start();
    register_webhook(plane(), webhook_);
  }
  void TearDown() override { plane().send("DELETE", kPath); }

  static Exited apply(const Json& cluster, bool server_side = false) {
    return plane().kubectl(
        {"apply", "--validate=false", server_side ? "--server-side" : "--server-side=false", "-f", "-"},
        to_json(cluster));
  }
  static Json stored() { return plane().get(kPath); }
  static void scale_to(int replicas) {
    plane().patch(
        kPath,
        yaml(fmt::format("[{{op: replace, path: /spec/workerGroupSpecs/0/replicas, value: {}}}]", replicas)));
  }

  static Json owner_of(const Json& cluster, const std::string& kind) {
    Json owner = merged(cluster, Json::Object{{"kind", kind}, {"spec", Json()}});
    owner.edit("spec").edit(kind == "RayJob" ? "rayClusterSpec" : "rayClusterConfig") = cluster["spec"];
    return owner;
  }

  // As KubeRay does after an edit of a RayService: the spec and the annotations are the service's again.
  static void rewrite(const Json& cluster) {
    Json next = stored();
    next.edit("spec") = cluster["spec"];
    next.edit("metadata").edit("annotations") = cluster["metadata"]["annotations"];
    ASSERT_EQ(plane().send("PUT", kPath, next).status, 200);
  }
  static Json of_a_service(const Json& cluster) {
    return merged(cluster, yaml("metadata: {labels: {ray.io/originated-from-crd: RayService}}"));
  }

  Server webhook_{"webhook", webhook_arguments(plane())};
  Json manifest_ = cluster_with({on_market("spot")}, kOptIn);
};

TEST_F(RayClusterTest, LabelsAppearAtCreationAndASecondApplyChangesNothing) {
  for (const bool server_side : {false, true}) {
    EXPECT_THAT(apply(manifest_, server_side), testing::FieldsAre(0, testing::_, ""));
    const Json first = stored();
    EXPECT_THAT(group_labels(first), ElementsAre(Pair("ray.io/market-type", "spot")));
    EXPECT_THAT(apply(manifest_, server_side), testing::FieldsAre(0, testing::_, ""));
    EXPECT_EQ(stored()["metadata"]["generation"].integer(), 1);
    EXPECT_EQ(stored()["spec"], first["spec"]);
    plane().remove(kPath);
  }
}

TEST_F(RayClusterTest, AReplicasUpdateGetsAnEmptyPatchAndAddsNothingToAnOlderCluster) {
  const std::string patched = R"(rayberth_admissions_total{hook="rayclusters",result="patched"})";
  apply(manifest_);
  scale_to(2);
  EXPECT_EQ(webhook_.metric(patched), 1);
  plane().remove(kPath);

  webhook_.kill();
  ASSERT_EQ(apply(manifest_).status, 0);
  webhook_.start();
  scale_to(3);
  EXPECT_THAT(group_labels(stored()), IsEmpty());
  EXPECT_EQ(webhook_.metric(R"(rayberth_admissions_total{hook="rayclusters",result="unchanged"})"), 1);
}

TEST_F(RayClusterTest, ChangingASelectorUpdatesOurLabelAndNoUsers) {
  Json& worker = worker_of(manifest_);
  worker = merged(worker, yaml("{labels: {ray.io/availability-zone: z-1, team: a}, template: {spec: "
                               "{nodeSelector: {topology.kubernetes.io/zone: z-1}}}}"));
  apply(manifest_);
  worker = merged(worker, yaml("template: {spec: {nodeSelector: {topology.kubernetes.io/zone: z-2, "
                               "karpenter.sh/capacity-type: on-demand}}}"));
  EXPECT_THAT(apply(manifest_),
              testing::FieldsAre(0, testing::_, HasSubstr("Warning: rayberth [label-contradiction]")));
  EXPECT_THAT(group_labels(stored()),
              ElementsAre(Pair("ray.io/availability-zone", "z-1"), Pair("ray.io/market-type", "on-demand"),
                          Pair("team", "a")));
}

TEST_F(RayClusterTest, AMistypedAnnotationIsRefusedOnlyWhenItIsAddedOrChanged) {
  Json& annotations = worker_of(manifest_).edit("template").edit("metadata").edit("annotations") =
      yaml("rayberth.io/gpu-modle: T4");
  EXPECT_THAT(apply(manifest_), testing::FieldsAre(1, "", HasSubstr("did you mean rayberth.io/gpu-model?")));
  webhook_.kill();
  ASSERT_EQ(apply(manifest_).status, 0);
  webhook_.start();
  scale_to(1);
  annotations.edit("rayberth.io/gpu-modle") = "A100";
  EXPECT_EQ(apply(manifest_).status, 1);
}

TEST_F(RayClusterTest, ItWarnsOfJustWhatCheckFinds) {
  const auto with = [](const char* container) {
    return cluster_with({worker_spec("rayStartParams: {num-gpus: '1'}", container)});
  };
  EXPECT_THAT(apply(with("{}")).err, HasSubstr("gpus-above-limit"));
  const Json privileged = with("securityContext: {privileged: true}");
  EXPECT_EQ(run_rayberth({"check", "-f", "-"}, to_json(privileged)).out, "");
  plane().remove(kPath);
  EXPECT_EQ(apply(privileged).err, "");
}

TEST_F(RayClusterTest, WhatWeCannotReadIsLetThrough) {
  worker_of(manifest_).edit("resources") = yaml("CPU: plenty");
  EXPECT_THAT(apply(manifest_), testing::FieldsAre(0, testing::_, HasSubstr("\"plenty\" is not a quantity")));
  EXPECT_THAT(group_labels(stored()), IsEmpty());
}

TEST_F(RayClusterTest, AMistakeInARayJobOrRayServiceIsRefusedWhenItIsApplied) {
  const Json mistyped = yaml("metadata: {annotations: {rayberth.io/gnag: 'true'}}");
  const Json in_template = Json::Object{{"template", mistyped}};
  Json in_head = manifest_;
  in_head.edit("spec").edit("headGroupSpec") = merged(manifest_["spec"]["headGroupSpec"], in_template);
  // A field that rayberth cannot read hides nothing.
  const Json in_worker = cluster_with({merged(worker_spec("resources: {CPU: plenty}"), in_template)});
  Json in_submitter = owner_of(manifest_, "RayJob");
  in_submitter.edit("spec").edit("submitterPodTemplate") = mistyped;
  std::vector<std::pair<Json, std::string>> cases = {
      {in_submitter, "submitterPodTemplate: "},
      {merged(merged(in_submitter, mistyped),
              yaml("spec: {rayClusterSpec: null, submitterPodTemplate: null}")),
       ""}};
  for (const char* kind : {"RayJob", "RayService"}) {
    cases.emplace_back(merged(owner_of(manifest_, kind), mistyped), "");
    cases.emplace_back(owner_of(in_head, kind), "group \"headgroup\": ");
    cases.emplace_back(owner_of(in_worker, kind), "group \"main\": ");
    const Json sound =
        owner_of(merged(manifest_, yaml("metadata: {annotations: {rayberth.io/gang: 'true'}}")), kind);
    const Json admitted = plane().try_create(sound, "?dryRun=All").body;
    EXPECT_EQ(admitted["spec"], sound["spec"]);
    EXPECT_EQ(admitted["metadata"]["annotations"], sound["metadata"]["annotations"]);
  }
  for (const auto& [object, place] : cases) {
    EXPECT_THAT(plane().try_create(object).message(), AllOf(HasSubstr("denied the request: " + place),
                                                            HasSubstr("did you mean rayberth.io/gang?")));
  }
}

TEST_F(RayClusterTest, NoRayJobOrRayServiceFromAPublicReportIsRefusedOrChanged) {
  int tried = 0;
  for (const std::string& path : files_in(source_path("tests/data/reports"))) {
    for (const Json& object : must(parse_documents(content_of(path)))) {
      if (object["kind"].str() != "RayCluster") continue;
      for (const char* kind : {"RayJob", "RayService"}) {
        const Json owner = merged(owner_of(object, kind), yaml("metadata: {namespace: default}"));
        const ControlPlane::Reply reply = plane().try_create(owner, "?dryRun=All");
        EXPECT_EQ(reply.body["spec"], owner["spec"]) << path << ": " << reply.message();
      }
      ++tried;
    }
  }
  ASSERT_GT(tried, 0);
  EXPECT_EQ(webhook_.metric(R"(rayberth_admissions_total{hook="rayjobs",result="unchanged"})"), tried);
}

TEST_F(RayClusterTest, AnOldMistakeInARayJobOrRayServiceBlocksNothing) {
  const Json group = worker_spec("template: {metadata: {annotations: {rayberth.io/gpu-modle: T4}}}");
  for (const std::string kind : {"RayJob", "RayService"}) {
    const auto with = [&](Json::Array groups, std::string_view metadata) {
      return owner_of(cluster_with(std::move(groups), fmt::format("metadata: {}", metadata)), kind);
    };
    const std::string path = fmt::format("/apis/ray.io/v1/namespaces/default/{}s/demo", lower(kind));
    const auto update = [&](const Json& patch) { return plane().send("PATCH", path, patch).status; };
    webhook_.kill();
    plane().create(with(Json::Array(1, group),
                        "{finalizers: [ray.io/a, ray.io/b], annotations: {rayberth.io/gang: maybe}}"));
    webhook_.start();
    EXPECT_EQ(
        update(with({on_market("spot"), merged(group, yaml("{groupName: renamed, replicas: 3}"))}, "{}")),
        200);
    EXPECT_EQ(update(with({group, merged(group, yaml("groupName: copy"))}, "{}")), 400);
    EXPECT_EQ(update(yaml("metadata: {annotations: {rayberth.io/gang: perhaps}}")), 400);
    EXPECT_EQ(update(yaml("metadata: {finalizers: [ray.io/a], annotations: {rayberth.io/gang: perhaps}}")),
              200);
    plane().remove(path);
    EXPECT_EQ(update(yaml("metadata: {finalizers: null}")), 200);
  }
}

TEST_F(RayClusterTest, ARayServicesClusterGetsBackTheLabelsThatItLostInAnOutage) {
  const Json created = plane().create(of_a_service(manifest_));
  webhook_.kill();
  manifest_.edit("spec").edit("workerGroupSpecs").edit_items().push_back(on_market("on-demand"));
  rewrite(manifest_);
  ASSERT_THAT(group_labels(stored()), IsEmpty());
  webhook_.start();
  ASSERT_TRUE(plane().has_event("demo", "GroupLabelsRestored"));
  const Json restored = stored();
  EXPECT_EQ(restored["metadata"]["uid"], created["metadata"]["uid"]);
  EXPECT_EQ(restored["spec"]["workerGroupSpecs"].at(0), created["spec"]["workerGroupSpecs"].at(0));
  EXPECT_THAT(group_labels(restored, 1), ElementsAre(Pair("ray.io/market-type", "on-demand")));
  rewrite(manifest_);
  EXPECT_EQ(stored()["spec"], restored["spec"]);
}

TEST_F(RayClusterTest, OneThatHasThemOnlyByDefaultGetsAnEventWhoseAdviceWorks) {
  webhook_.kill();
  const Json created = plane().create(of_a_service(cluster_with({on_market("spot")})));
  const TempDir dir;
  Strings arguments = webhook_arguments(plane());
  arguments.insert(arguments.end(),
                   {"--config", dir.write("config", "labels: {autoscalerLabelsByDefault: true}")});
  Server by_default("webhook", arguments);
  by_default.start();
  register_webhook(plane(), by_default);
  ASSERT_TRUE(plane().has_event("demo", "annotate this RayCluster with rayberth.io/autoscaler-labels=true"));
  EXPECT_EQ(stored(), created);
  EXPECT_THAT(group_labels(plane().patch(kPath, yaml(kOptIn))),
              ElementsAre(Pair("ray.io/market-type", "spot")));
}

}  // namespace
}  // namespace rayberth
