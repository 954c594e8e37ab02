#include "placement/queue/vacancy.h"

#include "placement/workload/index.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// An autoscaler asks for a pod again in its next round.
constexpr seconds kForNewPods(15);
// By default Kueue admits a job again after one, two and then four minutes.
constexpr seconds kForANewAttempt(300);

// For the sets that go first to pull their images and get ready.
constexpr seconds kForLaterSets = std::chrono::minutes(30);

// How long the job's new pods are waited for. None will come to one that has ended, or that its user has
// suspended.
seconds patience_for(const Reservation& reservation, const Cluster& cluster, Time now) {
  const Workload* workload = cluster.workload(reservation.workload_id);
  const ParentJob* parent = find_in(cluster.workloads().parent_jobs(), reservation.job_id);
  if (parent == nullptr && workload == nullptr) return {};
  const JobState state = parent != nullptr ? parent->state : workload->state;
  if (state == JobState::kSuspended || state == JobState::kFinished) return {};
  if (state != JobState::kLive || workload == nullptr) return kForANewAttempt;
  if (cluster.workloads().job_of(*workload).life(now) != Life::kLive) return {};
  const PodSet* set = workload->set(reservation.set_name);
  if (set == nullptr || !set->comes_later) return kForNewPods;
  // Step by step, so that it ends soon after they have come.
  return std::min(std::chrono::ceil<seconds>(now - reservation.vacant_since) + kForNewPods, kForLaterSets);
}

bool is_all_there(const Gang* gang, const Queue& queue, Time now) {
  return gang != nullptr && (gang->is_granted() || (std::holds_alternative<Waiting>(gang->phase) &&
                                                    queue.job_of(*gang).life(now) != Life::kEnded));
}

bool has_lost_its_gang(const Reservation& reservation, const Queue& queue, const Cluster& cluster, Time now) {
  const PodState* member = cluster.pod(reservation.member);
  if (reservation.job_id.empty() || (member != nullptr && member->node != nullptr)) return false;
  if (!reservation.evicts()) return !is_all_there(queue.gang_of(reservation.member), queue, now);
  // A round goes on for as long as its member is there, and until it has evicted nothing is lost with it.
  return reservation.stage == Reservation::Stage::kEvicting &&
         (member == nullptr || queue.find(reservation.member) == nullptr ||
          cluster.job_of(*member->traits).life(now) == Life::kEnded);
}

void vacate(Reservation& reservation, Time now) {
  reservation.stage = Reservation::Stage::kReserving;
  for (const auto& [uid, cause] : std::exchange(reservation.victims, {})) reservation.awaited.insert(uid);
  reservation.vacant_since = reservation.expires = now;
}

const Gang* successor_for(const Reservation& vacant, const std::vector<Reservation>& all, const Queue& queue,
                          const Cluster& cluster, Time now) {
  for (const Queue::Gangs* gangs : {&queue.granted(), &queue.waiting()}) {
    for (const Gang* gang : *gangs) {
      if (gang->job_id != vacant.job_id || !is_all_there(gang, queue, now)) continue;
      const auto is_of_its_set = [&](const std::string& uid) {
        return cluster.pending(uid).set_name() == vacant.set_name;
      };
      const auto is_its_own = [&](const Reservation& other) {
        return &other != &vacant && queue.gang_of(other.member) == gang;
      };
      if (std::ranges::any_of(gang->members, is_of_its_set) && std::ranges::none_of(all, is_its_own))
        return gang;
    }
  }
  return nullptr;
}

}  // namespace

void pass_on(std::vector<Reservation>& reservations, const Queue& queue, const Cluster& cluster, Time now) {
  for (Reservation& one : reservations) {
    if (!one.is_vacant() && has_lost_its_gang(one, queue, cluster, now)) vacate(one, now);
    if (!one.is_vacant()) continue;
    const seconds patience = patience_for(one, cluster, now);
    one.expires = patience.count() == 0 ? now : std::max(one.expires, one.vacant_since + patience);
    const Gang* successor = successor_for(one, reservations, queue, cluster, now);
    if (successor != nullptr) one.member = successor->members.front();
    // Once the successor has had its turn, the review decides for it as for any gang, from these nodes.
    if (now >= one.expires ||
        (successor != nullptr && (successor->is_granted() || successor->diagnosis() != nullptr)))
      one.vacant_since = Time::max();
  }
}

}  // namespace rayberth
