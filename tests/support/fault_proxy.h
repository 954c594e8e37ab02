#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <set>
#include <thread>

#include "tests/support/control_plane.h"
#include "tests/support/http.h"

namespace rayberth {

// What to do with one request.
struct Fault {
  enum class Ending : uint8_t { kNone, kDrop, kStall, kHalfClose };

  std::string reply;              // Sent in place of the API server's.
  size_t piece = 0;               // Forward the reply in pieces of this many bytes.
  Ending ending = Ending::kNone;  // What happens to the connection...
  size_t after = 0;               // ...once this many bytes of the reply have passed.
};

std::string canned_reply(int status, std::string_view body = "{}", std::string_view header = "");

// Stands between a client and the real API server, and produces the faults that it will not.
class FaultProxy {
 public:
  // Is given each request's text, one call at a time.
  using Plan = std::function<Fault(const std::string& request)>;

  explicit FaultProxy(const ControlPlane& plane);
  ~FaultProxy();
  FaultProxy(const FaultProxy&) = delete;
  FaultProxy& operator=(const FaultProxy&) = delete;

  int port() const { return port_; }
  void set_plan(Plan plan);
  // Ends every open connection.
  void cut();
  // The first line of each request so far.
  Strings requests();

 private:
  void accept_all();
  void serve(Wire& client);
  void relay(Wire& client, std::string request, const Fault& fault);
  void track(const Wire& wire, bool open);

  const ControlPlane* plane_;
  Wire listener_;
  int port_;
  std::mutex mutex_;
  Plan plan_;
  Strings requests_;
  std::set<int> open_;
  std::atomic<int> serving_ = 0;
  std::thread acceptor_;
};

}  // namespace rayberth
