// Usage, learned run times and the history that keeps them, in virtual time.

#include "placement/workload/name_key.h"
#include "tests/placement/queue_fixture.h"

namespace rayberth {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

StoredHistory through_config_map(const History& history) {
  return decode_history(Json::Object{{"data", encode_history(history)}});
}

class TenancyTest : public QueueFixture {
 protected:
  // It is gone again afterwards.
  void run_for(minutes time, const std::string& name, int gpus = 8, const std::string& tenant = "default") {
    const Json pod = run_on("a1", name, gpus, 0, "", fmt::format("metadata: {{namespace: {}}}", tenant));
    now_ += time;
    apply(Gone{Kind::kPod, decode_pod_needs(pod).uid});
  }
  // In minutes; -1 for none.
  int64_t guess(const std::string& name, int gpus = 8, const std::string& tenant = "default") {
    const std::optional<Guess> found = view().run_times.guess(tenant, {key_of_name(name), gpus});
    return found ? std::chrono::round<minutes>(found->mean).count() : -1;
  }
  double gpu_hours_of(const std::string& tenant) {
    return scheduler().history(now_).tenants[tenant].usage / 3600;
  }
  void hand_over() {
    const History history = through_config_map(scheduler().history(now_)).history;
    configure("{}");
    apply(Leading{false});
    apply(HistorySeen{history});
    for (const char* node : {"a1", "a2"}) add_node(node, 8);
  }
  std::string first_in_order() {
    pass(1);
    return (*view().queue.waiting().begin())->members.front();
  }
};

TEST(NameKey, AGeneratedSuffixIsLeftOut) {
  for (const char* name : {"train", "train-x7k2p", "train-bcdfg", "train-17", "train-2026-03-01", "train.3",
                           "train-29348160-8d5fq", "train-1b4e28ba-2fa1-11d2-883f-0016d3cca427"})
    EXPECT_EQ(without_suffix(name), "train");
  for (const char* name : {"train-large", "llama-70b", "train-v2", "2026"})
    EXPECT_EQ(without_suffix(name), name);
}

TEST_F(TenancyTest, UsageHalvesInAHalfLife) {
  run_for(hours(1), "a");
  EXPECT_NEAR(gpu_hours_of("default"), 8, 0.05);
  now_ += hours(72);
  EXPECT_NEAR(gpu_hours_of("default"), 4, 0.05);
}

TEST_F(TenancyTest, ANewLeaderCountsWhatRanSinceTheLastWriteOnce) {
  const Json pod = run_on("a1", "a", 8, 0);
  now_ += hours(1);
  hand_over();
  put(pod);
  now_ += hours(1);
  apply(Leading{true});
  EXPECT_NEAR(gpu_hours_of("default"), 16, 0.2);
}

TEST_F(TenancyTest, AGuessIsOfOneTenantAndNameAndPrefersItsOwnSize) {
  run_for(minutes(60), "train-1");
  run_for(minutes(20), "train-2", 2);
  hand_over();
  EXPECT_EQ(guess("train"), 60);
  EXPECT_EQ(guess("train", 2), 20);
  EXPECT_EQ(guess("train", 4), 40);
  EXPECT_EQ(guess("other"), -1);
  EXPECT_EQ(guess("train", 8, "ml"), -1);
}

TEST_F(TenancyTest, NothingIsLearntWhenThatIsTurnedOff) {
  configure("queue: {learnRuntimes: false}");
  add_node("a1", 8);
  run_for(minutes(60), "train-1");
  EXPECT_EQ(guess("train"), -1);
}

TEST_F(TenancyTest, ShortRunsThatWereALureRaiseAllOfATenantsGuesses) {
  for (const char* name : {"a-1", "a-2", "b-1"}) run_for(minutes(1), name);
  EXPECT_EQ(guess("b"), 1);
  run_for(hours(10), "a-3");
  EXPECT_GT(guess("b"), 120);
}

TEST_F(TenancyTest, AJobThatIsKnownToBeShortGoesFirstUnlessItDeclaresALongLimit) {
  run_for(minutes(10), "short-1");
  fill("a1 a2 b1 b2");
  put(gpu_pod("unknown", 8, "", waited(60)));
  put(gpu_pod("short-2", 8, "max-runtime=3d", waited(10)));
  EXPECT_EQ(first_in_order(), uid("unknown"));
  put(gpu_pod("short-3", 8, "", waited(10)));
  EXPECT_EQ(first_in_order(), uid("short-3"));
}

TEST_F(TenancyTest, UsageLowersUrgencyButNotPriorityAndNotForEver) {
  run_for(hours(10), "earlier");
  for (const char* node : {"a1", "a2", "b1", "b2"})
    run_on(node, node, node[0] == 'a' ? 8 : 1, 0, "", node[0] == 'a' ? "{}" : "metadata: {namespace: light}");
  put(gpu_pod("older", 8, "", waited(60)));
  const Json light = gpu_pod("light", 8, "", waited(30, "metadata: {namespace: light}"));
  put(light);
  EXPECT_EQ(first_in_order(), decode_pod_needs(light).uid);
  put(gpu_pod("ancient", 8, "", waited(600)));
  EXPECT_EQ(first_in_order(), uid("ancient"));
  put(gpu_pod("urgent", 8, "", waited(0, "spec: {priority: 1, preemptionPolicy: Never}")));
  EXPECT_EQ(first_in_order(), uid("urgent"));
  EXPECT_THAT(evicted_, IsEmpty());
}

TEST_F(TenancyTest, AStreamOfWrongGuessesDoesNotPutAReservationOffForEver) {
  run_for(minutes(1), "eval-1", 1);
  run_on("a1", "blocker", 1, 20);
  for (const char* node : {"b1", "b2"})
    run_on(node, node, 8, 0, "",
           "metadata: {ownerReferences: [{apiVersion: apps/v1, kind: ReplicaSet, name: r, uid: r, "
           "controller: true}]}");
  const Pods large = gang("large", 2, 10);
  ASSERT_EQ(reserved(), "a1 a2");
  ASSERT_THAT(answer(gpu_pod("eval-2", 1)), testing::StartsWith("a"));
  run_on("a2", "eval-2", 1, 0);
  remove("blocker");
  pass(3600);
  EXPECT_EQ(answer(gpu_pod("eval-3", 1)), "kept_for_gang");
  EXPECT_THAT(evicted_, IsEmpty());
  remove("eval-2");
  pass(1);
  EXPECT_EQ(plan_of(large), "a1 a2");
}

TEST_F(TenancyTest, JobsThatAreOnlyGuessedToBeShortDoNotTakeAnOlderSmallJobsTurnToReserve) {
  run_for(minutes(10), "eval-1", 1);
  fill("a2 b1 b2");
  run_on("a1", "most", 7, 1);
  run_on("a1", "rest", 1, 1);
  put(gpu_pod("half", 4, "", waited(5)));
  put(gpu_pod("eval-2", 1, "", waited(2)));
  EXPECT_EQ(first_in_order(), uid("eval-2"));
  EXPECT_NE(view().reservations.of(*view().queue.gang_of(uid("half"))), nullptr);
}

TEST_F(TenancyTest, EndlessNamesPushOutOnlyTheirOwnTenantsOldest) {
  run_for(minutes(30), "train", 8, "ml");
  for (int i = 0; i < 2000; ++i) run_for(minutes(1), fmt::format("j{}-x", i));
  EXPECT_EQ(guess("train", 8, "ml"), 30);
  EXPECT_EQ(guess("j0-x"), -1);
  EXPECT_EQ(guess("j1999-x"), 1);
  EXPECT_EQ(through_config_map(scheduler().history(now_)).state, HistoryState::kFull);
}

TEST_F(TenancyTest, MetricsHaveABoundedNumberOfTenants) {
  for (int i = 0; i < 300; ++i) run_for(minutes(60), "a", 1, fmt::format("t{}", i));
  const auto totals = view().fair_share.totals(now_);
  EXPECT_EQ(totals.size(), 101);
  EXPECT_NEAR(totals.at("(other)").gpu_seconds, 200 * 3600, 1);
}

TEST(HistoryText, FiveThousandTenantsWithTheLongestNamesFitAConfigMap) {
  History history{Time() + hours(1'000'000)};
  for (uint32_t i = 0; i < 5000; ++i) {
    TenantHistory& tenant = history.tenants[fmt::format("{:063}", i)] = {1e12, 1e12, 1e12};
    if (i < History::kMostSeries)
      tenant.series[{UINT32_MAX - i, 100'000}] = {std::vector<uint32_t>(16, 31'536'000)};
  }
  EXPECT_LT(encode_history(history)["history.json"].str().size(), 1 << 20);
  const StoredHistory stored = through_config_map(history);
  EXPECT_EQ(stored.history.tenants.size(), 5000);
  EXPECT_THAT(stored.history.tenants.begin()->second.series, testing::SizeIs(1));

  history.tenants["lightest"].usage = 1;
  EXPECT_EQ(through_config_map(history).state, HistoryState::kFull);
  EXPECT_FALSE(through_config_map(history).history.tenants.contains("lightest"));
}

TEST(HistoryText, WhatCannotBeReadIsToldApart) {
  const auto state_of = [](const std::string& text) {
    return decode_history(Json::Object{{"data", Json::Object{{"history.json", text}}}}).state;
  };
  const auto with = [](std::string_view tenant) {
    return fmt::format(R"({{"version": 1, "time": "2026-03-02T10:00:00Z", "tenants": {{"ml": {}}}}})",
                       tenant);
  };
  EXPECT_EQ(decode_history({}).state, HistoryState::kMissing);
  EXPECT_EQ(decode_history(yaml("metadata: {}")).state, HistoryState::kGood);
  EXPECT_EQ(state_of(with(R"([7200, 0, 0, "12345 8 60 900"])")), HistoryState::kGood);
  EXPECT_EQ(state_of(R"({"version": 2, "tenants": 7})"), HistoryState::kNewer);
  for (const std::string& text :
       Strings{"", "[]", "{", R"({"version": 0})", with("{}"), with("[-1, 0, 0]"), with("[1e300, 0, 0]"),
               with(R"([1, 0, 0, "1 8 60"])"), with(R"([1, 0, 0, "1 8 60 x"])"),
               with(R"([1, 0, 0, "1 8 60 4294967296"])"), with("[1, 0, 0, 7]")})
    EXPECT_EQ(state_of(text), HistoryState::kDamaged) << text;
}

}  // namespace
}  // namespace rayberth
