#include "placement/actions/allocate.h"

#include "placement/actions/allocate_pod.h"
#include "placement/actions/obstacles.h"

namespace rayberth {

Allocation::Allocation(const Snapshot& view, const Gang& gang, Time now)
    : view_(&view),
      gang_(&gang),
      now_(now),
      proposal_(propose(view, gang)),
      unreserved_(proposal_.draft.mark()) {
  view.reservations.keep_off(gang.shape.kept_off, proposal_.draft, now);
  bar_cleared_nodes(view, proposal_);
}

std::optional<Plan> Allocation::plan_for(const GangRequest& request, const Nodes& among) {
  const Nodes nodes = plan_gang(request, among, proposal_.draft, &view_->scorer);
  if (nodes.empty()) return std::nullopt;
  return Plan{placements_of(request, proposal_.uids, nodes)};
}

std::optional<Plan> Allocation::plan() {
  // Where a leader goes depends on its workers.
  if (const PodNeeds& pod = view_->cluster.pending(gang_->members.front());
      gang_->is_single() && pod.is_leader) {
    Nodes nodes = schedulable_nodes(pod, view_->cluster);
    std::erase_if(nodes, [&](const NodeState* node) {
      return !rayberth::fits(pod.request, proposal_.draft.free(*node));
    });
    nodes = decide_in_turn(*view_, *gang_, nodes, now_).nodes;
    return nodes.empty() ? std::nullopt : std::optional(Plan{{{pod.uid, nodes.front(), pod.request}}});
  }
  // The nodes that a gang has cleared have been judged for it, and no other scheduler can take them.
  if (const Reservation* own = view_->reservations.of(*gang_);
      own != nullptr && own->stage == Reservation::Stage::kEvicting) {
    Nodes others = view_->cluster.nodes();
    std::erase_if(others, [&](const NodeState* node) { return own->room_on(node->node.name) != nullptr; });
    GangRequest cleared = proposal_.needs;
    for (PodSetRequest& set : cleared.sets) {
      if (!set.is_leader) set.close(others);
    }
    if (std::optional<Plan> there = plan_for(cleared, view_->cluster.nodes())) return there;
  }
  return plan_on(view_->cluster.nodes());
}

std::optional<Plan> Allocation::plan_by_verdicts() {
  auto uid = proposal_.uids.begin();
  for (PodSetRequest& set : proposal_.needs.sets) {
    for (PodRequest& member : set.members) {
      if (uid == proposal_.uids.end()) break;
      const NodeVerdicts& verdicts = view_->queue.at(*uid++).verdicts;
      member.barred.clear();
      std::ranges::set_union(verdicts.refused, verdicts.unoffered, std::back_inserter(member.barred));
    }
  }
  return plan_on(view_->cluster.nodes());
}

Diagnosis Allocation::diagnose() {
  const GangRequest& needs = proposal_.needs;
  if (gang_->is_single() && view_->cluster.pending(gang_->members.front()).is_leader && fits())
    return {needs, {Refusal::kNeededByGang}, "", 1};
  const Diagnosis* last = gang_->diagnosis();
  const bool is_known = last != nullptr && (last->reason().refusal == Refusal::kNoDomainHasRoom ||
                                            last->reason().refusal == Refusal::kBehindReservation);
  const bool has_reserved_room = proposal_.draft.mark() > unreserved_;
  proposal_.draft.roll_back(unreserved_);
  std::optional<Diagnosis> found;
  if (has_reserved_room && fits()) {
    found.emplace(needs, Reason{Refusal::kBehindReservation}, "", 1);
  } else {
    const Miss miss = nearest_miss(needs, proposal_.draft);
    found.emplace(needs, why_unplaced(needs, view_->cluster, is_known), miss.text(), miss.least_missing);
    if (is_known) found->hopeless_until = last->hopeless_until;
  }
  found->is_large = is_known ? last->is_large : is_large(needs, view_->cluster);
  return std::move(*found);
}

}  // namespace rayberth
