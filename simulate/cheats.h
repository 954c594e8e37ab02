#pragma once

#include "simulate/jobs.h"

// What a tenant might do to a trace, to get ahead of the others.
namespace rayberth {

inline constexpr const char* kFloodTenant = "(flood)";
// A third of the way through, it submits a week of the whole site's work in jobs of one node and two hours.
void add_flood(const Site& site, TraceJobs& jobs);

enum class Cheat : uint8_t {
  kRename,      // Every job has a new name.
  kShortFirst,  // The same, and three jobs of ten seconds with that name come an hour before it.
  kSplit,       // A job of several GPUs is two of half as many.
};

struct Cheated {
  TraceJobs jobs;
  std::vector<std::optional<size_t>>
      origins;  // For each, the job of the tenant's that it is, or is a part of.
};
Cheated with_cheat(const TraceJobs& jobs, const std::string& tenant, Cheat cheat);
// Of the tenant's real jobs, in seconds. One that is split starts with its later half.
double mean_wait(const Cheated& cheated, const Fates& fates);

}  // namespace rayberth
