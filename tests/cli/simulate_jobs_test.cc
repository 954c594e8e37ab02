#include "document/read.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

Json simulate_jobs(Strings arguments, std::string_view input = {}) {
  arguments.insert(arguments.begin(), {rayberth_binary(), "simulate", "--jobs", "-o", "json"});
  return must(parse_json(output_of(arguments, input)));
}

// On two nodes: half a node runs for two hours, and a job for both nodes comes. After it come a job of an
// hour, which ends before that can start, and one of four hours, which does not.
constexpr const char* kJobs =
    "arrival_s,duration_s,gpus,limit_s\n0,7200,4,7200\n0,3600,16,3600\n360,3600,8,3600\n720,14400,4,14400\n";

TEST(SimulateJobs, EachPolicyGivesTheWaitsOfASmallCase) {
  const Json report = simulate_jobs({"-f", "-", "--nodes", "2"}, kJobs);
  const std::vector<std::pair<std::string, double>> hours = {{"rayberth", 2 + 0 + 2.8},
                                                             {"no-queue", 4.2},
                                                             {"strict-fifo", 2 + 2.9 + 2.8},
                                                             {"easy-exact", 2 + 0 + 2.8}};
  for (size_t i = 0; i < hours.size(); ++i) {
    EXPECT_EQ(report["policies"].at(i)["name"].str(), hours[i].first);
    EXPECT_NEAR(report["policies"].at(i)["meanWaitHours"].number(), hours[i].second / 4, 0.001)
        << hours[i].first;
    EXPECT_TRUE(report["policies"].at(i)["largeMaxWaitHours"].is_null());
  }
}

TEST(SimulateJobs, ASpreadsheetsFileGivesTheSameResult) {
  const std::string saved =
      "\xEF\xBB\xBF"
      "Jobs of May;;;\r\n\r\nGPUs;Arrival s;Note;Duration_S;limit_s\r\n4;0;\"two\r\nlines; one "
      "cell\";7200.0;7200\r\n"
      "16;0;;3.6E+03;3600\r\n;;;;\r\n4;720;;14400;14400\r\n8;360;;3600;3600\r\n";
  EXPECT_EQ(simulate_jobs({"-f", "-", "--nodes", "2"}, saved),
            simulate_jobs({"-f", "-", "--nodes", "2"}, kJobs));
}

TEST(SimulateJobs, ABadValueIsNamedByRowAndColumn) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"0,ten,1", "input:3: duration_s: \"ten\" is not a number"},
      {"0,1.200,1", "input:3: duration_s: \"1.200\""},
      {"-5,1,1", "input:3: arrival_s"},
      {"#N/A,1,1", "input:3: arrival_s"},
      {"0,1,1.5", "input:3: gpus"},
      {"0,1,0", "input:3: gpus: a job needs"},
      {"0,1,24", "input:3: gpus: the job needs 3 nodes"},
      {"0,1", "input:3: the key gpus is missing"},
      {"0,\"1,1", "input:3: a quotation mark is never closed"}};
  for (const auto& [row, message] : cases) {
    EXPECT_THAT(run_rayberth({"simulate", "--jobs", "--nodes", "2", "-f", "-"},
                             "arrival_s,duration_s,gpus\n0,1,1\n" + row),
                testing::FieldsAre(2, "", HasSubstr(message)));
  }
}

TEST(SimulateJobs, ATenantInTwoLetterCasesIsRefused) {
  EXPECT_THAT(run_rayberth({"simulate", "--jobs", "-f", "-"},
                           "arrival_s,duration_s,gpus,tenant\n0,1,1,ml\n0,1,1,ML\n"),
              testing::FieldsAre(
                  2, "", HasSubstr("input:3: tenant: \"ML\" differs from \"ml\" only in letter case")));
}

