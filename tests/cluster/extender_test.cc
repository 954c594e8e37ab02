// Single pods through the real kube-scheduler.

#include "document/read.h"
#include "tests/cluster/scheduler_fixture.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

constexpr const char* kA100 = "nvidia.com/gpu.product=NVIDIA-A100-SXM4-40GB";
constexpr const char* kT4 = "nvidia.com/gpu.product=Tesla-T4";

class ExtenderTest : public SchedulerFixture {
 protected:
  Answer call(const std::string& verb, const Json& body) {
    return ask(extender_->port(), "POST", "/" + verb, to_json(body));
  }
  Json filter(const Json& pod, const Strings& names) {
    return must(parse_json(call("filter", Json::Object{{"Pod", pod}, {"NodeNames", names}}).body));
  }
  static Json bind_request(const Json& pod, const std::string& node) {
    return Json::Object{{"PodName", pod["metadata"]["name"]},
                        {"PodNamespace", "default"},
                        {"PodUID", pod["metadata"]["uid"]},
                        {"Node", node}};
  }
  static Strings terminating() {
    Strings nodes;
    for (const Json& pod : plane().pods()) {
      if (!pod["metadata"]["deletionTimestamp"].is_null()) nodes.push_back(pod["spec"]["nodeName"].str());
    }
    return nodes;
  }
};

TEST_F(ExtenderTest, ARareModelIsFoundAmongAThousandNodes) {
  std::vector<Json> nodes;
  for (int i = 0; i < 1000; ++i)
    nodes.push_back(gpu_node(fmt::format("node-{}", i), 8, i == 777 ? kA100 : kT4));
  plane().create_all(nodes);
  start();
  Server webhook("webhook", webhook_arguments(plane()));
  webhook.start();
  register_webhook(plane(), webhook);
  for (int i = 0; i < 8; ++i) {
    EXPECT_EQ(node_for(gpu_pod(fmt::format("p{}", i), 1, "gpu-model=a100", "spec: {schedulerName: null}")),
              "node-777");
  }
  // It gets the sampled profile, and the name keeps it from the binding hook: bind stamps it.
  node_for(gpu_pod("packed", 1, "pack=true", "spec: {schedulerName: null}"));
  EXPECT_EQ(override_labels_of(plane().pod("packed")).at("rayberth.io/gpu-model"), "T4");
  EXPECT_EQ(webhook.metric("rayberth_unstamped_pods_total"), 0);
  EXPECT_TRUE(comes_to_be(R"(rayberth_gpus_free{model="T4"})", (999 * 8) - 1));
  unregister_webhook(plane());
}

TEST_F(ExtenderTest, APodReachesABetterNodeOutsideItsSampleAndEvictsNobodyOnTheWay) {
  plane().try_create(high_priority_class());
  // A third of the nodes are full, so kube-scheduler finds victims whenever we refuse.
  std::vector<Json> objects = {gpu_node("without-gpus", 0)};
  for (int i = 0; i < 600; ++i) {
    const std::string name = fmt::format("node-{}", i);
    objects.push_back(gpu_node(name, 8, "", i % 3 == 0 ? 1 : 64));
    if (i % 3 == 0)
      objects.push_back(gpu_pod("on-" + name, 0, "", fmt::format("spec: {{nodeName: {}}}", name)));
  }
  plane().create_all(objects);
  start();
  Strings nodes;
  nodes.reserve(16);
  for (int i = 0; i < 16; ++i) {
    nodes.push_back(node_for(gpu_pod(fmt::format("p{}", i), 0, "",
                                     "spec: {schedulerName: rayberth-sampled, priorityClassName: high}")));
  }
  // A quarter of the samples have that node. A pod that is tried again ahead of its nomination takes its
  // sample.
  EXPECT_GT(std::ranges::count(nodes, "without-gpus"), 8) << join(nodes, " ");
  EXPECT_GT(metric(R"(rayberth_refusals_total{reason="better_node"})"), 0);
  EXPECT_GT(metric(R"(rayberth_preemptions_total{result="vetoed"})"), 0);
  EXPECT_THAT(terminating(), IsEmpty());
}

