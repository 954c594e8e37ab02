#pragma once

#include "kube/api/devices.h"
#include "kube/api/node.h"

// Which devices are GPUs, and what they count as. `gpu_resources` is placement.gpuResources.
namespace rayberth {

// `nvidia.com/` for `gpu.nvidia.com`.
std::string vendor_of(const std::string& driver);
bool is_gpu_driver(const std::string& driver, const Strings& gpu_resources);

// The resource that a GPU counts under, which is the name that its maker's device plugin would give it. Empty
// for a device that is no GPU.
std::string gpu_resource_of(const std::string& driver, const SliceDevice& device,
                            const Strings& gpu_resources);
// A card that is cut up on demand lists every part that it could have. Those overlap, and do not count.
bool is_cut_on_demand(const std::string& driver, const SliceDevice& device);

NodeDevices describe_gpu(const std::string& driver, const SliceDevice& device);
// A pod may be given any of them, so this has the least memory, and a product only where they agree.
NodeDevices common_to(const std::vector<NodeDevices>& gpus);

}  // namespace rayberth
