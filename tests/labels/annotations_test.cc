#include "tests/support/testing.h"

namespace rayberth {
namespace {

TEST(Annotations, ListsAreTrimmedAndModelsIgnoreCase) {
  const Directives directives = must(parse_directives({{"rayberth.io/gpu-model", "h100 , A100,a100"},
                                                       {"rayberth.io/gpu-memory", "40Gi"},
                                                       {"rayberth.io/required-topology", "example.com/rack"},
                                                       {"other.io/anything", "x"}}));
  EXPECT_THAT(directives.node.gpu_models, ElementsAre("A100", "H100"));
  EXPECT_EQ(directives.node.gpu_memory_mib, 40960);
  EXPECT_TRUE(directives.group.gang);
}

TEST(Annotations, AMistakeIsNamedWithTheNearestValidForm) {
  const std::vector<std::tuple<std::string, std::string, std::string>> cases = {
      {"rayberth.io/gpu-modle", "A100", "did you mean rayberth.io/gpu-model?"},
      {"Rayberth.io/zone", "a", "did you mean rayberth.io/zone?"},
      {"rayberth.io/market-type", "ondemand", "did you mean \"on-demand\"?"},
      {"rayberth.io/market-type", "SPOT", "did you mean \"spot\"?"},
      {"rayberth.io/gang", "yes", "did you mean \"true\"?"},
      {"rayberth.io/inject", "flase", "did you mean \"false\"?"},
      {"rayberth.io/gpu-memory", "80GB", "did you mean \"80Gi\"?"},
      {"rayberth.io/gpu-memory", "24", "did you mean \"24Gi\"?"},
      {"rayberth.io/gpu-model", "A100 H100", "separate models with commas"},
      {"rayberth.io/zone", "a,", "extra comma"},
      {"rayberth.io/zone", "", "empty"},
      {"rayberth.io/max-runtime", "90", "with a unit"},
      {"rayberth.io/max-runtime", "0m", "from 1s"},
      {"rayberth.io/max-runtime", "30m1h", "such as"},
      {"rayberth.io/max-runtime", "500ms", "such as"},
      {"rayberth.io/max-runtime", "-1h", "such as"},
      {"rayberth.io/drain-seconds", "2m", "number of seconds"},
      {"rayberth.io/drain-seconds", "-1", "from 0 to 86400"},
      {"rayberth.io/drain-seconds", "86401", "from 0 to 86400"},
      {"rayberth.io/drain-second", "60", "did you mean rayberth.io/drain-seconds?"},
      {"rayberth.io/copy-pod-labels", "$(id)", "glob"},
      {"rayberth.io/required-topology", "a,b", "one node label key"},
      {"rayberth.io/autoscaler-labels", "true", "belongs on the RayCluster"},
  };
  for (const auto& [key, value, advice] : cases) {
    EXPECT_THAT(error_of(parse_directives({{key, value}})), AllOf(HasSubstr(key), HasSubstr(advice)));
  }
  EXPECT_THAT(
      error_of(parse_directives({{"rayberth.io/gang", "false"}, {"rayberth.io/replica-topology", "rack"}})),
      HasSubstr("contradicts"));
}

TEST(Annotations, AStarCrossesSlashes) {
  EXPECT_TRUE(matches_any({"x", "example*"}, "example.com/team"));
  EXPECT_TRUE(matches_any({"tea?"}, "team"));
  EXPECT_FALSE(matches_any({"team"}, "example.com/team"));
}

TEST(Annotations, ALimitIsReadAsPeopleWriteIt) {
  for (const char* text : {"90m", "1h30m", "1.5h", "1H 30M", " 5400s ", "1h30m0s"})
    EXPECT_EQ(must(parse_runtime(text)).count(), 5400) << text;
  EXPECT_EQ(must(parse_runtime("2d")).count(), 172'800);
}

}  // namespace
}  // namespace rayberth
