#include "placement/binding/evictions.h"

#include "placement/actions/drain.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// By cause.
constexpr std::array kReasons = {"EvictedForPriority", "EvictedForOverrun", "EvictedForMove",
                                 "EvictedForNodeLoss"};

Warn event_for(const PodEntry& pod, EvictionCause cause, std::string why) {
  return {ref_to(pod), kReasons.at(static_cast<size_t>(cause)), std::move(why)};
}

}  // namespace

void Evictions::evict(const PodEntry& pod, EvictionCause cause, std::string why, Strings after) {
  if (after.empty()) {
    effects_->emplace_back(Evict{ref_to(pod)});
  } else {
    effects_->emplace_back(Annotate{ref_to(pod), kEvictionStatus,
                                    fmt::format("{}: {}", kReasons.at(static_cast<size_t>(cause)), why)});
  }
  const Time due = after.empty() ? Time::max() : Time();
  all_[pod.first] = {cause, event_for(pod, cause, std::move(why)), due, std::move(after)};
}

void Evictions::resume() {
  for (const auto& [uid, mark] : cluster_->marked_leaders()) {
    const PodEntry& leader = cluster_->entry(uid);
    const Workload* workload = cluster_->workload(leader.second.traits->workload_id);
    const size_t colon = mark.find(": ");
    const auto* const reason = std::ranges::find(kReasons, mark.substr(0, colon));
    if (leader.second.deleting || all_.contains(uid)) continue;
    // A worker that runs was never evicted, or is of a new start.
    bool holds = workload != nullptr && colon != std::string::npos && reason != kReasons.end() &&
                 cluster_->settings().may_evict();
    Strings after;
    for (const std::string& set : holds ? keys_of(workload->sets) : Strings()) {
      for (const PodEntry* pod : cluster_->group(set_key(leader.second.traits->workload_id, set))) {
        if (pod == &leader || pod->second.node == nullptr || !drains(pod->second, cluster_->config()))
          continue;
        holds &= pod->second.deleting;
        after.push_back(pod->first);
      }
    }

    if (!holds) {
      effects_->emplace_back(Annotate{ref_to(leader), kEvictionStatus, ""});
      continue;
    }
    const auto cause = static_cast<EvictionCause>(reason - kReasons.begin());
    all_[uid] = {cause, event_for(leader, cause, mark.substr(colon + 2)), Time(), std::move(after)};
  }
}

void Evictions::drain(const Plan& plan, Time now) {
  for (const PodEntry* pod : plan.victims) {
    const NodeState& node = *pod->second.node;
    std::string why =
        fmt::format("{}, because node {} is going away ({})", kEvictedToDrain, node.node.name, node.leaving);
    all_.try_emplace(pod->first, plan.cause, event_for(*pod, plan.cause, std::move(why)), now, Strings(),
                     true);
  }
}

void Evictions::note_preempted(const PodEntry& pod, std::string why) {
  all_.erase(pod.first);
  note_evicted({EvictionCause::kPriority, event_for(pod, EvictionCause::kPriority, std::move(why))});
}

void Evictions::note_evicted(Eviction eviction) {
  ++counts_.at(static_cast<size_t>(eviction.cause));
  effects_->emplace_back(std::move(eviction.event));
}

bool Evictions::send(const std::string& uid, Eviction& eviction, Time now) {
  const PodState* pod = cluster_->pod(uid);
  if (pod == nullptr || pod->deleting || (eviction.repeats && !must_leave(*pod, cluster_->config())))
    return false;
  // A worker that is not on its way out by now has had its eviction refused.
  const auto is_draining = [&](const std::string& other) {
    const PodState* worker = cluster_->pod(other);
    return worker != nullptr && (all_.contains(other) || is_leaving(*worker, now) || eviction.due == Time());
  };
  const bool waits = std::ranges::any_of(eviction.after, is_draining);
  eviction.due = waits ? now + seconds(1) : Time::max();
  if (!waits) effects_->emplace_back(Evict{eviction.event.pod});
  return true;
}

void Evictions::send_due(Time now) {
  for (auto entry = all_.begin(); entry != all_.end();) {
    const bool stays = now < entry->second.due || send(entry->first, entry->second, now);
    entry = stays ? std::next(entry) : all_.erase(entry);
  }
}

void Evictions::take(const EvictResult& result, Time now) {
  Eviction* eviction = find_in(all_, result.uid);
  if (result.dry_run || eviction == nullptr) return;
  if (!result.refusal.empty() && eviction->repeats && cluster_->pod(result.uid) != nullptr) {
    // A disruption budget may allow it a moment later.
    eviction->due = now + seconds(5);
    if (!std::exchange(eviction->was_refused, true))
      effects_->emplace_back(Warn{eviction->event.pod, "EvictionRefused", result.refusal});
    return;
  }
  if (result.refusal.empty()) {
    note_evicted(std::move(*eviction));
  } else if (eviction->is_ours && cluster_->marked_leaders().contains(result.uid)) {
    effects_->emplace_back(Annotate{eviction->event.pod, kEvictionStatus, ""});
  }
  all_.erase(result.uid);
}

Time Evictions::next_deadline() const {
  Time next = Time::max();
  for (const auto& [uid, eviction] : all_) next = std::min(next, eviction.due);
  return next;
}

void Evictions::clear() {
  std::erase_if(all_, [](const auto& entry) { return entry.second.due != Time::max(); });
  for (auto& [uid, eviction] : all_) eviction.repeats = eviction.is_ours = false;
}

}  // namespace rayberth
