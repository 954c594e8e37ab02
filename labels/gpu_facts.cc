#include "labels/gpu_facts.h"

#include "labels/gpu.h"
#include "labels/gpu_catalog.h"

namespace rayberth {
namespace {

constexpr int64_t kMostMib = int64_t{1} << 30;

// A bare number is MiB. AMD's labeller writes `64G`, and Alibaba's `23028MiB`.
int64_t mebibytes_in(std::string_view text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789"), text.size());
  const int64_t number = std::min(parse_integer(text.substr(0, digits)).value_or(0), kMostMib);
  const std::string unit = lower(text.substr(digits));
  if (has(std::array{"g", "gb", "gi", "gib"}, unit)) return number * 1024;
  return has(std::array{"", "m", "mb", "mi", "mib"}, unit) ? number : 0;
}

int64_t count_in(std::string_view text) {
  return parse_integer(text).value_or(0);
}

// NVIDIA's MIG manager names a layout of equal slices `all-1g.5gb`.
int64_t slice_in(std::string_view text) {
  return slice_memory_mib(text.substr(text.starts_with("all-") ? 4 : 0));
}

int64_t first_above(int64_t floor, const Node& node, const Strings& keys, int64_t (*read)(std::string_view)) {
  for (const std::string& key : keys) {
    const std::string& value = value_of(node.labels, key);
    if (const int64_t number = value.empty() ? 0 : read(value); number > floor) return number;
  }
  return 0;
}

void add_name(NodeFacts& facts, std::string name) {
  if (name != facts.gpu_model && !has(facts.gpu_names, name)) facts.gpu_names.push_back(std::move(name));
}

// A node with one of GKE's own names does not answer to another.
void add_names(NodeFacts& facts, const Gpu& gpu) {
  if (gpu.family.empty()) return;
  add_name(facts, gpu.family);
  for (std::string& name : standard_gpu_names(gpu)) add_name(facts, std::move(name));
  const Strings gke = gke_gpu_names(gpu);
  if (std::ranges::find_first_of(gke, facts.gpu_names) == gke.end()) {
    for (const std::string& name : gke) add_name(facts, name);
  }
  // Ray's other names for cards all have a standard spelling.
  if (gpu.family.starts_with("GAUDI")) add_name(facts, "INTEL-GAUDI");
}

Gpu read_products(const Node& node, const Strings& keys, NodeFacts& facts) {
  Gpu gpu;
  for (const std::string& key : keys) {
    const std::string& product = value_of(node.labels, key);
    if (product.empty() || !is_label_value(product) || is_placeholder(product)) continue;
    if (facts.gpu_product.empty()) {
      facts.gpu_product_key = key;
      facts.gpu_product = product;
    }
    add_name(facts, upper(product));
    gpu.complete_from(read_gpu_label(key, product));
  }
  return gpu;
}

// Returns the size of the machine's cards, or 0.
int64_t read_machine(const std::string& instance_type, Gpu& gpu) {
  const GpuMachine* machine = instance_type.empty() ? nullptr : find_gpu_machine(instance_type);
  if (machine == nullptr) return 0;
  Gpu fitted = read_gpu_name(machine->card);
  fitted.share_mib = machine->share_gib * 1024;
  if (fitted.card_mib == 0) fitted.card_mib = usual_memory_mib(fitted);
  // EC2 calls the GPU of a GB200 a B200.
  if (fitted.family == 'G' + gpu.family) gpu.family = fitted.family;
  gpu.complete_from(fitted);
  return gpu.family == fitted.family ? fitted.card_mib : 0;
}

Gpu read_hints(const Node& node, const Strings& keys) {
  for (const std::string& key : keys) {
    const std::string& value = value_of(node.labels, key);
    if (value.empty()) continue;
    if (Gpu gpu = read_gpu_name(value); find_card(gpu.family, "") != nullptr) return gpu;
  }
  return {};
}

// For a card whose name gives no size. Less than the usual size is a part of it.
int64_t card_size(const Gpu& gpu, int64_t reported_mib) {
  if (gpu.card_mib > 0) return gpu.card_mib;
  return std::max(usual_memory_mib(gpu), gpu.share_mib > 0 ? 0 : reported_mib);
}

// A MIG slice is named for a number of eighths of its card, and has up to 12% less.
int64_t nominal_device_mib(int64_t memory_mib, int64_t card_mib) {
  if (memory_mib < card_mib) {
    const int64_t eighths = (8 * memory_mib + card_mib - 1) / card_mib;
    const int64_t named = (eighths * card_mib / 8 + 512) / 1024 * 1024;
    if (named >= memory_mib && memory_mib >= named * 88 / 100) return named;
  }
  return nominal_memory_mib(memory_mib);
}

// As NVIDIA's labeller spells it.
std::string as_label_value(std::string_view name) {
  std::string value;
  for (const char c : name.substr(0, 63)) {
    if (is_alphanumeric(c) || (c == '.' && !value.empty())) {
      value += c;
    } else if (!value.empty() && value.back() != '-') {
      value += '-';
    }
  }
  while (!value.empty() && !is_alphanumeric(value.back())) value.pop_back();
  return value;
}

void read_slice_sharers(const Node& node, NodeFacts& facts) {
  constexpr std::string_view kPrefix = "nvidia.com/mig-";
  constexpr std::string_view kSuffix = ".replicas";
  for (const auto& [key, value] : node.labels.with_prefix(kPrefix)) {
    if (key.ends_with(kSuffix) && count_in(value) > 1)
      facts.slice_sharers.emplace_back(key.substr(0, key.size() - kSuffix.size()), count_in(value));
  }
}

}  // namespace

void read_gpu_facts(const Node& node, const NodeLabelKeys& keys, NodeFacts& facts) {
  Gpu gpu = read_products(node, keys.gpu_product, facts);
  const int64_t fitted_mib = read_machine(facts.instance_type, gpu);
  gpu.complete_from(read_hints(node, keys.gpu_hint));
  const bool keeps_product = gpu.family.empty() || facts.gpu_product.starts_with("tpu-");
  facts.gpu_model = keeps_product ? facts.gpu_product : gpu.family;
  std::erase_if(facts.gpu_names, [&](const std::string& name) {
    return name == facts.gpu_model || 'G' + name == facts.gpu_model;
  });

  if (const int64_t slice = first_above(0, node, keys.gpu_slice, slice_in); slice > 0) gpu.share_mib = slice;
  int64_t reported = nominal_memory_mib(first_above(0, node, keys.gpu_memory, mebibytes_in));
  // For some instance types, EC2 has given the sum over all the GPUs.
  if (fitted_mib > 0 && reported >= 2 * fitted_mib) reported = fitted_mib;
  facts.gpu_card_mib = gpu.card_mib = card_size(gpu, reported);
  const int64_t device_mib = gpu.share_mib > 0 ? gpu.share_mib : reported > 0 ? reported : gpu.card_mib;
  facts.gpu_memory_mib = device_mib / std::max<int64_t>(first_above(1, node, keys.gpu_sharers, count_in), 1);
  read_slice_sharers(node, facts);
  add_names(facts, gpu);
}

void set_gpu_from_device(NodeFacts& facts, std::string_view product_name, int64_t memory_mib) {
  constexpr const char* kNvidiaProduct = "nvidia.com/gpu.product";
  memory_mib = std::clamp<int64_t>(memory_mib, 0, kMostMib);
  const std::string product = as_label_value(product_name);
  Gpu gpu = read_gpu_label(kNvidiaProduct, product);
  if (!product.empty()) {
    const std::string model = gpu.family.empty() ? product : gpu.family;
    if (gpu.card_mib == 0) gpu.card_mib = usual_memory_mib(gpu);
    // The labels of the same card may know more, such as its size.
    if (model != facts.gpu_model || (gpu.card_mib > 0 && gpu.card_mib != facts.gpu_card_mib)) {
      facts.gpu_model = model;
      facts.gpu_names.clear();
      facts.gpu_product.clear();
      facts.gpu_memory_mib = facts.gpu_card_mib = gpu.card_mib;
    }
    if (facts.gpu_product.empty()) {
      const bool is_nvidias = product.starts_with("NVIDIA") || product.starts_with("Tesla");
      facts.gpu_product_key = is_nvidias ? kNvidiaProduct : "";
      facts.gpu_product = product;
    }
    gpu.card_mib = facts.gpu_card_mib;
    add_name(facts, upper(product));
    add_names(facts, gpu);
  }
  if (gpu.share_mib > 0) {
    facts.gpu_memory_mib = gpu.share_mib;
  } else if (memory_mib > 0) {
    facts.gpu_memory_mib = nominal_device_mib(memory_mib, facts.gpu_card_mib);
  }
}

}  // namespace rayberth
