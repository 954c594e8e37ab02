#include "placement/schedule/eviction.h"

#include "placement/schedule/announce.h"
#include "placement/schedule/backfill.h"
#include "placement/schedule/removals.h"
#include "placement/schedule/singles.h"

namespace rayberth {
namespace {

using Stage = Reservation::Stage;

// For the API server to answer, and for a gang whose victims have gone to start.
constexpr auto kEvictionTime = std::chrono::minutes(5);

std::string name_of_job(const Books& books, const std::string& member) {
  const PodNeeds& pod = books.pending(member);
  const Gang* gang = books.roster.gang_of(member);
  return fmt::format("{} {}/{}", gang != nullptr && gang->is_single() ? "pod" : "the gang of pod",
                     pod.namespace_name, pod.name);
}

void prepare_notice(Books& books, const Reservation& reservation, const std::string& uid,
                    Victim::Cause cause) {
  const PodState* pod = books.cluster.pod(uid);
  if (pod == nullptr) return;
  if (cause == Victim::Cause::kMove) {
    return note_cause(
        books, uid, cause,
        fmt::format("evicted so that its gang starts again on {}, because pod {} has found no room "
                    "in the gang's domain for as long as rayberth.io/move-after allows",
                    nodes_of(reservation), books.pending(reservation.member).name));
  }
  const bool in_the_way = std::ranges::count(reservation.claims, pod->node->node.name, &Claim::node_name) > 0;
  const std::string why = cause == Victim::Cause::kOverrun
                              ? "this pod's job is past its declared limit, and keeps it waiting"
                              : fmt::format("its priority of {} is above this pod's {}",
                                            -reservation.standing.lowness, pod->priority);
  note_cause(books, uid, cause,
             fmt::format("evicted for {}, because {}{}", name_of_job(books, reservation.member), why,
                         in_the_way ? "" : "; a gang goes whole"));
}

// A worker can finish its tasks only while its head lives.
Strings draining_under(const Books& books, const Reservation& reservation, const PodState& head) {
  Strings workers;
  if (!head.kin->is_head()) return workers;
  for (const auto& [uid, victim] : reservation.victims) {
    const PodState* pod = books.cluster.pod(uid);
    if (pod != nullptr && pod != &head && pod->kin->cluster_uid == head.kin->cluster_uid &&
        drains(*pod, books.config))
      workers.push_back(uid);
  }
  return workers;
}

void send(Books& books, Reservation& reservation, Victim::Stage from, Victim::Stage to) {
  for (auto& [uid, victim] : reservation.victims) {
    if (victim.stage != from) continue;
    const PodState* pod = books.cluster.pod(uid);
    victim.stage = pod == nullptr ? Victim::Stage::kLeaving : to;
    if (pod == nullptr) continue;
    const bool rehearsal = to == Victim::Stage::kRehearsing;
    if (!rehearsal) prepare_notice(books, reservation, uid, victim.cause);
    if (Strings workers = rehearsal ? Strings() : draining_under(books, reservation, *pod);
        !workers.empty()) {
      books.removals[uid].after = std::move(workers);
    } else {
      books.effects.emplace_back(Evict{ref_to(uid, *pod), rehearsal});
    }
  }
}

bool has_room_coming(const Books& books, const Reservation& reservation, Time now) {
  return std::ranges::all_of(reservation.claims, [&](const Claim& claim) {
    const NodeState* node = books.cluster.node(claim.node_name);
    return node != nullptr &&
           (!node->closing || is_eligible(books.pending(reservation.member).eligibility, *node)) &&
           fits(claim.amounts, with(node->free, coming_free(books, reservation, *node, now)));
  });
}

void pause_evictions(Books& books, const Reservation& reservation, Time now) {
  Setbacks& setbacks = books.roster.at(reservation.member).setbacks;
  if (reservation.stage == Stage::kEvicting) {
    setbacks.evict_after = now + (std::chrono::minutes(1) * (1 << std::min(setbacks.evictions++, 8)));
    setbacks.victims.clear();
    for (const auto& [uid, victim] : reservation.victims) setbacks.victims.push_back(uid);
  } else {
    setbacks.evict_after = now + std::chrono::milliseconds(500);
  }
}

void send_evictions(Books& books, Reservation& reservation, Time now) {
  const Gang* gang = books.roster.gang_of(reservation.member);
  if (gang == nullptr || !std::holds_alternative<Waiting>(gang->phase) || gang->outdated ||
      !has_room_coming(books, reservation, now)) {
    reservation.expires = now;
    return;
  }
  reservation.stage = Stage::kEvicting;
  const bool moves = reservation.victims.begin()->second.cause == Victim::Cause::kMove;
  warn_members(books, *gang, moves ? "GroupMoving" : "GroupEvicting",
               fmt::format("evicting {} pods{}, to start on {}", reservation.victims.size(),
                           moves ? " of its own" : "", nodes_of(reservation)));
  send(books, reservation, Victim::Stage::kRehearsed, Victim::Stage::kSent);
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
    evicting |= books.reservations[i].stage == Stage::kReserving ? 0 : uint32_t{1} << i;
  keep_claims(books, evicting, draft);
  keep_off(books, reservations_against(books, gang, now) & ~evicting, draft, now);
}

void rehearse(Books& books, Reservation& reservation, Time now) {
  const auto stays = [](const auto& victim) { return victim.second.stage == Victim::Stage::kRehearsing; };
  reservation.stage = std::ranges::any_of(reservation.victims, stays) ? Stage::kRehearsing : Stage::kEvicting;
  reservation.expires = now + kEvictionTime;
  send(books, reservation, Victim::Stage::kRehearsing, Victim::Stage::kRehearsing);
}

Reservation reservation_for(const Gang& gang, const GangNeeds& needs, const Nodes& plan) {
  std::map<std::string_view, Amounts> amounts;
  auto node = plan.begin();
  for (const PodSet& set : needs.sets) {
    for (const Applicant& member : set.members) amounts[(*node++)->node.name].add(member.pod->request);
  }
  Reservation reservation{.member = gang.members.front(), .standing = gang.standing};
  for (auto& [name, amount] : amounts) reservation.claims.emplace_back(std::string(name), std::move(amount));
  return reservation;
}

Licence licence_of(const Books& books, const Gang& gang, bool reserves, Time now) {
  Licence licence{.priority = gang.evicts_as.value_or(0),
                  .cluster_uid = books.pending(gang.members.front()).cluster_uid};
  for (const std::string& uid : gang.members) {
    const Setbacks& setbacks = books.roster.at(uid).setbacks;
    // Room is not all that a gang lacks when kube-scheduler has ruled out its nodes.
    if (!gang.evicts_as || now < setbacks.evict_after || setbacks.survey != Setbacks::Survey::kNone)
      return licence;
    const auto lingers = [&](const std::string& victim) {
      const PodState* pod = books.cluster.pod(victim);
      return pod != nullptr && pod->deleting;
    };
    if (std::ranges::any_of(setbacks.victims, lingers)) return licence;
    if (now < setbacks.spared_until) licence.spared.insert(setbacks.spared.begin(), setbacks.spared.end());
  }
  licence.preempts = gang.finds_victims && books.config.placement.queue.preempt;
  licence.overruns = reserves;
  return licence;
}

Evicting begin_evicting(Books& books, Gang& gang, const Licence& licence, Time now) {
  Proposal proposal = propose(books, gang);
  keep_off_others(books, gang, proposal.draft, now);
  const std::optional<Clearing> clearing = choose_victims(proposal.needs, proposal.draft, licence, now);
  if (!clearing || clearing->leaving.empty()) return {};
  // To wait for pods that are leaving anyway harms nobody, and after a restart it cannot be put off.
  const auto stays = [](const Tenant* pod) { return !pod->second.deleting; };
  if (std::ranges::any_of(clearing->leaving, stays) && !lacks_only_room(books, gang)) return {true};

  Reservation reservation = reservation_for(gang, proposal.needs, clearing->plan);
  for (const Tenant* tenant : clearing->leaving) {
    const auto& [uid, pod] = *tenant;
    const bool outranked = licence.preempts && pod.priority < licence.priority;
    reservation.victims[uid] = {outranked ? Victim::Cause::kPriority : Victim::Cause::kOverrun,
                                pod.deleting ? Victim::Stage::kLeaving : Victim::Stage::kRehearsing};
  }
  rehearse(books, reservation, now);
  return {true, std::move(reservation)};
}

void follow_preemption(Books& books, const Gang& gang, const Eviction& eviction, Time now) {
  const std::string& member = gang.members.front();
  const auto earlier = std::ranges::find(books.reservations, member, &Reservation::member);
  Reservation reservation{
      .member = member, .stage = Stage::kEvicting, .standing = gang.standing, .expires = now + kEvictionTime};
  reservation.claims.emplace_back(eviction.node_name, books.pending(member).request);
  if (earlier != books.reservations.end()) reservation.victims = earlier->victims;
  for (const Tenant* casualty : casualties_of(eviction.tenants(books.cluster), books.cluster)) {
    const bool is_chosen = has(eviction.victims, casualty->first);
    const Victim victim{.stage = is_chosen ? Victim::Stage::kLeaving : Victim::Stage::kRehearsed};
    if (reservation.victims.emplace(casualty->first, victim).second && is_chosen) {
      prepare_notice(books, reservation, casualty->first, victim.cause);
      settle_notice(books, casualty->first, true);
    }
  }
  send(books, reservation, Victim::Stage::kRehearsed, Victim::Stage::kSent);
  books.reservations_in_doubt = true;
  if (earlier != books.reservations.end()) {
    *earlier = std::move(reservation);
  } else if (books.reservations.size() < kMostReservations) {
    books.reservations.push_back(std::move(reservation));
  }
}

void take_evict_result(Books& books, const EvictResult& result, Time now) {
  if (!result.rehearsal) settle_notice(books, result.uid, result.refusal.empty());
  const Victim::Stage awaited = result.rehearsal ? Victim::Stage::kRehearsing : Victim::Stage::kSent;
  for (Reservation& reservation : books.reservations) {
    const auto victim = reservation.victims.find(result.uid);
    if (victim == reservation.victims.end() || victim->second.stage != awaited ||
        now >= reservation.expires || books.roster.find(reservation.member) == nullptr)
      continue;
    books.reservations_in_doubt = true;
    if (!result.refusal.empty()) {
      Setbacks& setbacks = books.roster.at(reservation.member).setbacks;
      if (now >= std::exchange(setbacks.spared_until, now + kEvictionTime)) setbacks.spared.clear();
      setbacks.spared.insert(result.uid);
      books.warn(reservation.member, "EvictionRefused", result.refusal);
      reservation.victims.erase(victim);
      if (result.rehearsal) reservation.expires = now;
      continue;
    }
    victim->second.stage = result.rehearsal ? Victim::Stage::kRehearsed : Victim::Stage::kLeaving;
    if (result.rehearsal && std::ranges::none_of(reservation.victims, [&](const auto& other) {
          return other.second.stage == awaited;
        })) {
      send_evictions(books, reservation, now);
    }
  }
}

bool review_eviction(Books& books, Reservation& reservation, Time now) {
  if (books.roster.find(reservation.member) == nullptr) return false;
  const Gang* gang = books.roster.gang_of(reservation.member);
  if (gang != nullptr && gang->is_granted()) return reservation.stage == Stage::kEvicting;
  const bool some_are_leaving = std::ranges::any_of(reservation.victims, [&](const auto& victim) {
    const PodState* pod = books.cluster.pod(victim.first);
    return pod != nullptr && is_leaving(*pod, now);
  });
  if (some_are_leaving && reservation.stage == Stage::kEvicting) reservation.expires = now + kEvictionTime;
  const bool is_ruled_out = gang != nullptr && gang->reason.refusal == Refusal::kRuledOut;
  if (now < reservation.expires && !is_ruled_out && has_room_coming(books, reservation, now)) return true;
  pause_evictions(books, reservation, now);
  return false;
}

}  // namespace rayberth
