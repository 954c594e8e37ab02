#include "advisor/checks.h"

#include <set>

#include "advisor/group_labels.h"
#include "advisor/wrapped_specs.h"
#include "document/read.h"
#include "tests/advisor/cases.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

// Each finding as `rule: problem. consequence. fix`.
Strings findings(const Json& cluster, const Config& config = {}) {
  Strings texts;
  for (const Finding& found : check_manifest(decode_ray_manifest("RayCluster", cluster), config)) {
    texts.push_back(fmt::format("{}: {}. {}. {}", found.rule, found.problem, found.consequence, found.fix));
  }
  return texts;
}

// KubeRay's rules for the fields that fixes touch, written apart from the rules under test.
Strings rejections_by_kuberay(const Json& spec) {
  Strings reasons;
  const bool autoscaling = spec["enableInTreeAutoscaling"].boolean();
  const bool is_v2 = spec["autoscalerOptions"]["version"].str() == "v2";
  Json::Array groups = spec["workerGroupSpecs"].items();
  groups.push_back(spec["headGroupSpec"]);
  const auto require = [&](bool holds, const char* reason) {
    if (!holds) reasons.emplace_back(reason);
  };
  for (const Json& group : groups) {
    const StringMap parameters = group["rayStartParams"].string_map();
    for (const char* key : {"num-cpus", "num-gpus", "memory", "resources"})
      require(group["resources"].string_map().empty() || value_of(parameters, key).empty(),
              "resources in both");
    require(!parameters.contains("labels"), "labels in rayStartParams");
    for (const auto& [key, value] : group["labels"].string_map()) {
      require(is_label_key(key) && is_label_value(value), "label syntax");
      for (const Json& reference : group["labelRefs"].items())
        require(
            reference["name"].is_null() ? !to_json(reference).contains(key) : reference["name"].str() != key,
            "label in both");
    }
    require(group["minReplicas"].integer() <= group["maxReplicas"].integer(INT32_MAX), "minReplicas");
    require(!autoscaling || !group["suspend"].boolean(), "suspend");
    require(is_v2 || group["idleTimeoutSeconds"].is_null(), "idleTimeoutSeconds");
    require(
        !autoscaling || !is_v2 || has(Strings{"", "Never"}, group["template"]["spec"]["restartPolicy"].str()),
        "restartPolicy");
  }
  return reasons;
}

// Each fix ends its finding and causes none, and the fixes together leave a manifest that KubeRay accepts.
void expect_fixes_to_work(const Json& object, const std::function<std::vector<Finding>(const Json&)>& check,
                          const std::function<Json(const Json&)>& spec_of) {
  const std::vector<Finding> before = check(object);
  for (const Finding& finding : before) {
    for (const Fix& fix : finding.fixes) {
      SCOPED_TRACE(finding.summary());
      Json fixed = object;
      apply_fix(fix, fixed);
      std::vector<Finding> after = check(fixed);
      for (const Finding& left : after) {
        EXPECT_NE(left.problem + left.group, finding.problem + finding.group);
        EXPECT_GT(std::ranges::count(before, left.problem, &Finding::problem), 0) << left.summary();
      }
      for (size_t step = 1; step < before.size() && !after.empty(); ++step, after = check(fixed))
        apply_fix(after[0].fixes.at(0), fixed);
      EXPECT_TRUE(after.empty()) << after[0].summary();
      EXPECT_THAT(rejections_by_kuberay(spec_of(fixed)), IsEmpty());
    }
  }
}

// The same for the one cluster in a file.
void expect_fixes_to_work(const Json& object) {
  const auto read = [](const Json& root) { return SpecFinder().find(root["kind"].str(), root).at(0).read(); };
  expect_fixes_to_work(
      object, [&](const Json& root) { return check_manifest(read(root), {}); },
      [&](const Json& root) { return *read(root).spec; });
}

// Each as `rule name/group`.
Strings printed_for(const std::string& path, std::string_view input = "") {
  const Exited outcome = run_rayberth({"check", "-f", path, "-o", "json"}, input);
  if (outcome.status > 1) return {outcome.err};
  Strings found;
  const Json report = must(parse_json(outcome.out));
  for (const Json& finding : report["findings"].items())
    found.push_back(
        fmt::format("{} {}/{}", finding["rule"].str(), finding["name"].str(), finding["group"].str()));
  return found;
}

