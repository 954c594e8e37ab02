#include "placement/actions/give_way.h"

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

Refusal why_it_gives_way(const Snapshot& view, const Gang& gang, Time now) {
  const bool has_ended = gang.key.has_ended || now >= view.queue.job_of(gang).last_chance();
  if (!has_ended && !is_set_back(gang, view.cluster, now)) return Refusal::kNone;
  const std::vector<const PodShape*> own = shapes_in(view, gang);
  const PodShape* last = nullptr;
  for (const Gang* other : view.queue.waiting()) {
    const Refusal refusal = other->reason.refusal;
    if (refusal == Refusal::kLargerThanAnyDomain || refusal == Refusal::kNoTopologyKey ||
        refusal == Refusal::kMaxGpus || view.queue.job_of(*other).life(now) == Life::kEnded ||
        is_set_back(*other, view.cluster, now) || (!has_ended && other->job_id == gang.job_id))
      continue;
    for (const PodShape* rival : shapes_in(view, *other)) {
      if (last != nullptr && *last == *rival) continue;
      last = rival;
      if (std::ranges::any_of(own, [&](const PodShape* pod) { return compete(*pod, *rival, view.cluster); }))
        return has_ended ? Refusal::kJobEnded : Refusal::kNeverStarted;
    }
  }
  return Refusal::kNone;
}

}  // namespace rayberth
