#include "advisor/checks.h"
#include "document/read.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

Outcome render(const std::string& values, const std::string& version = "1.34.3") {
  return run({"helm", "template", "rayberth", source_path("charts/rayberth"), "-n", "ns", "--kube-version",
              version, "-f", "-"},
             values);
}

// By `kind/name`.
std::map<std::string, Json> objects(const std::string& values) {
  const Outcome outcome = render(values);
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
      {"config: {provider: gcp}", "provider"},
      {"config: {groups: {holdSeconds: 600}}", "holdSeconds"},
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
  const auto resized = objects("scheduler: {sampledPercentage: 5}");
  const Json profiles =
      yaml(resized.at("ConfigMap/rayberth-config")["data"]["scheduler-config.yaml"].str())["profiles"];
  EXPECT_EQ(profiles.at(0)["percentageOfNodesToScore"].integer(), 100);
  EXPECT_EQ(profiles.at(1)["percentageOfNodesToScore"].integer(), 5);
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

TEST(Chart, TheAlertsFireWhenTheyShould) {
  EXPECT_THAT(output_of({"promtool", "test", "rules", source_path("tests/chart/alerts_test.yaml")}),
              HasSubstr("SUCCESS"));
}

TEST(Chart, GatesAreLiftedAfterAnUninstall) {
  const Json job = objects("{}").at("Job/rayberth-ungate");
  EXPECT_EQ(job["metadata"]["annotations"]["helm.sh/hook"].str(), "post-delete");
  EXPECT_THAT(job["spec"]["template"]["spec"]["containers"].at(0)["args"].strings(), ElementsAre("ungate"));
}

}  // namespace
}  // namespace rayberth
