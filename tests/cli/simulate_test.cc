#include "document/read.h"
#include "simulate/trace.h"
#include "tests/support/gpu_objects.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

// Each policy's figures, in the order of the report.
Json::Array simulate(Strings arguments) {
  arguments.insert(arguments.begin(), {rayberth_binary(), "simulate", "-o", "json"});
  return must(parse_json(output_of(arguments)))["policies"].items();
}

TEST(Simulate, OnTheSampleTheEngineStrandsFewestAndTheRunRepeats) {
  const TempDir dir;
  const Json::Array policies = simulate({"--svg", dir.path("chart.svg")});
  ASSERT_EQ(policies.size(), 4);
  for (size_t i = 1; i < policies.size(); ++i) {
    for (const char* figure : {"fillUnallocatedPercent", "churnRefusedPercent"}) {
      EXPECT_LT(policies[0].require(figure).number(), policies[i][figure].number() / 2)
          << policies[i]["name"].str();
    }
  }
  EXPECT_LT(policies[0].require("largePodsRefusedPercent").number(), 3);
  EXPECT_EQ(simulate({}), policies);
  EXPECT_THAT(content_of(dir.path("chart.svg")),
              AllOf(testing::StartsWith("<svg"), HasSubstr("most-allocated")));
}

TEST(FullSimulation, GroupsLandInOneRackWithoutRefusingMore) {
  const Json::Array policies = simulate({"--groups", "--policy", "rayberth,most-allocated"});
  EXPECT_GE(policies[0]["mixedInOneRackPercent"].number(), 90);
  EXPECT_GE(policies[0]["wholeNodeInOneRackPercent"].number(), 85);
  for (const char* figure : {"mixedRefusedPercent", "wholeNodeRefusedPercent"}) {
    EXPECT_LE(policies[0].require(figure).number(), policies[1][figure].number() + 0.5);
  }
}

TEST(FullSimulation, OnTheProductionTraceTheTargetsHold) {
  if (shared_data("").empty()) GTEST_SKIP() << kNoSharedData;
  std::map<std::string, double> means;
  for (const char* list : {"default", "gpuspec10", "gpuspec33", "multigpu20", "multigpu50", "cpu250"}) {
    const Json result = simulate({"--policy", "rayberth", "--seeds", "1", "-f",
                                  shared_data("gpu-trace/openb_node_list_gpu_node.csv"), "-f",
                                  shared_data(fmt::format("gpu-trace/openb_pod_list_{}.csv", list))})[0];
    for (const auto& [figure, value] : result.members())
      means[figure] += value.is_number() ? value.number() / 6 : 0;
  }
  EXPECT_LE(means.at("fillUnallocatedPercent"), 1.2);
  EXPECT_LE(means.at("churnRefusedPercent"), 0.9);
  EXPECT_LE(means.at("largePodsRefusedPercent"), 3);
  EXPECT_EQ(means.at("cpuPodsRefusedPercent"), 0);
}

TEST(Simulate, ADumpIsReplayedOnEmptyNodesLessTheirDaemons) {
  // Each node has 8 GPUs and 4 cores, a pod takes one of each, and a daemon keeps one core of the first.
  Json::Array items = {
      gpu_node("a", 8, "", 4), gpu_node("b", 8, "", 4), gpu_pod("p", 1, "", "spec: {nodeName: a}"),
      gpu_pod("d", 0, "",
              "{metadata: {ownerReferences: [{kind: DaemonSet, controller: true}]}, spec: {nodeName: a}}")};
  const TempDir dir;
  const std::string dump = dir.write("dump.json", to_pretty_json(list_of(items)));
  for (const Json& policy : simulate({"-f", dump}))
    EXPECT_EQ(policy["fillUnallocatedPercent"].number(), 100.0 * 9 / 16);
}

TEST(Simulate, GroupsUseTheRacksOfADump) {
  // 32 nodes of 8 GPUs. Every whole-node group has at least two pods, so none fits in a rack of one node.
  const TempDir dir;
  const auto in_one_rack = [&](int rack_size) {
    Json::Array items;
    for (int i = 0; i < 32; ++i) {
      items.push_back(gpu_node(fmt::format("n{}", i), 8, fmt::format("rack=r{}", i / rack_size)));
    }
    const std::string dump = dir.write("dump.json", to_pretty_json(list_of(items)));
    std::vector<double> percents;
    for (const Json& policy : simulate({"--groups", "--rack-key", "rack", "-f", dump}))
      percents.push_back(policy["wholeNodeInOneRackPercent"].number());
    return percents;
  };
  EXPECT_THAT(in_one_rack(32), ElementsAre(100, 100, 100, 100));
  EXPECT_THAT(in_one_rack(1), ElementsAre(0, 0, 0, 0));
}

