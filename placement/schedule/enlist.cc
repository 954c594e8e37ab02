#include "placement/schedule/enlist.h"

namespace rayberth {
namespace {

// That of the member that runs longest. A leader that declares none ends with its workers.
Limit limit_of(const Books& books, const Strings& members) {
  std::optional<Limit> longest;
  for (const std::string& uid : members) {
    const Limit limit = limit_of(*books.cluster.pod(uid), books.cluster);
    if (!limit.is_declared() && !books.pending(uid).is_leader) return {.endless = limit.endless};
    if (!limit.is_declared()) continue;
    if (!longest) longest = limit;
    longest->declared = std::max(longest->declared, limit.declared);
    longest->deadline = std::max(longest->deadline, limit.deadline);
    longest->lingers = std::max(longest->lingers, limit.lingers);
  }
  return longest.value_or(limit_of(*books.cluster.pod(members.back()), books.cluster));
}

std::optional<int32_t> evicts_as(const Books& books, const Strings& members) {
  std::optional<int32_t> lowest;
  for (const std::string& uid : members) {
    const PodNeeds& pod = books.pending(uid);
    const Scheduling& scheduling = pod.scheduling;
    // Only kube-scheduler can tell whether the room that would come free is of use to such a pod.
    const bool is_unsure = scheduling.is_choosy || scheduling.has_claims || !scheduling.mutual_rule.empty();
    if (scheduling.never_preempts || is_unsure) return std::nullopt;
    if (!pod.is_leader || members.size() == 1)
      lowest = std::min(lowest.value_or(INT32_MAX), scheduling.priority);
  }
  return lowest;
}

Gang& found(Books& books, Lineup lineup, Time now) {
  Standing standing{.begins = !lineup.completes, .lowness = INT64_MAX, .since = now, .arrival = UINT64_MAX};
  for (const std::string& uid : lineup.members()) {
    const PodNeeds& pod = books.pending(uid);
    standing.lowness = std::min(standing.lowness, -int64_t{pod.scheduling.priority});
    if (pod.progress.created != Time()) standing.since = std::min(standing.since, pod.progress.created);
    standing.arrival = std::min(standing.arrival, books.roster.enlist(uid).arrival);
  }
  const Life life = books.cluster.job_of(*books.cluster.pod(lineup.members().front())->traits).life(now);
  standing.has_ended = life == Life::kEnded;
  const Phase phase = lineup.obstacle.refusal == Refusal::kNone ? Phase(Waiting()) : Gathering();
  const QueueSettings& settings = books.config.placement.queue;
  const Limit limit = limit_of(books, lineup.members());
  const auto runtime =
      std::max(limit.is_declared() ? limit.declared : settings.default_runtime, settings.min_runtime);
  Gang& gang = books.roster.found(std::move(lineup), standing, runtime, phase);
  gang.limit = limit;
  if (life == Life::kLive && books.config.placement.may_evict())
    gang.evicts_as = evicts_as(books, gang.members);
  const PodNeeds& first = books.pending(gang.members.front());
  // kube-scheduler does not preempt for devices from slices.
  gang.finds_victims = !gang.is_single() || (settings.preempt && gang.evicts_as && !first.is_leader &&
                                             books.devices.supplies(first.request));
  gang.namespace_name = first.namespace_name;
  gang.formed_at = gang.reason_since = now;
  return gang;
}

// `before` is the gang that had the same key, if any.
Gang& renew(Books& books, Lineup lineup, Gang* before, Time now) {
  Gang& gang = found(books, std::move(lineup), now);
  gang.shape = shape_of(gang.lineup, books.cluster);
  books.roster.make_due(gang);
  if (before == nullptr) return gang;
  gang.notice = before->notice;
  gang.announced = before->announced;
  gang.announced_at = before->announced_at;
  books.roster.disband(*before);
  return gang;
}

void settle_family(Books& books, const std::string& workload_id, Time now) {
  Roster::Family family = books.roster.family(workload_id);
  const auto is_ours = [&](const std::string& uid) { return books.serves(books.pending(uid)); };
  const std::string scope = fmt::format("formation {}", ++books.formations);
  for (Lineup& lineup : form_gangs(workload_id, books.cluster, books.ledger, books.limits())) {
    if (std::ranges::none_of(lineup.members(), is_ours)) continue;
    const auto entry = family.extract(lineup.key);
    Gang* gang = entry ? entry.mapped() : nullptr;
    if (gang == nullptr || gang->outdated || gang->lineup != lineup)
      gang = &renew(books, std::move(lineup), gang, now);
    auto* waiting = std::get_if<Waiting>(&gang->phase);
    if (waiting == nullptr ||
        !(gang->lineup.anchored || (waiting->failure && waiting->failure->is_anchored())))
      continue;
    // The pods that it must keep to may have come or gone.
    if (gang->lineup.anchored && gang->shape.scope != gang->lineup.key) gang->shape.scope = scope;
    waiting->failure.reset();
    gang->considered = false;
    books.roster.make_due(*gang);
  }
  for (const auto& [key, gang] : family) books.roster.disband(*gang);
}

}  // namespace

void enlist(Books& books, const PodNeeds& pod, Time now) {
  const bool ours = books.serves(pod);
  const bool ganged = is_ganged(pod, books.cluster);
  if (!ours && !pod.has_our_gate && books.roster.find(pod.uid) == nullptr) {
    if (ganged) books.roster.unsettle_family(pod.workload_id);
    return;
  }
  Member& member = books.roster.enlist(pod.uid);
  const bool was_ganged = member.gang != nullptr && !member.gang->is_single();
  if (!ours || (was_ganged && !ganged)) books.lift_gate(pod.uid);
  if (member.gang != nullptr && member.gang->is_granted()) {
    books.holds_in_doubt = true;
    return;
  }
  if (member.gang != nullptr && ganged && member.gang->lineup.workload_id == pod.workload_id) {
    member.gang->outdated = true;
  } else {
    books.roster.excuse(pod.uid);
  }
  if (ganged) {
    books.roster.unsettle(pod.workload_id);
  } else if (ours) {
    Gang& gang = found(books, {.key = pod.uid}, now);
    if (books.is_gated(pod.uid) || !pod.progress.refusal.empty() || member.setbacks.count > 0)
      books.roster.make_due(gang);
    if (member.asleep) books.wake(pod.uid);
  }
}

size_t settle(Books& books, Time now) {
  size_t largest = 0;
  for (const std::string& workload_id : books.roster.take_unsettled()) {
    settle_family(books, workload_id, now);
    largest = std::max(largest, books.cluster.pending_pods(workload_id).size());
    books.line_has_changed = true;
  }
  return largest;
}

}  // namespace rayberth
