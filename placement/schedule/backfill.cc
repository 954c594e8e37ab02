#include "placement/schedule/backfill.h"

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

bool is_preemptible(const Books& books, const PodState& pod, const Preemptor& preemptor) {
  return preemptor.preempts && pod.priority < preemptor.priority &&
         !is_shielded(pod, preemptor, books.cluster) && books.cluster.budgets_of(*pod.traits).empty();
}

bool may_backfill(const Books& books, const Gang& gang, const Reservation& reservation, Time now) {
  if (reservation.stage != Reservation::Stage::kReserving || gang.standing.has_ended) return false;
  if (gang.limit.is_declared() && gang.limit.room_free(now) <= reservation.starts_by) return true;
  return std::ranges::all_of(gang.members, [&](const std::string& uid) {
    return is_preemptible(books, *books.cluster.pod(uid), reservation.preemptor);
  });
}

// A gang's member, or a leader, may have company that cannot be evicted.
bool can_go_at_once(const Books& books, const PodState& pod, const Preemptor& preemptor) {
  if (pod.in_gang || !is_preemptible(books, pod, preemptor)) return false;
  const Workload* owner = books.cluster.workload(pod.traits->workload_id);
  return owner == nullptr || (!owner->rules.gang && !pod.traits->is_leader());
}

// A hold can fail, so a gang that has evicted keeps the room that its hold has no need of.
Amounts still_wanted(const Books& books, const Reservation& reservation, const Claim& claim) {
  const Gang* gang = books.roster.gang_of(reservation.member);
  if (gang == nullptr || !gang->is_granted()) return claim.amounts;
  if (reservation.stage == Reservation::Stage::kReserving || !std::holds_alternative<Held>(gang->phase))
    return {};
  Amounts wanted = claim.amounts;
  for (const std::string& uid : gang->members) {
    const Promise* promise = books.ledger.find(uid);
    if (promise != nullptr && promise->node->node.name == claim.node_name) wanted.add(promise->amounts, -1);
  }
  wanted.lower_to(claim.amounts);
  return wanted;
}

bool compete(const PodShape& one, const PodShape& other, const Cluster& cluster) {
  if (cluster.gpus_in(one.request) == 0 && cluster.gpus_in(other.request) > 0) return false;
  return std::ranges::any_of(cluster.nodes(), [&](const NodeState* node) {
    return fits(one.request, node->allocatable) && fits(other.request, node->allocatable) &&
           is_eligible(one.eligibility, *node) && is_eligible(other.eligibility, *node);
  });
}

// One member of each of its groups.
std::vector<const PodShape*> shapes_in(const Books& books, const Gang& gang) {
  if (gang.is_single()) return {&books.pending(gang.members.front())};
  std::vector<const PodShape*> shapes;
  for (const GangShape::Set& set : gang.shape.sets) shapes.push_back(&set.pod);
  return shapes;
}

// Whether the pod could not have been put on the node without the room that the claim kept.
bool cuts_into(const Claim& claim, const NodeState& node, const Amounts& request) {
  Amounts open = node.free;
  open.add(claim.kept, -1);
  return claim.node_name == node.node.name && fits(request, node.free) && !fits(request, open);
}

}  // namespace

Time end_of(const Books& books, const PodState& pod, const Preemptor& preemptor, Time now) {
  if (pod.deleting) return is_leaving(pod, now) ? Time() : Time::max();
  if (can_go_at_once(books, pod, preemptor)) return {};
  const Limit limit = limit_of(pod, books.cluster);
  if (limit.is_declared()) return limit.room_free(start_of(pod));
  if (limit.endless) return Time::max();
  // One that has outlived the default is not about to end just for that.
  const Time end = start_of(pod) + books.config.placement.queue.default_runtime;
  return std::max<Time>(end, std::chrono::ceil<std::chrono::hours>(now));
}

Amounts coming_free(const Books& books, const Reservation& reservation, const NodeState& node, Time now) {
  const bool reserves = reservation.stage == Reservation::Stage::kReserving;
  std::vector<const Reservation*> clearing = {&reservation};
  Amounts room;
  // Jobs that clear one node share what comes free there, the earlier first.
  for (const Reservation& earlier : books.reservations) {
    if (reserves || earlier.member == reservation.member) break;
    const auto claim = std::ranges::lower_bound(earlier.claims, node.node.name, {}, &Claim::node_name);
    if (earlier.stage == Reservation::Stage::kReserving || claim == earlier.claims.end() ||
        claim->node_name != node.node.name)
      continue;
    clearing.push_back(&earlier);
    room.add(still_wanted(books, earlier, *claim), -1);
  }
  for (const PodEntry* entry : node.pods) {
    const auto& [uid, pod] = *entry;
    const auto evicts = [&](const Reservation* one) { return one->victims.contains(entry->first); };
    const bool is_counted =
        reserves ? reservation.awaited.contains(uid) || can_go_at_once(books, pod, reservation.preemptor)
                 : std::ranges::any_of(clearing, evicts);
    if (pod.deleting ? is_leaving(pod, now) : is_counted) room.add(pod.request());
  }
  return room;
}

Amounts kept_by(const Books& books, const Reservation& reservation, const Claim& claim, Time now) {
  const NodeState* node = books.cluster.node(claim.node_name);
  if (node == nullptr) return {};
  const Amounts wanted = still_wanted(books, reservation, claim);
  Amounts kept = wanted;
  kept.add(coming_free(books, reservation, *node, now), -1);
  kept.lower_to(wanted);
  kept.lower_to(node->free);
  return kept;
}

bool gives_way(const Books& books, const Gang& gang, Time now) {
  if (!gang.standing.has_ended && now < books.cluster.job_of(books.traits(gang)).last_chance()) return false;
  const std::vector<const PodShape*> own = shapes_in(books, gang);
  const PodShape* last = nullptr;
  for (const Gang* other : books.roster.line()) {
    const Refusal refusal = other->reason.refusal;
    if (refusal == Refusal::kLargerThanAnyDomain || refusal == Refusal::kNoTopologyKey ||
        books.cluster.job_of(books.traits(*other)).life(now) == Life::kEnded)
      continue;
    for (const PodShape* rival : shapes_in(books, *other)) {
      if (last != nullptr && *last == *rival) continue;
      last = rival;
      if (std::ranges::any_of(own, [&](const PodShape* pod) { return compete(*pod, *rival, books.cluster); }))
        return true;
    }
  }
  return false;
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
