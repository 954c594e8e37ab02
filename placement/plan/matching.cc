#include "placement/plan/matching.h"

#include <span>

namespace rayberth {
namespace {

// Gives members nodes by augmenting paths, and so succeeds whenever that can be done.
class Matching {
 public:
  // Earlier openings are taken first. A node may be in several.
  Matching(std::span<const PodRequest> members, std::vector<Opening> openings)
      : members_(members),
        openings_(std::move(openings)),
        seated_(openings_.size()),
        usable_(members.size()) {}

  Nodes solve() {
    for (size_t member = 0; member < members_.size(); ++member) {
      visited_.assign(openings_.size(), false);
      if (!seat(member)) return {};
    }
    Nodes nodes(members_.size());
    for (size_t i = 0; i < openings_.size(); ++i) {
      for (const size_t member : seated_[i]) nodes[member] = openings_[i].node;
    }
    return nodes;
  }

 private:
  // One more opening than there are other members is always enough.
  const std::vector<size_t>& usable_by(size_t member) {
    std::vector<size_t>& usable = usable_[member];
    if (!usable.empty()) return usable;
    for (size_t i = 0; i < openings_.size() && usable.size() < members_.size(); ++i) {
      if (openings_[i].room > 0 && members_[member].may_use(*openings_[i].node)) usable.push_back(i);
    }
    return usable;
  }

  bool seat(size_t member) {
    const std::vector<size_t>& usable = usable_by(member);
    const auto open =
        std::ranges::find_if(usable, [&](size_t i) { return std::ssize(seated_[i]) < openings_[i].room; });
    if (open != usable.end()) {
      seated_[*open].push_back(member);
      return true;
    }
    for (const size_t i : usable) {
      if (visited_[i]) continue;
      visited_[i] = true;
      const auto moved = std::ranges::find_if(seated_[i], [&](size_t other) { return seat(other); });
      if (moved == seated_[i].end()) continue;
      *moved = member;
      return true;
    }
    return false;
  }

  std::span<const PodRequest> members_;
  std::vector<Opening> openings_;
  std::vector<std::vector<size_t>> seated_;  // By opening.
  std::vector<std::vector<size_t>> usable_;  // By member.
  std::vector<bool> visited_;
};

using Rooms = std::unordered_map<const NodeState*, Opening>;

std::vector<Opening> openings_on(const Nodes& nodes, const Rooms& rooms) {
  std::vector<Opening> openings;
  for (const NodeState* node : nodes) openings.push_back(rooms.at(node));
  return openings;
}

// Searches the domains that have room for the pods, the tightest first.
bool search(const Togetherness& together, const Nodes& nodes, const Rooms& rooms, int64_t pods,
            const std::function<bool(const Nodes&)>& attempt) {
  const auto cost = [&](const Nodes& domain) {
    const int64_t room = room_in(openings_on(domain, rooms));
    return room < pods ? DomainCost() : DomainCost({room});
  };
  return search_domains(together, nodes, cost, attempt);
}

// The places that like members would take come first, so that packing and spread hold as far as they can.
Nodes match_in(std::span<const PodRequest> members, const Layout& layout, const Nodes& domain, Rooms rooms) {
  std::vector<Opening> places;
  for (const NodeState* node : lay_out(layout, openings_on(domain, rooms))) {
    places.push_back({node, 1});
    --rooms.at(node).room;
  }
  std::vector<Opening> rest = openings_on(domain, rooms);
  std::ranges::stable_sort(rest, {}, &Opening::rank);
  places.insert(places.end(), rest.begin(), rest.end());
  return Matching(members, std::move(places)).solve();
}

// One replica after another, each in the first of its domains that will do.
Nodes match_replicas(const PodSetRequest& set, const Nodes& scope, Rooms rooms) {
  Nodes result;
  for (const Replica& replica : set.layout.replicas) {
    const auto members = std::span(set.members).subspan(result.size(), replica.pods);
    Togetherness own;
    own.rules.required_topology = set.layout.rules.replica_topology;
    own.hierarchy = set.layout.hierarchy;
    if (replica.anchor != nullptr) own.anchors = {replica.anchor};
    Nodes found;
    search(own, scope, rooms, replica.pods, [&](const Nodes& domain) {
      found = Matching(members, openings_on(domain, rooms)).solve();
      return !found.empty();
    });
    if (found.empty()) return {};
    for (const NodeState* node : found) --rooms.at(node).room;
    result.insert(result.end(), found.begin(), found.end());
  }
  return result;
}

}  // namespace

Nodes match_members(const PodSetRequest& set, const std::vector<Opening>& openings) {
  Nodes nodes;
  Rooms all;
  for (const Opening& opening : openings) {
    nodes.push_back(opening.node);
    all.emplace(opening.node, opening);
  }
  Nodes result;
  search(set.layout, nodes, all, std::ssize(set.members), [&](const Nodes& domain) {
    Rooms rooms;
    for (const NodeState* node : domain) rooms.insert(*all.find(node));
    result = set.layout.rules.replica_topology.empty()
                 ? match_in(set.members, set.layout, domain, std::move(rooms))
                 : match_replicas(set, domain, std::move(rooms));
    return !result.empty();
  });
  return result;
}

}  // namespace rayberth
