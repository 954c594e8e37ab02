#include "placement/actions/allocate_pod.h"

#include "placement/actions/give_way.h"
#include "placement/actions/max_gpus.h"
#include "placement/actions/proposal.h"
#include "placement/actions/scatter.h"
#include "placement/plan/leader.h"
#include "placement/policy/maintenance.h"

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

Decision choose_among(const Snapshot& view, const PodNeeds& pod, const Nodes& offered) {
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

// Decides among the offered nodes but some that would do. Those are the `reason` if no other does.
Decision decide_without(const Nodes& offered, const auto& is_left_out, Refusal reason, const auto& decide) {
  Nodes open = offered;
  const bool has_all = std::erase_if(open, is_left_out) == 0;
  Decision decision = decide(open);
  if (has_all || !decision.nodes.empty() || !is_about_nodes(decision.reason.refusal)) return decision;
  Decision refusal = refused(reason);
  auto own = decision.per_node.begin();
  for (const NodeState* node : offered) refusal.per_node.push_back(is_left_out(node) ? reason : *own++);
  return refusal;
}

Decision decide_unreserved(const Snapshot& view, const Gang& gang, const Nodes& offered, Time now) {
  const PodNeeds& pod = view.cluster.pending(gang.members.front());
  if (const Refusal refusal = why_it_gives_way(view, gang, now); refusal != Refusal::kNone)
    return refused(refusal);
  if (!gang.is_granted() && is_held_back(view, gang, now)) return refused(Refusal::kMaxGpus);
  const ReservationSet reservations = view.reservations.against(gang, now);
  if (reservations.empty()) return decide_single(view, pod, offered);
  Draft draft(view.cluster);
  view.reservations.keep_off(reservations, draft, now);
  const auto is_kept = [&](const NodeState* node) {
    return node != nullptr && !fits(pod.request, draft.free(*node)) &&
           check_node(pod, *node) == Refusal::kNone;
  };
  return decide_without(offered, is_kept, Refusal::kKeptForGang,
                        [&](const Nodes& open) { return decide_single(view, pod, open); });
}

}  // namespace

bool leaves_choice_open(const Cluster& cluster, const PodNeeds& pod) {
  if (!scatter_rule(cluster, pod).keys.empty()) return false;
  return pod.scheduling.has_preferences || pod.pack == false ||
         cluster.settings().mode == PlacementSettings::Mode::kAdvise;
}

Decision decide_single(const Snapshot& view, const PodNeeds& pod, const Nodes& offered) {
  if (!pod.bad_rule.empty()) return refused(Refusal::kBadRule, pod.bad_rule);
  if (pod.group.gang) return refused(Refusal::kNotAWorker);
  const NodeIds outlasted = ids_of(outlasted_by({pod.uid}, view.cluster));
  if (outlasted.empty()) return choose_among(view, pod, offered);
  const auto is_outlasted = [&](const NodeState* node) {
    return node != nullptr && std::ranges::binary_search(outlasted, node->id) &&
           check_node(pod, *node) == Refusal::kNone;
  };
  return decide_without(offered, is_outlasted, Refusal::kMaintenance,
                        [&](const Nodes& open) { return choose_among(view, pod, open); });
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
