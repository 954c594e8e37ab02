#include "placement/schedule/removals.h"

#include "placement/policy/runtime.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// By Victim::Cause.
constexpr std::array kReasons = {"EvictedForPriority", "EvictedForOverrun", "EvictedForMove",
                                 "EvictedForNodeLoss"};

bool must_leave(const PodState& pod, const Config& config) {
  const LeavingSign::Evicts evicts = pod.node->evicts;
  return !pod.deleting && config.placement.may_evict() && drains(pod, config) &&
         (evicts == LeavingSign::Evicts::kAll ||
          (evicts == LeavingSign::Evicts::kProtected && pod.lifetime.is_protected));
}

// Says whether the removal is still of use.
bool send(Books& books, const std::string& uid, Removal& removal, Time now) {
  const PodState* pod = books.cluster.pod(uid);
  if (pod == nullptr || pod->deleting || (removal.is_for_its_node && !must_leave(*pod, books.config))) {
    settle_notice(books, uid, false);
    return false;
  }
  // A worker that is not on its way out by now has had its eviction refused.
  const auto is_draining = [&](const std::string& other) {
    const PodState* worker = books.cluster.pod(other);
    return worker != nullptr &&
           (books.notices.contains(other) || is_leaving(*worker, now) || removal.due == Time());
  };
  if (std::ranges::any_of(removal.after, is_draining)) {
    removal.due = now + seconds(1);
    return true;
  }
  if (removal.is_for_its_node) {
    note_cause(books, uid, Victim::Cause::kNodeLeaving,
               fmt::format("{}, because node {} is going away ({})", kEvictedToDrain, pod->node->node.name,
                           pod->node->leaving));
  }
  books.effects.emplace_back(Evict{ref_to(uid, *pod)});
  removal.due = Time::max();
  return true;
}

}  // namespace

bool drains(const PodState& pod, const Config& config) {
  return pod.lifetime.drain == Lifetime::Drain::kYes ||
         (pod.lifetime.drain == Lifetime::Drain::kByDefault && config.drain.default_time.count() > 0);
}

void note_cause(Books& books, const std::string& uid, Victim::Cause cause, std::string message) {
  books.notices[uid] = {cause, Warn{ref_to(uid, *books.cluster.pod(uid)),
                                    kReasons.at(static_cast<size_t>(cause)), std::move(message)}};
}

void settle_notice(Books& books, const std::string& uid, bool evicted) {
  auto notice = books.notices.extract(uid);
  if (!notice || !evicted) return;
  ++books.counts.evictions.at(static_cast<size_t>(notice.mapped().first));
  books.effects.emplace_back(std::move(notice.mapped().second));
}

void clear_leaving_node(Books& books, const NodeState& node, Time now) {
  if (node.evicts == LeavingSign::Evicts::kNone) return;
  for (const PodEntry* entry : node.pods) {
    if (must_leave(entry->second, books.config))
      books.removals.try_emplace(entry->first, now, Strings(), true);
  }
}

void send_removals(Books& books, Time now) {
  for (auto entry = books.removals.begin(); entry != books.removals.end();) {
    const bool stays = now < entry->second.due || send(books, entry->first, entry->second, now);
    entry = stays ? std::next(entry) : books.removals.erase(entry);
  }
}

void take_removal_result(Books& books, const EvictResult& result, Time now) {
  const auto entry = books.removals.find(result.uid);
  if (result.dry_run || entry == books.removals.end()) return;
  const PodState* pod = books.cluster.pod(result.uid);
  Removal& removal = entry->second;
  if (result.refusal.empty() || !removal.is_for_its_node || pod == nullptr) {
    books.removals.erase(entry);
    return;
  }
  // A disruption budget may allow it a moment later.
  removal.due = now + seconds(5);
  if (!std::exchange(removal.was_refused, true))
    books.effects.emplace_back(Warn{ref_to(result.uid, *pod), "EvictionRefused", result.refusal});
}

}  // namespace rayberth
