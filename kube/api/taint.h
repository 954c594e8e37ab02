#pragma once

#include "document/json.h"

// Nodes and devices have taints alike.
namespace rayberth {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  bool operator==(const Taint&) const = default;
};

struct Toleration {
  enum class Operator : uint8_t { kEqual, kExists, kGt, kLt };

  std::string key;
  Operator op = Operator::kEqual;
  std::string value;
  std::string effect;

  bool operator==(const Toleration&) const = default;
};

bool tolerates(const std::vector<Toleration>& tolerations, const Taint& taint);

Taint decode_taint(const Json& taint);
std::vector<Toleration> decode_tolerations(const Json& list);

}  // namespace rayberth
