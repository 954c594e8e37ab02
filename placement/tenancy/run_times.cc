#include "placement/tenancy/run_times.h"

#include <cmath>
#include <numeric>

#include "placement/workload/index.h"

namespace rayberth {
namespace {

using Seconds = std::chrono::duration<double>;

// So that surveys take a small part of the time.
constexpr std::chrono::microseconds kRestForAPod(50);
// No limit can be longer either.
constexpr double kLongestGuess = 365 * 86'400;

bool is_bound(const PodEntry* pod) {
  return pod->second.node != nullptr;
}

// The key of the pods that make one run with this one. Empty if it is a run by itself.
const std::string& group_of(const PodState& pod, const Cluster& cluster) {
  static const std::string none;
  const Workload* workload = pod.in_gang ? nullptr : cluster.workload(pod.traits->workload_id);
  const PodSet* set = workload == nullptr ? nullptr : workload->set(pod.traits->set_name());
  return set != nullptr && set->rolls ? none : pod.traits->group_key;
}

}  // namespace

void RunTimes::Sums::add(double seconds) {
  ++count;
  times += seconds;
  roots += std::sqrt(seconds);
}

const RunTimes::Known* RunTimes::Tenant::find(SeriesKey key) const {
  const Known* of_its_size = find_in(series, key);
  return of_its_size != nullptr ? of_its_size : find_in(series, SeriesKey{key.name});
}

SeriesKey RunTimes::key_of(const PodState& pod) const {
  const std::string& group = group_of(pod, *cluster_);
  const int64_t pods = group.empty() ? 1 : std::max<int64_t>(cluster_->peak_of(group), 1);
  return {pod.name_key, pods * gpus_on(*pod.node, pod.request())};
}

RunTimes::Record RunTimes::record_of(const Known& series, SeriesKey key, double seconds) const {
  const auto gpus = static_cast<double>(key.gpus);
  return {gpus * seconds,
          gpus * std::max(series.mean(), Seconds(cluster_->settings().queue.min_runtime).count())};
}

void RunTimes::load(const History& history) {
  *this = RunTimes(*cluster_);
  has_forgotten_ = history.is_full;
  for (const auto& [name, stored] : history.tenants) {
    for (const auto& [key, series] : stored.series) {
      if (!cluster_->settings().queue.learn_runtimes || count_ >= History::kMostSeries) return;
      Tenant& tenant = tenants_[name];
      tenant.ended = {stored.ran, stored.guessed};
      tenant.ended_at = history.time;
      for (const uint32_t run : series.runs) add_run(tenant, key, run, series.last_end);
    }
  }
}

void RunTimes::save(History& history) const {
  history.is_full = count_ >= History::kMostSeries && has_forgotten_;
  for (const auto& [name, tenant] : tenants_) {
    TenantHistory& stored = history.tenants[name];
    stored.ran = tenant.ended.ran;
    stored.guessed = tenant.ended.guessed;
    stored.series.insert(tenant.series.begin(), tenant.series.end());
  }
}

void RunTimes::add_run(Tenant& tenant, SeriesKey key, uint32_t seconds, Time now) {
  Known& series = tenant.series[key];
  count_ += series.runs.empty() ? 1 : 0;
  if (series.runs.size() == History::kRunsInASeries) series.runs.erase(series.runs.begin());
  series.runs.push_back(seconds);
  series.last_end = now;
  series.ended = {};
  for (const uint32_t run : series.runs) series.ended.add(run);
}

// Of the tenant that has most, so that one with endless names pushes out only its own.
void RunTimes::forget_one() {
  const auto oldest_in = [](const Tenant& tenant) {
    return std::ranges::min_element(tenant.series, {},
                                    [](const auto& entry) { return entry.second.last_end; });
  };
  auto most = tenants_.begin();
  for (auto other = tenants_.begin(); other != tenants_.end(); ++other) {
    const size_t count = other->second.series.size();
    const size_t least = most->second.series.size();
    if (other != most && (count > least || (count == least && oldest_in(other->second)->second.last_end <
                                                                  oldest_in(most->second)->second.last_end)))
      most = other;
  }
  most->second.series.erase(oldest_in(most->second));
  if (most->second.series.empty()) tenants_.erase(most);
  --count_;
}

void RunTimes::note_end(const PodState& pod, Time now) {
  const SeriesKey key = key_of(pod);
  if (!cluster_->settings().queue.learn_runtimes || key.name == 0 || key.gpus == 0 || pod.started_at == 0 ||
      !pod.node->leaving.empty() || limit_of(pod, *cluster_).endless ||
      std::ranges::count_if(cluster_->group(group_of(pod, *cluster_)), is_bound) > 1)
    return;
  // A job that was suspended has not run to its end.
  const Job job = cluster_->job_of(*pod.traits);
  const auto is_cut_short = [](const auto* owner) {
    return owner != nullptr && owner->state != JobState::kLive && owner->state != JobState::kFinished;
  };
  if (is_cut_short(job.workload()) || is_cut_short(job.parent())) return;

  const double seconds = std::clamp(Seconds(now - start_of(pod)).count(), 1.0, kLongestGuess);
  Tenant& tenant = tenants_[cluster_->tenants().of(pod.traits->namespace_name)];
  if (const Known* series = tenant.find(key)) {
    const double kept = std::exp2(-Seconds(now - std::min(now, std::exchange(tenant.ended_at, now))) /
                                  cluster_->settings().fair_share.half_life);
    const Record more = record_of(*series, key, seconds);
    tenant.ended = {(tenant.ended.ran * kept) + more.ran, (tenant.ended.guessed * kept) + more.guessed};
  }
  for (const SeriesKey one : {key, SeriesKey{key.name}})
    add_run(tenant, one, static_cast<uint32_t>(seconds), now);
  for (; count_ > History::kMostSeries; has_forgotten_ = true) forget_one();
}

// A job that has run long will probably run as long again.
void RunTimes::note_overdue(const PodState& pod, Time now) {
  Tenant* tenant = find_in(tenants_, cluster_->tenants().of(pod.traits->namespace_name));
  if (tenant == nullptr || pod.started_at == 0) return;
  const SeriesKey key = key_of(pod);
  const Known* series = tenant->find(key);
  const double age = Seconds(now - start_of(pod)).count();
  if (series == nullptr || age <= series->mean()) return;
  const PodEntries& group = cluster_->group(group_of(pod, *cluster_));
  if (!group.empty() && &(*std::ranges::find_if(group, is_bound))->second != &pod) return;
  tenant->series.at(tenant->series.contains(key) ? key : SeriesKey{key.name}).overdue.add(2 * age);
  if (const Record more = record_of(*series, key, age); more.ran > more.guessed)
    tenant->overdue = {tenant->overdue.ran + more.ran, tenant->overdue.guessed + more.guessed};
}

void RunTimes::survey(Time now) {
  if (is_empty() || (now >= surveyed_at_ && now < surveyed_at_ + (kRestForAPod * cluster_->pods().size())))
    return;
  surveyed_at_ = now;
  for (auto& [name, tenant] : tenants_) {
    tenant.overdue = {};
    for (auto& [key, series] : tenant.series) series.overdue = {};
  }
  for (const NodeState* node : cluster_->nodes()) {
    for (const PodEntry* pod : node->pods) {
      if (gpus_on(*node, pod->second.request()) > 0) note_overdue(pod->second, now);
    }
  }
}

std::optional<Guess> RunTimes::guess(const std::string& name, SeriesKey key) const {
  const Tenant* tenant = key.gpus == 0 ? nullptr : find_in(tenants_, name);
  const Known* series = tenant == nullptr ? nullptr : tenant->find(key);
  if (series == nullptr) return std::nullopt;
  // A tenant's guesses are raised by as much as they have been too low, whatever its jobs were called.
  const double guessed = tenant->ended.guessed + tenant->overdue.guessed;
  const double error = guessed > 0 ? std::max((tenant->ended.ran + tenant->overdue.ran) / guessed, 1.0) : 1;
  const double count = series->ended.count + series->overdue.count;
  const double root = (series->ended.roots + series->overdue.roots) / count;
  const auto raised = [&](double seconds) {
    // The error is measured against a guess of at least the shortest time that the order counts.
    const double least = Seconds(cluster_->settings().queue.min_runtime).count();
    return std::chrono::seconds(
        std::llround(std::min(seconds + ((error - 1) * std::max(seconds, least)), kLongestGuess)));
  };
  return Guess{raised((series->ended.times + series->overdue.times) / count), raised(root * root)};
}

std::vector<double> RunTimes::stays_of(const PodState& pod, Time now) const {
  const Tenant* tenant =
      is_empty() ? nullptr : find_in(tenants_, cluster_->tenants().of(pod.traits->namespace_name));
  const Known* series = tenant == nullptr || pod.started_at == 0 ? nullptr : tenant->find(key_of(pod));
  if (series == nullptr) return {};
  const Time::duration age = std::max<Time::duration>(now - start_of(pod), {});
  // The first is for a job that is unlike them all, and runs for as long again.
  std::vector<double> stays = {Seconds(age).count()};
  for (const uint32_t run : series->runs) {
    if (Seconds(run) > age) stays.push_back(run - Seconds(age).count());
  }
  return stays;
}

std::optional<Time::duration> RunTimes::stay_of(const PodState& pod, Time now) const {
  const std::vector<double> stays = stays_of(pod, now);
  if (stays.empty()) return std::nullopt;
  return std::chrono::ceil<Time::duration>(Seconds(std::reduce(stays.begin(), stays.end())) / stays.size());
}

std::optional<Time::duration> RunTimes::early_stay_of(const PodState& pod, Time now) const {
  std::vector<double> stays = stays_of(pod, now);
  if (stays.empty()) return std::nullopt;
  if (stays.size() > 1) stays.erase(stays.begin());
  std::ranges::sort(stays);
  return std::chrono::ceil<Time::duration>(Seconds(stays[stays.size() / 4]));
}

}  // namespace rayberth
