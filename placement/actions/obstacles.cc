#include "placement/actions/obstacles.h"

namespace rayberth {
namespace {

bool fits_volumes(const NodeVerdicts& verdicts, const NodeState& node) {
  return std::ranges::all_of(verdicts.volumes, [&](const NodeConstraint& volume) {
    return volume.matches(node.node.name, node.node.labels);
  });
}

// What is known of the pod that takes this place. In a move most have yet to be created, and are taken to be
// like the one that waits.
const NodeVerdicts* verdicts_of(const Snapshot& view, const Gang& gang, const PodRequest& member) {
  const NodeVerdicts* like = nullptr;
  for (const std::string& uid : gang.members) {
    const PodState& pod = *view.cluster.pod(uid);
    if (pod.pending.get() == member.pod) return &view.queue.at(uid).verdicts;
    if (member.traits != nullptr && pod.traits->group_key == member.traits->group_key)
      like = &view.queue.at(uid).verdicts;
  }
  return like;
}

}  // namespace

std::vector<Newcomer> newcomers_beside(const Snapshot& view, const Gang& gang) {
  std::vector<Newcomer> pods;
  for (const auto& [uid, assumed] : view.cluster.assumed_pods())
    pods.push_back({view.cluster.pod(uid)->traits, assumed.node});
  for (const Reservation& reservation : view.reservations.all()) {
    const Gang* other = view.queue.gang_of(reservation.member);
    if (other == nullptr || other == &gang || !reservation.evicts()) continue;
    // Its first and last members stand for the leader and the workers.
    for (const ReservedRoom& room : reservation.rooms) {
      const NodeState* node = view.cluster.node(room.node_name);
      for (const std::string& uid : {other->members.front(), other->members.back()}) {
        if (node != nullptr) pods.push_back({view.cluster.pod(uid)->traits, node});
      }
    }
  }
  return pods;
}

bool has_intruder(const Snapshot& view, const PodShape& pod, const NodeState& node) {
  const Cluster& cluster = view.cluster;
  return std::ranges::any_of(cluster.intruders(), [&](const std::string& uid) {
    const PodNeeds& other = view.cluster.pending(uid);
    return !view.queue.serves(other) && is_for_lack_of_room(other.progress.verdict) &&
           (cluster.gpus_in(other.request) > 0) == (cluster.gpus_in(pod.request) > 0) &&
           fits(other.request, node.allocatable) &&
           check_schedulable(other.eligibility, node.node) == Refusal::kNone;
  });
}

bool is_doubted(const Snapshot& view, const Gang& gang) {
  return std::ranges::any_of(gang.members, [&](const std::string& uid) {
    return view.queue.at(uid).verdicts.probe != NodeVerdicts::Probe::kNone;
  });
}

Obstacles bar_obstructed_nodes(const Snapshot& view, const Gang& gang, const AffinityCheck& affinity,
                               GangRequest& needs) {
  const auto stays = [](const PodEntry&) { return true; };
  const bool doubted = is_doubted(view, gang);
  Obstacles obstacles;
  bool has_cause = affinity.matters();
  for (size_t i = 0; i < needs.sets.size(); ++i) {
    PodSetRequest& set = needs.sets[i];
    Nodes exposed;
    std::ranges::copy_if(view.cluster.nodes(), std::back_inserter(exposed), [&](const NodeState* node) {
      return !set.is_leader && has_intruder(view, *set.members.front().pod, *node);
    });
    set.close(exposed);
    for (PodRequest& member : set.members) {
      const NodeVerdicts* known = verdicts_of(view, gang, member);
      if (known == nullptr || (known->volumes.empty() && known->refused.empty() && known->unoffered.empty()))
        continue;
      obstacles.are_its_own = true;
      has_cause |= !known->volumes.empty();
      Nodes barred;
      for (const NodeState* node : view.cluster.nodes()) {
        const bool has_volumes = fits_volumes(*known, *node);
        const bool is_unexplained =
            has_volumes && known->rules_out(*node) && affinity.allows(i, *node, stays);
        if (is_unexplained || !has_volumes) barred.push_back(node);
        obstacles.are_known &= !(doubted && is_unexplained);
      }
      member.barred = ids_of(barred);
    }
  }
  obstacles.are_its_own |= doubted;
  obstacles.are_known &= !doubted || has_cause;
  return obstacles;
}

bool bar_for_waiting(const Snapshot& view, const Gang& gang, GangRequest& needs, Time now) {
  const Nodes& nodes = view.cluster.nodes();
  bool has_closed = false;
  bool has_affinity = is_doubted(view, gang);
  for (PodSetRequest& set : needs.sets) {
    for (PodRequest& member : set.members) {
      has_affinity |= member.traits->affinity && member.pod->scheduling.mutual_rule.empty();
      const NodeVerdicts& known = *verdicts_of(view, gang, member);
      if (known.volumes.empty() && now >= known.useless_until) continue;
      Nodes barred = nodes;
      std::erase_if(barred, [&](const NodeState* node) {
        return fits_volumes(known, *node) &&
               (now >= known.useless_until || !std::ranges::binary_search(known.useless, node->id));
      });
      member.barred = ids_of(barred);
      has_closed = true;
    }
  }
  if (!has_affinity) return has_closed;
  const std::set<std::string> none;
  const AffinityCheck affinity(needs, {}, none, view.cluster);
  const std::set<const PodEntry*> needed(affinity.needed().begin(), affinity.needed().end());
  // A pod that repels it is waited for only as one that takes its GPUs.
  needs = affinity.confine(std::move(needs), nodes, [&](const PodEntry& pod) {
    return needed.contains(&pod) || view.cluster.gpus_in(pod.second.request()) == 0 ||
           end_of(pod.second, view.cluster, now).by == End::By::kNever;
  });
  return has_closed || affinity.matters();
}

void bar_cleared_nodes(const Snapshot& view, Proposal& proposal) {
  Nodes cleared;
  for (const Reservation& one : view.reservations.all()) {
    for (size_t i = 0; one.evicts() && i < one.rooms.size(); ++i)
      cleared.push_back(view.cluster.node(one.rooms[i].node_name));
  }
  if (cleared.empty()) return;
  auto uid = proposal.uids.begin();
  for (PodSetRequest& set : proposal.needs.sets) {
    for (PodRequest& member : set.members) {
      if (uid == proposal.uids.end()) return;
      const NodeVerdicts& known = view.queue.at(*uid++).verdicts;
      Nodes barred = cleared;
      std::erase_if(barred,
                    [&](const NodeState* node) { return node == nullptr || fits_volumes(known, *node); });
      member.barred = ids_of(barred);
    }
  }
}

bool is_tried(const Snapshot& view, const Gang& gang) {
  return std::ranges::all_of(gang.members, [&](const std::string& uid) {
    const PodNeeds& pod = view.cluster.pending(uid);
    return !view.queue.serves(pod) || is_for_lack_of_room(pod.progress.verdict);
  });
}

bool has_other_obstacle(const Snapshot& view, const Gang& gang) {
  return std::ranges::any_of(gang.members, [&](const std::string& uid) {
    return is_for_other_obstacle(view.cluster.pending(uid).progress.verdict);
  });
}

}  // namespace rayberth