// Two tenants keep one node busy, each with a short and a long kind of job.
std::string jobs_of_two_tenants() {
  std::string text = "arrival_s,duration_s,gpus,Tenant,Name\n";
  for (int i = 0; i < 400; ++i) {
    const bool is_long = i % 10 < 2;
    text += fmt::format("{},{},{},{},{}\n", (i / 20 * 86'400) + (i % 20 * 600), is_long ? 14'400 : 600,
                        i % 20 < 10 ? 8 : 4, i % 2 == 0 ? "a" : "<b>", is_long ? "train" : "eval");
  }
  return text;
}

TEST(SimulateJobs, LearningShortensWaitsAndEachTenantIsReported) {
  const TempDir dir;
  const std::string jobs = jobs_of_two_tenants();
  const Json report = simulate_jobs({"-f", "-", "--nodes", "1", "--svg", dir.path("waits.svg")}, jobs);
  const Json without = simulate_jobs(
      {"-f", "-", "--nodes", "1", "--config", dir.write("c.yaml", "queue: {learnRuntimes: false}")}, jobs);
  const Json& ours = report["policies"].at(0);
  EXPECT_LT(ours["meanWaitHours"].number(), 0.9 * without["policies"].at(0)["meanWaitHours"].number());
  EXPECT_EQ(ours["tenants"].at(1)["name"].str(), "a");
  EXPECT_EQ(ours["tenants"].at(1)["jobs"].integer(), 200);
  EXPECT_GT(report["startsAround"]["withinFactorOfTwoPercent"].number(), 40);
  EXPECT_THAT(content_of(dir.path("waits.svg")), AllOf(HasSubstr("tenant a"), HasSubstr("&lt;b&gt;")));
}

TEST(SimulateJobs, ATenantGainsLittleByCheatingAndLosesLittleToAFlood) {
  const Json cheat =
      simulate_jobs({"-f", "-", "--nodes", "1", "--cheat", "a"}, jobs_of_two_tenants())["cheat"];
  for (const char* way : {"renamedHours", "shortFirstHours", "splitHours"})
    EXPECT_GT(cheat[way].number(), 0.85 * cheat["honestHours"].number()) << way;
  const Json flooded =
      simulate_jobs({"-f", "-", "--nodes", "1", "--flood"}, jobs_of_two_tenants())["policies"];
  const auto wait_under = [&](size_t policy) {
    return flooded.at(policy)["tenants"].items().back()["meanWaitHours"].number();
  };
  EXPECT_LT(wait_under(0), wait_under(1) / 2);
  EXPECT_THAT(run_rayberth({"simulate", "--jobs", "--nodes", "2", "-f", "-", "--cheat", "c"}, kJobs),
              testing::FieldsAre(2, "", HasSubstr("no job is of the tenant \"c\"")));
}

TEST(FullSimulation, OnTheSampleLargeJobsWaitLessAndUnderstatingIsPunished) {
  const TempDir dir;
  const Json report = simulate_jobs({"--nodes", "24", "--understate", "--svg", dir.path("waits.svg")});
  const Json& policies = report["policies"];
  EXPECT_LT(policies.at(0)["largeMeanWaitHours"].number(), policies.at(1)["largeMeanWaitHours"].number() / 2);
  EXPECT_EQ(report["tenant"]["honest"].require("evictedPercent").number(), 0);
  EXPECT_GT(report["tenant"]["understating"]["evictedPercent"].number(), 0);
  EXPECT_THAT(content_of(dir.path("waits.svg")), AllOf(testing::StartsWith("<svg"), HasSubstr("easy-exact")));
}

TEST(SimulateJobs, ThreeDecimalsAreReadWhereTheColumnShowsItsPoint) {
  const auto replay = [](const std::string& text) {
    return run_rayberth({"simulate", "--jobs", "-f", "-", "--nodes", "1"}, text);
  };
  const std::string trace = content_of(source_path("tests/data/dumps/three-decimals.csv"));
  EXPECT_THAT(replay(trace).out, testing::StartsWith("3 jobs"));
  EXPECT_EQ(replay("arrival_s,duration_s,gpus\n0,900.125,8\n1,0.500,8\n").out,
            replay("arrival_s,duration_s,gpus\n0,900.1250,8\n1,0.5,8\n").out);
  EXPECT_THAT(replay("arrival_s,duration_s,gpus\n0.5,7.125,8\n1,900,8\n").err,
              HasSubstr("separators of thousands"));
}

}  // namespace
}  // namespace rayberth
