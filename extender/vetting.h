#pragma once

#include "kube/client/client.h"
#include "placement/binding/effects.h"

// The API calls behind a Vet. `client` must outlive them.
namespace rayberth {

Task<Result<>> tolerate_closed_nodes(ApiClient& client, PodRef pod);

Task<Result<std::vector<NodeConstraint>>> nodes_of_volumes(ApiClient* client, PodRef ref);
Task<VetResult> vet(ApiClient& client, Vet request);

}  // namespace rayberth