TEST(Checks, EachCaseGivesItsFindingsAndEveryFixWorks) {
  std::set<std::string> rules;
  for (const AdvisorCase& one : advisor_cases()) {
    SCOPED_TRACE(one.name);
    Strings summaries;
    for (const Finding& finding : one.check(one.cluster)) {
      summaries.push_back(finding.summary());
      rules.emplace(finding.rule);
    }
    std::vector<testing::Matcher<std::string>> expected;
    for (const std::string& text : one.finds) {
      const size_t space = text.find(' ');
      expected.emplace_back(
          AllOf(testing::StartsWith('[' + text.substr(0, space) + ']'), HasSubstr(text.substr(space + 1))));
    }
    EXPECT_THAT(summaries, testing::UnorderedElementsAreArray(expected));
    expect_fixes_to_work(
        one.cluster, [&](const Json& object) { return one.check(object); },
        [](const Json& object) { return object["spec"]; });
  }
  EXPECT_THAT(rules, testing::UnorderedElementsAreArray(check_names())) << "every rule needs a case";
}

// A fix has to work beside other mistakes too.
TEST(Checks, FixesWorkWhereTwoCasesMeet) {
  const std::vector<AdvisorCase> cases = advisor_cases();
  for (size_t i = 0; i < cases.size(); ++i) {
    for (const size_t stride : {7, 31}) {
      const AdvisorCase& one = cases[i];
      const AdvisorCase& other = cases[(i + stride) % cases.size()];
      SCOPED_TRACE(one.name + ", with " + other.name);
      Json cluster = one.cluster;
      if (cluster["kind"].str() != "RayCluster" || cluster["spec"]["workerGroupSpecs"].is_null()) continue;
      worker_of(cluster) = merged(other.cluster["spec"]["workerGroupSpecs"].at(0), worker_of(cluster));
      EXPECT_THAT(one.check(one.mended(cluster)), IsEmpty());
      EXPECT_THAT(rejections_by_kuberay(one.mended(cluster)["spec"]), IsEmpty());
    }
  }
}

TEST(Checks, TheExamplesAreQuiet) {
  for (const char* name : {"raycluster", "whole-cluster"})
    EXPECT_THAT(printed_for(source_path(fmt::format("manifests/examples/{}.yaml", name))), IsEmpty());
}

TEST(Checks, AGroupIsNotGivenALabelThatItsLabelRefsName) {
  const Json cluster =
      cluster_with({merged(on_market("spot"), yaml("labelRefs: [{name: ray.io/market-type}]"))}, kOptIn);
  const RayManifest manifest = decode_ray_manifest("RayCluster", cluster);
  EXPECT_THAT(labels_after_admission(manifest, manifest.groups[1], {}), IsEmpty());
}

TEST(Checks, ASpecIsFoundInsideWhateverWrapsIt) {
  const Json cluster = cluster_with({worker_spec("labels: {ray.io/zone: a}")});
  std::string indented = "    " + to_yaml(cluster);
  for (size_t at = indented.find('\n'); at + 1 < indented.size(); at = indented.find('\n', at + 1))
    indented.insert(at + 1, "    ");
  const std::string spec = to_json(cluster["spec"]);
  for (const auto& [text, name] : std::vector<std::pair<std::string, std::string>>{
           {"kind: RayCronJob\nmetadata: {name: outer}\nspec: {jobTemplate: {rayClusterSpec: " + spec + "}}",
            "outer"},
           {"kind: AppWrapper\nmetadata: {name: outer}\nspec: {components: [{}, {template: " +
                to_json(cluster) + "}]}",
            "demo"},
           {"kind: Workflow\nmetadata: {name: outer}\nspec:\n  manifest: |\n" + indented, "demo"}}) {
    EXPECT_THAT(printed_for("-", text), ElementsAre("label-key " + name + "/main"));
    const auto line = std::ranges::count(text.substr(0, text.find("ray.io/zone")), '\n') + 1;
    EXPECT_THAT(run_rayberth({"check", "-f", "-"}, text).out, HasSubstr(fmt::format("input:{}: ", line)));
    EXPECT_THAT(run_rayberth({"fit", "-f", "-", "--needs", "CPU=1"}, text).out,
                HasSubstr("4 run at once now"));
    EXPECT_EQ(yaml(run_rayberth({"mutate", "-f", "-"}, text).out), yaml(text));
  }
  Json applied =
      yaml("{kind: RayCronJob, metadata: {name: a}, spec: {jobTemplate: {rayClusterSpec: " + spec + "}}}");
  applied.edit("metadata").edit("annotations").edit("last-applied") = to_json(applied);
  EXPECT_THAT(printed_for("-", to_json(applied)), ElementsAre("label-key a/main"));
  expect_fixes_to_work(applied);
}

