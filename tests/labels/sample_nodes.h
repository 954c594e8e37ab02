#pragma once

#include "labels/node_facts.h"
#include "tests/support/gpu_objects.h"
#include "tests/support/testing.h"

namespace rayberth {

inline NodeFacts facts(const StringMap& labels, const std::string& provider_id = "") {
  return facts_of({.labels = labels, .provider_id = provider_id}, built_in_keys());
}

// `k=v,k=v`, with short words for the long keys.
inline StringMap labels_in(const std::string& text) {
  static const StringMap keys = {{"product", "nvidia.com/gpu.product"},
                                 {"memory", "nvidia.com/gpu.memory"},
                                 {"replicas", "nvidia.com/gpu.replicas"},
                                 {"type", "node.kubernetes.io/instance-type"},
                                 {"gke", "cloud.google.com/gke-accelerator"},
                                 {"tpu", "cloud.google.com/gke-tpu-accelerator"},
                                 {"partition", "cloud.google.com/gke-gpu-partition-size"},
                                 {"capacity", kCapacityKey},
                                 {"aws", "karpenter.k8s.aws/instance-gpu-name"},
                                 {"aws-memory", "karpenter.k8s.aws/instance-gpu-memory"},
                                 {"azure", "karpenter.azure.com/sku-gpu-name"},
                                 {"amd", "amd.com/gpu.product-name"}};
  StringMap labels;
  for (const auto& [key, value] : parse_pairs(text))
    labels.emplace(keys.contains(key) ? value_of(keys, key) : key, value);
  return labels;
}

}  // namespace rayberth
