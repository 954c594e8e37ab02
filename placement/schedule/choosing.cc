#include "placement/schedule/choosing.h"

#include "placement/cluster/jobs.h"
#include "placement/plan/victim_search.h"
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

Reservation reservation_for(const Gang& gang, const GangNeeds& needs, const Nodes& plan) {
  Reservation reservation{.member = gang.members.front(), .standing = gang.standing};
  for (auto& [node, amounts] : requests_by_node(needs, plan))
    reservation.claims.emplace_back(node->node.name, std::move(amounts));
  std::ranges::sort(reservation.claims, {}, &Claim::node_name);
  return reservation;
}

Licence blank_licence(const Books& books, const Gang& gang) {
  Licence licence = licence_for_job_of(books.kin(gang), books.cluster);
  for (const Reservation& reservation : books.reservations) {
    licence.spared.insert(reservation.neighbours.begin(), reservation.neighbours.end());
    for (const auto& [uid, victim] : reservation.victims) {
      if (const PodState* pod = books.cluster.pod(uid); pod != nullptr && !pod->deleting)
        licence.doomed.insert(uid);
    }
  }
  return licence;
}

Licence licence_of(const Books& books, const Gang& gang, bool reserves, Time now) {
  Licence licence = blank_licence(books, gang);
  if (!gang.evicts_as || life_of(books.kin(gang), books.cluster, now) != Life::kLive) return licence;
  licence.priority = *gang.evicts_as;
  const auto lingers = [&](const std::string& victim) {
    const PodState* pod = books.cluster.pod(victim);
    return pod != nullptr && pod->deleting;
  };
  for (const std::string& uid : gang.members) {
    const Setbacks& setbacks = books.roster.at(uid).setbacks;
    if (now < setbacks.evict_after || std::ranges::any_of(setbacks.victims, lingers)) return licence;
    if (now < setbacks.spared_until) licence.spared.insert(setbacks.spared.begin(), setbacks.spared.end());
  }
  licence.preempts = gang.finds_victims && books.config.placement.queue.preempt;
  licence.overruns = reserves;
  return licence;
}

Evicting begin_evicting(Books& books, Gang& gang, const Licence& licence, Time now) {
  Proposal proposal = propose(books, gang);
  keep_off_others(books, gang, proposal.draft, now);
  const AffinityCheck affinity(proposal.needs, newcomers_beside(books, gang), licence.doomed, books.cluster);
  const Obstacles obstacles = bar_obstructed_nodes(books, gang, affinity, proposal.needs);
  if (!obstacles.are_known) return {.is_general = false};
  const auto [clearing, is_general] = choose_victims(proposal.needs, proposal.draft, licence, affinity, now);
  if (!clearing || clearing->leaving.empty()) return {.is_general = is_general && !obstacles.are_its_own};
  // To wait for pods that are leaving anyway harms nobody, and after a restart it cannot be put off.
  const auto stays = [](const Tenant* pod) { return !pod->second.deleting; };
  if (std::ranges::any_of(clearing->leaving, stays)) {
    if (!lacks_only_room(books, gang)) return {true};
    if (free_lower_promises(books, licence.priority, proposal.draft)) {
      const auto later = choose_victims(proposal.needs, proposal.draft, licence, affinity, now).clearing;
      if (later && !std::ranges::is_permutation(later->leaving, clearing->leaving)) return {true};
    }
  }

  Reservation reservation = reservation_for(gang, proposal.needs, clearing->plan);
  for (const Tenant* tenant : clearing->leaving) {
    const auto& [uid, pod] = *tenant;
    const bool outranked = licence.preempts && pod.priority < licence.priority;
    reservation.victims[uid] = {outranked ? Victim::Cause::kPriority : Victim::Cause::kOverrun,
                                pod.deleting ? Victim::Stage::kLeaving : Victim::Stage::kRehearsing};
  }
  reservation.licence = licence;
  for (const Tenant* pod : affinity.needed()) reservation.neighbours.push_back(pod->first);
  StringMap seats;
  for (size_t i = 0; i < proposal.uids.size(); ++i) seats[proposal.uids[i]] = clearing->plan[i]->node.name;
  rehearse(books, gang, reservation, seats, now);
  return {.found_victims = true, .reservation = std::move(reservation)};
}

}  // namespace rayberth
