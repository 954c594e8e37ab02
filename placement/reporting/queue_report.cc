#include "placement/reporting/queue_report.h"

#include "placement/actions/proposal.h"
#include "placement/actions/words.h"
#include "placement/reporting/jobs.h"
#include "placement/reporting/needs.h"
#include "placement/reporting/outlook.h"
#include "placement/reporting/shortfall.h"

namespace rayberth {
namespace {

using Pods = NeedsWriter::Pods;

// In nodes and pods looked at. A cluster of a hundred nodes never comes near it.
constexpr int64_t kBudget = 8'000'000;
constexpr int64_t kBudgetForOneJob = 5 * kBudget;

struct Why {
  std::string_view reason;
  std::string message;
};

bool lacks_room(const Gang& gang) {
  const Refusal refusal = gang.reason.refusal;
  return !gang.is_granted() && refusal != Refusal::kNone && refusal != Refusal::kNoTopologyKey &&
         (is_about_nodes(refusal) || is_from_the_planner(refusal));
}

// By the limits of those in its way, as far as they have any.
bool misses_deadline(const QueuedJob& job) {
  if (!job.deadline) return false;
  if (job.starts_by) return *job.starts_by > *job.deadline;
  return std::ranges::any_of(job.blocked_by, [&](const Blocker& one) {
    return one.ending.by == "never" || one.ending.time > job.deadline;
  });
}

NearestMiss describe_miss(const Miss& miss) {
  Strings nodes;
  const Level level = miss.layout.required();
  for (const Opening& opening : miss.openings) {
    const bool is_inside =
        level.empty() || (!miss.domain.empty() && domain_of(*opening.node, level) == miss.domain);
    if (is_inside && !miss.only_together) nodes.push_back(opening.node->node.name);
  }
  return {miss.text(), miss.layout.rules.required_topology, miss.domain, miss.room, miss.needed, nodes};
}

class QueueWriter {
 public:
  QueueWriter(const Snapshot& view, const Knowledge& known, Time now, int64_t budget)
      : view_(&view),
        known_(&known),
        now_(now),
        budget_(budget),
        tallies_(tally_gpus(view, now)),
        needs_(view.cluster),
        outlook_(view, now, budget) {}

  // Call one of these two for each gang, in order.
  void pass_over(const Gang& gang) {
    is_behind_for_usage(gang);
    if (is_played_forward(gang)) outlook_.prospect_of(gang);
  }

  QueuedJob write(const Gang& gang, size_t position) {
    Pods pods;
    for (const std::string& uid : gang.members) pods.push_back(&view_->cluster.pending(uid));
    const bool is_judged = can_be_judged(gang);
    QueuedJob job = describe(gang.spec.key, pods, is_judged ? outlook_.state_of(gang) : "waiting",
                             is_judged ? why(gang) : last_word_on(pods));
    job.position = position;
    job.limit = gang.limit.declared;
    job.expected_runtime = gang.guess.value_or(Guess()).mean;
    const bool is_behind = is_behind_for_usage(gang);
    job.waited = std::chrono::floor<std::chrono::seconds>(now_ - gang.key.since);
    if (const Time deadline = view_->queue.job_of(gang).last_chance();
        deadline > now_ && deadline != Time::max())
      job.deadline = deadline;
    if (!is_judged) return job;
    job.nodes = nodes_of(gang);
    if (job.state == "starting") job.starts_by = now_;
    job.skipped = job.reason == name_of(Refusal::kNotPlannedYet);
    if (!lacks_room(gang)) return job;
    add_obstacles(gang, job);
    if (gang.reason.refusal == Refusal::kLargerThanAnyDomain) add_cordons(gang, job);
    job.is_behind_for_usage = is_behind;
    job.misses_deadline = misses_deadline(job);
    job.would_evict = outlook_.victims(gang.searches.withheld);
    return job;
  }

  // For pods of one workload, or for one other pod.
  QueuedJob write_gated(const Pods& pods) {
    const PodNeeds& first = *pods.front();
    QueuedJob job = describe(id_of(view_->cluster.entry(first.uid), view_->cluster) + " gated", pods, "gated",
                             {"gated", "held back by the scheduling gate " + join(first.other_gates, ", ")});
    Strings uids;
    for (const PodNeeds* pod : pods) uids.push_back(pod->uid);
    job.limit = limit_of(uids, view_->cluster).declared;
    return job;
  }

 private:
  // An obstacle in the gang itself shows from its own namespace.
  bool can_be_judged(const Gang& gang) const {
    if (gang.reason.refusal == Refusal::kNoWorkload) return known_->has_all_workloads;
    return known_->tells_room || std::holds_alternative<Gathering>(gang.phase);
  }

