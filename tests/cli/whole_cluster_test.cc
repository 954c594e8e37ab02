// What the commands know of RayClusters that start whole.

#include "document/read.h"
#include "tests/support/gpu_objects.h"
#include "tests/support/ray_manifests.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

Json as_kind(const Json& cluster, const std::string& kind) {
  if (kind == "RayCluster") return cluster;
  Json object = Json::Object{{"kind", kind}, {"metadata", cluster["metadata"]}};
  object.edit("spec").edit(kind == "RayJob" ? "rayClusterSpec" : "rayClusterConfig") = cluster["spec"];
  return object;
}

Exited run_on_cluster(Strings command, const Json::Array& objects) {
  command.insert(command.end(), {"-f", "-"});
  return run_rayberth(command, to_json(list_of(objects)));
}

TEST(WholeClusters, MutateMarksEveryTemplateOfEachKind) {
  for (const char* kind : {"RayCluster", "RayJob", "RayService"}) {
    const Json object =
        as_kind(whole_cluster("c", "required-topology=rack", Json::Array(1, worker_group("g", 1, 1))), kind);
    const std::string once = output_of({rayberth_binary(), "mutate", "-f", "-"}, to_yaml(object));
    EXPECT_EQ(
        std::ranges::count_if(split(once, '\n'),
                              [](const std::string& line) { return line.contains(kClusterRulesStatus); }),
        2)
        << kind;
    EXPECT_EQ(output_of({rayberth_binary(), "mutate", "-f", "-"}, once), once);
  }
}

TEST(WholeClusters, MutateGivesAPodTheRulesOfItsRayClusterInTheSameFiles) {
  const Json cluster = whole_cluster("c", "gang=true", Json::Array(1, worker_group("g", 1, 1)));
  const Json head = yaml(run_on_cluster({"mutate"}, {cluster, pods_of(cluster)[0]}).out)["items"].at(1);
  EXPECT_EQ(head["spec"]["schedulerName"].str(), "rayberth");
  EXPECT_THAT(decode_pod(head).gates, ElementsAre(kGate));
}

TEST(WholeClusters, CheckKnowsTheAnnotationsOnEachKind) {
  const auto sized = [](const char* size) {
    return worker_spec(
        fmt::format("template: {{metadata: {{annotations: {{rayberth.io/gang-size: '{}'}}}}}}", size));
  };
  const std::vector<std::tuple<std::string, Json, std::string>> cases = {
      {"rayberth.io/gang: 'true', rayberth.io/preferred-topology: rack", sized("5"), ""},
      {"rayberth.io/gang: 'yes'", sized("5"), "did you mean \"true\"?"},
      {"rayberth.io/required-topolgy: rack", sized("5"), "did you mean rayberth.io/required-topology?"},
      {"rayberth.io/gang: 'false', rayberth.io/required-topology: rack", sized("5"), "contradicts"},
      {"rayberth.io/gang-size: '2'", sized("5"), "template"},
      {"", sized("6"), "maxReplicas is 5"},
      {"", sized("0"), "rayberth.io/gang-size"}};
  for (const char* kind : {"RayCluster", "RayJob", "RayService"}) {
    for (const auto& [annotations, group, text] : cases) {
      const Json cluster =
          cluster_with(Json::Array(1, group), "metadata: {annotations: {" + annotations + "}}");
      Json object = as_kind(cluster, kind);
      if (object["kind"].str() == "RayJob") object.edit("spec").edit("shutdownAfterJobFinishes") = true;
      EXPECT_THAT(run_on_cluster({"check"}, Json::Array(1, object)),
                  testing::FieldsAre(text.empty() ? 0 : 1, HasSubstr(text), ""))
          << kind << ": " << annotations;
    }
  }
}

TEST(WholeClusters, ExplainBlamesTheGroupThatKeepsTheHeadWaiting) {
  const Json cluster =
      whole_cluster("c", "gang=true", {worker_group("small", 1, 1), worker_group("large", 2, 8)});
  Json::Array objects = pods_of(cluster, "spec: {schedulerName: rayberth}");
  objects.insert(objects.end(), {cluster, gpu_node("a", 8), gpu_node("b", 4)});
  EXPECT_THAT(run_on_cluster({"explain", "c-head"}, objects), testing::FieldsAre(1, HasSubstr("large"), ""));
  EXPECT_TRUE(yaml(run_on_cluster({"explain", "c-head", "-o", "json"}, objects).out)["gang"]["wholeCluster"]
                  .boolean());
  objects.push_back(gpu_node("c", 8));
  EXPECT_THAT(run_on_cluster({"explain", "c-head"}, objects),
              testing::FieldsAre(0, HasSubstr("would go to"), ""));
}

}  // namespace
}  // namespace rayberth
