#pragma once

#include "document/json.h"
#include "placement/workload/settings.h"

namespace rayberth {

// Throws BadValue.
Config decode_config(const Json& root);

// `source` names the text in an error.
Result<Config> parse_config(const std::string& text, const std::string& source);

// The defaults when `path` is empty.
Result<Config> load_config(const std::string& path);

}  // namespace rayberth
