#include "placement/schedule/announce.h"

#include <ranges>

namespace rayberth {
namespace {

constexpr auto kSettlingTime = std::chrono::seconds(1);
// Kubernetes drops an Event after an hour.
constexpr auto kRepeatTime = std::chrono::minutes(31);
constexpr size_t kMembersWithEvents = 8;

void raise_events(Books& books, Gang& gang, const std::string& remark, Time now) {
  const Refusal refusal = gang.reason.refusal;
  if (refusal == Refusal::kCoolDown || !(is_from_the_planner(refusal) || has_settled(gang, now))) return;
  // Reserved room comes and goes with every pod that ends.
  const auto is_of_room = [](Refusal one) {
    return one == Refusal::kNoDomainHasRoom || one == Refusal::kBehindReservation;
  };
  if (is_of_room(refusal) && is_of_room(gang.announced.refusal)) gang.announced = gang.reason;
  if (gang.announced != gang.reason || now >= gang.announced_at + kRepeatTime) {
    gang.announced = gang.reason;
    gang.announced_at = now;
    warn_members(books, gang, "GroupWaiting", gang.reason.text() + (remark.empty() ? "" : "; ") + remark);
  }
  books.roster.remind(gang, gang.announced_at + kRepeatTime);
}

// A waiting gang holds nothing in kube-scheduler's books either, but for the room that it has preempted for.
void withdraw_nomination(Books& books, Gang& gang, const std::string& uid, Time now) {
  const Member& member = books.roster.at(uid);
  if (books.pending(uid).progress.nominated_node.empty() || member.nomination == "") return;
  if (now < member.preempting_until) {
    books.roster.remind(gang, member.preempting_until);
  } else {
    books.wake(uid, "");
  }
}

}  // namespace

void warn_members(Books& books, const Gang& gang, const std::string& reason, const std::string& message) {
  for (const std::string& uid : gang.members | std::views::take(kMembersWithEvents))
    books.warn(uid, reason, message);
}

std::string name_of_job(const Books& books, const std::string& uid) {
  const PodState& pod = *books.cluster.pod(uid);
  const std::string& owner = books.cluster.job_of(*pod.traits).name();
  const std::string job = owner.empty() ? "pod/" + pod.name : owner;
  const size_t slash = job.find('/');
  return fmt::format("{} {}{}", job.substr(0, slash), pod.traits->namespace_name, job.substr(slash));
}

std::string nodes_of(const Reservation& reservation) {
  constexpr size_t kNamed = 4;
  Strings names;
  for (const Claim& claim : reservation.claims | std::views::take(kNamed)) names.push_back(claim.node_name);
  const size_t count = reservation.claims.size();
  return fmt::format("{} node{} ({}{})", count, count == 1 ? "" : "s", join(names, ", "),
                     count > kNamed ? ", ..." : "");
}

bool has_settled(const Gang& gang, Time now) {
  return now >= gang.reason_since + kSettlingTime;
}

void announce(Books& books, Gang& gang, const Reason& reason, const std::string& remark, Time now) {
  if (gang.reason != reason) {
    gang.reason = reason;
    gang.reason_since = now;
  }
  books.line_has_changed = true;
  if (gang.is_single()) {
    // kube-scheduler says why the others wait.
    const std::string& uid = gang.members.front();
    if (books.is_gated(uid)) raise_events(books, gang, remark, now);
    return withdraw_nomination(books, gang, uid, now);
  }
  raise_events(books, gang, remark, now);
  const bool settled = has_settled(gang, now);
  if (!settled) books.roster.remind(gang, gang.reason_since + kSettlingTime);
  for (const std::string& uid : gang.members) {
    withdraw_nomination(books, gang, uid, now);
    if (const Member& member = books.roster.at(uid);
        settled && member.asleep && member.told != reason.refusal)
      books.wake(uid);
  }
}

void warn_of_unknown_keys(Books& books, const Gang& gang, const GangRequest& needs) {
  std::set<std::string> keys = {needs.whole.rules.preferred_topology};
  for (const PodSetRequest& set : needs.sets) keys.insert(set.layout.rules.preferred_topology);
  for (const std::string& key : keys) {
    if (key.empty() || any_node_has(books.cluster, key)) continue;
    books.warn(gang.members.front(), "RuleNotEnforced",
               fmt::format("rayberth.io/preferred-topology is not enforced: no node has the label {}", key));
  }
}

}  // namespace rayberth
