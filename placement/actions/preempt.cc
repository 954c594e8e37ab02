#include "placement/actions/preempt.h"

#include "placement/actions/obstacles.h"
#include "placement/actions/proposal.h"
#include "placement/policy/losses.h"
#include "placement/policy/victim_search.h"

namespace rayberth {
namespace {

constexpr auto kPauseForAPod = std::chrono::microseconds(100);

// The room of an assumed pod of a lower priority will soon be free again, or be a victim's.
bool free_lower_assumed(const Snapshot& view, int32_t priority, Draft& draft) {
  const size_t mark = draft.mark();
  for (const auto& [uid, assumed] : view.cluster.assumed_pods()) {
    if (view.cluster.pod(uid)->priority < priority) draft.remove_pod(*assumed.node, assumed.amounts);
  }
  return draft.mark() > mark;
}

// Whether a job that is ahead by its priority would take the room, so that the evictions were not for this
// one.
bool would_lose_the_room(const Snapshot& view, const Gang& gang, const PodEntries& victims, Time now) {
  std::set<const Diagnosis*> tried;
  for (const Gang* other : view.queue.waiting()) {
    if (other->key.priority <= gang.key.priority && other->key.precedence != Precedence::kCompletes) break;
    const Reservation* round = view.reservations.of(*other);
    if (other->key.priority <= gang.key.priority || !other->lacks_only_room() ||
        is_set_back(*other, view.cluster, now) || (round != nullptr && round->evicts()) ||
        has_other_obstacle(view, *other) || !tried.insert(other->diagnosis()).second)
      continue;
    Proposal proposal = propose(view, *other);
    view.reservations.keep_off(view.reservations.against(*other, now), proposal.draft, now);
    for (const PodEntry* victim : victims)
      proposal.draft.remove_pod(*victim->second.node, victim->second.request());
    if (bar_for_waiting(view, *other, proposal.needs, now);
        !plan_gang(proposal.needs, proposal.draft, nullptr).empty())
      return true;
  }
  return false;
}

// A set is planned by one member's claims, and the search for their devices can be cut short.
bool are_devices_certain(const GangRequest& gang) {
  return std::ranges::all_of(gang.sets, [](const PodSetRequest& set) {
    const SharedUse use = wished_by(set.request());
    return !use || (!use->has_baffled && std::ranges::all_of(set.members, [&](const PodRequest& member) {
      return wished_by(member.pod->request) == use;
    }));
  });
}

class Preempt : public Action {
 public:
  explicit Preempt(Review& review) : review_(&review) {}

  std::string_view name() const override { return "preempt"; }

  bool concerns(const Gang& gang) const override { return outranks_some(review_->view, gang); }

  // A search that gives no plan is repeated only after something has happened, and a pause.
  Outcome attempt(const Gang& gang) override {
    Review& review = *review_;
    Diagnosis* diagnosis = gang.diagnosis();
    // The nodes that have room may be barred by affinity, which need not hold of those that it could clear.
    const bool is_ruled_out = gang.reason.refusal == Refusal::kRuledOut && !gang.outdated;
    Victimless& own = gang.searches.victimless;
    if (!(is_ruled_out || gang.lacks_only_room()) || diagnosis->victimless.review == review.serial ||
        own.review == review.serial)
      return {};
    if (const auto shown = shown_.find(diagnosis); shown != shown_.end())
      return {.lifts_gates = ++shown->second <= kMostShown};
    Preemptor preemptor = preemptor_of(review, gang, false);
    if (!gang.finds_victims) {
      preemptor.priority = gang.key.priority;
      preemptor.preempts = review.view.queue.job_of(gang).life(review.now) == Life::kLive;
    }
    if (!preemptor.preempts || has_other_obstacle(review.view, gang)) return {};
    const Time pause = std::max(diagnosis->victimless.until, own.until);
    if (review.now < pause) review.remind(std::max<Time>(pause, review.now + std::chrono::seconds(1)));
    return review.now < pause ? Outcome() : search(gang, preemptor);
  }

 private:
  // Of like single pods in one review.
  static constexpr int kMostShown = 16;

  Outcome search(const Gang& gang, const Preemptor& preemptor) {
    Review& review = *review_;
    // What a higher priority has not found, a lower one will not.
    GangShape shape = gang.shape;
    for (GangShape::Set& set : shape.sets) set.pod.scheduling.priority = 0;
    const auto higher = victimless_.find(shape);
    Preemption found;
    if (higher == victimless_.end() || higher->second < preemptor.priority ||
        !review.view.cluster.nominated_pods().empty()) {
      if (!review.may_search()) return {};
      found = plan_preemption(review.view, gang, preemptor, review.now);
      review.charge(review.size(), !found.plan);
    }
    const bool is_general = !found.found_victims && found.is_general && preemptor.spared.empty();
    if (is_general && !gang.diagnosis()->is_anchored())
      victimless_.emplace(std::move(shape), preemptor.priority);
    const Time until =
        found.found_victims && !found.withheld ? Time() : review.now + (kPauseForAPod * review.size());
    if (!found.plan)
      (is_general ? gang.diagnosis()->victimless : gang.searches.victimless) = {review.serial, until};
    if (gang.finds_victims) return static_cast<Outcome&&>(found);
    // kube-scheduler preempts for a single pod, once it is shown the pod.
    if (found.lifts_gates) shown_[gang.diagnosis()] = 1;
    return {.lifts_gates = found.lifts_gates};
  }