TEST(Checks, HelmInputGetsTheCommandThatRendersIt) {
  for (const char* text :
       {"head: {rayStartParams: {num-cpus: '0'}}\n", "apiVersion: v2\nname: ray\nversion: 1.0.0\n",
        "kind: RayCluster\nmetadata:\n  name: {{ include \"name\" . }}\n",
        "{{- if .Values.on }}\nkind: RayCluster\n{{- end }}\n",
        "kind: RayCluster\nmetadata: {name: '{{ .Release.Name }}'}\n",
        "kind: RayCluster\nmetadata:\n  name: {{ template \"name\" . }}\n", "head: {}\n---\nworker: {}\n",
        "kind: HelmRelease\nspec: {values: {head: {}}}\n"}) {
    EXPECT_THAT(printed_for("-", text), ElementsAre(HasSubstr("pipe `helm template`"))) << text;
  }
  EXPECT_THAT(printed_for(source_path("charts/rayberth")), ElementsAre(HasSubstr("pipe `helm template`")));
  EXPECT_THAT(printed_for("-", "kind: ConfigMap\ndata: {a: '{{ .Values.a }}'}\n---\n" +
                                   to_yaml(cluster_with({worker_spec("{}")}))),
              IsEmpty());
}

TEST(Checks, AMistypedKindIsNotTakenForAWrapper) {
  for (const char* kind : {"raycluster", "RayCluster.", "RayClusters", "ＲayCluster"}) {
    const Json object = merged(cluster_with({}), Json::Object{{"kind", kind}});
    EXPECT_THAT(printed_for("-", to_json(object)), ElementsAre(HasSubstr("did you mean RayCluster?")))
        << kind;
  }
  EXPECT_THAT(run_rayberth({"mutate", "-f", "-"}, "{apiVersion: v1, kind: pod}").err,
              HasSubstr("did you mean Pod?"));
  EXPECT_THAT(printed_for("-", "apiVersion: ray.io/v1\nspec: {}"),
              ElementsAre(testing::EndsWith("the key kind is missing\n")));
}

TEST(Checks, TheJsonReportKeepsItsKeysAndRules) {
  const Exited outcome = run_rayberth({"check", "-f", "-", "-o", "json"},
                                      to_json(cluster_with({worker_spec("resources: {CPU: '9'}")})));
  const Json report = must(parse_json(outcome.out));
  Strings keys;
  for (const Json::Member& member : report["findings"].at(0).members()) keys.push_back(member.key);
  EXPECT_THAT(keys,
              ElementsAre("rule", "file", "line", "kind", "name", "group", "problem", "consequence", "fix"));
  EXPECT_THAT(check_names(),
              IsSupersetOf({"head-runs-tasks", "gpus-undeclared", "gpus-above-limit", "cpus-above-limit",
                            "mig-not-counted", "resource-name", "resources-quoting", "start-params-labels",
                            "label-key", "label-value", "label-contradiction", "autoscaler-labels-skipped",
                            "bad-annotation"}));
}

TEST(Checks, EachPublicReportGivesItsRightResult) {
  for (const auto& [name, expected] :
       std::map<std::string, Strings>{{"resources-twice", {"resources-twice twice/tagged"}},
                                      {"resources-twice-advice", {}},
                                      {"head-fix-harms", {}},
                                      {"resources-unquoted", {"start-value encoders/enc"}},
                                      {"autoscaler-no-cpu", {"autoscaler-no-cpu bare/extra"}},
                                      {"accelerator-not-counted", {"accelerator-not-counted inferentia/inf"}},
                                      {"never-scales", {"never-scales asleep/gpus"}},
                                      {"own-ray-start", {}},
                                      {"sidecar-first", {"sidecar-first logs-first/w"}},
                                      {"other-gpu-names", {}},
                                      {"other-kinds", {"gpus-above-limit nightly/w"}}}) {
    const std::string path = source_path("tests/data/reports/" + name + ".yaml");
    EXPECT_EQ(printed_for(path), expected);
    expect_fixes_to_work(load(path));
  }
  EXPECT_THAT(printed_for(source_path("tests/data/reports/helm-input.yaml")),
              ElementsAre(HasSubstr("pipe `helm template`")));
}

