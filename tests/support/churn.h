#pragma once

#include <deque>

#include "tests/support/servers.h"

namespace rayberth {

// Both servers and kube-scheduler, under nodes, pods and gangs that come and go and never reuse a name.
class Churn {
 public:
  // Objects last this many rounds.
  static constexpr int kLifetime = 4;

  explicit Churn(ControlPlane& plane);

  // Adds a rack, with a gang and single pods that it waits to see bound, and some that can never be. Then a
  // gang evicts some of them, and another stays in the queue with a reservation.
  void round();
  // Removes everything, and returns the gauges that do not come back to zero.
  Strings finish();

  int rounds() const { return rounds_; }
  size_t pods_made() const { return pods_made_; }
  const Server& webhook() const { return webhook_; }
  const Server& extender() const { return extender_; }

 private:
  void contend(const std::string& name);
  void create(const std::string& round, std::vector<Json> pods);
  void remove_oldest();

  ControlPlane* plane_;
  TempDir dir_;
  Server webhook_;
  Server extender_;
  std::unique_ptr<Process> scheduler_;
  std::deque<Strings> alive_;  // For each round, the paths that delete its objects.
  int rounds_ = 0;
  size_t pods_made_ = 0;
};

}  // namespace rayberth
