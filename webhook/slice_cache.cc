#include "webhook/slice_cache.h"

namespace rayberth {
namespace {

// Of a slice's up to 128 devices, most differ only in their names and in the card that they are part of.
std::vector<SliceDevice> one_of_each_sort(std::vector<SliceDevice> devices) {
  std::vector<SliceDevice> sorts;
  for (SliceDevice& device : devices) {
    std::string().swap(device.name);
    device.counter_sets = Strings(device.counter_sets.empty() ? 0 : 1);
    if (!has(sorts, device)) sorts.push_back(std::move(device));
  }
  return sorts;
}

}  // namespace

SliceCache::SliceCache(ApiClient& client, const Strings& gpu_resources)
    : pools_(gpu_resources),
      watch_(client, options_for(resource_named("ResourceSlice")),
             {[this](const Json& object) { put(object); }, name_of_object,
              [this] { return keys_of(pools_.slices()); },
              [this](const std::string& name) { pools_.put_slice(name, nullptr); }}) {}

void SliceCache::put(const Json& object) {
  const std::string& name = object["metadata"]["name"].str();
  DeviceSlice slice = decode_device_slice(object);
  slice.devices = one_of_each_sort(std::move(slice.devices));
  pools_.put_slice(name, &slice);
}

NodeDevices SliceCache::on_node(const std::string& name) const {
  NodeDevices devices = pools_.on_node(name, {});
  devices.resources.clear();
  return devices;
}

}  // namespace rayberth