TEST_F(ExtenderTest, AUsersPreferenceWinsAndOurScoreBreaksItsTies) {
  plane().create_all({gpu_node("tight", 1), gpu_node("liked-big", 8, "liked=yes"),
                      gpu_node("liked-small", 2, "liked=yes"),
                      gpu_node("slightly-better", 8, "liked=yes,extra=yes")});
  start();
  const std::string liked = "{weight: 100, preference: {matchExpressions: [{key: liked, operator: Exists}]}}";
  const std::string extra = "{weight: 1, preference: {matchExpressions: [{key: extra, operator: Exists}]}}";
  const auto preferring = [](const std::string& terms) {
    return fmt::format(
        "spec: {{affinity: {{nodeAffinity: {{preferredDuringSchedulingIgnoredDuringExecution: [{}]}}}}}}",
        terms);
  };
  EXPECT_EQ(node_for(gpu_pod("a", 1, "", preferring(liked + ", " + extra))), "slightly-better");
  EXPECT_EQ(node_for(gpu_pod("b", 1)), "tight");
  EXPECT_EQ(node_for(gpu_pod("c", 2, "", preferring(liked))), "liked-small");
}

TEST_F(ExtenderTest, PreemptionEvictsOnePodAndOnlyWhereWeWouldPlace) {
  plane().try_create(high_priority_class());
  for (int i = 0; i < 8; ++i) {
    const std::string name = fmt::format("{}-{}", i < 4 ? "a-t4" : "b-a100", i);
    plane().create(gpu_node(name, 8, i < 4 ? kT4 : kA100));
    plane().create(gpu_pod("on-" + name, 8, "", fmt::format("spec: {{nodeName: {}}}", name)));
  }
  start();
  plane().create(gpu_pod("hopeless", 8, "gpu-model=H100", "spec: {priorityClassName: high}"));
  ASSERT_TRUE(eventually([&] { return metric(R"(rayberth_preemptions_total{result="vetoed"})") > 0; }));
  EXPECT_THAT(terminating(), IsEmpty());

  plane().create(gpu_pod("urgent", 8, "gpu-model=A100", "spec: {priorityClassName: high}"));
  ASSERT_TRUE(eventually([] { return !terminating().empty(); }));
  int retries = 0;
  EXPECT_TRUE(consistently(
      [&] {
        plane().patch(ControlPlane::pod_url("urgent"),
                      yaml(fmt::format("metadata: {{labels: {{retry: x{}}}}}", ++retries)));
        return terminating().size() == 1;
      },
      std::chrono::seconds(4)));
  const std::string node = terminating().at(0);
  EXPECT_THAT(node, HasSubstr("a100"));
  plane().remove_pod("on-" + node);
  EXPECT_EQ(plane().bound_pod("urgent")["spec"]["nodeName"].str(), node);
}

TEST_F(ExtenderTest, ARefusedPodShowsAShortTrueReasonAndIsNotRetriedInALoop) {
  for (int i = 0; i < 50; ++i) plane().create(gpu_node(fmt::format("t4-{}", i), 4, kT4));
  start();
  plane().create(gpu_pod("picky", 1, "gpu-model=A100"));
  plane().create(gpu_pod("mistaken", 1, "market-type=sopt"));
  ASSERT_TRUE(comes_to_wait(
      "picky", "0/50 nodes are available: 50 rayberth: node does not match rayberth.io/gpu-model"));
  ASSERT_TRUE(comes_to_wait("mistaken", R"("sopt" is not a market type; did you mean "spot"?)"));
  EXPECT_LT(scheduling_message(plane().pod("picky")).size(), 300);
  EXPECT_TRUE(eventually(
      [] { return plane().kubectl({"describe", "pod", "picky"}).out.contains("rayberth.io/gpu-model."); }));
  EXPECT_TRUE(consistently([&] { return metric("rayberth_refusals_total") <= 8; }, std::chrono::seconds(8)));

  EXPECT_THAT(node_for(gpu_pod("other", 1)), HasSubstr("t4"));
  plane().create(gpu_node("new", 8, kA100));
  EXPECT_EQ(plane().bound_pod("picky")["spec"]["nodeName"].str(), "new");
}

TEST_F(ExtenderTest, AKilledExtenderResumesWithNoGpuCountedTwice) {
  for (int i = 0; i < 10; ++i) plane().create(gpu_node(fmt::format("n{}", i), 8));
  start();
  for (int i = 0; i < 40; ++i) {
    plane().create(gpu_pod(fmt::format("p{}", i), 2));
    if (i == 12) {
      ASSERT_TRUE(eventually([] { return !bound_pods(plane(), "p").empty(); }));
    }
    if (i == 20) extender_->kill();
  }
  extender_->start();
  // They need every GPU there is, so one that was counted twice would leave a pod out.
  EXPECT_TRUE(comes_to_bind("p", 40));
  EXPECT_TRUE(comes_to_be("rayberth_reservations", 0));
  plane().remove_pod("p0");
  plane().patch(ControlPlane::pod_url("p1/status"), yaml("status: {phase: Succeeded}"));
  EXPECT_TRUE(comes_to_be("rayberth_gpus_free", 4));
}