  // For each gang, in order.
  bool is_behind_for_usage(const Gang& gang) {
    if (gang.key.precedence != Precedence::kNone || gang.key.has_ended || gang.gpus == 0 ||
        !(gang.is_granted() || lacks_room(gang)))
      return false;
    const double own = gang.plain_urgency(now_);
    double& least_ahead = least_urgency_.try_emplace(gang.key.priority, own).first->second;
    const bool is_behind = gang.factor < 1 && least_ahead < own;
    least_ahead = std::min(least_ahead, own);
    return is_behind;
  }

  bool is_played_forward(const Gang& gang) const {
    return known_->tells_room && lacks_room(gang) && gang.reason.refusal != Refusal::kLargerThanAnyDomain;
  }

  QueuedJob describe(std::string id, const Pods& pods, std::string_view state, Why why) {
    const PodNeeds& first = *pods.front();
    QueuedJob job{.name = name_of(view_->cluster.entry(first.uid), view_->cluster),
                  .group = first.workload_id.empty() ? "" : first.group_name,
                  .pod = first.name,
                  .id = std::move(id),
                  .state = state,
                  .reason = why.reason,
                  .message = std::move(why.message),
                  .pods = pods.size(),
                  .needs = needs_.text_of(pods),
                  .models = needs_.models_of(pods)};
    job.tenant = view_->cluster.tenants().of(first.namespace_name);
    for (const PodNeeds* pod : pods) {
      job.gpus += view_->cluster.gpus_in(pod->request);
      job.priority = std::max(job.priority, pod->scheduling.priority);
      if (pod->progress.created != Time())
        job.waited =
            std::max(job.waited, std::chrono::floor<std::chrono::seconds>(now_ - pod->progress.created));
      if (pod->set_name() != first.set_name()) job.group.clear();
    }
    return job;
  }

  Why last_word_on(const Pods& pods) const {
    for (const PodNeeds* pod : pods) {
      for (const std::string& word : {known_->last_event(pod->uid), pod->progress.refusal}) {
        if (!word.empty()) return {"unknown", "its scheduler last said: " + word};
      }
    }
    return {"unknown", "too little of the cluster can be read to say why"};
  }

  Why why(const Gang& gang) const {
    const PodNeeds& pod = view_->cluster.pending(gang.members.front());
    if (outlook_.state_of(gang) == "starting")
      return {name_of(Refusal::kNone), "it has room, and starts now"};
    if (gang.is_single() && !view_->queue.takes_turns(pod.uid) && waits_for_others(pod))
      return {name_of(Refusal::kRuledOut), "kube-scheduler rules out every node: " + pod.progress.refusal};
    if (gang.is_single() && lacks_room(gang)) {
      const auto [refusal, text] = why_single_waits(gang.reason);
      return {name_of(refusal), text};
    }
    return {name_of(gang.reason.refusal), gang.reason.text()};
  }

  // Where it starts, or what it reserves or evicts on.
  Strings nodes_of(const Gang& gang) const {
    std::set<std::string> names;
    for (const std::string& uid : gang.members) {
      if (const AssumedPod* assumed = view_->cluster.assumed(uid)) names.insert(assumed->node->node.name);
    }
    if (const Reservation* own = gang.is_granted() ? nullptr : view_->reservations.of(gang)) {
      for (const ReservedRoom& room : own->rooms) names.insert(room.node_name);
      // The leader keeps to the pods that it has begun to wait for, though fewer of its nodes would do.
      Strings noted = split(view_->cluster.pending(own->member).reserved, ' ');
      std::erase_if(noted, [&](const std::string& name) { return view_->cluster.node(name) == nullptr; });
      if (!own->evicts() &&
          std::ranges::all_of(names, [&](const std::string& name) { return has(noted, name); }))
        return noted;
    }
    return {names.begin(), names.end()};
  }

  // Gangs that share a diagnosis, and respect the same reservations, fall short alike.
  const Shortfall* shortfall(const Gang& gang) {
    const std::pair key(gang.diagnosis() == nullptr ? static_cast<const void*>(&gang) : gang.diagnosis(),
                        view_->reservations.against(gang, now_));
    if (const auto found = shortfalls_.find(key); found != shortfalls_.end()) return &found->second;
    budget_ -= std::ssize(tallies_);
    return budget_ < 0 ? nullptr : &(shortfalls_[key] = shortfall_of(*view_, gang, tallies_, now_));
  }

