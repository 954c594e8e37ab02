#pragma once

#include "extender/protocol/leadership.h"
#include "kube/client/client.h"

namespace rayberth {

// Follows the Lease for which kube-schedulers compete, and keeps the date by the API server's clock, which
// is the one that says when pods were bound.
class Lease {
 public:
  // What a decision needs of the Lease before it is carried out.
  struct Permit {
    uint64_t term = 0;
    Clock::time_point read_since;
  };

  // It has a client of its own, so that no reading queues behind the writes that wait for it.
  Lease(asio::io_context& io, ClusterAccess access, const std::string& namespace_name,
        const std::string& name);

  // Never ends. Calls `on_read` after each reading, at least once a second.
  Task<> run(std::function<void()> on_read);

  const std::string& namespace_name() const { return namespace_name_; }
  const Leadership& leadership() const { return leadership_; }
  void note_call() { leadership_.note_call(Clock::now()); }

  // For what has just been decided. `fresh` asks for a reading that begins after this.
  Permit permit(bool fresh) const { return {leadership_.term(), fresh ? Clock::now() : Clock::time_point()}; }
  // Reads the Lease again if the last reading will not do.
  Task<Result<>> confirm(Permit permit);
  // For ApiRequest::may_be_sent.
  std::function<bool()> guard(Permit permit) const;

 private:
  Task<Result<LeaseReading>> read();
  bool allows(Permit permit) const;

  ApiClient client_;
  std::string namespace_name_;
  std::string name_;
  std::string path_;
  Leadership leadership_;
  Clock::time_point tried_at_;  // When the last reading that has ended began.
  bool is_wanted_ = false;
  Signal wanted_;
  Signal tried_;
};

}  // namespace rayberth
