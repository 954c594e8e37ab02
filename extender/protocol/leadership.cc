#include "extender/protocol/leadership.h"

#include "kube/api/scheduling.h"

namespace rayberth {
namespace {

using Found = LeaseReading::Found;

// A holder that stops gives the Lease up before its time, so no reading is good for long.
constexpr std::chrono::seconds kFreshness(5);

// The last third is for a write to land. By default kube-scheduler gives up its lead at the same point.
std::chrono::milliseconds trusted_part(const LeaseReading& reading) {
  return std::chrono::milliseconds(reading.duration) * 2 / 3;
}

}  // namespace

LeaseReading decode_lease(const Json& lease, std::chrono::system_clock::time_point now) {
  const Json& spec = lease["spec"];
  LeaseReading reading;
  reading.holder = spec["holderIdentity"].str();
  reading.term = fmt::format("{} {}", reading.holder, spec["leaseTransitions"].integer());
  reading.renewal = spec["renewTime"].str();
  if (reading.renewal.empty()) return reading;
  reading.duration = std::chrono::seconds(decode_seconds(spec["leaseDurationSeconds"]));
  reading.age = std::chrono::ceil<std::chrono::seconds>(now - std::min(now, decode_time(spec["renewTime"])));
  return reading;
}

void Leadership::note_reading(const LeaseReading& reading, Tick asked_at) {
  const bool is_first = read_at_ == Tick();
  const bool was_away = !is_first && asked_at > read_at_ + kFreshness;
  const bool is_on_our_host = reading.holder.starts_with(prefix_);
  const bool has_changed = reading.found == Found::kForbidden ? was_away : reading.term != last_.term;
  // The first election deposes nobody.
  const bool is_deposed = holds_ && has_changed && (was_away || last_.found == Found::kLease);
  if (is_deposed) {
    end_term();
    // Our kube-scheduler may not have noticed yet, and our caches may lack what the other has done.
    if (was_away || !shares_our_host_)
      quiet_until_ = asked_at + std::max<Tick::duration>(trusted_part(reading), kFreshness);
  }
  if (reading.renewal != last_.renewal || is_first)
    renewed_at_ = std::max(asked_at - reading.age, is_first ? Tick::min() : read_at_);

  shares_our_host_ |= is_on_our_host;
  // A kube-scheduler on another host is known by its calls, for as long as the holder stays the same.
  const bool was_called = called_at_ >= std::max(read_at_, quiet_until_);
  const bool may_be_ours =
      reading.found == Found::kForbidden || (!shares_our_host_ && !reading.holder.empty());
  holds_ = reading.found == Found::kNoLease || is_on_our_host ||
           (may_be_ours && (was_called || (holds_ && !has_changed)));
  last_ = reading;
  read_at_ = asked_at;
}

bool Leadership::may_write(uint64_t term, Tick now) const {
  const bool has_run_out = last_.duration.count() > 0 && now >= renewed_at_ + trusted_part(last_);
  return term == term_ && holds_ && !has_run_out && now >= quiet_until_ && now < read_at_ + kFreshness;
}

}  // namespace rayberth
