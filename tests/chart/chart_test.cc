#include "advisor/checks.h"
#include "document/read.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

Exited render(const std::string& values, const std::string& version = "1.34.3") {
  return run({"helm", "template", "rayberth", source_path("charts/rayberth"), "-n", "ns", "--kube-version",
              version, "-f", "-"},
             values);
}

// By `kind/name`.
std::map<std::string, Json> objects(const std::string& values) {
  const Exited outcome = render(values);
  EXPECT_EQ(outcome.err, "");
  std::map<std::string, Json> all;
  for (const Json& object : must(parse_documents(outcome.out)))
    all[object["kind"].str() + '/' + object["metadata"]["name"].str()] = object;
  return all;
}

Config config_in(const std::map<std::string, Json>& all) {
  return config_of(all.at("ConfigMap/rayberth-config")["data"]["config.yaml"].str());
}

TEST(Chart, TheManifestsAreItsRenderingEveryTime) {
  const TempDir dir;
  output_of({source_path("scripts/generate-manifests"), dir.path()});
  for (const std::string& path : files_in(dir.path())) {
    EXPECT_EQ(content_of(path), content_of(source_path("manifests" + path.substr(path.rfind('/')))))
        << "run `make manifests`";
  }
  output_of({"helm", "lint", "--strict", "--kube-version", "1.34.3", source_path("charts/rayberth")});
}

TEST(Chart, AWrongValueIsNamed) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"webhook: {replica: 3}", "replica"},
      {"scheduler: {replicas: 0}", "replicas"},
      {"scheduler: {sampledPercentage: 101}", "sampledPercentage"},
      {"config: {placement: {mode: decided}}", "mode"},
      {"config: {groups: {holdSeconds: 600}}", "holdSeconds"},
      {"image: {digest: latest}", "digest"},
      {"webhook: {port: 8080}", "webhook.metricsPort"},
      {"webhook: {namespaceSelector: {team: a}}", "namespaceSelector"},
      {"scheduler: {featureGates: {DRAExtendedResource: 1}}", "DRAExtendedResource"},
      {"webhook: {certificates: {source: secret}}", "webhook.certificates."},
      {"webhook: {strictNamespaces: [ns]}", "webhook.strictNamespaces"}};
  for (const auto& [values, key] : cases)
    EXPECT_THAT(render(values), testing::FieldsAre(1, "", HasSubstr(key)));
}

TEST(Chart, ItsSchemaTakesTheDocumentedConfigurationAndEveryName) {
  const std::string page = content_of(source_path("docs/configuration.md"));
  const size_t start = page.find("```yaml\n") + 8;
  Json values;
  Json& config = values.edit("config") = yaml(page.substr(start, page.find("```", start) - start));
  config.edit("check").edit("ignore") = check_names();
  config.edit("topology").erase("preset");
  for (const Provider& provider : providers()) {
    config.edit("provider") = provider.name;
    EXPECT_EQ(config_in(objects(to_json(values))).labels.provider, &provider);
  }
}

