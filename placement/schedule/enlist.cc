#include "placement/schedule/enlist.h"

namespace rayberth {
namespace {

Gang& found(Books& books, Lineup lineup, Time now) {
  Standing standing{.begins = !lineup.completes, .lowness = INT64_MAX, .since = now, .arrival = UINT64_MAX};
  for (const std::string& uid : lineup.members()) {
    const PodNeeds& pod = books.pending(uid);
    standing.lowness = std::min(standing.lowness, -int64_t{pod.scheduling.priority});
    if (pod.progress.created != Time()) standing.since = std::min(standing.since, pod.progress.created);
    standing.arrival = std::min(standing.arrival, books.roster.enlist(uid).arrival);
  }
  const Phase phase = lineup.obstacle.refusal == Refusal::kNone ? Phase(Waiting()) : Gathering();
  Gang& gang = books.roster.found(std::move(lineup), standing, phase);
  gang.namespace_name = books.pending(gang.members.front()).namespace_name;
  gang.formed_at = gang.reason_since = now;
  return gang;
}

// `before` is the gang that had the same key, if any.
Gang& renew(Books& books, Lineup lineup, Gang* before, Time now) {
  Gang& gang = found(books, std::move(lineup), now);
  gang.shape = shape_of(gang.lineup, books.cluster);
  books.roster.make_due(gang);
  if (before == nullptr) return gang;
  gang.announced = before->announced;
  gang.announced_at = before->announced_at;
  books.roster.disband(*before);
  return gang;
}

void settle_family(Books& books, const std::string& cluster_uid, Time now) {
  Roster::Family family = books.roster.family(cluster_uid);
  const auto is_ours = [&](const std::string& uid) { return books.serves(books.pending(uid)); };
  const std::string scope = fmt::format("formation {}", ++books.formations);
  for (Lineup& lineup : form_gangs(cluster_uid, books.cluster, books.ledger, books.limits())) {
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
    books.roster.make_due(*gang);
  }
  for (const auto& [key, gang] : family) books.roster.disband(*gang);
}

}  // namespace

void enlist(Books& books, const PodNeeds& pod, Time now) {
  const bool ours = books.serves(pod);
  const bool ganged = is_ganged(pod, books.cluster);
  if (!ours && !pod.has_our_gate && books.roster.find(pod.uid) == nullptr) {
    if (ganged) books.roster.unsettle_family(pod.cluster_uid);
    return;
  }
  Member& member = books.roster.enlist(pod.uid);
  if (!ours || !ganged) books.lift_gate(pod.uid);
  if (member.gang != nullptr && member.gang->is_granted()) {
    books.holds_in_doubt = true;
    return;
  }
  if (member.gang != nullptr && ganged && member.gang->lineup.cluster_uid == pod.cluster_uid) {
    member.gang->outdated = true;
  } else {
    books.roster.excuse(pod.uid);
  }
  if (ganged) {
    books.roster.unsettle(pod.cluster_uid);
  } else if (ours) {
    found(books, {.key = pod.uid}, now);
    if (member.asleep) books.wake(pod.uid);
  }
}

size_t settle(Books& books, Time now) {
  size_t largest = 0;
  for (const std::string& cluster_uid : books.roster.take_unsettled()) {
    settle_family(books, cluster_uid, now);
    largest = std::max(largest, books.cluster.pending_pods(cluster_uid).size());
    books.line_has_changed = true;
  }
  return largest;
}

}  // namespace rayberth
