#include "placement/queue/reservations.h"

#include "placement/workload/index.h"

namespace rayberth {
namespace {

// Whether a pod could not have been put into `free` without the room that was kept there.
bool cuts_into(const ReservedRoom& room, Amounts free, const Amounts& request) {
  if (!fits(request, free)) return false;
  free.add(room.kept, -1);
  return !fits(request, free);
}

}  // namespace

const Reservation* Reservations::of(const Gang& gang) const {
  // Comparing is quicker than hashing, for the few that there usually are.
  if (all_.size() * gang.members.size() <= 8) {
    const auto found =
        std::ranges::find_if(all_, [&](const Reservation& one) { return has(gang.members, one.member); });
    return found == all_.end() ? nullptr : &*found;
  }
  for (const std::string& uid : gang.members) {
    if (const size_t* place = find_in(places_, uid)) return &all_[*place];
  }
  return nullptr;
}

// A hold can fail, so a gang that has evicted keeps the room that its hold has no need of.
Amounts Reservations::still_wanted(const Reservation& reservation, const ReservedRoom& room) const {
  const Gang* gang = queue_->gang_of(reservation.member);
  if (gang == nullptr || !gang->is_granted()) return room.amounts;
  if (!reservation.evicts() || !std::holds_alternative<Held>(gang->phase)) return {};
  Amounts wanted = room.amounts;
  for (const std::string& uid : gang->members) {
    const AssumedPod* assumed = cluster_->assumed(uid);
    if (assumed != nullptr && assumed->node->node.name == room.node_name) wanted.add(assumed->amounts, -1);
  }
  wanted.lower_to(room.amounts);
  return wanted;
}

Amounts Reservations::coming_free(const Reservation& reservation, const NodeState& node, Time now) const {
  std::vector<const Reservation*> clearing = {&reservation};
  Amounts free;
  // Jobs that clear one node share what comes free there: the higher priority first, and then the earlier.
  bool is_earlier = true;
  for (size_t i = 0; reservation.evicts() && i < all_.size(); ++i) {
    const Reservation& other = all_[i];
    is_earlier &= other.member != reservation.member;
    const bool goes_first = other.key.priority > reservation.key.priority ||
                            (is_earlier && other.key.priority == reservation.key.priority);
    const ReservedRoom* room = goes_first && other.evicts() ? other.room_on(node.node.name) : nullptr;
    if (room == nullptr) continue;
    clearing.push_back(&other);
    free.add(still_wanted(other, *room), -1);
  }
  for (const PodEntry* entry : node.pods) {
    const auto& [uid, pod] = *entry;
    const auto evicts = [&](const Reservation* one) { return one->victims.contains(entry->first); };
    const bool is_counted =
        reservation.awaited.contains(uid) ||
        (reservation.evicts() ? std::ranges::any_of(clearing, evicts)
                              : can_go_at_once(pod, reservation.preemptor, *cluster_, now));
    if (pod.deleting ? is_leaving(pod, now) : is_counted) free.add(pod.request());
  }
  if (!reservation.evicts() || node.assumed.pods == 0) return free;
  for (const std::string& uid : reservation.awaited) {
    if (const AssumedPod* assumed = cluster_->assumed(uid); assumed != nullptr && assumed->node == &node)
      free.add(assumed->amounts);
  }
  return free;
}

Amounts Reservations::kept_by(const Reservation& reservation, const ReservedRoom& room, Time now) const {
  const NodeState* node = cluster_->node(room.node_name);
  if (node == nullptr) return {};
  return kept_for(still_wanted(reservation, room), coming_free(reservation, *node, now), node->free);
}

ReservationSet Reservations::against(const Gang& gang, Time now) const {
  const Reservation* own = of(gang);
  const bool has_evicted = own != nullptr && own->evicts();
  const bool is_cleared =
      has_evicted && own->stage == Reservation::Stage::kEvicting &&
      std::ranges::none_of(own->victims, [&](const auto& victim) {
        const PodState* pod = cluster_->pod(victim.first);
        return pod != nullptr && pod->node != nullptr && own->room_on(pod->node->node.name) != nullptr;
      });
  const auto is_own = [&](const ReservedRoom& room) { return own->room_on(room.node_name) != nullptr; };
  ReservationSet some;
  for (const Reservation& one : all_) {
    // No eviction is to be in vain. So it takes nothing that another has evicted for, and what it has cleared
    // is not kept from it for one that cannot start yet.
    if (has_evicted && one.evicts()) {
      some.push_back(true);
    } else if (one.is_vacant() && one.job_id == gang.job_id) {
      some.push_back(false);
    } else {
      some.push_back(!(is_cleared && std::ranges::any_of(one.rooms, is_own)) && !is_ahead(gang, one, now) &&
                     !may_backfill(gang, one, *cluster_, now));
    }
  }
  if (own != nullptr) some[own - all_.data()] = false;
  while (!some.empty() && !some.back()) some.pop_back();
  return some;
}

void Reservations::keep_off(const ReservationSet& some, Draft& draft, Time now) const {
  for (size_t i = 0; i < all_.size(); ++i) {
    if (!contains(some, i)) continue;
    for (const ReservedRoom& room : all_[i].rooms) {
      const NodeState* node = cluster_->node(room.node_name);
      if (node == nullptr) continue;
      // The draft may have kept it already, for a pod that is nominated there.
      Amounts kept = kept_by(all_[i], room, now);
      kept.lower_to(draft.free(*node));
      draft.add_pod(*node, kept);
    }
  }
}

void Reservations::keep_off_wholly(const ReservationSet& some, Draft& draft) const {
  for (size_t i = 0; i < all_.size(); ++i) {
    if (!contains(some, i)) continue;
    for (const ReservedRoom& room : all_[i].rooms) {
      if (const NodeState* node = cluster_->node(room.node_name)) draft.add_pod(*node, room.amounts);
    }
  }
}

void Reservations::note_granted(const Gang& gang, const Nodes& nodes, bool is_new, Time now) {
  const Amounts& request = cluster_->pending(gang.members.back()).request;
  bool is_backfill = false;
  for (Reservation& one : all_) {
    for (const NodeState* node : nodes) {
      const ReservedRoom* room = one.room_on(node->node.name);
      if (room == nullptr || has(gang.members, one.member) || is_ahead(gang, one, now)) continue;
      is_backfill |= cuts_into(*room, node->free, request);
      // A round is not planned again, so it must be told whom else it waits for.
      if (one.evicts() && may_backfill(gang, one, *cluster_, now))
        one.awaited.insert(gang.members.begin(), gang.members.end());
    }
  }
  backfills_ += is_backfill && is_new ? 1 : 0;
}

int64_t Reservations::count_intrusions(const PodState& pod) const {
  return std::ranges::count_if(all_, [&](const Reservation& one) {
    const ReservedRoom* room = one.room_on(pod.node->node.name);
    return room != nullptr && cuts_into(*room, with(pod.node->free, pod.request()), pod.request());
  });
}

// The pods that are about to be replaced are last in the order, and their job is not.
void Reservations::update_key(Reservation& reservation) const {
  const Gang* gang = queue_->gang_of(reservation.member);
  if (gang != nullptr && !gang->key.has_ended && !reservation.is_vacant()) reservation.key = gang->key;
}

void Reservations::put(Reservation reservation, Time now) {
  update_key(reservation);
  for (ReservedRoom& room : reservation.rooms) room.kept = kept_by(reservation, room, now);
  ++revision_;
  const auto [place, added] = places_.try_emplace(reservation.member, all_.size());
  (added ? all_.emplace_back() : all_[place->second]) = std::move(reservation);
}

std::vector<Reservation> Reservations::take_all() {
  ++revision_;
  places_.clear();
  return std::exchange(all_, {});
}

void Reservations::update_keys() {
  for (Reservation& reservation : all_) update_key(reservation);
}

void Reservations::note_freed(const std::set<std::string>& node_names, Time now) {
  for (Reservation& reservation : all_) {
    for (ReservedRoom& room : reservation.rooms) {
      if (!node_names.contains(room.node_name)) continue;
      const Amounts before = std::exchange(room.kept, kept_by(reservation, room, now));
      room.kept.raise_to(before);
    }
  }
}

}  // namespace rayberth
