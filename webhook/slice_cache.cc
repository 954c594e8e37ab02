#include "webhook/slice_cache.h"

namespace rayberth {
namespace {

// Of a slice's up to 128 devices, most differ only in what does not tell one model of GPU from another.
std::vector<SliceDevice> one_of_each_sort(const DeviceSlice& slice) {
  std::vector<SliceDevice> sorts;
  for (const SliceDevice& device : slice.devices) {
    SliceDevice sort{.node_name = device.node_name};
    for (const char* attribute : {"/type", "/productName"}) {
      if (const std::string* value = device.attributes.find(slice.driver + attribute))
        sort.attributes.emplace(slice.driver + attribute, *value);
    }
    if (const Capacity* memory = device.capacity(slice.driver + "/memory"))
      sort.capacities = {{memory->name, memory->value}};
    if (!has(sorts, sort)) sorts.push_back(std::move(sort));
  }
  return sorts;
}

}  // namespace

SliceCache::SliceCache(ApiClient& client, const Strings& gpu_resources)
    : pools_(gpu_resources),
      watch_(client, options_for(resource_named("ResourceSlice")),
             {[this](const Json& object) { put(object); }, name_of_object, keys_in(pools_.slices()),
              [this](const std::string& name) { pools_.put_slice(name, nullptr); }}) {}

void SliceCache::put(const Json& object) {
  const std::string& name = object["metadata"]["name"].str();
  DeviceSlice slice = decode_device_slice(object);
  slice.devices = one_of_each_sort(slice);
  slice.counters.clear();
  pools_.put_slice(name, &slice);
}

NodeDevices SliceCache::on_node(const std::string& name) const {
  const auto inventory = pools_.inventory_of({.name = name});
  return inventory ? inventory->common_gpu() : NodeDevices();
}

}  // namespace rayberth
