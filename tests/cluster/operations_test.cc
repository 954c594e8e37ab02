// Certificates, rights and monitoring, with the real API server and Prometheus.

#include <regex>

#include "runtime/base64.h"
#include "tests/support/cluster_fixture.h"
#include "tests/support/gpu_objects.h"

namespace rayberth {
namespace {

constexpr const char* kSecret = "/api/v1/namespaces/default/secrets/rayberth-webhook-tls";
constexpr const char* kOurRegistration =
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/zz-rayberth";

using OperationsTest = ClusterFixture;

TEST_F(OperationsTest, ReplicasAgreeOnCertificatesAndReplaceThemWithNoFailedCall) {
  const Strings arguments = {"--kubeconfig", plane().file("kubeconfig"), "--cert-host", "127.0.0.1"};
  Server first("webhook", arguments);
  Server second("webhook", arguments);
  first.start(false);
  second.start(false);
  EXPECT_EQ(ask(first.metrics_port(), "GET", "/readyz").status, 503);
  register_webhook(plane(), first);

  // The bundle is read before each handshake, as by an API server that has just started.
  const TempDir dir;
  const auto both_trusted = [&] {
    const std::string bundle = dir.write(
        "bundle",
        *from_base64(plane().get(kOurRegistration)["webhooks"].at(0)["clientConfig"]["caBundle"].str()));
    return Wire::connect(first.port())->start_tls_client(bundle) &&
           Wire::connect(second.port())->start_tls_client(bundle);
  };
  const auto renewals = [](const Server& server) {
    return split(std::regex_replace(server.process().err(), std::regex("serving a new"), "|"), '|').size() -
           1;
  };
  ASSERT_TRUE(eventually(both_trusted));
  for (const size_t round : {2, 3}) {
    if (round == 2)
      plane().patch(kSecret,
                    yaml("{metadata: {labels: {owner: helm}}, data: {ca.key: anVuaw==, tls.crt: ''}}"));
    if (round == 3) plane().remove(kSecret);
    EXPECT_TRUE(eventually([&] {
      EXPECT_TRUE(both_trusted());
      EXPECT_EQ(plane().try_create(gpu_pod("p", 0, "pack=true"), "?dryRun=All").status, 201);
      return HasFailure() || (renewals(first) == round && renewals(second) == round);
    }));
  }
  EXPECT_TRUE(both_trusted());
  EXPECT_EQ(plane().get(kSecret)["metadata"]["labels"], yaml("owner: helm"));
  unregister_webhook(plane());
}

TEST_F(OperationsTest, TheManifestsRightsAreEnoughAndAMissingOneIsNamed) {
  const Exited applied = plane().kubectl({"apply", "-k", source_path("manifests")});
  ASSERT_THAT(applied, testing::FieldsAre(0, testing::_, ""));
  Server extender("extender", {"--kubeconfig", plane().kubeconfig_of("rayberth-scheduler")});
  extender.start();
  Server webhook("webhook", webhook_arguments(plane(), plane().kubeconfig_of("rayberth-webhook")));
  webhook.start();

  plane().patch(
      "/apis/rbac.authorization.k8s.io/v1/clusterroles/rayberth-webhook",
      yaml("rules: [{apiGroups: [''], resources: [pods, events], verbs: [get, list, watch, create]}]"));
  webhook.start(false);
  EXPECT_TRUE(eventually([&] {
    const std::string answer = ask(webhook.metrics_port(), "GET", "/readyz").body;
    return answer.contains("patch pods") && answer.contains("list nodes");
  }));
  EXPECT_THAT(webhook.process().err(), HasSubstr("patch pods"));
  unregister_webhook(plane());
}

Strings expressions() {
  Strings all;
  const Json dashboard = load(source_path("charts/rayberth/files/dashboard.json"));
  for (const Json& panel : dashboard["panels"].items()) {
    for (const Json& target : panel["targets"].items())
      all.push_back(std::regex_replace(target["expr"].str(), std::regex(R"(\$__rate_interval)"), "1m"));
  }
  const Json alerts = load(source_path("charts/rayberth/files/alerts.yaml"));
  for (const Json& rule : alerts["groups"].at(0)["rules"].items()) all.push_back(rule["expr"].str());
  return all;
}

TEST_F(OperationsTest, PrometheusScrapesBothServersAndEveryExpressionHasItsMetrics) {
  plane().create(gpu_node("a", 8));
  plane().create(gpu_pod("of-a-tenant", 1, "", "spec: {nodeName: a}"));
  Server webhook("webhook", webhook_arguments(plane()));
  Server extender("extender", {"--kubeconfig", plane().file("kubeconfig")});
  webhook.start();
  extender.start();
  const TempDir dir;
  const std::string url = fmt::format("127.0.0.1:{}", free_port());
  const std::string config = fmt::format(
      "scrape_configs: [{{job_name: r, scrape_interval: 1s, static_configs: [{{targets: ['127.0.0.1:{}', "
      "'127.0.0.1:{}']}}]}}]",
      webhook.metrics_port(), extender.metrics_port());
  const Process prometheus({"prometheus", "--config.file", dir.write("config", config), "--storage.tsdb.path",
                            dir.path("data"), "--web.listen-address", url});
  const auto query = [&](const std::string& expression) {
    return run({"promtool", "query", "instant", "http://" + url, expression});
  };
  ASSERT_TRUE(eventually([&] { return query("sum(up)").out.contains("=> 2 "); })) << prometheus.err();

  const std::regex name("rayberth_[a-z_]+");
  for (const std::string& expression : expressions()) {
    EXPECT_EQ(query(expression).status, 0) << expression;
    for (std::sregex_iterator match(expression.begin(), expression.end(), name);
         match != std::sregex_iterator(); ++match) {
      EXPECT_THAT(query(match->str()).out, HasSubstr(match->str()));
    }
  }
  EXPECT_THROW(extender.metric("rayberth_open"), std::runtime_error);
  const std::string documented = content_of(source_path("docs/metrics.md"));
  for (const Server* server : {&webhook, &extender}) {
    for (const std::string& line : split(ask(server->metrics_port(), "GET", "/metrics").body, '\n')) {
      if (!line.starts_with("# TYPE rayberth_")) continue;
      EXPECT_THAT(documented, HasSubstr('`' + split(line, ' ')[2].substr(9) + '`'));
    }
  }
}

}  // namespace
}  // namespace rayberth
