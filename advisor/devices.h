#pragma once

#include "advisor/neighbours.h"
#include "labels/providers.h"

namespace rayberth {

// An accelerator that the Ray container gets, or a device that may be one.
struct Device {
  std::string name;  // Of its limit or its claim.
  std::string
      resource;  // What Ray calls it, such as GPU or neuron_cores. Empty for a device that we do not know.
  int64_t count = 1;      // In Ray's unit.
  bool is_exact = false;  // Otherwise the count is only the usual one.
  bool is_claim = false;
  const Json* at = nullptr;
};

// Network adapters, compute domains and the like are left out. Throws BadValue.
std::vector<Device> find_devices(const RayManifest& manifest, const RayGroup& group,
                                 const Neighbours& neighbours);

// Whether KubeRay takes a resource of this name for GPUs.
bool is_gpu_name(std::string_view name);

// A pod's way to GPUs, other than a limit or a claim.
enum class GpuAccess : uint8_t {
  kNone,
  kBlocked,  // A variable hides them all.
  kShare,    // A scheduler that shares GPUs, or a variable, gives it some.
  kHost,     // It sees whatever its node has.
};

GpuAccess other_gpu_access(const RayGroup& group);

// What in the template points to GPU nodes; empty if nothing does.
std::string sign_of_gpu_nodes(const RayGroup& group, const NodeLabelKeys& keys);

// The TPU slice that a group's node selector names on GKE.
struct TpuSlice {
  std::string accelerator;
  std::string topology;
  std::string type;             // As its nodes call it, such as v5litepod-16. Empty if we cannot tell.
  std::string autoscaler_type;  // As Ray's autoscaler calls it. Empty if that fails on it.
};

std::optional<TpuSlice> find_tpu_slice(const RayGroup& group);

// The runs of letters and digits in a name, in lower case.
Strings words_of(std::string_view name);

}  // namespace rayberth
