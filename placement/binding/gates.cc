#include "placement/binding/gates.h"

#include "placement/binding/announcer.h"

namespace rayberth {
namespace {

struct Pane {
  std::vector<std::pair<const Gang*, int64_t>> gangs;  // With how many of their pods are gated.
  int64_t visible = 0;
};

// A new node could let it start.
bool wants_nodes(const Gang& gang, Time now) {
  const Refusal refusal = gang.reason.refusal;
  return is_from_the_planner(refusal) || (refusal == Refusal::kLeaderNotBound && has_settled(gang, now));
}

// It is shown where there is room, only so that its pods say why they wait.
bool is_stuck(const Gang& gang, Time now) {
  return !has(std::array{Refusal::kHoldLimit, Refusal::kNotPlannedYet, Refusal::kMaxGpus},
              gang.reason.refusal) &&
         has_settled(gang, now);
}

void show(Nominator& nominator, Pane& pane, int64_t share, Time now) {
  bool first = true;
  for (const auto& [gang, gated] : pane.gangs) {
    const bool wants = wants_nodes(*gang, now);
    const bool must = wants && std::exchange(first, false);
    if (gated == 0 || !(wants || is_stuck(*gang, now))) continue;
    if (!must && pane.visible + gated > share) {
      if (wants) return;
      continue;
    }
    pane.visible += gated;
    for (const std::string& uid : gang->members) nominator.lift_gate(uid);
  }
}

}  // namespace

void open_window(const Cluster& cluster, const Queue& queue, Nominator& nominator, Time now) {
  if (cluster.gated_pods() == 0) return;
  std::map<size_t, Pane> panes;
  for (const Gang* gang : queue.waiting()) {
    if (gang->shape.sets.empty()) continue;
    const int64_t gated =
        std::ranges::count_if(gang->members, [&](const std::string& uid) { return nominator.is_gated(uid); });
    Pane& pane = panes[gang->shape.hardware];
    pane.gangs.emplace_back(gang, gated);
    pane.visible += std::ssize(gang->members) - gated;
  }
  for (auto& [hardware, pane] : panes)
    show(nominator, pane, cluster.settings().queue.pods_in_view(cluster.nodes().size()) / std::ssize(panes),
         now);
}

bool has_backlog(const Cluster& cluster, const Queue& queue, const Nominator& nominator) {
  int64_t refused = 0;
  for (const Gang* gang : queue.waiting()) {
    refused += std::ranges::count_if(gang->members, [&](const std::string& uid) {
      return !nominator.is_gated(uid) && !cluster.pending(uid).progress.refusal.empty();
    });
    if (cluster.settings().queue.is_backlog(refused, cluster.nodes().size())) return true;
  }
  return false;
}

}  // namespace rayberth
