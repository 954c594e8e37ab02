#include "labels/node_facts.h"

#include "labels/gpu_facts.h"

namespace rayberth {
namespace {

// A node from a file has not been validated, and these values travel on to Ray.
std::string first_value(const Node& node, const Strings& keys) {
  for (const std::string& key : keys) {
    const std::string& value = value_of(node.labels, key);
    if (!value.empty() && is_label_value(value) && !is_placeholder(value)) return value;
  }
  return "";
}

void read_market_type(const Node& node, const NodeLabelKeys& keys, NodeFacts& facts) {
  std::string says_spot;
  std::string says_on_demand;
  bool overruled = false;
  for (const MarketKey& market : keys.market_type) {
    const std::string* value = node.labels.find(market.key);
    if (value == nullptr) continue;
    const std::string_view meaning = market.meaning(*value);
    if (!meaning.empty()) (meaning == kSpot ? says_spot : says_on_demand) = market.key + '=' + *value;
    overruled = overruled || (market.overrules && meaning == kSpot);
  }
  const auto present = [&](const std::string& key) { return node.labels.contains(key); };
  if (!says_spot.empty()) {
    facts.location.market_type = kSpot;
    if (!says_on_demand.empty() && !overruled) facts.market_conflict = says_spot + " and " + says_on_demand;
  } else if (!says_on_demand.empty() || std::ranges::any_of(keys.on_demand_by_default, present)) {
    facts.location.market_type = kOnDemand;
  }
}

bool is_on_azure(const Node& node) {
  return node.provider_id.starts_with("azure://") ||
         !node.labels.with_prefix("kubernetes.azure.com/").empty();
}

}  // namespace

NodeFacts facts_of(const Node& node, const NodeLabelKeys& keys) {
  NodeFacts facts;
  read_market_type(node, keys, facts);
  facts.location.zone = first_value(node, keys.zone);
  // Azure puts the fault domain there on a node that is in no zone.
  if (is_digits(facts.location.zone) && is_on_azure(node)) facts.location.zone.clear();
  facts.location.region = first_value(node, keys.region);
  facts.instance_type = first_value(node, keys.instance_type);
  read_gpu_facts(node, keys, facts);
  if (const NodeDevices& devices = node.devices; !devices.gpu_product.empty() || devices.gpu_memory_mib > 0)
    set_gpu_from_device(facts, devices.gpu_product, devices.gpu_memory_mib);
  facts.gpu_domain = first_value(node, keys.gpu_domain);
  return facts;
}

bool is_placeholder(std::string_view value) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"no-imds-data", "none", "null", "nil", "n-a", "not-available", "not-applicable", "not-set", "unknown",
       "undefined", "unset", "unassigned", "unavailable", "unspecified"});
  // The planner asks this of every node, and the first letter settles nearly all.
  if (value.empty() || !std::string_view("nNuU0").contains(value.front())) return false;
  // The NVLink clique of a GPU that is in no fabric.
  if (value.starts_with("00000000-0000-0000-0000-000000000000")) return true;
  const auto same = [](char given, char known) {
    return (given == '_' ? '-' : is_letter(given) ? given | ' ' : given) == known;
  };
  return std::ranges::any_of(kWords,
                             [&](std::string_view word) { return std::ranges::equal(value, word, same); });
}

std::string_view place_under(const Node& node, std::string_view key) {
  const std::string& value = value_of(node.labels, key);
  if (value.empty() || is_placeholder(value)) return {};
  const bool is_fault_domain = is_digits(value) && has(built_in_keys().zone, key) && is_on_azure(node);
  return is_fault_domain ? std::string_view() : value;
}

}  // namespace rayberth
