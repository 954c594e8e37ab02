#include "kube/api/selector.h"

namespace rayberth {
namespace {

const Strings& operator_names() {
  static const Strings names = {"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"};
  return names;
}

Requirement decode_requirement(const Json& expression, bool on_name) {
  const Strings& names = operator_names();
  const Json& op = expression.require("operator");
  const auto found = std::ranges::find(names, op.str());
  if (found == names.end()) {
    op.reject(
        fmt::format("unknown operator {}; did you mean {}?", quote(op.str()), nearest(op.str(), names)));
  }
  return {expression["key"].str(), static_cast<Requirement::Operator>(found - names.begin()),
          expression["values"].strings(), on_name};
}

Term equalities(const Json& labels) {
  Term term;
  for (const auto& [key, value] : labels.members())
    term.push_back({key, Requirement::Operator::kIn, {value.str()}});
  return term;
}

}  // namespace

bool Requirement::admits(const std::string* value) const {
  if (value == nullptr) return op == Operator::kNotIn || op == Operator::kDoesNotExist;
  if (op == Operator::kExists || op == Operator::kDoesNotExist) return op == Operator::kExists;
  if (op == Operator::kIn || op == Operator::kNotIn) return has(values, *value) == (op == Operator::kIn);
  const auto actual = parse_integer(*value);
  const auto bound = values.size() == 1 ? parse_integer(values[0]) : std::nullopt;
  return actual && bound && (op == Operator::kGt ? *actual > *bound : *actual < *bound);
}

bool matches(const Term& term, const std::string& node_name, const LabelSet& labels) {
  return std::ranges::all_of(term, [&](const Requirement& requirement) {
    return requirement.admits(requirement.on_name ? &node_name : labels.find(requirement.key));
  });
}

bool NodeConstraint::matches(const std::string& node_name, const LabelSet& labels) const {
  return std::ranges::any_of(terms,
                             [&](const Term& term) { return rayberth::matches(term, node_name, labels); });
}

Term decode_term(const Json& node_selector_term) {
  Term term;
  for (const Json& item : node_selector_term["matchExpressions"].items())
    term.push_back(decode_requirement(item, false));
  for (const Json& item : node_selector_term["matchFields"].items())
    term.push_back(decode_requirement(item, true));
  return term;
}

NodeConstraint decode_node_constraint(const Json& pod_spec) {
  const Term selector = equalities(pod_spec["nodeSelector"]);
  const Json& required =
      pod_spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  if (required.is_null()) return {{selector}};

  // Each term gets a copy of the selector, so the product of the two sizes has to be bounded.
  constexpr size_t kMostCopiedBytes = size_t{4} << 20;
  size_t bytes = 0;
  for (const Requirement& requirement : selector)
    bytes +=
        sizeof(Requirement) + sizeof(std::string) + requirement.key.size() + requirement.values[0].size();
  const Json::Array& terms = required["nodeSelectorTerms"].items();
  if (terms.size() * bytes > kMostCopiedBytes)
    required.reject("too many terms for a node selector this long");
  NodeConstraint constraint{.terms = {}};
  for (const Json& source : terms) {
    Term term = selector;
    std::ranges::move(decode_term(source), std::back_inserter(term));
    // To Kubernetes, an empty term matches no node.
    if (term.size() > selector.size()) constraint.terms.push_back(std::move(term));
  }
  return constraint;
}

std::optional<Term> decode_label_selector(const Json& label_selector) {
  if (label_selector.is_null()) return std::nullopt;
  Term term = equalities(label_selector["matchLabels"]);
  for (const Json& item : label_selector["matchExpressions"].items())
    term.push_back(decode_requirement(item, false));
  return term;
}

bool selects(const Json& label_selector, const LabelSet& labels) {
  const std::optional<Term> term = decode_label_selector(label_selector);
  return term && matches(*term, "", labels);
}

void require_nodes(Json& node_affinity, const std::vector<Term>& choices) {
  const auto narrowed = [](Json term, const Term& requirements) {
    for (const Requirement& requirement : requirements) {
      Json::Array& expressions = term.edit("matchExpressions").edit_items();
      if (Json encoded = encode_requirement(requirement); !has(expressions, encoded))
        expressions.push_back(std::move(encoded));
    }
    return term;
  };
  Json& required = node_affinity.edit("requiredDuringSchedulingIgnoredDuringExecution");
  // Terms are alternatives, so each is narrowed by each choice, unless it has one of them already.
  Json::Array result;
  const Json::Array anywhere(1);
  for (const Json& term : required.is_null() ? anywhere : required["nodeSelectorTerms"].items()) {
    Json::Array variants;
    for (const Term& choice : choices) variants.push_back(narrowed(term, choice));
    const bool matches_nothing =
        term.is_object() && term["matchExpressions"].items().empty() && term["matchFields"].items().empty();
    if (matches_nothing || has(variants, term)) {
      result.push_back(term);
    } else {
      std::ranges::move(variants, std::back_inserter(result));
    }
  }
  required.edit("nodeSelectorTerms") = std::move(result);
}

Json encode_requirement(const Requirement& requirement) {
  Json result = Json::Object{{"key", requirement.key},
                             {"operator", operator_names()[static_cast<size_t>(requirement.op)]}};
  if (!requirement.values.empty()) result.edit("values") = requirement.values;
  return result;
}

bool admits(const Term& term, std::string_view key, const std::string* value) {
  return std::ranges::all_of(term, [&](const Requirement& requirement) {
    return requirement.on_name || requirement.key != key || requirement.admits(value);
  });
}

std::optional<Strings> listed_values(const Term& term, std::string_view key) {
  // Narrowing costs the square of the length, and a list this long pins nothing.
  constexpr size_t kLongest = 64;
  for (const Requirement& requirement : term) {
    if (requirement.on_name || requirement.key != key || requirement.op != Requirement::Operator::kIn ||
        requirement.values.size() > kLongest) {
      continue;
    }
    Strings values;
    for (const std::string& value : requirement.values) {
      if (admits(term, key, &value) && !has(values, value)) values.push_back(value);
    }
    return values;
  }
  return std::nullopt;
}

}  // namespace rayberth
