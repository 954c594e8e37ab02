#include "webhook/cluster_mutation.h"

#include "document/read.h"
#include "tests/support/ray_manifests.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

constexpr const char* kMarket = "ray.io/market-type";

Json mutated(Json cluster, const Json& old = {}, const Config& config = {}) {
  const auto before = old.is_null() ? std::nullopt : std::optional(decode_ray_manifest("RayCluster", old));
  Editor editor(cluster);
  mutate_ray_manifest(editor, decode_ray_manifest("RayCluster", cluster), before ? &*before : nullptr,
                      config);
  return cluster;
}

Json opted_in(const Json& worker = on_market("spot")) {
  return cluster_with(Json::Array(1, worker), kOptIn);
}

TEST(ClusterMutation, AGroupGetsWhatItPinsOrDemandsAndNoKeyOfTheUsers) {
  const Json cluster = mutated(opted_in(merged(on_market("spot"), yaml(R"(
    labels: {ray.io/availability-zone: mine}
    template: {metadata: {annotations: {rayberth.io/zone: z-1, rayberth.io/region: r-1}}})"))));
  EXPECT_THAT(group_labels(cluster),
              ElementsAre(Pair("ray.io/availability-region", "r-1"), Pair("ray.io/availability-zone", "mine"),
                          Pair(kMarket, "spot")));
  EXPECT_EQ(status_of(cluster, "group-labels"),
            R"({"spot":{"ray.io/availability-region":"r-1","ray.io/market-type":"spot"}})");
  EXPECT_EQ(mutated(cluster), cluster);
}

TEST(ClusterMutation, NothingIsAddedWhereItCouldDoHarm) {
  EXPECT_EQ(mutated(cluster_with({on_market("spot")})), cluster_with({on_market("spot")}));
  for (const char* change : {"spec: {rayVersion: null}", "spec: {rayVersion: 2.48.0}",
                             "spec: {upgradeStrategy: {type: Recreate}}"}) {
    const Json cluster = merged(opted_in(), yaml(change));
    EXPECT_EQ(mutated(cluster)["spec"], cluster["spec"]) << change;
  }
  const std::string zone = "template: {spec: {nodeSelector: {topology.kubernetes.io/zone: a}}}";
  for (const Json& worker : {worker_spec(zone, "image: rayproject/ray:2.39.0"),
                             worker_spec(zone, "env: [{name: RAY_NODE_ZONE, value: b}]"),
                             worker_spec("{rayStartParams: {labels: a=b}, " + zone + "}")}) {
    EXPECT_EQ(mutated(opted_in(worker))["spec"], opted_in(worker)["spec"]);
  }
}

TEST(ClusterMutation, AnUpdateRestoresTheLabelsEvenIfTheConfigurationHasChanged) {
  const Json manifest = cluster_with({on_market("spot")});
  const Json created = mutated(manifest, {}, config_of("labels: {autoscalerLabelsByDefault: true}"));
  ASSERT_THAT(group_labels(created), ElementsAre(Pair(kMarket, "spot")));
  Config changed;
  changed.labels.keys.market_type.clear();
  EXPECT_EQ(mutated(manifest, created, changed), created);
  EXPECT_EQ(mutated(created, created, changed), created);
}

TEST(ClusterMutation, ARunningClusterIsNeverAdopted) {
  EXPECT_EQ(mutated(opted_in(), cluster_with({on_market("spot")})), opted_in());
}

TEST(ClusterMutation, ANewGroupIsDerivedAndALabelTheUserChangesBecomesTheirs) {
  const Json created = mutated(opted_in());
  Json edited = created;
  worker_of(edited).edit("labels").edit(kMarket) = "mine";
  edited.edit("spec").edit("workerGroupSpecs").edit_items().push_back(on_market("on-demand"));
  const Json updated = mutated(edited, created);
  EXPECT_THAT(group_labels(updated, 0), ElementsAre(Pair(kMarket, "mine")));
  EXPECT_EQ(status_of(updated, "group-labels"), R"({"on-demand":{"ray.io/market-type":"on-demand"}})");
}

TEST(ClusterMutation, OptingOutOrGoingBackToAnOldRayTakesOurLabelsAway) {
  const Json created = mutated(opted_in());
  for (const char* change :
       {"metadata: {annotations: {rayberth.io/autoscaler-labels: null}}", "spec: {rayVersion: 2.40.0}"}) {
    EXPECT_EQ(mutated(merged(created, yaml(change)), created)["spec"]["workerGroupSpecs"],
              opted_in()["spec"]["workerGroupSpecs"]);
  }
}

TEST(ClusterMutation, MutatePrintsTheSameLabelsForGitInEveryKind) {
  const Json expected = mutated(opted_in())["spec"];
  for (const auto& [kind, field] :
       {std::pair{"RayJob", "rayClusterSpec"}, {"RayService", "rayClusterConfig"}}) {
    Json object = merged(Json::Object{{"kind", kind}}, yaml(kOptIn));
    object.edit("spec").edit(field) = opted_in()["spec"];
    const std::string once = output_of({rayberth_binary(), "mutate", "-f", "-"}, to_yaml(object));
    EXPECT_EQ(yaml(once)["spec"][field], expected);
    EXPECT_EQ(output_of({rayberth_binary(), "mutate", "-f", "-"}, once), once);
  }
}

TEST(ClusterMutation, TheMarkFollowsTheAnnotationButNeverRecreatesPods) {
  const auto is_marked = [](const Json& cluster) {
    return to_json(cluster["spec"]).contains(kClusterRulesStatus);
  };
  const Json plain = cluster_with({worker_spec("{}")});
  const Json rule = yaml("metadata: {annotations: {rayberth.io/gang: 'true'}}");
  const Json whole = mutated(merged(plain, rule));
  EXPECT_TRUE(is_marked(whole));
  EXPECT_EQ(mutated(merged(plain, rule), whole), whole);
  EXPECT_EQ(mutated(merged(plain, rule), plain), whole);
  EXPECT_EQ(mutated(merged(whole, yaml("metadata: {annotations: null}")), whole), plain);
  const Config by_default = config_of("placement: {gangByDefault: true}");
  EXPECT_TRUE(is_marked(mutated(plain, {}, by_default)));
  EXPECT_FALSE(is_marked(mutated(plain, plain, by_default)));
  const Json recreated = merged(plain, yaml("spec: {upgradeStrategy: {type: Recreate}}"));
  EXPECT_FALSE(is_marked(mutated(merged(recreated, rule), recreated)));
}

}  // namespace
}  // namespace rayberth
