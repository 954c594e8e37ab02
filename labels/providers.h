#pragma once

#include "kube/api/node.h"
#include "kube/api/selector.h"
#include "text/text.h"

namespace rayberth {

struct MarketKey {
  std::string key;
  Strings spot;  // "*" stands for any value.
  Strings on_demand;
  bool overrules = false;  // It marks nodes that another key calls on-demand, so that is no conflict.

  // "spot", "on-demand", or empty for a value in neither list.
  std::string_view meaning(const std::string& value) const;
};

// Where nodes state each fact, for all providers at once. In each list the first key present counts.
struct NodeLabelKeys {
  std::vector<MarketKey> market_type;
  // A node with one of these keys is on-demand unless it says otherwise.
  Strings on_demand_by_default;
  Strings zone;
  Strings region;
  Strings instance_type;
  Strings gpu_product;
  Strings gpu_hint;     // People write these, so they count last, and only with a card that we know.
  Strings gpu_memory;   // A GPU; in MiB unless the value has a unit.
  Strings gpu_slice;    // The MIG profile that every GPU is cut into.
  Strings gpu_sharers;  // How many pods can take turns on one GPU.
  Strings gpu_domain;
};

const NodeLabelKeys& built_in_keys();

// A kind of GPU node that a provider makes.
struct GpuOffer {
  std::string key;  // The label that names its GPU; empty if it has none.
  std::string value;
  Strings instance_types;  // Where that label does not tell it from every other kind.
};

// The labels that one provider's node autoscaler knows before a node exists, and its network hierarchy.
struct Provider {
  std::string name;
  std::vector<Term> spot;  // Any one of these; none when the provider's labels cannot say it.
  std::vector<Term> on_demand;
  Strings other_market_keys;  // Of the built-in ones, those that its nodes can have as well.
  // One more, which affinity cannot name unless the administrator adds it.
  std::string unsafe_market_key;
  std::vector<Taint> spot_taints;  // An empty value stands for any.
  std::vector<GpuOffer> gpu_offers;
  std::string gpu_memory_key;
  std::string gpu_slice_key;
  Strings gpu_slices;  // The values of that key.
  Strings topology;    // Widest first.
};

// The first is `generic`.
const std::vector<Provider>& providers();

}  // namespace rayberth
