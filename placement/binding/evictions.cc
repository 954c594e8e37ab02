#include "placement/binding/evictions.h"

#include "placement/actions/drain.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// By cause.
constexpr std::array kReasons = {"EvictedForPriority", "EvictedForOverrun", "EvictedForMove",
                                 "EvictedForNodeLoss", "EvictedAsFinished", "EvictedAsNeverStarted"};

}  // namespace

Evictions::Eviction Evictions::eviction_of(const PodEntry& pod, const Grounds& grounds) const {
  const std::string reason = kReasons.at(static_cast<size_t>(grounds.cause));
  Eviction eviction{grounds.cause, {ref_to(pod), reason, grounds.for_pod}};
  const std::string& id = cluster_->workloads().id_for(*pod.second.traits);
  if (const Workload* workload = cluster_->workload(id); workload != nullptr && !grounds.for_job.empty())
    eviction.job_event = {workload->submitted, reason, grounds.for_job, id};
  return eviction;
}

void Evictions::evict(const PodEntry& pod, const Grounds& grounds, Strings after) {
  Eviction& eviction = all_[pod.first] = eviction_of(pod, grounds);
  // Else a job would be stopped at the same point for ever.
  const std::string_view finalizer = grounds.cause == EvictionCause::kOverrun
                                         ? ""
                                         : cluster_->workloads().failure_finalizer_of(*pod.second.traits);
  if (after.empty()) return void(effects_->emplace_back(Evict{ref_to(pod), false, finalizer}));
  effects_->emplace_back(
      Annotate{ref_to(pod), kEvictionStatus, fmt::format("{}: {}", eviction.event.reason, grounds.for_pod)});
  eviction.due = {};
  eviction.after = std::move(after);
}

void Evictions::await_requeue(const PodEntry& pod, const Grounds& grounds) {
  (all_[pod.first] = eviction_of(pod, grounds)).requeued = cluster_->workloads().id_for(*pod.second.traits);
}

Strings Evictions::awaiting_requeue(const std::string& workload_id) const {
  Strings uids = keys_of(all_);
  std::erase_if(uids, [&](const std::string& uid) { return all_.at(uid).requeued != workload_id; });
  return uids;
}

void Evictions::withhold(const PodEntry& pod, const Grounds& grounds) {
  if (!withheld_.insert(pod.first).second) return;
  Eviction eviction = eviction_of(pod, grounds);
  const auto reword = [](auto& event) {
    event.reason = "WouldBeEvicted";
    event.message = "eviction.mode is report, or else: " + event.message;
  };
  reword(eviction.event);
  if (eviction.job_event) reword(*eviction.job_event);
  announce(std::move(eviction), withheld_counts_);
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
                 cluster_->settings().may_evict() && !cluster_->settings().eviction.only_reports;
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
    Eviction& eviction = all_[uid] = eviction_of(leader, {cause, mark.substr(colon + 2)});
    eviction.due = {};
    eviction.after = std::move(after);
  }
}

void Evictions::drain(const Plan& plan, Time now) {
  for (const PodEntry* pod : plan.victims) {
    const NodeState& node = *pod->second.node;
    const std::string why = fmt::format("{}, because node {} is {} ({})", kEvictedToDrain, node.node.name,
                                        node.leaving.empty() ? "unhealthy" : "going away",
                                        node.leaving.empty() ? node.health.fault.sign : node.leaving);
    const Grounds grounds{plan.cause, why, why};
    if (cluster_->settings().eviction.only_reports) {
      withhold(*pod, grounds);
    } else if (!all_.contains(pod->first)) {
      Eviction& eviction = all_[pod->first] = eviction_of(*pod, grounds);
      eviction.due = now;
      eviction.repeats = true;
    }
  }
}

void Evictions::note_preempted(const PodEntry& pod, const Grounds& grounds) {
  all_.erase(pod.first);
  announce(eviction_of(pod, grounds), counts_);
}

void Evictions::announce(Eviction eviction, EvictionCounts& counts) {
  constexpr size_t kRemembered = 64;
  ++counts.at(static_cast<size_t>(eviction.cause));
  effects_->emplace_back(std::move(eviction.event));
  if (!eviction.job_event || has(told_, *eviction.job_event)) return;
  effects_->emplace_back(told_.emplace_back(std::move(*eviction.job_event)));
  if (told_.size() > kRemembered) told_.pop_front();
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
    announce(std::move(*eviction), counts_);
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
  withheld_.clear();
  for (auto& [uid, eviction] : all_) eviction.repeats = eviction.is_ours = false;
}

}  // namespace rayberth
