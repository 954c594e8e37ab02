#include "placement/binding/announcer.h"

#include <ranges>

#include "placement/actions/words.h"
#include "placement/policy/losses.h"

namespace rayberth {
namespace {

constexpr auto kSettlingTime = std::chrono::seconds(1);
// Kubernetes drops an Event after an hour.
constexpr auto kRepeatTime = std::chrono::minutes(31);
constexpr size_t kMembersWithEvents = 8;
constexpr const char* kWaiting = "GroupWaiting";

}  // namespace

bool has_settled(const Gang& gang, Time now) {
  return now >= gang.reason_since + kSettlingTime;
}

void Announcer::tell_job(const std::string& uid, const GangEvent& event) {
  const std::string& id = cluster_->pending(uid).workload_id;
  if (const Workload* workload = cluster_->workload(id)) {
    told_[id].has_started = false;
    effects_->emplace_back(JobEvent{workload->submitted, event.reason, event.message, uid});
  }
}

void Announcer::warn(const std::string& uid, std::string reason, std::string message) {
  tell_job(uid, {reason, message});
  effects_->emplace_back(Warn{cluster_->pending(uid).ref(), std::move(reason), std::move(message)});
}

void Announcer::warn(const Gang& gang, const GangEvent& event) {
  for (const std::string& uid : gang.members | std::views::take(kMembersWithEvents))
    effects_->emplace_back(Warn{cluster_->pending(uid).ref(), event.reason, event.message});
  if (!gang.is_single() || event.reason != kWaiting) tell_job(gang.members.front(), event);
}

void Announcer::warn_once(const Gang& gang, std::string_view source, const GangEvent& event) {
  if (std::exchange(gang.announced.by_source[source], event.reason) != event.reason) warn(gang, event);
}

// A job can have thousands of single pods, and is told of one.
void Announcer::tell_of_single(const Gang& gang, Time now) {
  const PodNeeds& pod = cluster_->pending(gang.members.front());
  if (!is_from_the_planner(gang.reason.refusal) || cluster_->workload(pod.workload_id) == nullptr) return;
  Time& last = told_[pod.workload_id].single_waits;
  if (last != Time() && now < last + kRepeatTime) return;
  last = now;
  tell_job(pod.uid,
           {kWaiting, fmt::format("pod {} waits: {}", pod.name, why_single_waits(gang.reason).text)});
}

void Announcer::take(const WorkloadChanged& change) {
  const Workload* workload = cluster_->workload(change.id);
  if (workload == nullptr) return void(told_.erase(change.id));
  if (!workload->misplaced.empty() &&
      std::exchange(told_[change.id].misplaced, workload->misplaced) != workload->misplaced)
    effects_->emplace_back(JobEvent{workload->submitted, "RuleNotEnforced", workload->misplaced});
}

void Announcer::note_bound(const std::string& workload_id, const std::string& uid) {
  const Workload* workload = cluster_->workload(workload_id);
  if (workload == nullptr || !cluster_->pending_pods(workload_id).empty() || told_[workload_id].has_started)
    return;
  size_t pods = 0;
  std::set<std::string> nodes;
  for (const auto& [name, set] : workload->sets) {
    const PodEntries running = running_in(set_key(workload_id, name), *cluster_);
    if (std::ssize(running) < (set.leads ? 1 : minimum_of(name, *workload, true))) return;
    pods += running.size();
    for (const PodEntry* pod : running) nodes.insert(pod->second.node->node.name);
  }
  told_[workload_id].has_started = true;
  effects_->emplace_back(JobEvent{
      workload->submitted, "Started",
      fmt::format("started with {} pod{} on {}", pods, pods == 1 ? "" : "s", name_nodes(nodes)), uid, false});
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
    warn(gang, {kWaiting, gang.reason.text() + (remark.empty() ? "" : "; ") + remark});
  }
  queue_->remind(gang, last.at + kRepeatTime);
}

void Announcer::announce(const Gang& gang, const Reason& reason, const std::string& remark, Time now) {
  queue_->note_reason(gang, reason, now);
  // kube-scheduler says why the other single pods wait.
  if (!gang.is_single() || nominator_->is_gated(gang.members.front())) raise_events(gang, remark, now);
  if (gang.is_single()) tell_of_single(gang, now);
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
