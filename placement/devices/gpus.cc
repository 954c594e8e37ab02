#include "placement/devices/gpus.h"

#include "labels/annotations.h"

namespace rayberth {

std::string vendor_of(const std::string& driver) {
  return driver.substr(driver.find('.') + 1) + '/';
}

bool is_gpu_driver(const std::string& driver, const Strings& gpu_resources) {
  return matches_any(gpu_resources, driver + "/gpu");
}

std::string gpu_resource_of(const std::string& driver, const SliceDevice& device,
                            const Strings& gpu_resources) {
  std::string type(device.text(driver, "type"));
  // Each maker has a word of its own for a whole card.
  if (type != "mig" && type != "vfio" && is_gpu_driver(driver, gpu_resources)) type = "gpu";
  std::string own = fmt::format("{}/{}", driver, type.empty() ? "device" : type);
  if (!matches_any(gpu_resources, own)) return "";
  std::string of_plugin = vendor_of(driver) + (type.empty() ? driver.substr(0, driver.find('.')) : type);
  if (type == "mig") of_plugin.append("-").append(device.text(driver, "profile"));
  return !of_plugin.ends_with('-') && matches_any(gpu_resources, of_plugin) ? of_plugin : own;
}

bool is_cut_on_demand(const std::string& driver, const SliceDevice& device) {
  return !device.counters.empty() && device.text(driver, "type") == "mig";
}

NodeDevices describe_gpu(const std::string& driver, const SliceDevice& device) {
  const Capacity* memory = device.capacity(driver + "/memory");
  return {std::string(device.text(driver, "productName")),
          memory == nullptr ? 0 : whole_units(memory->value) >> 20};
}

NodeDevices common_to(const std::vector<NodeDevices>& gpus) {
  NodeDevices common = gpus.empty() ? NodeDevices() : gpus.front();
  for (const NodeDevices& gpu : gpus) {
    if (gpu.gpu_product != common.gpu_product) common.gpu_product.clear();
    common.gpu_memory_mib = std::min(common.gpu_memory_mib, gpu.gpu_memory_mib);
  }
  return common;
}

}  // namespace rayberth
