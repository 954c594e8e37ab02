// `status`, and what `explain` and `simulate` share with it, from dumps.

#include "document/read.h"
#include "extender/protocol/objects.h"
#include "extender/scheduler_metrics.h"
#include "simulate/scenario_files.h"
#include "tests/support/device_objects.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using testing::FieldsAre;

std::string example() {
  return source_path("manifests/examples/busy-cluster.yaml");
}

Exited run_on(Strings command, const Json::Array& objects) {
  command.insert(command.end(), {"-f", "-"});
  return run_rayberth(command, to_json(list_of(objects)));
}

Json json_of(const Exited& outcome) {
  EXPECT_EQ(outcome.err, "");
  return must(parse_json(outcome.out));
}

Json report_on(const Json::Array& objects) {
  return json_of(run_on({"status", "-o", "json", "--at", "2026-03-02T09:00:00Z"}, objects));
}

// Of each item, the values under these keys, with spaces between.
Strings columns(const Json& list, const Strings& keys) {
  Strings rows;
  for (const Json& item : list.items()) {
    Strings cells;
    for (const std::string& key : keys) cells.push_back(item[key].is_null() ? "-" : item[key].scalar());
    rows.push_back(join(cells, " "));
  }
  return rows;
}

Json made_at_eight(const Json& pod, const std::string& node = "") {
  return merged(
      pod,
      yaml(fmt::format(
          "{{metadata: {{creationTimestamp: '2026-03-02T08:00:00Z'}}, spec: {{nodeName: '{}'}}}}", node)));
}

std::string metrics_on(const Json::Array& objects, const Config& config = {}) {
  Scheduler scheduler(config);
  for (const Json& object : objects)
    scheduler.apply(seen(kind_named(object["kind"].str()) ? object["kind"].str() : "Node", object, config),
                    {});
  Metrics metrics;
  observe_scheduler(metrics, scheduler);
  return metrics.render();
}

TEST(Status, SaysWhoWaitsBehindWhomAndUntilWhen) {
  const Json report = json_of(run_rayberth({"status", "-f", example(), "-o", "json"}));
  const Json& queue = report["queue"];
  EXPECT_THAT(columns(queue, {"position", "namespace", "cluster", "state", "reason", "startsBy"}),
              ElementsAre("1 nlp pretrain-70b-d8bdb reserving no_domain_has_room 2026-03-02T12:05:00Z",
                          "2 search ranker-2c1a3 reserving no_domain_has_room 2026-03-02T10:30:00Z",
                          "3 vision video-diffusion waiting no_domain_has_room 2026-03-02T18:05:00Z",
                          "4 nlp lr-sweep-bdfa5 waiting behind_reservation 2026-03-02T20:10:00Z",
                          "5 vision detector-21aed waiting members_missing -",
                          "- search reindex-5432c gated gated -"));
  EXPECT_THAT(columns(queue.at(0)["blockedBy"], {"job", "gpus", "endsBy"}),
              ElementsAre("rayjob/finetune-7b 16 2026-03-02T12:00:00Z",
                          "rayjob/nightly-eval 4 2026-03-02T10:25:00Z"));
  EXPECT_THAT(columns(queue.at(0)["idleGpus"], {"gpus", "reason"}),
              ElementsAre("31 other_model", "22 scattered", "8 leaving", "8 other_domain", "16 usable"));
  // Not the job that reserves A100 nodes, though its head could go there.
  EXPECT_THAT(columns(queue.at(3)["blockedBy"], {"job"}),
              ElementsAre("rayjob/pretrain-70b", "rayjob/finetune-7b"));
  EXPECT_THAT(columns(report["domains"], {"path", "gpus", "freeGpus", "reservedGpus", "leavingGpus"}),
              ElementsAre("b1 96 34 12 8", "b1/r1 32 0 12 0", "b1/r2 32 29 0 0", "b1/r3 32 5 0 8",
                          "b2 80 15 8 0", "b2/r4 32 2 8 0", "b2/r5 32 6 0 0", "b2/r6 16 7 0 0"));
}

TEST(Status, ThePageOfDocsShowsWhatItPrints) {
  const std::string out = run_rayberth({"status", "-f", example()}).out;
  EXPECT_THAT(content_of(source_path("docs/status.md")),
              HasSubstr(out.substr(0, out.find("\nWhy does rayjob/ranker"))));
}

