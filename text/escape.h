#pragma once

#include <string>
#include <string_view>

namespace rayberth {

// Appends `text` in double quotes, as both JSON and YAML read it. A byte that is not UTF-8 becomes U+FFFD.
void append_quoted(std::string_view text, std::string& out);

}  // namespace rayberth
