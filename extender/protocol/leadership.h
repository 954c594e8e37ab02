#pragma once

#include <chrono>

#include "document/json.h"

namespace rayberth {

// What one reading of the Lease has shown.
struct LeaseReading {
  enum class Found : uint8_t { kLease, kNoLease, kForbidden };

  Found found = Found::kLease;
  std::string holder;
  std::string term;  // Changes whenever the Lease is acquired.
  std::string renewal;
  std::chrono::seconds duration{};  // 0 if it does not say.
  std::chrono::seconds age{};       // Of the renewal, by the clock of our host.
};

// Throws BadValue.
LeaseReading decode_lease(const Json& lease, std::chrono::system_clock::time_point now);

// Whether our kube-scheduler is the one that holds the Lease, and for how long that can be relied on. It
// names itself there after its host, which the containers of a pod share.
class Leadership {
 public:
  using Tick = std::chrono::steady_clock::time_point;

  explicit Leadership(const std::string& host_name) : prefix_(host_name + '_') {}

  // `asked_at` is when the reading began.
  void note_reading(const LeaseReading& reading, Tick asked_at);
  // Only a kube-scheduler that leads calls its extender. But a call may have waited while the extender was
  // paused, so it allows planning and no write.
  void note_call(Tick now) { called_at_ = now; }
  void end_term() { ++term_; }

  bool leads() const { return called_at_ >= read_at_ || may_write(term_, read_at_); }
  // Nothing that was planned in an earlier one may be carried out, since another may have led in between.
  uint64_t term() const { return term_; }
  // Whether a pod may be bound or evicted now, on a decision of that term.
  bool may_write(uint64_t term, Tick now) const;
  Tick read_at() const { return read_at_; }
  bool has_election() const { return last_.found != LeaseReading::Found::kNoLease; }

 private:
  std::string prefix_;
  LeaseReading last_;
  Tick read_at_;
  Tick called_at_ = Tick::min();
  Tick renewed_at_;  // Or earlier.
  Tick quiet_until_;
  uint64_t term_ = 0;
  bool holds_ = false;
  bool shares_our_host_ = false;
};

}  // namespace rayberth
