#include "placement/reporting/gpu_report.h"

#include "placement/binding/concerns.h"
#include "placement/reporting/gpu_tally.h"
#include "placement/reporting/jobs.h"

namespace rayberth {
namespace {

// The configured levels, or else the one key that most gangs name, or else zones.
Strings levels_of(const Cluster& cluster) {
  if (const Strings& levels = cluster.config().labels.topology_levels; !levels.empty()) return levels;
  std::map<std::string, int> named;
  const auto count = [&](const GroupRules& rules) {
    for (const std::string& key : {rules.required_topology, rules.preferred_topology, rules.replica_topology})
      ++named[key];
  };
  for (const auto& [id, workload] : cluster.workloads().all()) {
    count(workload.rules);
    for (const auto& [name, set] : workload.sets) {
      if (set.shape) count(set.shape->group);
    }
    for (const std::string& uid : cluster.pending_pods(id)) count(cluster.pending(uid).group);
  }
  named.emplace(kZoneLabel, 0);
  std::erase_if(named, [&](const auto& key) {
    return key.first.empty() || key.first == kHostLabel || !any_node_has(cluster, key.first);
  });
  if (named.empty()) return {};
  return {std::ranges::max_element(named, {}, [](const auto& key) { return key.second; })->first};
}

void count_in_domains(Strings path, const GpuTally& tally, GpuReport& report) {
  const auto count_in = [&](GpuReport::Domain& domain) {
    ++domain.nodes;
    domain.tally.add(tally);
  };
  if (std::ranges::all_of(path, &std::string::empty)) count_in(report.domains[{}]);
  for (; !path.empty(); path.pop_back()) {
    if (!path.back().empty()) count_in(report.domains[path]);
  }
}

}  // namespace

GpuReport report_gpus(const Snapshot& view, Time now) {
  const Cluster& cluster = view.cluster;
  const GpuTallies tallies = tally_gpus(view, now);
  GpuReport report{levels_of(cluster)};
  report.models = tally_models(cluster, tallies, report.levels);
  std::unordered_map<std::string_view, End> ends;
  for (size_t i = 0; i < tallies.size(); ++i) {
    const NodeState& node = *cluster.nodes()[i];
    GpuReport::Node& entry =
        report.nodes.emplace_back(node.node.name, Strings(), tallies[i].all == 0 ? "" : model_of(node),
                                  node.leaving, is_closed(node), tallies[i], concerns_of(node, cluster));
    for (const std::string& key : report.levels) entry.path.emplace_back(place_under(node.node, key));
    report.total.add(tallies[i]);
    if (tallies[i].all > 0) count_in_domains(entry.path, tallies[i], report);
    for (const PodEntry* pod : node.pods) {
      const int64_t gpus = gpus_on(node, pod->second.request());
      if (gpus == 0) continue;
      entry.running[id_of(*pod, cluster)] += gpus;
      End& end = ends[id_of(*pod, cluster)];
      end = std::max(end, end_of(pod->second, cluster, now));
      GpuReport::Job& job = report.running[id_of(*pod, cluster)];
      job = {name_of(*pod, cluster), job.gpus + gpus, ending_of(end)};
    }
  }
  return report;
}

}  // namespace rayberth
