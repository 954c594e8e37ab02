#include "tests/support/churn.h"

#include "kube/api/ray_cluster.h"
#include "tests/support/gpu_objects.h"
#include "tests/support/scheduling.h"

namespace rayberth {

Churn::Churn(ControlPlane& plane)
    : plane_(&plane),
      webhook_("webhook", webhook_arguments(plane)),
      extender_("extender", {"--kubeconfig", plane.file("kubeconfig"), "--config",
                             dir_.write("config.yaml", "queue: {reserveAfterSeconds: 0}")}) {
  plane.try_create(high_priority_class());
  install_ray_cluster_crd(plane);
  webhook_.start();
  extender_.start();
  register_webhook(plane, webhook_);
  scheduler_ = plane.start_scheduler(scheduler_config(extender_.port()));
}

void Churn::round() {
  const int round = rounds_++;
  const std::string name = fmt::format("r{}", round);
  const std::string labels =
      fmt::format("rack={0},topology.kubernetes.io/zone={0},nvidia.com/gpu.product={1}", name,
                  round % 2 == 0 ? "NVIDIA-L4" : "Tesla-T4");
  plane_->create_all({gpu_node(name + "-a", 8, labels), gpu_node(name + "-b", 8, labels)});
  const Json whole = create_ray_cluster(*plane_, name + "-whole", "replicas: 4");
  const Json short_of_one = create_ray_cluster(*plane_, name + "-short", "replicas: 4");

  const std::string here = "zone=" + name;
  std::vector<Json> pods = {head_of(whole, name + "-a"), head_of(short_of_one, name + "-b")};
  for (int i = 0; i < 4; ++i) {
    pods.push_back(
        owned_by(whole, gpu_pod(fmt::format("{}-worker-g{}", name, i), 2, here + ";required-topology=rack")));
    Json single = gpu_pod(fmt::format("{}-worker-s{}", name, i), 1, here);
    // A shape never seen before.
    single.edit("spec").edit("containers").edit_items()[0].edit("resources").edit("limits").edit("memory") =
        fmt::format("{}Ki", 100'000 + (4 * round) + i);
    pods.push_back(std::move(single));
  }
  const size_t bindable = pods.size();
  for (int i = 0; i < 3; ++i)
    pods.push_back(owned_by(short_of_one, gpu_pod(fmt::format("{}-worker-w{}", name, i), 1, "gang=true")));
  pods.push_back(gpu_pod(name + "-worker-nowhere", 1, "gpu-model=X" + name));
  create(name, std::move(pods));

  if (plane_->try_create(gpu_pod(name + "-worker-mistyped", 1, name + "=true")).status != 400 ||
      ask(extender_.port(), "GET", '/' + name).status != 404) {
    throw std::runtime_error("a bad request was not refused");
  }
  if (!eventually([&] { return bound_pods(*plane_, name + '-').size() == bindable; }))
    throw std::runtime_error("the pods of " + name + " were not bound");
  contend(name);

  const std::string clusters = "/apis/ray.io/v1/namespaces/default/rayclusters/";
  alive_.push_back({"/api/v1/nodes/" + name + "-a", clusters + name + "-whole",
                    "/api/v1/namespaces/default/pods?labelSelector=round%3D" + name,
                    clusters + name + "-short", clusters + name + "-urgent", clusters + name + "-late",
                    "/api/v1/nodes/" + name + "-b"});
  if (alive_.size() > kLifetime) remove_oldest();
}

// Four of the rack's 16 GPUs are free. One gang evicts for eight, and another then waits for them all.
void Churn::contend(const std::string& name) {
  const auto add_gang = [&](const std::string& gang, int gpus, std::string_view extra) {
    const Json cluster = create_ray_cluster(*plane_, gang, "replicas: 2");
    std::vector<Json> pods = {merged(head_of(cluster, name + "-a"), yaml("spec: {priorityClassName: high}"))};
    for (int i = 0; i < 2; ++i) {
      pods.push_back(owned_by(
          cluster, gpu_pod(fmt::format("{}-worker-{}", gang, i), gpus, "gang=true;zone=" + name, extra)));
    }
    create(name, std::move(pods));
  };
  add_gang(name + "-urgent", 4, "spec: {priorityClassName: high}");
  if (!eventually([&] { return bound_pods(*plane_, name + "-urgent-worker").size() == 2; }))
    throw std::runtime_error("the urgent gang of " + name + " was not bound");
  add_gang(name + "-late", 8, "{}");
  const double reserving = static_cast<double>(alive_.size() + 1);
  if (!eventually([&] { return extender_.metric("rayberth_queue_reserving") == reserving; }))
    throw std::runtime_error("the late gang of " + name + " does not reserve");
}

void Churn::create(const std::string& round, std::vector<Json> pods) {
  for (Json& pod : pods) {
    pod.edit("metadata").edit("labels").edit("round") = round;
    pod.edit("spec").edit("terminationGracePeriodSeconds") = 0;  // There is no kubelet to see a victim off.
  }
  plane_->create_all(pods);
  pods_made_ += pods.size();
}

void Churn::remove_oldest() {
  for (const std::string& path : alive_.front()) plane_->remove(path);
  alive_.pop_front();
}

Strings Churn::finish() {
  while (!alive_.empty()) remove_oldest();
  unregister_webhook(*plane_);
  Strings left;
  eventually([&] {
    left.clear();
    const auto check = [&](const Server& server, const Strings& gauges) {
      for (const std::string& gauge : gauges) {
        if (const double value = server.metric(fmt::format("rayberth_{} ", gauge)); value != 0)
          left.push_back(fmt::format("{} is {}", gauge, value));
      }
    };
    check(webhook_, {"nodes", "ray_pods", "pods_awaiting_repair"});
    check(extender_, {"nodes", "pods", "reservations", "open_holds", "waiting_pods", "waiting_groups",
                      "queue_reserving", "queue_evicting"});
    return left.empty();
  });
  return left;
}

}  // namespace rayberth