TEST(Chart, ItsSchemaJudgesAConfigurationAsTheProgramDoes) {
  const std::vector<std::pair<std::string, bool>> cases = {
      {"", true},
      {"{provider: , placement: , topology: , queue: {minRuntime: }, drain: {signs: }}", true},
      {"{placement: {schedulerName: , gangByDefault: }, topology: {preset: oci, levels: []}}", true},
      {"{provider: GKE, placement: {mode: Advise}, check: {ignore: [Head-Runs-Tasks]}}", true},
      {"{queue: {minRuntime: 1D 12h, defaultRuntime: '1.5h '}}", true},
      {"{nodeLabels: {marketType: [{key: a, spot: [b], onDemand: []}]}}", true},
      {"{drain: {signs: [{taint: a/*, value: b}, {condition: C, message: d}, {label: e, evict: true}]}}",
       true},
      {"{groups: {readyTimeout: 'off'}, health: {signs: [{condition: C, status: 'False', severity: "
       "Warning}]}}",
       true},
      {"{groups: {readyTimeout: 1h}, drain: {signs: [{condition: C, status: false}]}}", true},
      {"{drain: {signs: [{taint: a, severity: warning}]}}", false},
      {"{health: {signs: [{label: a, status: 'False'}]}}", false},
      {"{health: {maxClosedPercent: 101}}", false},
      {"{provider: gek}", false},
      {"{topology: {preset: oci, levels: [a]}}", false},
      {"{check: {ignore: [head-runs]}}", false},
      {"{queue: {minRuntime: 5m1h}}", false},
      {"{queue: {minRuntime: 0s}}", false},
      {"{queue: {minRuntime: 90}}", false},
      {"{nodeLabels: {marketType: [{key: a, spot: []}]}}", false},
      {"{drain: {signs: [{evict: true}]}}", false},
      {"{drain: {signs: [{taint: a, label: b}]}}", false},
      {"{drain: {signs: [{taint: a, message: b}]}}", false},
      {"{drain: {signs: [{condition: A, value: b}]}}", false},
      {"{drain: {signs: [{label: a b}]}}", false}};
  for (const auto& [config, valid] : cases) {
    EXPECT_EQ(parse_config(config, "config").has_value(), valid) << config;
    const Exited outcome = render("config: " + config);
    EXPECT_EQ(outcome.status == 0, valid) << config << outcome.err;
    EXPECT_THAT(outcome.out, AllOf(Not(HasSubstr("<nil>")), Not(HasSubstr("schedulerName: \n"))));
  }
}

// For each key that the schema has, a configuration with that key alone.
Json::Array each_key_of(const Json& schema, const Json& definitions) {
  if (const std::string& ref = schema["$ref"].str(); !ref.empty())
    return each_key_of(definitions[ref.substr(ref.rfind('/') + 1)], definitions);
  if (!schema["allOf"].is_null()) {
    Json::Array configs = each_key_of(schema["allOf"].at(0), definitions);
    for (const auto& [barred, inner] : schema["allOf"].at(1)["properties"].members())
      std::erase(configs, Json(Json::Object{{barred, Json()}}));
    return configs;
  }
  Json::Array configs;
  for (const auto& [key, inner] : schema["properties"].members()) {
    configs.emplace_back(Json::Object{{key, Json()}});
    for (const Json& part : each_key_of(inner, definitions)) configs.emplace_back(Json::Object{{key, part}});
  }
  if (!schema["items"].is_null()) {
    for (const Json& item : each_key_of(schema["items"], definitions))
      configs.emplace_back(Json::Array(1, item));
  }
  return configs;
}

TEST(Chart, ItsSchemaHasNoKeyOrNameThatTheProgramLacks) {
  const Json schema = load(source_path("charts/rayberth/values.schema.json"));
  const Json::Array configs = each_key_of(schema["properties"]["config"], schema["definitions"]);
  EXPECT_THAT(configs, Contains(yaml("drain: {signs: [{taint: null}]}")));
  for (const Json& config : configs)
    EXPECT_THAT(error_of(parse_config(to_json(config), "config")), Not(HasSubstr("unknown key")));

  Strings presets;
  for (const Provider& provider : providers()) presets.push_back(provider.name);
  for (const auto& [kind, names] : {std::pair("provider", presets), {"check", check_names()}})
    EXPECT_EQ(schema["definitions"][kind]["pattern"].str(), fmt::format("(?i)^({})$", join(names, "|")));
}

TEST(Chart, EachHalfCanBeTurnedOff) {
  const auto labels_only = objects("scheduler: {enabled: false}");
  EXPECT_THAT(labels_only, Not(Contains(Key(HasSubstr("scheduler")))));
  EXPECT_FALSE(config_in(labels_only).placement.enabled);
  EXPECT_THAT(objects("webhook: {enabled: false}"), Not(Contains(Key(HasSubstr("ebhook")))));
}

