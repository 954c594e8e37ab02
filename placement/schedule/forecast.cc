#include "placement/schedule/forecast.h"

#include "placement/schedule/proposal.h"
#include "placement/schedule/singles.h"

namespace rayberth {
namespace {

// Whether gangs fit with no regard to reservations. Each shape is planned once.
class Trials {
 public:
  bool fits(const Books& books, const Gang& gang) {
    const GangShape shape = gang.shape.sets.empty() ? shape_of(gang.lineup, books.cluster) : gang.shape;
    auto& alike = known_[{shape.hardware, shape.scope}];
    const auto found = std::ranges::find(alike, shape, &Outcome::first);
    if (found != alike.end()) return found->second;
    Proposal proposal = propose(books, gang);
    return alike.emplace_back(shape, !plan_gang(proposal.needs, proposal.draft, nullptr).empty()).second;
  }

 private:
  using Outcome = std::pair<GangShape, bool>;

  std::map<std::pair<size_t, std::string>, std::vector<Outcome>> known_;
};

// Granting a gang takes it out of the line itself.
std::vector<Gang*> copy_of_the_line(const Books& books) {
  return {books.roster.line().begin(), books.roster.line().end()};
}

}  // namespace

bool waits_for_others(const PodNeeds& pod) {
  return pod.has_other_gates || is_for_other_obstacle(pod.progress.refusal);
}

void recall_the_line(Books& books, Queue& queue, Time now) {
  const auto is_nominated = [&](const std::string& uid) {
    return !books.pending(uid).progress.nominated_node.empty();
  };
  Trials trials;
  for (Gang* gang : copy_of_the_line(books)) {
    const std::string& first = gang->members.front();
    if (gang->is_single() && !waits_for_others(books.pending(first))) {
      books.roster.at(first).told = Refusal::kNotPlannedYet;
      books.roster.make_due(*gang);
    }
    const bool is_planned =
        gang->is_single() ? is_queued(books, first) : std::holds_alternative<Waiting>(gang->phase);
    if (!is_planned || std::ranges::any_of(gang->members, is_nominated) || trials.fits(books, *gang))
      continue;
    queue.judge(*gang, now);
    gang->considered = true;
  }
}

void answer_the_rest(Books& books, Time now) {
  for (Gang* gang : copy_of_the_line(books)) {
    const PodNeeds& pod = books.pending(gang->members.front());
    if (!gang->is_single() || is_queued(books, pod.uid) || waits_for_others(pod)) continue;
    const Nodes offered = schedulable_nodes(pod, books.cluster);
    gang->reason = answer_single(books, {pod, offered}, now).reason;
  }
}

}  // namespace rayberth
