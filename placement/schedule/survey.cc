#include "placement/schedule/survey.h"

#include "placement/schedule/holds.h"

namespace rayberth {
namespace {

using Survey = Setbacks::Survey;

Nodes plan_with_bars(const Books& books, Proposal& proposal) {
  auto uid = proposal.uids.begin();
  for (PodSetRequest& set : proposal.needs.sets) {
    for (PodRequest& applicant : set.members) {
      const Setbacks& setbacks = books.roster.at(*uid++).setbacks;
      applicant.barred.clear();
      std::ranges::set_union(setbacks.refused, setbacks.unoffered, std::back_inserter(applicant.barred));
    }
  }
  return plan_gang(proposal.needs, proposal.draft, &books.scorer);
}

bool awaits_answers(const Books& books, const Gang& gang) {
  return std::ranges::any_of(gang.members, [&](const std::string& uid) {
    return books.roster.at(uid).setbacks.survey == Survey::kAsked;
  });
}

void ask(Books& books, Gang& gang, Time now) {
  Time& ask_again = std::get<Waiting>(gang.phase).ask_again;
  const bool again = ask_again != Time() && now >= ask_again;
  int count = 0;
  for (const std::string& uid : gang.members) {
    Setbacks& setbacks = books.roster.at(uid).setbacks;
    setbacks.count += again ? 1 : 0;
    count = std::max(count, setbacks.count);
    if (setbacks.survey == Survey::kDue ||
        (again && (setbacks.survey == Survey::kAsked || !setbacks.unoffered.empty()))) {
      setbacks.survey = Survey::kAsked;
      books.wake(uid);
    }
  }
  if (now >= ask_again) ask_again = now + pause_after(books, count);
  books.roster.remind(gang, ask_again);
}

}  // namespace

bool has_doubts(const Books& books, const Gang& gang) {
  return std::ranges::any_of(gang.members, [&](const std::string& uid) {
    const Setbacks& setbacks = books.roster.at(uid).setbacks;
    return setbacks.survey != Survey::kNone || !setbacks.refused.empty();
  });
}

Nodes plan_around_doubts(Books& books, Gang& gang, Proposal& proposal, Time now) {
  ask(books, gang, now);
  if (awaits_answers(books, gang)) return {};
  if (Nodes plan = plan_with_bars(books, proposal); !plan.empty()) return plan;
  // A refusal may have been a passing one. The cool-down keeps us from finding out too often.
  for (const std::string& uid : gang.members) books.roster.at(uid).setbacks.refused.clear();
  return plan_with_bars(books, proposal);
}

void postpone_survey(Books& books, const Gang& gang) {
  for (const std::string& uid : gang.members) {
    if (Survey& survey = books.roster.at(uid).setbacks.survey; survey != Survey::kNone) survey = Survey::kDue;
  }
}

void note_offer(Books& books, const FilterCall& call) {
  Member& member = books.roster.at(call.pod.uid);
  Setbacks& setbacks = member.setbacks;
  if (setbacks.survey < Survey::kAsked || !call.pod.progress.nominated_node.empty()) return;
  const Draft draft = draft_for(books, call.pod, {});
  const NodeIds offered = ids_of(call.offered);
  Nodes missing;
  std::ranges::copy_if(books.cluster.nodes(), std::back_inserter(missing), [&](const NodeState* node) {
    return !std::ranges::binary_search(offered, node->id) && fits(call.pod.request, draft.free(*node)) &&
           is_eligible(call.pod.eligibility, *node);
  });
  NodeIds unoffered = ids_of(missing);
  if (setbacks.survey == Survey::kAnswered && unoffered == setbacks.unoffered) return;
  setbacks.survey = Survey::kAnswered;
  setbacks.unoffered = std::move(unoffered);
  if (member.gang != nullptr && !awaits_answers(books, *member.gang)) books.roster.make_due(*member.gang);
}

std::string objection_of_kube_scheduler(const Books& books, const Gang& gang) {
  for (const std::string& uid : gang.members) {
    const PodNeeds& pod = books.pending(uid);
    if (books.roster.at(uid).setbacks.survey == Survey::kAsked && !pod.progress.refusal.empty() &&
        !pod.progress.refusal.contains(kMessagePrefix)) {
      return fmt::format("of {} it says: {}", pod.name, pod.progress.refusal.substr(0, 500));
    }
  }
  return "";
}

}  // namespace rayberth
