#include "document/read.h"
#include "tests/support/ray_manifests.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

TEST(Mutate, WithANodeItShowsThePodAfterBinding) {
  const TempDir dir;
  const std::string node =
      dir.write("node.yaml", to_yaml(node_object("a", {{kCapacityKey, "spot"}, {kZoneKey, "007"}})));
  const Exited outcome =
      run_rayberth({"mutate", "-f", "-", "--node", node, "-o", "json"}, to_yaml(ray_worker("w")));
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const Json pod = must(parse_json(outcome.out));
  EXPECT_EQ(pod["spec"]["nodeName"].str(), "a");
  EXPECT_THAT(variables_of(pod),
              IsSupersetOf({Pair("RAY_NODE_MARKET_TYPE", "spot"), Pair("RAY_NODE_ZONE", "007")}));
}

TEST(Mutate, OtherDocumentsAndTheOrderOfKeysAreKept) {
  const std::string other =
      "kind: ConfigMap\napiVersion: v1\ndata:\n  z: \"true\"\n  a: \"1e3\"\n  script: |\n    one\n      "
      "two\n";
  const Json list = list_of(Json::Array(1, ray_worker("w")));
  const Exited outcome = run_rayberth({"mutate", "-f", "-"}, other + "---\n---\n" + to_yaml(list));
  EXPECT_THAT(outcome.out, testing::StartsWith(other + "---\nkind: List\n"));
  EXPECT_EQ(must(parse_documents(outcome.out)).at(1)["items"].at(0), admit(ray_worker("w")).pod);
}

TEST(Mutate, NoticesGoToStandardError) {
  const Exited outcome = run_rayberth({"mutate", "-f", "-"}, to_json(pod_shape(3)));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, HasSubstr("warning: the pod sets ray.io/market-type=on-demand"));
}

TEST(Mutate, GroupLabelsAreMentionedOnlyWhereTheAutoscalerCouldUseThem) {
  EXPECT_EQ(run_rayberth({"mutate", "-f", source_path("manifests/examples/whole-cluster.yaml")}).err, "");
  EXPECT_THAT(run_rayberth({"mutate", "-f", "-"}, to_json(cluster_with({on_market("spot")}))).err,
              HasSubstr("of group spot; to have them added as group labels, annotate the RayCluster"));
}

TEST(Mutate, BadInputGetsFileLineAndKeyAndNoOutput) {
  const std::string pod =
      "kind: Pod\nspec: {containers: [{name: a}]}\nmetadata:\n  labels: {ray.io/node-type: head}\n";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {pod + "  annotations:\n    a: b\n    rayberth.io/zones: a\n",
       "input:7: metadata.annotations[\"rayberth.io/zones\"]: unknown"},
      {pod + "  annotations:\n    rayberth.io/gang: true\n",
       "input:6: metadata.annotations[\"rayberth.io/gang\"]: expected a string"},
      {"kind: Pod\nspec:\n  containers: none\n", "input:3: spec.containers: expected a list"},
      {"metadata: {}\n", "input:1: the key kind is missing"},
      {"hello\n", "input:1: expected a Kubernetes object"},
      {"", "empty"},
  };
  for (const auto& [input, message] : cases) {
    const Exited outcome = run_rayberth({"mutate", "-f", "-"}, input);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(message));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST(Mutate, AnAliasBombIsRefusedUnderAMemoryCap) {
  std::string wide = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n";
  std::string deep = "a0: &a0 []\n";
  for (int i = 1; i < 1000; ++i) {
    wide += fmt::format("a{0}: &a{0} [{1}]\n", i, join(Strings(9, fmt::format("*a{}", i - 1)), ", "));
    deep += fmt::format("a{0}: &a{0} [*a{1}]\n", i, i - 1);
  }
  for (const std::string& bomb : {wide, deep}) {
    EXPECT_THAT(run(with_memory_cap(160, {rayberth_binary(), "mutate", "-f", "-"}), bomb),
                testing::FieldsAre(2, "", HasSubstr("aliases expand to more than")));
  }
}

TEST(CommandLine, BadUsageIsStatusTwo) {
  for (const Strings& arguments : {Strings{},
                                   {"mutat"},
                                   {"mutate"},
                                   {"mutate", "-f", "/no/such/file"},
                                   {"mutate", "-f", "/"},
                                   {"webhook", "--tls-cert", "a"},
                                   {"webhook", "--kubeconfig", "/no/such/file"}}) {
    const Exited outcome = run_rayberth(arguments);
    EXPECT_EQ(outcome.status, 2) << join(arguments, " ");
    EXPECT_THAT(outcome.err, testing::StartsWith("rayberth: "));
  }
  EXPECT_EQ(run_rayberth({"--help"}).status, 0);
}

TEST(Mutate, ANodeFileOfAnotherKindSaysWhich) {
  const TempDir dir;
  EXPECT_THAT(
      run_rayberth({"mutate", "-f", "-", "--node", dir.write("n", "kind: node")}, to_json(ray_worker("w"))),
      testing::FieldsAre(2, "", HasSubstr("one Node, and this has the kind \"node\"")));
}

}  // namespace
}  // namespace rayberth
