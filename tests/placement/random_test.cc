// Seeded random tests against models too simple to be wrong.

#include <deque>
#include <random>

#include "placement/schedule/engine.h"
#include "simulate/workload.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}
  int below(size_t count) { return static_cast<int>(random_() % count); }
  std::string one_of(const Strings& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 random_;
};

// `zone` is not in the hierarchy, and cuts across it. Some nodes lack some keys.
Node random_node(const std::string& name, Dice& dice) {
  Node node = make_node(name, 8000, 8192, dice.below(5), "");
  for (const char* key : {"block", "rack", "zone"}) {
    if (dice.below(10) > 0) node.labels[key] = std::to_string(dice.below(2));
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

  bool together(const std::string& key, size_t first, size_t second) const {
    const StringMap& a = nodes[places[first]].labels;
    const StringMap& b = nodes[places[second]].labels;
    return key.empty() || (a.contains(key) && value_of(a, key) == value_of(b, key) &&
                           (key != "rack" || value_of(a, "block") == value_of(b, "block")));
  }

  bool is_valid() const {
    for (size_t i = 0; i < places.size(); ++i) {
      if (places[i] < 0) continue;
      if (std::ranges::count(places, places[i]) * 1000 > amount_of(nodes[places[i]].allocatable, kNvidiaGpu))
        return false;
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
  pod.cluster_uid = "cluster";
  pod.group_name = group;
  pod.replica = std::to_string(index / hosts);
  pod.group = rules;
  return pod;
}

PodNeeds bound_head() {
  return {.uid = "head",
          .node_name = "elsewhere",
          .request = {.pods = 1},
          .is_head = true,
          .cluster_uid = "cluster"};
}

Puzzle random_puzzle(Dice& dice) {
  Puzzle puzzle{.rules = random_rules(dice), .hosts = 1 + dice.below(3)};
  for (int i = 2 + dice.below(5); i > 0; --i)
    puzzle.nodes.push_back(random_node(std::to_string(puzzle.nodes.size()), dice));
  puzzle.nodes[0].labels.merge(StringMap{{"block", "0"}, {"rack", "0"}, {"zone", "0"}});
  // With no rule over the group, each replica would be a gang by itself.
  const bool group_wide = !(puzzle.rules.required_topology + puzzle.rules.preferred_topology).empty();
  puzzle.places.assign(static_cast<size_t>(puzzle.hosts) *
                           (group_wide || puzzle.hosts == 1 ? 1 + dice.below(6 / puzzle.hosts) : 1),
                       -1);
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
    Engine engine(config);
    for (const Node& node : puzzle.nodes) engine.put_node(node);
    const int64_t replicas = std::ssize(puzzle.places) / puzzle.hosts;
    engine.put_ray_cluster("cluster", {.groups = {{"g", {replicas, replicas, replicas, puzzle.hosts}}}});
    engine.put_pod(bound_head(), {});
    for (int i = 0; i < std::ssize(puzzle.places); ++i) {
      PodNeeds pod = member("g", i, puzzle.hosts, puzzle.rules);
      if (puzzle.places[i] >= 0) pod.node_name = std::to_string(puzzle.places[i]);
      engine.put_pod(pod, {});
    }
    const PodNeeds first = member("g", 0, puzzle.hosts, puzzle.rules);
    const Decision decision = engine.assess(first, engine.schedulable_nodes(first), {});
    ASSERT_EQ(!decision.plan.empty(), Puzzle(puzzle).solve())
        << "seed " << seed << ": " << decision.message();
    ++outcomes[decision.plan.empty() ? 0 : 1];
    for (size_t i = 0; i < decision.plan.size(); ++i) {
      puzzle.places[std::stoi(decision.gang.members[i]->name.substr(1))] =
          std::stoi(decision.plan[i]->node.name);
    }
    ASSERT_TRUE(puzzle.is_valid() && has(puzzle.places, -1) == decision.plan.empty()) << "seed " << seed;
  }
  EXPECT_THAT(outcomes, testing::Each(testing::Gt(1000)));
}

// An API server and a scheduler that act at random, and a watch that lags behind them.
class World {
 public:
  World(uint64_t seed, bool hostile)
      : dice_(seed), hostile_(hostile), engine_(config_of("topology: {levels: [block, rack]}")) {
    RayClusterSizes sizes;
    for (const char* group : {"a", "b", "c"}) {
      const int replicas = 1 + dice_.below(3);
      sizes.groups[group] = {replicas, replicas, replicas, 1 + dice_.below(2)};
      rules_[group] = random_rules(dice_);
    }
    engine_.put_ray_cluster("cluster", sizes_ = sizes);
    engine_.put_pod(pods_["head"] = bound_head(), now_);
    for (int i = 0; i < 8; ++i) put_node(std::to_string(i));
  }

  void step() {
    const int roll = dice_.below(100);
    PodNeeds* pod = &std::next(pods_.begin(), dice_.below(pods_.size()))->second;
    if (roll < 15) {
      create();
    } else if (roll < 70) {
      if (pod->node_name.empty()) schedule(*pod);
    } else if (roll < 76) {
      if (!pod->is_head) erase(std::string(pod->uid));
    } else if (roll < 90) {
      deliver();
    } else if (roll < 96) {
      engine_.tick(now_ += std::chrono::seconds(dice_.below(8)));
    } else if (hostile_) {
      disturb(*pod);
    }
  }

  // What the nodes have free is what is allocatable, less what is bound and what is promised.
  void expect_consistent() {
    for (const NodeState* node : engine_.cluster().nodes()) {
      Amounts free = node->allocatable;
      for (const auto& [uid, pod] : engine_.cluster().pods())
        free.add(pod.request, pod.node == node ? -1 : 0);
      for (const auto& [uid, held] : engine_.ledger().reservations())
        free.add(held.amounts, held.node == node ? -1 : 0);
      ASSERT_TRUE(free == node->free) << node->node.name;
      int64_t really_free = node->allocatable.of(kNvidiaGpu);
      for (const auto& [uid, pod] : pods_)
        really_free -= pod.node_name == node->node.name ? pod.request.of(kNvidiaGpu) : 0;
      ASSERT_TRUE(hostile_ || (really_free >= 0 && free.of(kNvidiaGpu) >= 0))
          << "overcommitted " << node->node.name;
    }
    for (const auto& [uid, held] : engine_.ledger().reservations()) {
      ASSERT_TRUE(engine_.cluster().pod(uid)->pending);
      ASSERT_TRUE(held.hold == 0 || has(engine_.ledger().holds().at(held.hold).members, uid));
    }
  }

  // Once the watch has caught up and every promise has run out, the state is that of a fresh engine.
  void expect_same_as_rebuilt() {
    while (!lagging_.empty()) deliver();
    engine_.tick(now_ += std::chrono::hours(1));
    EXPECT_THAT(engine_.ledger().reservations(), IsEmpty());
    EXPECT_THAT(engine_.ledger().holds(), IsEmpty());
    Cluster rebuilt(engine_.config());
    for (const auto& [uid, pod] : pods_) rebuilt.put_pod(pod);
    for (const auto& [name, node] : nodes_) rebuilt.put_node(node);
    ASSERT_EQ(engine_.cluster().nodes().size(), rebuilt.nodes().size());
    EXPECT_EQ(engine_.cluster().pods().size(), rebuilt.pods().size());
    for (const NodeState* node : rebuilt.nodes()) {
      const NodeState& kept = *engine_.cluster().node(node->node.name);
      EXPECT_TRUE(kept.free == node->free && kept.facts == node->facts && kept.gpus == node->gpus &&
                  kept.reserved == Amounts());
    }
    for (const auto& [uid, pod] : pods_)
      EXPECT_EQ(engine_.cluster().group(pod.group_key()), rebuilt.group(pod.group_key()));
  }

  const EngineCounts& counts() const { return engine_.counts(); }

 private:
  void put_node(const std::string& name) { engine_.put_node(nodes_[name] = random_node(name, dice_)); }

  void create() {
    const std::string group = dice_.one_of({"a", "b", "c", "single"});
    PodNeeds pod = make_pod(1000, 1024, dice_.below(3));
    if (group != "single") {
      const GroupSize& size = sizes_.groups.at(group);
      pod = member(group, dice_.below(size.replicas * size.hosts), static_cast<int>(size.hosts),
                   rules_.at(group));
      if (std::ranges::any_of(pods_, [&](const auto& other) { return other.second.name == pod.name; }))
        return;
    }
    pod.uid = std::to_string(++created_);
    lagging_.emplace_back(pods_[pod.uid] = pod, true);
  }

  void erase(const std::string& uid) {
    lagging_.emplace_back(pods_.at(uid), false);
    pods_.erase(uid);
    answers_.erase(uid);
  }

  void schedule(PodNeeds& pod) {
    if (!answers_.contains(pod.uid) || dice_.below(10) == 0) {
      const Decision decision = engine_.filter(pod, engine_.schedulable_nodes(pod), now_);
      answers_.erase(pod.uid);
      if (!decision.nodes.empty()) answers_[pod.uid] = decision.nodes[0]->node.name;
      return;
    }
    const BindVerdict::Step step = engine_.bind(pod.uid, answers_[pod.uid], now_).step;
    if (step == BindVerdict::Step::kRefuse) answers_.erase(pod.uid);
    if (step != BindVerdict::Step::kBind) return;
    pod.node_name = answers_[pod.uid];
    lagging_.emplace_back(pod, true);
  }

  void deliver() {
    for (int i = dice_.below(6); i > 0 && !lagging_.empty(); --i, lagging_.pop_front()) {
      const auto& [pod, exists] = lagging_.front();
      exists ? engine_.put_pod(pod, now_) : engine_.erase(Kind::kPod, pod.uid, now_);
    }
  }

  // Nodes change or go, another scheduler binds a pod, or the watch loses its place and lists again.
  void disturb(PodNeeds& pod) {
    const std::string node = std::to_string(dice_.below(8));
    const int roll = dice_.below(4);
    if (roll == 0) {
      put_node(node);
    } else if (roll == 1) {
      nodes_.erase(node);
      engine_.erase(Kind::kNode, node, now_);
    } else if (roll == 2 && pod.node_name.empty()) {
      pod.node_name = node;
      lagging_.emplace_back(pod, true);
    } else {
      lagging_.clear();
      engine_.begin_list(Kind::kPod);
      for (const auto& [uid, listed] : pods_) engine_.put_pod(listed, now_);
      engine_.end_list(Kind::kPod, now_);
    }
  }

  Dice dice_;
  bool hostile_;
  Engine engine_;
  Time now_ = Time() + std::chrono::hours(1);
  RayClusterSizes sizes_;
  std::map<std::string, GroupRules> rules_;
  std::map<std::string, Node> nodes_;
  std::map<std::string, PodNeeds> pods_;
  StringMap answers_;
  std::deque<std::pair<PodNeeds, bool>> lagging_;
  int created_ = 0;
};

TEST(RandomPlacement, TheLedgerNeverOvercommitsOrLeaksAndTheStateEqualsARebuiltOne) {
  EngineCounts total;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    World world(seed, seed % 2 == 1);
    for (int i = 0; i < 600; ++i) {
      world.step();
      ASSERT_NO_FATAL_FAILURE(world.expect_consistent());
    }
    world.expect_same_as_rebuilt();
    total.completed_holds += world.counts().completed_holds;
    total.broken_holds += world.counts().broken_holds;
    total.expired_holds += world.counts().expired_holds;
  }
  EXPECT_THAT((std::array{total.completed_holds, total.broken_holds, total.expired_holds}),
              testing::Each(testing::Gt(20)));
}

}  // namespace
}  // namespace rayberth
