// The webhook behind the real kube-apiserver and kube-scheduler.

#include "runtime/base64.h"
#include "server/http_server.h"
#include "tests/support/cluster_fixture.h"
#include "tests/support/io_thread.h"
#include "webhook/admission.h"

namespace rayberth {
namespace {

constexpr const char* kRepaired = R"(rayberth_unstamped_pods_total{outcome="repaired"})";
constexpr const char* kOnCheap = "spec: {nodeSelector: {pool: cheap}}";

// Somebody else's webhook, which runs after ours and applies one patch to pods labelled `meddle`.
class LaterWebhook {
 public:
  LaterWebhook(ControlPlane& plane, const Json& patch) : plane_(&plane), server_(io_, {}, nullptr) {
    server_.route_now("POST", "/", [patch](std::string_view body) {
      return HttpResponse{
          200, encode_admission(must(parse_admission(body)).uid, {.patch = to_json(patch), .warnings = {}})};
    });
    must(server_.set_certificate(
        {content_of(plane.file("server.crt")), content_of(plane.file("server.key"))}));
    must(server_.listen({"127.0.0.1", 0}));
    plane.create(yaml(fmt::format(R"(
      apiVersion: admissionregistration.k8s.io/v1
      kind: MutatingWebhookConfiguration
      metadata: {{name: zzz-later}}
      webhooks:
      - name: later.example.com
        clientConfig: {{url: "https://127.0.0.1:{}/", caBundle: {}}}
        rules: [{{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}}]
        objectSelector: {{matchLabels: {{meddle: "true"}}}}
        sideEffects: None
        admissionReviewVersions: [v1])",
                                  server_.port(), to_base64(content_of(plane.file("ca.crt"))))));
    thread_.emplace(io_);
  }
  LaterWebhook(const LaterWebhook&) = delete;
  LaterWebhook& operator=(const LaterWebhook&) = delete;
  ~LaterWebhook() {
    plane_->send("DELETE", "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/zzz-later");
  }

 private:
  ControlPlane* plane_;
  asio::io_context io_;
  HttpServer server_;
  std::optional<IoThread> thread_;
};

class WebhookTest : public ClusterFixture {
 protected:
  void SetUp() override {
    plane().create(node_object(
        "cheap", {{"pool", "cheap"}, {kCapacityKey, "spot"}, {kZoneKey, "z-1"}, {kRegionKey, "r-1"}}));
    plane().create(node_object(
        "dear", {{"pool", "dear"}, {kCapacityKey, "on-demand"}, {kZoneKey, "z-2"}, {kRegionKey, "r-1"}}));
    webhook_.start();
    register_webhook(plane(), webhook_);
  }

  static void expect_location(const Json& pod, const Location& expected, size_t container = 0) {
    EXPECT_THAT(
        variables_of(pod, container),
        IsSupersetOf({Pair("RAY_NODE_MARKET_TYPE", expected.market_type),
                      Pair("RAY_NODE_ZONE", expected.zone), Pair("RAY_NODE_REGION", expected.region)}));
  }

  static Json binding(const std::string& pod, const std::string& node) {
    return yaml(fmt::format("{{apiVersion: v1, kind: Binding, metadata: {{name: {}}}, target: {{name: {}}}}}",
                            pod, node));
  }

