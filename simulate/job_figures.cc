#include <cmath>
#include <future>

#include "document/read.h"
#include "input/config.h"
#include "input/manifests.h"
#include "runtime/files.h"
#include "simulate/cheats.h"
#include "simulate/tenant_figures.h"

namespace rayberth {
namespace {

// One job in this many is the tenant's that understates.
constexpr size_t kTenantsShare = 10;

Result<TraceJobs> load_jobs(const SimulateOptions& options, const Site& site) {
  if (options.files.empty()) return sample_jobs(site, options.seed);
  TraceJobs jobs;
  for (const std::string& path : options.files) {
    const auto bytes = read_file(path);
    if (!bytes) return failure(bytes);
    const auto text = to_plain_text(*bytes);
    const Result<> read = text ? read_jobs(*text, site, jobs) : failure(text);
    if (!read) return failure_in(file_label(path), read.error());
  }
  if (jobs.empty()) return fail("found no job below the header");
  return jobs;
}

using Weighting = double (*)(const TraceJob&);

double if_large(const TraceJob& job) {
  return job.gpus >= 64 ? 1 : 0;
}

// Nothing where no job has any weight.
std::optional<double> mean_hours(const TraceJobs& jobs, const Fates& fates, Weighting weight) {
  double sum = 0;
  double weights = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    sum += weight(jobs[i]) * fates[i].waited;
    weights += weight(jobs[i]);
  }
  return weights > 0 ? std::optional(sum / weights / kHour) : std::nullopt;
}

std::vector<Figure> figures_of(const TraceJobs& jobs, const std::vector<Fates>& policies) {
  const auto mean = [&](Figure figure, Weighting weight) {
    for (const Fates& fates : policies) figure.values.push_back(mean_hours(jobs, fates, weight));
    return figure;
  };
  std::vector<Figure> figures = {
      mean({"meanWaitHours", "MEAN WAIT", "Mean wait"}, [](const TraceJob&) { return 1.0; }),
      mean({"gpuWeightedWaitHours", "BY GPUS", "Mean wait, weighted by GPUs"},
           [](const TraceJob& job) { return static_cast<double>(job.gpus); }),
      mean({"smallMeanWaitHours", "SMALL JOBS", "Mean wait of jobs of up to 8 GPUs"},
           [](const TraceJob& job) { return job.pods() == 1 ? 1.0 : 0.0; }),
      mean({"largeMeanWaitHours", "LARGE JOBS", "Mean wait of jobs of 64 GPUs or more"}, if_large),
      {"largeMaxWaitHours", "LONGEST LARGE", "Longest wait of a job of 64 GPUs or more"}};
  for (const Fates& fates : policies) {
    std::optional<double>& longest = figures.back().values.emplace_back();
    for (size_t i = 0; i < jobs.size(); ++i) {
      if (if_large(jobs[i]) > 0) longest = std::max(longest.value_or(0), fates[i].waited / kHour);
    }
  }
  for (Figure& figure : figures) figure.unit = " h";
  return figures;
}

TraceJobs understated(TraceJobs jobs) {
  for (size_t i = 0; i < jobs.size(); i += kTenantsShare)
    jobs[i].limit = std::max<int64_t>(std::llround(jobs[i].duration / 100), 1);
  return jobs;
}

// Of the tenant's jobs.
Json tenants_lot(const Fates& fates) {
  Fate sum;
  double count = 0;
  double evicted = 0;
  for (size_t i = 0; i < fates.size(); i += kTenantsShare, ++count) {
    sum.waited += fates[i].waited;
    sum.lost += fates[i].lost;
    evicted += fates[i].lost > 0 ? 1 : 0;
  }
  return Json::Object{{"meanWaitHours", sum.waited / count / kHour},
                      {"meanLostHours", sum.lost / count / kHour},
                      {"evictedPercent", 100 * evicted / count}};
}

std::string format_lot(const char* name, const Json& lot) {
  const auto number = [&](const char* key) { return parse_number(lot[key].scalar()).value_or(0); };
  return fmt::format("  {}: they wait {:.2f} h and lose {:.2f} h of work each; {:.1f}% are evicted\n", name,
                     number("meanWaitHours"), number("meanLostHours"), number("evictedPercent"));
}

}  // namespace

Result<int> simulate_jobs(const SimulateOptions& options) {
  const auto config = load_config(options.config);
  if (!config) return failure(config);
  const Site site{options.nodes, options.rack_size};
  auto jobs = load_jobs(options, site);
  if (!jobs) return failure(jobs);
  for (TraceJob& job : *jobs) job.limit = options.ignore_limits ? 0 : job.limit;

  if (options.flood) add_flood(site, *jobs);
  if (!options.cheat.empty() && std::ranges::count(*jobs, options.cheat, &TraceJob::tenant) == 0)
    return fail("--cheat: no job is of the tenant {}", quote(options.cheat));

  std::vector<std::future<Fates>> models;
  for (const JobModel model : {JobModel::kNoQueue, JobModel::kStrictFifo, JobModel::kEasyExact})
    models.push_back(std::async(std::launch::async, run_model, model, std::cref(*jobs), site));
  const auto run = [&](const TraceJobs& some) {
    return replay(some, site, *config, [&](size_t arrived) {
      if (arrived % 512 == 1 || arrived == some.size()) show_progress(arrived, some.size(), "jobs");
    });
  };
  const auto ours = run(*jobs);
  if (!ours) return failure(ours);
  std::vector<Fates> policies = {*ours};
  for (auto& model : models) policies.push_back(model.get());

  const Strings names = {"rayberth", "no-queue", "strict-fifo", "easy-exact"};
  Publication out{
      Json::Object{{"nodes", site.nodes}, {"gpus", site.nodes * kGpusPerNode}, {"jobs", jobs->size()}},
      fmt::format("{} jobs on {} nodes of {} GPUs", jobs->size(), site.nodes, kGpusPerNode)};
  add_tenants(*jobs, policies, names, out);
  add_guesses(*ours, out);
  if (!options.cheat.empty()) {
    if (const Result<> added = add_cheats(*jobs, *ours, options.cheat, run, out); !added)
      return failure(added);
  }
  if (options.understate) {
    const Result<Fates> lied = run(understated(*jobs));
    if (!lied) return failure(lied);
    const Json& tenant = out.report.edit("tenant") =
        Json::Object{{"honest", tenants_lot(*ours)}, {"understating", tenants_lot(*lied)}};
    out.footnote += "\nA tenant with every tenth job:\n" +
                    format_lot("with its own limits", tenant["honest"]) +
                    format_lot("with a hundredth of the truth", tenant["understating"]);
  }
  return publish(figures_of(*jobs, policies), names, std::move(out), options);
}

}  // namespace rayberth
