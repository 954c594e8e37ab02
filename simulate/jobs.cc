#include "simulate/jobs.h"

#include <cmath>
#include <random>

#include "labels/annotations.h"
#include "simulate/csv.h"

namespace rayberth {

Result<> read_jobs(std::string_view text, const Site& site, TraceJobs& into) {
  StringMap spellings;
  const Result<> read =
      read_csv(text, "arrival_s", {"arrival_s", "duration_s", "limit_s", "gpus"}, [&](const Json& row) {
        TraceJob job{amount_in(row, "arrival_s"), amount_in(row, "duration_s"), count_in(row, "gpus")};
        if (!row["limit_s"].str().empty()) job.limit = std::llround(std::ceil(amount_in(row, "limit_s")));
        if (!row["tenant"].str().empty()) job.tenant = row["tenant"].str();
        if (const std::string& first = spellings.try_emplace(lower(job.tenant), job.tenant).first->second;
            first != job.tenant)
          row["tenant"].reject(
              fmt::format("{} differs from {} only in letter case", quote(job.tenant), quote(first)));
        job.name = row["name"].str();
        if (job.gpus == 0) row["gpus"].reject("a job needs at least one GPU");
        if (job.pods() > site.nodes)
          row["gpus"].reject(
              fmt::format("the job needs {} nodes, and --nodes is {}", job.pods(), site.nodes));
        if (job.pods() > kLargestGang)
          row["gpus"].reject(fmt::format("a gang has at most {} pods", kLargestGang));
        into.push_back(job);
      });
  std::ranges::stable_sort(into, {}, &TraceJob::arrival);
  return read;
}

TraceJobs sample_jobs(const Site& site, uint64_t seed) {
  constexpr double kSpan = 60 * 86'400;
  constexpr size_t kMostJobs = 200'000;
  // In thousandths of the jobs.
  constexpr std::array<std::pair<int64_t, int>, 8> kSizes = {
      {{1, 520}, {2, 120}, {4, 110}, {8, 160}, {16, 45}, {32, 28}, {64, 13}, {128, 4}}};
  constexpr std::array<int64_t, 6> kLimits = {900, 3600, 14'400, 43'200, 86'400, 172'800};
  // The standard's distributions differ from library to library.
  std::mt19937_64 random(seed);
  const auto share = [&] { return (static_cast<double>(random() >> 11) + 0.5) / 0x1p53; };

  TraceJobs jobs;
  double work = 0;
  const double capacity = static_cast<double>(site.nodes * kGpusPerNode);
  while (work < 0.8 * capacity * kSpan && jobs.size() < kMostJobs) {
    int draw = static_cast<int>(random() % 1000);
    const auto* size =
        std::ranges::find_if(kSizes, [&](const auto& one) { return (draw -= one.second) < 0; });
    TraceJob& job = jobs.emplace_back();
    job.gpus = std::min(size->first, std::max<int64_t>(site.nodes / 2, 1) * kGpusPerNode);
    job.duration = std::round(30 * std::pow(172'800 / 30, std::pow(share(), 1.3)));
    const double guess = job.duration * (1 + (4 * share()));
    job.limit = *std::find_if(kLimits.begin(), kLimits.end() - 1,
                              [&](int64_t limit) { return static_cast<double>(limit) >= guess; });
    work += job.duration * static_cast<double>(job.gpus);
  }
  for (TraceJob& job : jobs) job.arrival = std::round(share() * work / (0.8 * capacity));
  std::ranges::stable_sort(jobs, {}, &TraceJob::arrival);
  return jobs;
}

}  // namespace rayberth