TEST(Simulate, GroupsAskForTheGpusThatTheNodesHave) {
  const auto with_gpus = [](const std::string& resource) {
    Json::Array items;
    for (int i = 0; i < 32; ++i) {
      Json& node = items.emplace_back(gpu_node(fmt::format("n{}", i), 0, fmt::format("rack=r{}", i / 8)));
      node.edit("status").edit("allocatable").edit(resource) = "8";
    }
    const TempDir dir;
    return simulate(
        {"--groups", "--rack-key", "rack", "-f", dir.write("dump.json", to_json(list_of(items)))});
  };
  const Json::Array policies = with_gpus("amd.com/gpu");
  EXPECT_LT(policies.at(1).require("wholeNodeRefusedPercent").number(), 50);
  EXPECT_EQ(policies, with_gpus("nvidia.com/gpu"));
}

TEST(Simulate, NoPolicyPlacesAPodThatAsksForWhatNoNodeHas) {
  Json pod = gpu_pod("p", 1);
  pod.edit("spec").edit("containers").edit_items().at(0).edit("resources").edit("limits").edit("rdma/hca") =
      "1";
  const TempDir dir;
  for (const Json& policy :
       simulate({"-f", dir.write("dump.json", to_json(list_of({gpu_node("a", 8), pod})))}))
    EXPECT_EQ(policy["fillUnallocatedPercent"].number(), 100) << policy["name"].str();
}

TEST(Simulate, ATraceReadsTheSameFromASpreadsheet) {
  Scenario scenario;
  must(read_trace("Pods\n\nGPU_Spec;num_gpu;CPU milli;memory_mib\n\"t4|A10\"; 2 ;1500.0;1.024E+03;\n;;;\n",
                  scenario));
  ASSERT_EQ(scenario.pods.size(), 1);
  EXPECT_TRUE(scenario.pods[0].request == make_pod(1500, 1024, 2).request);
  EXPECT_THAT(scenario.pods[0].eligibility.rules.gpu_models, ElementsAre("A10", "T4"));
}

TEST(Simulate, AQuotationMarkOpensACellOnlyAtItsStart) {
  Scenario scenario;
  must(
      read_trace("\"The\nname\",\"CPU\nmilli\",memory_mib,gpu,model\n"
                 "\"\n# two, \"\"or\"\"\nthree lines\",1,1,1,T4\n"
                 "19\" rack,1,1,2,T4\n"
                 "23\" rack,1,1,3,T4\n",
                 scenario));
  std::vector<Milli> gpus;
  for (const Node& node : scenario.nodes) gpus.push_back(node.allocatable.at("nvidia.com/gpu"));
  EXPECT_THAT(gpus, ElementsAre(1000, 2000, 3000));
}

TEST(Simulate, BadInputIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"sn,cpu_milli,memory_mib,gpu,model\na,1,1,1,T4\nb,1.000,1,1,T4\n",
       "input:3: cpu_milli: \"1.000\" is not a whole number"},
      {"name,cpu_milli,memory_mib,num_gpu\na,1,1,1\nTotal,1,1,1\n", "input:3: this is a row of totals"},
      {"sn,cpu_milli,memory_mib,gpu\n\"a\nb\",1,1,1\nc,1\u00A0000,1,1\n",
       R"(input:4: cpu_milli: "1\u00A0000")"},
      {"sn,cpu_milli,memory_mib,gpu\n\"a,1,1,1\n\"b\",1,1,1\n", "input:2: \"b\\\"\" follows the quoted cell"},
      {"cpu_milli,memory_mib,num_gpu,gpu_spec\n1,1,1,T4\u00A0\n", R"(input:2: gpu_spec: "T4\u00A0" is not)"},
      {"sn,cpu_milli,gpu\na,1,1\n", "input:2: the key memory_mib is missing"},
      {"sn,cpu_milli,memory_mib,gpu,model\na,1,1,1,T4\n", "no pod that asks for a GPU"},
      {"cpu_milli,memory_mib,num_gpu\n1,1,1\n", "no node with a GPU"}};
  for (const auto& [input, message] : cases) {
    EXPECT_THAT(run_rayberth({"simulate", "-f", "-"}, input), testing::FieldsAre(2, "", HasSubstr(message)));
  }
}

}  // namespace
}  // namespace rayberth
