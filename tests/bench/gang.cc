// A gang in one rack of 5,000 nodes, against as many loose pods under the stock scheduler.

#include "tests/bench/contender.h"

namespace rayberth {
namespace {

constexpr int kGangPods = 64;

// The time, and then the CPU time of each process, in seconds.
constexpr std::array kClocks = {"in all",         "kube-apiserver", "etcd",
                                "kube-scheduler", "the extender",   "the benchmark"};
using Start = std::array<double, kClocks.size()>;

Start read_clocks(const ControlPlane& plane, const Contender& contender) {
  return {seconds_now(),
          cpu_seconds(plane.apiserver()),
          cpu_seconds(plane.etcd()),
          contender.scheduler_cpu(),
          contender.extender_cpu(),
          seconds_on(CLOCK_PROCESS_CPUTIME_ID)};
}

// From the first creation to the last bind.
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
  const Start before = read_clocks(plane, contender);
  plane.create_all(pods);
  const double last_bind = clock.await(name, kGangPods + 1);
  Start start = read_clocks(plane, contender);
  start[0] = last_bind;
  std::ranges::transform(start, before, start.begin(), std::minus());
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
  std::array<std::vector<double>, kClocks.size()> of_loose;
  std::array<std::vector<double>, kClocks.size()> of_gangs;
  for (int round = 0; round < 21; ++round) {
    const Start loose = bind_workers(plane, clock, stock, fmt::format("loose-{}", round));
    const Start gang = bind_workers(plane, clock, ours, fmt::format("gang-{}", round));
    ratios.push_back(gang[0] / loose[0]);
    for (size_t i = 1; i < kClocks.size(); ++i) {
      of_loose[i].push_back(loose[i] / loose[0]);
      of_gangs[i].push_back(gang[i] / loose[0]);
    }
  }
  fmt::print("  {} times the stock time. CPU time, in times that, for a gang and for loose pods:\n",
             summary(ratios));
  for (size_t i = 1; i < kClocks.size(); ++i)
    fmt::print("    {}: {:.2f} and {:.2f}\n", kClocks[i], median(of_gangs[i]), median(of_loose[i]));
}

}  // namespace rayberth
