#include "extender/scheduler_metrics.h"

#include "placement/policy/runtime.h"
#include "placement/reporting/gpu_tally.h"
#include "runtime/task.h"

namespace rayberth {
namespace {

void observe_gpus(Metrics& metrics, const Snapshot& view, const char* name, const char* help,
                  int64_t (*count)(const Snapshot&, const NodeState&)) {
  metrics.observe(name, help, [&view, count] {
    std::map<std::string, int64_t> by_model;
    for (const NodeState* node : view.cluster.nodes()) {
      if (!node->gpus.empty()) by_model[model_of(*node)] += count(view, *node);
    }
    std::vector<Metrics::Sample> samples;
    for (const auto& [model, gpus] : by_model)
      samples.push_back({{{"model", model}}, static_cast<double>(gpus)});
    return samples;
  });
}

double seconds_since(Time time) {
  const Time date = steady_date();
  return std::chrono::duration<double>(date - std::min(time, date)).count();
}

std::vector<Metrics::Sample> overruns_in(const Cluster& cluster) {
  const Time now = steady_date();
  std::map<std::string, double> counts;
  for (const auto& [uid, pod] : cluster.pods()) {
    if (pod.node != nullptr && has_overrun(pod, cluster, now)) ++counts[pod.traits->namespace_name];
  }
  std::vector<Metrics::Sample> samples;
  for (const auto& [name, count] : counts) samples.push_back({{{"namespace", name}}, count});
  return samples;
}

std::vector<Metrics::Sample> by_cause(const EvictionCounts& counts) {
  std::vector<Metrics::Sample> samples;
  for (const char* cause : {"priority", "overrun", "move", "node_leaving", "finished", "never_started"})
    samples.push_back({{{"cause", cause}}, static_cast<double>(counts.at(samples.size()))});
  return samples;
}

// A state that no node is in has a series of 0 with no cause.
std::vector<Metrics::Sample> troubles_in(const Cluster& cluster) {
  std::map<std::string_view, std::map<std::string, double>> gpus;
  for (const std::string& name : cluster.troubled_nodes()) {
    for (const Concern& one : concerns_of(*cluster.node(name), cluster))
      gpus[one.state][one.cause] += static_cast<double>(one.gpus);
  }
  std::vector<Metrics::Sample> samples;
  for (const char* state : {"unhealthy", "quarantined", "withdrawn", "suspect", "maintenance", "mistyped"}) {
    if (gpus[state].empty()) gpus[state][""] = 0;
    for (const auto& [cause, count] : gpus[state])
      samples.push_back({{{"state", state}, {"cause", cause}}, count});
  }
  return samples;
}

void observe_cluster(Metrics& metrics, const Snapshot& view) {
  metrics.observe("rayberth_gpus_troubled",
                  "GPUs of nodes that are unhealthy, quarantined or due for maintenance.",
                  [&view] { return troubles_in(view.cluster); });
  observe_gpus(metrics, view, "rayberth_gpus_allocatable", "GPUs on nodes.",
               [](const Snapshot&, const NodeState& node) {
                 int64_t total = 0;
                 for (const Amounts::Other& gpus : node.gpus) total += gpus.amount;
                 return total;
               });
  observe_gpus(metrics, view, "rayberth_gpus_free", "GPUs that are neither used nor about to be.",
               [](const Snapshot&, const NodeState& node) {
                 int64_t total = 0;
                 for (const Amounts::Other& gpus : node.gpus)
                   total += std::max<int64_t>(node.free.of(gpus.name), 0);
                 return total;
               });
  observe_gpus(metrics, view, "rayberth_gpus_stranded", "Free GPUs that no recently seen pod could use.",
               [](const Snapshot& all, const NodeState& node) { return all.scorer.stranded(node); });
  metrics.observe_value("rayberth_nodes", "Nodes in the cache.",
                        [&view] { return static_cast<double>(view.cluster.nodes().size()); });
  metrics.observe_value("rayberth_pods", "Unfinished pods in the cache.",
                        [&view] { return static_cast<double>(view.cluster.pods().size()); });
}

struct DomainSamples {
  std::vector<Metrics::Sample> free;
  std::vector<Metrics::Sample> reserved;
  std::vector<Metrics::Sample> largest_gangs;
};

// Parentheses cannot be in a label's value, so the two made-up domains hide no real one.
std::map<std::string, GpuTally> bounded_domains(const Nodes& nodes, const GpuTallies& tallies,
                                                const Level& level) {
  constexpr size_t kMostDomains = 256;
  std::map<std::string, GpuTally> all;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (tallies[i].all > 0) all[domain_of(*nodes[i], level)].add(tallies[i]);
  }
  std::map<std::string, GpuTally> shown;
  for (const auto& [path, tally] : all)
    shown[path.empty() ? "(none)" : (shown.size() < kMostDomains ? path : "(other)")].add(tally);
  return shown;
}

DomainSamples sample_domains(const Snapshot& view) {
  const Strings& configured = view.cluster.config().labels.topology_levels;
  const Strings hierarchy = configured.empty() ? Strings{std::string(kZoneLabel)} : configured;
  const GpuTallies tallies = tally_gpus(view, steady_date());
  DomainSamples samples;
  for (const std::string& key : hierarchy) {
    for (const auto& [path, tally] :
         bounded_domains(view.cluster.nodes(), tallies, level_of(key, hierarchy))) {
      const Metrics::Labels labels = {{"level", key}, {"domain", path}};
      samples.free.emplace_back(labels, static_cast<double>(tally.open()));
      samples.reserved.emplace_back(labels, static_cast<double>(tally.reserved));
    }
  }
  for (const auto& [model, tally] : tally_models(view.cluster, tallies, hierarchy)) {
    for (const auto& [within, gpus] : tally.largest_gang)
      samples.largest_gangs.push_back({{{"model", model}, {"within", within}}, static_cast<double>(gpus)});
  }
  return samples;
}

void observe_domains(Metrics& metrics, const Snapshot& view) {
  const auto samples = std::make_shared<DomainSamples>();
  metrics.before_scrape([samples, &view] { *samples = sample_domains(view); });
  metrics.observe("rayberth_domain_gpus_free", "GPUs that a new pod could have, by topology domain.",
                  [samples] { return samples->free; });
  metrics.observe("rayberth_domain_gpus_reserved",
                  "Idle GPUs that are kept for waiting jobs, by topology domain.",
                  [samples] { return samples->reserved; });
  metrics.observe("rayberth_largest_gang_gpus", "The GPUs of the largest gang that could start now.",
                  [samples] { return samples->largest_gangs; });
}

}  // namespace

