#include "placement/plan/spread.h"

#include <array>
#include <set>

namespace rayberth {
namespace {

// As for kube-scheduler, a node without a key is the last choice.
constexpr int64_t kUnlabelled = 1 << 20;
constexpr size_t kMostScatterKeys = 3;

// The group's pods on the nodes that have one value of one key.
struct Crowd {
  int64_t pods = 0;
  int64_t replica = -1;  // The last that was put there.
};
using Crowds = std::map<std::string_view, Crowd>;

// An opening, with the tallies that it shares with others.
struct Seat {
  Opening* opening = nullptr;
  std::vector<Crowd*> crowds;       // For each key, those of the Scatter first.
  int64_t* replica_room = nullptr;  // In its replica domain.

  // `values` has, for each key, how many of its values the group is on.
  auto cost(const Scatter& scatter, const std::vector<int64_t>& values, int64_t replica) const {
    const size_t keys = scatter.keys.size();
    std::array<int64_t, kMostScatterKeys> ours{};
    int64_t soft = 0;
    for (size_t i = 0; i < crowds.size(); ++i) {
      if (i >= keys) {
        soft += crowds[i]->pods;
      } else if (i < keys - scatter.loose_keys || values[i] < 2) {
        ours.at(i) = crowds[i]->replica == replica ? -1 : crowds[i]->pods;
      }
    }
    // Of the nodes that the group is on, the one whose loss would cost it least.
    const int64_t on_node = scatter.loose_keys == 0 ? 0 : crowds[keys - 1]->pods;
    return std::tuple(opening->node->suspect, ours, opening->rank.tier / Rank::kStated, soft, on_node == 0,
                      on_node, opening->rank, opening->node->id);
  }
};

std::vector<Crowds> crowds_of(const Spread& spread, const Strings& keys) {
  const Scatter& scatter = spread.scatter;
  std::vector<Crowds> crowds(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) {
    for (const Nodes* nodes : {&spread.anchors, &scatter.placed}) {
      for (const NodeState* node : *nodes) ++crowds[i][value_for_spread(*node, keys[i])].pods;
    }
    if (scatter.own != nullptr) crowds[i][value_for_spread(*scatter.own, keys[i])].replica = 0;
    if (i >= scatter.keys.size() || (i == 0 && scatter.needs_first)) crowds[i][""].pods = kUnlabelled;
  }
  return crowds;
}

}  // namespace

const std::string& value_for_spread(const NodeState& node, const std::string& key) {
  if (key == kHostLabel) return node.node.name;
  return key == kZoneLabel ? node.facts.location.zone : value_of(node.node.labels, key);
}

void spread_out(const std::vector<Opening*>& openings, const Spread& spread, int64_t pods, Nodes& result) {
  Strings keys = spread.scatter.keys;
  keys.insert(keys.end(), spread.keys.begin(), spread.keys.end());
  std::vector<Crowds> crowds = crowds_of(spread, keys);
  std::map<std::string, int64_t> replica_rooms;
  std::vector<Seat> places;
  for (Opening* opening : openings) {
    const std::string domain = domain_of(*opening->node, spread.replica_level);
    if (domain.empty() && !spread.replica_level.empty()) continue;
    Seat& place = places.emplace_back(opening);
    for (size_t i = 0; i < keys.size(); ++i)
      place.crowds.push_back(&crowds[i][value_for_spread(*opening->node, keys[i])]);
    place.replica_room = &(replica_rooms[domain] += opening->room);
  }

  std::vector<int64_t> values;
  for (const Crowds& all : crowds)
    values.push_back(std::ranges::count_if(all, [](const auto& crowd) { return crowd.second.pods > 0; }));
  const int64_t* domain = nullptr;  // Of the replica that is being placed.
  for (int64_t i = 0; i < pods; ++i) {
    const bool begins_a_replica = i % spread.replica_size == 0;
    const int64_t replica = i / spread.replica_size;
    const auto cost = [&](const Seat& place) { return place.cost(spread.scatter, values, replica); };
    const Seat* best = nullptr;
    for (const Seat& place : places) {
      const bool allowed =
          begins_a_replica ? *place.replica_room >= spread.replica_size : place.replica_room == domain;
      if (allowed && place.opening->room > 0 && (best == nullptr || cost(place) < cost(*best))) best = &place;
    }
    if (best == nullptr) return;
    domain = best->replica_room;
    --*best->replica_room;
    --best->opening->room;
    for (size_t key = 0; key < keys.size(); ++key) {
      Crowd& crowd = *best->crowds[key];
      values[key] += crowd.pods == 0 ? 1 : 0;
      crowd = {crowd.pods + 1, replica};
    }
    result.push_back(best->opening->node);
  }
}

int64_t breadth(const std::vector<Opening*>& openings, const Strings& keys, int64_t pods) {
  int64_t total = 0;
  for (const std::string& key : keys) {
    std::set<std::string_view> values;
    for (const Opening* opening : openings) values.insert(value_for_spread(*opening->node, key));
    values.erase("");
    total += std::min(std::ssize(values), pods);
  }
  return total;
}

}  // namespace rayberth
