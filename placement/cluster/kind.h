#pragma once

#include <cstdint>

namespace rayberth {

// Of the objects that the engine is told about.
enum class Kind : uint8_t {
  kNode,
  kPod,
  kWorkload,
  kParentJob,
  kBudget,
  kNamespace,
  kDeviceSlice,
  kDeviceClass,
  kDeviceTaintRule,
  kDeviceClaim,  // From here on, they have a namespace.
  kClaimTemplate,
};

constexpr bool is_of_devices(Kind kind) {
  return kind >= Kind::kDeviceSlice;
}

}  // namespace rayberth