  Server webhook_{"webhook", webhook_arguments(plane())};
};

TEST_F(WebhookTest, AnUnpinnedPodGetsItsNodesLabels) {
  const auto scheduler = plane().start_scheduler();
  for (int i = 0; i < 6; ++i) expect_location(plane().create(ray_worker(fmt::format("a-worker-{}", i))), {});
  for (int i = 0; i < 6; ++i) {
    const Json pod = plane().bound_pod(fmt::format("a-worker-{}", i));
    const bool cheap = pod["spec"]["nodeName"].str() == "cheap";
    expect_location(pod, cheap ? Location{"spot", "z-1", "r-1"} : Location{"on-demand", "z-2", "r-1"});
  }
  EXPECT_EQ(webhook_.metric(R"(rayberth_admissions_total{hook="bindings",result="patched"})"), 6);
  EXPECT_EQ(webhook_.metric("rayberth_unstamped_pods_total"), 0);
}

TEST_F(WebhookTest, ALaterWebhookThatChangesTheSelectorAndInjectsASidecarIsFollowed) {
  const auto scheduler = plane().start_scheduler();
  const LaterWebhook later(plane(), yaml(R"(
    - {op: add, path: /spec/nodeSelector, value: {karpenter.sh/capacity-type: on-demand}}
    - {op: add, path: /spec/containers/0, value: {name: proxy, image: proxy}})"));
  const Json pod = ray_worker(
      "a-worker",
      "{metadata: {labels: {meddle: 'true'}}, spec: {nodeSelector: {karpenter.sh/capacity-type: spot}}}");
  ASSERT_TRUE(eventually(
      [&] { return plane().try_create(pod, "?dryRun=All").body["spec"]["containers"].items().size() == 2; }));
  const Json created = plane().create(pod);
  EXPECT_THAT(script_of(created, 1),
              AllOf(HasSubstr("--labels=ray.io/market-type=on-demand "), Not(HasSubstr("spot"))));
  EXPECT_THAT(variables_of(created, 0), IsEmpty());
  expect_location(plane().bound_pod("a-worker"), {"on-demand", "z-2", "r-1"}, 1);
}

TEST_F(WebhookTest, ADrainIsAcceptedAndKeepsTheHookOfALaterWebhook) {
  Json pod = ray_worker("a-worker", "metadata: {annotations: {rayberth.io/drain-seconds: '120'}}");
  const auto expect_drain = [](const Json& created, const Strings& arguments) {
    const Json& spec = created["spec"];
    const Strings command = spec["containers"].at(0)["lifecycle"]["preStop"]["exec"]["command"].strings();
    ASSERT_GT(command.size(), 4);
    EXPECT_THAT(command[2], HasSubstr("drain-node"));
    EXPECT_EQ(Strings(command.begin() + 4, command.end()), arguments);
    EXPECT_EQ(spec["terminationGracePeriodSeconds"].integer(), 150);
  };
  expect_drain(plane().create(pod), {"120"});

  const LaterWebhook later(plane(), yaml(R"(
    - {op: add, path: /spec/containers/0/lifecycle, value: {preStop: {sleep: {seconds: 5}}}}
    - {op: add, path: /metadata/labels/meddled, value: "true"})"));
  pod = merged(pod, yaml("metadata: {name: b-worker, labels: {meddle: 'true'}}"));
  ASSERT_TRUE(eventually([&] {
    return plane().try_create(pod, "?dryRun=All").body["metadata"]["labels"]["meddled"].is_string();
  }));
  expect_drain(plane().create(pod), {"120", "sleep", "5"});
}

TEST_F(WebhookTest, APodThatCannotBeDrainedIsToldInAnEventAndByMutate) {
  Json pod = ray_worker("a-worker", "metadata: {annotations: {rayberth.io/drain-seconds: '60'}}");
  pod.edit("spec").edit("containers").edit_items().at(0).edit("lifecycle") =
      yaml("preStop: {tcpSocket: {port: 80}}");
  plane().create(pod);
  EXPECT_TRUE(plane().has_event("a-worker", "NoDrain: Ray is not drained"));
  const TempDir dir;
  const std::string node = dir.write("node.json", to_json(plane().get("/api/v1/nodes/cheap")));
  EXPECT_THAT(run_rayberth({"mutate", "-f", "-", "--node", node}, to_json(pod)).err,
              HasSubstr("Ray is not drained"));
}

TEST_F(WebhookTest, APodBornOnANodeIsLabelled) {
  const Json pod = plane().create(ray_worker("a-worker", "spec: {nodeName: cheap}"));
  expect_location(pod, {"spot", "z-1", "r-1"});
  EXPECT_THAT(script_of(pod), HasSubstr("ray.io/availability-zone=z-1"));
}

TEST_F(WebhookTest, APodBornOnANodeThatJoinsLaterIsRepaired) {
  plane().create(ray_worker("a-worker", "spec: {nodeName: late}"));
  plane().create(node_object("late", {{kZoneKey, "z-9"}}));
  EXPECT_TRUE(plane().has_event("a-worker", "LabelsRepaired"));
  expect_location(plane().pod("a-worker"), {"", "z-9", ""});
}

TEST_F(WebhookTest, AnySchedulersBindingIsStampedAndKeepsItsOwnAnnotations) {
  plane().create(node_object("bare", {}));
  plane().create(ray_worker("a-worker"));
  plane().create(merged(binding("a-worker", "bare"),
                        yaml("metadata: {annotations: {theirs: x, status.rayberth.io/zone: forged}}")));
  const Json pod = plane().pod("a-worker");
  expect_location(pod, {});
  EXPECT_EQ(status_of(pod, "node"), "bare");
  EXPECT_EQ(pod["metadata"]["annotations"]["theirs"].str(), "x");
}

TEST_F(WebhookTest, APodThatIsOnlyNamedLikeRaysIsBoundUntouched) {
  plane().create(ray_worker("queue-worker", "metadata: {labels: null}"));
  plane().create(binding("queue-worker", "cheap"));
  EXPECT_TRUE(plane().pod("queue-worker")["metadata"]["annotations"].is_null());
}

TEST_F(WebhookTest, WithTheWebhookDownPodsBindAndAreRepairedOrReportedLater) {
  for (const char* name : {"waiting-worker", "running-worker"}) plane().create(ray_worker(name, kOnCheap));
  webhook_.kill();
  plane().create(ray_worker("bare-worker", kOnCheap));
  const auto scheduler = plane().start_scheduler();
  for (const char* name : {"waiting-worker", "running-worker", "bare-worker"})
    EXPECT_EQ(status_of(plane().bound_pod(name), "node"), "");
  plane().patch(ControlPlane::pod_url("running-worker/status"), yaml("status: {phase: Running}"));

  webhook_.start();
  EXPECT_TRUE(plane().has_event("waiting-worker", "LabelsRepaired"));
  expect_location(plane().pod("waiting-worker"), {"spot", "z-1", "r-1"});
  EXPECT_TRUE(plane().has_event(
      "running-worker", "NeedsReplacement: Ray lacks this node's labels, because its container started"));
  EXPECT_TRUE(plane().has_event("bare-worker", "because it was created without rayberth's variables"));
  EXPECT_EQ(webhook_.metric(kRepaired), 1);
  EXPECT_EQ(webhook_.metric(R"(rayberth_unstamped_pods_total{outcome="needs_replacement"})"), 2);

  webhook_.start();
  EXPECT_EQ(webhook_.metric("rayberth_pods_needing_replacement"), 2);
  EXPECT_EQ(webhook_.metric("rayberth_unstamped_pods_total"), 0);
}

TEST_F(WebhookTest, APodThatMissedOnlyThePodHookIsReported) {
  webhook_.kill();
  plane().create(ray_worker("a-worker"));
  webhook_.start();
  plane().create(binding("a-worker", "cheap"));
  EXPECT_TRUE(plane().has_event("a-worker", "NeedsReplacement"));
}

TEST_F(WebhookTest, APlacementRuleIsNeverDroppedInSilence) {
  EXPECT_THAT(
      plane().try_create(ray_worker("a", "metadata: {annotations: {rayberth.io/zon: z-1}}")).message(),
      HasSubstr("did you mean rayberth.io/zone?"));
  webhook_.kill();
  EXPECT_THAT(
      plane().try_create(ray_worker("b", "metadata: {annotations: {rayberth.io/zone: z-1}}")).message(),
      HasSubstr("failed calling webhook"));
  EXPECT_EQ(
      plane().try_create(ray_worker("c", "metadata: {annotations: {rayberth.io/copy-pod-labels: a}}")).status,
      201);
}

TEST_F(WebhookTest, AContradictionRaisesOneEventAndADryRunNone) {
  Server second("webhook", webhook_arguments(plane()));
  second.start();
  const std::string options = " --labels=ray.io/market-type=on-demand ";
  ASSERT_EQ(
      plane().try_create(ray_worker("dry-worker", "spec: {nodeName: cheap}", options), "?dryRun=All").status,
      201);
  plane().create(ray_worker("a-worker", "{}", options));
  plane().create(binding("a-worker", "cheap"));
  EXPECT_TRUE(plane().has_event(
      "a-worker", "LabelContradiction: the pod sets ray.io/market-type=on-demand, but node cheap says spot"));
  EXPECT_TRUE(consistently(
      [&] { return plane().events_of("a-worker").size() == 1 && plane().events_of("dry-worker").empty(); }));
}

TEST_F(WebhookTest, TheCacheRecoversFromAnApiServerRestart) {
  plane().stop_apiserver();
  ASSERT_TRUE(eventually([&] { return webhook_.metric("rayberth_cache_errors_total") > 0; }));
  plane().start_apiserver();
  plane().patch("/api/v1/nodes/cheap", yaml("metadata: {labels: {topology.kubernetes.io/zone: moved}}"));
  plane().remove("/api/v1/nodes/dear");
  ASSERT_TRUE(eventually([&] { return webhook_.metric("rayberth_nodes") == 1; }));
  const auto scheduler = plane().start_scheduler();
  plane().create(ray_worker("a-worker"));
  expect_location(plane().bound_pod("a-worker"), {"spot", "moved", "r-1"});
  EXPECT_TRUE(eventually([&] { return webhook_.metric("rayberth_ray_pods") == 1; }));
}

void expect_accepted_and_stable(ControlPlane& plane, const std::string& path) {
  SCOPED_TRACE(path);
  const Json original = merged(load(path), yaml("{metadata: {namespace: default, name: sample}, spec: "
                                                "{nodeSelector: {topology.kubernetes.io/zone: z-1}}}"));
  const ControlPlane::Reply first = plane.try_create(original, "?dryRun=All");
  ASSERT_EQ(first.status, 201) << first.message();
  if (wants_labels(decode_pod(original))) {
    EXPECT_EQ(status_of(first.body, "zone"), "z-1");
  }
  // The patch, as the API server applied it, gives what the editor itself arrived at.
  const Json expected = admit(original).pod;
  EXPECT_EQ(first.body["metadata"]["annotations"], expected["metadata"]["annotations"]);
  for (size_t i = 0; i < original["spec"]["containers"].items().size(); ++i) {
    EXPECT_EQ(variables_of(first.body, i), variables_of(expected, i));
    EXPECT_EQ(script_of(first.body, i), script_of(expected, i));
  }
  EXPECT_EQ(admit(first.body).patch, Json(Json::Array()));
  const Json second = plane.try_create(first.body, "?dryRun=All").body;
  EXPECT_EQ(second["spec"], first.body["spec"]);
  EXPECT_EQ(second["metadata"]["annotations"], first.body["metadata"]["annotations"]);
}

TEST_F(WebhookTest, EveryAwkwardPodIsAcceptedAndStable) {
  for (const std::string& path : files_in(source_path("tests/data/pod-shapes")))
    expect_accepted_and_stable(plane(), path);
}

TEST_F(WebhookTest, EveryPodThatKubeRayMadeIsAcceptedAndStable) {
  if (shared_data("").empty()) GTEST_SKIP() << kNoSharedData;
  for (const std::string& path : files_in(shared_data("kuberay/pods")))
    expect_accepted_and_stable(plane(), path);
}

}  // namespace
}  // namespace rayberth
