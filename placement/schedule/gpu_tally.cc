#include "placement/schedule/gpu_tally.h"

#include "placement/schedule/backfill.h"

namespace rayberth {
namespace {

GpuTally tally_of(const NodeState& node, const Amounts& kept) {
  GpuTally tally;
  for (const auto& [name, count] : node.gpus) {
    const int64_t idle = std::clamp<int64_t>(node.free.of(name) + node.reserved.of(name), 0, count);
    const int64_t open = std::clamp<int64_t>(node.free.of(name), 0, idle);
    tally.all += count;
    tally.idle += idle;
    tally.promised += idle - open;
    tally.reserved += std::min(kept.of(name), open);
  }
  if (!node.leaving.empty()) return {.all = tally.all, .leaving = tally.all, .idle = tally.idle};
  tally.used = tally.all - tally.idle;
  if (is_closed(node.node))
    return {.all = tally.all, .used = tally.used, .cordoned = tally.idle, .idle = tally.idle};
  tally.free = tally.idle - tally.reserved;
  return tally;
}

}  // namespace

void GpuTally::add(const GpuTally& more) {
  for (const auto count : {&GpuTally::all, &GpuTally::used, &GpuTally::free, &GpuTally::reserved,
                           &GpuTally::leaving, &GpuTally::cordoned, &GpuTally::idle, &GpuTally::promised})
    this->*count += more.*count;
}

GpuTallies tally_gpus(const Books& books, Time now) {
  std::unordered_map<const NodeState*, Amounts> kept;
  for (const Reservation& reservation : books.reservations) {
    for (const Claim& claim : reservation.claims)
      kept[books.cluster.node(claim.node_name)].add(kept_by(books, reservation, claim, now));
  }
  const Amounts none;
  GpuTallies tallies;
  for (const NodeState* node : books.cluster.nodes()) {
    const auto found = kept.find(node);
    tallies.push_back(tally_of(*node, found == kept.end() ? none : found->second));
  }
  return tallies;
}

bool is_closed(const Node& node) {
  return node.unschedulable || std::ranges::any_of(node.taints, [](const Taint& taint) {
           return taint.key == "node.kubernetes.io/not-ready" ||
                  taint.key == "node.kubernetes.io/unreachable";
         });
}

const std::string& model_of(const NodeState& node) {
  static const std::string unknown = "unknown";
  return node.facts.gpu_model.empty() ? unknown : node.facts.gpu_model;
}

std::map<std::string, int64_t> LargestGang::by_scope(const Strings& hierarchy) const {
  std::map<std::string, int64_t> scopes = {{"node", on_a_node}, {"cluster", anywhere}};
  for (size_t depth = 0; depth < hierarchy.size(); ++depth)
    scopes.emplace(hierarchy[depth], in_a_domain[depth]);
  return scopes;
}

std::map<std::string, LargestGang> largest_gangs(const Cluster& cluster, const GpuTallies& tallies,
                                                 const Strings& hierarchy) {
  std::vector<Level> levels;
  for (const std::string& key : hierarchy) levels.push_back(level_of(key, hierarchy));
  std::map<std::string, LargestGang> gangs;
  std::map<std::tuple<const LargestGang*, size_t, std::string>, int64_t> in_domains;
  for (size_t i = 0; i < tallies.size(); ++i) {
    const NodeState& node = *cluster.nodes()[i];
    const GpuTally& tally = tallies[i];
    if (tally.all == 0) continue;
    LargestGang& gang = gangs[model_of(node)];
    gang.in_a_domain.resize(levels.size());
    Amounts least{.cpu = 1, .memory = 1, .pods = 1};
    least.lower_to(node.allocatable);
    if (!fits(least, node.free)) continue;
    gang.on_a_node = std::max(gang.on_a_node, tally.open());
    if (tally.open() < tally.all) continue;
    gang.anywhere += tally.all;
    for (size_t depth = 0; depth < levels.size(); ++depth) {
      std::string domain = domain_of(node, levels[depth]);
      if (domain.empty()) continue;
      const int64_t sum = in_domains[{&gang, depth, std::move(domain)}] += tally.all;
      gang.in_a_domain[depth] = std::max(gang.in_a_domain[depth], sum);
    }
  }
  return gangs;
}

}  // namespace rayberth
