// Choosing a gang's nodes.
//
// 1. The scopes are the domains of the required level, or else the whole cluster.
// 2. From the preferred level upwards, take the first level at which one domain within a scope holds the
//    gang. The last resort is a whole scope.
// 3. Within that domain go downwards: into one child if one is enough, else into as few as possible. Pods
//    that ask to be spread are spread over the domain instead.
//
// A set of nodes holds as many whole replicas as its replica domains do, added up. That needs no level to
// nest in another, so a placement is found whenever one exists.

#include "placement/plan/topology.h"

#include <array>
#include <numeric>
#include <tuple>

namespace rayberth {
namespace {

using Openings = std::vector<Opening*>;
using Domains = std::map<std::string, Openings>;

Domains partition(const Openings& openings, const Level& level) {
  Domains domains;
  for (Opening* opening : openings) {
    if (opening->room > 0) domains[domain_of(*opening->node, level)].push_back(opening);
  }
  return domains;
}

int64_t room_in(const Openings& openings) {
  return std::accumulate(openings.begin(), openings.end(), int64_t{0},
                         [](int64_t sum, const Opening* opening) { return sum + opening->room; });
}

// With the fewest of these rooms that hold `pods`, how many that is, and the least that the largest can be.
// Taking the roomiest instead would use up the only places where a large gang fits whole.
std::pair<int64_t, int64_t> fewest_of(std::vector<int64_t> rooms, int64_t pods) {
  std::ranges::sort(rooms, std::greater());
  int64_t sum = 0;
  size_t count = 0;
  while (count < rooms.size() && sum < pods) sum += rooms[count++];
  size_t first = 0;
  for (; first + count < rooms.size() && sum - rooms[first] + rooms[first + count] >= pods; ++first) {
    sum += rooms[first + count] - rooms[first];
  }
  return {static_cast<int64_t>(count) + std::max<int64_t>(pods - sum, 0), rooms.empty() ? 0 : rooms[first]};
}

// The nodes to use, and the pods for each: the roomiest until one is enough, then the best fit. A gang so
// keeps to few nodes, which are later freed together.
std::vector<std::pair<Opening*, int64_t>> fill_nodes(Openings openings, int64_t pods) {
  std::vector<std::pair<Opening*, int64_t>> filled;
  const bool alone = pods == 1;  // The price of a node is for one pod, so it alone decides then.
  while (pods > 0 && !openings.empty()) {
    const auto next = std::ranges::min_element(openings, {}, [&](const Opening* opening) {
      const int64_t left = std::max<int64_t>(pods - opening->room, 0);
      return std::tuple(opening->rank.tier, left, alone ? 0 : opening->room, opening->rank.cost,
                        opening->node->id);
    });
    filled.emplace_back(*next, std::min(pods, (*next)->room));
    pods -= filled.back().second;
    openings.erase(next);
  }
  return filled;
}

// The worst tier among the nodes that `pods` would need.
int tier_needed(const Openings& openings, int64_t pods) {
  std::map<int, int64_t> rooms;
  for (const Opening* opening : openings) rooms[opening->rank.tier] += opening->room;
  for (const auto& [tier, room] : rooms) {
    pods -= room;
    if (pods <= 0) return tier;
  }
  return 0;
}

class Planner {
 public:
  // For replicas like that one.
  Planner(const Layout& layout, const Nodes& anchors, const Replica& replica)
      : layout_(&layout),
        anchors_(&anchors),
        replica_(level_of(layout.rules.replica_topology, layout.hierarchy)),
        preferred_(layout.preferred()),
        scatter_(layout.scatter),
        size_(replica.pods) {
    if (replica.anchor != nullptr) scatter_.own = replica.anchor;
    for (const std::string& key : layout.hierarchy) descent_.push_back(level_of(key, layout.hierarchy));
    if (!preferred_.empty() && !has(descent_, preferred_)) descent_.insert(descent_.begin(), preferred_);
  }

  int64_t capacity(const Openings& openings) const {
    if (replica_.empty()) return room_in(openings);
    int64_t total = 0;
    for (const auto& [name, domain] : partition(openings, replica_))
      total += name.empty() ? 0 : room_in(domain) / size_ * size_;
    return total;
  }

  bool place(const std::vector<Openings>& scopes, int64_t pods, int64_t growth, Nodes& result) const {
    for (Level level = preferred_;; level.pop_back()) {
      std::vector<Openings> candidates;
      const auto anchors = count_by_domain(*anchors_, level);
      for (const Openings& scope : scopes) {
        if (level.empty()) {
          candidates.push_back(scope);
          continue;
        }
        for (auto& [name, domain] : partition(scope, level)) {
          if (!name.empty() && (anchors_->empty() || anchors.contains(name)))
            candidates.push_back(std::move(domain));
        }
      }
      if (const Openings* best = best_of(candidates, level, pods, growth)) {
        if (layout_->spread_keys.empty() && scatter_.keys.empty()) {
          descend(*best, 0, pods, true, result);
        } else {
          spread_out(*best, {scatter_, layout_->spread_keys, *anchors_, replica_, size_}, pods, result);
        }
        return true;
      }
      if (level.empty()) return false;
    }
  }

 private:
  // What it takes to hold the pods in domains of the preferred level.
  std::pair<int64_t, int64_t> fewest_domains(const Openings& openings, int64_t pods) const {
    std::vector<int64_t> rooms;
    for (const auto& [name, domain] : partition(openings, preferred_))
      rooms.push_back(name.empty() ? 1 : room_in(domain));
    return fewest_of(std::move(rooms), pods);
  }

