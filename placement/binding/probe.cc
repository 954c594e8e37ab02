#include "placement/binding/probe.h"

#include "placement/binding/binder.h"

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

void Probe::postpone(const Gang& gang) {
  for (const std::string& uid : gang.members) {
    if (auto& probe = queue_->verdicts(uid).probe; probe != kNone) probe = kDue;
  }
}

void Probe::note_offer(const FilterCall& call) {
  NodeVerdicts& verdicts = queue_->verdicts(call.pod.uid);
  if (verdicts.probe < kAsked || !call.pod.progress.nominated_node.empty()) return;
  const Draft draft = draft_for(*view_, call.pod, {});
  const NodeIds offered = ids_of(call.offered);
  Nodes missing;
  std::ranges::copy_if(view_->cluster.nodes(), std::back_inserter(missing), [&](const NodeState* node) {
    return !std::ranges::binary_search(offered, node->id) && fits(call.pod.request, draft.free(*node)) &&
           is_eligible(call.pod.eligibility, *node);
  });
  NodeIds unoffered = ids_of(missing);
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
