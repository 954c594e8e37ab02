#include "placement/actions/preempt.h"

#include "placement/actions/obstacles.h"
#include "placement/actions/proposal.h"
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

class Preempt : public Action {
 public:
  explicit Preempt(Review& review) : review_(&review) {}

  // A search that finds nobody is repeated only after something has happened, and a pause.
  Outcome attempt(const Gang& gang) override {
    Review& review = *review_;
    Diagnosis* diagnosis = gang.diagnosis();
    // The nodes that have room may be barred by affinity, which need not hold of those that it could clear.
    const bool is_ruled_out =
        diagnosis != nullptr && gang.reason.refusal == Refusal::kRuledOut && !gang.outdated;
    Victimless& own = gang.searches.victimless;
    if (!(is_ruled_out || gang.lacks_only_room()) || !outranks_some(review.view.cluster, gang) ||
        diagnosis->victimless.review == review.serial || own.review == review.serial)
      return {};
    const Preemptor preemptor = preemptor_of(review, gang, false);
    if (!preemptor.preempts || has_other_obstacle(review.view, gang)) return {};
    const Time pause = std::max(diagnosis->victimless.until, own.until);
    if (review.now < pause || !review.may_search(searches_)) {
      review.remind(std::max<Time>(pause, review.now + std::chrono::seconds(1)));
      return {};
    }
    Preemption found = plan_preemption(review.view, gang, preemptor, review.now);
    if (!found.found_victims && preemptor.spared.empty())
      (found.is_general ? diagnosis->victimless : own) = {review.serial,
                                                          review.now + (kPauseForAPod * review.size())};
    return {std::move(found.plan), found.lifts_gates};
  }

 private:
  Review* review_;
  int searches_ = 0;
};

}  // namespace

std::unique_ptr<Action> make_preempt(Review& review) {
  return std::make_unique<Preempt>(review);
}

void keep_off_others(const Snapshot& view, const Gang& gang, Draft& draft, Time now) {
  // What another gang has evicted for is not there for the taking.
  ReservationSet evicting;
  ReservationSet reserving = view.reservations.against(gang, now);
  for (const Reservation& one : view.reservations.all()) {
    if (one.evicts() && contains(reserving, evicting.size())) reserving[evicting.size()] = false;
    evicting.push_back(one.evicts());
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
  if (backs_off || !gang.evicts_as || view.queue.job_of(gang).life(review.now) != Life::kLive)
    return preemptor;
  preemptor.priority = *gang.evicts_as;
  preemptor.preempts = gang.finds_victims && view.cluster.settings().queue.preempt;
  preemptor.overruns = reserves;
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
  if (!clearing || clearing->leaving.empty()) return {{}, false, is_general && !obstacles.are_its_own};

  // To wait for pods that are leaving anyway harms nobody, and after a restart it cannot be put off.
  Preemption found{{}, true};
  found.lifts_gates =
      std::ranges::any_of(clearing->leaving, [](const PodEntry* pod) { return !pod->second.deleting; });
  if (found.lifts_gates && !is_tried(view, gang)) return found;
  if (found.lifts_gates && free_lower_assumed(view, preemptor.priority, proposal.draft)) {
    const auto later = choose_victims(proposal.needs, proposal.draft, preemptor, affinity, now).clearing;
    if (later && !std::ranges::is_permutation(later->leaving, clearing->leaving)) return found;
  }
  found.plan = {placements_of(proposal.needs, proposal.uids, clearing->plan), clearing->leaving};
  found.plan->terms = {.preemptor = preemptor, .neighbours = uids_of(affinity.needed())};
  return found;
}

}  // namespace rayberth
