#include "placement/schedule/ledger.h"

namespace rayberth {

const Reservation* Ledger::find(const std::string& uid) const {
  const auto found = reservations_.find(uid);
  return found == reservations_.end() ? nullptr : &found->second;
}

void Ledger::reserve(const std::string& uid, Reservation reservation) {
  cluster_->reserve(*reservation.node, reservation.amounts, 1);
  release(uid, reservation.node);
  reservations_.emplace(uid, std::move(reservation));
}

void Ledger::release(const std::string& uid, const NodeState* bound_to) {
  const auto entry = reservations_.extract(uid);
  if (!entry) return;
  const Reservation& reservation = entry.mapped();
  if (reservation.node != bound_to) cluster_->note_freed(*reservation.node);
  cluster_->reserve(*reservation.node, reservation.amounts, -1);
}

size_t Ledger::expire(Time now) {
  Strings due;
  for (const auto& [uid, reservation] : reservations_) {
    if (reservation.hold == 0 && reservation.expires <= now) due.push_back(uid);
  }
  for (const std::string& uid : due) release(uid);
  return due.size();
}

void Ledger::open_hold(Hold hold, const Nodes& nodes, const std::vector<Amounts>& requests) {
  ++last_hold_;
  for (size_t i = 0; i < nodes.size(); ++i) {
    reserve(hold.members[i], {nodes[i], requests[i], Reservation::Stage::kHeld, hold.expires, last_hold_});
  }
  holds_.emplace(last_hold_, std::move(hold));
}

bool Ledger::arrive(const std::string& uid) {
  Reservation& reservation = reservations_.at(uid);
  Hold& hold = holds_.at(reservation.hold);
  if (std::exchange(reservation.stage, Reservation::Stage::kArrived) == Reservation::Stage::kHeld)
    ++hold.arrived;
  return hold.arrived == hold.members.size();
}

void Ledger::complete_hold(uint64_t id, Time expires) {
  for (const std::string& uid : holds_.at(id).members) {
    Reservation& reservation = reservations_.at(uid);
    reservation.stage = Reservation::Stage::kBinding;
    reservation.expires = expires;
    reservation.hold = 0;
  }
  holds_.erase(id);
}

void Ledger::cancel_hold(uint64_t id) {
  for (const std::string& uid : holds_.at(id).members) release(uid);
  holds_.erase(id);
}

}  // namespace rayberth
