#pragma once

#include <span>

#include "text/text.h"

namespace rayberth::cel {

struct Value {
  enum class Type : uint8_t {
    kUnknown,  // An error, or the result of what we do not implement.
    kBool,
    kInt,
    kDouble,
    kString,
    kQuantity,  // In thousandths.
    kVersion,   // Its three numbers are the items.
    kList,
    kOptional,  // With one item or none.
    kDevice,
    kAttributes,  // These two are all of the device's, or with a text those of that domain.
    kCapacities,
  };

  Type type = Type::kUnknown;
  int64_t number = 0;
  std::string text;
  std::vector<Value> items;
  double real = 0;

  bool is(bool truth) const { return type == Type::kBool && (number != 0) == truth; }
};

inline Value boolean(bool truth) {
  return {Value::Type::kBool, truth ? 1 : 0};
}
// Unknown for one with a pre-release, such as `1.2.3-rc1`.
Value version_of(std::string_view text);

// A function, method or operator that needs all its arguments and no device.
Value call(std::string_view name, std::span<const Value> arguments);

}  // namespace rayberth::cel
