#include "extender/scheduler_metrics.h"

#include "runtime/task.h"

namespace rayberth {
namespace {

void observe_gpus(Metrics& metrics, const Books& books, const char* name, const char* help,
                  int64_t (*count)(const Books&, const NodeState&)) {
  metrics.observe(name, help, [&books, count] {
    std::map<std::string, int64_t> by_model;
    for (const NodeState* node : books.cluster.nodes()) {
      if (!node->gpus.empty())
        by_model[node->facts.gpu_model.empty() ? "unknown" : node->facts.gpu_model] += count(books, *node);
    }
    std::vector<Metrics::Sample> samples;
    for (const auto& [model, gpus] : by_model)
      samples.push_back({{{"model", model}}, static_cast<double>(gpus)});
    return samples;
  });
}

void observe_cluster(Metrics& metrics, const Books& books) {
  observe_gpus(metrics, books, "rayberth_gpus_allocatable", "GPUs on nodes.",
               [](const Books&, const NodeState& node) {
                 int64_t total = 0;
                 for (const Amounts::Other& gpus : node.gpus) total += gpus.amount;
                 return total;
               });
  observe_gpus(metrics, books, "rayberth_gpus_free", "GPUs that are neither used nor promised.",
               [](const Books&, const NodeState& node) {
                 int64_t total = 0;
                 for (const Amounts::Other& gpus : node.gpus)
                   total += std::max<int64_t>(node.free.of(gpus.name), 0);
                 return total;
               });
  observe_gpus(metrics, books, "rayberth_gpus_stranded", "Free GPUs that no recently seen pod could use.",
               [](const Books& all, const NodeState& node) { return all.scorer.stranded(node); });
  metrics.observe_value("rayberth_nodes", "Nodes in the cache.",
                        [&books] { return static_cast<double>(books.cluster.nodes().size()); });
  metrics.observe_value("rayberth_pods", "Unfinished pods in the cache.",
                        [&books] { return static_cast<double>(books.cluster.pods().size()); });
}

}  // namespace

void observe_scheduler(Metrics& metrics, const Scheduler& scheduler) {
  observe_cluster(metrics, scheduler.books());
  const auto status = std::make_shared<Status>();
  metrics.before_scrape([status, &scheduler] { *status = scheduler.status(); });
  const auto observe = [&](const char* name, const char* help, auto read) {
    metrics.observe_value(name, help,
                          [status, read] { return static_cast<double>(std::invoke(read, *status)); });
  };
  observe("rayberth_leading", "1 in the extender whose kube-scheduler leads.", &Status::leading);
  observe("rayberth_reservations", "Pods promised a node and not yet seen bound.", &Status::promises);
  observe("rayberth_open_holds", "Gangs whose room is held.", &Status::open_holds);
  observe("rayberth_expired_charges_total", "Promises outside a hold that were never taken up.",
          [](const Status& now) { return now.counts.expired_charges; });
  observe("rayberth_waiting_pods", "Pending pods that were refused, or whose gang has no room.",
          &Status::waiting_pods);
  observe("rayberth_gated_pods", "Waiting pods that are kept out of kube-scheduler.", &Status::gated_pods);
  observe("rayberth_waiting_groups", "Worker groups with a pod in a waiting gang.", &Status::waiting_groups);
  observe("rayberth_group_longest_wait_seconds", "How long the longest of those has waited.",
          [](const Status& now) {
            const Time date = steady_date();
            return std::chrono::duration<double>(date - std::min(now.longest_waiting_since, date)).count();
          });
  metrics.observe("rayberth_holds_total", "Holds that have ended, by outcome.", [status] {
    const Counts& counts = status->counts;
    return std::vector<Metrics::Sample>{
        {{{"outcome", "completed"}}, static_cast<double>(counts.completed_holds)},
        {{{"outcome", "expired"}}, static_cast<double>(counts.expired_holds)},
        {{{"outcome", "broken"}}, static_cast<double>(counts.broken_holds)}};
  });
}

}  // namespace rayberth
