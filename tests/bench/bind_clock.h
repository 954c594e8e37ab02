#pragma once

#include <mutex>
#include <set>

#include "kube/client/informer.h"
#include "tests/bench/bench.h"
#include "tests/support/io_thread.h"

namespace rayberth {

// Notes when pods are bound, with a watch, since polling would load the API server.
class BindClock {
 public:
  explicit BindClock(const ControlPlane& plane)
      : client_(io_, must(read_kubeconfig({plane.file("kubeconfig")}))),
        watch_(client_,
               {.resource = "pods", .path = "/api/v1/pods", .selectors = "fieldSelector=spec.nodeName!%3D"},
               {[this](const Json& pod) { note(pod); }}) {
    spawn(io_, watch_.run());
    thread_.emplace(io_);
  }

  // When the `count`th pod of that RayCluster was bound.
  double await(const std::string& cluster, size_t count) {
    const auto reached = [&] {
      const std::lock_guard lock(mutex_);
      return times_[cluster].size() >= count;
    };
    if (!eventually(reached, std::chrono::seconds(300)))
      throw std::runtime_error("the pods of " + cluster + " were not bound");
    const std::lock_guard lock(mutex_);
    return times_[cluster][count - 1];
  }

  // When each was bound, once there are `count` or none has been for five seconds.
  std::vector<double> await_last(const std::string& cluster, size_t count) {
    std::vector<double> times;
    const auto is_over = [&] {
      const std::lock_guard lock(mutex_);
      times = times_[cluster];
      return times.size() >= count || seconds_now() > times.back() + 5;
    };
    await(cluster, 1);
    if (!eventually(is_over, std::chrono::seconds(300)))
      throw std::runtime_error("the scheduler is too slow");
    return times;
  }

 private:
  void note(const Json& pod) {
    const std::lock_guard lock(mutex_);
    if (seen_.insert(pod["metadata"]["uid"].str()).second)
      times_[pod["metadata"]["labels"]["ray.io/cluster"].str()].push_back(seconds_now());
  }

  asio::io_context io_;
  ApiClient client_;
  Informer watch_;
  std::mutex mutex_;
  std::set<std::string> seen_;
  std::map<std::string, std::vector<double>> times_;
  std::optional<IoThread> thread_;
};

}  // namespace rayberth
