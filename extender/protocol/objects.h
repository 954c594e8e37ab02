#pragma once

#include "kube/api/resources.h"
#include "placement/binding/facts.h"

namespace rayberth {

// Nothing for a kind that the engine has no use for.
std::optional<Kind> kind_named(std::string_view name);

// Whether such a configuration has a use for a watch of that resource.
bool is_needed(const Resource& resource, const Config& config);

// What the Scheduler is told when a watch shows an object of such a kind, and the key that it is told of its
// end under. Both throw BadValue.
Fact seen(std::string_view kind, const Json& object, const Config& config);
std::string key_of(Kind kind, const Json& object);
// The same for a SpotInterrupted Event on a node.
Fact interruption_in(const Json& event);
// And for a pod that has failed.
Fact rejection_in(const Json& pod);

}  // namespace rayberth
