#pragma once

#include "placement/schedule/engine.h"
#include "tests/support/gpu_objects.h"
#include "tests/support/testing.h"

namespace rayberth {

// An engine, with the test in the part of kube-scheduler and the watch. A pod's UID is `default/NAME`.
class EngineFixture : public testing::Test {
 protected:
  void configure(std::string_view config) { engine_ = std::make_unique<Engine>(config_of(config)); }
  Engine& engine() { return *engine_; }
  static std::string uid(const std::string& name) { return "default/" + name; }

  void add_node(const Json& node) { engine().put_node(decode_node(node)); }
  void add_node(const std::string& name, int gpus, const std::string& labels = "") {
    add_node(gpu_node(name, gpus, labels));
  }
  void put(const Json& pod) { engine().put_pod(decode_pod_needs(pod), now_); }
  void put_on(const std::string& node, Json pod) {
    pod.edit("spec").edit("nodeName") = node;
    put(pod);
  }
  void remove(const std::string& name) { engine().erase(Kind::kPod, uid(name), now_); }

  Decision filter(const Json& pod) {
    const PodNeeds needs = decode_pod_needs(pod);
    return engine().filter(needs, engine().schedulable_nodes(needs), now_);
  }
  // The nodes' names, or else the refusal's.
  std::string answer(const Json& pod) {
    const Decision decision = filter(pod);
    return decision.nodes.empty() ? std::string(name_of(decision.refusal)) : names_of(decision.nodes);
  }
  static std::string names_of(const Nodes& nodes) {
    Strings names;
    for (const NodeState* node : nodes) names.push_back(node->node.name);
    return join(names, " ");
  }
  BindVerdict::Step bind(const std::string& name, const std::string& node) {
    return engine().bind(uid(name), node, now_).step;
  }
  int64_t free_gpus(const std::string& node) {
    return engine().cluster().node(node)->free.of("nvidia.com/gpu");
  }

  // Lets time pass, and returns the pods woken since the last call.
  Strings pass(int seconds) {
    now_ += std::chrono::seconds(seconds);
    engine().tick(now_);
    Strings woken;
    for (const Action& action : engine().take_actions()) {
      (action.type == Action::Type::kWarn ? warnings_ : woken)
          .push_back(action.type == Action::Type::kWarn ? action.text : action.name);
    }
    return woken;
  }

  std::string preempt(const Json& pod, const std::vector<Eviction>& candidates) {
    const Eviction* chosen = engine().preempt(decode_pod_needs(pod), candidates, now_);
    return chosen == nullptr ? "none" : chosen->node_name;
  }

  Time now_ = Time() + std::chrono::hours(1);
  Strings warnings_;

 private:
  std::unique_ptr<Engine> engine_ = std::make_unique<Engine>(config_of("topology: {levels: [block, rack]}"));
};

}  // namespace rayberth
