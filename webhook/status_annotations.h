#pragma once

#include "document/editor.h"

namespace rayberth {

Path annotation_path(std::string_view key);

// Leaves the pod, which has the annotations `present`, with no others under kStatusPrefix than `status`.
void write_status(Editor& editor, const StringMap& present, const StringMap& status);

}  // namespace rayberth
