#include "placement/reporting/explanation.h"
#include "simulate/scenario.h"
#include "tests/placement/placement_fixture.h"

namespace rayberth {
namespace {

using SinglePods = PlacementFixture;

constexpr const char* kA100 = "nvidia.com/gpu.product=NVIDIA-A100-SXM4-40GB";
constexpr const char* kT4 = "cloud.google.com/gke-accelerator=nvidia-tesla-t4";
constexpr const char* kPrefers =
    "spec: {affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, "
    "preference: {}}]}}}";

TEST_F(SinglePods, EachRuleRefusesForItsOwnReason) {
  add_node("a", 8, fmt::format("{},{}=spot,{}=z-1,{}=r-1", kA100, kCapacityKey, kZoneKey, kRegionKey));
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"gpu-model=h100,a100;gpu-memory=40Gi;market-type=spot;zone=z-1,z-2;region=r-1", "a"},
      {"gpu-model=nvidia-a100-sxm4-40gb", "a"},
      {"gpu-model=A10", "gpu_model"},
      {"gpu-model=NVIDIA-A100-SXM4-80GB", "gpu_model"},
      {"gpu-memory=41Gi", "gpu_memory"},
      {"market-type=on-demand", "market_type"},
      {"zone=z-2", "zone"},
      {"region=r-2", "region"},
      {"market-type=cheap", "bad_rule"}};
  for (const auto& [rules, expected] : cases) EXPECT_EQ(answer(gpu_pod("p", 1, rules)), expected) << rules;
}

TEST_F(SinglePods, ANodeOfUnknownKindMatchesNoRuleButTakesOtherPods) {
  add_node("a", 8);
  EXPECT_EQ(answer(gpu_pod("p", 1, "gpu-model=A100")), "gpu_model");
  EXPECT_EQ(answer(gpu_pod("p", 1, "market-type=on-demand")), "market_type");
  EXPECT_EQ(answer(gpu_pod("p", 1)), "a");
}

TEST_F(SinglePods, ABurstAheadOfTheWatchGetsNoSlotTwice) {
  add_node("a", 2);
  add_node("b", 2);
  Strings answers;
  for (int i = 0; i < 5; ++i) answers.push_back(answer(gpu_pod(fmt::format("p{}", i), 1)));
  EXPECT_THAT(answers, ElementsAre("a", "a", "b", "b", "reserved"));
}

TEST_F(SinglePods, AChargeIsReplacedByASecondCallAndByTheBoundPod) {
  add_node("a", 8);
  answer(gpu_pod("p", 3));
  answer(gpu_pod("p", 3));
  EXPECT_EQ(free_gpus("a"), 5);
  ASSERT_EQ(bind("p", "a"), Step::kBind);
  put(gpu_pod("p", 3));  // The watch is still behind.
  EXPECT_EQ(free_gpus("a"), 5);
  put_on("a", gpu_pod("p", 3));
  EXPECT_EQ(free_gpus("a"), 5);
  EXPECT_THAT(view().cluster.assumed_pods(), IsEmpty());
}

TEST_F(SinglePods, AnExpiredChargeWakesThePodItKeptOutOnce) {
  add_node("a", 1);
  answer(gpu_pod("first", 1));
  ASSERT_EQ(answer(gpu_pod("second", 1)), "reserved");
  EXPECT_THAT(pass(29), IsEmpty());
  EXPECT_THAT(pass(1), ElementsAre("second"));
  EXPECT_THAT(pass(1), IsEmpty());
  ASSERT_EQ(answer(gpu_pod("second", 1)), "a");
  EXPECT_EQ(bind("first", "a"), Step::kRefuse);
}

TEST_F(SinglePods, ARefusedPodIsWokenOnlyByANodeThatSuitsIt) {
  add_node("a", 8, kT4);
  ASSERT_EQ(answer(gpu_pod("p", 1, "gpu-model=A100")), "gpu_model");
  add_node("b", 8, kT4);
  EXPECT_THAT(pass(1), IsEmpty());
  add_node("b", 8, kA100);
  EXPECT_THAT(pass(1), ElementsAre("p"));
}

TEST_F(SinglePods, ACallThatArrivesAfterThePodsEndPromisesNothing) {
  add_node("a", 8);
  put(gpu_pod("deleted", 1));
  remove("deleted");
  put_on("a", gpu_pod("bound", 1));
  EXPECT_EQ(answer(gpu_pod("deleted", 1)), "not_pending");
  EXPECT_EQ(answer(gpu_pod("bound", 1)), "not_pending");
  EXPECT_EQ(free_gpus("a"), 7);
}

