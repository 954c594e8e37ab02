#include "webhook/flavor_affinity.h"

#include "labels/gpu.h"
#include "labels/gpu_catalog.h"
#include "labels/gpu_rules.h"

namespace rayberth {
namespace {

constexpr const char* kProductKey = "nvidia.com/gpu.product";

Strings telling_keys(const NodeLabelKeys& keys) {
  Strings all;
  for (const MarketKey& market : keys.market_type) all.push_back(market.key);
  for (const Strings* list :
       {&keys.zone, &keys.region, &keys.instance_type, &keys.gpu_product, &keys.gpu_hint})
    all.insert(all.end(), list->begin(), list->end());
  return all;
}

// A flavor's nodes need not exist yet. Where the provider is not known, they may be any's.
void add_possible_nodes(const LabelSettings& settings, std::set<StringMap>& nodes) {
  for (const MarketKey& market : settings.keys.market_type) {
    for (const Strings* values : {&market.spot, &market.on_demand}) {
      for (const std::string& value : *values)
        nodes.insert(StringMap{{market.key, value == "*" ? "true" : value}});
    }
  }
  for (const std::string_view product : common_gpu_products())
    nodes.insert(StringMap{{kProductKey, std::string(product)}});
  for (const Provider& provider : providers()) {
    if (!settings.provider->gpu_offers.empty() && &provider != settings.provider) continue;
    for (const GpuOffer& offer : provider.gpu_offers) {
      if (offer.instance_types.empty()) nodes.insert(StringMap{{offer.key, offer.value}});
      for (const std::string& type : offer.instance_types)
        nodes.insert(StringMap{{offer.key, offer.value}, {built_in_keys().instance_type.front(), type}});
    }
  }
}

// What is not known contradicts nothing. Only NVIDIA's own label says all that a rule can ask of a card.
bool contradicts(const StringMap& labels, const NodeRules& rules, const NodeLabelKeys& keys) {
  Node node;
  for (const auto& [key, value] : labels) node.labels.emplace(key, value);
  const NodeFacts facts = facts_of(node, keys);
  const auto is_other = [](const Strings& wanted, const std::string& value) {
    return !wanted.empty() && !value.empty() && !has(wanted, value);
  };
  const auto is_of_its_family = [&](const std::string& model) {
    return gpu_family(model) == gpu_family(facts.gpu_model);
  };
  return is_other(rules.market_types, facts.location.market_type) ||
         is_other(rules.zones, facts.location.zone) || is_other(rules.regions, facts.location.region) ||
         (!facts.gpu_model.empty() && !has_gpu_model(rules, facts) &&
          (labels.contains(kProductKey) || std::ranges::none_of(rules.gpu_models, is_of_its_family)));
}

}  // namespace

Term compile_for_flavors(const NodeRules& rules, const LabelSettings& settings, const NodeSurvey& survey) {
  const NodeRules resolved = resolve_gpu_rules(rules, {});
  const NodeLabelKeys& keys = settings.keys;
  std::set<StringMap> nodes = survey ? survey(telling_keys(keys)) : std::set<StringMap>();
  add_possible_nodes(settings, nodes);
  // A label can be overruled by another on the same node.
  std::map<std::pair<std::string, std::string>, bool> is_excluded;
  for (const StringMap& labels : nodes) {
    const bool fails = contradicts(labels, resolved, keys);
    for (const auto& label : labels) {
      const auto [entry, is_new] = is_excluded.try_emplace(label, true);
      entry->second &= fails && (!is_new || contradicts(StringMap{label}, resolved, keys));
    }
  }
  Term term;
  for (const auto& [label, excluded] : is_excluded) {
    if (!excluded) continue;
    if (term.empty() || term.back().key != label.first)
      term.push_back({label.first, Requirement::Operator::kNotIn});
    term.back().values.push_back(label.second);
  }
  // No list has every zone, and the pods will require this label anyway.
  const auto require = [&](const Strings& values, const Strings& own, const Strings& built_in) {
    if (values.empty() || own != built_in) return;
    std::erase_if(term, [&](const Requirement& one) { return one.key == own.front(); });
    term.push_back({own.front(), Requirement::Operator::kIn, values});
  };
  require(rules.zones, keys.zone, built_in_keys().zone);
  require(rules.regions, keys.region, built_in_keys().region);
  return term;
}

}  // namespace rayberth
