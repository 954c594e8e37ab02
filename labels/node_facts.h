#pragma once

#include "kube/api/node.h"
#include "labels/location.h"
#include "labels/providers.h"

namespace rayberth {

// What a node's labels say, in the same words on every cloud. Empty or 0 is unknown.
struct NodeFacts {
  Location location;
  std::string market_conflict;  // The two labels that disagree.
  std::string instance_type;
  std::string gpu_product_key;
  std::string gpu_product;
  Strings gpu_names;           // What else a rule may call its GPU, in upper case.
  std::string gpu_model;       // The family, or the product where it has none.
  int64_t gpu_memory_mib = 0;  // What a pod gets with one GPU, which can be a part of a card.
  int64_t gpu_card_mib = 0;
  // How many pods share one of a MIG resource, where they do.
  std::vector<std::pair<std::string, int64_t>> slice_sharers;
  std::string gpu_domain;

  bool operator==(const NodeFacts&) const = default;
};

NodeFacts facts_of(const Node& node, const NodeLabelKeys& keys);

// Replaces what labels said of the GPUs by what a device says of itself. `product_name` is as the driver has
// it ("NVIDIA H100 80GB HBM3"), or empty. `memory_mib` is the device's own, be it a MIG slice, or 0.
void set_gpu_from_device(NodeFacts& facts, std::string_view product_name, int64_t memory_mib);

// What some labellers write where they know nothing, such as `no-imds-data`.
bool is_placeholder(std::string_view value);

// The node's value for a topology key. Empty where it has none, or one that names no place.
std::string_view place_under(const Node& node, std::string_view key);

}  // namespace rayberth
