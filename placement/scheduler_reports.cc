#include "placement/reporting/gpu_report.h"
#include "placement/reporting/pod_report.h"
#include "placement/reporting/queue_report.h"
#include "placement/scheduler.h"

namespace rayberth {
namespace {

// Whether gangs fit with no regard to reservations. Each shape is planned once.
class Trials {
 public:
  bool fits(const Snapshot& view, const Gang& gang) {
    const GangShape shape = gang.shape.sets.empty() ? shape_of(gang.spec, view.cluster) : gang.shape;
    auto& alike = known_[{shape.hardware, shape.scope}];
    const auto found = std::ranges::find(alike, shape, &Outcome::first);
    if (found != alike.end()) return found->second;
    Proposal proposal = propose(view, gang);
    return alike.emplace_back(shape, !plan_gang(proposal.needs, proposal.draft, nullptr).empty()).second;
  }

 private:
  using Outcome = std::pair<GangShape, bool>;

  std::map<std::pair<size_t, std::string>, std::vector<Outcome>> known_;
};

}  // namespace

void Scheduler::forecast(Time now) {
  // A review can activate gangs, whose plans call for another.
  constexpr int kMostReviews = 8;
  // Granting a gang takes it out of those that wait.
  const auto waiting = [&] { return std::vector(queue_.waiting().begin(), queue_.waiting().end()); };
  const auto is_nominated = [&](const std::string& uid) {
    return !cluster_.pending(uid).progress.nominated_node.empty();
  };
  set_leading(false, now);
  set_leading(true, now);
  queue_.sort(now);

  // The gangs that lack room fail before any other is granted, as they did long ago for a leader. So their
  // reservations stand when the rest are planned. Single pods that kube-scheduler has yet to try take their
  // turns.
  Trials trials;
  for (const Gang* gang : waiting()) {
    const std::string& first = gang->members.front();
    if (gang->is_single() && !waits_for_others(cluster_.pending(first))) {
      queue_.note_told(first, Refusal::kNotPlannedYet);
      queue_.activate(*gang);
    }
    const bool is_planned =
        gang->is_single() ? queue_.takes_turns(first) : std::holds_alternative<Waiting>(gang->phase);
    if (!is_planned || std::ranges::any_of(gang->members, is_nominated) || trials.fits(view_, *gang))
      continue;
    turns_.take(*gang, now);
    gang->searches.considered = true;
  }
  for (int i = 0; i < kMostReviews && (i < 2 || reviewer_.has_news()); ++i) {
    reviewer_.hurry();
    do {
      rests_until_ = {};
      plan_queue(now);
    } while (queue_.first_active() != nullptr || !queue_.is_formed());
  }
  // The single pods that take no turn are answered as filter would. The reason is then kNone if there is a
  // node.
  for (const Gang* gang : waiting()) {
    const PodNeeds& pod = cluster_.pending(gang->members.front());
    if (!gang->is_single() || queue_.takes_turns(pod.uid) || waits_for_others(pod)) continue;
    queue_.note_reason(*gang, filter_.answer_single({pod, schedulable_nodes(pod, cluster_)}, now).reason,
                       now);
  }
  effects_.clear();
}

Report Scheduler::report(const Knowledge& known, Time now) {
  forecast(now);
  Report report{report_queue(view_, known, now)};
  if (known.tells_room) report.gpus = report_gpus(view_, now);
  for (const auto& [uid, pod] : cluster_.pods()) {
    if (pod.pending && !pod.deleting && !queue_.serves(*pod.pending) && cluster_.gpus_in(pod.request()) > 0)
      ++report.pods_of_other_schedulers;
  }
  set_leading(false, now);
  return report;
}

PodReport Scheduler::report_on_pod(const std::string& uid, const Knowledge& known, Time now) {
  // Another scheduler sees neither assumed pods nor reservations.
  if (queue_.serves(cluster_.pending(uid))) forecast(now);
  scorer_.refresh(now);
  PodReport report = report_pod(view_, known, uid, now);
  set_leading(false, now);
  return report;
}

WorkloadsReport Scheduler::report_on_workloads(const Strings& ids, const Knowledge& known, Time now) {
  Strings pending;
  std::multiset<std::string> nodes;
  for (const auto& [uid, pod] : cluster_.pods()) {
    if (pod.deleting || !has(ids, pod.traits->workload_id)) continue;
    if (pod.pending) pending.push_back(uid);
    if (!pod.pending) nodes.insert(pod.node->node.name);
  }
  WorkloadsReport report{nodes.size(), pending.size()};
  std::ranges::unique_copy(nodes, std::back_inserter(report.nodes));
  if (pending.empty()) return report;
  forecast(now);
  const std::string& uid = most_telling(view_, pending);
  set_leading(false, now);
  report.most_telling = report_on_pod(uid, known, now);
  return report;
}

Stats Scheduler::stats(Time now) const {
  Stats stats{.leading = leading_,
              .assumed_pods = cluster_.assumed_pods().size(),
              .open_holds = binder_.open_holds(),
              .binding = binder_.counts(),
              .evictions = evictor_.counts(),
              .backfills = turns_.backfills() + filter_.backfills(),
              .intrusions = intrusions_};
  count_queue(view_, nominator_, now, stats);
  return stats;
}

}  // namespace rayberth