TEST(Chart, TheSchedulerFollowsAManagedClustersVersion) {
  EXPECT_THAT(render("{}", "v1.33.5-eks-113cf36").out, HasSubstr("kube-scheduler:v1.33.5\""));
}

TEST(Chart, AChangeOfConfigurationRollsThePods) {
  const auto before = objects("{}");
  const auto after = objects("config: {provider: gke}");
  for (const char* name : {"Deployment/rayberth-webhook", "Deployment/rayberth-scheduler"}) {
    EXPECT_NE(before.at(name)["spec"]["template"], after.at(name)["spec"]["template"]);
  }
}

TEST(Chart, TheSampleCanBeResized) {
  const auto resized = objects("scheduler: {sampledPercentage: 20}");
  const Json profiles =
      yaml(resized.at("ConfigMap/rayberth-config")["data"]["scheduler-config.yaml"].str())["profiles"];
  EXPECT_EQ(profiles.at(0)["percentageOfNodesToScore"].integer(), 100);
  EXPECT_EQ(profiles.at(1)["percentageOfNodesToScore"].integer(), 20);
  const char* name = "Deployment/rayberth-scheduler";
  EXPECT_NE(objects("{}").at(name)["spec"]["template"], resized.at(name)["spec"]["template"]);
}

TEST(Chart, TheOptionsRender) {
  EXPECT_THAT(
      objects("{webhook: {certificates: {source: certManager}}, monitoring: {serviceMonitor: true, "
              "prometheusRule: true, dashboard: true, labels: {a: b}}}"),
      AllOf(IsSupersetOf({Key("Certificate/rayberth-webhook"), Key("Issuer/rayberth-webhook"),
                          Key("ServiceMonitor/rayberth-metrics"), Key("PrometheusRule/rayberth-alerts"),
                          Key("ConfigMap/rayberth-dashboard")}),
            Not(Contains(Key("Role/rayberth-webhook")))));
  EXPECT_THAT(render("webhook: {certificates: {source: secret, secretName: mine, caBundle: pem}}").out,
              AllOf(HasSubstr("secretName: \"mine\""), HasSubstr("caBundle: cGVt"), HasSubstr("--tls-cert")));
}

const Json& pod_in(const std::map<std::string, Json>& all, const std::string& workload) {
  return all.at(workload)["spec"]["template"];
}

