#include "placement/schedule/backfill.h"

#include "placement/cluster/limit.h"

namespace rayberth {
namespace {

// A job that needs less than a node is soon ahead of a long one, and there is no end of such jobs. So it
// passes a reservation only when it has waited this share of its own run.
constexpr double kUrgencyToPass = 0.1;

bool is_ahead(const Gang& gang, const Reservation& reservation, Time now) {
  if (reservation.stage != Reservation::Stage::kReserving || gang.standing >= reservation.standing)
    return false;
  return gang.standing.lowness < reservation.standing.lowness || !gang.standing.begins || gang.fills_a_node ||
         urgency_of(gang.standing.since, gang.runtime, now) >= kUrgencyToPass;
}

bool may_backfill(const Books& books, const Gang& gang, const Reservation& reservation, Time now) {
  if (reservation.stage != Reservation::Stage::kReserving) return false;
  if (gang.limit.count() > 0 && now + gang.limit <= reservation.starts_by) return true;
  return -gang.standing.lowness < reservation.evicts_below &&
         std::ranges::all_of(
             gang.members,
             [&](const std::string& uid) {
               return books.cluster.budgets_of(*books.cluster.pod(uid)->kin).empty();
             });
}

// A gang's member, or a head, may have company that cannot be evicted.
bool can_go_at_once(const Books& books, const PodState& pod, int32_t evicts_below) {
  if (pod.priority >= evicts_below || pod.tenure.is_fixture || pod.in_gang) return false;
  const RayClusterNeeds* owner = books.cluster.ray_cluster(pod.kin->cluster_uid);
  if (owner != nullptr && (owner->rules.gang || pod.kin->is_head())) return false;
  return books.cluster.budgets_of(*pod.kin).empty();
}

// Whether the pod could not have been put on the node without the room that the claim kept.
bool cuts_into(const Claim& claim, const NodeState& node, const Amounts& request) {
  Amounts open = node.free;
  open.add(claim.kept, -1);
  return claim.node_name == node.node.name && fits(request, node.free) && !fits(request, open);
}

}  // namespace

Time end_of(const Books& books, const PodState& pod, int32_t evicts_below, Time now) {
  if (pod.deleting) return is_leaving(pod, now) ? Time() : Time::max();
  if (can_go_at_once(books, pod, evicts_below)) return {};
  const Limit limit = limit_of(pod, books.cluster);
  if (limit.is_declared()) return start_of(pod) + limit.declared;
  if (limit.endless) return Time::max();
  // One that has outlived the default is not about to end just for that.
  const Time end = start_of(pod) + books.config.placement.queue.default_runtime;
  return std::max<Time>(end, std::chrono::ceil<std::chrono::hours>(now));
}

Amounts coming_free(const Books& books, const Reservation& reservation, const NodeState& node, Time now) {
  Amounts room;
  for (const Tenant* tenant : node.tenants) {
    const auto& [uid, pod] = *tenant;
    const bool is_counted = reservation.awaited.contains(uid) || reservation.victims.contains(uid) ||
                            can_go_at_once(books, pod, reservation.evicts_below);
    const bool goes = pod.deleting ? is_leaving(pod, now) : is_counted;
    if (goes) room.add(pod.request());
  }
  return room;
}

Amounts kept_by(const Books& books, const Reservation& reservation, const Claim& claim, Time now) {
  const NodeState* node = books.cluster.node(claim.node_name);
  const Gang* gang = books.roster.gang_of(reservation.member);
  if (node == nullptr || (gang != nullptr && gang->is_granted())) return {};
  Amounts kept = claim.amounts;
  kept.add(coming_free(books, reservation, *node, now), -1);
  kept.lower_to(node->free);
  return kept;
}

uint32_t reservations_against(const Books& books, const Gang& gang, Time now) {
  uint32_t bits = 0;
  for (size_t i = 0; i < books.reservations.size(); ++i) {
    const Reservation& reservation = books.reservations[i];
    if (!is_ahead(gang, reservation, now) && !may_backfill(books, gang, reservation, now) &&
        !has(gang.members, reservation.member))
      bits |= uint32_t{1} << i;
  }
  return bits;
}

Time when_ahead(const Gang& gang, const Gang& reserver) {
  using Seconds = std::chrono::duration<double>;
  if (gang.standing.lowness != reserver.standing.lowness || &gang == &reserver) return Time::max();
  const Time since = gang.standing.since;
  if (gang.runtime >= reserver.runtime && since >= reserver.standing.since) return Time::max();
  // One that runs longer can only get ahead by being the older of two that are as urgent as can be.
  double urgency = kMostUrgency;
  if (gang.standing < reserver.standing) {
    urgency = 0;
  } else if (gang.runtime < reserver.runtime) {
    urgency = Seconds(since - reserver.standing.since) / (reserver.runtime - gang.runtime);
  }
  if (urgency > kMostUrgency) return Time::max();
  return since +
         std::chrono::ceil<std::chrono::seconds>(gang.runtime *
                                                 std::max(urgency, gang.fills_a_node ? 0 : kUrgencyToPass)) +
         std::chrono::seconds(1);
}

void keep_off(const Books& books, uint32_t reservations, Draft& draft, Time now) {
  for (size_t i = 0; i < books.reservations.size(); ++i) {
    if (((reservations >> i) & 1) == 0) continue;
    for (const Claim& claim : books.reservations[i].claims) {
      const NodeState* node = books.cluster.node(claim.node_name);
      if (node == nullptr) continue;
      // The draft may have kept it already, for a pod that is nominated there.
      Amounts kept = kept_by(books, books.reservations[i], claim, now);
      kept.lower_to(draft.free(*node));
      draft.add_pod(*node, kept);
    }
  }
}

void keep_claims(const Books& books, uint32_t reservations, Draft& draft) {
  for (size_t i = 0; i < books.reservations.size(); ++i) {
    if (((reservations >> i) & 1) == 0) continue;
    for (const Claim& claim : books.reservations[i].claims) {
      if (const NodeState* node = books.cluster.node(claim.node_name)) draft.add_pod(*node, claim.amounts);
    }
  }
}

void note_backfill(Books& books, const Gang& gang, const Nodes& plan, Time now) {
  const Amounts& request = books.pending(gang.members.back()).request;
  const auto is_used = [&](const Claim& claim) {
    return std::ranges::any_of(plan, [&](const NodeState* node) { return cuts_into(claim, *node, request); });
  };
  const auto is_backfilled = [&](const Reservation& reservation) {
    return !has(gang.members, reservation.member) && !is_ahead(gang, reservation, now) &&
           std::ranges::any_of(reservation.claims, is_used);
  };
  books.counts.backfills += std::ranges::any_of(books.reservations, is_backfilled) ? 1 : 0;
}

void note_intrusion(Books& books, const PodNeeds& pod) {
  const NodeState* node = books.reservations.empty() ? nullptr : books.cluster.node(pod.node_name);
  if (node == nullptr) return;
  for (const Reservation& reservation : books.reservations) {
    books.counts.intrusions += std::ranges::count_if(
        reservation.claims, [&](const Claim& claim) { return cuts_into(claim, *node, pod.request); });
  }
}

}  // namespace rayberth
