#pragma once

#include <chrono>

#include "placement/workload/refusal.h"

namespace rayberth {

// Whatever is unschedulable is planned again this often anyway, so a wake that is missed costs only minutes.
inline constexpr std::chrono::minutes kRetryPeriod(5);

// What can end a refusal. Any is also ended by a change of the gang's own pods or workload.
enum Waker : uint8_t {
  kRoomFreed = 1,       // On a node that it may use.
  kNodeChanged = 2,     // One that it may use.
  kAnyNodeChanged = 4,  // Or came, or went.
  kAnyRoomFreed = 8,
  kHoldEnded = 16,  // In its namespace.
};

constexpr bool is_woken_by(Refusal refusal, Waker event) {
  const auto wakers = [refusal]() -> unsigned {
    switch (refusal) {
      case Refusal::kNoTopologyKey:
        return kAnyNodeChanged;
      case Refusal::kLargerThanAnyDomain:
        return kNodeChanged;
      case Refusal::kNeededByGang:
        return kAnyRoomFreed | kAnyNodeChanged;
      case Refusal::kHoldLimit:
        return kHoldEnded;
      default:
        return kRoomFreed | kNodeChanged;
    }
  };
  return (wakers() & event) != 0;
}

}  // namespace rayberth