TEST(Status, OneNamespaceKeepsItsPlacesInTheWhole) {
  EXPECT_THAT(
      columns(json_of(run_rayberth({"status", "-f", example(), "-n", "vision", "-o", "json"}))["queue"],
              {"position"}),
      ElementsAre("3", "5"));
  EXPECT_THAT(run_rayberth({"status", "-f", example(), "-n", "vision"}).out,
              HasSubstr("Other namespaces have 4 jobs in the queue"));
  EXPECT_THAT(run_rayberth({"status", "-f", example(), "-n", "vision", "-A"}).out, HasSubstr("6 jobs wait."));
}

TEST(Status, TheOrderOfADumpsObjectsDoesNotMatter) {
  Json::Array objects = load(example())["items"].items();
  const Json forwards = report_on(objects);
  std::ranges::reverse(objects);
  EXPECT_EQ(report_on(objects), forwards);
}

TEST(Status, ThereIsALatestStartOnlyIfThoseInTheWayDeclareALimit) {
  for (const auto& [rules, expected] :
       {std::pair("max-runtime=3h", "limit 2026-03-02T11:00:00Z"), {"", "no_limit -"}}) {
    const Json job = report_on({gpu_node("a", 8), made_at_eight(gpu_pod("first", 8, rules), "a"),
                                made_at_eight(gpu_pod("next", 8))})["queue"]
                         .at(0);
    EXPECT_THAT(columns(job["blockedBy"], {"ends", "endsBy"}), ElementsAre(expected));
    EXPECT_EQ(job["startsBy"].str(), *rules == 0 ? "" : "2026-03-02T11:05:00Z");
  }
}

TEST(Status, SaysWhatIsEmptyMissingOrWrong) {
  EXPECT_THAT(run_on({"status"}, {}), FieldsAre(0, HasSubstr("The cluster is empty"), ""));
  for (const Json& object : {gpu_pod("p", 1), load(source_path("manifests/examples/tutorial/1-plain.yaml"))})
    EXPECT_THAT(run_on({"status"}, Json::Array(1, object)).out, HasSubstr("The dumps have no nodes"));
  EXPECT_THAT(run_on({"status"}, {device_node("a"), claiming(gpu_pod("p", 0), "resourceClaimName: c")}).out,
              HasSubstr("The dumps have no resourceslices"));
  EXPECT_THAT(run_on({"status"}, {device_node("a"), device_slice("a", 8), device_class(),
                                  claiming(gpu_pod("p", 0), "resourceClaimName: c")})
                  .out,
              HasSubstr("The dumps have no resourceclaims, so claimed GPUs may be shown as free"));
  EXPECT_THAT(run_on({"status"}, Json::Array(1, yaml("kind: Service"))),
              FieldsAre(2, "", HasSubstr("no Node or Pod")));
  // Flags are judged before the file is found missing.
  for (const auto& [flags, message] :
       std::vector<std::pair<Strings, std::string>>{{{"--at", "noon"}, "\"noon\" is not a time"},
                                                    {{"--watch"}, "excludes"},
                                                    {{"--serve", "0.0.0.0:8080"}, "not a loopback address"},
                                                    {{"--serve", ":8080"}, "not a loopback address"},
                                                    {{"-n", "a/b"}, "not a namespace's name"}}) {
    Strings command = {"status", "-f", "absent"};
    command.insert(command.end(), flags.begin(), flags.end());
    EXPECT_THAT(run_rayberth(command), FieldsAre(2, "", HasSubstr(message)));
  }
}

TEST(Status, ASlipInADumpIsReadRightOrNamed) {
  const std::string clean = content_of(example());
  const auto with_slip = [&](const char* right, const char* wrong) {
    std::string dump = clean;
    return dump.replace(dump.find(right), std::string_view(right).size(), wrong);
  };
  const auto status = [](const std::string& dump) { return run_rayberth({"status", "-f", "-"}, dump); };
  EXPECT_EQ(status(with_slip("2026-03-02T08:00:00Z", "2026-03-02 09:00:00+01:00")).out, status(clean).out);
  for (const auto& [right, wrong, message] :
       {std::tuple("2026-03-02T08:00:00Z", "2026-03-02 08:00",
                   "creationTimestamp: \"2026-03-02 08:00\" is not a time"),
        {"kind: Pod", "kind: pod", "did you mean Pod?"},
        {"kind: Node", "kind: Node.", "did you mean Node?"},
        {"kind: List", "kind: list", "did you mean List?"}}) {
    EXPECT_THAT(status(with_slip(right, wrong)), FieldsAre(2, "", HasSubstr(message))) << wrong;
    EXPECT_THAT(run_rayberth({"simulate", "-f", "-"}, with_slip(right, wrong)).err, HasSubstr(message));
  }
}

