// Single pods and a gang on 5,000 nodes, through the real kube-scheduler with and without the extender.

#include <csignal>
#include <thread>

#include "tests/bench/bind_clock.h"

namespace rayberth {
namespace {

constexpr int kNodes = 5000;
constexpr int kSinglePods = 500;
constexpr int kGang = 64;
constexpr int kRounds = 11;
constexpr std::array kPercentages = {0};  // 0 is kube-scheduler's default.

std::vector<Json> workers(const Json& cluster, int count, const std::string& scheduler,
                          const std::string& rules) {
  std::vector<Json> pods;
  for (int i = 0; i < count; ++i) {
    const std::string name = fmt::format("{}-{}", cluster["metadata"]["name"].str(), i);
    pods.push_back(owned_by(cluster, gpu_pod(name, 1, rules, "spec: {schedulerName: " + scheduler + "}")));
  }
  return pods;
}

std::string profile_with(int percentage) {
  return fmt::format("rayberth-{}", percentage);
}

// The chart's configuration, and copies of its sampled profile that take other samples.
Json with_other_samples(Json config) {
  Json::Array& profiles = config.edit("profiles").edit_items();
  const Json sampled = profiles.back();
  for (const int percentage : kPercentages) {
    profiles.push_back(merged(sampled, Json::Object{{"schedulerName", profile_with(percentage)},
                                                    {"percentageOfNodesToScore", percentage}}));
  }
  return config;
}

struct Batch {
  double seconds = 0;
  double scheduler_cpu = 0;
  double extender_cpu = 0;

  void add(const Batch& other, double times = 1) {
    seconds += times * other.seconds;
    scheduler_cpu += times * other.scheduler_cpu;
    extender_cpu += times * other.extender_cpu;
  }
};

// The stock scheduler, or ours with its extender. A machine's speed drifts, so the two take short turns on
// one cluster, and each is suspended between its turns.
class Contender {
 public:
  Contender(ControlPlane& plane, BindClock& clock, bool ours) : plane_(&plane), clock_(&clock) {
    if (ours) extender_.emplace("extender", Strings{"--kubeconfig", plane.file("kubeconfig")}).start();
    scheduler_ = plane.start_scheduler(ours ? with_other_samples(scheduler_config(extender_->port()))
                                            : Json::Object());
    bind_waiting_pods(ours ? "warm-ours" : "warm-stock", ours ? "rayberth-sampled" : "default-scheduler");
  }
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  ~Contender() { signal(SIGCONT); }

  // From the first bind to the last.
  Batch bind_waiting_pods(const std::string& name, const std::string& profile) {
    plane_->create_all(workers(add_cluster(name), kSinglePods, profile, ""));
    signal(SIGCONT);
    const double first = clock_->await(name, 1);
    const Batch before = so_far(first);
    Batch batch = so_far(clock_->await(name, kSinglePods));
    batch.add(before, -1);
    end_turn();
    return batch;
  }

  // The seconds from the first creation to the last bind.
  double bind_gang(const std::string& name) {
    const Json cluster = add_cluster(name);
    plane_->create(head_of(cluster, cloud_node(0)["metadata"]["name"].str()));
    const auto pods = extender_ ? workers(cluster, kGang, "rayberth", "required-topology=rack")
                                : workers(cluster, kGang, "default-scheduler", "");
    signal(SIGCONT);
    std::this_thread::sleep_for(std::chrono::seconds(1));  // It has the other's turns to catch up on.
    const double start = seconds_now();
    plane_->create_all(pods);
    const double seconds = clock_->await(name, kGang + 1) - start;
    end_turn();
    return seconds;
  }

 private:
  Json add_cluster(const std::string& name) {
    return create_ray_cluster(*plane_, name, fmt::format("replicas: {}", kGang));
  }

  Batch so_far(double now) const {
    return {now, cpu_seconds(*scheduler_), extender_ ? cpu_seconds(extender_->process()) : 0};
  }

  void signal(int number) const {
    scheduler_->signal(number);
    if (extender_) extender_->process().signal(number);
  }

  void end_turn() const {
    std::this_thread::sleep_for(std::chrono::milliseconds(300));  // kube-scheduler is still writing Events.
    signal(SIGSTOP);
  }

  ControlPlane* plane_;
  BindClock* clock_;
  std::optional<Server> extender_;
  std::unique_ptr<Process> scheduler_;
};

void report(const std::string& profile, const Batch& ours, const Batch& stock) {
  fmt::print(
      "  {}: {:.2f} times the stock rate; the extender takes {:.0f}% of its scheduler's CPU, {:.0f}% of the "
      "stock one's\n",
      profile, stock.seconds / ours.seconds, 100 * ours.extender_cpu / ours.scheduler_cpu,
      100 * ours.extender_cpu / stock.scheduler_cpu);
}

}  // namespace

void bench_scheduling() {
  ControlPlane plane;
  install_ray_cluster_crd(plane);
  std::vector<Json> nodes;
  for (int i = 0; i < kNodes; ++i) nodes.push_back(cloud_node(i));
  plane.create_all(nodes);
  BindClock clock(plane);
  Contender stock(plane, clock, false);
  Contender ours(plane, clock, true);

  Strings profiles = {"default-scheduler", "rayberth-sampled"};
  for (const int percentage : kPercentages) profiles.push_back(profile_with(percentage));
  // Totals, since a turn may or may not include one of kube-scheduler's garbage collections.
  std::map<std::string, Batch> batches;
  std::vector<double> gangs;
  for (int round = 0; round < kRounds; ++round) {
    for (const std::string& profile : profiles) {
      Contender& contender = profile == "default-scheduler" ? stock : ours;
      batches[profile].add(contender.bind_waiting_pods(fmt::format("{}-{}", profile, round), profile));
    }
    std::ranges::reverse(profiles);
    const double stock_seconds = stock.bind_gang(fmt::format("loose-{}", round));
    gangs.push_back(ours.bind_gang(fmt::format("gang-{}", round)) / stock_seconds);
  }

  const Batch& baseline = batches["default-scheduler"];
  fmt::print("  the stock scheduler binds {:.0f} pods a second\n",
             kRounds * (kSinglePods - 1) / baseline.seconds);
  report("rayberth-sampled", batches["rayberth-sampled"], baseline);
  for (const int percentage : kPercentages)
    report(fmt::format("with sampledPercentage {}", percentage), batches[profile_with(percentage)], baseline);
  fmt::print("  a gang, times the stock time: {}\n", summary(gangs));
}

}  // namespace rayberth
