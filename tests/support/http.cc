#include "tests/support/http.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include <csignal>

#include <fmt/core.h>
#include <openssl/ssl.h>

namespace rayberth {

Wire::Wire(int descriptor) : descriptor_(descriptor) {
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  const int on = 1;
  setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  const timeval limit{.tv_sec = 90};
  setsockopt(descriptor, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
}

Wire::~Wire() {
  SSL_free(tls_);
  close(descriptor_);
}

std::unique_ptr<Wire> Wire::connect(int port) {
  auto wire = std::make_unique<Wire>(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{AF_INET, htons(static_cast<uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  // After a failure, reads and writes fail too, which is how callers learn of it.
  std::ignore = ::connect(wire->descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof address);
  return wire;
}

bool Wire::handshake(SSL_CTX* context, bool server, const std::string& certificate, const std::string& key) {
  if (!certificate.empty()) {
    SSL_CTX_use_certificate_chain_file(context, certificate.c_str());
    SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM);
  }
  tls_ = SSL_new(context);
  SSL_CTX_free(context);
  SSL_set_fd(tls_, descriptor_);
  return (server ? SSL_accept(tls_) : SSL_connect(tls_)) == 1;
}

bool Wire::start_tls_client(const std::string& authority, const std::string& certificate,
                            const std::string& key) {
  SSL_CTX* context = SSL_CTX_new(TLS_client_method());
  SSL_CTX_load_verify_file(context, authority.c_str());
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  return handshake(context, false, certificate, key);
}

bool Wire::start_tls_server(const std::string& certificate, const std::string& key) {
  return handshake(SSL_CTX_new(TLS_server_method()), true, certificate, key);
}

bool Wire::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = tls_ != nullptr ? SSL_write(tls_, bytes.data(), static_cast<int>(bytes.size()))
                                         : write(descriptor_, bytes.data(), bytes.size());
    if (sent <= 0) return false;
    bytes.remove_prefix(sent);
  }
  return true;
}

std::string Wire::receive() {
  std::string block(16384, '\0');
  const ssize_t size = tls_ != nullptr ? SSL_read(tls_, block.data(), static_cast<int>(block.size()))
                                       : read(descriptor_, block.data(), block.size());
  has_timed_out_ = size < 0 && errno == EAGAIN;
  block.resize(std::max<ssize_t>(size, 0));
  return block;
}

std::string Wire::receive_message() {
  for (;;) {
    if (const size_t end = pending_.find("\r\n\r\n"); end != std::string::npos) {
      const std::string_view field = "Content-Length:";
      const size_t at = pending_.find(field);
      const size_t length = end + 4 + (at < end ? std::stoul(pending_.substr(at + field.size(), 12)) : 0);
      if (pending_.size() >= length) {
        std::string message = pending_.substr(0, length);
        pending_.erase(0, length);
        return message;
      }
    }
    const std::string more = receive();
    if (more.empty()) return "";
    pending_ += more;
  }
}

std::string request_text(const std::string& method, const std::string& path, std::string_view body) {
  return fmt::format(
      "{} {} HTTP/1.1\r\nHost: test\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
      method, path, body.size(), body);
}

Answer answer_on(Wire& wire) {
  const std::string message = wire.receive_message();
  if (message.empty()) return {};
  return {std::stoi(message.substr(9, 3)), message.substr(message.find("\r\n\r\n") + 4)};
}

Answer ask(Wire& wire, const std::string& method, const std::string& path, std::string_view body) {
  wire.send(request_text(method, path, body));
  return answer_on(wire);
}

Answer ask(int port, const std::string& method, const std::string& path, std::string_view body) {
  return ask(*Wire::connect(port), method, path, body);
}

int listen_on_loopback(const Wire& listener) {
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener.descriptor(), generic, size) != 0 || listen(listener.descriptor(), 128) != 0 ||
      getsockname(listener.descriptor(), generic, &size) != 0) {
    throw std::runtime_error("cannot listen on loopback");
  }
  return ntohs(address.sin_port);
}

}  // namespace rayberth
