#pragma once

#include "placement/devices/inventory.h"

namespace rayberth {

inline constexpr size_t kMostDevicesOfAClaim = 32;

// Hands out one node's devices as kube-scheduler does: pod by pod, and to each the first that meet all of its
// claims together.
class Allocator {
 public:
  // A device by its place in the inventory, with what is taken of each capacity if it is shared.
  struct Pick {
    size_t device = 0;
    std::vector<Milli> share;
  };
  using Picks = std::vector<Pick>;

  // `inventory` must outlive it.
  explicit Allocator(const DeviceInventory& inventory);

  void hold(const AllocatedDevice& device);
  // Takes devices for the use's requests, or says that they cannot be met. Where kube-scheduler may
  // yet find some, as when the search is too long, it marks the use and succeeds.
  std::optional<Picks> allocate(const DeviceUse& use);
  // For a use that is owed more than is there: takes every device that it could use.
  Picks take_all_for(const DeviceUse& use);
  // Takes so many GPUs that count under this resource, or as many as are left.
  void take_gpus(std::string_view resource, int64_t count);

  bool is_free(const Pick& pick) const;
  // Devices that are not free in `other` are tried first from now on.
  void prefer_those_taken_in(const Allocator& other);
  AllocatedDevice name_of(const Pick& pick) const;
  // Whether the use could want the device, or one that draws on the same counters.
  bool is_in_the_way(const AllocatedDevice& device, const DeviceUse& use) const;

 private:
  class Search;

  struct State {
    int64_t owners = 0;  // Of the whole.
    int64_t sharers = 0;
    std::vector<Milli> shared;
  };

  // `times` is 1 to take it and -1 to give it back.
  void take(const Pick& pick, int64_t times);
  Pick whole(size_t device) const;
  Picks candidates_for(const Wish& wish) const;

  const DeviceInventory* inventory_;
  std::vector<State> states_;
  std::vector<Milli> counters_;  // What is left of each.
  std::vector<size_t> order_;
};

}  // namespace rayberth
