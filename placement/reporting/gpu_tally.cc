#include "placement/reporting/gpu_tally.h"

#include "placement/binding/concerns.h"

namespace rayberth {
namespace {

GpuTally tally_of(const NodeState& node, const Amounts& kept) {
  GpuTally tally;
  for (const auto& [name, count] : node.gpus) {
    const int64_t idle = std::clamp<int64_t>(node.free.of(name) + node.assumed.of(name), 0, count);
    const int64_t open = std::clamp<int64_t>(node.free.of(name), 0, idle);
    tally.all += count;
    tally.idle += idle;
    tally.assumed += idle - open;
    tally.reserved += std::min(kept.of(name), open);
  }
  const int64_t withdrawn = node.health.withdrawn_gpus;
  if (!node.leaving.empty())
    return {.all = tally.all + withdrawn, .leaving = tally.all + withdrawn, .idle = tally.idle};
  tally.used = tally.all - tally.idle;
  if (is_closed(node) || node.health.is_closed) {
    tally.reserved = tally.assumed = 0;
    (is_closed(node) ? tally.cordoned : tally.unhealthy) = tally.idle;
    if (node.health.is_quarantined) tally.quarantined = tally.unhealthy;
  } else {
    tally.free = tally.idle - tally.reserved;
  }
  tally.all += withdrawn;
  tally.unhealthy += withdrawn;
  return tally;
}

}  // namespace

GpuTallies tally_gpus(const Snapshot& view, Time now) {
  std::unordered_map<const NodeState*, Amounts> kept;
  for (const Reservation& reservation : view.reservations.all()) {
    for (const ReservedRoom& room : reservation.rooms)
      kept[view.cluster.node(room.node_name)].add(view.reservations.kept_by(reservation, room, now));
  }
  const Amounts none;
  GpuTallies tallies;
  for (const NodeState* node : view.cluster.nodes()) {
    const auto found = kept.find(node);
    tallies.push_back(tally_of(*node, found == kept.end() ? none : found->second));
    if (is_before_maintenance(*node, view.cluster)) tallies.back().before_maintenance = tallies.back().all;
  }
  return tallies;
}

bool is_closed(const NodeState& node) {
  return node.node.unschedulable || !node.health.is_ready;
}

const std::string& model_of(const NodeState& node) {
  static const std::string unknown = "unknown";
  return node.facts.gpu_model.empty() ? unknown : node.facts.gpu_model;
}

std::map<std::string, GpuReport::Model> tally_models(const Cluster& cluster, const GpuTallies& tallies,
                                                     const Strings& hierarchy) {
  std::vector<Level> levels;
  for (const std::string& key : hierarchy) levels.push_back(level_of(key, hierarchy));
  std::map<std::string, GpuReport::Model> models;
  std::map<std::tuple<std::string_view, size_t, std::string>, int64_t> in_domains;
  for (size_t i = 0; i < tallies.size(); ++i) {
    const NodeState& node = *cluster.nodes()[i];
    const GpuTally& tally = tallies[i];
    if (tally.all == 0) continue;
    GpuReport::Model& model = models[model_of(node)];
    model.tally.add(tally);
    Amounts least{.cpu = 1, .memory = 1, .pods = 1};
    least.lower_to(node.allocatable);
    const int64_t open = fits(least, node.free) ? tally.open() : 0;
    const int64_t whole = open == tally.all ? open : 0;
    const auto raise = [&](const std::string& scope, int64_t gpus) {
      model.largest_gang[scope] = std::max(model.largest_gang[scope], gpus);
    };
    raise("node", open);
    model.largest_gang["cluster"] += whole;
    for (size_t depth = 0; depth < levels.size(); ++depth) {
      std::string domain = whole == 0 ? "" : domain_of(node, levels[depth]);
      raise(hierarchy[depth],
            domain.empty() ? 0 : in_domains[{model_of(node), depth, std::move(domain)}] += whole);
    }
  }
  return models;
}

}  // namespace rayberth
