#include "placement/schedule/eviction.h"

#include "placement/policy/losses.h"
#include "placement/schedule/announce.h"
#include "placement/schedule/backfill.h"
#include "placement/schedule/removals.h"

namespace rayberth {
namespace {

using Stage = Reservation::Stage;

// For the API server to answer, and for a gang whose victims have gone to start.
constexpr auto kEvictionTime = std::chrono::minutes(5);
// After the API server has refused something other than an eviction.
constexpr auto kRefusalPause = std::chrono::minutes(1);

void prepare_notice(Books& books, const Reservation& reservation, const std::string& uid,
                    Victim::Cause cause) {
  const PodState* pod = books.cluster.pod(uid);
  if (pod == nullptr) return;
  if (cause == Victim::Cause::kMove) {
    return note_cause(
        books, uid, cause,
        fmt::format("evicted so that its gang starts again on {}, because {} has found no room for a member "
                    "in the gang's domain for as long as rayberth.io/move-after allows",
                    nodes_of(reservation), name_of_job(books, reservation.member)));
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

// A worker can finish its tasks only while its leader lives.
Strings draining_under(const Books& books, const Reservation& reservation, const PodState& leader) {
  Strings workers;
  if (!leader.traits->is_leader()) return workers;
  for (const auto& [uid, victim] : reservation.victims) {
    const PodState* pod = books.cluster.pod(uid);
    if (pod != nullptr && pod != &leader && pod->traits->workload_id == leader.traits->workload_id &&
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
    const bool dry_run = to == Victim::Stage::kRehearsing;
    if (!dry_run) prepare_notice(books, reservation, uid, victim.cause);
    if (Strings workers = dry_run ? Strings() : draining_under(books, reservation, *pod); !workers.empty()) {
      books.removals[uid].after = std::move(workers);
    } else {
      books.effects.emplace_back(Evict{ref_to(uid, *pod), dry_run});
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
    setbacks.evict_after = std::max(setbacks.evict_after, now + std::chrono::milliseconds(500));
  }
}

// The cluster has had time to change since the victims were chosen.
bool is_still_right(const Books& books, const Reservation& reservation, Time now) {
  const Gang* gang = books.roster.gang_of(reservation.member);
  if (gang == nullptr || !std::holds_alternative<Waiting>(gang->phase) || gang->outdated ||
      books.cluster.job_of(books.traits(*gang)).life(now) != Life::kLive ||
      !has_room_coming(books, reservation, now))
    return false;
  const auto is_lost = [&](const std::string& uid) {
    const PodState* pod = books.cluster.pod(uid);
    return pod == nullptr || pod->deleting;
  };
  if (std::ranges::any_of(reservation.neighbours, is_lost)) return false;
  PodEntries victims;
  for (const auto& [uid, victim] : reservation.victims) {
    const auto pod = books.cluster.pods().find(uid);
    if (pod != books.cluster.pods().end() && victim.cause != Victim::Cause::kMove) victims.push_back(&*pod);
  }
  return VictimEvaluator(reservation.preemptor, books.cluster, now).objections_to(victims).empty();
}

void close_if_rehearsed(Books& books, Reservation& reservation, Time now) {
  const auto is_rehearsing = [](const auto& victim) {
    return victim.second.stage == Victim::Stage::kRehearsing;
  };
  if (now >= reservation.expires || reservation.stage != Stage::kRehearsing ||
      !reservation.unvetted.empty() || std::ranges::any_of(reservation.victims, is_rehearsing))
    return;
  reservation.stage = Stage::kClosing;
  close_rooms(books, now);
}

void evict_if_closed(Books& books, Reservation& reservation, Time now) {
  const auto is_closed = [&](const Claim& claim) { return books.closures.is_closed(claim.node_name, now); };
  if (now >= reservation.expires || reservation.stage != Stage::kClosing ||
      !std::ranges::all_of(reservation.claims, is_closed))
    return;
  books.reservations_in_doubt = true;
  if (!is_still_right(books, reservation, now)) {
    reservation.expires = now;
    return;
  }
  reservation.stage = Stage::kEvicting;
  const bool moves = reservation.victims.begin()->second.cause == Victim::Cause::kMove;
  warn_members(
      books, *books.roster.gang_of(reservation.member), moves ? "GroupMoving" : "GroupEvicting",
      fmt::format("evicting {} pods{}, to start {} on {}", reservation.victims.size(),
                  moves ? " of its own" : "", name_of_job(books, reservation.member), nodes_of(reservation)));
  send(books, reservation, Victim::Stage::kRehearsed, Victim::Stage::kSent);
}

// Ends a round in which nobody has been evicted yet.
void call_off(Books& books, Reservation& reservation, const std::string& refusal, Time now) {
  books.reservations_in_doubt = true;
  if (now >= std::exchange(reservation.expires, now) || books.roster.find(reservation.member) == nullptr)
    return;
  books.roster.at(reservation.member).setbacks.evict_after = now + kRefusalPause;
  books.warn(reservation.member, "EvictionRefused",
             fmt::format("nobody is evicted for {}: {}", name_of_job(books, reservation.member), refusal));
}

// Whether kube-scheduler has refused one of the cleared nodes to every member.
bool is_ruled_out(const Books& books, const Reservation& reservation, const Gang& gang) {
  return gang.reason.refusal == Refusal::kRuledOut &&
         std::ranges::any_of(reservation.claims, [&](const Claim& claim) {
           const NodeState* node = books.cluster.node(claim.node_name);
           return node == nullptr || std::ranges::all_of(gang.members, [&](const std::string& uid) {
                    return std::ranges::binary_search(books.roster.at(uid).setbacks.unoffered, node->id);
                  });
         });
}

bool has_victims_leaving(const Books& books, const Reservation& reservation, Time now) {
  return std::ranges::any_of(reservation.victims, [&](const auto& victim) {
    const PodState* pod = books.cluster.pod(victim.first);
    return pod != nullptr && is_leaving(*pod, now);
  });
}

}  // namespace

void rehearse(Books& books, const Gang& gang, Reservation& reservation, const StringMap& seats, Time now) {
  const auto stays = [](const auto& victim) { return victim.second.stage == Victim::Stage::kRehearsing; };
  reservation.stage = std::ranges::any_of(reservation.victims, stays) ? Stage::kRehearsing : Stage::kEvicting;
  reservation.expires = now + kEvictionTime;
  if (reservation.stage == Stage::kEvicting) return;
  send(books, reservation, Victim::Stage::kRehearsing, Victim::Stage::kRehearsing);
  for (const std::string& uid : gang.members) {
    reservation.unvetted.insert(uid);
    // The API server binds no pod that has a gate, as one of another scheduler's may.
    const bool is_ours = books.serves(books.pending(uid));
    books.effects.emplace_back(Vet{books.pending(uid).ref(), is_ours ? value_of(seats, uid) : ""});
  }
}

void close_rooms(Books& books, Time now) {
  if (!books.leading) return;
  std::set<std::string> wanted;
  for (const Reservation& reservation : books.reservations) {
    if (reservation.stage < Stage::kClosing) continue;
    for (const Claim& claim : reservation.claims) wanted.insert(claim.node_name);
  }
  const Strings begun = books.closures.keep(wanted, books.cluster, now, books.effects);
  for (Reservation& reservation : books.reservations) evict_if_closed(books, reservation, now);
  if (begun.empty()) return;
  for (const auto& [uid, promise] : books.ledger.promises()) {
    if (promise.stage == Promise::Stage::kPlanned && has(begun, promise.node->node.name)) books.wake(uid);
  }
}

void follow_preemption(Books& books, const Gang& gang, const Candidate& eviction,
                       const PodEntries& neighbours, Time now) {
  const std::string& member = gang.members.front();
  const auto earlier = std::ranges::find(books.reservations, member, &Reservation::member);
  Reservation reservation{
      .member = member, .stage = Stage::kEvicting, .standing = gang.standing, .expires = now + kEvictionTime};
  reservation.claims.emplace_back(eviction.node_name, books.pending(member).request);
  for (const PodEntry* pod : neighbours) reservation.neighbours.push_back(pod->first);
  if (earlier != books.reservations.end()) reservation.victims = earlier->victims;
  for (const PodEntry* pod : evicted_with(eviction.bound_victims(books.cluster), books.cluster, now)) {
    const bool is_chosen = has(eviction.victims, pod->first);
    const Victim victim{.stage = is_chosen ? Victim::Stage::kLeaving : Victim::Stage::kRehearsed};
    if (reservation.victims.emplace(pod->first, victim).second && is_chosen) {
      prepare_notice(books, reservation, pod->first, victim.cause);
      settle_notice(books, pod->first, true);
    }
  }
  send(books, reservation, Victim::Stage::kRehearsed, Victim::Stage::kSent);
  books.reservations_in_doubt = true;
  if (earlier != books.reservations.end()) {
    *earlier = std::move(reservation);
  } else {
    books.reservations.push_back(std::move(reservation));
  }
  if (!books.pending(member).tolerates_closure) books.wake(member);
  close_rooms(books, now);
}

void take_evict_result(Books& books, const EvictResult& result, Time now) {
  if (!result.dry_run) settle_notice(books, result.uid, result.refusal.empty());
  const Victim::Stage awaited = result.dry_run ? Victim::Stage::kRehearsing : Victim::Stage::kSent;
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
      books.warn(
          reservation.member, "EvictionRefused",
          fmt::format("no room is made for {}: {}", name_of_job(books, reservation.member), result.refusal));
      reservation.victims.erase(victim);
      if (result.dry_run) reservation.expires = now;
      continue;
    }
    victim->second.stage = result.dry_run ? Victim::Stage::kRehearsed : Victim::Stage::kLeaving;
    close_if_rehearsed(books, reservation, now);
  }
}

void take_vet_result(Books& books, const VetResult& result, Time now) {
  Member* member = books.roster.find(result.uid);
  if (member == nullptr) return;
  const bool is_news =
      result.refusal.empty() && std::exchange(member->setbacks.volumes, result.volumes) != result.volumes;
  for (Reservation& reservation : books.reservations) {
    if (reservation.unvetted.erase(result.uid) == 0) continue;
    if (!result.refusal.empty()) {
      call_off(books, reservation, result.refusal, now);
    } else if (is_news) {
      // The nodes were chosen in ignorance of its volumes.
      reservation.expires = now;
      books.reservations_in_doubt = true;
    }
    close_if_rehearsed(books, reservation, now);
  }
}

void take_close_result(Books& books, const CloseResult& result, Time now) {
  books.closures.take(result);
  for (Reservation& reservation : books.reservations) {
    if (reservation.stage != Stage::kClosing ||
        !std::ranges::binary_search(reservation.claims, result.node_name, {}, &Claim::node_name))
      continue;
    if (!result.refusal.empty()) call_off(books, reservation, result.refusal, now);
  }
  close_rooms(books, now);
}

bool review_eviction(Books& books, Reservation& reservation, Time now) {
  if (books.roster.find(reservation.member) == nullptr ||
      books.cluster.job_of(*books.cluster.pod(reservation.member)->traits).life(now) == Life::kEnded)
    return false;
  const Gang* gang = books.roster.gang_of(reservation.member);
  if (gang != nullptr && gang->is_granted()) return reservation.stage == Stage::kEvicting;
  const bool awaits_victims = has_victims_leaving(books, reservation, now);
  if (awaits_victims && reservation.stage == Stage::kEvicting) reservation.expires = now + kEvictionTime;
  const bool is_in_vain = gang != nullptr && reservation.stage == Stage::kEvicting && !awaits_victims &&
                          is_ruled_out(books, reservation, *gang);
  if (now < reservation.expires && !is_in_vain && has_room_coming(books, reservation, now)) return true;
  pause_evictions(books, reservation, now);
  return false;
}

}  // namespace rayberth
