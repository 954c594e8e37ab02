#include "webhook/gpu_affinity.h"

#include <ranges>

#include "labels/gpu.h"
#include "labels/gpu_catalog.h"
#include "labels/gpu_rules.h"

namespace rayberth {
namespace {

using Op = Requirement::Operator;

// An offer, and what the extender would read from its nodes.
struct Kind {
  const GpuOffer* offer;
  NodeFacts facts;
  std::string family;
  bool named;  // Its label has that family in it.
};

const std::string& instance_type_key() {
  return built_in_keys().instance_type.front();
}

const std::vector<Kind>& kinds_of(const Provider& provider) {
  static const auto by_provider = [] {
    std::map<std::string, std::vector<Kind>> all;
    for (const Provider& each : providers()) {
      std::vector<Kind>& kinds = all[each.name];
      for (const GpuOffer& offer : each.gpu_offers) {
        Node node;
        node.labels.emplace(offer.key, offer.value);
        if (!offer.instance_types.empty()) node.labels.emplace(instance_type_key(), offer.instance_types[0]);
        NodeFacts facts = facts_of(node, built_in_keys());
        const std::string family = gpu_family(facts.gpu_model);
        kinds.push_back({&offer, std::move(facts), family, family == gpu_family(offer.value)});
      }
    }
    return all;
  }();
  return by_provider.at(provider.name);
}

void add_new(Strings& values, const Strings& more) {
  for (const std::string& value : more) {
    if (!has(values, value)) values.push_back(value);
  }
}

// The rules as they apply to the offers.
struct Wanted {
  NodeRules rules;
  bool exact = true;
};

// Has no models if one of them is not on offer: it may well exist, and affinity must not rule it out.
Wanted wanted_of(const NodeRules& rules, const std::vector<Kind>& kinds) {
  Wanted wanted;
  wanted.rules = resolve_gpu_rules(rules, {});
  for (const std::string& name : rules.gpu_models) {
    const Gpu gpu = read_gpu_name(name);
    const bool offered = std::ranges::count(kinds, gpu.family, &Kind::family) > 0;
    if (!offered) {
      wanted.rules.gpu_models.clear();
      wanted.exact = false;
      break;
    }
    const bool own =
        std::ranges::any_of(kinds, [&](const Kind& kind) { return upper(kind.offer->value) == name; });
    wanted.exact = wanted.exact && (own || name == gpu.family);
    // Only another labeller, on the running node, can tell whether it has such a product.
    if (gpu.says_more && !own) wanted.rules.gpu_models.push_back(gpu.family);
  }
  return wanted;
}

// Terms for the kinds that pass: by the label that names their GPU, or else by instance type.
std::vector<Term> select(const std::vector<Kind>& kinds, Wanted& wanted) {
  const auto passes = [&](const Kind& kind) {
    return has_gpu_model(wanted.rules, kind.facts) &&
           kind.facts.gpu_memory_mib >= wanted.rules.gpu_memory_mib;
  };
  std::map<std::string, Strings> values;
  Strings unnamed;
  for (const Kind& kind : kinds) {
    if (!passes(kind)) continue;
    // Where instance types tell cards apart, the next with the label of a B300 can be a GB300.
    if (!kind.offer->instance_types.empty() && find_card('G' + kind.family, "") != nullptr)
      wanted.exact = false;
    if (kind.named) {
      add_new(values[kind.offer->key], {kind.offer->value});
    } else {
      add_new(unnamed, kind.offer->instance_types);
    }
  }
  std::vector<Term> terms;
  for (const auto& [key, named] : values) {
    Strings others;
    for (const Kind& kind : kinds) {
      if (has(named, kind.offer->value) && !passes(kind)) add_new(others, kind.offer->instance_types);
    }
    Term& term = terms.emplace_back(1, Requirement{key, Op::kIn, named});
    if (!others.empty()) term.push_back({instance_type_key(), Op::kNotIn, others});
    // The next instance type with that label could be of either kind.
    wanted.exact = wanted.exact && others.empty();
  }
  if (!unnamed.empty()) terms.emplace_back(1, Requirement{instance_type_key(), Op::kIn, unnamed});
  return terms;
}

// A GPU that is newer than the offers, be its node labelled with it or not.
void add_other_gpus(const Provider& provider, std::vector<Term>& terms) {
  const std::string& key = provider.gpu_offers.front().key;
  Strings known;
  Strings unlabelled;
  for (const GpuOffer& offer : provider.gpu_offers) {
    if (offer.key == key) add_new(known, {offer.value});
    if (offer.key.empty()) add_new(unlabelled, offer.instance_types);
  }
  terms.push_back({Requirement{key, Op::kExists}, Requirement{key, Op::kNotIn, known}});
  if (!unlabelled.empty())
    terms.push_back(
        {Requirement{key, Op::kDoesNotExist}, Requirement{instance_type_key(), Op::kNotIn, unlabelled}});
}

Term enough_memory(const std::string& key, int64_t wanted_mib) {
  const auto reported = std::views::iota(int64_t{0}, wanted_mib + 1);
  const int64_t least = *std::ranges::lower_bound(reported, wanted_mib, {}, nominal_memory_mib);
  return {Requirement{key, Op::kGt, {std::to_string(least - 1)}}};
}

// A node with a key of the administrator's may be anything, whatever the provider says.
std::vector<Term> by_added_keys(const NodeLabelKeys& keys) {
  std::vector<Term> terms;
  for (const auto list :
       {&NodeLabelKeys::gpu_product, &NodeLabelKeys::gpu_memory, &NodeLabelKeys::instance_type}) {
    for (const std::string& key : keys.*list) {
      if (!has(built_in_keys().*list, key)) terms.emplace_back(1, Requirement{key, Op::kExists});
    }
  }
  return terms;
}

}  // namespace

bool compile_gpu_rules(const NodeRules& rules, const LabelSettings& settings,
                       std::vector<std::vector<Term>>& conditions) {
  const Provider& provider = *settings.provider;
  const int64_t memory_mib = rules.gpu_memory_mib;
  if (provider.gpu_offers.empty() || (rules.gpu_models.empty() && memory_mib == 0))
    return rules.gpu_models.empty();
  const std::vector<Kind>& kinds = kinds_of(provider);
  Wanted wanted = wanted_of(rules, kinds);
  const bool by_memory_key = memory_mib > 0 && !provider.gpu_memory_key.empty();
  if (by_memory_key) wanted.rules.gpu_memory_mib = 0;

  std::vector<Term> terms;
  if (!wanted.rules.gpu_models.empty()) {
    terms = select(kinds, wanted);
  } else if (wanted.rules.gpu_memory_mib > 0) {
    terms = select(kinds, wanted);
    add_other_gpus(provider, terms);
  }
  const std::vector<Term> added = by_added_keys(settings.keys);
  const bool exact = wanted.exact && !terms.empty() && added.empty();
  const auto require = [&](std::vector<Term> choices) {
    choices.insert(choices.end(), added.begin(), added.end());
    conditions.push_back(std::move(choices));
  };
  if (!terms.empty()) require(std::move(terms));
  if (by_memory_key) require({enough_memory(provider.gpu_memory_key, memory_mib)});

  Strings small = provider.gpu_slices;
  std::erase_if(small, [&](const std::string& slice) { return slice_memory_mib(slice) >= memory_mib; });
  if (!small.empty()) conditions.push_back({Term{Requirement{provider.gpu_slice_key, Op::kNotIn, small}}});
  return exact || rules.gpu_models.empty();
}

}  // namespace rayberth
