#include "kube/api/taint.h"

namespace rayberth {
namespace {

// Only in the one way of writing it: no plus sign, and no leading zero.
std::optional<int64_t> strict_integer(const std::string& text) {
  const std::optional<int64_t> number = parse_integer(text);
  return number && std::to_string(*number) == text ? number : std::nullopt;
}

bool admits(const Toleration& toleration, const std::string& value) {
  if (toleration.op == Toleration::Operator::kExists) return true;
  if (toleration.op == Toleration::Operator::kEqual) return toleration.value == value;
  const std::optional<int64_t> bound = strict_integer(toleration.value);
  const std::optional<int64_t> number = strict_integer(value);
  return bound && number &&
         (toleration.op == Toleration::Operator::kGt ? *number > *bound : *number < *bound);
}

Toleration::Operator operator_named(const std::string& name) {
  if (name == "Exists") return Toleration::Operator::kExists;
  if (name == "Gt") return Toleration::Operator::kGt;
  return name == "Lt" ? Toleration::Operator::kLt : Toleration::Operator::kEqual;
}

}  // namespace

bool tolerates(const std::vector<Toleration>& tolerations, const Taint& taint) {
  return std::ranges::any_of(tolerations, [&](const Toleration& toleration) {
    return (toleration.effect.empty() || toleration.effect == taint.effect) &&
           (toleration.key.empty() || toleration.key == taint.key) && admits(toleration, taint.value);
  });
}

Taint decode_taint(const Json& taint) {
  return {taint["key"].str(), taint["value"].str(), taint["effect"].str()};
}

std::vector<Toleration> decode_tolerations(const Json& list) {
  std::vector<Toleration> tolerations;
  for (const Json& one : list.items())
    tolerations.emplace_back(one["key"].str(), operator_named(one["operator"].str()), one["value"].str(),
                             one["effect"].str());
  return tolerations;
}

}  // namespace rayberth
