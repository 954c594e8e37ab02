#include "simulate/scenario_files.h"

#include <set>

#include "document/read.h"
#include "extender/protocol/objects.h"
#include "input/manifests.h"
#include "placement/cluster/devices.h"
#include "placement/cluster/signs.h"
#include "runtime/files.h"
#include "simulate/trace.h"

namespace rayberth {
namespace {

// The objects of dumps, which must all be at hand before any pod's claims can be counted.
class Dumps {
 public:
  explicit Dumps(const Config& config) : config_(&config), devices_(config.placement.gpu_resources) {}

  Result<> add(const std::string& path, std::string_view text, Scenario& scenario) {
    Manifests manifests;
    if (auto added = manifests.add_file(path, text); !added) return added;
    for (const Manifests::Object& object : manifests.objects()) {
      auto added = object.read([&](const Json& json) {
        check_kind_in_dump(object.kind, json);
        const std::optional<Kind> kind = kind_named(object.kind);
        if (kind == Kind::kNode) scenario.nodes.push_back(decode_node(json));
        if (kind == Kind::kPod) add_pod(json);
        if (kind && is_of_devices(*kind)) add_device_object(*kind, json);
      });
      if (!added) return added;
    }
    return {};
  }

  // Pods that stay where they are, and claims that several share, are not drawn. They come off their nodes.
  void finish(Scenario& scenario) {
    for (Entry entry : pods_) devices_.put_pod(entry.needs);
    std::map<std::string, Amounts> residents;
    for (const auto& [needs, home] : pods_) {
      const PodShape shape = devices_.shape_of(needs.uid).value_or(needs);
      if (needs.lifetime.is_fixture) {
        residents[home].add(shape.request);
      } else if (gpus_in(shape.request, config_->placement) > 0 || shape.request.cpu > 0 ||
                 shape.request.memory > 0) {
        PodNeeds& drawn = scenario.pods.emplace_back();
        drawn.request = shape.request;
        drawn.request.devices = nullptr;
        drawn.eligibility = shape.eligibility;
        drawn.eligibility.gpus = {};
        drawn.is_leader = needs.is_leader;
      }
    }
    for (const std::string& key : claims_) {
      if (const auto held = devices_.unborne(key); held && held->is_shared)
        residents[held->node_name].add(held->amounts);
    }
    for (Node& node : scenario.nodes) {
      add_devices(node);
      take_off(residents[node.name], node.allocatable);
    }
  }

 private:
  struct Entry {
    PodNeeds needs;  // As if it were pending.
    std::string home;
  };

  void add_pod(const Json& object) {
    const Pod pod = decode_pod(object);
    if (pod.finished) return;
    Entry& entry = pods_.emplace_back();
    entry.needs = decode_needs(object, pod);
    entry.home = std::exchange(entry.needs.node_name, {});
    if (!entry.needs.bad_rule.empty()) object["metadata"]["annotations"].reject(entry.needs.bad_rule);
  }

  void add_device_object(Kind kind, const Json& json) {
    const std::string key = device_object_key(kind, json);
    DeviceObject object = decode_device_object(kind, json);
    // A drawn pod may go to any node.
    if (auto* claim = std::get_if<DeviceClaim>(&object)) {
      claim->nodes.clear();
      claims_.insert(key);
    }
    devices_.put(key, object);
  }

  // The policies know no slices, so the node is told as a device plugin would tell it.
  void add_devices(Node& node) const {
    const auto inventory = devices_.inventory_of(node);
    if (!inventory) return;
    for (const auto& [name, count] : inventory->gpus()) node.allocatable[name] = count * 1000;
    take_off(devices_.split_cards(*inventory), node.allocatable);
    const NodeDevices devices = inventory->common_gpu();
    std::string product = devices.gpu_product;
    std::ranges::replace(product, ' ', '-');
    if (!product.empty()) node.labels.emplace("nvidia.com/gpu.product", product);
    if (devices.gpu_memory_mib > 0)
      node.labels.emplace("nvidia.com/gpu.memory", std::to_string(devices.gpu_memory_mib));
  }

  static void take_off(const Amounts& amounts, ResourceList& allocatable) {
    const auto take = [&](const std::string& name, int64_t amount, Milli unit) {
      const auto left = allocatable.find(name);
      if (left != allocatable.end())
        left->second = amount > left->second / unit ? 0 : left->second - (amount * unit);
    };
    take("cpu", amounts.cpu, 1);
    take("memory", amounts.memory, 1000);
    take("pods", amounts.pods, 1000);
    for (const auto& [name, amount] : amounts.others) take(name, amount, 1000);
  }

  const Config* config_;
  Devices devices_;
  std::vector<Entry> pods_;
  std::set<std::string> claims_;
};

}  // namespace

Result<Scenario> load_scenario(const Strings& paths, const Config& config) {
  Scenario scenario;
  Dumps dumps(config);
  for (const std::string& path : paths) {
    const auto bytes = read_file(path);
    if (!bytes) return failure(bytes);
    const auto text = to_plain_text(*bytes);
    if (!text) return failure_in(file_label(path), text.error());
    if (is_trace(*text) || path.ends_with(".csv")) {
      if (const auto read = read_trace(*text, scenario); !read)
        return failure_in(file_label(path), read.error());
    } else if (const auto read = dumps.add(path, *text, scenario); !read) {
      return failure(read);
    }
  }
  std::set<std::string_view> names;
  for (const Node& node : scenario.nodes) {
    if (!names.insert(node.name).second) return fail("node {} is given twice", quote(node.name));
  }
  dumps.finish(scenario);
  std::erase_if(scenario.nodes, [&](const Node& node) {
    return node.unschedulable || !leaving_of(node, config.drain.signs).sign.empty();
  });
  return scenario;
}

}  // namespace rayberth