TEST_F(SinglePods, APodThatTheWatchNeverShowsIsForgotten) {
  add_node("a", 8);
  answer(gpu_pod("p", 1));
  pass(600);
  EXPECT_THAT(cluster().pods(), IsEmpty());
  EXPECT_THAT(view().queue.pods(), IsEmpty());
}

TEST_F(SinglePods, AListDropsAPodThatOnlyAnEarlierFilterCallShowed) {
  add_node("a", 8);
  answer(gpu_pod("before", 1));
  const Strings unlisted = keys(Kind::kPod);
  answer(gpu_pod("during", 2));
  for (const std::string& key : unlisted) apply(Gone{Kind::kPod, key});
  EXPECT_THAT(cluster().pods(), ElementsAre(Key(uid("during"))));
  EXPECT_EQ(free_gpus("a"), 6);
}

TEST_F(SinglePods, BindNeedsFiltersApproval) {
  add_node("a", 8, kA100);
  add_node("b", 8, kT4);
  put(gpu_pod("p", 1, "gpu-model=A100"));
  EXPECT_EQ(bind("p", "a"), Step::kRefuse);
  answer(gpu_pod("p", 1, "gpu-model=A100"));
  EXPECT_EQ(bind("p", "b"), Step::kRefuse);
  EXPECT_EQ(bind("p", "a"), Step::kBind);
}

TEST_F(SinglePods, AScarceModelIsKeptForThePodsThatNeedIt) {
  // Best fit would take the A100 node, which is the smaller.
  add_node("a100", 2, kA100);
  add_node("t4", 8, kT4);
  EXPECT_EQ(answer(gpu_pod("picky", 1, "gpu-model=A100")), "a100");
  EXPECT_EQ(answer(gpu_pod("any", 1)), "t4");
}

TEST_F(SinglePods, DemandIsLearntFromSelectorsAndFades) {
  add_node("a100", 2, kA100);
  add_node("t4", 8, kT4);
  put(gpu_pod("old", 1, "", "spec: {nodeSelector: {nvidia.com/gpu.product: NVIDIA-A100-SXM4-40GB}}"));
  EXPECT_EQ(answer(gpu_pod("any", 1)), "t4");
  remove("any");
  pass(30 * 24 * 3600);
  put(gpu_pod("new", 1, "gpu-model=T4"));
  EXPECT_EQ(answer(gpu_pod("another", 1)), "a100");
}

TEST_F(SinglePods, DemandTakesBoundedMemory) {
  add_node("a", 8);
  for (int i = 0; i < 3000; ++i) {
    PodNeeds pod = make_pod(i, 0, 1);
    pod.uid = std::to_string(i);
    pod.eligibility.rules.zones = {std::to_string(i / 20)};
    apply(PodSeen{pod});
  }
  EXPECT_LE(view().scorer.demand().shapes().size(), Demand::kShapes);
  EXPECT_LE(view().scorer.demand().eligibilities().size(), Demand::kEligibilities);
  EXPECT_EQ(answer(gpu_pod("p", 1)), "a");
}

TEST_F(SinglePods, SomeNodesAreUsedOnlyWhenThereIsNoChoice) {
  put(merged(gpu_node("0-tainted", 0), yaml("spec: {taints: [{key: k, effect: PreferNoSchedule}]}")));
  add_node("1-spot", 0, fmt::format("{}=spot", kCapacityKey));
  add_node("2-gpu", 8);
  put(gpu_node("3-plain", 0, "", 128));
  const Json head = gpu_pod("head", 0, "", "metadata: {labels: {ray.io/node-type: head}}");
  for (const char* expected : {"3-plain", "2-gpu", "1-spot", "0-tainted"}) {
    EXPECT_EQ(answer(head), expected);
    apply(Gone{Kind::kNode, expected});
  }
}

TEST_F(SinglePods, APodWithPreferencesGetsEveryFittingNodeAndScores) {
  for (const char* name : {"a", "b", "c"}) add_node(name, 8);
  put_on("b", gpu_pod("tenant", 4));
  put_on("c", gpu_pod("hog", 8));
  const Json pod = gpu_pod("p", 4, "", kPrefers);
  const FilterAnswer decision = filter(pod);
  EXPECT_EQ(names_of(decision.nodes), "a b");
  EXPECT_EQ(names_of(scheduler().apply(PrioritizeCall{decode_pod_needs(pod), decision.nodes}, now_)), "b");
  EXPECT_EQ(bind("p", "a"), Step::kBind);
  EXPECT_EQ(free_gpus("a"), 4);
}

