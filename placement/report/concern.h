#pragma once

#include <cstdint>
#include <string>

namespace rayberth {

// Something about a node that its administrator should know. docs/status.md lists the states.
struct Concern {
  std::string_view state;
  std::string cause;    // One of a few, so that a metric can have it.
  std::string message;  // It follows the node's name.
  int64_t gpus = 0;

  bool operator==(const Concern&) const = default;
};

}  // namespace rayberth
