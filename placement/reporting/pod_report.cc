#include "placement/reporting/pod_report.h"

#include "placement/reporting/explanation.h"
#include "placement/reporting/jobs.h"
#include "placement/reporting/notices.h"
#include "placement/reporting/queue_report.h"

namespace rayberth {
namespace {

Strings notes_on(const Snapshot& view, const PodNeeds& needs, bool lacks_room) {
  Strings notes;
  const Strings& gates = needs.other_gates;
  if (!gates.empty())
    notes.push_back("No scheduler looks at it until these gates are removed: " + join(gates, ", "));
  if (needs.has_our_gate)
    notes.push_back(
        fmt::format("The gate {} keeps it out of kube-scheduler until its gang has room or is near the front "
                    "of the queue",
                    kGate));
  if (!view.queue.serves(needs)) {
    notes.push_back(
        fmt::format("Its scheduler is {}, which may not call rayberth",
                    quote(needs.scheduler_name.empty() ? "default-scheduler" : needs.scheduler_name)));
  }
  if (needs.scheduling.has_claims)
    notes.emplace_back("It has a device claim that rayberth cannot count, and leaves to kube-scheduler");
  if (needs.scheduling.is_choosy)
    notes.emplace_back(
        "Only kube-scheduler can judge one of its device claims, so rayberth evicts nobody for it");
  if (lacks_room && !is_ganged(needs, view.cluster) && !needs.scheduling.never_preempts &&
      needs.scheduling.priority > view.cluster.lowest_priority())
    notes.emplace_back("It may start sooner, if kube-scheduler can preempt pods of lower priority for it");
  if (!needs.progress.refusal.empty()) notes.push_back("Its scheduler last said: " + needs.progress.refusal);
  return notes;
}

}  // namespace

PodReport report_pod(const Snapshot& view, const Knowledge& known, const std::string& uid, Time now) {
  const PodNeeds& pod = view.cluster.pending(uid);
  PodReport report{name_of(view.cluster.entry(uid), view.cluster), pod.name};
  if (view.queue.serves(pod)) report.job = report_job(view, known, uid, now);
  if (report.job) report.deadline = notice_on_deadline(*report.job);
  report.queue_length = gangs_in_order(view).size();
  if (known.tells_room && (!report.job || report.job->reason != "unknown"))
    report.explanation = explain_pod(view, pod, now);
  report.notes = notes_on(view, pod, report.explanation && report.explanation->node.empty());
  return report;
}

const std::string& most_telling(const Snapshot& view, const Strings& uids) {
  return *std::ranges::min_element(uids, {}, [&](const std::string& uid) {
    const PodNeeds* pod = &view.cluster.pending(uid);
    const Gang* gang = view.queue.gang_of(pod->uid);
    const Refusal refusal = gang == nullptr ? Refusal::kMembersMissing : gang->reason.refusal;
    const bool starts = gang != nullptr && (gang->is_granted() || refusal == Refusal::kNone);
    const bool follows = refusal == Refusal::kLeaderNotBound || refusal == Refusal::kFirstGangNotBound;
    return std::tuple(!starts && follows, starts, gang == nullptr, gang == nullptr ? QueueKey() : gang->key,
                      pod->is_leader, std::string_view(pod->name));
  });
}

}  // namespace rayberth
