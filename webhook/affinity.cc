#include "webhook/affinity.h"

#include "labels/location.h"
#include "webhook/gpu_affinity.h"

namespace rayberth {
namespace {

using Op = Requirement::Operator;

Requirement having(const std::string& key, const Strings& values) {
  return has(values, "*") ? Requirement{key, Op::kExists} : Requirement{key, Op::kIn, values};
}

Requirement opposite(Requirement requirement) {
  requirement.op = requirement.op == Op::kIn ? Op::kNotIn : Op::kDoesNotExist;
  return requirement;
}

// Besides the provider's own: others that its nodes can have, and the administrator's, which come last.
std::vector<MarketKey> other_market_keys(const LabelSettings& settings) {
  std::vector<MarketKey> keys;
  for (size_t i = 0; i < settings.keys.market_type.size(); ++i) {
    const MarketKey& market = settings.keys.market_type[i];
    if (i >= built_in_keys().market_type.size() || has(settings.provider->other_market_keys, market.key))
      keys.push_back(market);
  }
  return keys;
}

std::vector<Term> spot_terms(const LabelSettings& settings) {
  std::vector<Term> terms = settings.provider->spot;
  for (const MarketKey& market : other_market_keys(settings)) {
    const Term term = {having(market.key, market.spot)};
    if (!market.spot.empty() && !has(terms, term)) terms.push_back(term);
  }
  return terms;
}

// Some key says on-demand, and none says spot.
std::vector<Term> on_demand_terms(const LabelSettings& settings) {
  std::vector<Term> terms = settings.provider->on_demand;
  if (!matches(terms.front(), "", {})) {
    for (const MarketKey& market : other_market_keys(settings)) {
      if (!market.on_demand.empty()) terms.push_back({having(market.key, market.on_demand)});
    }
    for (const std::string& key : settings.keys.on_demand_by_default) {
      if (!has(built_in_keys().on_demand_by_default, key)) terms.push_back({Requirement{key, Op::kExists}});
    }
  }
  for (const Term& spot : spot_terms(settings)) {
    const Requirement& sign = spot.front();
    for (Term& term : terms) {
      const auto is_open = [&](const std::string& value) { return admits(term, sign.key, &value); };
      if (sign.values.empty() || std::ranges::any_of(sign.values, is_open)) term.push_back(opposite(sign));
    }
  }
  return terms;
}

// Each of these says whether the conditions it added express the whole rule.

bool compile_market_type(const Strings& types, const LabelSettings& settings, CompiledRules& compiled) {
  const Provider& provider = *settings.provider;
  if (has(types, kSpot)) compiled.tolerated = provider.spot_taints;
  if (provider.spot.empty() || types.size() > 1) return false;
  compiled.conditions.push_back(types[0] == kSpot ? spot_terms(settings) : on_demand_terms(settings));
  return types[0] == kSpot || provider.unsafe_market_key.empty() ||
         std::ranges::count(other_market_keys(settings), provider.unsafe_market_key, &MarketKey::key) > 0;
}

// Where the administrator has added keys, the standard one may say something else.
bool compile_place(const Strings& values, const Strings& keys, const Strings& built_in,
                   CompiledRules& compiled) {
  if (keys != built_in) return false;
  compiled.conditions.push_back({Term{Requirement{keys.front(), Op::kIn, values}}});
  return true;
}

}  // namespace

CompiledRules compile_rules(const Directives& directives, const LabelSettings& settings) {
  const NodeRules& rules = directives.node;
  CompiledRules compiled;
  const auto leave_unless = [&](bool expressed, const char* name) {
    if (!expressed) compiled.left_to_extender.push_back(fmt::format("{}{}", kUserPrefix, name));
  };
  leave_unless(rules.market_types.empty() || compile_market_type(rules.market_types, settings, compiled),
               "market-type");
  leave_unless(
      rules.zones.empty() || compile_place(rules.zones, settings.keys.zone, built_in_keys().zone, compiled),
      "zone");
  leave_unless(rules.regions.empty() ||
                   compile_place(rules.regions, settings.keys.region, built_in_keys().region, compiled),
               "region");

  leave_unless(compile_gpu_rules(rules, settings, compiled.conditions), "gpu-model");
  // A card can be cut up or shared once its node is running, which no label of an autoscaler's foretells.
  leave_unless(rules.gpu_memory_mib == 0, "gpu-memory");
  leave_unless(directives.spread_key.empty(), "spread");

  const GroupRules& group = directives.group;
  leave_unless(group.required_topology.empty(), "required-topology");
  leave_unless(group.preferred_topology.empty(), "preferred-topology");
  leave_unless(group.replica_topology.empty(), "replica-topology");
  leave_unless(group.size == 0, "gang-size");
  leave_unless(group != GroupRules{.gang = true}, "gang");
  return compiled;
}

void add_tolerations(Editor& editor, const Path& spec, const std::vector<Toleration>& present,
                     const std::vector<Taint>& taints) {
  for (const Taint& taint : taints) {
    if (tolerates(present, taint)) continue;
    Json toleration =
        Json::Object{{"key", taint.key}, {"operator", taint.value.empty() ? "Exists" : "Equal"}};
    if (!taint.value.empty()) toleration.edit("value") = taint.value;
    toleration.edit("effect") = taint.effect;
    editor.append(spec / "tolerations", std::move(toleration));
  }
}

}  // namespace rayberth