TEST(Chart, PlatformValuesReachThePods) {
  const std::string values = content_of(source_path("tests/chart/platform-values.yaml"));
  const Json given = yaml(values);
  const auto all = objects(values + "monitoring: {serviceMonitor: true}");
  for (const std::string component : {"webhook", "scheduler"}) {
    const Json& pod = pod_in(all, "Deployment/rayberth-" + component);
    const Json& selector = all.at("Deployment/rayberth-" + component)["spec"]["selector"];
    EXPECT_EQ(pod["metadata"]["labels"], merged(selector["matchLabels"], yaml("team: platform")));
    EXPECT_THAT(pod["metadata"]["annotations"].string_map(),
                IsSupersetOf(given[component]["podAnnotations"].string_map()));
    EXPECT_EQ(pod["spec"]["affinity"], given[component]["affinity"]);
    EXPECT_EQ(pod["spec"]["topologySpreadConstraints"].items(),
              Json::Array(1, merged(given[component]["topologySpreadConstraints"].at(0),
                                    Json::Object{{"labelSelector", selector}})));
    const Json& security = pod["spec"]["securityContext"];
    EXPECT_EQ(merged(merged(security, yaml("runAsNonRoot: true")), given[component]["podSecurityContext"]),
              security);
    EXPECT_EQ(pod["spec"]["priorityClassName"].str(), component == "webhook" ? "rayberth" : "mine");
  }
  const Json& webhook = pod_in(all, "Deployment/rayberth-webhook");
  EXPECT_THAT(to_json(webhook),
              AllOf(HasSubstr("--listen=:10443"), HasSubstr("--metrics-listen=:10080"),
                    HasSubstr("\"rayberth@sha256:0123"), Not(HasSubstr("8443")), Not(HasSubstr("8080"))));
  EXPECT_EQ(all.at("Deployment/rayberth-webhook")["spec"]["strategy"]["rollingUpdate"]
                .require("maxSurge")
                .integer(),
            0);
  EXPECT_EQ(all.at("Service/rayberth-webhook-metrics")["spec"]["ports"].at(0)["port"].integer(), 10'080);
  EXPECT_THAT(
      to_json(pod_in(all, "Deployment/rayberth-scheduler")),
      AllOf(HasSubstr(R"("--feature-gates=ContextualLogging=false,DynamicResourceAllocation=true","--v=3"])"),
            HasSubstr("kube-scheduler@sha256:fedc")));
  for (const Json& hook : all.at("MutatingWebhookConfiguration/zz-rayberth")["webhooks"].items()) {
    Json selector = hook["namespaceSelector"];
    selector.edit("matchExpressions").edit_items().resize(2);
    EXPECT_EQ(selector, given["webhook"]["namespaceSelector"]) << hook["name"].str();
  }
}

TEST(Chart, OnOpenShiftItNamesNoUserAndElsewhereNothingRunsAsRoot) {
  EXPECT_THAT(output_of({"helm", "template", source_path("charts/rayberth"), "--kube-version", "1.34.3",
                         "--api-versions", "security.openshift.io/v1"}),
              AllOf(HasSubstr("runAsNonRoot"), Not(HasSubstr("runAsUser")), Not(HasSubstr("runAsGroup"))));
  EXPECT_THAT(render("scheduler: {podSecurityContext: {runAsUser: null}}").out, Not(HasSubstr("runAsUser")));
  EXPECT_EQ(pod_in(objects("{}"), "Deployment/rayberth-scheduler")["spec"]["securityContext"]["runAsUser"]
                .integer(),
            65'532);
  EXPECT_THAT(content_of(source_path("Dockerfile")), HasSubstr("\nUSER 65532:65532\n"));
}

TEST(Chart, NoPodNamesAPriorityClassThatIsNotThere) {
  EXPECT_THAT(render("priorityClass: {create: false}").out, Not(HasSubstr("riorityClass")));
  // This one runs after the class is deleted.
  EXPECT_TRUE(pod_in(objects("{}"), "Job/rayberth-ungate")["spec"]["priorityClassName"].is_null());
}

TEST(Chart, OnlyAHalfThatIsOnCanBeMissed) {
  const std::string rule = "PrometheusRule/rayberth-alerts";
  EXPECT_EQ(objects("monitoring: {prometheusRule: true}").at(rule)["spec"],
            load(source_path("charts/rayberth/files/alerts.yaml")));
  EXPECT_THAT(to_json(objects("{monitoring: {prometheusRule: true}, scheduler: {enabled: false}}").at(rule)),
              AllOf(HasSubstr("RayberthWebhookAbsent"), Not(HasSubstr("RayberthSchedulerAbsent"))));
}

TEST(Chart, TheAlertsFireWhenTheyShould) {
  EXPECT_THAT(output_of({"promtool", "test", "rules", source_path("tests/chart/alerts_test.yaml")}),
              HasSubstr("SUCCESS"));
}

TEST(Chart, GatesAreLiftedAfterAnUninstall) {
  const Json job = objects("{}").at("Job/rayberth-ungate");
  EXPECT_EQ(job["metadata"]["annotations"]["helm.sh/hook"].str(), "post-delete");
  EXPECT_THAT(job["spec"]["template"]["spec"]["containers"].at(0)["args"].strings(),
              ElementsAre("ungate", "--revoke"));
}

}  // namespace
}  // namespace rayberth
