#include "placement/schedule/choosing.h"

#include "placement/policy/victim_search.h"
#include "placement/schedule/backfill.h"
#include "placement/schedule/eviction.h"
#include "placement/schedule/obstacles.h"
#include "placement/schedule/singles.h"

namespace rayberth {
namespace {

// Room that is promised to a pod of a lower priority will soon be free again, or be a victim's.
bool free_lower_promises(const Books& books, int32_t priority, Draft& draft) {
  const size_t mark = draft.mark();
  for (const auto& [uid, promise] : books.ledger.promises()) {
    if (books.cluster.pod(uid)->priority < priority) draft.remove_pod(*promise.node, promise.amounts);
  }
  return draft.mark() > mark;
}

}  // namespace

bool lacks_only_room(Books& books, const Gang& gang) {
  bool all = true;
  for (const std::string& uid : gang.members) {
    if (!books.serves(books.pending(uid))) continue;
    books.lift_gate(uid);
    all &= is_for_lack_of_room(books.pending(uid).progress.refusal);
  }
  return all;
}

void keep_off_others(const Books& books, const Gang& gang, Draft& draft, Time now) {
  // What another gang has evicted for is not there for the taking.
  uint32_t evicting = 0;
  for (size_t i = 0; i < books.reservations.size(); ++i)
    evicting |= books.reservations[i].stage == Reservation::Stage::kReserving ? 0 : uint32_t{1} << i;
  keep_claims(books, evicting, draft);
  keep_off(books, reservations_against(books, gang, now) & ~evicting, draft, now);
}

Reservation reservation_for(const Gang& gang, const GangRequest& needs, const Nodes& plan) {
  Reservation reservation{.member = gang.members.front(), .standing = gang.standing};
  for (auto& [node, amounts] : requests_by_node(needs, plan))
    reservation.claims.emplace_back(node->node.name, std::move(amounts));
  std::ranges::sort(reservation.claims, {}, &Claim::node_name);
  return reservation;
}

Preemptor blank_preemptor(const Books& books, const Gang& gang) {
  Preemptor preemptor = preemptor_for(books.traits(gang), books.cluster);
  for (const Reservation& reservation : books.reservations) {
    preemptor.spared.insert(reservation.neighbours.begin(), reservation.neighbours.end());
    for (const auto& [uid, victim] : reservation.victims) {
      if (const PodState* pod = books.cluster.pod(uid); pod != nullptr && !pod->deleting)
        preemptor.doomed.insert(uid);
    }
  }
  return preemptor;
}

Preemptor preemptor_of(const Books& books, const Gang& gang, bool reserves, Time now) {
  Preemptor preemptor = blank_preemptor(books, gang);
  if (!gang.evicts_as || books.cluster.job_of(books.traits(gang)).life(now) != Life::kLive) return preemptor;
  preemptor.priority = *gang.evicts_as;
  const auto lingers = [&](const std::string& victim) {
    const PodState* pod = books.cluster.pod(victim);
    return pod != nullptr && pod->deleting;
  };
  for (const std::string& uid : gang.members) {
    const Setbacks& setbacks = books.roster.at(uid).setbacks;
    if (now < setbacks.evict_after || std::ranges::any_of(setbacks.victims, lingers)) return preemptor;
    if (now < setbacks.spared_until) preemptor.spared.insert(setbacks.spared.begin(), setbacks.spared.end());
  }
  preemptor.preempts = gang.finds_victims && books.config.placement.queue.preempt;
  preemptor.overruns = reserves;
  return preemptor;
}

Evicting begin_evicting(Books& books, Gang& gang, const Preemptor& preemptor, Time now) {
  Proposal proposal = propose(books, gang);
  keep_off_others(books, gang, proposal.draft, now);
  const AffinityCheck affinity(proposal.needs, newcomers_beside(books, gang), preemptor.doomed,
                               books.cluster);
  const Obstacles obstacles = bar_obstructed_nodes(books, gang, affinity, proposal.needs);
  if (!obstacles.are_known) return {.is_general = false};
  const auto [clearing, is_general] =
      choose_victims(proposal.needs, proposal.draft, preemptor, affinity, now);
  if (!clearing || clearing->leaving.empty()) return {.is_general = is_general && !obstacles.are_its_own};
  // To wait for pods that are leaving anyway harms nobody, and after a restart it cannot be put off.
  const auto stays = [](const PodEntry* pod) { return !pod->second.deleting; };
  if (std::ranges::any_of(clearing->leaving, stays)) {
    if (!lacks_only_room(books, gang)) return {true};
    if (free_lower_promises(books, preemptor.priority, proposal.draft)) {
      const auto later = choose_victims(proposal.needs, proposal.draft, preemptor, affinity, now).clearing;
      if (later && !std::ranges::is_permutation(later->leaving, clearing->leaving)) return {true};
    }
  }

  Reservation reservation = reservation_for(gang, proposal.needs, clearing->plan);
  for (const PodEntry* entry : clearing->leaving) {
    const auto& [uid, pod] = *entry;
    const bool outranked = preemptor.preempts && pod.priority < preemptor.priority;
    reservation.victims[uid] = {outranked ? Victim::Cause::kPriority : Victim::Cause::kOverrun,
                                pod.deleting ? Victim::Stage::kLeaving : Victim::Stage::kRehearsing};
  }
  reservation.preemptor = preemptor;
  for (const PodEntry* pod : affinity.needed()) reservation.neighbours.push_back(pod->first);
  StringMap seats;
  for (size_t i = 0; i < proposal.uids.size(); ++i) seats[proposal.uids[i]] = clearing->plan[i]->node.name;
  rehearse(books, gang, reservation, seats, now);
  return {.found_victims = true, .reservation = std::move(reservation)};
}

}  // namespace rayberth
