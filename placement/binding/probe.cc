#include "placement/binding/probe.h"

#include <ranges>

#include "placement/binding/binder.h"
#include "placement/plan/affinity_check.h"

namespace rayberth {

using enum NodeVerdicts::Probe;

bool Probe::has_doubts(const Gang& gang) const {
  return std::ranges::any_of(gang.members, [&](const std::string& uid) {
    const NodeVerdicts& verdicts = queue_->at(uid).verdicts;
    return verdicts.probe != kNone || !verdicts.refused.empty();
  });
}

bool Probe::awaits_answers(const Gang& gang) const {
  return std::ranges::any_of(
      gang.members, [&](const std::string& uid) { return queue_->at(uid).verdicts.probe == kAsked; });
}

void Probe::ask(const Gang& gang, Time now) {
  Time& ask_again = queue_->edit<Waiting>(gang)->ask_again;
  const bool again = ask_again != Time() && now >= ask_again;
  int attempts = 0;
  for (const std::string& uid : gang.members) {
    attempts = std::max(attempts, queue_->backoff(uid).attempts += again ? 1 : 0);
    NodeVerdicts& verdicts = queue_->verdicts(uid);
    if (verdicts.probe == kDue || (again && (verdicts.probe == kAsked || !verdicts.unoffered.empty()))) {
      verdicts.probe = kAsked;
      verdicts.asked_about = ids_of(with_room_for(view_->cluster.pending(uid)));
      nominator_->wake(uid);
    }
  }
  if (now >= ask_again) ask_again = now + backoff_after(attempts, view_->cluster.settings().groups);
  queue_->remind(gang, ask_again);
}

std::optional<Plan> Probe::plan(const Gang& gang, Allocation& allocation, Time now) {
  ask(gang, now);
  if (awaits_answers(gang)) return std::nullopt;
  if (std::optional<Plan> found = allocation.plan_by_verdicts()) return found;
  // A refusal may have been a passing one. The backoff keeps us from finding out too often.
  for (const std::string& uid : gang.members) queue_->verdicts(uid).refused.clear();
  return allocation.plan_by_verdicts();
}

void Probe::postpone(const Gang& gang, Time now) {
  // We see few of the objects that could change kube-scheduler's mind, so it is asked again in the end.
  constexpr std::chrono::hours kFirstMemory(1);
  GangRequest needs;
  std::optional<AffinityCheck> affinity;
  const std::set<std::string> none;
  for (const std::string& uid : gang.members) {
    NodeVerdicts& verdicts = queue_->verdicts(uid);
    const auto probe = std::exchange(verdicts.probe, verdicts.probe == kNone ? kNone : kDue);
    const bool has_no_offer =
        probe == kAsked && is_schedulers_own(view_->cluster.pending(uid).progress.verdict);
    if (!has_no_offer && probe != kAnswered) continue;
    if (!affinity)
      affinity.emplace(needs = propose(*view_, gang).needs, std::vector<Newcomer>(), none, view_->cluster);
    const NodeIds& ruled_out = has_no_offer ? verdicts.asked_about : verdicts.unoffered;
    if (now >= verdicts.useless_until) verdicts.useless.clear();
    // What affinity explains is judged anew in each review.
    Nodes useless = view_->cluster.nodes();
    std::erase_if(useless, [&](const NodeState* node) {
      const auto allows = [&](size_t set) {
        return affinity->allows(set, *node, [](const PodEntry&) { return true; });
      };
      return !std::ranges::binary_search(verdicts.useless, node->id) &&
             !(std::ranges::binary_search(ruled_out, node->id) &&
               std::ranges::all_of(std::views::iota(size_t{0}, needs.sets.size()), allows));
    });
    verdicts.useless = ids_of(useless);
    if (now >= verdicts.useless_until)
      verdicts.useless_until = now + (kFirstMemory * (1 << std::min(verdicts.times_useless++, 4)));
    remembering_.insert(uid);
  }
}

void Probe::take(const NodeChanged& change) {
  const NodeState* node = view_->cluster.node(change.name);
  std::erase_if(remembering_, [&](const std::string& uid) { return queue_->find(uid) == nullptr; });
  for (const std::string& uid : remembering_) {
    const Gang* gang = queue_->gang_of(uid);
    if (node != nullptr && std::erase(queue_->verdicts(uid).useless, node->id) > 0 && gang != nullptr)
      gang->searches = {};
  }
}

Nodes Probe::with_room_for(const PodNeeds& pod) const {
  const Draft draft = draft_for(*view_, pod, {});
  Nodes nodes = view_->cluster.nodes();
  std::erase_if(nodes, [&](const NodeState* node) {
    return !fits(pod.request, draft.free(*node)) || !is_eligible(pod.eligibility, *node);
  });
  return nodes;
}

void Probe::note_offer(const FilterCall& call) {
  NodeVerdicts& verdicts = queue_->verdicts(call.pod.uid);
  if (verdicts.probe == kNone) return;
  const NodeIds offered = ids_of(call.offered);
  std::erase_if(verdicts.useless, [&](uint32_t id) { return std::ranges::binary_search(offered, id); });
  if (verdicts.probe < kAsked || !call.pod.progress.nominated_node.empty()) return;
  NodeIds unoffered;
  std::ranges::set_difference(ids_of(with_room_for(call.pod)), offered, std::back_inserter(unoffered));
  if (verdicts.probe == kAnswered && unoffered == verdicts.unoffered) return;
  verdicts.probe = kAnswered;
  verdicts.unoffered = std::move(unoffered);
  if (const Gang* gang = queue_->gang_of(call.pod.uid); gang != nullptr && !awaits_answers(*gang))
    queue_->activate(*gang);
}

std::string Probe::objection_to(const Gang& gang) const {
  for (const std::string& uid : gang.members) {
    const PodNeeds& pod = view_->cluster.pending(uid);
    if (queue_->at(uid).verdicts.probe == kAsked && is_schedulers_own(pod.progress.verdict))
      return fmt::format("of {} it says: {}", pod.name, pod.progress.refusal.substr(0, 500));
  }
  return "";
}

}  // namespace rayberth
