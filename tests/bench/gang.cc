// A gang in one rack of 5,000 nodes, against as many loose pods under the stock scheduler.

#include "tests/bench/contender.h"

namespace rayberth {
namespace {

constexpr int kGangPods = 64;

// The seconds from the first creation to the last bind.
double bind_workers(ControlPlane& plane, BindClock& clock, const Contender& contender,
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
  const double start = seconds_now();
  plane.create_all(pods);
  const double seconds = clock.await(name, kGangPods + 1) - start;
  contender.end_turn();
  return seconds;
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
  std::vector<double> stock_times;
  for (int round = 0; round < 21; ++round) {
    stock_times.push_back(bind_workers(plane, clock, stock, fmt::format("loose-{}", round)));
    ratios.push_back(bind_workers(plane, clock, ours, fmt::format("gang-{}", round)) / stock_times.back());
  }
  fmt::print("  {} times the stock time of {:.2f} seconds\n", summary(ratios), median(stock_times));
}

}  // namespace rayberth