  // Of the candidates that hold the pods, the one with most of the group in it, then one that holds all
  // their growth, then the one nearest the leader, and then the best fit. Ties go to the first, which is by
  // name.
  const Openings* best_of(const std::vector<Openings>& candidates, const Level& level, int64_t pods,
                          int64_t growth) const {
    const Openings* best = nullptr;
    std::array<int64_t, 10> least{};
    auto anchors = count_by_domain(*anchors_, level);
    for (const Openings& candidate : candidates) {
      const int64_t room = capacity(candidate);
      if (room < pods) continue;
      const NodeState& first = *candidate.front()->node;
      const auto [domains, largest] = preferred_.empty() || level == preferred_
                                          ? std::pair<int64_t, int64_t>()
                                          : fewest_domains(candidate, pods);
      const int64_t shortfall = std::max<int64_t>(pods + growth - room, 0);
      const std::array<int64_t, 10> key = {
          -anchors[domain_of(first, level)],
          tier_needed(candidate, pods),
          -breadth(candidate, layout_->spread_keys, pods) - breadth(candidate, scatter_.keys, pods),
          domains,
          shortfall > 0 ? 1 : 0,
          -layout_->nearness_to_leader(first, level),
          shortfall,
          largest,
          room,
          room_in(candidate)};
      if (best == nullptr || key < least) {
        best = &candidate;
        least = key;
      }
    }
    return best;
  }

  // Shares the pods between the domains of one level. Says whether they hold them, which they may not
  // when replica domains cross that level.
  template <class Then>
  bool share(const Openings& openings, const Level& level, int64_t pods, bool by_replica,
             const Then& then) const {
    const auto room_of = [&](const Openings& domain) {
      return by_replica ? capacity(domain) : room_in(domain);
    };
    Planner measure = *this;
    if (!by_replica) measure.replica_.clear();
    std::vector<Openings> domains;
    Openings unlabelled;
    int64_t total = 0;
    for (auto& [name, domain] : partition(openings, level)) {
      total += room_of(domain);
      (name.empty() ? unlabelled : domains.emplace_back()) = std::move(domain);
    }
    if (total < pods) return false;
    while (pods > 0 && !domains.empty()) {
      const Openings* next = measure.best_of(domains, level, pods, 0);
      if (next == nullptr) {
        std::vector<int64_t> rooms;
        std::ranges::transform(domains, std::back_inserter(rooms), room_of);
        next = &domains[std::ranges::find(rooms, fewest_of(rooms, pods).second) - rooms.begin()];
      }
      const int64_t taken = std::min(pods, room_of(*next));
      if (taken > 0) then(*next, taken);
      pods -= taken;
      domains.erase(domains.begin() + (next - domains.data()));
    }
    if (pods > 0) then(unlabelled, pods);
    return true;
  }

  // With `by_replica`, the pods are whole replicas that have no replica domain yet.
  void descend(const Openings& openings, size_t depth, int64_t pods, bool by_replica, Nodes& result) const {
    by_replica = by_replica && !replica_.empty();
    const auto deeper = [&](const Openings& domain, int64_t taken) {
      descend(domain, depth + 1, taken, by_replica, result);
    };
    if (depth < descent_.size() && share(openings, descent_[depth], pods, by_replica, deeper)) return;
    if (by_replica) {
      share(openings, replica_, pods, true,
            [&](const Openings& domain, int64_t taken) { descend(domain, depth, taken, false, result); });
      return;
    }
    for (const auto& [opening, count] : fill_nodes(openings, pods)) {
      result.insert(result.end(), count, opening->node);
      opening->room -= count;
    }
  }

  const Layout* layout_;
  const Nodes* anchors_;
  Level replica_;
  Level preferred_;
  std::vector<Level> descent_;
  Scatter scatter_;
  int64_t size_;
};

std::vector<Openings> scopes_of(const Openings& openings, const Level& required, const Nodes& anchors) {
  if (required.empty()) return {openings};
  const std::string fixed = commonest_domain(anchors, required);
  std::vector<Openings> scopes;
  for (auto& [name, domain] : partition(openings, required)) {
    if (!name.empty() && (fixed.empty() || name == fixed)) scopes.push_back(std::move(domain));
  }
  return scopes;
}

Openings pointers_to(std::vector<Opening>& openings) {
  Openings pointers;
  for (Opening& opening : openings) pointers.push_back(&opening);
  return pointers;
}

}  // namespace

int64_t capacity_for(const Layout& layout, const std::vector<Opening>& openings) {
  std::vector<Opening> copy = openings;
  return Planner(layout, layout.anchors, layout.replicas.back()).capacity(pointers_to(copy));
}

Nodes lay_out(const Layout& layout, std::vector<Opening> openings) {
  const Level required = layout.required();
  const Level replica_level = level_of(layout.rules.replica_topology, layout.hierarchy);
  const Openings all = pointers_to(openings);
  Nodes anchors = layout.anchors;
  Nodes result;
  // Replicas that are partly placed come first, each tied to its own domain. The rest go together.
  for (auto replica = layout.replicas.begin(); replica != layout.replicas.end();) {
    const auto last = replica->anchor != nullptr ? replica + 1 : layout.replicas.end();
    const std::string own = replica->anchor != nullptr ? domain_of(*replica->anchor, replica_level) : "";
    const Openings allowed = own.empty() ? all : partition(all, replica_level)[own];
    const size_t before = result.size();
    const Planner planner(layout, anchors, *replica);
    if (!planner.place(scopes_of(allowed, required, anchors), replica->pods * (last - replica), layout.growth,
                       result))
      return {};
    anchors.insert(anchors.end(), result.begin() + static_cast<std::ptrdiff_t>(before), result.end());
    replica = last;
  }
  return result;
}

}  // namespace rayberth
