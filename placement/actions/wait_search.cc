#include "placement/actions/wait_search.h"

#include <cmath>

#include "placement/actions/obstacles.h"

namespace rayberth {
namespace {

using By = End::By;

// A job that has run long will probably run longer: it is expected to stay for its age and this much more.
constexpr std::chrono::minutes kLeastStay(10);
constexpr std::chrono::days kTimeToTrade(4);
// To stay, the pods that a gang waits for already cost next to nothing, and the rest on its nodes little
// more.
constexpr double kOfTheAwaited = 1e-9;
constexpr double kOfTheirNeighbours = 1e-6;

// The sum of these is least for nodes with few pods, all of which should end soon.
double cost_of_waiting(Time::duration stay) {
  return std::sqrt(std::chrono::duration<double>(stay).count());
}

// Whether a node could hold two of the gang's workers.
bool shares_nodes(const GangRequest& gang, const Cluster& cluster) {
  return std::ranges::any_of(gang.sets, [&](const PodSetRequest& set) {
    const PodShape& pod = *set.members.front().pod;
    return !set.is_leader && std::ranges::any_of(cluster.nodes(), [&](const NodeState* node) {
      return slots(pod.request, node->allocatable) > 1 && is_eligible(pod.eligibility, *node);
    });
  });
}

}  // namespace

WaitSearch::WaitSearch(Review& review, const Gang& gang, const Preemptor& preemptor)
    : review_(&review),
      preemptor_(&preemptor),
      proposal_(propose(review.view, gang)),
      timeline_(review.view.cluster, review.now, [&](const PodEntry& pod) {
        return end_for(pod.second, preemptor, review.view.cluster, review.now);
      }) {
  const Cluster& cluster = review.view.cluster;
  is_general_ = !bar_for_waiting(review.view, gang, proposal_.needs, review.now);
  for (const std::string& uid : gang.members) {
    if (earlier_ == nullptr) earlier_ = review.earlier(uid);
    // So a new leader, and `status`, begin where the last review has left off.
    for (std::string& name : split(cluster.pending(uid).reserved, ' ')) present_.insert(std::move(name));
  }
  if (earlier_ != nullptr) {
    present_.clear();
    for (const ReservedRoom& room : earlier_->rooms) present_.insert(room.node_name);
  }
  // Every node has young pods in a part of it, and to wait for those would be to begin again and again.
  if (shares_nodes(proposal_.needs, cluster)) least_age_ = std::chrono::days(365);
  // Room that is kept for a nominated pod, or is an assumed one's, is not lost for good.
  proposal_.draft.roll_back(0);
  for (const auto& [uid, assumed] : cluster.assumed_pods()) {
    if (!is_own(*cluster.pod(uid)->traits, preemptor, cluster))
      proposal_.draft.remove_pod(*assumed.node, assumed.amounts);
  }
}

Nodes WaitSearch::usable_nodes() const {
  const Cluster& cluster = review_->view.cluster;
  std::vector<const PodRequest*> kinds;
  for (const PodSetRequest& set : request().sets) std::ranges::copy(set.kinds(), std::back_inserter(kinds));
  Nodes nodes;
  std::ranges::copy_if(cluster.nodes(), std::back_inserter(nodes), [&](const NodeState* node) {
    return std::ranges::any_of(kinds, [&](const PodRequest* one) {
      return fits(one->pod->request, node->allocatable) && one->may_use(*node);
    });
  });
  return nodes;
}

Time::duration WaitSearch::likely_stay(const PodState& pod, End end, Time::duration least_age) const {
  const Time now = review_->now;
  const Time ends = end.time().value_or(Time::max());
  if (pod.deleting || end.by == By::kEviction) return std::max<Time::duration>(ends - now, {});
  if (end.by == By::kNoLimit && least_age == Time::duration()) {
    if (const auto guessed = review_->view.run_times.stay_of(pod, now)) return *guessed;
  }
  const Time::duration likely = std::max<Time::duration>(now - start_of(pod), least_age) + kLeastStay;
  return end.by != By::kNoLimit && ends > now ? std::min(likely, ends - now) : likely;
}

Time WaitSearch::expected_start(const Clearing& clearing) const {
  const Snapshot& view = review_->view;
  const Time began =
      view.queue.gang_of(proposal_.uids.front())->key.since + view.cluster.settings().queue.reserve_after;
  Time::duration longest{};
  for (const PodEntry* pod : view.run_times.is_empty() ? PodEntries() : clearing.leaving) {
    if (start_of(pod->second) <= began && !pod->second.deleting)
      longest = std::max(longest, likely_stay(pod->second, timeline_.stay_of(*pod).end, {}));
  }
  return review_->now + longest;
}

std::optional<Harm> WaitSearch::appraise(const PodEntry& entry, bool stays) {
  const auto& [uid, pod] = entry;
  const Cluster& cluster = review_->view.cluster;
  const End end = timeline_.stay_of(entry).end;
  if (end.by == By::kNever) {
    is_general_ &= !is_own(*pod.traits, *preemptor_, cluster);
    return std::nullopt;
  }
  if (end.by == By::kEviction) return Harm();
  if (end.by != By::kNoLimit && !pod.deleting) {
    review_->remind(end.time().value_or(Time::max()));
    review_->remind(overruns_from(pod, cluster));
    has_seen_an_overrun_ |= end.by == By::kOverrun;
  }
  // Else the newest pod of a stream of short ones would always seem the one to wait for.
  const Time::duration least = end.by == By::kNoLimit ? kLeastStay : Time::duration();
  double cost = cost_of_waiting(std::max(likely_stay(pod, end, least_age_), least));
  if (stays && present_.contains(pod.node->node.name))
    cost *= earlier_ != nullptr && earlier_->awaited.contains(uid) ? kOfTheAwaited : kOfTheirNeighbours;
  return Harm{.cost = cost};
}

std::optional<Clearing> WaitSearch::clear(const Nodes& nodes, bool stays) {
  Appraiser appraiser{[&](const PodEntry& pod) { return appraise(pod, stays); }};
  for (const auto& [uid, assumed] : review_->view.cluster.assumed_pods())
    appraiser.tolls[assumed.node] +=
        cost_of_waiting(kLeastStay) *
        (stays && present_.contains(assumed.node->node.name) ? kOfTheirNeighbours : 1);
  return clear_room(request(), nodes, proposal_.draft, appraiser);
}

End WaitSearch::last_end(const Clearing& clearing) const {
  Stays stays;
  for (const PodEntry* pod : clearing.leaving) stays.push_back(timeline_.stay_of(*pod));
  return timeline_.last_end(stays);
}

// In GPUs, or for a gang that wants none in millicores.
int64_t WaitSearch::missing_for(const Clearing& clearing) const {
  const Cluster& cluster = review_->view.cluster;
  Amounts all;
  Amounts missing;
  for (const auto& [node, wanted] : requests_by_node(request(), clearing.plan)) {
    Amounts lacking = wanted;
    lacking.add(node->free, -1);
    lacking.lower_to(wanted);
    all.add(wanted);
    missing.add(lacking);
  }
  return cluster.gpus_in(all) > 0 ? cluster.gpus_in(missing) : missing.cpu;
}

// A move brings forward a start that limits vouch for, or leaves less to wait for. Where no limit says when
// it would start, a gang may also trade nodes that have freed nothing yet, but not for ever.
bool WaitSearch::is_better(const Clearing& one, const Clearing& present) const {
  const End own = last_end(one);
  const End other = last_end(present);
  if (own.by <= By::kLimit && (other.by > By::kLimit || own.second < other.second)) return true;
  if (other.by <= By::kLimit) return own <= other && missing_for(one) < missing_for(present);
  if (const int64_t gain = missing_for(present) - missing_for(one); gain != 0) return gain > 0;
  const Snapshot& view = review_->view;
  return review_->now < view.queue.gang_of(proposal_.uids.front())->key.since + kTimeToTrade &&
         std::ranges::all_of(
             present.plan,
             [&](const NodeState* node) {
               return has(one.plan, node) || (view.cluster.gpus_in(node->free) == 0 && !node->gpus.empty());
             });
}

std::optional<Plan> WaitSearch::plan(const Nodes& nodes) {
  std::optional<Clearing> best = clear(nodes, false);
  if (!best) return std::nullopt;
  const auto is_awaited = [&](const PodEntry* pod) {
    return earlier_ != nullptr && earlier_->awaited.contains(pod->first);
  };
  if (!present_.empty() && !std::ranges::all_of(best->leaving, is_awaited)) {
    if (auto staying = clear(nodes, true); staying && !is_better(*best, *staying)) best = std::move(staying);
  }
  Plan plan{placements_of(request(), proposal_.uids, best->plan)};
  plan.terms = {.preemptor = *preemptor_,
                .starts_by = last_end(*best).time().value_or(Time::max()),
                .expected_start = expected_start(*best)};
  for (const PodEntry* pod : best->leaving) plan.terms.awaited.insert(pod->first);
  return plan;
}

}  // namespace rayberth
