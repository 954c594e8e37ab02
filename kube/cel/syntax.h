#pragma once

#include <optional>

#include "text/text.h"

// The Common Expression Language, in which claims and DeviceClasses select devices.
namespace rayberth::cel {

// Operators, members and indexes are calls too, under names such as `&&`, `.`, `.?` and `[`.
struct Step {
  enum class Kind : uint8_t { kString, kNumber, kName, kCall };

  Kind kind = Kind::kCall;
  std::string text;
  std::vector<size_t> operands;  // The object of a method is the first.
};

// The whole expression is the last step.
using Syntax = std::vector<Step>;

// Nothing for bad syntax, for what is longer than Kubernetes takes, and for maps, bytes and rare escapes.
std::optional<Syntax> parse(std::string_view expression);

}  // namespace rayberth::cel
