#include "status/queue_report.h"

#include "placement/schedule/backfill.h"
#include "placement/schedule/forecast.h"
#include "placement/schedule/singles.h"
#include "status/blockers.h"
#include "status/needs.h"
#include "status/shortfall.h"

namespace rayberth {
namespace {

using Pods = NeedsWriter::Pods;

// In nodes and pods looked at. A cluster of a hundred nodes never comes near it.
constexpr int64_t kBudget = 2'000'000;
constexpr int64_t kBudgetForOneJob = 20 * kBudget;

struct Why {
  std::string_view reason;
  std::string message;
};

bool lacks_room(const Gang& gang) {
  const Refusal refusal = gang.reason.refusal;
  return !gang.is_granted() && refusal != Refusal::kNone && refusal != Refusal::kNoTopologyKey &&
         (is_about_nodes(refusal) || is_from_the_planner(refusal));
}

// The planner speaks of gangs.
Why why_single(Refusal refusal) {
  if (refusal == Refusal::kBehindReservation || refusal == Refusal::kKeptForGang)
    return {name_of(Refusal::kKeptForGang), "the only room for it is reserved for a job that is waiting"};
  if (refusal == Refusal::kLargerThanAnyDomain)
    return {name_of(refusal), "no node could take it, even if empty"};
  return {name_of(Refusal::kNoRoom), "no node has room for it"};
}

Json encode_miss(const Miss& miss) {
  Strings nodes;
  const Level level = miss.layout.required();
  for (const Opening& opening : miss.openings) {
    const bool is_inside =
        level.empty() || (!miss.domain.empty() && domain_of(*opening.node, level) == miss.domain);
    if (is_inside && !miss.only_together) nodes.push_back(opening.node->node.name);
  }
  return Json::Object{{"message", miss.text()}, {"level", miss.layout.rules.required_topology},
                      {"path", miss.domain},    {"fits", miss.room},
                      {"needs", miss.needed},   {"nodes", nodes}};
}

class QueueWriter {
 public:
  QueueWriter(const Inventory& inventory, Time now, int64_t budget)
      : inventory_(&inventory),
        books_(&inventory.books()),
        now_(now),
        budget_(budget),
        tallies_(tally_gpus(*books_, now)),
        needs_(books_->cluster),
        outlook_(*books_, now, budget) {}

  // Call one of these two for each gang, in order.
  void pass_over(const Gang& gang) {
    if (is_played_forward(gang)) outlook_.prospect_of(gang);
  }

  Json write(const Gang& gang, size_t position) {
    Pods pods;
    for (const std::string& uid : gang.members) pods.push_back(&books_->pending(uid));
    Json job = describe(gang.lineup.key, position, pods);
    job.edit("limitSeconds") = gang.limit.is_declared() ? Json(gang.limit.declared.count()) : Json();
    if (!can_be_judged(gang)) return conclude(std::move(job), "waiting", hearsay_on(pods));
    const std::string_view state = state_of(*books_, gang);
    job.edit("nodes") = nodes_of(gang);
    if (state == "starting") {
      job.edit("startsBy") = format_timestamp(now_);
      return conclude(std::move(job), state, {name_of(Refusal::kNone), "it has room, and starts now"});
    }
    if (lacks_room(gang)) add_obstacles(gang, job);
    return conclude(std::move(job), state, why(gang));
  }

  // For pods of one RayCluster, or for one other pod.
  Json write_gated(const Pods& pods) {
    const PodNeeds& first = *pods.front();
    return conclude(
        describe((first.workload_id.empty() ? first.uid : first.workload_id) + " gated", Json(), pods),
        "gated",
        {"gated", "held back by the scheduling gate " + join(inventory_->gates_of(first.uid), ", ")});
  }

 private:
  // An obstacle in the gang itself shows from its own namespace.
  bool can_be_judged(const Gang& gang) const {
    if (gang.reason.refusal == Refusal::kNoWorkload) return inventory_->has_all("RayCluster");
    return inventory_->tells_room() || std::holds_alternative<Gathering>(gang.phase);
  }

  bool is_played_forward(const Gang& gang) const {
    return inventory_->tells_room() && lacks_room(gang) &&
           gang.reason.refusal != Refusal::kLargerThanAnyDomain;
  }

  Json describe(const std::string& id, Json position, const Pods& pods) {
    const PodNeeds& first = *pods.front();
    int64_t gpus = 0;
    int32_t priority = INT32_MIN;
    Time since = now_;
    bool is_one_group = !first.workload_id.empty();
    for (const PodNeeds* pod : pods) {
      gpus += books_->cluster.gpus_in(pod->request);
      priority = std::max(priority, pod->scheduling.priority);
      if (pod->progress.created != Time()) since = std::min(since, pod->progress.created);
      is_one_group &= pod->group_name == first.group_name && pod->is_leader == first.is_leader;
    }
    Json::Object job = encode_name(inventory_->name_of(*books_->cluster.pod(first.uid)));
    job.insert(job.begin(), {"position", std::move(position)});
    job.insert(job.end(), {{"group", is_one_group ? first.group_name : ""},
                           {"pod", first.name},
                           {"id", id},
                           {"state", ""},
                           {"reason", ""},
                           {"message", ""},
                           {"priority", priority},
                           {"waitedSeconds", std::chrono::floor<std::chrono::seconds>(now_ - since).count()},
                           {"limitSeconds", {}},
                           {"pods", pods.size()},
                           {"gpus", gpus},
                           {"needs", needs_.text_of(pods)},
                           {"models", needs_.models_of(pods)},
                           {"nodes", Json::Array()},
                           {"startsBy", {}},
                           {"blockedBy", Json::Array()},
                           {"skipped", false},
                           {"nearestMiss", {}},
                           {"idleGpus", Json::Array()}});
    return job;
  }