TEST(Status, ADumpInJsonReadsTheSameInEveryForm) {
  const Json::Array objects = load(example())["items"].items();
  const auto status = [](const std::string& dump) {
    return json_of(run_rayberth({"status", "-f", "-", "-o", "json"}, dump));
  };
  const std::string list = to_pretty_json(list_of(objects));
  std::string one_by_one;
  std::string with_markers;
  std::map<std::string, Json> by_kind;  // As the API server sends them.
  for (Json object : objects) {
    one_by_one += to_json(object) + "\n";
    with_markers += to_json(object) + "\n---\n";
    const std::string kind = object["kind"].str() + "List";
    object.erase("kind");
    by_kind[kind].edit("items").edit_items().push_back(object);
    by_kind[kind].edit("kind") = kind;
  }
  std::string typed_lists;
  for (const auto& [kind, typed] : by_kind) typed_lists += to_json(typed);
  std::string utf16 = "\xFF\xFE";
  for (const char c : list) utf16 += {c, '\0'};

  const Json clean = status(content_of(example()));
  for (const std::string& dump :
       {list, one_by_one, with_markers, typed_lists, utf16, "\xEF\xBB\xBF" + list, list + "# the end\n",
        to_json(objects), to_json(list_of(Json::Array(1, list_of(objects))))}) {
    EXPECT_EQ(status(dump), clean) << dump.substr(0, 80);
  }
}

TEST(Status, AMistakeInAJsonDumpIsGivenItsPlace) {
  const Json bad = merged(gpu_pod("p", 1), yaml("spec: {priority: '0'}"));
  const std::string list = to_pretty_json(list_of({gpu_node("a", 8), gpu_pod("q", 1)}));
  for (const auto& [dump, message] : std::vector<std::pair<std::string, std::string>>{
           {to_json(list_of({gpu_node("a", 8), bad})), R"(Pod "default/p": spec.priority: expected)"},
           {to_json(bad), R"(Pod "default/p": spec.priority: expected)"},
           {list.substr(0, list.size() / 2), "it ends early"},
           {"{\n\"kind\": \"List\"\n\"items\": []}", "standard input:3: invalid JSON"}}) {
    EXPECT_THAT(run_rayberth({"status", "-f", "-"}, dump), FieldsAre(2, "", HasSubstr(message)));
  }
}

TEST(Status, NamesCannotSteerATerminal) {
  Json pod = gpu_pod("p", 16);
  pod.edit("metadata").edit("name") = "a\x1b[2Jb\xc2\x9b";
  EXPECT_THAT(run_on({"status"}, {gpu_node("a", 8), pod}).out, HasSubstr("pod/a [2Jb  "));
}

TEST(Status, ExplainTakesAJobByAnyOfItsNames) {
  for (const Strings& target : {Strings{"rayjob/pretrain-70b"},
                                {"rayjobs.ray.io", "pretrain-70b"},
                                {"pretrain-70b"},
                                {"nlp/pretrain-70b"},
                                {"raycluster/pretrain-70b-d8bdb"},
                                {"pod/pretrain-70b-d8bdb-head"}}) {
    Strings command = {"explain", "-f", example(), "-o", "json"};
    command.insert(command.end(), target.begin(), target.end());
    EXPECT_THAT(
        columns(Json::Array(1, json_of(run_rayberth(command))), {"job", "verdict", "position", "startsBy"}),
        ElementsAre("rayjob/pretrain-70b waits 1 2026-03-02T12:05:00Z"))
        << target[0];
  }
  const auto explain = [](const char* target) { return run_rayberth({"explain", "-f", example(), target}); };
  EXPECT_THAT(explain("rayservice/chat"), FieldsAre(0, HasSubstr("runs on cpu-01, h100-05"), ""));
  EXPECT_THAT(explain("rayjob/chat"), FieldsAre(2, "", HasSubstr("there is no rayjob \"chat\"")));
  EXPECT_THAT(explain("reindex").out,
              HasSubstr("waits: held back by the scheduling gate kueue.x-k8s.io/admission"));
  // The A100 nodes are free sooner, and are none of its business.
  EXPECT_THAT(explain("lr-sweep").out, HasSubstr("declare a rayberth.io/max-runtime below 140m"));
}

