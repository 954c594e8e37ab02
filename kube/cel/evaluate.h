#pragma once

#include "kube/api/devices.h"
#include "kube/cel/syntax.h"

namespace rayberth::cel {

// Whether a selector is true of the device. Nothing where it fails, as for an attribute that the device
// lacks, where it takes too long, and where the answer rests on a function that we do not have.
std::optional<bool> evaluate(const Syntax& selector, const std::string& driver, const SliceDevice& device);

}  // namespace rayberth::cel
