#include "placement/schedule/scheduler.h"

#include "placement/schedule/binding.h"
#include "placement/schedule/enlist.h"
#include "placement/schedule/eviction.h"
#include "placement/schedule/forecast.h"
#include "placement/schedule/holds.h"
#include "placement/schedule/intake.h"
#include "placement/schedule/offers.h"
#include "placement/schedule/preemption.h"
#include "placement/schedule/recount.h"
#include "placement/schedule/removals.h"
#include "placement/schedule/reserving.h"
#include "placement/schedule/singles.h"
#include "placement/schedule/survey.h"
#include "placement/schedule/window.h"

namespace rayberth {
namespace {

using std::chrono::milliseconds;

// Work is counted in nodes looked at, each of which takes about this long. After a budget's worth, the line
// rests for as long again, so that calls are answered meanwhile.
constexpr auto kTimeForANode = std::chrono::nanoseconds(250);
constexpr int64_t kBudget = 20'000;
// Forming the gangs of a workload with many waiting pods is dear, and each of its pods' events calls for
// it.
constexpr size_t kManyPods = 600;
constexpr auto kRestForAPod = std::chrono::microseconds(100);
constexpr auto kLongestRest = milliseconds(1000);

// Every pod that comes or goes calls for a review of the reservations, which so takes a twentieth of the time
// at most.
constexpr auto kReviewPeriod = milliseconds(100);
constexpr auto kRestAfterAReview = 20 * kTimeForANode;
constexpr auto kRankPeriod = milliseconds(100);

constexpr auto kWindowPeriod = milliseconds(200);
constexpr auto kPatchAgainAfter = milliseconds(2000);

// The pod of a call, with its claims counted. Most have none, and are not copied.
class CountedPod {
 public:
  CountedPod(const Books& books, const PodNeeds& pod) : decoded_(&pod) {
    if (!books.devices.concerns(pod)) return;
    PodShape& shape = copy_.emplace(pod);
    shape = books.devices.counted(shape, pod.claims, false);
  }
  const PodNeeds& operator*() const { return copy_ ? *copy_ : *decoded_; }

