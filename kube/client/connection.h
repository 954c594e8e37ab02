#pragma once

#include "kube/client/kubeconfig.h"
#include "runtime/task.h"

namespace rayberth {

struct ApiRequest {
  std::string method = "GET";
  std::string path;
  std::string body;
  std::string content_type = "application/json";
  // For the whole exchange; for a streamed reply, the longest silence.
  Clock::duration timeout = std::chrono::seconds(30);
  // If set, it is asked at the last moment before each sending, however long the request has queued.
  std::function<bool()> may_be_sent;
};

struct ApiReply {
  int status = 0;
  std::string body;
  Clock::duration retry_after{};
  std::string date;  // The header.

  bool ok() const { return status >= 200 && status < 300; }
  // The status and the server's own explanation.
  std::string describe() const;
};

// Takes each piece of a successful reply's body as it arrives. Returning false ends the exchange.
using BodySink = std::function<bool(std::string_view)>;

// The client side of TLS: whom to trust and which certificate to show.
class ClientTls;
Result<std::shared_ptr<ClientTls>> make_client_tls(const ClusterAccess& access, const KeyPair& identity);

// One HTTP/1.1 connection to the API server, used for one exchange at a time.
class Connection {
 public:
  // `access` must outlive the connection.
  Connection(asio::io_context& io, const ClusterAccess& access, std::shared_ptr<ClientTls> tls);
  ~Connection();
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  Task<Result<>> open(Clock::time_point deadline);
  Task<Result<ApiReply>> exchange(const ApiRequest& request, const std::string& token,
                                  Clock::time_point deadline, const BodySink& sink);

  // Whether the last exchange ended cleanly, not long ago.
  bool reusable() const;
  // Whether the last exchange failed in the way that a connection closed while idle does.
  bool was_closed_idle() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace rayberth
