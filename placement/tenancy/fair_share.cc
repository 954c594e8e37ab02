#include "placement/tenancy/fair_share.h"

#include <cmath>
#include <numbers>

#include "placement/policy/runtime.h"
#include "placement/workload/index.h"

namespace rayberth {
namespace {

constexpr double kLeastFactor = 0.001;
// A backlog of more than so many whole clusters would be ahead of everyone by its age alone.
constexpr double kClustersInAFlood = 8;
constexpr size_t kMostSeriesOfMetrics = 100;

double in_seconds(Time::duration time) {
  return std::max(std::chrono::duration<double>(time).count(), 0.0);
}

// 0 where there is no whole.
double part_of(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

// By the odds of its usage against those of its share, so that it counts as much among two tenants as among
// twenty.
double factor_for(double usage, double share, double clusters_waiting) {
  if (usage <= share) return 1;
  const double flood = std::max(clusters_waiting / kClustersInAFlood, 1.0);
  const double inverse_odds = std::max(1 - usage, 0.0) * share / (usage * (1 - share));
  return std::max(std::sqrt(inverse_odds) / (flood * flood), kLeastFactor);
}

}  // namespace

double FairShare::usage_at(const Account& account, Time now) const {
  const double life = in_seconds(cluster_->settings().fair_share.half_life) / std::numbers::ln2;
  const double kept = std::exp(-in_seconds(now - account.counted_to) / life);
  return (account.usage * kept) + (static_cast<double>(account.gpus) * life * (1 - kept));
}

void FairShare::count(const std::string& tenant, Account& account, Time now) {
  if (account.gpus > 0)
    totals_[series_of(tenant)].gpu_seconds +=
        static_cast<double>(account.gpus) * in_seconds(now - account.counted_to);
  account = {usage_at(account, now), now, cluster_->tenants().gpus_of(tenant)};
}

void FairShare::load(const History& history) {
  accounts_.clear();
  counted_to_ = history.time;
  for (const auto& [name, tenant] : history.tenants) accounts_[name] = {tenant.usage, history.time};
}

void FairShare::begin(Time now) {
  for (auto& [tenant, account] : accounts_) account = {usage_at(account, now), now};
  for (const NodeState* node : cluster_->nodes()) {
    for (const PodEntry* entry : node->gpus.empty() ? PodEntries() : node->pods) {
      const PodState& pod = entry->second;
      const Account since{0, std::max(start_of(pod), counted_to_), gpus_on(*node, pod.request())};
      if (since.gpus > 0 && pod.started_at > 0)
        accounts_[cluster_->tenants().of(pod.traits->namespace_name)].usage += usage_at(since, now);
    }
  }
  for (const auto& [tenant, gpus] : cluster_->tenants().gpus()) {
    Account& account = accounts_[tenant];
    account.counted_to = now;
    account.gpus = gpus;
  }
}

void FairShare::end(Time now) {
  for (auto& [tenant, account] : accounts_) {
    count(tenant, account, now);
    account.gpus = 0;
  }
  counted_to_ = now;
}

void FairShare::save(History& history) const {
  for (const auto& [tenant, account] : accounts_) {
    if (const double usage = usage_at(account, history.time); usage >= 0.5)
      history.tenants[tenant].usage = usage;
  }
}

void FairShare::note_changed(const std::string& tenant, Time now) {
  count(tenant, accounts_[tenant], now);
  if (accounts_.size() < prune_at_) return;
  std::erase_if(accounts_,
                [&](const auto& entry) { return entry.second.gpus == 0 && usage_at(entry.second, now) < 1; });
  prune_at_ = (2 * accounts_.size()) + History::kMostTenants;
}

void FairShare::note_started(const std::string& tenant, Time::duration waited) {
  Totals& totals = totals_[series_of(tenant)];
  ++totals.started_pods;
  totals.seconds_waited += in_seconds(waited);
}

std::unordered_map<std::string, Standing> FairShare::standings(const TenantGpus& waiting, Time now) const {
  const FairShareSettings& settings = cluster_->settings().fair_share;
  const Tenants& tenants = cluster_->tenants();
  std::unordered_map<std::string, Standing> all;
  double held = 0;
  for (const auto& [tenant, gpus] : tenants.gpus()) {
    all.try_emplace(tenant);
    held += static_cast<double>(gpus);
  }
  for (const auto& [tenant, gpus] : waiting) all.try_emplace(tenant);
  Standing sum;
  for (auto& [tenant, standing] : all) {
    const Account* account = find_in(accounts_, tenant);
    sum.share += standing.share = settings.of(tenant).weight;
    sum.usage += standing.usage = account == nullptr ? 0 : usage_at(*account, now);
  }
  double capacity = 0;
  for (const NodeState* node : cluster_->nodes())
    capacity += static_cast<double>(gpus_on(*node, node->allocatable));
  // Past usage answers too slowly to a tenant that has just taken every GPU, so what is held now counts as
  // much.
  const double parts = std::max((sum.usage > 0 ? 1 : 0) + (held > 0 ? 1 : 0), 1);
  for (auto& [tenant, standing] : all) {
    standing = {standing.share / sum.share, part_of(standing.usage, sum.usage)};
    if (!settings.enabled || all.size() == 1) continue;
    const int64_t* wanted = find_in(waiting, tenant);
    const double usage =
        (standing.usage + part_of(static_cast<double>(tenants.gpus_of(tenant)), held)) / parts;
    standing.factor = factor_for(usage, standing.share,
                                 part_of(wanted == nullptr ? 0 : static_cast<double>(*wanted), capacity));
  }
  return all;
}

// Parentheses cannot be in a tenant's name.
const std::string& FairShare::series_of(const std::string& tenant) const {
  const bool has_its_own = totals_.size() < kMostSeriesOfMetrics || totals_.contains(tenant) ||
                           cluster_->settings().fair_share.tenants.contains(tenant);
  return totals_.try_emplace(has_its_own ? tenant : "(other)").first->first;
}

std::map<std::string, FairShare::Totals> FairShare::totals(Time now) const {
  std::map<std::string, Totals> all = totals_;
  for (const auto& [tenant, account] : accounts_) {
    if (account.gpus > 0)
      all[series_of(tenant)].gpu_seconds +=
          static_cast<double>(account.gpus) * in_seconds(now - account.counted_to);
  }
  return all;
}

}  // namespace rayberth
