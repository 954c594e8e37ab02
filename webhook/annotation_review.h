#pragma once

#include "webhook/admission.h"

namespace rayberth {

// The first mistyped annotation that an update brings to a RayCluster, RayJob or RayService: on its own
// metadata or on a pod template. `old` is null on CREATE. A mistake that is there already blocks nothing,
// even when its group moves or is renamed. Throws BadValue.
std::optional<Error> new_mistake(const std::string& kind, const Json& object, const Json& old);

// Why the request is refused; empty when it is not. Nothing stands in the way of a deletion.
std::string refusal_of_annotations(const AdmissionRequest& request);

}  // namespace rayberth
