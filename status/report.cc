#include "status/report.h"

#include "placement/schedule/gpu_tally.h"
#include "status/blockers.h"
#include "status/queue_report.h"

namespace rayberth {
namespace {

Json with_counts(Json::Object object, const GpuTally& tally) {
  object.insert(object.end(), {{"gpus", tally.all},
                               {"usedGpus", tally.used},
                               {"freeGpus", tally.free},
                               {"reservedGpus", tally.reserved},
                               {"leavingGpus", tally.leaving},
                               {"cordonedGpus", tally.cordoned},
                               {"idleGpus", tally.idle}});
  return object;
}

Json::Array encode_models(const Cluster& cluster, const GpuTallies& tallies, const Strings& levels) {
  std::map<std::string, GpuTally> by_model;
  for (size_t i = 0; i < tallies.size(); ++i) by_model[model_of(*cluster.nodes()[i])].add(tallies[i]);
  Json::Array models;
  for (const auto& [model, gang] : largest_gangs(cluster, tallies, levels)) {
    Json& entry = models.emplace_back(with_counts({{"model", model}}, by_model[model]));
    for (const auto& [scope, gpus] : gang.by_scope(levels)) entry.edit("largestGang").edit(scope) = gpus;
  }
  return models;
}

Strings path_of(const NodeState& node, const Strings& levels) {
  Strings path;
  for (const std::string& key : levels) path.emplace_back(place_under(node.node, key));
  return path;
}

// Each domain comes before those inside it. Nodes that are in none have the empty path.
Json::Array encode_domains(const Cluster& cluster, const GpuTallies& tallies, const Strings& levels) {
  std::map<Strings, std::pair<int64_t, GpuTally>> by_path;
  for (size_t i = 0; i < tallies.size(); ++i) {
    if (tallies[i].all == 0) continue;
    const auto count_in = [&](const Strings& path) {
      auto& [nodes, tally] = by_path[path];
      ++nodes;
      tally.add(tallies[i]);
    };
    Strings path = path_of(*cluster.nodes()[i], levels);
    if (std::ranges::all_of(path, &std::string::empty)) count_in({});
    for (; !path.empty(); path.pop_back()) {
      if (!path.back().empty()) count_in(path);
    }
  }
  Json::Array domains;
  for (const auto& [path, sum] : by_path) {
    domains.push_back(with_counts({{"path", join(path, "/")},
                                   {"level", path.empty() ? "" : levels[path.size() - 1]},
                                   {"nodes", sum.first}},
                                  sum.second));
  }
  return domains;
}

// The jobs that hold GPUs.
class Holders {
 public:
  Holders(const Inventory& inventory, Time now) : inventory_(&inventory), now_(now) {}

  // Counts the node's pods, and returns their GPUs by job.
  Json::Array add(const NodeState& node) {
    const Books& books = inventory_->books();
    std::map<std::string_view, int64_t> own;
    for (const PodEntry* pod : node.pods) {
      int64_t gpus = 0;
      for (const Amounts::Other& kind : node.gpus) gpus += pod->second.request().of(kind.name);
      if (gpus == 0) continue;
      own[owner_id(*pod)] += gpus;
      Holder& job = jobs_[owner_id(*pod)];
      job.pod = &pod->second;
      job.gpus += gpus;
      job.end = std::max(job.end, end_of(books, pod->second, now_));
    }
    Json::Array shares;
    for (const auto& [id, gpus] : own) shares.emplace_back(Json::Object{{"id", id}, {"gpus", gpus}});
    return shares;
  }

  Json::Array encode() const {
    Json::Array list;
    for (const auto& [id, job] : jobs_) {
      Json& entry = list.emplace_back(encode_name(inventory_->name_of(*job.pod)));
      entry.edit("id") = id;
      entry.edit("gpus") = job.gpus;
      encode_end(job.end, entry);
    }
    return list;
  }

 private:
  struct Holder {
    const PodState* pod = nullptr;
    int64_t gpus = 0;
    End end;
  };

  const Inventory* inventory_;
  Time now_;
  std::map<std::string_view, Holder> jobs_;
};

void add_gpus(const Inventory& inventory, Time now, Json& report) {
  const Cluster& cluster = inventory.books().cluster;
  const GpuTallies tallies = tally_gpus(inventory.books(), now);
  const Strings levels = inventory.levels();
  GpuTally total;
  Holders holders(inventory, now);
  Json::Array nodes;
  for (size_t i = 0; i < tallies.size(); ++i) {
    const NodeState& node = *cluster.nodes()[i];
    total.add(tallies[i]);
    nodes.push_back(with_counts({{"name", node.node.name},
                                 {"path", path_of(node, levels)},
                                 {"model", node.gpus.empty() ? "" : model_of(node)},
                                 {"leaving", node.leaving},
                                 {"cordoned", is_closed(node.node)},
                                 {"running", holders.add(node)}},
                                tallies[i]));
  }
  report.edit("levels") = levels;
  report.edit("total") = with_counts({{"nodes", nodes.size()}}, total);
  report.edit("models") = encode_models(cluster, tallies, levels);
  report.edit("domains") = encode_domains(cluster, tallies, levels);
  report.edit("nodes") = std::move(nodes);
  report.edit("running") = holders.encode();
}

int64_t count_foreign_pods(const Books& books) {
  return std::ranges::count_if(books.cluster.pods(), [&](const PodEntry& entry) {
    const PodState& pod = entry.second;
    return pod.pending && !pod.deleting && !books.serves(*pod.pending) &&
           books.cluster.gpus_in(pod.request()) > 0;
  });
}

}  // namespace

Json empty_report(const Origin& origin, Time now) {
  Json report = Json::Object{{"time", format_timestamp(now)},
                             {"source", origin.source},
                             {"configuration", origin.configuration},
                             {"problem", ""},
                             {"missing", Json::Array()},
                             {"namespace", ""},
                             {"total", {}},
                             {"jobsElsewhere", 0},
                             {"podsOfOtherSchedulers", 0}};
  for (const char* list : {"queue", "levels", "models", "domains", "nodes", "running"})
    report.edit(list) = Json::Array();
  return report;
}

Json report_status(Inventory& inventory, Time now) {
  inventory.forecast(now);
  Json report = empty_report(inventory.origin(), now);
  report.edit("missing") = inventory.missing();
  report.edit("podsOfOtherSchedulers") = count_foreign_pods(inventory.books());
  report.edit("queue") = report_queue(inventory, now);
  if (inventory.tells_room()) add_gpus(inventory, now, report);
  return report;
}

void narrow_report(Json& report, const std::string& namespace_name) {
  if (namespace_name.empty()) return;
  // Only an object from a file has no namespace, and kubectl would put it in this one.
  const size_t elsewhere = std::erase_if(report.edit("queue").edit_items(), [&](const Json& job) {
    return !job["namespace"].str().empty() && job["namespace"].str() != namespace_name;
  });
  report.edit("namespace") = namespace_name;
  report.edit("jobsElsewhere") = elsewhere;
}

}  // namespace rayberth