  // A job that would fit if no node were cordoned waits for those that it would use.
  void add_cordons(const Gang& gang, QueuedJob& job) {
    const Nodes& nodes = view_->cluster.nodes();
    budget_ -= std::ssize(nodes);
    if (budget_ < 0 ||
        std::ranges::none_of(nodes, [](const NodeState* node) { return node->node.unschedulable; }))
      return;
    GangRequest needs = propose(*view_, gang).needs;
    for (PodSetRequest& set : needs.sets) {
      auto pod = std::make_shared<PodShape>(*set.members.front().pod);
      pod->eligibility.tolerations.push_back({kCordonTaint, Toleration::Operator::kExists});
      for (PodRequest& member : set.members) member.pod = pod.get();
      needs.shapes.push_back(std::move(pod));
    }
    Draft emptied(view_->cluster, Draft::Base::kEmptied);
    std::set<std::string> names;
    for (const NodeState* node : plan_gang(needs, emptied, nullptr)) {
      if (node->node.unschedulable) names.insert(node->node.name);
    }
    if (names.empty()) return;
    job.reason = name_of(Refusal::kCordoned);
    job.message = names.size() == 1 ? fmt::format("it waits for node {}, which is cordoned", *names.begin())
                                    : fmt::format("it waits for {} cordoned nodes, such as {}", names.size(),
                                                  *names.begin());
  }

  void add_obstacles(const Gang& gang, QueuedJob& job) {
    std::optional<Prospect> foreseen = is_played_forward(gang) ? outlook_.prospect_of(gang) : Prospect();
    job.skipped = !foreseen;
    Prospect prospect = std::move(foreseen).value_or(Prospect());
    if (const Shortfall* found = shortfall(gang)) {
      if (!gang.is_single()) job.nearest_miss = describe_miss(found->miss);
      job.idle = found->idle;
      // It may start sooner elsewhere, but these are why it has not started yet.
      if (gang.reason.refusal == Refusal::kBehindReservation ||
          gang.reason.refusal == Refusal::kKeptForGang) {
        for (const Reservation* reservation : found->kept_by) outlook_.add_reserver(*reservation, prospect);
      }
    }
    job.blocked_by = outlook_.blockers(prospect.in_the_way);
    job.starts_by = prospect.starts_by;
    job.starts_around = prospect.starts_around;
  }

  const Snapshot* view_;
  const Knowledge* known_;
  Time now_;
  int64_t budget_;
  GpuTallies tallies_;
  NeedsWriter needs_;
  Outlook outlook_;
  std::map<int32_t, double> least_urgency_;  // By priority, of the gangs so far, and before their factors.
  std::map<std::pair<const void*, ReservationSet>, Shortfall> shortfalls_;
};

// Our pods that wait behind others' gates, by workload, the oldest first.
std::vector<Pods> gated_jobs(const Snapshot& view) {
  std::map<std::string_view, Pods> by_job;
  for (const auto& [uid, member] : view.queue.pods()) {
    const PodNeeds& pod = view.cluster.pending(uid);
    if (!pod.other_gates.empty()) by_job[pod.workload_id.empty() ? pod.uid : pod.workload_id].push_back(&pod);
  }
  std::vector<Pods> jobs;
  for (auto& [id, pods] : by_job) {
    std::ranges::sort(pods, {}, [](const PodNeeds* pod) { return std::tie(pod->group_name, pod->name); });
    jobs.push_back(std::move(pods));
  }
  std::ranges::stable_sort(jobs, {}, [](const Pods& pods) { return pods.front()->progress.created; });
  return jobs;
}

}  // namespace

std::vector<const Gang*> gangs_in_order(const Snapshot& view) {
  std::vector<const Gang*> gangs;
  std::ranges::merge(view.queue.granted(), view.queue.waiting(), std::back_inserter(gangs), Queue::Earlier());
  std::erase_if(gangs, [&](const Gang* gang) {
    return !view.cluster.pending(gang->members.front()).other_gates.empty();
  });
  return gangs;
}

std::vector<QueuedJob> report_queue(const Snapshot& view, const Knowledge& known, Time now) {
  QueueWriter writer(view, known, now, kBudget);
  std::vector<QueuedJob> queue;
  for (const Gang* gang : gangs_in_order(view)) queue.push_back(writer.write(*gang, queue.size() + 1));
  for (const Pods& pods : gated_jobs(view)) queue.push_back(writer.write_gated(pods));
  return queue;
}

std::optional<QueuedJob> report_job(const Snapshot& view, const Knowledge& known, const std::string& uid,
                                    Time now) {
  QueueWriter writer(view, known, now, kBudgetForOneJob);
  for (const Pods& pods : gated_jobs(view)) {
    if (has(pods, &view.cluster.pending(uid))) return writer.write_gated(pods);
  }
  const std::vector<const Gang*> gangs = gangs_in_order(view);
  const auto own = std::ranges::find(gangs, view.queue.gang_of(uid));
  if (own == gangs.end()) return {};
  for (auto ahead = gangs.begin(); ahead != own; ++ahead) writer.pass_over(**ahead);
  return writer.write(**own, own - gangs.begin() + 1);
}

}  // namespace rayberth