TEST(Status, ANodeThatIsLeavingTakesNoPodThatToleratesEverything) {
  const Json::Array objects = {
      merged(gpu_node("a", 8), yaml("spec: {taints: [{key: karpenter.sh/disrupted, effect: NoSchedule}]}")),
      gpu_pod("any", 1, "", "spec: {tolerations: [{operator: Exists}]}"), gpu_pod("plain", 1)};
  EXPECT_THAT(columns(report_on(objects)["nodes"], {"leaving", "leavingGpus", "freeGpus"}),
              ElementsAre("taint karpenter.sh/disrupted 8 0"));
  for (const char* pod : {"any", "plain"})
    EXPECT_THAT(columns(json_of(run_on({"explain", pod, "-o", "json"}, objects))["excluded"], {"reason"}),
                ElementsAre("leaving"));
  EXPECT_THAT(metrics_on(objects),
              HasSubstr(R"(rayberth_largest_gang_gpus{model="unknown",within="node"} 0)"));
  const TempDir dir;
  EXPECT_THAT(must(load_scenario({dir.write("dump", to_json(list_of(objects)))}, {})).nodes, IsEmpty());
}

TEST(Status, TheDomainMetricsAreBounded) {
  Json::Array nodes = {gpu_node("loose", 2)};
  for (int i = 0; i < 300; ++i)
    nodes.push_back(gpu_node(fmt::format("n{}", i), 8, fmt::format("rack=r{:03}", i)));
  const std::string metrics = metrics_on(nodes, config_of("topology: {levels: [rack]}"));
  EXPECT_THAT(split(metrics, '\n'), Contains(testing::StartsWith("rayberth_domain_gpus_free{")).Times(257));
  EXPECT_THAT(metrics, AllOf(HasSubstr(R"x(rayberth_domain_gpus_free{domain="(other)",level="rack"} 360)x"),
                             HasSubstr(R"x(rayberth_domain_gpus_free{domain="(none)",level="rack"} 2)x")));
}

enum class Way : uint8_t { kPlugin, kClaims, kExtended };

// Two nodes of 8 H100, with 6 and 5 taken. `large` asks for 4, and `small` for 2.
Json::Array cluster_by(Way way) {
  Json::Array objects;
  if (way != Way::kPlugin) {
    objects = {device_class(kGpuDriver, "gpu",
                            way == Way::kExtended ? "spec: {extendedResourceName: nvidia.com/gpu}" : "{}"),
               claim_template("gpus-4", 4), claim_template("gpus-2", 2)};
  }
  for (const auto& [node, gpus, limit] : {std::tuple("a", 6, "2h"), {"b", 5, "3h"}}) {
    const std::string name = fmt::format("on-{}", node);
    const Json pod = made_at_eight(gpu_pod(name, gpus, fmt::format("max-runtime={}", limit)), node);
    objects.push_back(way == Way::kClaims ? claiming(pod, "resourceClaimName: " + name) : pod);
    if (way == Way::kPlugin) {
      objects.push_back(gpu_node(node, 8, "nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3"));
    } else {
      Json claim = allocated(device_claim(name, gpus), node, 0, gpus);
      claim.edit("metadata").edit("ownerReferences") =
          yaml(fmt::format("[{{kind: Pod, name: {0}, uid: default/{0}, controller: true}}]", name));
      objects.insert(objects.end(), {device_node(node), device_slice(node, 8), claim});
    }
  }
  for (const auto& [name, gpus] : {std::pair("large", 4), {"small", 2}}) {
    const Json pod = made_at_eight(gpu_pod(name, gpus, "gpu-model=H100;gpu-memory=80Gi"));
    objects.push_back(
        way == Way::kClaims ? claiming(pod, fmt::format("resourceClaimTemplateName: gpus-{}", gpus)) : pod);
  }
  return objects;
}

