#pragma once

#include "labels/node_facts.h"

namespace rayberth {

// The part of facts_of() that is about the cards. `facts` has its instance type already.
void read_gpu_facts(const Node& node, const NodeLabelKeys& keys, NodeFacts& facts);

}  // namespace rayberth
