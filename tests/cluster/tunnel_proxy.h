#pragma once

#include <arpa/inet.h>
#include <poll.h>

#include <array>
#include <mutex>
#include <thread>

#include "tests/support/control_plane.h"
#include "tests/support/http.h"

namespace rayberth {

// An http, https or socks5 proxy on loopback, for the user `ann` with the password `p@ss`. Whatever host it
// is asked for, it connects to the control plane.
class TunnelProxy {
 public:
  TunnelProxy(const ControlPlane& plane, std::string scheme) : plane_(&plane), scheme_(std::move(scheme)) {
    acceptor_ = std::jthread([this] { accept_all(); });
  }
  TunnelProxy(const TunnelProxy&) = delete;
  TunnelProxy& operator=(const TunnelProxy&) = delete;
  // Waits for its clients to close.
  ~TunnelProxy() { shutdown(listener_.descriptor(), SHUT_RDWR); }

  std::string url(std::string_view login = "ann:p%40ss@") const {
    return fmt::format("{}://{}127.0.0.1:{}", scheme_, login, port_);
  }
  // What the last client with the right password asked for, once.
  std::string take_target() {
    const std::lock_guard lock(mutex_);
    return std::exchange(target_, "");
  }

 private:
  void accept_all() {
    std::vector<std::jthread> serving;
    for (;;) {
      const int descriptor = accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
      if (descriptor < 0 && errno == EINVAL) return;
      if (descriptor >= 0) serving.emplace_back([this, descriptor] { serve(descriptor); });
    }
  }

  void note(std::string target) {
    const std::lock_guard lock(mutex_);
    target_ = std::move(target);
  }

  bool greet_http(Wire& client) {
    const std::string request = client.receive_message();
    if (!request.contains("\r\nProxy-Authorization: Basic YW5uOnBAc3M=\r\n")) {
      client.send("HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n");
      return false;
    }
    note(split(request, ' ')[1]);
    if (request.starts_with("CONNECT ")) return client.send("HTTP/1.1 200 Connection established\r\n\r\n");
    client.send("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\n{}");
    return false;
  }

  bool greet_socks(Wire& client) {
    using namespace std::string_literals;
    const bool offers_password = client.receive().find('\2', 2) != std::string::npos;
    if (!client.send(offers_password ? "\5\2" : "\5\xff") || !offers_password) return false;
    const bool known = client.receive() == "\1\3ann\4p@ss";
    if (!client.send(known ? "\1\0"s : "\1\1"s) || !known) return false;
    const std::string request = client.receive();
    if (request.size() < 8) return false;
    const auto byte = [&](size_t at) { return static_cast<uint8_t>(request[at]); };
    const std::string host = byte(3) == 3 ? request.substr(5, byte(4))
                                          : fmt::format("{}.{}.{}.{}", byte(4), byte(5), byte(6), byte(7));
    note(fmt::format("{}:{}", host, (byte(request.size() - 2) * 256) + byte(request.size() - 1)));
    return client.send("\5\0\0\1\0\0\0\0\0\0"s);
  }

  void serve(int descriptor) {
    Wire client(descriptor);
    if (scheme_ == "https" &&
        !client.start_tls_server(plane_->file("server.crt"), plane_->file("server.key")))
      return;
    if (!(scheme_ == "socks5" ? greet_socks(client) : greet_http(client))) return;
    const auto server = Wire::connect(plane_->port());
    std::array<pollfd, 2> ends{{{descriptor, POLLIN, 0}, {server->descriptor(), POLLIN, 0}}};
    for (bool open = true; open && poll(ends.data(), ends.size(), 60'000) > 0;) {
      const bool upstream = ends[0].revents != 0;
      const std::string bytes = (upstream ? client : *server).receive();
      open = !bytes.empty() && (upstream ? *server : client).send(bytes);
    }
  }

  const ControlPlane* plane_;
  std::string scheme_;
  Wire listener_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
  int port_ = listen_on_loopback(listener_);
  std::mutex mutex_;
  std::string target_;
  std::jthread acceptor_;
};

}  // namespace rayberth
