// A gang in one rack of 5,000 nodes, against as many loose pods under the stock scheduler.

#include "tests/bench/contender.h"

namespace rayberth {
namespace {

constexpr int kGangPods = 64;

// From the first creation to the last bind.
struct Start {
  double seconds = 0;
  double scheduler_cpu = 0;
  double extender_cpu = 0;
};

Start bind_workers(ControlPlane& plane, BindClock& clock, const Contender& contender,
                   const std::string& name) {
  const Json cluster = create_ray_cluster(plane, name, fmt::format("replicas: {}", kGangPods));
  plane.create(head_of(cluster, cloud_node(0)["metadata"]["name"].str()));
  std::vector<Json> pods;
  for (int i = 0; i < kGangPods; ++i) {
    const std::string pod = fmt::format("{}-{}", name, i);
    pods.push_back(owned_by(cluster, contender.is_ours()
                                         ? gpu_pod(pod, 1, "required-topology=rack")
                                         : gpu_pod(pod, 1, "", "spec: {schedulerName: default-scheduler}")));
  }
  contender.begin_turn();
  contender.await_rest();
  const Start before{seconds_now(), contender.scheduler_cpu(), contender.extender_cpu()};
  plane.create_all(pods);
  const Start start{clock.await(name, kGangPods + 1) - before.seconds,
                    contender.scheduler_cpu() - before.scheduler_cpu,
                    contender.extender_cpu() - before.extender_cpu};
  contender.end_turn();
  return start;
}

}  // namespace

void bench_gang() {
  ControlPlane plane;
  install_ray_cluster_crd(plane);
  std::vector<Json> nodes;
  for (int i = 0; i < 5000; ++i) nodes.push_back(cloud_node(i));
  plane.create_all(nodes);
  BindClock clock(plane);
  const Contender stock(plane, false);
  bind_workers(plane, clock, stock, "warm-stock");
  const Contender ours(plane, true);
  bind_workers(plane, clock, ours, "warm-ours");
  std::vector<double> ratios;
  std::vector<double> scheduler_cpu;
  std::vector<double> extender_cpu;
  for (int round = 0; round < 21; ++round) {
    const Start loose = bind_workers(plane, clock, stock, fmt::format("loose-{}", round));
    const Start gang = bind_workers(plane, clock, ours, fmt::format("gang-{}", round));
    ratios.push_back(gang.seconds / loose.seconds);
    scheduler_cpu.push_back(gang.scheduler_cpu / gang.seconds);
    extender_cpu.push_back(gang.extender_cpu / gang.seconds);
  }
  fmt::print("  {} times the stock time; cores in use: {:.2f} by kube-scheduler, {:.2f} by the extender\n",
             summary(ratios), median(scheduler_cpu), median(extender_cpu));
}

}  // namespace rayberth
