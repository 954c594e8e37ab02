// Tenants and learned run times, under the real kube-scheduler and across restarts.

#include "placement/tenancy/history.h"
#include "tests/cluster/browser.h"
#include "tests/cluster/ray_job_fixture.h"

namespace rayberth {
namespace {

constexpr std::array kTenants = {"heavy", "light"};

class FairShareTest : public RayJobFixture {
 protected:
  void SetUp() override {
    RayJobFixture::SetUp();
    for (const char* name : kTenants)
      plane().try_create(
          yaml(fmt::format("{{apiVersion: v1, kind: Namespace, metadata: {{name: {}}}}}", name)));
  }
  void TearDown() override {
    for (const char* name : kTenants) plane().remove(fmt::format("/api/v1/namespaces/{}/pods", name));
    RayJobFixture::TearDown();
  }

  // Named `TENANT-INDEX`.
  static Json pod_of(const std::string& tenant, int index, int gpus) {
    return gpu_pod(fmt::format("{}-{}", tenant, index), gpus, "",
                   fmt::format("metadata: {{namespace: {}}}", tenant));
  }
  static History stored() {
    const ControlPlane::Reply reply = plane().send("GET", ControlPlane::kHistoryUrl);
    return decode_history(reply.status == 200 ? reply.body : Json()).history;
  }
  static void store(const std::string& text) {
    Json object = yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: rayberth-history}}");
    object.edit("data").edit("history.json") = text;
    plane().create(object);
  }
  // Afterwards only the history knows of it.
  void let_heavy_use_much() {
    plane().create(gpu_node("huge", 10'000));
    plane().create(
        merged(pod_of("heavy", 0, 10'000), yaml("{metadata: {name: earlier}, spec: {nodeName: huge}}")));
    ASSERT_TRUE(eventually([&] {
      return has(extender_->series(), "rayberth_tenant_gpu_hours_total{tenant=\"heavy\"}") &&
             metric("rayberth_tenant_gpu_hours_total{tenant=\"heavy\"") > 2;
    }));
    plane().remove("/api/v1/namespaces/heavy/pods/earlier");
    plane().remove("/api/v1/nodes/huge");
    ASSERT_TRUE(eventually([] { return !stored().tenants["heavy"].series.empty(); }));
  }
  void restart() {
    extender_->kill();
    extender_->start();
  }
  bool come_to_wait(int gpus) {
    return eventually([&] {
      return has(extender_->series(), "rayberth_tenant_waiting_gpus{tenant=\"heavy\"}") &&
             metric("rayberth_tenant_waiting_gpus") == gpus;
    });
  }
};

TEST_F(FairShareTest, ALightTenantsJobPassesAHeavyTenantsHundredOlderOnesAfterARestart) {
  add_racks(1, 1);
  occupy("r0-0");
  start_both("{}");
  let_heavy_use_much();
  restart();
  std::vector<Json> backlog(100);
  for (int i = 0; i < 100; ++i) backlog[i] = pod_of("heavy", i, 8);
  plane().create_all(backlog);
  ASSERT_TRUE(come_to_wait(800));
  ASSERT_TRUE(stays_unbound("heavy-"));
  plane().create(pod_of("light", 0, 8));
  ASSERT_TRUE(come_to_wait(808) && stays_unbound("light-"));

  const Json report = must(parse_json(ask({"status", "-A", "-o", "json"}).out));
  EXPECT_EQ(report["historyProblem"].str(), "");
  EXPECT_EQ(report["queue"].at(0)["tenant"].str(), "light");
  EXPECT_TRUE(report["queue"].at(1)["behindForUsage"].boolean());
  EXPECT_EQ(report["tenants"].at(1)["waitingGpus"].integer(), 800);
  EXPECT_GT(report["tenants"].at(1)["usage"].number(), 0.9);
  EXPECT_THAT(ask({"explain", "-n", "heavy", "pod/heavy-0"}).out,
              HasSubstr("its tenant, heavy, uses more than its share"));
  Browser browser;
  browser.open("file://" + dir_.write("status.html", ask({"status", "-A", "-o", "html"}).out));
  browser.click(".tenants summary");
  EXPECT_THAT(browser.text(".tenants"),
              AllOf(HasSubstr("3 tenants, 1 beyond their share"), HasSubstr("800")));
  EXPECT_THAT(browser.text("#queue"), HasSubstr("Its tenant's usage"));
  EXPECT_THAT(browser.complaints(), IsEmpty());

  plane().remove_pod("on-r0-0");
  EXPECT_TRUE(comes_to_bind("light-", 1));
  EXPECT_THAT(bound_pods(plane(), "heavy-"), IsEmpty());
  EXPECT_TRUE(comes_to_be("rayberth_tenant_started_pods_total{tenant=\"light\"", 1));
}

TEST_F(FairShareTest, ALoneTenantGetsEveryGpuHoweverMuchItHasUsed) {
  start_both("fairShare: {tenants: {heavy: {weight: 0.01}, light: {weight: 100}}}");
  let_heavy_use_much();
  restart();
  add_racks(1, 4);
  for (int i = 0; i < 5; ++i) plane().create(pod_of("heavy", i, 8));
  EXPECT_TRUE(comes_to_bind("heavy-", 4));
  plane().create(pod_of("light", 0, 8));
  EXPECT_TRUE(come_to_wait(16));
  EXPECT_THAT(final_victims(0), IsEmpty());
}

TEST_F(FairShareTest, RoomThatComesFreeIsDividedByWeight) {
  plane().create(gpu_node("large", 32));
  plane().create(gpu_pod("all", 32, "", "spec: {nodeName: large}"));
  start_both("fairShare: {tenants: {heavy: {weight: 3}}}");
  std::vector<Json> pods(64);
  for (int i = 0; i < 64; ++i) pods[i] = pod_of(kTenants.at(i % 2), i, 1);
  plane().create_all(pods);
  ASSERT_TRUE(come_to_wait(64) && stays_unbound("heavy-"));
  restart();
  ASSERT_TRUE(come_to_wait(64) && stays_unbound("light-"));
  plane().remove_pod("all");
  ASSERT_TRUE(comes_to_bind("", 32) && come_to_wait(32));
  EXPECT_NEAR(static_cast<double>(bound_pods(plane(), "heavy-").size()), 24, 4);
}

TEST_F(FairShareTest, MaxGpusHoldsBackWholeGangsAndSinglePodsOfAllATenantsNamespaces) {
  add_racks(1, 6);
  for (const char* name : {"default", "light"})
    plane().patch(fmt::format("/api/v1/namespaces/{}", name), yaml("metadata: {labels: {team: vision}}"));
  start_both(
      "{topology: {levels: [rack]}, queue: {reserveAfterSeconds: 0}, "
      "fairShare: {tenantLabel: team, tenants: {vision: {maxGpus: 24}}}}");
  add_gang("first", 2, "{}");
  plane().create(pod_of("light", 0, 8));
  ASSERT_TRUE(comes_to_bind("first-w", 2) && comes_to_bind("light-", 1));
  add_gang("second", 2, "{}");
  EXPECT_TRUE(plane().has_event("second", "maxGpus"));
  restart();
  plane().create(pod_of("light", 1, 8));
  plane().create(pod_of("heavy", 0, 8));
  EXPECT_TRUE(comes_to_bind("heavy-", 1) && stays_unbound("second-w") && stays_unbound("light-1"));
  EXPECT_EQ(queued("second")["reason"].str(), "max_gpus");
  EXPECT_THAT(ask({"status"}).out, HasSubstr("24 of at most 24"));
  finish("first");
  EXPECT_TRUE(comes_to_bind("second-w", 2));
  plane().remove("/api/v1/namespaces/light/pods/light-0");
  EXPECT_TRUE(comes_to_bind("light-1", 1));
}

TEST_F(FairShareTest, AJobThatRanShortBeforeARestartBackfillsAndIsNotEvictedForRunningLong) {
  add_racks(1, 2);
  occupy("r0-0");
  start_both(
      "{topology: {levels: [rack]}, queue: {reserveAfterSeconds: 0, minRuntime: 1s}, eviction: "
      "{overrunGrace: 0s}}");
  ASSERT_EQ(node_for(gpu_pod("eval-1", 4)), "r0-1");
  ASSERT_TRUE(comes_to_be("rayberth_tenant_gpus", 12));
  plane().remove_pod("eval-1");
  ASSERT_TRUE(eventually([] { return !stored().tenants["default"].series.empty(); }));
  restart();
  add_gang("large", 2, "{}");
  ASSERT_TRUE(plane().has_event("large", "GroupReserving"));
  plane().create(gpu_pod("unknown", 4));
  EXPECT_EQ(node_for(gpu_pod("eval-2", 4)), "r0-1");
  EXPECT_TRUE(stays_unbound("unknown"));

  plane().remove_pod("on-r0-0");
  const Time started = decode_time(plane().pod("eval-2")["metadata"]["creationTimestamp"]);
  const auto guess = std::chrono::seconds(stored().tenants["default"].series.begin()->second.runs.front());
  ASSERT_TRUE(eventually([&] { return std::chrono::system_clock::now() > started + (3 * guess); }));
  EXPECT_THAT(final_victims(0), IsEmpty());
  EXPECT_TRUE(queued("large")["startsBy"].is_null());
  EXPECT_FALSE(queued("large")["startsAround"].is_null());
  plane().remove_pod("eval-2");
  EXPECT_TRUE(comes_to_bind("large-w", 2));
}

TEST_F(FairShareTest, ADamagedHistoryIsReportedAndReplacedAndSoIsOneThatIsDeleted) {
  store("{\"version\": 1, \"tenants\": [");
  add_racks(1, 1);
  EXPECT_THAT(ask({"status"}).out, HasSubstr("rayberth-history is damaged"));
  start_both("{}");
  EXPECT_EQ(node_for(gpu_pod("a", 8)), "r0-0");
  EXPECT_TRUE(comes_to_be("rayberth_history{state=\"good\"", 1));
  EXPECT_THAT(to_json(plane().get("/api/v1/namespaces/default/events")), HasSubstr("is damaged"));
  plane().remove(ControlPlane::kHistoryUrl);
  EXPECT_TRUE(eventually([] { return stored().tenants["default"].usage > 0; }));
}

TEST_F(FairShareTest, ANewerHistoryIsReportedAndLeftAsItIs) {
  store("{\"version\": 2}");
  add_racks(1, 1);
  start_both("{}");
  EXPECT_EQ(node_for(gpu_pod("a", 8)), "r0-0");
  EXPECT_EQ(metric("rayberth_history{state=\"newer\""), 1);
  EXPECT_THAT(status()["historyProblem"].str(), HasSubstr("newer version"));
  EXPECT_TRUE(consistently([] {
    return plane().get(ControlPlane::kHistoryUrl)["data"]["history.json"].str() == "{\"version\": 2}";
  }));
}

}  // namespace
}  // namespace rayberth
