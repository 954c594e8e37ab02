#pragma once

// The objects of Dynamic Resource Allocation, as NVIDIA's driver and its users write them.

#include "tests/support/gpu_objects.h"

namespace rayberth {

inline constexpr const char* kGpuDriver = "gpu.nvidia.com";

// Named after the driver, whose devices of that type it selects. `extra` is merged in.
Json device_class(const std::string& driver = kGpuDriver, const std::string& type = "gpu",
                  std::string_view extra = "{}");
// The node's pool, with devices named `TYPE-0`, `TYPE-1` and so on.
Json device_slice(const std::string& node, int devices, const std::string& product = "NVIDIA H100 80GB HBM3",
                  const std::string& memory = "80Gi", const std::string& driver = kGpuDriver,
                  const std::string& type = "gpu");
// A node that lists no GPU of its own. `labels` is `k=v,k=v`.
Json device_node(const std::string& name, const std::string& labels = "");

Json device_claim(const std::string& name, int devices, const std::string& class_name = kGpuDriver);
Json claim_template(const std::string& name, int devices);
// The claim, with so many GPUs of the node allocated to it from the `first`.
Json allocated(Json claim, const std::string& node, int first, int devices);

// The pod, with no GPU in its limits and one more claim. `source` is such as `resourceClaimName: mine`.
Json claiming(Json pod, const std::string& source);

}  // namespace rayberth
