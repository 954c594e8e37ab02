#include "placement/schedule/holds.h"

#include "placement/schedule/enlist.h"
#include "placement/schedule/singles.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// kube-scheduler's cache may only be behind ours, and then it tries again within this.
constexpr auto kSecondTry = seconds(3);
// For a single pod that has been woken to come for its room. kube-scheduler backs off for up to 10 s.
constexpr auto kTurnTime = seconds(12);

const std::string& first_by_name(const Books& books, const Strings& uids) {
  return *std::ranges::min_element(
      uids, {}, [&](const std::string& uid) -> const std::string& { return books.pending(uid).name; });
}

bool has_yet_to_come(const Books& books, const std::string& uid) {
  return books.ledger.find(uid)->stage == Promise::Stage::kPlanned;
}

void expire(Books& books, Gang& gang, Time now) {
  if (gang.is_single()) {
    ++books.counts.expired_charges;
    return release_member(books, std::string(gang.members.front()), "", Ending::kExpired, now);
  }
  size_t arrived = 0;
  for (const std::string& uid : gang.members) {
    const std::string& shown = books.pending(uid).progress.refusal;
    if (has_yet_to_come(books, uid) && !shown.empty() && !shown.contains(kMessagePrefix))
      return release_ruled_out(books, std::string(uid), now);
    arrived += books.ledger.find(uid)->stage >= Promise::Stage::kRehearsing ? 1 : 0;
  }
  release_hold(books, gang,
               fmt::format("only {} of {} members were ready to bind in time", arrived, gang.members.size()),
               Ending::kExpired, now);
}

}  // namespace

void seat(Books& books, const std::string& uid, const NodeState& node) {
  Member& member = books.roster.at(uid);
  const Held* held = std::get_if<Held>(&member.gang->phase);
  books.ledger.promise(books.pending(uid), node).in_hold = held != nullptr && !held->alone;
  member.approved.clear();
  member.wake_again = member.give_up = Time::max();
  // kube-scheduler tries a nominated node first, which spares each member a scan of the cluster.
  const bool is_advised = member.gang->is_single() && leaves_choice_open(books, books.pending(uid));
  books.wake(uid, is_advised ? std::nullopt : std::optional(node.node.name));
  books.lift_gate(uid);
  books.roster.unsettle_family(member.gang->lineup.workload_id);
}

void grant(Books& books, Gang& gang, const Strings& uids, const Nodes& plan, Time now) {
  const bool alone = uids.size() == 1;
  Time expires = now + (alone ? books.config.placement.charge_time : books.limits().hold_time);
  if (gang.is_single()) {
    Setbacks& setbacks = books.roster.at(uids.front()).setbacks;
    setbacks.cooling_until = now + seconds(++setbacks.count);
    expires = std::min(expires, now + kTurnTime);
  }
  books.roster.enter(gang, Held{expires, alone});
  books.roster.remind(gang, expires);
  if (!alone) ++books.open_holds[gang.namespace_name];
  for (size_t i = 0; i < uids.size(); ++i) seat(books, uids[i], *plan[i]);
}

std::string flaw_in(const Books& books, const std::string& uid) {
  const Promise& promise = *books.ledger.find(uid);
  const PodNeeds& pod = books.pending(uid);
  const NodeState& node = *promise.node;
  if (!is_eligible(pod.eligibility, node))
    return fmt::format("node {} was cordoned, changed or removed", node.node.name);
  if (pod.request != promise.amounts) return "a member's requests were changed";
  if (fits(pod.request, with(node.free, promise.amounts))) return "";
  return fmt::format("another scheduler took the room on node {}", node.node.name);
}

