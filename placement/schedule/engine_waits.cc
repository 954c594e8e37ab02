// kube-scheduler retries a refused pod only on events that it knows of, or after five minutes. A charge that
// expires, a hold that ends or a sibling that appears wakes nobody, and our cache can learn of an event just
// after the retry it caused. So the engine remembers whom it refused, and wakes them when they may fit.

#include "placement/schedule/engine.h"
#include "placement/schedule/explanation.h"

namespace rayberth {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

// The watch shows a pod well within this, if it exists.
constexpr auto kUnconfirmedTime = seconds(30);
constexpr auto kCoolDownMemory = std::chrono::minutes(10);

}  // namespace

void Engine::note_refusal(const PodNeeds& pod, Attempt& attempt, const Decision& decision, Time now) {
  if (decision.refusal == Refusal::kNominatedOnly) return;
  const Refusal before = std::exchange(attempt.refusal, decision.refusal);
  attempt.asleep = decision.refusal != Refusal::kNone && decision.refusal != Refusal::kBadRule;
  if (attempt.asleep && attempt.refused_since == Time()) attempt.refused_since = now;
  if (before == decision.refusal || !is_from_the_planner(decision.refusal)) return;
  const std::string miss = nearest_miss(decision);
  act(Action::Type::kWarn, pod,
      decision.message().substr(kMessagePrefix.size()) + (miss.empty() ? "" : "; " + miss), "GroupWaiting");
}

void Engine::wake(const std::string& uid, Attempt& attempt) {
  attempt.asleep = false;
  act(Action::Type::kWake, *cluster_.pod(uid)->pending);
}

void Engine::wake_refused_pods() {
  for (const auto& [uid, pod] : cluster_.pods()) {
    if (pod.pending && pod.pending->scheduling.refusal.contains(kMessagePrefix))
      act(Action::Type::kWake, *pod.pending);
  }
}

void Engine::wake_single_pods(const Cluster::Changes& changes) {
  for (auto& [uid, attempt] : attempts_) {
    if (!attempt.asleep || is_about_the_gang(attempt.refusal)) continue;
    const PodNeeds& pod = *cluster_.pod(uid)->pending;
    const Amounts request = counted_request(pod);
    const auto would_take_it = [&](const std::string& name) {
      const NodeState* node = cluster_.node(name);
      return node != nullptr && fits(request, node->free) && is_eligible(pod.eligibility, *node);
    };
    if (std::ranges::any_of(changes.altered_nodes, would_take_it) ||
        std::ranges::any_of(changes.freed_nodes, would_take_it)) {
      wake(uid, attempt);
    }
  }
}

// One member of a gang that would now fit is enough, since its plan wakes the rest. Where the gang still
// waits but for another reason, all are woken, so that each shows the true one.
void Engine::wake_gangs(Time now) {
  std::unordered_map<std::string, Refusal> verdicts;
  for (auto& [uid, attempt] : attempts_) {
    if (!attempt.asleep || !is_about_the_gang(attempt.refusal)) continue;
    const PodNeeds& pod = *cluster_.pod(uid)->pending;
    const auto [verdict, is_first] = verdicts.try_emplace(uid);
    if (is_first) {
      const bool formed = form_gang(pod, cluster_, ledger_, config_).refusal == Refusal::kNone;
      const Decision decision = assess(pod, formed ? schedulable_nodes(pod) : Nodes(), now);
      verdict->second = decision.refusal;
      for (const PodNeeds* member : decision.gang.members) verdicts.emplace(member->uid, decision.refusal);
    }
    const Refusal refusal = verdicts.at(uid);
    if (refusal == Refusal::kNone ? is_first : refusal != attempt.refusal) wake(uid, attempt);
  }
}

void Engine::tick(Time now) {
  counts_.expired_charges += ledger_.expire(now);
  review_holds(now);
  if (now - swept_at_ >= seconds(1)) {
    swept_at_ = now;
    Strings unconfirmed;
    for (const auto& [uid, attempt] : attempts_) {
      if (!attempt.watched && now - attempt.asked_at > kUnconfirmedTime && ledger_.find(uid) == nullptr) {
        unconfirmed.push_back(uid);
      }
    }
    for (const std::string& uid : unconfirmed) {
      // If it exists after all, it must not be left asleep with nobody to wake it.
      if (Attempt& attempt = attempts_.at(uid); attempt.asleep) wake(uid, attempt);
      cluster_.erase_pod(uid);
      forget(uid, nullptr, now);
    }
    std::erase_if(deleted_, [&](const auto& pod) { return now - pod.second > seconds(30); });
    std::erase_if(cool_downs_, [&](const auto& group) { return now - group.second.until > kCoolDownMemory; });
  }

  const Cluster::Changes changes = cluster_.take_changes();
  const bool nodes_changed = !changes.freed_nodes.empty() || !changes.altered_nodes.empty();
  if (nodes_changed) wake_single_pods(changes);
  gangs_due_ |= nodes_changed || changes.groups || std::ranges::any_of(cool_downs_, [&](const auto& group) {
                  return gangs_reviewed_at_ < group.second.until && group.second.until <= now;
                });
  // Each review plans every waiting gang, so a busy cluster gets one now and then.
  if (gangs_due_ && now - gangs_reviewed_at_ >= milliseconds(500)) {
    gangs_due_ = false;
    gangs_reviewed_at_ = now;
    wake_gangs(now);
  }
}

Engine::Waiting Engine::waiting(Time now) const {
  Waiting result;
  std::set<std::string_view> groups;
  for (const auto& [uid, attempt] : attempts_) {
    if (attempt.refused_since == Time() || ledger_.find(uid) != nullptr) continue;
    ++result.pods;
    if (!cluster_.pod(uid)->in_gang) continue;
    groups.insert(cluster_.pod(uid)->group_key);
    result.longest_group = std::max(result.longest_group, now - attempt.refused_since);
  }
  result.groups = groups.size();
  return result;
}

}  // namespace rayberth