TEST_F(SinglePods, AdviseModeLeavesEveryChoiceToTheScheduler) {
  configure("placement: {mode: advise}");
  add_node("a", 8);
  add_node("b", 8);
  EXPECT_EQ(answer(gpu_pod("p", 1)), "a b");
}

TEST_F(SinglePods, OtherVendorsGpusArePackedToo) {
  configure("placement: {gpuResources: [example.com/npu]}");
  for (const std::string resource :
       {"amd.com/gpu", "google.com/tpu", "nvidia.com/mig-1g.5gb", "example.com/npu"}) {
    put(node_object("big", {}, fmt::format("{{cpu: 8, {}: 8}}", resource)));
    put(node_object("small", {}, fmt::format("{{cpu: 8, {}: 1}}", resource)));
    EXPECT_EQ(
        answer(ray_worker(
            "p", fmt::format("spec: {{containers: [{{resources: {{limits: {{{}: 1}}}}}}]}}", resource))),
        "small");
  }
}

TEST_F(SinglePods, AClaimedDeviceNeedNotBeInAllocatable) {
  add_node("dra", 0, kA100);
  add_node("plain", 8);
  EXPECT_EQ(answer(gpu_pod("p", 1, "gpu-model=A100", "spec: {resourceClaims: [{name: gpu}]}"), "dra plain"),
            "dra");
}

TEST_F(SinglePods, FilterAndExplainCountOneAndTheSameRequest) {
  add_node("a", 2);
  const auto pod = [](const std::string& name) {
    return gpu_pod(name, 0, "",
                   "spec: {resourceClaims: [{name: link}], containers: [{resources: {limits: "
                   "{nvidia.com/gpu: 2, example.com/licence: 1}}}]}");
  };
  // kube-scheduler offers the node, so it must have been told to ignore the licence.
  EXPECT_EQ(answer(pod("p"), "a"), "a");
  EXPECT_EQ(answer(pod("q"), "a"), "reserved");
  EXPECT_EQ(explain_pod(view(), cluster().pending(uid("q")), now_).reason.refusal, Refusal::kReserved);
  remove("p");
  EXPECT_THAT(pass(1), ElementsAre("q"));
  EXPECT_EQ(promised("q"), "a");
}

TEST_F(SinglePods, AScrapeChangesNoPlacement) {
  const auto placements = [&](bool scraping) {
    configure("{}");
    for (int i = 0; i < 160; ++i) add_node(fmt::format("n{}", i), 8, i % 8 == 0 ? kA100 : kT4);
    Strings answers;
    for (int i = 0; i < 200; ++i) {
      answers.push_back(
          answer(gpu_pod(fmt::format("p{}", i), 1 + (i % 3), i % 5 == 1 ? "gpu-model=A100" : "")));
      for (const NodeState* node : scraping ? cluster().nodes() : Nodes()) view().scorer.stranded(*node);
    }
    return answers;
  };
  EXPECT_EQ(placements(true), placements(false));
}

TEST_F(SinglePods, ABindingOfUnknownResultKeepsItsRoomAndItsNode) {
  add_node("a", 1);
  add_node("b", 8);
  api_server_ = [](const Bind&) { return BindResult::Outcome::kUnknown; };
  ASSERT_EQ(answer(gpu_pod("p", 1)), "a");
  EXPECT_EQ(bind("p", "a"), Step::kRefuse);
  EXPECT_EQ(answer(gpu_pod("p", 1), "b"), "binding_unsure");
  EXPECT_EQ(preempt(gpu_pod("p", 1), {{"b", {}}}), "none");
  // A refusal of the second attempt says nothing of the first.
  api_server_ = [](const Bind&) { return BindResult::Outcome::kRefused; };
  ASSERT_EQ(answer(gpu_pod("p", 1)), "a");
  EXPECT_EQ(bind("p", "a"), Step::kRefuse);
  pass(299);
  EXPECT_EQ(answer(gpu_pod("other", 1), "a"), "reserved");
  EXPECT_THAT(pass(1), Contains("other"));
}

TEST_F(SinglePods, ARefusedBindingFreesItsRoomAndAnotherNodeIsTried) {
  add_node("a", 1);
  add_node("b", 8);
  api_server_ = [](const Bind&) { return BindResult::Outcome::kRefused; };
  ASSERT_EQ(answer(gpu_pod("p", 1)), "a");
  EXPECT_EQ(bind("p", "a"), Step::kRefuse);
  EXPECT_EQ(free_gpus("a"), 1);
  EXPECT_EQ(answer(gpu_pod("p", 1)), "b");
  EXPECT_EQ(answer(gpu_pod("p", 1), "a"), "a");
}

