#pragma once

#include "text/text.h"

namespace rayberth {

// Rows in aligned columns, as kubectl prints them.
std::string format_table(const std::vector<Strings>& rows, std::string_view indent = "");

}  // namespace rayberth
