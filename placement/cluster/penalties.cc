#include "placement/cluster/penalties.h"

namespace rayberth {
namespace {

constexpr int64_t kMostDoublings = 6;

void prune_kind(std::map<std::string, Penalty>& all, Time before) {
  std::erase_if(all, [&](const auto& entry) { return entry.second.until < before; });
  while (all.size() > Penalties::kMostOfAKind)
    all.erase(std::ranges::min_element(all, {}, [](const auto& entry) { return entry.second.until; }));
}

}  // namespace

bool Penalty::strike(std::chrono::seconds first, Time now) {
  if (now < until) return false;
  until = std::chrono::ceil<std::chrono::seconds>(now) + first * (1 << std::min(strikes++, kMostDoublings));
  return true;
}

void Penalties::prune(Time now) {
  prune_kind(nodes, now - std::chrono::days(1));
  prune_kind(jobs, now - std::chrono::days(7));
}

std::string penalty_key(const std::string& namespace_name, const std::string& job, uint32_t images) {
  return fmt::format("{} {} {:x}", namespace_name, job, images);
}

void RecentBindings::add(const std::string& uid) {
  // A kubelet answers within seconds.
  constexpr size_t kMost = 8192;
  hashes_.insert(order_.emplace_back(std::hash<std::string>()(uid)));
  if (order_.size() <= kMost) return;
  hashes_.erase(order_.front());
  order_.pop_front();
}

}  // namespace rayberth
