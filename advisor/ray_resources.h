#pragma once

#include "advisor/devices.h"
#include "advisor/fix.h"
#include "advisor/start_params.h"

namespace rayberth {

double amount_in(const RayResources& resources, std::string_view name);

// What one of a group's nodes offers to Ray, and what the manifest says of that.
struct Offer {
  std::optional<OwnStart> own_start;
  std::vector<Device> devices;
  std::vector<StartFault> faults;
  RayResources declared;    // In the group's `resources` or its start parameters.
  RayResources advertised;  // By a running node. A faulty value counts as what it was meant to be.
  Strings detected;         // Resources whose amount Ray takes from the node.
  RayResources expected;    // By Ray's autoscaler, before the node exists.
  std::optional<TpuSlice> tpu;
};

// Throws BadValue.
Offer read_offer(const RayManifest& manifest, const RayGroup& group, const Neighbours& neighbours = {});

// The name in Ray of an entry of a group's `resources`, as KubeRay reads it.
std::string resource_meant_by(const std::string& key);

// Edits after which both Ray and its autoscaler have these amounts, in fields that KubeRay accepts together.
Fix declare(const RayManifest& manifest, const RayGroup& group, const Offer& offer,
            const RayResources& amounts);

}  // namespace rayberth
