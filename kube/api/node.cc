#include "kube/api/node.h"

#include "kube/api/closure.h"

namespace rayberth {

Node decode_node(const Json& object) {
  const Json& metadata = object.require("metadata");
  const Json& spec = object["spec"];
  const Json& status = object["status"];
  Node node;
  node.name = metadata.require("name").str();
  node.labels = metadata["labels"].string_map();
  node.provider_id = spec["providerID"].str();
  // The API server defaults one to the other; a file has not been through it.
  node.allocatable = decode_resources(status[status["allocatable"].is_null() ? "capacity" : "allocatable"]);
  node.unschedulable = spec["unschedulable"].boolean();
  node.deleting = !metadata["deletionTimestamp"].is_null();
  for (const auto& [name, amount] : decode_resources(status["capacity"])) {
    const auto listed = node.allocatable.find(name);
    if (name.contains('/') && amount > (listed == node.allocatable.end() ? 0 : listed->second))
      node.capacity[name] = amount;
  }
  for (const auto& [key, value] : metadata["annotations"].members()) {
    if (lower(key).starts_with("rayberth.io/")) node.rules[key] = value.scalar();
  }
  for (const Json& entry : status["conditions"].items()) {
    static constexpr std::array kOfTheKubelet = {"Ready", "MemoryPressure", "DiskPressure", "PIDPressure"};
    // YAML reads an unquoted True as a flag.
    const std::string state =
        entry["status"].is_bool() ? to_json(entry["status"]) : lower(entry["status"].str());
    Condition condition{entry["type"].str(), {}, entry["message"].str()};
    if (state == "true" || state == "false") condition.holds = state == "true";
    if (condition.is_trouble() || !has(kOfTheKubelet, condition.type))
      node.conditions.push_back(std::move(condition));
  }
  for (const Json& taint : spec["taints"].items()) {
    if (taint["key"].str() == kClosedTaint) {
      node.closed_until = std::clamp<int64_t>(parse_integer(taint["value"].str()).value_or(0), 0, UINT32_MAX);
    } else {
      node.taints.push_back(decode_taint(taint));
    }
  }
  return node;
}

}  // namespace rayberth
