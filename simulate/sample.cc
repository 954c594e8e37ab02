#include "simulate/scenario.h"

namespace rayberth {
namespace {

struct Row {
  int count;
  int64_t cores;
  int64_t memory_gib;
  int64_t gpus;
  const char* models;
};

constexpr auto kNodeKinds = std::to_array<Row>({
    {60, 96, 1152, 8, "A100"},
    {24, 192, 2048, 8, "H100"},
    {50, 48, 192, 4, "L4"},
    {60, 32, 128, 2, "T4"},
    {30, 8, 32, 1, "T4"},
});

// `count` is a relative frequency.
constexpr auto kPodKinds = std::to_array<Row>({
    {90, 4, 16, 1, ""},
    {60, 8, 32, 1, ""},
    {40, 14, 60, 1, ""},
    {30, 6, 24, 1, "T4"},
    {20, 10, 40, 1, "L4,T4"},
    {20, 12, 120, 1, "A100,H100"},
    {12, 20, 96, 2, ""},
    {6, 40, 400, 4, "A100,H100"},
    {4, 88, 1000, 8, "A100,H100"},
    {2, 160, 1600, 8, "H100"},
    {25, 8, 24, 0, ""},
});

}  // namespace

Scenario sample_scenario() {
  Scenario scenario;
  for (const Row& row : kNodeKinds) {
    for (int i = 0; i < row.count; ++i) {
      scenario.nodes.push_back(make_node(fmt::format("node-{:03}", scenario.nodes.size()), row.cores * 1000,
                                         row.memory_gib * 1024, row.gpus, row.models));
    }
  }
  for (const Row& row : kPodKinds) {
    scenario.pods.insert(scenario.pods.end(), row.count,
                         make_pod(row.cores * 1000, row.memory_gib * 1024, row.gpus, split(row.models, ',')));
  }
  return scenario;
}

Strings racked_levels() {
  return {"example.com/block", "example.com/rack"};
}

std::vector<Node> racked_nodes() {
  std::vector<Node> nodes;
  for (int i = 0; i < 512; ++i) {
    Node& node =
        nodes.emplace_back(make_node(fmt::format("node-{:03}", i), 96'000, int64_t{1024} * 1024, 8, "H100"));
    node.labels.emplace(racked_levels()[0], fmt::format("b{}", i / 64));
    node.labels.emplace(racked_levels()[1], fmt::format("r{:02}", i / 16));
  }
  return nodes;
}

}  // namespace rayberth