void close_hold(Books& books, const Gang& gang, Ending ending) {
  Counts& counts = books.counts;
  if (std::get<Held>(gang.phase).alone) {
    counts.expired_charges += ending == Ending::kExpired ? 1 : 0;
    return;
  }
  ++*std::array{&counts.completed_holds, &counts.broken_holds,
                &counts.expired_holds}[static_cast<size_t>(ending)];
  const int64_t open = books.open_holds[gang.namespace_name]--;
  if (open == 1) books.open_holds.erase(gang.namespace_name);
  if (open < books.limits().holds_per_namespace) return;
  for (Gang* other : books.roster.line()) {
    if (other->reason.refusal == Refusal::kHoldLimit && other->namespace_name == gang.namespace_name)
      books.roster.make_due(*other);
  }
}

Time::duration pause_after(const Books& books, int setbacks) {
  return books.limits().cool_down * (1 << std::clamp(setbacks - 1, 0, 3));
}

void release_member(Books& books, const std::string& uid, const std::string& message, Ending ending,
                    Time now) {
  Member& member = books.roster.at(uid);
  books.refuse_open_bind(uid, message);
  books.ledger.release(uid);
  if (!member.gang->is_single()) {
    // The pause also lets kube-scheduler forget the members it had assumed, before the next plan.
    Setbacks& setbacks = member.setbacks;
    const bool is_first_mishap = setbacks.count == 0 && ending == Ending::kBroken;
    setbacks.cooling_until = now + (is_first_mishap ? seconds(1) : pause_after(books, setbacks.count));
    ++setbacks.count;
    setbacks.last = message;
    member.approved.clear();
    books.wake(uid, "");  // A waiting gang holds nothing, in kube-scheduler's books either.
  }
  books.roster.excuse(uid);
  enlist(books, books.pending(uid), now);
}

void release_hold(Books& books, Gang& gang, const std::string& cause, Ending ending, Time now) {
  close_hold(books, gang, ending);
  const std::string message = "the gang's hold was released, because " + cause;
  const Strings members = gang.members;
  books.warn(first_by_name(books, members), "HoldReleased", message);
  for (const std::string& uid : members) release_member(books, uid, message, ending, now);
}

void release_ruled_out(Books& books, const std::string& uid, Time now) {
  Member& member = books.roster.at(uid);
  const NodeState& node = *books.ledger.find(uid)->node;
  member.setbacks.bar(node);
  for (const std::string& other : member.gang->members) {
    if (books.serves(books.pending(other))) books.roster.at(other).setbacks.survey = Setbacks::Survey::kDue;
  }
  release_hold(books, *member.gang,
               fmt::format("kube-scheduler ruled out node {} for a member", node.node.name), Ending::kBroken,
               now);
}

bool review_hold(Books& books, Gang& gang, Time now) {
  const Time expires = std::get<Held>(gang.phase).expires;
  if (now >= expires) {
    expire(books, gang, now);
    return false;
  }
  books.roster.remind(gang, expires);
  if (gang.is_single()) return true;
  for (const std::string& uid : gang.members) {
    if (const std::string flaw = flaw_in(books, uid); !flaw.empty()) {
      release_hold(books, gang, flaw, Ending::kBroken, now);
      return false;
    }
    if (!has_yet_to_come(books, uid)) continue;
    Member& member = books.roster.at(uid);
    if (now >= member.give_up) {
      release_ruled_out(books, std::string(uid), now);
      return false;
    }
    if (now >= member.wake_again) {
      member.wake_again = Time::max();
      books.wake(uid, books.ledger.find(uid)->node->node.name);
    }
    books.roster.remind(gang, std::min(member.wake_again, member.give_up));
  }
  return true;
}

void note_unheard_refusal(Books& books, const std::string& uid, Time now) {
  Member& member = books.roster.at(uid);
  if (!has_yet_to_come(books, uid) || member.give_up != Time::max()) return;
  // The nomination of a sibling that has since moved may have been in its way.
  member.wake_again = now + seconds(1);
  member.give_up = now + kSecondTry;
  books.roster.remind(*member.gang, member.wake_again);
}

}  // namespace rayberth
