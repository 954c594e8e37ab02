#pragma once

#include "kube/api/selector.h"

// The nodes on which a pod's volumes can be used.
namespace rayberth {

// The names of its PersistentVolumeClaims.
Strings decode_volume_claims(const Json& pod);

NodeConstraint decode_nodes_of_volume(const Json& persistent_volume);
// For a claim that has no volume yet. Nothing if the class makes none, so that one must be found.
std::optional<NodeConstraint> decode_nodes_of_class(const Json& storage_class);

}  // namespace rayberth
