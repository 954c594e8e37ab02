#include "placement/workload/name_key.h"

#include <boost/crc.hpp>

namespace rayberth {
namespace {

// A number; five of the characters that Kubernetes generates; or a hash, a date or a part of a UUID.
bool looks_generated(std::string_view part) {
  constexpr std::string_view kDigits = "0123456789";
  const auto has_only = [&](std::string_view alphabet) {
    return part.find_first_not_of(alphabet) == std::string_view::npos;
  };
  if (has_only(kDigits) || (part.size() >= 5 && has_only("bcdfghjklmnpqrstvwxz"))) return true;
  return part.find_first_of(kDigits) != std::string_view::npos &&
         (part.size() >= 5 || (part.size() == 4 && has_only("0123456789abcdef")));
}

}  // namespace

std::string_view without_suffix(std::string_view name) {
  for (size_t mark = 0; (mark = name.find_last_of("-.")) != std::string_view::npos && mark > 0 &&
                        looks_generated(name.substr(mark + 1));)
    name = name.substr(0, mark);
  return name;
}

uint32_t key_of_name(std::string_view name) {
  boost::crc_32_type sum;
  sum.process_bytes(name.data(), name.size());
  return sum.checksum();
}

}  // namespace rayberth
