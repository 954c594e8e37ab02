#include "placement/reporting/gpu_report.h"
#include "placement/reporting/notices.h"
#include "placement/reporting/pod_report.h"
#include "placement/reporting/queue_report.h"
#include "placement/reporting/tenant_report.h"
#include "placement/scheduler.h"

namespace rayberth {
namespace {

// Whether gangs fit with no regard to reservations. Each shape is planned once.
class Trials {
 public:
  // True, too, of those that the ration leaves untried.
  bool fits(const Snapshot& view, const Gang& gang, Ration& ration) {
    const GangShape shape = gang.shape.sets.empty() ? shape_of(gang.spec, view.cluster) : gang.shape;
    if (const auto found = known_.find(shape); found != known_.end()) return found->second;
    if (ration.is_spent()) return true;
    ration.charge(std::ssize(view.cluster.nodes()));
    Proposal proposal = propose(view, gang);
    return known_[shape] = !plan_gang(proposal.needs, proposal.draft, nullptr).empty();
  }

 private:
  std::unordered_map<GangShape, bool, GangShape::Hash> known_;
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
  sort(now);
  scorer_.refresh(now);
  Ration ration;
  turns_.ration(&ration);
  for (Reservation& one : noted_vacancies(cluster_, now)) reservations_.put(std::move(one), now);

  // The gangs that lack room fail before any other is granted, as they did long ago for a leader. So their
  // reservations stand when the rest are planned. Where a leader has left its notes, so did those that have
  // waited and fit now. Single pods that kube-scheduler has yet to try take their turns.
  const bool has_a_leader = std::ranges::any_of(
      queue_.pods(), [&](const auto& pod) { return !cluster_.pending(pod.first).reserved.empty(); });
  Trials trials;
  for (const Gang* gang : waiting()) {
    const std::string& first = gang->members.front();
    if (gang->is_single() && !waits_for_others(cluster_.pending(first))) {
      queue_.note_told(first, Refusal::kNotPlannedYet);
      queue_.activate(*gang);
    }
    // A leader has found out as much by trying.
    for (const std::string& uid : gang->members) {
      if (!gang->is_single() && cluster_.pending(uid).progress.verdict == SchedulerVerdict::kRuledOut)
        queue_.verdicts(uid).probe = NodeVerdicts::Probe::kAsked;
    }
    const bool is_planned =
        gang->is_single() ? queue_.takes_turns(first) : std::holds_alternative<Waiting>(gang->phase);
    if (!is_planned || std::ranges::any_of(gang->members, is_nominated)) continue;
    if (!trials.fits(view_, *gang, ration)) {
      turns_.take(*gang, true, now);
    } else if (has_a_leader && !ration.is_short() &&
               now >= gang->key.since + config_.placement.queue.reserve_after) {
      turns_.assume_it_has_waited(*gang, now);
      ration.charge(std::ssize(cluster_.nodes()) + std::ssize(queue_.waiting()));
    }
    gang->searches.considered = gang->diagnosis() != nullptr;
  }
  for (int i = 0; i < kMostReviews && (i < 2 || reviewer_.has_news()); ++i) {
    reviewer_.hurry();
    do {
      rests_until_ = {};
      plan_queue(now);
    } while (queue_.first_active() != nullptr || !queue_.is_formed() || owes_review_);
  }
  // The single pods that take no turn are answered as filter would. The reason is then kNone if there is a
  // node.
  for (const Gang* gang : waiting()) {
    const PodNeeds& pod = cluster_.pending(gang->members.front());
    if (!gang->is_single() || queue_.takes_turns(pod.uid) || waits_for_others(pod) || ration.is_spent())
      continue;
    ration.charge(std::ssize(cluster_.nodes()));
    queue_.note_reason(*gang, filter_.answer_single({pod, schedulable_nodes(pod, cluster_)}, now).reason,
                       now);
  }
  turns_.ration(nullptr);
  effects_.clear();
}

Report Scheduler::report(const Knowledge& known, Time now) {
  forecast(now);
  Report report{report_queue(view_, known, now)};
  report.notices = report_notices(now);
  for (const QueuedJob& job : report.queue) {
    if (auto notice = notice_on_deadline(job)) report.notices.push_back(std::move(*notice));
  }
  if (known.tells_room) {
    report.gpus = report_gpus(view_, now);
    report.tenants = report_tenants(view_, now);
  }
  for (const auto& [uid, pod] : cluster_.pods()) {
    if (pod.pending && !pod.deleting && !queue_.serves(*pod.pending) && cluster_.gpus_in(pod.request()) > 0)
      ++report.pods_of_other_schedulers;
  }
  set_leading(false, now);
  return report;
}

std::vector<JobNotice> Scheduler::report_notices(Time now) const {
  return notices_on_jobs(cluster_, now);
}

bool Scheduler::seems_unattended(const Knowledge& known, Time now) const {
  return rayberth::seems_unattended(cluster_, known, now);
}

PodReport Scheduler::report_on_pod(const std::string& uid, const Knowledge& known, Time now) {
  review_health(now);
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
  // Until its helper runs, nor does the job.
  for (const std::string& id : pending.empty() ? ids : Strings()) {
    for (const PodEntry* helper : cluster_.helpers_of(*cluster_.workload(id))) {
      if (helper->second.pending && !helper->second.deleting) pending.push_back(helper->first);
    }
  }
  WorkloadsReport report{nodes.size(), pending.size()};
  std::ranges::unique_copy(nodes, std::back_inserter(report.nodes));
  if (pending.empty()) return report;
  forecast(now);
  const std::string& uid = most_telling(view_, pending);
  // Another scheduler sees neither assumed pods nor reservations.
  if (!queue_.serves(cluster_.pending(uid))) set_leading(false, now);
  report.most_telling = report_pod(view_, known, uid, now);
  set_leading(false, now);
  return report;
}

Stats Scheduler::stats(Time now) const {
  Stats stats{.leading = leading_,
              .assumed_pods = cluster_.assumed_pods().size(),
              .open_holds = binder_.open_holds(),
              .binding = binder_.counts(),
              .evictions = evictor_.evictions().counts(),
              .withheld_evictions = evictor_.evictions().withheld_counts(),
              .requeues = requeues_.count(),
              .backfills = reservations_.backfills(),
              .intrusions = intrusions_};
  count_queue(view_, nominator_, now, stats);
  return stats;
}

}  // namespace rayberth
