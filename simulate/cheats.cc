#include "simulate/cheats.h"

namespace rayberth {

void add_flood(const Site& site, TraceJobs& jobs) {
  constexpr int64_t kJobsInAWeek = 84;
  const double arrival = jobs.front().arrival + ((jobs.back().arrival - jobs.front().arrival) / 3);
  jobs.insert(std::ranges::upper_bound(jobs, arrival, {}, &TraceJob::arrival), kJobsInAWeek * site.nodes,
              {arrival, 7200, kGpusPerNode, 0, kFloodTenant, "flood"});
}

Cheated with_cheat(const TraceJobs& jobs, const std::string& tenant, Cheat cheat) {
  std::multimap<double, std::pair<TraceJob, std::optional<size_t>>> all;
  const auto add = [&](const TraceJob& job, std::optional<size_t> origin) {
    all.emplace(job.arrival, std::pair(job, origin));
  };
  for (size_t i = 0; i < jobs.size(); ++i) {
    TraceJob job = jobs[i];
    if (job.tenant != tenant) {
      add(job, std::nullopt);
      continue;
    }
    if (cheat != Cheat::kSplit) job.name = fmt::format("new {}", i);
    for (int copy = 0; cheat == Cheat::kShortFirst && copy < 3; ++copy)
      add({std::max(job.arrival - 3600, 0.0), 10, 1, 0, tenant, job.name}, std::nullopt);
    if (cheat == Cheat::kSplit && job.gpus > 1) {
      const int64_t rest = job.gpus - (job.gpus / 2);
      job.gpus /= 2;
      add(job, i);
      job.gpus = rest;
    }
    add(job, i);
  }
  Cheated cheated;
  for (auto& [arrival, entry] : all) {
    cheated.jobs.push_back(std::move(entry.first));
    cheated.origins.push_back(entry.second);
  }
  return cheated;
}

double mean_wait(const Cheated& cheated, const Fates& fates) {
  std::map<size_t, double> waits;
  for (size_t i = 0; i < fates.size(); ++i) {
    if (const std::optional<size_t>& origin = cheated.origins[i])
      waits[*origin] = std::max(waits[*origin], fates[i].waited);
  }
  double sum = 0;
  for (const auto& [origin, waited] : waits) sum += waited;
  return sum / static_cast<double>(waits.size());
}

}  // namespace rayberth