TEST_F(SinglePods, GpusWithNoCpuBesideThemAreStranded) {
  put(gpu_node("starved", 8, "", 3));
  add_node("roomy", 8);
  EXPECT_EQ(view().scorer.stranded(*cluster().node("starved")), 0);
  put_on("starved", gpu_pod("p", 1));
  EXPECT_EQ(view().scorer.stranded(*cluster().node("starved")), 5);
  EXPECT_EQ(view().scorer.stranded(*cluster().node("roomy")), 0);
}

TEST_F(SinglePods, PreemptionTakesTheLeastHarmfulNodeThatWeWouldAcceptAndKeepsToIt) {
  for (const char* name : {"budget", "high", "many", "one"}) add_node(name, 2, kA100);
  add_node("t4", 2, kT4);
  put_on("high", gpu_pod("important", 2, "", "spec: {priority: 5}"));
  for (const auto& [node, name] : {std::pair{"budget", "b"}, {"many", "x"}, {"many", "w"}, {"one", "z"}})
    put_on(node, gpu_pod(name, 1));
  const std::vector<Candidate> candidates = {{"t4", {}},
                                             {"budget", {uid("b")}, 1},
                                             {"high", {uid("important")}},
                                             {"many", {uid("x"), uid("w")}},
                                             {"one", {uid("z")}}};
  const Json pod = gpu_pod("p", 2, "gpu-model=A100", "spec: {priority: 9}");
  EXPECT_EQ(preempt(gpu_pod("q", 2, "gpu-model=A100", "spec: {priority: 9}"), candidates), "one");
  EXPECT_EQ(preempt(pod, {candidates.begin(), candidates.begin() + 1}), "none");
  EXPECT_EQ(preempt(pod, {candidates.begin(), candidates.begin() + 3}), "high");
  EXPECT_EQ(preempt(pod, candidates), "high");
}

TEST_F(SinglePods, AVictimThatTheWatchHasYetToShowIsNotTakenUnjudged) {
  add_node("a", 2);
  const Json pod = gpu_pod("p", 2, "", "spec: {priority: 9}");
  EXPECT_EQ(preempt(pod, {{"a", {uid("victim")}}}), "none");
  put_on("a", gpu_pod("victim", 1));
  EXPECT_EQ(preempt(pod, {{"a", {uid("victim")}}}), "a");
}

TEST_F(SinglePods, PreemptionCannotTakePromisedRoom) {
  add_node("a", 2);
  put_on("a", gpu_pod("victim", 1));
  answer(gpu_pod("promised", 1));
  EXPECT_EQ(preempt(gpu_pod("p", 2, "", "spec: {priority: 9}"), {{"a", {uid("victim")}}}), "none");
}

TEST_F(SinglePods, ANodeIsLeftToEmptyOnlyForAPodThatItCouldThenTake) {
  const Json daemon = gpu_pod(
      "daemon", 0, "", "metadata: {ownerReferences: [{kind: DaemonSet, name: d, uid: d, controller: true}]}");
  for (const auto& [cores, has_daemon, expected] :
       {std::tuple{64, false, "small"}, {65, false, "large"}, {64, true, "large"}, {63, true, "small"}}) {
    configure("{}");
    add_node("large", 8);
    add_node("small", 4);
    put_on("large", gpu_pod("running", 5));
    if (has_daemon) put_on("large", daemon);
    Json whole = gpu_pod("whole", 8);
    whole.edit("spec").edit("containers").edit_items()[0].edit("resources").edit("limits").edit("cpu") =
        cores;
    put_on("elsewhere", whole);
    EXPECT_EQ(answer(gpu_pod("p", 1)), expected) << cores << " cores, " << has_daemon;
  }
}

TEST_F(SinglePods, APodWithAnUnwieldyConstraintIsPlacedButIsNotDemand) {
  add_node("a", 8);
  Json pod = gpu_pod("p", 1);
  pod.edit("spec").edit("tolerations") = Json::Array(600, yaml("{key: a, operator: Exists}"));
  EXPECT_EQ(answer(pod), "a");
  EXPECT_THAT(view().scorer.demand().shapes(), IsEmpty());
}

}  // namespace
}  // namespace rayberth
