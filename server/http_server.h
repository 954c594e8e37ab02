#pragma once

#include "runtime/task.h"
#include "runtime/tls.h"
#include "server/listen_address.h"
#include "server/metrics.h"
#include "text/text.h"

namespace rayberth {

struct HttpResponse {
  int status = 200;
  std::string body;
  std::string_view content_type = "application/json";
};

// One line of plain text.
HttpResponse text_response(int status, std::string_view message);

struct ServerLimits {
  // The API server takes objects of up to 3 MiB, and sends two of them on an update.
  size_t body_bytes = size_t{8} << 20;
  // For all bodies over 16 KiB at once, from their first byte until their reply has left; at least
  // body_bytes. One that does not fit waits its turn unread. Smaller ones never wait, so their handlers may
  // wait for each other.
  size_t large_body_bytes = size_t{12} << 20;
  size_t connections = 512;
  // To finish a handshake, to send a request once it has begun, and to take the reply.
  Clock::duration transfer_time = std::chrono::seconds(10);
  // Longer than Kubernetes' 90 s, so that the client is the one to close and no request meets a closed door.
  Clock::duration idle_time = std::chrono::seconds(120);
  // For a large body's turn to come. The API server waits no longer for any webhook.
  Clock::duration queue_time = std::chrono::seconds(30);
  // While others wait their turn, a client that dawdles this long over a large body or reply is dropped.
  Clock::duration stall_time = std::chrono::seconds(1);
};

// HTTP/1.1 with keep-alive, plain or over TLS.
class HttpServer {
 public:
  using Handler = std::function<Task<HttpResponse>(std::string_view body)>;

  // With `metrics`, each route's calls and latency are recorded.
  HttpServer(asio::io_context& io, ServerLimits limits, Metrics* metrics);

  void route(std::string method, const std::string& path, Handler handler);
  // For a handler that never waits.
  void route_now(std::string method, const std::string& path,
                 std::function<HttpResponse(std::string_view)> handler);

  // Refuses with 403 a request whose Host header is none of these, in any letter case. A server on loopback
  // needs that, since a web page can make a name of its own resolve there.
  void serve_only(Strings hosts);

  // Turns on TLS before there is a certificate; handshakes fail until there is.
  void expect_certificate();
  // Turns on TLS, or changes the certificate for new connections. With `client_authorities`, clients need
  // a certificate signed by one of them. On an error, the previous certificate stays.
  Result<> set_certificate(const KeyPair& pair, std::string_view client_authorities = {});
  bool awaits_certificate() const;

  Result<> listen(const ListenAddress& address);
  uint16_t port() const;

  // From now on each reply closes its connection, so that clients move to other replicas.
  void drain();
  // Stops accepting, and waits up to `patience` for the requests under way.
  Task<> stop(Clock::duration patience);

 private:
  struct State;
  class Session;

  std::shared_ptr<State> state_;
};

}  // namespace rayberth