void observe_scheduler(Metrics& metrics, const Scheduler& scheduler) {
  observe_cluster(metrics, scheduler.view());
  observe_domains(metrics, scheduler.view());
  const auto status = std::make_shared<Stats>();
  metrics.before_scrape([status, &scheduler] { *status = scheduler.stats(steady_date()); });
  const auto observe = [&](const char* name, const char* help, auto read) {
    metrics.observe_value(name, help,
                          [status, read] { return static_cast<double>(std::invoke(read, *status)); });
  };
  observe("rayberth_leading", "1 in the extender whose kube-scheduler leads.", &Stats::leading);
  observe("rayberth_reservations", "Pods given a node and not yet seen bound.", &Stats::assumed_pods);
  observe("rayberth_open_holds", "Gangs whose room is held.", &Stats::open_holds);
  observe("rayberth_expired_charges_total", "Assumed pods outside a hold that were never seen bound.",
          [](const Stats& now) { return now.binding.expired_charges; });
  observe("rayberth_waiting_pods", "Pending pods that were refused, or whose gang has no room.",
          &Stats::waiting_pods);
  observe("rayberth_gated_pods", "Waiting pods that are kept out of kube-scheduler.", &Stats::gated_pods);
  observe("rayberth_waiting_groups", "Worker groups with a pod in a waiting gang.", &Stats::waiting_groups);
  observe("rayberth_group_longest_wait_seconds", "How long the longest of those has waited.",
          [](const Stats& now) { return seconds_since(now.longest_waiting_since); });
  observe("rayberth_queue_length", "Gangs and single pods that wait.", &Stats::queued_jobs);
  observe("rayberth_queue_longest_wait_seconds", "How long the oldest of those has waited.",
          [](const Stats& now) { return seconds_since(now.queue_waiting_since); });
  observe("rayberth_queue_started_pods_total", "Pods that were bound through rayberth.",
          [](const Stats& now) { return now.binding.started; });
  observe("rayberth_queue_wait_seconds_total", "How long those had waited, in all.",
          [](const Stats& now) { return now.binding.seconds_waited; });
  observe("rayberth_queue_reserving", "Waiting jobs that reserve nodes.", &Stats::reserving_jobs);
  observe("rayberth_queue_evicting", "Waiting jobs whose victims have yet to go.", &Stats::evicting_jobs);
  observe("rayberth_gpus_reserved_idle", "Free GPUs that are kept for waiting jobs.",
          &Stats::reserved_idle_gpus);
  observe("rayberth_backfills_total", "Jobs that were let into reserved room.",
          [](const Stats& now) { return now.backfills; });
  observe("rayberth_reservation_intrusions_total", "Pods of other schedulers that took reserved room.",
          [](const Stats& now) { return now.intrusions; });
  metrics.observe("rayberth_evictions_total", "Pods evicted, by cause.",
                  [status] { return by_cause(status->evictions); });
  metrics.observe("rayberth_would_evict_total", "Pods that only eviction.mode report has spared, by cause.",
                  [status] { return by_cause(status->withheld_evictions); });
  observe("rayberth_requeues_total", "Evicted jobs that were put back in the queue.", &Stats::requeues);
  metrics.observe("rayberth_overrunning_pods", "Pods that are past their declared limit.",
                  [&scheduler] { return overruns_in(scheduler.view().cluster); });
  metrics.observe("rayberth_holds_total", "Holds that have ended, by outcome.", [status] {
    const auto [completed, broken, expired] = status->binding.holds;
    return std::vector<Metrics::Sample>{{{{"outcome", "completed"}}, static_cast<double>(completed)},
                                        {{{"outcome", "expired"}}, static_cast<double>(expired)},
                                        {{{"outcome", "broken"}}, static_cast<double>(broken)}};
  });
}

}  // namespace rayberth
