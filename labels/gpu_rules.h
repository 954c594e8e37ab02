#pragma once

#include "labels/annotations.h"
#include "labels/node_facts.h"

namespace rayberth {

// The rules of a pod with these requests, made ready for the two functions below.
NodeRules resolve_gpu_rules(NodeRules rules, const ResourceList& requests);

inline bool has_gpu_model(const NodeRules& rules, const NodeFacts& facts) {
  const Strings& wanted = rules.gpu_models;
  return wanted.empty() || has(wanted, facts.gpu_model) ||
         std::ranges::find_first_of(wanted, facts.gpu_names) != wanted.end();
}

// The memory that the pod would get with each GPU on that node; 0 where it is unknown.
int64_t gpu_memory_for(const NodeRules& rules, const NodeFacts& facts);

}  // namespace rayberth