TEST(StatusOfDevices, PluginsClaimsAndExtendedResourcesLookAlike) {
  const Json expected = report_on(cluster_by(Way::kPlugin));
  EXPECT_THAT(columns(expected["models"], {"model", "gpus", "usedGpus"}), ElementsAre("H100 16 11"));
  EXPECT_THAT(columns(expected["queue"], {"job", "needs", "state", "startsBy"}),
              ElementsAre("pod/large 4 H100 reserving 2026-03-02T10:05:00Z",
                          "pod/small 2 H100 starting 2026-03-02T09:00:00Z"));
  const std::string simulated = run_on({"simulate", "--seeds", "1"}, cluster_by(Way::kPlugin)).out;
  EXPECT_THAT(simulated, HasSubstr("16 GPUs"));
  for (const Way way : {Way::kPlugin, Way::kClaims, Way::kExtended}) {
    SCOPED_TRACE(static_cast<int>(way));
    Json::Array objects = cluster_by(way);
    EXPECT_EQ(report_on(objects), expected);
    EXPECT_EQ(run_on({"simulate", "--seeds", "1"}, objects).out, simulated);
    EXPECT_THAT(run_on({"explain", "small"}, objects), FieldsAre(0, HasSubstr("would go to"), ""));
    const auto [status, out, error] = run_on({"explain", "large"}, objects);
    EXPECT_EQ(status, 1) << error;
    EXPECT_THAT(out, AllOf(HasSubstr("pod/on-b in default  5 GPUs on b"), Not(HasSubstr("claims."))));
    EXPECT_THAT(split(metrics_on(objects), '\n'),
                IsSupersetOf({R"(rayberth_gpus_allocatable{model="H100"} 16)",
                              R"(rayberth_gpus_free{model="H100"} 5)",
                              R"(rayberth_largest_gang_gpus{model="H100",within="node"} 3)"}));
    std::ranges::reverse(objects);
    EXPECT_EQ(report_on(objects), expected);
  }
}

TEST(StatusOfDevices, AClaimCannotHaveAPluginsGpusAndASharedOneCountsOnce) {
  Json::Array objects = {gpu_node("plugin", 8, "nvidia.com/gpu.product=NVIDIA-L4"),
                         device_node("a"),
                         device_slice("a", 8),
                         device_class(kGpuDriver, "gpu", "spec: {extendedResourceName: nvidia.com/gpu}"),
                         allocated(device_claim("shared", 6), "a", 0, 6),
                         claim_template("four", 4),
                         claiming(gpu_pod("waits", 0), "resourceClaimTemplateName: four")};
  for (const char* name : {"one", "two"})
    objects.push_back(claiming(made_at_eight(gpu_pod(name, 0), "a"), "resourceClaimName: shared"));
  const Json report = report_on(objects);
  EXPECT_THAT(columns(report["running"], {"job", "gpus"}), ElementsAre("resourceclaim/shared 6"));
  EXPECT_EQ(report["queue"].at(0)["needs"].str(), "4 H100");
  EXPECT_THAT(columns(report["queue"].at(0)["idleGpus"], {"gpus", "reason"}),
              ElementsAre("8 other_kind", "2 scattered"));
  EXPECT_THAT(run_on({"explain", "waits"}, objects).out,
              HasSubstr("too little free devices of class gpu.nvidia.com  a, plugin"));
  EXPECT_THAT(run_on({"simulate", "--seeds", "1"}, objects).out, HasSubstr("10 GPUs"));
}

TEST(StatusOfDevices, ASecondNameForTheSameDevicesCountsWhereverItsClassStands) {
  Json pod = made_at_eight(gpu_pod("p", 0), "a");
  pod.edit("spec").edit("containers").edit_items()[0].edit("resources") =
      yaml("limits: {example.com/card: 3}");
  const Json report =
      report_on({pod, device_node("a"), device_slice("a", 8),
                 device_class(kGpuDriver, "gpu", "spec: {extendedResourceName: nvidia.com/gpu}"),
                 device_class(kGpuDriver, "gpu",
                              "{metadata: {name: cards}, spec: {extendedResourceName: example.com/card}}")});
  EXPECT_EQ(report["total"]["usedGpus"].integer(), 3);
}

}  // namespace
}  // namespace rayberth