 private:
  const PodNeeds* decoded_;
  std::optional<PodNeeds> copy_;
};

}  // namespace

Effects Scheduler::run(Time now) {
  // 1. End the holds and Bindings whose time is up, or whose nodes are spoilt.
  ring_alarms(now);
  // 2. Make up for what went astray.
  repeat_lost_patches(now);
  forget_hearsay(now);
  // 3. Form gangs and put them in order. Plan those that may now fit, and reserve or evict for those that do
  // not.
  advance_line(now);
  // 4. Evict from nodes that are going away, and the leaders whose workers have drained. Close the nodes that
  // are being cleared, and open the others.
  send_removals(books_, now);
  close_rooms(books_, now);
  // 5. Show node autoscalers the first of those that still wait.
  if (books_.line_has_changed && now >= next_window_) {
    open_window(books_, now);
    books_.line_has_changed = false;
    next_window_ = now + kWindowPeriod;
  }
  return std::exchange(books_.effects, {});
}

void Scheduler::forecast(Time now) {
  // A review can make gangs due, whose plans call for another.
  constexpr int kMostReviews = 8;
  set_leading(false, now);
  set_leading(true, now);
  books_.roster.rank(now);
  recall_the_line(books_, queue_, now);
  for (int i = 0; i < kMostReviews && (i < 2 || books_.reservations_in_doubt); ++i) {
    books_.reservations_in_doubt = true;
    next_review_ = {};
    do {
      resting_until_ = {};
      advance_line(now);
    } while (books_.roster.first_due() != nullptr || !books_.roster.is_settled());
  }
  answer_the_rest(books_, now);
  books_.effects.clear();
}

Time Scheduler::next_deadline() const {
  if (!books_.effects.empty() || books_.holds_in_doubt) return {};
  const Roster& roster = books_.roster;
  Time next = std::min({roster.next_alarm(), sightings_.next_sweep(), books_.closures.next_deadline()});
  for (const auto& [uid, removal] : books_.removals) next = std::min(next, removal.due);
  if (!lost_patches_.empty()) next = std::min(next, lost_patches_.front().first);
  if (!roster.is_settled() || roster.first_due() != nullptr || books_.cluster.has_changes())
    next = std::min(next, resting_until_);
  next = std::min(
      next, std::max(resting_until_,
                     books_.reservations_in_doubt ? next_review_ : std::max(next_review_, review_due_)));
  return books_.line_has_changed ? std::min(next, next_window_) : next;
}

void Scheduler::ring_alarms(Time now) {
  if (std::exchange(books_.holds_in_doubt, false)) {
    for (Gang* gang : books_.roster.granted()) books_.roster.remind(*gang, now);
  }
  while (Gang* gang = books_.roster.take_alarm(now)) {
    if (std::holds_alternative<Held>(gang->phase)) {
      review_hold(books_, *gang, now);
    } else if (std::holds_alternative<Binding>(gang->phase)) {
      review_binding(books_, *gang, now);
    } else {
      books_.roster.make_due(*gang);
    }
  }
}

void Scheduler::repeat_lost_patches(Time now) {
  for (; !lost_patches_.empty() && lost_patches_.front().first <= now; lost_patches_.pop_front()) {
    const std::string& uid = lost_patches_.front().second;
    Member* member = books_.roster.find(uid);
    if (member == nullptr) continue;
    books_.wake(uid, member->nomination);
    if (std::exchange(member->gate_lifted, false)) books_.lift_gate(uid);
  }
}

void Scheduler::forget_hearsay(Time now) {
  for (const std::string& uid : sightings_.sweep(now)) {
    if (books_.ledger.find(uid) != nullptr) continue;
    // If it exists after all, it must not be left asleep with nobody to wake it.
    if (const Member* member = books_.roster.find(uid); member != nullptr && member->asleep) books_.wake(uid);
    sightings_.note_watched(uid);
    erase_pod(books_, uid, now);
    recount(books_, now);
  }
}

void Scheduler::rank(Time now) {
  if (now < books_.roster.ranked_at() + kRankPeriod) return;
  books_.roster.rank(now);
  for (Reservation& reservation : books_.reservations) {
    if (const Gang* gang = books_.roster.gang_of(reservation.member)) reservation.standing = gang->standing;
  }
}

int64_t Scheduler::review(Time now) {
  const Review done = review_reservations(books_, now);
  review_due_ = done.again;
  next_review_ = now + std::max<Time::duration>(kReviewPeriod, kRestAfterAReview * done.work);
  // A search that costs more than the whole budget must not keep gangs from being planned.
  return std::min(done.work, kBudget / 2);
}

void Scheduler::weigh_changes(Time now) {
  const Cluster::Changes changes = books_.cluster.take_changes();
  if (changes.empty()) return;
  queue_.weigh(changes, now);
  wake_singles(books_, changes);
}

void Scheduler::advance_line(Time now) {
  if (now < resting_until_) return;
  Roster& roster = books_.roster;
  const size_t pods = settle(books_, now);
  books_.reservations_in_doubt |= books_.cluster.has_changes();
  const bool is_due = books_.reservations_in_doubt || now >= review_due_;
  if (roster.first_due() != nullptr || is_due) rank(now);
  // Room that has come free is reserved before anyone is planned into it.
  int64_t work = is_due && now >= next_review_ ? review(now) : 0;
  for (weigh_changes(now); roster.first_due() != nullptr && work < kBudget;) {
    Gang& gang = *roster.first_due();
    const bool reserved = books_.reserves(gang);
    work += queue_.judge(gang, now);
    // The gangs behind it must not get in before the reservation has passed to the next, or to a newcomer.
    if (gang.is_granted() ? reserved : is_next_to_reserve(books_, gang, now)) {
      gang.considered = true;
      work += review(now);
      weigh_changes(now);
    }
  }

  Time::duration rest{};
  if (books_.roster.first_due() != nullptr) rest = kTimeForANode * work;
  if (pods >= kManyPods) rest += kRestForAPod * pods;
  resting_until_ = now + std::min<Time::duration>(rest, kLongestRest);
}

void Scheduler::apply(Fact fact, Time now) {
  std::visit(
      Overloaded{
          [&](NodeSeen& seen) { put_node(books_, std::move(seen.node), now); },
          [&](PodSeen& seen) {
            sightings_.note_watched(seen.pod.uid);
            put_pod(books_, std::move(seen.pod), now);
          },
          [&](WorkloadSeen& seen) { put_workload(books_, seen.uid, std::move(seen.needs), now); },
          [&](ParentJobSeen& seen) { put_parent_job(books_, seen.uid, std::move(seen.needs), now); },
          [&](const InterruptionSeen& seen) { note_interruption(books_, seen, now); },
          [&](BudgetSeen& seen) {
            books_.reservations_in_doubt |= books_.cluster.put_budget(seen.uid, std::move(seen.budget));
          },
          [&](const Gone& gone) { erase(gone.kind, gone.key, now); },
          [&](const DevicesSeen& seen) { books_.devices.put(seen.key, seen.object); },
          [&](const Synced& all) {
            if (all.kind == Kind::kWorkload) books_.cluster.workloads().note_all_workloads_seen();
            if (all.kind == Kind::kParentJob) books_.cluster.workloads().note_all_parent_jobs_seen();
          },
          [&](const Leading& lease) { set_leading(lease.leading, now); },
          [&](const BindCall& call) { take_bind_call(books_, call, now); },
          [&](const BindResult& result) { take_bind_result(books_, result, now); },
          [&](const EvictResult& result) {
            take_evict_result(books_, result, now);
            take_removal_result(books_, result, now);
          },
          [&](const VetResult& result) { take_vet_result(books_, result, now); },
          [&](const CloseResult& result) { take_close_result(books_, result, now); },
          [&](PatchLost& lost) { lost_patches_.emplace_back(now + kPatchAgainAfter, std::move(lost.uid)); },
      },
      fact);
  recount(books_, now);
}

Strings Scheduler::keys(Kind kind, std::string_view api_kind) const {
  Strings keys = is_of_devices(kind) ? books_.devices.keys(kind) : books_.cluster.keys(kind, api_kind);
  std::erase_if(keys, is_stand_in);
  return keys;
}

void Scheduler::erase(Kind kind, const std::string& key, Time now) {
  if (is_of_devices(kind)) {
    books_.devices.erase(kind, key);
  } else if (kind == Kind::kNode) {
    books_.cluster.erase_node(key);
    books_.holds_in_doubt = true;
  } else if (kind == Kind::kWorkload) {
    erase_workload(books_, key, now);
  } else if (kind == Kind::kParentJob) {
    erase_parent_job(books_, key, now);
  } else if (kind == Kind::kBudget) {
    books_.cluster.erase_budget(key);
    books_.reservations_in_doubt = true;
  } else {
    if (const PodState* pod = books_.cluster.pod(key); pod != nullptr && pod->pending)
      sightings_.note_deleted(key, now);
    erase_pod(books_, key, now);
  }
}

void Scheduler::set_leading(bool leading, Time now) {
  if (std::exchange(books_.leading, leading) == leading) return;
  if (!leading) return clear_roster(books_);
  // The date may have been put back since we last led.
  resting_until_ = next_window_ = next_review_ = {};
  lost_patches_.clear();
  books_.closures.begin(now);
  recover(now);
}

// Whoever led before may have died among a gang's Bindings. Such gangs stand first in the line, and get their
// room before any call is answered.
void Scheduler::recover(Time now) {
  for (const NodeState* node : books_.cluster.nodes()) clear_leaving_node(books_, *node, now);
  enlist_all(books_, now);
  settle(books_, now);
  for (Gang* gang = nullptr; (gang = books_.roster.first_due()) != nullptr && gang->lineup.completes;)
    queue_.judge(*gang, now);
}

Member* Scheduler::receive(const PodNeeds& pod, Time now) {
  const PodState* known = books_.cluster.pod(pod.uid);
  if (sightings_.is_deleted(pod.uid) || !pod.node_name.empty() || pod.deleting ||
      (known != nullptr && (!known->pending || known->deleting))) {
    return nullptr;
  }
  const bool is_hearsay = known == nullptr || sightings_.is_hearsay(pod.uid);
  const bool is_new_caller = !books_.serves(pod);
  if (is_new_caller) books_.callers.insert(pod.scheduler_name);
  if (is_new_caller && books_.leading) recover(now);
  set_leading(true, now);
  if (is_hearsay) {
    sightings_.note_hearsay(pod.uid, now);
    put_pod(books_, pod, now);
    recount(books_, now);
  }
  Member* member = books_.roster.find(pod.uid);
  if (member == nullptr) return nullptr;
  member->asleep = false;
  member->setbacks.last.clear();
  // Those that have waited come first.
  if (member->gang != nullptr && member->gang->is_single() && books_.ledger.find(pod.uid) == nullptr)
    advance_line(now);
  return member;
}

FilterAnswer Scheduler::answer(const FilterCall& call, Member& member, Time now) {
  const Promise* promise = books_.ledger.find(call.pod.uid);
  if (promise != nullptr && promise->is_pinned(now)) return {answer_pinned(books_, call)};
  if (member.gang != nullptr && member.gang->is_single()) return {answer_single(books_, call, now)};

  if (promise == nullptr) note_offer(books_, call);
  ring_alarms(now);
  if (books_.ledger.find(call.pod.uid) == nullptr) advance_line(now);
  if (member.gang == nullptr)
    return {refused(books_.roster.is_settled() ? Refusal::kMembersMissing : Refusal::kNotPlannedYet)};
  if (member.gang->is_single()) return {answer_single(books_, call, now)};
  if (member.gang->is_granted()) return answer_member(books_, call, now);

  const Gang& gang = *member.gang;
  FilterAnswer waiting{refused(gang.reason.refusal, gang.reason.detail)};
  if (gang.reason.refusal == Refusal::kMembersMissing) waiting.gathered_at = gang.formed_at;
  // The planner's reason may be untrue while some of the nodes are unknown.
  if (is_from_the_planner(gang.reason.refusal) && has(call.offered, nullptr)) {
    waiting.reason = {Refusal::kUnknownNode};
    waiting.per_node.assign(call.offered.size(), Refusal::kUnknownNode);
  }
  return waiting;
}

FilterAnswer Scheduler::apply(const FilterCall& call, Time now) {
  Member* member = receive(call.pod, now);
  if (member == nullptr) return {refused(Refusal::kNotPending)};
  books_.cluster.learn_from_offer(call.pod, call.offered);
  FilterAnswer result = answer({*CountedPod(books_, call.pod), call.offered}, *member, now);
  member->approved = ids_of(result.nodes);
  member->told = result.reason.refusal;
  member->asleep = result.nodes.empty() && member->told != Refusal::kBetterNode;
  return result;
}

Nodes Scheduler::apply(const PrioritizeCall& call, Time now) {
  if (const Promise* promise = books_.ledger.find(call.pod.uid);
      promise != nullptr && has(call.offered, promise->node))
    return {promise->node};
  if (call.pod.pack == false) return {};
  books_.scorer.refresh(now);
  return best_nodes(*CountedPod(books_, call.pod), call.offered, books_.scorer);
}

const Candidate* Scheduler::apply(const PreemptCall& call, Time now) {
  Member* member = receive(call.pod, now);
  if (member == nullptr) return nullptr;
  // kube-scheduler looks for victims after any refusal, but a pod that we have just redirected has room.
  if (member->told == Refusal::kBetterNode) {
    member->told = Refusal::kNone;
    books_.wake(call.pod.uid);
    return nullptr;
  }
  if (member->gang != nullptr && member->gang->is_single()) begin_again(books_, call.pod.uid, now);
  // A gang's victims are chosen for all its members together, and not here.
  if (member->gang == nullptr || member->gang->finds_victims || member->gang->is_granted()) return nullptr;
  member->asleep = true;
  books_.scorer.refresh(now);
  return choose_eviction(books_, {*CountedPod(books_, call.pod), call.candidates}, now);
}

Explanation Scheduler::apply(const ExplainCall& call, Time now) {
  books_.scorer.refresh(now);
  return explain(books_, books_.pending(call.uid), now);
}

}  // namespace rayberth
