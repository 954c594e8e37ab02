// The planner against a search too simple to be wrong.

#include "placement/reporting/explanation.h"
#include "placement/scheduler.h"
#include "simulate/scenario.h"
#include "tests/placement/dice.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

// `zone` is not in the hierarchy, and cuts across it. Some nodes lack some keys.
Node random_node(const std::string& name, Dice& dice) {
  Node node = make_node(name, 8000, 8192, dice.below(5), "");
  for (const char* key : {"block", "rack", "zone"}) {
    if (dice.below(10) > 0) node.labels.emplace(key, std::to_string(dice.below(2)));
  }
  return node;
}

GroupRules random_rules(Dice& dice) {
  const Strings keys = {"", "", "block", "rack", "zone"};
  return {dice.one_of(keys), dice.one_of(keys), dice.one_of(keys), true};
}

// Written apart from domain_of(). A pod of -1 is not placed.
struct Puzzle {
  std::vector<Node> nodes;
  GroupRules rules;
  int hosts = 1;
  std::vector<int> places;
  Strings zones;  // The one that each pod must be in, if any.

  bool together(const std::string& key, size_t first, size_t second) const {
    const LabelSet& a = nodes[places[first]].labels;
    const LabelSet& b = nodes[places[second]].labels;
    return key.empty() || (a.contains(key) && value_of(a, key) == value_of(b, key) &&
                           (key != "rack" || value_of(a, "block") == value_of(b, "block")));
  }

  bool is_valid() const {
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] < 0) continue;
      if (std::ranges::count(places, places[i]) * 1000 > amount_of(nodes[places[i]].allocatable, kNvidiaGpu))
        return false;
      if (!zones[i].empty() && value_of(nodes[places[i]].labels, "zone") != zones[i]) return false;
      for (size_t j = 0; j <= i; ++j) {
        if (places[j] < 0) continue;
        if (!together(rules.required_topology, i, j)) return false;
        if (i / hosts == j / hosts && !together(rules.replica_topology, i, j)) return false;
      }
    }
    return true;
  }

  bool solve() {
    const auto open = std::ranges::find(places, -1);
    if (open == places.end()) return true;
    for (int node = 0; node < std::ssize(nodes); ++node) {
      *open = node;
      if (is_valid() && solve()) return true;
    }
    *open = -1;
    return false;
  }
};

PodNeeds member(const std::string& group, int index, int hosts, const GroupRules& rules) {
  PodNeeds pod = make_pod(1000, 1024, 1);
  pod.name = pod.uid = group + std::to_string(index);
  pod.workload_id = "cluster";
  pod.group_name = group;
  pod.replica = std::to_string(index / hosts);
  pod.group = rules;
  return pod;
}

PodNeeds bound_head() {
  PodNeeds head = make_pod(0, 0, 0);
  head.uid = "head";
  head.node_name = "elsewhere";
  head.workload_id = "cluster";
  head.is_leader = true;
  return head;
}

Puzzle random_puzzle(Dice& dice) {
  Puzzle puzzle{.rules = random_rules(dice), .hosts = 1 + dice.below(3)};
  for (int i = 2 + dice.below(5); i > 0; --i)
    puzzle.nodes.push_back(random_node(std::to_string(puzzle.nodes.size()), dice));
  for (const char* key : {"block", "rack", "zone"}) puzzle.nodes[0].labels.emplace(key, "0");
  // With no rule over the group, each replica would be a gang by itself.
  const bool group_wide = !(puzzle.rules.required_topology + puzzle.rules.preferred_topology).empty();
  puzzle.places.assign(static_cast<size_t>(puzzle.hosts) *
                           (group_wide || puzzle.hosts == 1 ? 1 + dice.below(6 / puzzle.hosts) : 1),
                       -1);
  // Members that differ are sure to be placed only without replica-topology.
  const bool differ = puzzle.rules.replica_topology.empty() && dice.below(2) == 0;
  for (size_t i = 0; i < puzzle.places.size(); ++i)
    puzzle.zones.push_back(differ ? dice.one_of({"", "0", "1"}) : "");
  for (size_t i = 1; i < puzzle.places.size(); ++i) {
    puzzle.places[i] = dice.below(6) == 0 ? dice.below(puzzle.nodes.size()) : -1;
    if (!puzzle.is_valid()) puzzle.places[i] = -1;
  }
  return puzzle;
}

TEST(RandomPlacement, AGangIsPlacedWheneverAPlacementExists) {
  const Config config = config_of("topology: {levels: [block, rack]}");
  std::array<int, 2> outcomes{};
  for (uint64_t seed = 0; seed < 5000; ++seed) {
    Dice dice(seed);
    Puzzle puzzle = random_puzzle(dice);
    Scheduler scheduler(config);
    for (const Node& node : puzzle.nodes) scheduler.apply(NodeSeen{node}, {});
    const int64_t replicas = std::ssize(puzzle.places) / puzzle.hosts;
    Workload owner = make_workload();
    owner.sets["g"].size = {replicas, replicas, replicas, puzzle.hosts};
    scheduler.apply(WorkloadSeen{"cluster", owner}, {});
    scheduler.apply(PodSeen{bound_head()}, {});
    const Strings spread_keys = seed % 3 == 0 ? Strings{dice.one_of({"rack", "zone"})} : Strings();
    for (int i = 0; i < std::ssize(puzzle.places); ++i) {
      PodNeeds pod = member("g", i, puzzle.hosts, puzzle.rules);
      pod.scheduling.spread_keys = spread_keys;
      if (!puzzle.zones[i].empty())
        pod.eligibility.constraint.terms = {{{.key = "zone", .values = {puzzle.zones[i]}}}};
      if (puzzle.places[i] >= 0) pod.node_name = std::to_string(puzzle.places[i]);
      scheduler.apply(PodSeen{pod}, {});
    }
    const Explanation decision = explain_pod(scheduler.view(), scheduler.view().cluster.pending("g0"), {});
    ASSERT_EQ(!decision.plan.empty(), Puzzle(puzzle).solve())
        << "seed " << seed << ": " << decision.reason.text();
    ++outcomes[decision.plan.empty() ? 0 : 1];
    for (const auto& [pod, node] : decision.plan) puzzle.places[std::stoi(pod.substr(1))] = std::stoi(node);
    ASSERT_TRUE(puzzle.is_valid() && has(puzzle.places, -1) == decision.plan.empty()) << "seed " << seed;
  }
  EXPECT_THAT(outcomes, testing::Each(testing::Gt(1000)));
}

}  // namespace
}  // namespace rayberth
