#include "tests/support/fault_proxy.h"

#include <arpa/inet.h>

namespace rayberth {

std::string canned_reply(int status, std::string_view body, std::string_view header) {
  return fmt::format("HTTP/1.1 {} Fault\r\nConnection: close\r\nContent-Length: {}\r\n{}{}\r\n{}", status,
                     body.size(), header, header.empty() ? "" : "\r\n", body);
}

FaultProxy::FaultProxy(const ControlPlane& plane)
    : plane_(&plane),
      listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)),
      port_(listen_on_loopback(listener_)) {
  acceptor_ = std::thread([this] { accept_all(); });
}

FaultProxy::~FaultProxy() {
  shutdown(listener_.descriptor(), SHUT_RDWR);
  acceptor_.join();
  eventually([this] {
    cut();
    return serving_ == 0;
  });
}

void FaultProxy::set_plan(Plan plan) {
  const std::lock_guard lock(mutex_);
  plan_ = std::move(plan);
}

void FaultProxy::cut() {
  const std::lock_guard lock(mutex_);
  for (const int descriptor : open_) shutdown(descriptor, SHUT_RDWR);
}

Strings FaultProxy::requests() {
  const std::lock_guard lock(mutex_);
  return requests_;
}

void FaultProxy::track(const Wire& wire, bool open) {
  const std::lock_guard lock(mutex_);
  if (open) {
    open_.insert(wire.descriptor());
  } else {
    open_.erase(wire.descriptor());
  }
}

void FaultProxy::accept_all() {
  for (;;) {
    const int descriptor = accept4(listener_.descriptor(), nullptr, nullptr, SOCK_CLOEXEC);
    if (descriptor < 0 && errno == EINVAL) return;
    if (descriptor < 0) continue;
    ++serving_;
    std::thread([this, descriptor] {
      {
        Wire client(descriptor);
        track(client, true);
        serve(client);
        track(client, false);
      }
      --serving_;
    }).detach();
  }
}

void FaultProxy::serve(Wire& client) {
  if (!client.start_tls_server(plane_->file("server.crt"), plane_->file("server.key"))) return;
  const std::string request = client.receive_message();
  if (request.empty()) return;
  Fault fault;
  {
    const std::lock_guard lock(mutex_);
    requests_.push_back(request.substr(0, request.find('\r')));
    if (plan_) fault = plan_(request);
  }
  if (fault.reply.empty()) {
    relay(client, request, fault);
  } else {
    client.send(fault.reply);
  }
  if (fault.ending == Fault::Ending::kHalfClose) shutdown(client.descriptor(), SHUT_WR);
  if (fault.ending == Fault::Ending::kHalfClose || fault.ending == Fault::Ending::kStall) client.receive();
}

void FaultProxy::relay(Wire& client, std::string request, const Fault& fault) {
  const auto server = Wire::connect(plane_->port());
  track(*server, true);
  request.insert(request.find("\r\n"), "\r\nConnection: close");
  size_t left = fault.ending == Fault::Ending::kNone ? SIZE_MAX : fault.after;
  bool open = server->start_tls_client(plane_->file("ca.crt")) && server->send(request);
  while (open) {
    const std::string received = server->receive().substr(0, left);
    left -= received.size();
    open = !received.empty() && left > 0;
    const size_t piece = fault.piece > 0 ? fault.piece : received.size();
    for (size_t at = 0; at < received.size(); at += piece)
      open &= client.send(std::string_view(received).substr(at, piece));
  }
  track(*server, false);
}

}  // namespace rayberth
