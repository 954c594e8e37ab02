#pragma once

#include <optional>

#include "document/json.h"
#include "kube/api/label_set.h"

namespace rayberth {

// One condition on a node's label, or on its name.
struct Requirement {
  enum class Operator : uint8_t { kIn, kNotIn, kExists, kDoesNotExist, kGt, kLt };

  std::string key;
  Operator op = Operator::kIn;
  Strings values;
  bool on_name = false;

  // `value` is null for a node without the label.
  bool admits(const std::string* value) const;
  auto operator<=>(const Requirement&) const = default;
};

// All of these hold.
using Term = std::vector<Requirement>;

bool matches(const Term& term, const std::string& node_name, const LabelSet& labels);

// The nodes that a pod's selector and required affinity allow: those that match any one term.
struct NodeConstraint {
  std::vector<Term> terms = {Term()};

  bool matches(const std::string& node_name, const LabelSet& labels) const;
  bool operator==(const NodeConstraint&) const = default;
};

Term decode_term(const Json& node_selector_term);
NodeConstraint decode_node_constraint(const Json& pod_spec);
// Nothing for an absent one, which selects nothing.
std::optional<Term> decode_label_selector(const Json& label_selector);
// Whether a label selector, as in pod affinity, matches. An absent one matches nothing.
bool selects(const Json& label_selector, const LabelSet& labels);
Json encode_requirement(const Requirement& requirement);

// Narrows a pod's `nodeAffinity` to the nodes that match one of `choices`, unless it does that already.
void require_nodes(Json& node_affinity, const std::vector<Term>& choices);

// The values that `term` leaves possible for a label. Nothing when it does not list them.
std::optional<Strings> listed_values(const Term& term, std::string_view key);
// Whether `term` lets a node have `value` under `key`; null stands for no such label.
bool admits(const Term& term, std::string_view key, const std::string* value);

}  // namespace rayberth
