#pragma once

// What users can change in objects that already exist.

#include "placement/workload/workload.h"
#include "tests/placement/dice.h"

namespace rayberth {

// One annotation, label or owner, or the size.
inline void edit_at_random(PodNeeds& pod, Dice& dice) {
  switch (dice.below(9)) {
    case 0:
      pod.group = pod.group.gang ? GroupRules() : GroupRules{.gang = true};
      break;
    case 1:
      pod.group = {.required_topology = dice.one_of({"rack", "zone", "no-such-label"}), .gang = true};
      break;
    case 2:
      pod.bad_rule = pod.bad_rule.empty() ? "a mistyped key" : "";
      break;
    case 3:
      pod.opted_out = !pod.opted_out;
      break;
    case 4:
      pod.group_name = dice.one_of({"g0", "g1", "no-such-group"});
      break;
    case 5:
      pod.is_leader = !pod.is_leader;
      break;
    case 6:
      pod.workload_id.clear();
      break;
    case 7:
      pod.lifetime.max_runtime = 30 * dice.below(3);
      break;
    default:
      pod.request.cpu = int64_t{500} * (1 + dice.below(4));
  }
}

inline void take_back(PodNeeds& pod, const PodNeeds& original) {
  const auto editable = [](auto& one) {
    return std::tie(one.group, one.bad_rule, one.opted_out, one.group_name, one.is_leader, one.workload_id,
                    one.lifetime, one.request);
  };
  editable(pod) = editable(original);
}

// A copy with one change, which can be none.
inline Workload edited(Workload needs, Dice& dice) {
  const auto group = std::next(needs.sets.begin(), 1 + dice.below(needs.sets.size() - 1));
  switch (dice.below(6)) {
    case 0:
      needs.rules = needs.rules.gang ? GroupRules() : GroupRules{.required_topology = "zone", .gang = true};
      break;
    case 1:
      needs.bad_rule = "a mistyped key";
      break;
    case 2:
      group->second.size.replicas = dice.below(5);
      break;
    case 3:
      group->second.size.hosts = 2;
      break;
    case 4:
      needs.sets.erase(group);
      break;
    default:
      break;
  }
  return needs;
}

}  // namespace rayberth
