#include "placement/plan/spread.h"

namespace rayberth {
namespace {

// As for kube-scheduler, a node without a key is the last choice.
constexpr int64_t kUnlabelled = 1 << 20;

// An opening, with the tallies that it shares with others.
struct Place {
  Opening* opening = nullptr;
  std::vector<int64_t*> crowds;     // For each key, the group's pods on nodes of the same value.
  int64_t* replica_room = nullptr;  // In its replica domain.

  auto cost() const {
    int64_t crowd = 0;
    for (const int64_t* pods : crowds) crowd += *pods;
    return std::tuple(opening->rank.tier / Rank::kStated, crowd, opening->rank, opening->node->id);
  }
};

}  // namespace

void spread_out(const std::vector<Opening*>& openings, const Spread& spread, int64_t pods, Nodes& result) {
  std::vector<std::map<std::string, int64_t>> crowds;
  for (const std::string& key : spread.keys)
    crowds.emplace_back(count_by_domain(spread.anchors, {key}))[""] = kUnlabelled;
  std::map<std::string, int64_t> replica_rooms;
  std::vector<Place> places;
  for (Opening* opening : openings) {
    const Node& node = opening->node->node;
    const std::string domain = domain_of(node, spread.replica_level);
    if (domain.empty() && !spread.replica_level.empty()) continue;
    Place& place = places.emplace_back(opening);
    for (size_t i = 0; i < spread.keys.size(); ++i)
      place.crowds.push_back(&crowds[i][value_of(node.labels, spread.keys[i])]);
    place.replica_room = &(replica_rooms[domain] += opening->room);
  }

  const int64_t* domain = nullptr;  // Of the replica that is being placed.
  for (int64_t i = 0; i < pods; ++i) {
    const bool begins_a_replica = i % spread.replica_size == 0;
    const Place* best = nullptr;
    for (const Place& place : places) {
      const bool allowed =
          begins_a_replica ? *place.replica_room >= spread.replica_size : place.replica_room == domain;
      if (allowed && place.opening->room > 0 && (best == nullptr || place.cost() < best->cost()))
        best = &place;
    }
    if (best == nullptr) return;
    domain = best->replica_room;
    --*best->replica_room;
    --best->opening->room;
    for (int64_t* crowd : best->crowds) ++*crowd;
    result.push_back(best->opening->node);
  }
}

int64_t breadth(const std::vector<Opening*>& openings, const Strings& keys, int64_t pods) {
  int64_t total = 0;
  for (const std::string& key : keys) {
    std::set<std::string_view> values;
    for (const Opening* opening : openings) values.insert(value_of(opening->node->node.labels, key));
    values.erase("");
    total += std::min(std::ssize(values), pods);
  }
  return total;
}

}  // namespace rayberth
