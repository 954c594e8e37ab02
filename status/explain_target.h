#pragma once

#include "document/json.h"
#include "status/source.h"

namespace rayberth {

// Finds the pod or job that the words name, and returns what `explain -o json` prints.
Result<Json> explain_target(const Strings& words, const SourceOptions& source);

}  // namespace rayberth
