#pragma once

#include "document/result.h"
#include "text/text.h"

namespace rayberth {

struct SimulateOptions {
  Strings files;
  bool groups = false;
  std::string rack_key;
  bool jobs = false;
  int64_t nodes = 64;
  int64_t rack_size = 0;
  bool ignore_limits = false;
  bool understate = false;
  bool flood = false;
  std::string cheat;  // A tenant's name.
  Strings policies;
  uint64_t seed = 1;
  size_t seeds = 5;
  std::string svg;
  std::string config;
  std::string output = "table";
};
// These print their figures, and return the exit status.
Result<int> simulate_packing(const SimulateOptions& options);
Result<int> simulate_jobs(const SimulateOptions& options);

}  // namespace rayberth
