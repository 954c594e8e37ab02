#include "labels/node_facts.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

TEST(Config, ExtendsTheBuiltInTables) {
  const Config config = config_of(R"(
    nodeLabels:
      marketType: [{key: example.com/cheap, spot: ["yes"], onDemand: ["no"]}]
      zone: [example.com/hall])");
  const Node node{
      .labels = {
          {"example.com/cheap", "yes"}, {"example.com/hall", "h1"}, {kZoneKey, "z"}, {kRegionKey, "r"}}};
  EXPECT_EQ(facts_of(node, config.labels.keys).location, (Location{"spot", "h1", "r"}));
}

TEST(Config, TheProviderGivesTheTopologyUnlessOneIsNamed) {
  EXPECT_THAT(config_of("provider: gke").labels.topology_levels,
              Contains("cloud.google.com/gce-topology-block"));
  EXPECT_THAT(config_of("{provider: gke, topology: {preset: oci}}").labels.topology_levels,
              Contains("oci.oraclecloud.com/host.rack_id"));
  EXPECT_THAT(config_of("# nothing").labels.topology_levels, IsEmpty());
}

TEST(Config, AChoiceIsReadInAnyLetterCase) {
  const Config config = config_of(
      "{provider: GKE, topology: {preset: OCI-rdma}, placement: {mode: Advise}, labels: {startParams: "
      "NEVER}}");
  EXPECT_EQ(config.labels.provider->name, "gke");
  EXPECT_THAT(config.labels.topology_levels, Contains("oci.oraclecloud.com/rdma.local_block_id"));
  EXPECT_EQ(config.placement.mode, PlacementSettings::Mode::kAdvise);
  EXPECT_EQ(config.labels.start_params, LabelSettings::StartParams::kNever);
}

TEST(Config, NoNamespacesAreNotAllOfThemAndNoDelayIsNotOff) {
  const auto read = [](const char* text) {
    return config_of(fmt::format("eviction: {{{}}}", text)).placement.eviction;
  };
  EXPECT_TRUE(read("namespaces: null").allows_victims_in("a"));
  EXPECT_FALSE(read("namespaces: []").allows_victims_in("a"));
  EXPECT_EQ(read("reclaimFinishedAfter: 0s").reclaim_after, std::chrono::seconds());
  for (const char* off : {"", "reclaimFinishedAfter: Off", "reclaimFinishedAfter: false"})
    EXPECT_EQ(read(off).reclaim_after, std::nullopt) << off;
}

TEST(Config, AMistakeGetsFileLineAndKey) {
  const TempDir dir;
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"\nprovidr: gke", "c.yaml:2: providr: unknown key; did you mean provider?"},
      {"labels:\n  startParams: allways",
       "c.yaml:2: labels.startParams: \"allways\" is not one of auto, always, never"},
      {"labels:\n  copyPodLabels: team", "c.yaml:2: labels.copyPodLabels: expected a list"},
      {"topology:\n  levels:\n  - a\n  - a b", "c.yaml:4: topology.levels[1]: \"a b\" is not a label key"},
      {"nodeLabels:\n  marketType:\n  - {spot: [a]}",
       "c.yaml:3: nodeLabels.marketType[0]: the key key is missing"},
      {"a: 1\n---\nb: 2", "c.yaml:3: expected one document"},
      {"provider:\u00A0gke", R"(c.yaml:1: invalid YAML: "provider:\u00A0gke" has a no-break space)"},
      {"drain:\n  defaultSeconds: -1", "c.yaml:2: drain.defaultSeconds: expected a number from 0 to 86400"},
      {"eviction:\n  mode: dry-run", "c.yaml:2: eviction.mode: \"dry-run\" is not one of enforce, report"},
      {"eviction:\n  namespaces: [Team_A]",
       "c.yaml:2: eviction.namespaces[0]: \"Team_A\" is not a namespace's name"},
      {"eviction:\n  protectFor: 30", "c.yaml:2: eviction.protectFor: \"30\" is not a time"},
      {"fairShare:\n  tenants: {ml: {weight: 0}}",
       "c.yaml:2: fairShare.tenants.ml.weight: expected a number from 0.001"},
      {"fairShare:\n  tenants: {ml: {weight: .nan}}", "fairShare.tenants.ml.weight: expected a number"},
      {"fairShare:\n  tenants: {ml: {maxGPUs: 8}}", "did you mean maxGpus?"},
      {"fairShare:\n  tenants: {ml team: {}}", "is neither a namespace's name nor a label's value"},
      {"fairShare:\n  halfLife: 72", "c.yaml:2: fairShare.halfLife: \"72\" is not a time"},
      {"just text", "c.yaml:1: expected a map"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_of(load_config(dir.write("c.yaml", text))), HasSubstr(message));
}

}  // namespace
}  // namespace rayberth
