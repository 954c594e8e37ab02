#include "placement/schedule/obstacles.h"

#include "placement/schedule/singles.h"

namespace rayberth {
namespace {

bool fits_volumes(const Setbacks& setbacks, const NodeState& node) {
  return std::ranges::all_of(setbacks.volumes, [&](const NodeConstraint& volume) {
    return volume.matches(node.node.name, node.node.labels);
  });
}

// What is known of the pod that takes this place. In a move most have yet to be created, and are taken to be
// like the one that waits.
const Setbacks* setbacks_of(const Books& books, const Gang& gang, const PodRequest& member) {
  const Setbacks* like = nullptr;
  for (const std::string& uid : gang.members) {
    const PodState& pod = *books.cluster.pod(uid);
    if (pod.pending.get() == member.pod) return &books.roster.at(uid).setbacks;
    if (member.traits != nullptr && pod.traits->group_key == member.traits->group_key)
      like = &books.roster.at(uid).setbacks;
  }
  return like;
}

bool has_doubt(const Setbacks& setbacks, const NodeState& node) {
  return std::ranges::binary_search(setbacks.refused, node.id) ||
         std::ranges::binary_search(setbacks.unoffered, node.id);
}

}  // namespace

std::vector<Newcomer> newcomers_beside(const Books& books, const Gang& gang) {
  std::vector<Newcomer> pods;
  for (const auto& [uid, promise] : books.ledger.promises())
    pods.push_back({books.cluster.pod(uid)->traits, promise.node});
  for (const Reservation& reservation : books.reservations) {
    const Gang* other = books.roster.gang_of(reservation.member);
    if (other == nullptr || other == &gang || reservation.stage == Reservation::Stage::kReserving) continue;
    // Its first and last members stand for the leader and the workers.
    for (const Claim& claim : reservation.claims) {
      const NodeState* node = books.cluster.node(claim.node_name);
      for (const std::string& uid : {other->members.front(), other->members.back()}) {
        if (node != nullptr) pods.push_back({books.cluster.pod(uid)->traits, node});
      }
    }
  }
  return pods;
}

bool has_intruder(const Books& books, const PodShape& pod, const NodeState& node) {
  const Cluster& cluster = books.cluster;
  return std::ranges::any_of(cluster.intruders(), [&](const std::string& uid) {
    const PodNeeds& other = books.pending(uid);
    return !books.serves(other) && is_for_lack_of_room(other.progress.refusal) &&
           (cluster.gpus_in(other.request) > 0) == (cluster.gpus_in(pod.request) > 0) &&
           fits(other.request, node.allocatable) &&
           check_schedulable(other.eligibility, node.node) == Refusal::kNone;
  });
}

bool is_doubted(const Books& books, const Gang& gang) {
  return std::ranges::any_of(gang.members, [&](const std::string& uid) {
    return books.roster.at(uid).setbacks.survey != Setbacks::Survey::kNone;
  });
}

Obstacles bar_obstructed_nodes(const Books& books, const Gang& gang, const AffinityCheck& affinity,
                               GangRequest& needs) {
  const auto stays = [](const PodEntry&) { return true; };
  const bool doubted = is_doubted(books, gang);
  Obstacles obstacles;
  bool has_cause = affinity.matters();
  for (size_t i = 0; i < needs.sets.size(); ++i) {
    PodSetRequest& set = needs.sets[i];
    Nodes exposed;
    std::ranges::copy_if(books.cluster.nodes(), std::back_inserter(exposed), [&](const NodeState* node) {
      return !set.is_leader && has_intruder(books, *set.members.front().pod, *node);
    });
    set.close(exposed);
    for (PodRequest& member : set.members) {
      const Setbacks* known = setbacks_of(books, gang, member);
      if (known == nullptr || (known->volumes.empty() && known->refused.empty() && known->unoffered.empty()))
        continue;
      obstacles.are_its_own = true;
      has_cause |= !known->volumes.empty();
      Nodes barred;
      for (const NodeState* node : books.cluster.nodes()) {
        const bool has_volumes = fits_volumes(*known, *node);
        const bool is_unexplained =
            has_volumes && has_doubt(*known, *node) && affinity.allows(i, *node, stays);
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

}  // namespace rayberth
