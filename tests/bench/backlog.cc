// What 1,000 waiting gangs cost on 5,000 nodes, with the real kube-scheduler.

#include <thread>

#include "tests/bench/bind_clock.h"

namespace rayberth {
namespace {

constexpr int kBacklogNodes = 5000;
constexpr int kStream = 300;
constexpr int kBacklogRounds = 5;
// The gang that is timed has as many pods as that of the scheduling benchmark. Its room is this many nodes in
// each of two racks, and every gang of the backlog needs more in one.
constexpr int kProbePods = 64;
constexpr int kProbe = kProbePods / 16;
constexpr int kProbeRacks = 2 * 4 * kBacklogRounds;

struct Measured {
  double intake_cpu = 0;
  double idle_share = 0;
  double stream_seconds = 0;
  double stream_cpu = 0;
  std::vector<double> starts;
  double late_stream_seconds = 0;  // Of the streams that follow the deletions for a start.
};

Json sized(Json pod, int gpus, int gib) {
  Json& limits = pod.edit("spec").edit("containers").edit_items()[0].edit("resources").edit("limits");
  limits = merged(limits, yaml(fmt::format("{{nvidia.com/gpu: {}, memory: {}Gi}}", gpus, gib)));
  return pod;
}

// Each node has a pod with a GPU and most of the memory, so there is room for small pods and none for gangs.
class FullCluster {
 public:
  FullCluster() {
    install_ray_cluster_crd(plane_);
    std::vector<Json> objects;
    for (int i = 0; i < kBacklogNodes; ++i) {
      const bool is_probed = i / 16 < kProbeRacks && i % 16 < kProbe;
      const Json& node = objects.emplace_back(cloud_node(i));
      objects.push_back(sized(gpu_pod(fmt::format("tenant-{}", i), 0, "",
                                      "spec: {nodeName: " + node["metadata"]["name"].str() + "}"),
                              is_probed ? 8 : 1, 240));
    }
    plane_.create_all(objects);
    extender_.start();
    scheduler_ = plane_.start_scheduler(scheduler_config(extender_.port()));
    stream();
  }

  Measured measure(int gangs) {
    Measured phase;
    const double before = cpu();
    std::vector<Json> pods;
    for (int i = 0; i < gangs; ++i)
      std::ranges::move(gang(fmt::format("waiting-{}", ++serial_), kProbe + 1 + (i % 4), i % 3 == 0 ? 2 : 0,
                             fmt::format("backlog-{}", i / 100)),
                        std::back_inserter(pods));
    plane_.create_all(pods);
    await_quiet();
    phase.intake_cpu = cpu() - before;
    if (extender_.metric("rayberth_waiting_groups") != gangs)
      throw std::runtime_error("the gangs do not all wait");
    phase.idle_share = share_over(std::chrono::seconds(10));
    const double used = cpu();
    for (int round = 0; round < kBacklogRounds; ++round) phase.stream_seconds += stream();
    phase.stream_cpu = cpu() - used;
    // A deletion makes kube-scheduler try the pods in its view again, at once or after their backoff.
    for (int round = 0; round < kBacklogRounds; ++round) {
      phase.starts.push_back(start_of_a_gang());
      phase.late_stream_seconds += stream();
    }
    for (int part = 0; part < gangs / 100; ++part) remove_pods(fmt::format("part%3Dbacklog-{}", part));
    await_quiet();
    return phase;
  }

 private:
  double cpu() const { return cpu_seconds(extender_.process()); }
  double share_over(std::chrono::seconds time) const {
    const double before = cpu();
    std::this_thread::sleep_for(time);
    return (cpu() - before) / static_cast<double>(time.count());
  }
  // Until the API server has taken the last Event, or for a minute.
  void await_quiet() const {
    eventually([&] { return share_over(std::chrono::seconds(2)) < 0.004; });
  }
  void remove_pods(const std::string& selector) {
    plane_.remove("/api/v1/namespaces/default/pods?labelSelector=" + selector);
  }