TEST(Checks, ARuleCanBeSilencedByName) {
  const Json cluster = cluster_with({worker_spec("labels: {ray.io/zone: a}")});
  EXPECT_THAT(findings(cluster, config_of("check: {ignore: [label-key]}")), IsEmpty());
  EXPECT_THAT(
      findings(merged(
          cluster, yaml("metadata: {annotations: {rayberth.io/ignore-checks: 'label-value, label-key'}}"))),
      IsEmpty());
  EXPECT_THAT(
      findings(merged(cluster, yaml("metadata: {annotations: {rayberth.io/ignore-checks: label-kye}}"))),
      Contains(HasSubstr("did you mean label-key?")));
  EXPECT_THAT(run_rayberth({"check", "-f", "-", "--ignore", "label-key"}, to_yaml(cluster)),
              testing::FieldsAre(0, "", ""));
}

TEST(Checks, TheCommandGivesFileAndLineInEachKind) {
  const TempDir dir;
  for (const auto& [kind, field] :
       {std::pair{"RayJob", "rayClusterSpec"}, {"RayService", "rayClusterConfig"}}) {
    Json object = Json::Object{{"kind", kind}};
    object.edit("spec").edit(field) = cluster_with(
        {worker_spec("template: {metadata: {annotations: {rayberth.io/gnag: 'true'}}}")})["spec"];
    const std::string text = "kind: ConfigMap\n---\n" + to_yaml(object);
    const auto line = std::ranges::count(text.substr(0, text.find("gnag")), '\n') + 1;
    EXPECT_THAT(run_rayberth({"check", "-f", dir.write("a.yaml", text)}),
                testing::FieldsAre(1, HasSubstr(fmt::format("a.yaml:{}: [bad-annotation]", line)), ""));
  }
  EXPECT_THAT(run_rayberth({"check", "-f", "-"}, "kind: ConfigMap"),
              testing::FieldsAre(2, "", HasSubstr("no RayCluster, RayJob or RayService")));
  EXPECT_THAT(
      run_rayberth({"check", "-f", "-"}, "kind: RayCluster\nspec:\n  headGroupSpec: {}\n"),
      testing::FieldsAre(2, "", HasSubstr("input:3: spec.headGroupSpec: the key template is missing")));
}

TEST(Checks, KubeRaysSamplesHaveOnlyTheirRealFindings) {
  if (shared_data("").empty()) GTEST_SKIP() << kNoSharedData;
  Strings found;
  for (const std::string& path : files_in(shared_data("kuberay/samples"))) {
    std::ranges::move(printed_for(path), std::back_inserter(found));
    expect_fixes_to_work(load(path));
    EXPECT_EQ(must(parse_documents(output_of({rayberth_binary(), "mutate", "-f", path}))),
              must(parse_documents(content_of(path))))
        << path;
  }
  EXPECT_THAT(found, UnorderedElementsAre("label-key ray-label-cluster/headgroup",
                                          "label-contradiction ray-label-cluster/accelerator-group",
                                          "label-key ray-label-cluster/accelerator-group",
                                          "gpus-above-limit ray-label-cluster/accelerator-group",
                                          "head-runs-tasks raycluster-sample/headgroup"));
}

TEST(Checks, ARayCronJobsAnnotationsAreReportedWithWhereToPutThem) {
  EXPECT_THAT(run_rayberth({"check", "-f", source_path("tests/data/dumps/cron-annotations.yaml")}),
              testing::FieldsAre(1,
                                 AllOf(HasSubstr("KubeRay copies none"),
                                       HasSubstr("set rayberth.io/max-runtime: \"1h\" in group w")),
                                 ""));
}

TEST(Checks, AMoveThatWouldFailItsRayJobIsAFinding) {
  const Json job = merged(load(source_path("tests/data/dumps/move-kills-sidecar-job.yaml")),
                          yaml("metadata: {annotations: {rayberth.io/requeue: 'false'}}"));
  for (const auto& [spec, status] : {std::pair{"{}", 1},
                                     {"{backoffLimit: 2}", 1},
                                     {"{submissionMode: HTTPMode, backoffLimit: 2}", 1},
                                     {"{submissionMode: null}", 1},
                                     {"{submissionMode: K8sJobMode, backoffLimit: 2}", 0}}) {
    const Exited outcome =
        run_rayberth({"check", "-f", "-"}, to_json(merged(job, Json::Object{{"spec", yaml(spec)}})));
    EXPECT_EQ(outcome.status, status) << spec;
    EXPECT_EQ(outcome.out.contains("move-fails-job"), status == 1) << outcome.out;
  }
}

}  // namespace
}  // namespace rayberth
