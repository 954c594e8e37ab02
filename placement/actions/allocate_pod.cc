#include "placement/actions/allocate_pod.h"

#include "placement/actions/give_way.h"
#include "placement/actions/max_gpus.h"
#include "placement/actions/proposal.h"
#include "placement/actions/scatter.h"
#include "placement/plan/leader.h"

namespace rayberth {
namespace {

// Of nodes that are otherwise as good, those nearest to where the first gang would go.
Nodes nearest_to_gang(const Snapshot& view, const PodNeeds& leader, const LeaderRoom& room,
                      const Layout& layout) {
  const Bid bid = view.scorer.bid(leader, leader.request, true);
  const Level level = layout.rules.required_topology.empty() ? layout.preferred() : layout.required();
  std::map<std::pair<int, int64_t>, Nodes> ranked;
  for (const NodeState* node : room.nodes)
    ranked[{view.scorer.rank(bid, *node, node->free).tier, -nearness(room.gangs_at, node, level)}].push_back(
        node);
  return ranked.begin()->second;
}

Decision decide_unreserved(const Snapshot& view, const Gang& gang, const Nodes& offered, Time now) {
  const PodNeeds& pod = view.cluster.pending(gang.members.front());
  if (gives_way(view, gang, now)) return refused(Refusal::kJobEnded);
  if (!gang.is_granted() && is_held_back(view, gang, now)) return refused(Refusal::kMaxGpus);
  const ReservationSet reservations = view.reservations.against(gang, now);
  if (reservations.empty()) return decide_single(view, pod, offered);
  Draft draft(view.cluster);
  view.reservations.keep_off(reservations, draft, now);
  const auto is_kept = [&](const NodeState* node) {
    return node != nullptr && !fits(pod.request, draft.free(*node)) &&
           check_node(pod, *node) == Refusal::kNone;
  };
  Nodes open = offered;
  if (std::erase_if(open, is_kept) == 0) return decide_single(view, pod, offered);
  Decision decision = decide_single(view, pod, open);
  if (!decision.nodes.empty() || !is_about_nodes(decision.reason.refusal)) return decision;
  decision = refused(Refusal::kKeptForGang);
  for (const NodeState* node : offered)
    decision.per_node.push_back(node == nullptr
                                    ? Refusal::kUnknownNode
                                    : (is_kept(node) ? Refusal::kKeptForGang : check_node(pod, *node)));
  return decision;
}

}  // namespace

bool leaves_choice_open(const Cluster& cluster, const PodNeeds& pod) {
  if (!replica_keys(cluster, pod).empty()) return false;
  return pod.scheduling.has_preferences || pod.pack == false ||
         cluster.settings().mode == PlacementSettings::Mode::kAdvise;
}

Decision decide_single(const Snapshot& view, const PodNeeds& pod, const Nodes& offered) {
  if (!pod.bad_rule.empty()) return refused(Refusal::kBadRule, pod.bad_rule);
  if (pod.group.gang) return refused(Refusal::kNotAWorker);
  if (const Scatter scatter = scatter_of(view.cluster, pod); !scatter.keys.empty())
    return place_apart(pod, offered, view.scorer, scatter);
  const bool advising = leaves_choice_open(view.cluster, pod);
  Decision decision = place_single(pod, offered, view.scorer, advising);
  if (!pod.is_leader || pod.opted_out || decision.nodes.empty()) return decision;

  const GangRequest behind = gangs_behind(view, pod.workload_id, {});
  if (behind.sets.empty()) return decision;
  const LeaderRoom room = room_for_leader(pod, offered, behind, draft_for(view, pod, {}), view.scorer);
  if (room.nodes.empty()) return refused(Refusal::kNeededByGang);
  return place_single(pod,
                      advising ? room.nodes : nearest_to_gang(view, pod, room, behind.sets.front().layout),
                      view.scorer, advising);
}

Decision decide_in_turn(const Snapshot& view, const Gang& gang, const Nodes& offered, Time now) {
  if (const NodeIds& barred = view.queue.at(gang.members.front()).verdicts.refused; !barred.empty()) {
    Nodes others = offered;
    std::erase_if(others, [&](const NodeState* node) {
      return node != nullptr && std::ranges::binary_search(barred, node->id);
    });
    if (Decision decision = decide_unreserved(view, gang, others, now); !decision.nodes.empty())
      return decision;
  }
  return decide_unreserved(view, gang, offered, now);
}

bool may_be_redirected(const Snapshot& view, const PodNeeds& pod, const Nodes& offered,
                       const NodeState& chosen, const Redirector& redirector) {
  // kube-scheduler searches until it has found at least this many, so a smaller offer leaves no node out.
  constexpr size_t kLeastSample = 100;
  const QueuedPod& queued = view.queue.at(pod.uid);
  return offered.size() >= kLeastSample &&
         pod.scheduler_name == view.cluster.settings().sampled_scheduler_name() &&
         queued.backoff.attempts == 0 && queued.verdicts.refused.empty() &&
         !leaves_choice_open(view.cluster, pod) && redirector.may_beat(pod, chosen);
}

const NodeState* better_node(const Snapshot& view, const PodNeeds& pod, const Nodes& offered,
                             const NodeState& chosen, Redirector& redirector, Time now) {
  const Gang& gang = *view.queue.gang_of(pod.uid);
  Draft draft = draft_for(view, pod, {});
  view.reservations.keep_off(view.reservations.against(gang, now), draft, now);
  const NodeState* found = redirector.search(pod, chosen, draft);
  if (found == nullptr || has(offered, found)) return nullptr;
  // More than the score can speak for the other, as for a leader or a spread group.
  return decide_unreserved(view, gang, {&chosen, found}, now).nodes == Nodes{found} ? found : nullptr;
}

}  // namespace rayberth
