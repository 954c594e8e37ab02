// Both servers under load, with a proxy that misbehaves between them and the API server.

#include <random>

#include "tests/cluster/scheduler_fixture.h"
#include "tests/support/churn.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

using FaultsTest = SchedulerFixture;

// Spoils about half of all requests, and accepts only `token`.
FaultProxy::Plan mischief(std::string token, uint64_t seed) {
  return [token = std::move(token),
          random = std::mt19937_64(seed)](const std::string& request) mutable -> Fault {
    if (!request.contains(token)) return {.reply = canned_reply(401)};
    const size_t somewhere = random() % 6000;
    switch (random() % 12) {
      case 0:
        return {.ending = Fault::Ending::kDrop, .after = somewhere};
      case 1:
        return {.ending = Fault::Ending::kHalfClose, .after = somewhere};
      case 2:
        return {.ending = Fault::Ending::kStall, .after = somewhere};
      case 3:
        return {.reply = canned_reply(429, "{}", "Retry-After: 1")};
      case 4:
        return {.reply = canned_reply(500)};
      case 5:
        return {.reply = canned_reply(request.contains("watch=true") ? 410 : 503)};
      default:
        return {.piece = 1 + (somewhere % 500)};
    }
  };
}

TEST_F(FaultsTest, AfterwardsTheCachesEqualTheClusterAndNoHoldHasLeaked) {
  constexpr int kRounds = 12;
  install_ray_cluster_crd(plane());
  plane().create(yaml("{apiVersion: v1, kind: ServiceAccount, metadata: {name: admin}}"));
  ASSERT_EQ(plane()
                .kubectl({"create", "clusterrolebinding", "admin", "--clusterrole=cluster-admin",
                          "--serviceaccount=default:admin"})
                .status,
            0);
  const auto rotate_token = [&] {
    std::string token(trim(plane().kubectl({"create", "token", "admin"}).out));
    dir_.write("token", token);
    return token;
  };
  rotate_token();
  FaultProxy proxy(plane());
  const std::string kubeconfig = plane().kubeconfig_through(
      proxy.port(), fmt::format("{{token: null, tokenFile: {}}}", dir_.path("token")));
  // The faults send pods into kube-scheduler's longest backoff, 10 s, which a hold must outlast before 1.33.
  start("groups: {holdSeconds: 12, coolDownSeconds: 1}", kubeconfig);
  Server webhook("webhook", webhook_arguments(plane(), kubeconfig));
  webhook.start();
  register_webhook(plane(), webhook);

  // Each round leaves a node, a head, a gang of three and one single pod.
  for (int round = 0; round < kRounds; ++round) {
    proxy.set_plan(mischief(rotate_token(), round));
    proxy.cut();
    const std::string name = fmt::format("c{}", round);
    plane().create_all({gpu_node(name, 8, "rack=" + name), gpu_node("passing-" + name, 0)});
    plane().remove("/api/v1/nodes/passing-" + name);
    const Json cluster = create_ray_cluster(plane(), name, "replicas: 3");
    std::vector<Json> pods = {head_of(cluster, name), gpu_pod(name + "-worker-single", 1),
                              gpu_pod(name + "-worker-passing", 1)};
    for (int i = 0; i < 3; ++i)
      pods.push_back(
          owned_by(cluster, gpu_pod(fmt::format("{}-worker-{}", name, i), 1, "required-topology=rack")));
    for (Json& pod : pods) pod.edit("spec").edit("nodeSelector").edit("rack") = name;
    plane().create_all(pods);
    eventually([&] { return bound_pods(plane(), name + '-').size() == pods.size(); },
               std::chrono::seconds(1));
    plane().remove_pod(name + "-worker-passing");
  }
  proxy.set_plan({});
  proxy.cut();

  EXPECT_TRUE(comes_to_bind("c", size_t{kRounds} * 5));
  EXPECT_GT(metric("rayberth_cache_errors_total"), 0);
  for (const auto& [series, value] : {std::pair{"rayberth_nodes", kRounds},
                                      {"rayberth_pods ", kRounds * 5},
                                      {"rayberth_gpus_free", kRounds * 4},
                                      {"rayberth_reservations", 0},
                                      {"rayberth_open_holds", 0},
                                      {"rayberth_waiting_pods", 0}}) {
    EXPECT_TRUE(comes_to_be(series, value)) << series << " is " << metric(series);
  }
  EXPECT_TRUE(eventually([&] {
    return webhook.metric("rayberth_nodes") == kRounds && webhook.metric("rayberth_ray_pods") == kRounds * 5;
  }));
  EXPECT_TRUE(eventually([] {
    return std::ranges::all_of(plane().pods(), [](const Json& pod) {
      return status_of(pod, "node") == pod["spec"]["nodeName"].str();
    });
  }));
  unregister_webhook(plane());
}

TEST_F(FaultsTest, ChurnAddsNoSeriesAndLeavesNothingBehind) {
  Churn churn(plane());
  for (int round = 0; round < 2 * Churn::kLifetime; ++round) churn.round();
  const Strings webhook_series = churn.webhook().series();
  const size_t extender_series = churn.extender().series().size();
  for (int round = 0; round < Churn::kLifetime; ++round) churn.round();
  EXPECT_EQ(churn.webhook().series(), webhook_series);
  // Each round has a zone of its own, whose series go with it.
  EXPECT_TRUE(eventually([&] { return churn.extender().series().size() <= extender_series; }));
  EXPECT_GE(churn.extender().metric("rayberth_evictions_total"), churn.rounds());
  EXPECT_THAT(churn.finish(), IsEmpty());
}

}  // namespace
}  // namespace rayberth
