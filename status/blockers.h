#pragma once

#include "status/inventory.h"
#include "status/outlook.h"

namespace rayberth {

// The same for all the pods of one RayCluster, and from one report to the next.
const std::string& owner_id(const PodEntry& pod);

// `namespace`, `cluster` and `job`.
Json::Object encode_name(const JobName& name);

// `ends` and `endsBy`.
void encode_end(const End& end, Json& into);

// Such as `reserving`; docs/status.md lists them.
std::string_view state_of(const Books& books, const Gang& gang);

// `blockedBy`: one entry for each job that has one of the stays, the last to end first.
Json::Array encode_blockers(const Inventory& inventory, const std::vector<Stay>& stays);

}  // namespace rayberth