  Review* review_;
  std::unordered_map<GangShape, int32_t, GangShape::Hash>
      victimless_;  // The priority, by the rest of the shape.
  std::map<const Diagnosis*, int> shown_;
};

}  // namespace

std::unique_ptr<Action> make_preempt(Review& review) {
  return std::make_unique<Preempt>(review);
}

bool outranks_some(const Snapshot& view, const Gang& gang) {
  const Cluster& cluster = view.cluster;
  if (gang.finds_victims) return gang.evicts_as > cluster.lowest_priority();
  if (gang.key.priority <= cluster.lowest_priority() || !cluster.settings().may_evict()) return false;
  const PodNeeds& pod = cluster.pending(gang.members.front());
  return pod.has_our_gate && !pod.scheduling.never_preempts;
}

void keep_off_others(const Snapshot& view, const Gang& gang, Draft& draft, Time now) {
  // What another gang has evicted for is there only for a higher priority.
  ReservationSet evicting;
  ReservationSet reserving = view.reservations.against(gang, now);
  for (const Reservation& one : view.reservations.all()) {
    if (one.evicts() && contains(reserving, evicting.size())) reserving[evicting.size()] = false;
    evicting.push_back(one.evicts() && !is_ahead(gang, one, now));
  }
  view.reservations.keep_off_wholly(evicting, draft);
  view.reservations.keep_off(reserving, draft, now);
}

Preemptor blank_preemptor(const Snapshot& view, const Gang& gang) {
  Preemptor preemptor = preemptor_for(view.queue.traits_of(gang), view.cluster);
  for (const Reservation& reservation : view.reservations.all()) {
    preemptor.spared.insert(reservation.neighbours.begin(), reservation.neighbours.end());
    for (const auto& [uid, cause] : reservation.victims) {
      if (const PodState* pod = view.cluster.pod(uid); pod != nullptr && !pod->deleting)
        preemptor.doomed.insert(uid);
    }
  }
  return preemptor;
}

Preemptor preemptor_of(Review& review, const Gang& gang, bool reserves) {
  const Snapshot& view = review.view;
  Preemptor preemptor = blank_preemptor(view, gang);
  const auto lingers = [&](const std::string& victim) {
    const PodState* pod = view.cluster.pod(victim);
    return pod != nullptr && pod->deleting;
  };
  bool backs_off = false;
  for (const std::string& uid : gang.members) {
    const EvictionBackoff& backoff = view.queue.at(uid).evictions;
    review.remind(backoff.until);
    review.remind(backoff.spared_until);
    backs_off |= review.now < backoff.until || std::ranges::any_of(backoff.victims, lingers);
    if (review.now < backoff.spared_until)
      preemptor.spared.insert(backoff.spared.begin(), backoff.spared.end());
  }
  // Nothing says that a gang which has never started will do so now.
  if (backs_off || !gang.evicts_as || penalty_of(gang, view.cluster) != nullptr ||
      view.queue.job_of(gang).life(review.now) != Life::kLive)
    return preemptor;
  preemptor.priority = *gang.evicts_as;
  preemptor.preempts = gang.finds_victims && view.cluster.settings().queue.preempt;
  preemptor.overruns = reserves;
  preemptor.reclaims = true;
  return preemptor;
}

Preemption plan_preemption(const Snapshot& view, const Gang& gang, const Preemptor& preemptor, Time now) {
  Proposal proposal = propose(view, gang);
  keep_off_others(view, gang, proposal.draft, now);
  const AffinityCheck affinity(proposal.needs, newcomers_beside(view, gang), preemptor.doomed, view.cluster);
  const Obstacles obstacles = bar_obstructed_nodes(view, gang, affinity, proposal.needs);
  if (!obstacles.are_known) return {{}, false, false};
  const auto [clearing, is_general] =
      choose_victims(proposal.needs, proposal.draft, preemptor, affinity, now);
  if (!are_devices_certain(proposal.needs)) return {{}, false, false};
  if (!clearing || clearing->leaving.empty()) return {{}, false, is_general && !obstacles.are_its_own};

  // To wait for pods that are leaving anyway harms nobody, and after a restart it cannot be put off.
  Preemption found{{}, true};
  found.lifts_gates =
      std::ranges::any_of(clearing->leaving, [](const PodEntry* pod) { return !pod->second.deleting; });
  if (found.lifts_gates && !is_tried(view, gang)) return found;
  if (found.lifts_gates && would_lose_the_room(view, gang, clearing->leaving, now)) return found;
  if (found.lifts_gates && free_lower_assumed(view, preemptor.priority, proposal.draft)) {
    const auto later = choose_victims(proposal.needs, proposal.draft, preemptor, affinity, now).clearing;
    if (later && !std::ranges::is_permutation(later->leaving, clearing->leaving)) return found;
  }
  found.propose_eviction({.placements = placements_of(proposal.needs, proposal.uids, clearing->plan),
                          .victims = clearing->leaving,
                          .terms = {.preemptor = preemptor, .neighbours = uids_of(affinity.needed())},
                          .requeued = requeued_by(clearing->leaving, view.cluster, now)},
                         view.cluster);
  return found;
}

}  // namespace rayberth
