#pragma once

#include <random>

#include "tests/support/objects.h"

namespace rayberth {

// Draws small clusters whose devices, taints and rules are few, so that many pods fit exactly or just miss.
class RandomCluster {
 public:
  explicit RandomCluster(uint64_t seed) : random_(seed), prefix_(fmt::format("s{}-", seed)) {}

  // The same for every seed.
  static std::vector<Json> classes();
  // Nodes, their slices and DeviceTaintRules.
  std::vector<Json> nodes();
  // The pod comes last, after its claims.
  std::vector<Json> pod(const std::string& name);
  Json budget(const std::string& name);
  Json budget_status();
  Json pod_status();

 private:
  bool chance(int one_in) { return random_() % one_in == 0; }
  int up_to(int most) { return static_cast<int>(1 + (random_() % most)); }
  std::string one_of(const Strings& choices) { return choices[random_() % choices.size()]; }

  Json device(const std::string& name, const std::string& type, const std::string& memory, int card);
  Json gpus(const std::string& node);
  Json network_cards(const std::string& node);
  Json option();
  Json claim(const std::string& name);
  Json affinity();

  std::mt19937_64 random_;
  std::string prefix_;
};

}  // namespace rayberth
