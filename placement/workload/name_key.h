#pragma once

#include <cstdint>
#include <string_view>

namespace rayberth {

// A job's or a pod's name without the parts at its end that look generated: `tune` for `tune-20260302-x7k2p`.
std::string_view without_suffix(std::string_view name);

// A hash of the name that is the same in every release, since it is stored. 0 for no name.
uint32_t key_of_name(std::string_view name);

}  // namespace rayberth