TEST_F(ExtenderTest, ItCanBeAddedToAClustersOwnSchedulerWithWholeNodes) {
  plane().try_create(high_priority_class());
  plane().create_all({gpu_node("a", 8, kA100), gpu_node("b", 8, kT4)});
  start_extender();
  scheduler_ = plane().start_scheduler(
      yaml(fmt::format("extenders: [{{urlPrefix: 'http://127.0.0.1:{}', filterVerb: filter, prioritizeVerb: "
                       "prioritize, preemptVerb: preempt, weight: 1}}]",
                       extender_->port())));
  const std::string own =
      "{metadata: {labels: null}, spec: {schedulerName: null, terminationGracePeriodSeconds: 0}}";
  EXPECT_EQ(node_for(gpu_pod("p", 8, "gpu-model=T4", own)), "b");
  EXPECT_EQ(node_for(gpu_pod("q", 8, "", own)), "a");
  EXPECT_EQ(node_for(gpu_pod("r", 8, "gpu-model=T4", "spec: {schedulerName: null, priorityClassName: high}")),
            "b");
  EXPECT_TRUE(comes_to_be("rayberth_reservations", 0));
}

TEST_F(ExtenderTest, BadRequestsAreRefusedAndBindNeedsApproval) {
  plane().create_all({gpu_node("a", 8, kA100), gpu_node("b", 8, kT4)});
  const Json pod = plane().create(gpu_pod("p", 1, "gpu-model=A100"));
  const Json other = plane().create(gpu_pod("other", 1));
  start_extender();
  for (const char* verb : {"filter", "prioritize", "preempt", "bind"}) {
    EXPECT_THAT(ask(extender_->port(), "POST", fmt::format("/{}", verb), "{\"Pod\":"),
                testing::FieldsAre(400, HasSubstr("invalid JSON")));
    EXPECT_THAT(call(verb, Json::Object()), testing::FieldsAre(400, HasSubstr("is missing")));
  }
  EXPECT_THAT(call("bind", bind_request(pod, "a")).body, HasSubstr("has not approved"));
  EXPECT_THAT(filter(pod, {"b", "unseen"})["Error"].str(), HasSubstr("not in the cache yet"));
  EXPECT_EQ(filter(pod, {"b", "unseen", "a"}), yaml("NodeNames: [a]"));
  EXPECT_THAT(call("bind", bind_request(pod, "b")).body, HasSubstr("has not approved"));
  EXPECT_THAT(call("bind", merged(bind_request(pod, "a"), yaml("PodName: other"))).body,
              HasSubstr("another pod"));
  EXPECT_THAT(bound_pods(plane(), ""), IsEmpty());
  EXPECT_EQ(call("bind", bind_request(pod, "a")).body, R"({"Error":""})");
  EXPECT_EQ(status_of(plane().pod("p"), "node"), "a");
}

TEST_F(ExtenderTest, AnUnsyncedCacheAnswersWithAnError) {
  FaultProxy proxy(plane());
  proxy.set_plan([](const std::string& request) {
    return request.contains("/pods?") ? Fault{.reply = canned_reply(500)} : Fault();
  });
  plane().create(gpu_node("a", 8));
  Server extender("extender", {"--kubeconfig", plane().kubeconfig_through(proxy.port())});
  extender.start(false);
  const std::string request = to_json(Json::Object{{"Pod", gpu_pod("p", 1)}, {"NodeNames", Strings{"a"}}});
  EXPECT_THAT(must(parse_json(ask(extender.port(), "POST", "/filter", request).body))["Error"].str(),
              HasSubstr("not synced"));
  EXPECT_EQ(ask(extender.port(), "POST", "/preempt", request).status, 503);
}

TEST_F(ExtenderTest, ListeningBeyondLoopbackNeedsClientCertificates) {
  EXPECT_THAT(run_rayberth({"extender", "--listen", ":0", "--kubeconfig", "/no/such/file"}),
              testing::FieldsAre(2, "", HasSubstr("--client-ca")));
  Strings arguments = webhook_arguments(plane());
  arguments.insert(arguments.end(), {"--client-ca", plane().file("ca.crt")});
  Server extender("extender", arguments);
  extender.start();
  const auto status = [&](const std::string& certificate, const std::string& key) {
    const auto wire = Wire::connect(extender.port());
    wire->start_tls_client(plane().file("ca.crt"), certificate, key);
    return ask(*wire, "POST", "/bind", "{}").status;
  };
  EXPECT_EQ(status("", ""), 0);
  EXPECT_EQ(status(plane().file("client.crt"), plane().file("client.key")), 400);
}

}  // namespace
}  // namespace rayberth
