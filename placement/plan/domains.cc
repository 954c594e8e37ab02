#include "placement/plan/domains.h"

namespace rayberth {
namespace {

std::string path_of(const Node& node, const Level& level) {
  std::string path;
  for (const std::string& key : level) {
    const std::string_view value = place_under(node, key);
    if (&key == &level.back()) return value.empty() ? "" : path.append(value);
    path.append(value).push_back('/');
  }
  return path;
}

}  // namespace

std::map<std::string, Nodes> nodes_by_domain(const Nodes& nodes, const Level& level) {
  if (level.empty()) return {{"", nodes}};
  std::map<std::string, Nodes> domains;
  for (const NodeState* node : nodes) domains[domain_of(*node, level)].push_back(node);
  domains.erase("");
  return domains;
}

Level level_of(const std::string& key, const Strings& hierarchy) {
  if (key.empty()) return {};
  const auto found = std::ranges::find(hierarchy, key);
  return found == hierarchy.end() ? Level{key} : Level(hierarchy.begin(), found + 1);
}

std::string domain_of(const NodeState& node, const Level& level) {
  // Users can name any key.
  constexpr size_t kMostNotes = 6;
  if (level.empty()) return "";
  for (const DomainNote& note : node.domains) {
    if (note.depth == level.size() && note.key == level.back()) return note.domain;
  }
  if (node.domains.size() == kMostNotes) node.domains.erase(node.domains.begin());
  return node.domains.emplace_back(level.size(), level.back(), path_of(node.node, level)).domain;
}

bool any_node_has(const Cluster& cluster, const std::string& key) {
  return std::ranges::any_of(cluster.nodes(),
                             [&](const NodeState* node) { return !place_under(node->node, key).empty(); });
}

std::map<std::string, int64_t> count_by_domain(const Nodes& nodes, const Level& level) {
  std::map<std::string, int64_t> counts;
  for (const NodeState* node : nodes) ++counts[domain_of(*node, level)];
  counts.erase("");
  return counts;
}

std::string commonest_domain(const Nodes& nodes, const Level& level) {
  const auto counts = count_by_domain(nodes, level);
  const auto most = std::ranges::max_element(counts, {}, [](const auto& count) { return count.second; });
  return most == counts.end() ? "" : most->first;
}

int64_t nearness(const NodeState* one, const NodeState* other, const Level& level) {
  if (one == nullptr || other == nullptr) return 0;
  int64_t shared = 0;
  for (const std::string& key : level) {
    const std::string_view value = place_under(one->node, key);
    if (value != place_under(other->node, key)) break;
    shared += value.empty() ? 0 : 1;
  }
  return shared;
}

int64_t Togetherness::nearness_to_leader(const NodeState& node, const Level& level) const {
  if (leader == nullptr) return 0;
  return (nearness(leader, &node, required()) * (std::ssize(level) + 1)) + nearness(leader, &node, level);
}

std::map<std::string, Nodes> Togetherness::scopes_in(const Nodes& nodes) const {
  std::map<std::string, Nodes> scopes = nodes_by_domain(nodes, required());
  const std::string fixed = fixed_domain();
  std::erase_if(scopes, [&](const auto& scope) {
    return scope.second.empty() || (!fixed.empty() && scope.first != fixed);
  });
  return scopes;
}

bool search_domains(const Togetherness& together, const Nodes& nodes,
                    const std::function<DomainCost(const Nodes&)>& cost,
                    const std::function<bool(const Nodes&)>& attempt) {
  const std::map<std::string, Nodes> scopes = together.scopes_in(nodes);
  for (Level level = together.preferred();; level.pop_back()) {
    auto anchors = count_by_domain(together.anchors, level);
    const bool anchored = !anchors.empty();
    std::multimap<std::tuple<int64_t, int64_t, std::array<int64_t, 4>>, Nodes> ranked;
    for (const auto& [scope_name, scope] : scopes) {
      for (auto& [name, domain] : nodes_by_domain(scope, level)) {
        const DomainCost own = anchored && !anchors.contains(name) ? std::nullopt : cost(domain);
        if (!own) continue;
        const std::tuple key(-anchors[name], -together.nearness_to_leader(*domain.front(), level), *own);
        ranked.emplace(key, std::move(domain));
      }
    }
    if (std::ranges::any_of(ranked, [&](const auto& domain) { return attempt(domain.second); })) return true;
    if (level.empty()) return false;
  }
}

}  // namespace rayberth
