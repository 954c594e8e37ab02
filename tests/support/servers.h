#pragma once

#include "tests/support/control_plane.h"
#include "tests/support/http.h"

namespace rayberth {

// `rayberth webhook` or `rayberth extender`, on ports that stay the same across restarts.
class Server {
 public:
  Server(std::string command, Strings arguments);
  // Stops it gracefully, and fails the test unless it exits cleanly.
  ~Server();
  Server(const Server&) = delete;
  Server& operator=(const Server&) = delete;

  void cap_memory(int mib) { command_ = with_memory_cap(mib, command_); }
  // Each is `NAME=VALUE`.
  void set_variables(Strings variables) {
    variables.insert(variables.begin(), "env");
    command_.insert(command_.begin(), variables.begin(), variables.end());
  }
  // Waits until it is ready, or only until it listens.
  void start(bool until_ready = true);
  void kill() { process_.reset(); }
  bool started() const { return process_ != nullptr; }
  Process& process() const { return *process_; }

  int port() const { return port_; }
  int metrics_port() const { return metrics_port_; }
  // The sum of the series with this name, whose labels start like these. Throws if there is none.
  double metric(const std::string& series) const;
  // The names and labels of all its series.
  Strings series() const;

 private:
  int port_ = free_port();
  int metrics_port_ = free_port();
  Strings command_;
  std::unique_ptr<Process> process_;
};

// Arguments for a webhook with the control plane's serving certificate.
Strings webhook_arguments(const ControlPlane& plane, const std::string& kubeconfig = "");

// Registers a running webhook as manifests/ does, and waits until the API server calls it.
void register_webhook(ControlPlane& plane, const Server& webhook, Json registration = {});
void unregister_webhook(ControlPlane& plane);

// An AdmissionReview, as the API server sends it.
std::string admission_review(const Json& object, const std::string& operation = "CREATE",
                             const Json& old_object = {});

}  // namespace rayberth
