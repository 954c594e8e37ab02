#include "placement/schedule/singles.h"

#include "placement/plan/head.h"
#include "placement/schedule/proposal.h"

namespace rayberth {
namespace {

// Of nodes that are otherwise as good, those nearest to where the first gang would go.
Nodes nearest_to_gang(const Books& books, const PodNeeds& head, const HeadRoom& room, const Layout& layout) {
  const Bid bid = books.scorer.bid(head, head.request, true);
  const Level level = layout.rules.required_topology.empty() ? layout.preferred() : layout.required();
  std::map<std::pair<int, int64_t>, Nodes> ranked;
  for (const NodeState* node : room.nodes)
    ranked[{books.scorer.rank(bid, *node, node->free).tier, -nearness(room.gangs_at, node, level)}].push_back(
        node);
  return ranked.begin()->second;
}

bool would_take(const Books& books, const PodNeeds& pod, const std::set<std::string>& names) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    const NodeState* node = books.cluster.node(name);
    return node != nullptr && fits(pod.request, node->free) && is_eligible(pod.eligibility, *node);
  });
}

}  // namespace

Decision decide_single(const Books& books, const PodNeeds& pod, const Nodes& offered) {
  if (!pod.bad_rule.empty()) return refused(Refusal::kBadRule, pod.bad_rule);
  if (pod.group.gang) return refused(Refusal::kNotAWorker);
  const bool advising =
      pod.scheduling.has_preferences || books.config.placement.mode == PlacementSettings::Mode::kAdvise;
  Decision decision = place_single(pod, offered, books.scorer, advising);
  if (!pod.is_head || pod.opted_out || decision.nodes.empty()) return decision;

  const GangNeeds behind = gangs_behind(books, pod.cluster_uid, {});
  if (behind.sets.empty()) return decision;
  const HeadRoom room = room_for_head(pod, offered, behind, draft_for(books, pod, {}), books.scorer);
  if (room.nodes.empty()) return refused(Refusal::kNeededByGang);
  return place_single(pod,
                      advising ? room.nodes : nearest_to_gang(books, pod, room, behind.sets.front().layout),
                      books.scorer, advising);
}

Decision answer_single(Books& books, const FilterCall& call, Time now) {
  const PodNeeds& pod = call.pod;
  Member& member = books.roster.at(pod.uid);
  books.scorer.refresh(now);
  Decision decision;
  // Another node is tried first where a Binding was refused.
  if (const NodeIds& barred = member.setbacks.refused; !barred.empty()) {
    Nodes others = call.offered;
    std::erase_if(others, [&](const NodeState* node) {
      return node != nullptr && std::ranges::binary_search(barred, node->id);
    });
    decision = decide_single(books, pod, others);
  }
  if (decision.nodes.empty()) decision = decide_single(books, pod, call.offered);
  if (decision.nodes.size() == 1) {
    const Time expires = now + books.config.placement.charge_time;
    books.ledger.promise(pod, *decision.nodes.front()).stage = Promise::Stage::kAnswered;
    books.roster.enter(*member.gang, Held{expires, true});
    books.roster.remind(*member.gang, expires);
  }
  return decision;
}

void wake_singles(Books& books, const Cluster::Changes& changes) {
  for (const Gang* gang : books.roster.line()) {
    if (!gang->is_single()) continue;
    const std::string& uid = gang->members.front();
    const Member& member = books.roster.at(uid);
    if (!member.asleep && changes.unnominated_nodes.empty()) continue;
    const PodNeeds& pod = books.pending(uid);
    if (!pod.bad_rule.empty() || pod.group.gang) continue;
    // A node that is nominated for another pod is not even offered, so we may never have been asked.
    const bool may_fit =
        member.asleep
            ? member.told == Refusal::kNeededByGang || would_take(books, pod, changes.altered_nodes) ||
                  would_take(books, pod, changes.freed_nodes)
            : !pod.progress.refusal.empty() && would_take(books, pod, changes.unnominated_nodes);
    if (may_fit) books.wake(uid);
  }
}

}  // namespace rayberth
