#include "placement/binding/announcer.h"

#include <ranges>

namespace rayberth {
namespace {

constexpr auto kSettlingTime = std::chrono::seconds(1);
// Kubernetes drops an Event after an hour.
constexpr auto kRepeatTime = std::chrono::minutes(31);
constexpr size_t kMembersWithEvents = 8;

}  // namespace

bool has_settled(const Gang& gang, Time now) {
  return now >= gang.reason_since + kSettlingTime;
}

void Announcer::warn(const std::string& uid, std::string reason, std::string message) {
  effects_->emplace_back(Warn{cluster_->pending(uid).ref(), std::move(reason), std::move(message)});
}

void Announcer::warn(const Gang& gang, const GangEvent& event) {
  for (const std::string& uid : gang.members | std::views::take(kMembersWithEvents))
    warn(uid, event.reason, event.message);
}

void Announcer::raise_events(const Gang& gang, const std::string& remark, Time now) {
  const Refusal refusal = gang.reason.refusal;
  if (refusal == Refusal::kCoolDown || !(is_from_the_planner(refusal) || has_settled(gang, now))) return;
  // Reserved room comes and goes with every pod that ends.
  const auto is_of_room = [](Refusal one) {
    return one == Refusal::kNoDomainHasRoom || one == Refusal::kBehindReservation;
  };
  Announced& last = gang.announced;
  if (is_of_room(refusal) && is_of_room(last.reason.refusal)) last.reason = gang.reason;
  if (last.reason != gang.reason || now >= last.at + kRepeatTime) {
    last.reason = gang.reason;
    last.at = now;
    warn(gang, {"GroupWaiting", gang.reason.text() + (remark.empty() ? "" : "; ") + remark});
  }
  queue_->remind(gang, last.at + kRepeatTime);
}

void Announcer::announce(const Gang& gang, const Reason& reason, const std::string& remark, Time now) {
  queue_->note_reason(gang, reason, now);
  // kube-scheduler says why the other single pods wait.
  if (!gang.is_single() || nominator_->is_gated(gang.members.front())) raise_events(gang, remark, now);
  const bool settled = has_settled(gang, now);
  if (!settled && !gang.is_single()) queue_->remind(gang, gang.reason_since + kSettlingTime);
  for (const std::string& uid : gang.members) {
    queue_->remind(gang, nominator_->withdraw_nomination(uid, now));
    if (settled && !gang.is_single() && nominator_->is_asleep(uid) && queue_->at(uid).told != reason.refusal)
      nominator_->wake(uid);
  }
}

void Announcer::warn_of_unknown_keys(const Gang& gang, const GangRequest& needs) {
  std::set<std::string> keys = {needs.whole.rules.preferred_topology};
  for (const PodSetRequest& set : needs.sets) keys.insert(set.layout.rules.preferred_topology);
  for (const std::string& key : keys) {
    if (key.empty() || any_node_has(*cluster_, key)) continue;
    warn(gang.members.front(), "RuleNotEnforced",
         fmt::format("rayberth.io/preferred-topology is not enforced: no node has the label {}", key));
  }
}

void Announcer::warn_of_unknown_spread(const std::string& uid, const NodeState& node) {
  const std::string& key = cluster_->pending(uid).spread_key;
  if (key.empty() || !value_for_spread(node, key).empty() || any_node_has(*cluster_, key)) return;
  warn(uid, "RuleNotEnforced",
       fmt::format("rayberth.io/spread is not enforced: no node has the label {}", key));
}

}  // namespace rayberth
