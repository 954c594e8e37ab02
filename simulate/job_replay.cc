// The Scheduler in virtual time, with a kube-scheduler, an API server and kubelets that take none.

#include "placement/reporting/queue_report.h"
#include "placement/scheduler.h"
#include "placement/workload/name_key.h"
#include "simulate/jobs.h"
#include "simulate/scenario.h"

namespace rayberth {
namespace {

constexpr const char* kRackKey = "rack";
// So many of the jobs that wait are asked about, as their users would with `explain`.
constexpr size_t kOneInSoMany = 8;
constexpr const char* kNoRoom = "Insufficient nvidia.com/gpu";

Time::duration span_of(double seconds) {
  return std::chrono::round<Time::duration>(std::chrono::duration<double>(seconds));
}
// The engine takes the epoch for no time at all.
Time time_of(double seconds) {
  return Time(std::chrono::days(1)) + span_of(seconds);
}
double seconds_in(Time::duration span) {
  return std::chrono::duration<double>(span).count();
}

Config for_replay(Config config) {
  config.labels.topology_levels = {kRackKey};
  config.placement.groups.max_size = kLargestGang;
  config.placement.mode = PlacementSettings::Mode::kDecide;
  return config;
}

class Replay {
 public:
  Replay(const TraceJobs& jobs, const Site& site, const Config& config)
      : jobs_(&jobs), site_(site), scheduler_(for_replay(config)), fates_(jobs.size()) {
    for (int64_t i = 0; i < site.nodes; ++i) {
      Node node = make_node(fmt::format("node-{:05}", i), 128'000, 1 << 20, kGpusPerNode, "");
      if (site.rack_size > 0) node.labels.emplace(kRackKey, std::to_string(i / site.rack_size));
      apply(NodeSeen{std::move(node)});
    }
    apply(Leading{true});
  }

  Result<Fates> run(const std::function<void(size_t)>& on_progress) {
    constexpr auto kPatience = std::chrono::days(30);
    for (size_t next = 0; next < jobs_->size() || !runs_.empty();) {
      const Time arrival = next < jobs_->size() ? time_of((*jobs_)[next].arrival) : Time::max();
      const Time end = ends_.empty() ? Time::max() : ends_.begin()->first;
      const Time question = to_ask_.empty() ? Time::max() : to_ask_.front().first;
      now_ = std::max(now_, std::min({arrival, end, question, scheduler_.next_deadline()}));
      if (arrival != Time::max() || end != Time::max()) busy_at_ = now_;
      if (now_ > busy_at_ + kPatience) return fail("{} jobs never start", runs_.size());
      while (!ends_.empty() && ends_.begin()->first <= now_) finish(ends_.begin()->second);
      if (arrival <= now_) {
        submit(next, (*jobs_)[next].limit);
        if (next % kOneInSoMany == 0 && !(*jobs_)[next].name.empty())
          to_ask_.emplace_back(now_ + std::chrono::minutes(2), serial_of_run_);
        on_progress(++next);
      }
      for (const Effect& effect : scheduler_.run(now_)) carry_out(effect);
      for (; !to_ask_.empty() && to_ask_.front().first <= now_; to_ask_.pop_front())
        ask_about(to_ask_.front().second);
    }
    return std::move(fates_);
  }

 private:
  // One attempt at a job.
  struct Run {
    size_t job = 0;
    Time submitted;
    std::optional<Time> started;
    Strings uids;
  };
  struct Replica {
    uint64_t run = 0;
    PodNeeds pod;
  };

  void apply(Fact fact) { scheduler_.apply(std::move(fact), now_); }

  void submit(size_t index, int64_t limit) {
    const TraceJob& job = (*jobs_)[index];
    const uint64_t id = serial_of_run_ = ++serial_;
    Run& run = runs_[id] = {index, now_};
    PodNeeds pod = make_pod(0, 0, job.gpus_each());
    pod.scheduler_name = scheduler_.config().placement.scheduler_name;
    pod.namespace_name = job.tenant;
    pod.name_key = key_of_name(job.name);
    pod.progress.created = now_;
    pod.lifetime.max_runtime = static_cast<uint32_t>(limit);
    if (job.pods() > 1) {
      pod.workload_id = std::to_string(id);
      pod.group_name = "main";
      pod.group.gang = true;
      pod.group.required_topology = job.needs_one_rack(site_) ? kRackKey : "";
      pod.progress.note_refusal(kNoRoom);
      add_ray_cluster(pod, job.pods(), run);
    }
    for (int64_t i = 0; i < job.pods(); ++i) {
      pod.name = pod.uid = run.uids.emplace_back(fmt::format("{}-{}", id, i));
      pods_[pod.uid] = {id, pod};
      apply(PodSeen{pod});
    }
    if (job.pods() == 1) schedule(pod.uid, "");
  }

  void ask_about(uint64_t id) {
    constexpr size_t kLongestQueue = 500;
    const auto found = runs_.find(id);
    if (found == runs_.end() || found->second.started ||
        scheduler_.view().queue.waiting().size() > kLongestQueue)
      return;
    const Run& run = found->second;
    const std::optional<QueuedJob> job = report_job(scheduler_.view(), {}, run.uids.back(), now_);
    if (job && job->starts_around) fates_[run.job].guessed = seconds_in(*job->starts_around - run.submitted);
  }

  // Its head runs on a node of another pool.
  void add_ray_cluster(const PodNeeds& worker, int64_t replicas, Run& run) {
    Workload needs = make_workload();
    needs.sets[worker.group_name] = {{replicas, replicas, replicas, 1}, false, worker};
    apply(WorkloadSeen{worker.workload_id, std::move(needs)});
    PodNeeds head = make_pod(0, 0, 0);
    head.namespace_name = worker.namespace_name;
    head.workload_id = worker.workload_id;
    head.uid = run.uids.emplace_back(worker.workload_id + "-head");
    head.is_leader = true;
    head.node_name = "heads";
    apply(PodSeen{std::move(head)});
  }

  void finish(uint64_t id) {
    const Run run = std::move(runs_.extract(id).mapped());
    ends_.erase({*run.started + span_of((*jobs_)[run.job].duration), id});
    for (const std::string& uid : run.uids) {
      pods_.erase(uid);
      apply(Gone{Kind::kPod, uid});
    }
    if (run.uids.size() > 1) apply(Gone{Kind::kWorkload, std::to_string(id)});
  }

  // kube-scheduler knows nothing of what we assume, so it offers their room too.
  void schedule(const std::string& uid, const std::string& nominated) {
    const auto found = pods_.find(uid);
    if (found == pods_.end() || !found->second.pod.node_name.empty()) return;
    PodNeeds& pod = found->second.pod;
    const Cluster& cluster = scheduler_.view().cluster;
    Nodes offered;
    for (const NodeState* node : nominated.empty() ? cluster.nodes() : Nodes{cluster.node(nominated)}) {
      if (node->free.of(kNvidiaGpu) + node->assumed.of(kNvidiaGpu) >= pod.request.of(kNvidiaGpu))
        offered.push_back(node);
    }
    const Nodes chosen = offered.empty() ? offered : scheduler_.apply(FilterCall{pod, offered}, now_).nodes;
    if (!chosen.empty()) return apply(BindCall{++serial_, pod.ref(), chosen.front()->node.name});
    if (!nominated.empty()) return schedule(uid, "");
    if (pod.progress.verdict != SchedulerVerdict::kNone) return;
    pod.progress.note_refusal(kNoRoom);
    apply(PodSeen{pod});
  }

  void bind(const Bind& bind) {
    apply(BindResult{bind.call, bind.dry_run, BindResult::Outcome::kAccepted});
    if (bind.dry_run) return;
    auto& [id, pod] = pods_.at(bind.call.pod.uid);
    pod.node_name = bind.call.node_name;
    pod.progress.bound = std::chrono::ceil<std::chrono::seconds>(now_);
    apply(PodSeen{pod});
    Run& run = runs_.at(id);
    if (run.started) return;
    run.started = now_;
    fates_[run.job].waited += seconds_in(now_ - run.submitted);
    ends_.emplace(now_ + span_of((*jobs_)[run.job].duration), id);
  }

  void evict(const Evict& eviction) {
    apply(EvictResult{eviction.pod.uid, eviction.dry_run});
    const auto found = pods_.find(eviction.pod.uid);
    if (eviction.dry_run || found == pods_.end()) return;
    const uint64_t id = found->second.run;
    const size_t job = runs_.at(id).job;
    fates_[job].lost += seconds_in(now_ - *runs_.at(id).started);
    finish(id);
    submit(job, 0);
  }

  void set_closed(const std::string& name, std::optional<uint32_t> until) {
    Node node = scheduler_.view().cluster.node(name)->node;
    node.closed_until = until;
    apply(NodeSeen{std::move(node)});
  }

  void carry_out(const Effect& effect) {
    std::visit(
        Overloaded{[&](const Wake& wake) {
                     if (wake.nomination != "") schedule(wake.pod.uid, wake.nomination.value_or(""));
                   },
                   [&](const Bind& request) { bind(request); }, [&](const Evict& request) { evict(request); },
                   [&](const Vet& request) { apply(VetResult{request.pod.uid}); },
                   [&](const CloseNode& request) {
                     set_closed(request.node_name, std::chrono::system_clock::to_time_t(request.until));
                     apply(CloseResult{request.node_name});
                   },
                   [&](const OpenNode& request) { set_closed(request.node_name, std::nullopt); },
                   [](const auto&) {}},
        effect);
  }

  const TraceJobs* jobs_;
  Site site_;
  Scheduler scheduler_;
  Fates fates_;
  Time now_ = time_of(0);
  Time busy_at_;
  uint64_t serial_ = 0;
  uint64_t serial_of_run_ = 0;  // The last.
  std::deque<std::pair<Time, uint64_t>> to_ask_;
  std::unordered_map<uint64_t, Run> runs_;
  std::unordered_map<std::string, Replica> pods_;
  std::set<std::pair<Time, uint64_t>> ends_;
};

}  // namespace

Result<Fates> replay(const TraceJobs& jobs, const Site& site, const Config& config,
                     const std::function<void(size_t)>& on_progress) {
  return Replay(jobs, site, config).run(on_progress);
}

}  // namespace rayberth
