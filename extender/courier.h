#pragma once

#include <deque>
#include <set>

#include "kube/client/events.h"
#include "placement/schedule/engine.h"
#include "server/metrics.h"

namespace rayberth {

// Carries out the engine's actions in the background. The patches of one pod go in order, and one that is
// overtaken before it is sent is dropped.
class Courier {
 public:
  // Both must outlive it.
  Courier(ApiClient& client, Metrics& metrics);

  void deliver(std::vector<Action> actions);
  bool is_idle() const { return workers_ == 0; }

 private:
  Task<> work();
  void enqueue(const std::string& uid);

  ApiClient* client_;
  EventRecorder events_;
  prometheus::Counter* wakes_;
  std::map<std::string, Action> due_;  // By UID.
  std::deque<std::string> order_;
  std::set<std::string> sending_;
  int workers_ = 0;
};

}  // namespace rayberth
