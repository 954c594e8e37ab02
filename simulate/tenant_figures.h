#pragma once

#include "simulate/figures.h"
#include "simulate/jobs.h"

namespace rayberth {

// `policies` has the fates under each, and the first are rayberth's.
void add_tenants(const TraceJobs& jobs, const std::vector<Fates>& policies, const Strings& names,
                 Publication& out);
// How often `startsAround` was within a factor of two.
void add_guesses(const Fates& fates, Publication& out);
// Replays the jobs once more for each cheat.
Result<> add_cheats(const TraceJobs& jobs, const Fates& honest, const std::string& tenant,
                    const std::function<Result<Fates>(const TraceJobs&)>& replay, Publication& out);

}  // namespace rayberth
