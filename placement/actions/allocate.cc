#include "placement/actions/allocate.h"

namespace rayberth {
namespace {

bool compete(const PodShape& one, const PodShape& other, const Cluster& cluster) {
  if (cluster.gpus_in(one.request) == 0 && cluster.gpus_in(other.request) > 0) return false;
  return std::ranges::any_of(cluster.nodes(), [&](const NodeState* node) {
    return fits(one.request, node->allocatable) && fits(other.request, node->allocatable) &&
           is_eligible(one.eligibility, *node) && is_eligible(other.eligibility, *node);
  });
}

// One member of each of its groups.
std::vector<const PodShape*> shapes_in(const Snapshot& view, const Gang& gang) {
  if (gang.is_single()) return {&view.cluster.pending(gang.members.front())};
  std::vector<const PodShape*> shapes;
  for (const GangShape::Set& set : gang.shape.sets) shapes.push_back(&set.pod);
  return shapes;
}

}  // namespace

Allocation::Allocation(const Snapshot& view, const Gang& gang, Time now)
    : view_(&view), gang_(&gang), proposal_(propose(view, gang)), unreserved_(proposal_.draft.mark()) {
  view.reservations.keep_off(gang.shape.kept_off, proposal_.draft, now);
}

std::optional<Plan> Allocation::plan_for(const GangRequest& request) {
  const Nodes nodes = plan_gang(request, proposal_.draft, &view_->scorer);
  if (nodes.empty()) return std::nullopt;
  return Plan{placements_of(request, proposal_.uids, nodes)};
}

std::optional<Plan> Allocation::plan() {
  // The nodes that a gang has cleared have been judged for it, and no other scheduler can take them.
  if (const Reservation* own = view_->reservations.of(*gang_);
      own != nullptr && own->stage == Reservation::Stage::kEvicting) {
    Nodes others = view_->cluster.nodes();
    std::erase_if(others, [&](const NodeState* node) { return own->room_on(node->node.name) != nullptr; });
    GangRequest cleared = proposal_.needs;
    for (PodSetRequest& set : cleared.sets) {
      if (!set.is_leader) set.close(others);
    }
    if (std::optional<Plan> there = plan_for(cleared)) return there;
  }
  return plan_for(proposal_.needs);
}

std::optional<Plan> Allocation::plan_by_verdicts() {
  auto uid = proposal_.uids.begin();
  for (PodSetRequest& set : proposal_.needs.sets) {
    for (PodRequest& member : set.members) {
      const NodeVerdicts& verdicts = view_->queue.at(*uid++).verdicts;
      member.barred.clear();
      std::ranges::set_union(verdicts.refused, verdicts.unoffered, std::back_inserter(member.barred));
    }
  }
  return plan_for(proposal_.needs);
}

Diagnosis Allocation::diagnose() {
  const GangRequest& needs = proposal_.needs;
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

bool gives_way(const Snapshot& view, const Gang& gang, Time now) {
  if (!gang.key.has_ended && now < view.queue.job_of(gang).last_chance()) return false;
  const std::vector<const PodShape*> own = shapes_in(view, gang);
  const PodShape* last = nullptr;
  for (const Gang* other : view.queue.waiting()) {
    const Refusal refusal = other->reason.refusal;
    if (refusal == Refusal::kLargerThanAnyDomain || refusal == Refusal::kNoTopologyKey ||
        view.queue.job_of(*other).life(now) == Life::kEnded)
      continue;
    for (const PodShape* rival : shapes_in(view, *other)) {
      if (last != nullptr && *last == *rival) continue;
      last = rival;
      if (std::ranges::any_of(own, [&](const PodShape* pod) { return compete(*pod, *rival, view.cluster); }))
        return true;
    }
  }
  return false;
}

}  // namespace rayberth
