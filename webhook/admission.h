#pragma once

#include "document/json.h"

namespace rayberth {

struct AdmissionRequest {
  std::string uid;
  std::string operation;
  std::string kind;
  std::string namespace_name;
  Json object;
  Json old_object;
};

struct Verdict {
  std::string denial;  // Empty when the object is allowed.
  std::string patch;   // As Editor writes it.
  Strings warnings;
};

// Leaves out bulky fields that the hook for objects of that `kind` does not read.
Result<AdmissionRequest> parse_admission(std::string_view body, std::string_view kind = "",
                                         bool reads_requests = false);
// About the bytes of memory that a value takes.
size_t weight_of(const Json& value);
std::string encode_admission(const std::string& uid, const Verdict& verdict);

}  // namespace rayberth
