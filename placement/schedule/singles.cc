#include "placement/schedule/singles.h"

#include "placement/plan/leader.h"
#include "placement/schedule/backfill.h"
#include "placement/schedule/holds.h"
#include "placement/schedule/proposal.h"
#include "placement/schedule/scatter.h"
#include "placement/schedule/window.h"

namespace rayberth {
namespace {

// Of nodes that are otherwise as good, those nearest to where the first gang would go.
Nodes nearest_to_gang(const Books& books, const PodNeeds& leader, const LeaderRoom& room,
                      const Layout& layout) {
  const Bid bid = books.scorer.bid(leader, leader.request, true);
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

// Without the room that is reserved for others.
Decision decide_in_turn(const Books& books, const Gang& gang, const Nodes& offered, Time now) {
  const PodNeeds& pod = books.pending(gang.members.front());
  if (gives_way(books, gang, now)) return refused(Refusal::kJobEnded);
  const uint32_t reservations = reservations_against(books, gang, now);
  if (reservations == 0) return decide_single(books, pod, offered);
  Draft draft(books.cluster);
  keep_off(books, reservations, draft, now);
  const auto is_kept = [&](const NodeState* node) {
    return node != nullptr && !fits(pod.request, draft.free(*node)) &&
           check_node(pod, *node) == Refusal::kNone;
  };
  Nodes open = offered;
  if (std::erase_if(open, is_kept) == 0) return decide_single(books, pod, offered);
  Decision decision = decide_single(books, pod, open);
  if (!decision.nodes.empty() || !is_about_nodes(decision.reason.refusal)) return decision;
  decision = refused(Refusal::kKeptForGang);
  for (const NodeState* node : offered)
    decision.per_node.push_back(node == nullptr
                                    ? Refusal::kUnknownNode
                                    : (is_kept(node) ? Refusal::kKeptForGang : check_node(pod, *node)));
  return decision;
}

// A node outside kube-scheduler's sample that is worth a second cycle, or null. A pod is redirected once at
// most, since kube-scheduler may have a reason of its own against that node. None is during a backlog:
// kube-scheduler takes a nomination that is withdrawn for a deletion, and then tries every waiting pod again.
const NodeState* better_node(Books& books, const FilterCall& call, const NodeState& chosen, Time now) {
  // kube-scheduler searches until it has found at least this many, so a smaller offer leaves no node out.
  constexpr size_t kLeastSample = 100;
  const PodNeeds& pod = call.pod;
  const Member& member = books.roster.at(pod.uid);
  if (call.offered.size() < kLeastSample ||
      pod.scheduler_name != books.config.placement.sampled_scheduler_name() || member.setbacks.count > 0 ||
      !member.setbacks.refused.empty() || leaves_choice_open(books, pod) ||
      !books.redirector.may_beat(pod, chosen) || has_backlog(books)) {
    return nullptr;
  }
  Draft draft = draft_for(books, pod, {});
  keep_off(books, reservations_against(books, *member.gang, now), draft, now);
  const NodeState* found = books.redirector.search(pod, chosen, draft);
  if (found == nullptr || has(call.offered, found)) return nullptr;
  // More than the score can speak for the other, as for a leader or a spread group.
  return decide_in_turn(books, *member.gang, {&chosen, found}, now).nodes == Nodes{found} ? found : nullptr;
}

Decision hold(Books& books, const std::string& uid, const NodeState& node, Time now) {
  Decision decision;
  decision.nodes = {&node};
  Gang& gang = *books.roster.at(uid).gang;
  const Time expires = now + books.config.placement.charge_time;
  books.ledger.promise(books.pending(uid), node).stage = Promise::Stage::kAnswered;
  warn_of_unknown_spread(books, uid, node);
  books.roster.enter(gang, Held{expires, true});
  books.roster.remind(gang, expires);
  return decision;
}

}  // namespace

bool leaves_choice_open(const Books& books, const PodNeeds& pod) {
  if (!replica_keys(books, pod).empty()) return false;
  return pod.scheduling.has_preferences || pod.pack == false ||
         books.config.placement.mode == PlacementSettings::Mode::kAdvise;
}

bool is_for_lack_of_room(const std::string& message) {
  return message.contains("Insufficient ") || message.contains("Too many pods") ||
         message.contains("cannot allocate all claims") || message.contains(kMessagePrefix);
}

bool is_for_other_obstacle(const std::string& message) {
  return message.contains("nodes are available") && !is_for_lack_of_room(message);
}

bool is_queued(const Books& books, const std::string& uid) {
  // A pod that has not taken the room that it was given this often has a need that only kube-scheduler knows.
  constexpr int kMostTurns = 3;
  const PodNeeds& pod = books.pending(uid);
  const Member& member = books.roster.at(uid);
  if (!pod.bad_rule.empty() || pod.group.gang || pod.is_leader || pod.has_other_gates ||
      member.setbacks.count >= kMostTurns)
    return false;
  // kube-scheduler does not say which taint, and its turn gives the pod a toleration of ours.
  const bool may_be_shut_out =
      !books.cluster.closed_nodes().empty() && pod.progress.refusal.contains("untolerated taint");
  return pod.has_our_gate || may_be_shut_out || member.setbacks.count > 0 || member.told != Refusal::kNone ||
         (!pod.progress.refusal.empty() && !is_for_other_obstacle(pod.progress.refusal));
}

Decision decide_single(const Books& books, const PodNeeds& pod, const Nodes& offered) {
  if (!pod.bad_rule.empty()) return refused(Refusal::kBadRule, pod.bad_rule);
  if (pod.group.gang) return refused(Refusal::kNotAWorker);
  if (const Scatter scatter = scatter_of(books, pod); !scatter.keys.empty())
    return place_apart(pod, offered, books.scorer, scatter);
  const bool advising = leaves_choice_open(books, pod);
  Decision decision = place_single(pod, offered, books.scorer, advising);
  if (!pod.is_leader || pod.opted_out || decision.nodes.empty()) return decision;

  const GangRequest behind = gangs_behind(books, pod.workload_id, {});
  if (behind.sets.empty()) return decision;
  const LeaderRoom room = room_for_leader(pod, offered, behind, draft_for(books, pod, {}), books.scorer);
  if (room.nodes.empty()) return refused(Refusal::kNeededByGang);
  return place_single(pod,
                      advising ? room.nodes : nearest_to_gang(books, pod, room, behind.sets.front().layout),
                      books.scorer, advising);
}

Decision answer_single(Books& books, const FilterCall& call, Time now) {
  const PodNeeds& pod = call.pod;
  Member& member = books.roster.at(pod.uid);
  if (Promise* promise = books.ledger.find(pod.uid);
      promise != nullptr && promise->stage == Promise::Stage::kPlanned &&
      std::holds_alternative<Held>(member.gang->phase) && !leaves_choice_open(books, pod) &&
      has(call.offered, promise->node) && !promise->node->closing) {
    books.cancel_wakes(pod.uid);
    return hold(books, pod.uid, *promise->node, now);
  }
  const bool was_counted = books.ledger.find(pod.uid) != nullptr;
  begin_again(books, pod.uid, now);
  // Its rules changed while it was held, and it now belongs to a gang that has yet to be formed.
  if (member.gang == nullptr) return refused(Refusal::kNotPlannedYet);
  books.scorer.refresh(now);
  Decision decision;
  // Another node is tried first where a Binding was refused.
  if (const NodeIds& barred = member.setbacks.refused; !barred.empty()) {
    Nodes others = call.offered;
    std::erase_if(others, [&](const NodeState* node) {
      return node != nullptr && std::ranges::binary_search(barred, node->id);
    });
    decision = decide_in_turn(books, *member.gang, others, now);
  }
  if (decision.nodes.empty()) decision = decide_in_turn(books, *member.gang, call.offered, now);
  if (decision.nodes.empty()) books.roster.make_due(*member.gang);
  if (decision.nodes.size() != 1) return decision;
  const NodeState* better = better_node(books, call, *decision.nodes.front(), now);
  if (better != nullptr) decision.nodes = {better};
  if (!was_counted) note_backfill(books, *member.gang, decision.nodes, now);
  if (better == nullptr) return hold(books, pod.uid, *decision.nodes.front(), now);
  grant(books, *member.gang, {pod.uid}, decision.nodes, now);
  return refused(Refusal::kBetterNode);
}

void begin_again(Books& books, const std::string& uid, Time now) {
  const Promise* promise = books.ledger.find(uid);
  if (promise == nullptr || promise->is_pinned(now)) return;
  release_member(books, uid, "kube-scheduler has begun again with this pod", Ending::kBroken, now);
  books.cancel_wakes(uid);
}

void wake_singles(Books& books, const Cluster::Changes& changes) {
  for (const Gang* gang : books.roster.line()) {
    if (!gang->is_single() || std::get<Waiting>(gang->phase).failure) continue;
    const std::string& uid = gang->members.front();
    const Member& member = books.roster.at(uid);
    if (!member.asleep && changes.unnominated_nodes.empty()) continue;
    const PodNeeds& pod = books.pending(uid);
    if (!pod.bad_rule.empty() || pod.group.gang || is_queued(books, uid)) continue;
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
