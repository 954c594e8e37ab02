#include "placement/actions/max_gpus.h"

namespace rayberth {
namespace {

// A limit is room too, so the tenant's earlier jobs keep their part of it, as they would keep nodes.
int64_t gpus_kept_from(const Snapshot& view, const Gang& gang, int64_t most, Time now) {
  int64_t kept = 0;
  for (const Reservation& reservation : view.reservations.all()) {
    const Gang* other = view.queue.gang_of(reservation.member);
    if (other != nullptr && other != &gang && other->tenant == gang.tenant && !other->is_granted() &&
        (reservation.evicts() || other->key < gang.key))
      kept += other->gpus;
  }
  const QueueSettings& settings = view.cluster.settings().queue;
  for (const Gang* other : view.queue.waiting()) {
    if (!settings.reserve || !(other->key < gang.key)) break;
    if (other->reason.refusal == Refusal::kMaxGpus && other->tenant == gang.tenant && other->gpus <= most &&
        now >= other->key.since + settings.reserve_after)
      return kept + other->gpus;
  }
  return kept;
}

}  // namespace

bool is_held_back(const Snapshot& view, const Gang& gang, Time now) {
  const std::optional<int64_t> most = view.cluster.settings().fair_share.of(gang.tenant).max_gpus;
  if (!most || gang.gpus == 0 || gang.key.precedence == Precedence::kCompletes) return false;
  const int64_t left = *most - view.cluster.tenants().gpus_of(gang.tenant) - gang.gpus;
  if (left < 0) return true;
  const Reservation* own = view.reservations.of(gang);
  return (own == nullptr || !own->evicts()) && left < gpus_kept_from(view, gang, *most, now);
}

}  // namespace rayberth