  static Json conclude(Json job, std::string_view state, const Why& why) {
    job.edit("state") = state;
    job.edit("reason") = why.reason;
    job.edit("message") = why.message;
    return job;
  }

  Why hearsay_on(const Pods& pods) const {
    for (const PodNeeds* pod : pods) {
      if (const std::string word = inventory_->last_word_on(*pod); !word.empty())
        return {"unknown", "its scheduler last said: " + word};
    }
    return {"unknown", "too little of the cluster can be read to say why"};
  }

  Why why(const Gang& gang) const {
    const PodNeeds& pod = books_->pending(gang.members.front());
    if (gang.is_single() && !is_queued(*books_, pod.uid) && waits_for_others(pod))
      return {name_of(Refusal::kRuledOut), "kube-scheduler rules out every node: " + pod.progress.refusal};
    if (gang.is_single() && lacks_room(gang)) return why_single(gang.reason.refusal);
    return {name_of(gang.reason.refusal), gang.reason.text()};
  }

  // Where it starts, or what it reserves or evicts on.
  Strings nodes_of(const Gang& gang) const {
    std::set<std::string> names;
    for (const std::string& uid : gang.members) {
      if (const Promise* promise = books_->ledger.find(uid)) names.insert(promise->node->node.name);
    }
    for (const Reservation& reservation : books_->reservations) {
      if (gang.is_granted() || !has(gang.members, reservation.member)) continue;
      for (const Claim& claim : reservation.claims) names.insert(claim.node_name);
    }
    return {names.begin(), names.end()};
  }

  // Gangs that share a failure, and respect the same reservations, fall short alike.
  const Shortfall* shortfall(const Gang& gang) {
    const Failure* failure = std::get<Waiting>(gang.phase).failure.get();
    const std::pair<const void*, uint32_t> key(failure == nullptr ? static_cast<const void*>(&gang) : failure,
                                               reservations_against(*books_, gang, now_));
    if (const auto found = shortfalls_.find(key); found != shortfalls_.end()) return &found->second;
    budget_ -= std::ssize(tallies_);
    if (budget_ < 0) return nullptr;
    return &(shortfalls_[key] = shortfall_of(*books_, gang, tallies_, now_));
  }

  void add_obstacles(const Gang& gang, Json& job) {
    std::optional<Prospect> foreseen = is_played_forward(gang) ? outlook_.prospect_of(gang) : Prospect();
    job.edit("skipped") = !foreseen;
    Prospect prospect = std::move(foreseen).value_or(Prospect());
    if (const Shortfall* found = shortfall(gang)) {
      if (!gang.is_single()) job.edit("nearestMiss") = encode_miss(found->miss);
      for (const auto& [reason, message, gpus] : found->idle) {
        job.edit("idleGpus")
            .edit_items()
            .emplace_back(Json::Object{{"gpus", gpus}, {"reason", reason}, {"message", message}});
      }
      // It may start sooner elsewhere, but these are why it has not started yet.
      const Refusal refusal = gang.reason.refusal;
      if (refusal == Refusal::kBehindReservation || refusal == Refusal::kKeptForGang) {
        for (const Reservation* reservation : found->kept_by) outlook_.add_claims(*reservation, prospect);
      }
    }
    job.edit("blockedBy") = encode_blockers(*inventory_, prospect.in_the_way);
    if (prospect.starts_by) job.edit("startsBy") = format_timestamp(*prospect.starts_by);
  }

  const Inventory* inventory_;
  const Books* books_;
  Time now_;
  int64_t budget_;
  GpuTallies tallies_;
  NeedsWriter needs_;
  Outlook outlook_;
  std::map<std::pair<const void*, uint32_t>, Shortfall> shortfalls_;
};

// Our pods that wait behind others' gates, by RayCluster, the oldest first.
std::vector<Pods> gated_jobs(const Books& books) {
  std::map<std::string_view, Pods> by_job;
  for (const auto& [uid, member] : books.roster.members()) {
    const PodNeeds& pod = books.pending(uid);
    if (pod.has_other_gates) by_job[pod.workload_id.empty() ? pod.uid : pod.workload_id].push_back(&pod);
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

std::vector<const Gang*> gangs_in_order(const Books& books) {
  std::vector<const Gang*> gangs;
  std::ranges::merge(books.roster.granted(), books.roster.line(), std::back_inserter(gangs),
                     Roster::Earlier());
  std::erase_if(gangs,
                [&](const Gang* gang) { return books.pending(gang->members.front()).has_other_gates; });
  return gangs;
}

Json::Array report_queue(const Inventory& inventory, Time now) {
  QueueWriter writer(inventory, now, kBudget);
  Json::Array queue;
  for (const Gang* gang : gangs_in_order(inventory.books()))
    queue.push_back(writer.write(*gang, queue.size() + 1));
  for (const Pods& pods : gated_jobs(inventory.books())) queue.push_back(writer.write_gated(pods));
  return queue;
}

Json report_job(const Inventory& inventory, const std::string& uid, Time now) {
  const Books& books = inventory.books();
  QueueWriter writer(inventory, now, kBudgetForOneJob);
  for (const Pods& pods : gated_jobs(books)) {
    if (has(pods, &books.pending(uid))) return writer.write_gated(pods);
  }
  const std::vector<const Gang*> gangs = gangs_in_order(books);
  const auto own = std::ranges::find(gangs, books.roster.gang_of(uid));
  if (own == gangs.end()) return {};
  for (auto ahead = gangs.begin(); ahead != own; ++ahead) writer.pass_over(**ahead);
  return writer.write(**own, own - gangs.begin() + 1);
}

}  // namespace rayberth
