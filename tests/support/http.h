#pragma once

#include <memory>
#include <string>

#include <openssl/types.h>

#include "text/text.h"

// Blocking HTTP on loopback, written apart from the product's own so that each checks the other.
namespace rayberth {

// One end of a TCP connection, plain or with TLS.
class Wire {
 public:
  explicit Wire(int descriptor);
  ~Wire();
  Wire(const Wire&) = delete;
  Wire& operator=(const Wire&) = delete;

  static std::unique_ptr<Wire> connect(int port);

  // Each says whether the handshake succeeded. The files are PEM; a client's own are optional.
  bool start_tls_client(const std::string& authority, const std::string& certificate = "",
                        const std::string& key = "");
  bool start_tls_server(const std::string& certificate, const std::string& key);

  bool send(std::string_view bytes);
  // Empty once the connection has ended, or after 90 seconds of silence.
  std::string receive();
  bool comes_to_be_closed() { return receive().empty() && !has_timed_out_; }
  // One request or response with a Content-Length; empty if the connection ends first.
  std::string receive_message();
  int descriptor() const { return descriptor_; }

 private:
  bool handshake(SSL_CTX* context, bool server, const std::string& certificate, const std::string& key);

  int descriptor_;
  SSL* tls_ = nullptr;
  std::string pending_;
  bool has_timed_out_ = false;
};

struct Answer {
  int status = 0;  // 0 when none came.
  std::string body;
};

std::string request_text(const std::string& method, const std::string& path, std::string_view body = {});
Answer answer_on(Wire& wire);
Answer ask(Wire& wire, const std::string& method, const std::string& path, std::string_view body = {});
// On a new plain connection.
Answer ask(int port, const std::string& method, const std::string& path, std::string_view body = {});

// On a port of the kernel's choice, which it returns.
int listen_on_loopback(const Wire& listener);

}  // namespace rayberth