  // Its pods, as the webhook leaves them.
  std::vector<Json> gang(const std::string& name, int size, int kind, const std::string& part,
                         const std::string& limit = "") {
    constexpr std::array kGroupRules = {"required-topology=rack", "preferred-topology=rack", ""};
    const Json cluster =
        plane_.create(merged(whole_cluster(name, kind == 2 ? "required-topology=rack" : limit,
                                           Json::Array(1, worker_group("g", size, 8, kGroupRules.at(kind)))),
                             yaml("metadata: {uid: null}")));
    std::vector<Json> pods = pods_of(cluster, "metadata: {labels: {part: " + part + "}}");
    if (kind != 2)
      pods[0].edit("spec").edit("nodeName") =
          cloud_node(kBacklogNodes - 1 - (serial_ % 1000))["metadata"]["name"];
    for (Json& pod : pods) pod = admit(pod, {}, cluster).pod;
    return pods;
  }

  // The seconds from the first creation to the last bind.
  double stream() {
    const std::string name = fmt::format("stream-{}", ++serial_);
    std::vector<Json> pods;
    for (int i = 0; i < kStream; ++i) {
      pods.push_back(gpu_pod(
          fmt::format("{}-{}", name, i), 1, "",
          "{metadata: {labels: {ray.io/cluster: " + name + "}}, spec: {schedulerName: rayberth-sampled}}"));
    }
    const double start = seconds_now();
    plane_.create_all(pods);
    return clock_.await(name, kStream) - start;
  }

  // The seconds from when the last gang in the line has room to its last bind. The first reserves that
  // room, so the last has a limit that ends before that of any pod which runs, and backfills.
  double start_of_a_gang() {
    const std::string name = fmt::format("probe-{}", ++serial_);
    std::vector<Json> pods =
        gang(name, kProbePods, 1, "probe", fmt::format("max-runtime={}m", 2800 - (10 * probes_)));
    for (size_t i = 1; i < pods.size(); ++i) pods[i] = sized(pods[i], 1, 30);
    plane_.create_all(pods);
    std::this_thread::sleep_for(std::chrono::seconds(3));
    const double start = seconds_now();
    for (int i = 0; i < 2 * kProbe; ++i) {
      const int rack = (2 * probes_) + (i / kProbe);
      plane_.remove(ControlPlane::pod_url(fmt::format("tenant-{}", (16 * rack) + (i % kProbe))));
    }
    ++probes_;
    return clock_.await(name, kProbePods + 1) - start;
  }

  ControlPlane plane_;
  BindClock clock_{plane_};
  Server extender_{"extender", {"--kubeconfig", plane_.file("kubeconfig")}};
  std::unique_ptr<Process> scheduler_;
  int serial_ = 0;
  int probes_ = 0;
};

}  // namespace

void bench_backlog() {
  FullCluster cluster;
  // A machine's speed drifts, so the cluster is measured without a backlog both first and last.
  Measured idle = cluster.measure(0);
  const Measured small = cluster.measure(100);
  const Measured large = cluster.measure(1000);
  const Measured last = cluster.measure(0);
  idle.starts.insert(idle.starts.end(), last.starts.begin(), last.starts.end());
  const double idle_seconds = (idle.stream_seconds + last.stream_seconds) / 2;
  fmt::print("  with no backlog: {:.0f} unrelated pods a second, and a gang starts in {:.0f} ms\n",
             kBacklogRounds * kStream / idle_seconds, 1000 * median(idle.starts));
  fmt::print(
      "  behind 1,000 gangs: {:.2f} times that rate, and {:.2f} times that time; the extender idles at "
      "{:.2f}% of a core\n",
      idle_seconds / large.stream_seconds, median(large.starts) / median(idle.starts),
      100 * large.idle_share);
  fmt::print("  just after pods are deleted and a gang starts: {:.2f} times the rate with no backlog\n",
             (idle.late_stream_seconds + last.late_stream_seconds) / 2 / large.late_stream_seconds);
  fmt::print(
      "  the extender's CPU, times that for 100 gangs: {:.1f} to take them in, {:.1f} for the unrelated "
      "pods, {:.1f} at rest\n",
      large.intake_cpu / small.intake_cpu, large.stream_cpu / small.stream_cpu,
      large.idle_share / small.idle_share);
}

}  // namespace rayberth
