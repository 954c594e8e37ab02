#pragma once

#include "document/json.h"

namespace rayberth {

struct PageOptions {
  std::string namespace_name;  // The filter that the page opens with.
  std::string revision;        // Of the report, on a page that asks its server for newer ones.
};

// One HTML file that shows the report, and needs no other.
std::string format_page(const Json& report, const PageOptions& options);

}  // namespace rayberth
