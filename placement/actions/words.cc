#include "placement/actions/words.h"

#include "placement/plan/miss.h"

namespace rayberth {

std::string name_of_job(const Cluster& cluster, const std::string& uid) {
  const PodState& pod = *cluster.pod(uid);
  const std::string& owner = cluster.job_of(*pod.traits).name();
  const std::string job = owner.empty() ? "pod/" + pod.name : owner;
  const size_t slash = job.find('/');
  return fmt::format("{} {}{}", job.substr(0, slash), pod.traits->namespace_name, job.substr(slash));
}

SingleReason why_single_waits(const Reason& reason) {
  const Refusal refusal = reason.refusal;
  if (refusal == Refusal::kBehindReservation || refusal == Refusal::kKeptForGang)
    return {Refusal::kKeptForGang, "the only room for it is reserved for a job that is waiting"};
  if (refusal == Refusal::kLargerThanAnyDomain) {
    return {refusal, fmt::format("no node could take it, even if empty{}",
                                 reason.detail.ends_with(kWithoutClosedNodes) ? kWithoutClosedNodes : "")};
  }
  return {Refusal::kNoRoom, "no node has room for it"};
}

std::string name_nodes(const std::set<std::string>& names) {
  constexpr size_t kNamed = 4;
  const size_t count = names.size();
  Strings named(names.begin(), std::ranges::next(names.begin(), kNamed, names.end()));
  return fmt::format("{} node{} ({}{})", count, count == 1 ? "" : "s", join(named, ", "),
                     count > kNamed ? ", ..." : "");
}

}  // namespace rayberth
