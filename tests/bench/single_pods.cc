// The rate at which waiting pods are bound, through the real kube-scheduler with and without the extender.

#include <deque>

#include "simulate/experiments.h"
#include "tests/bench/contender.h"
#include "tests/bench/trace.h"

namespace rayberth {
namespace {

constexpr size_t kWaitingPods = 1500;
constexpr int kTurns = 4;

// Totals, since a turn may or may not include one of kube-scheduler's garbage collections.
struct Turns {
  double bound = 0;  // The stock scheduler can leave no room for a large pod.
  double seconds = 0;
  double scheduler_cpu = 0;
  double extender_cpu = 0;
};

// Each turn begins on an empty cluster, and is timed from its first bind to its last.
class Race {
 public:
  Race(const std::vector<Json>& nodes, std::vector<const PodNeeds*> pods) : pods_(std::move(pods)) {
    plane_.create_all(nodes);
    Turns warming;
    for (const bool ours : {false, true}) {
      contenders_.emplace_back(plane_, ours).end_turn();
      take_turn(contenders_.back(), 200, warming);
    }
  }

  void run() {
    const double redirected_before = redirected();
    std::array<Turns, 2> turns;
    for (int i = 0; i < 2 * kTurns; ++i) {
      const size_t side = ((i + 1) / 2) % 2;
      take_turn(contenders_[side], kWaitingPods, turns.at(side));
    }
    const auto& [stock, ours] = turns;
    const double stock_rate = stock.bound / stock.seconds;
    fmt::print(
        "  {:.2f} times the stock rate of {:.0f} pods a second; {} pods bound against {}, and {:.1f}% "
        "redirected\n",
        ours.bound / ours.seconds / stock_rate, stock_rate, ours.bound, stock.bound,
        100 * (redirected() - redirected_before) / ours.bound);
    fmt::print("  the extender takes {:.0f}% of its scheduler's CPU, and {:.0f}% of the stock one's\n",
               100 * ours.extender_cpu / ours.scheduler_cpu, 100 * ours.extender_cpu / stock.scheduler_cpu);
  }

 private:
  double redirected() {
    Contender& ours = contenders_.back();
    ours.begin_turn();
    const double count = ours.extender().metric(R"(rayberth_refusals_total{reason="better_node"})");
    ours.end_turn();
    return count;
  }

  void take_turn(Contender& contender, size_t count, Turns& turns) {
    const std::string batch = fmt::format("turn-{}", ++serial_);
    std::vector<Json> pods;
    for (size_t i = 0; i < count; ++i) {
      pods.push_back(pod_for(*pods_[i % pods_.size()], fmt::format("{}-{}", batch, i), batch,
                             contender.is_ours() ? "rayberth-sampled" : "default-scheduler"));
    }
    plane_.create_all(pods);
    const auto note = [&](double now, double sign) {
      turns.seconds += sign * now;
      turns.scheduler_cpu += sign * contender.scheduler_cpu();
      turns.extender_cpu += sign * contender.extender_cpu();
    };
    contender.begin_turn();
    note(clock_.await(batch, 1), -1);
    const std::vector<double> times = clock_.await_last(batch, count);
    note(times.back(), 1);
    turns.bound += static_cast<double>(times.size());
    for (const Contender& each : contenders_) each.begin_turn();
    plane_.remove("/api/v1/namespaces/default/pods");
    for (const Contender& each : contenders_) each.end_turn();
  }

  ControlPlane plane_;
  BindClock clock_{plane_};
  std::deque<Contender> contenders_;
  std::vector<const PodNeeds*> pods_;
  int serial_ = 0;
};

}  // namespace

void bench_mixed() {
  const Scenario scenario = four_sizes(0);
  std::vector<Json> nodes;
  for (int i = 0; i < 5000; ++i) nodes.push_back(cloud_node(i));
  std::vector<const PodNeeds*> pods;
  for (const PodNeeds& pod : scenario.pods) pods.push_back(&pod);
  Race(nodes, pods).run();
}

void bench_trace() {
  const Scenario scenario = trace_with("gpuspec10", 4, false);
  std::vector<Json> nodes;
  for (const Node& node : scenario.nodes) nodes.push_back(node_for(node));
  Race(nodes, draw_fill(scenario, {}, 1)).run();
}

}  // namespace rayberth
