#pragma once

#include <csignal>
#include <thread>

#include "tests/bench/bind_clock.h"

namespace rayberth {

// The stock scheduler, or ours with its extender. A machine's speed drifts, so the two take short turns on
// one cluster, and each is suspended between its turns.
class Contender {
 public:
  Contender(ControlPlane& plane, bool ours) {
    if (ours) extender_.emplace("extender", Strings{"--kubeconfig", plane.file("kubeconfig")}).start();
    scheduler_ = plane.start_scheduler(ours ? scheduler_config(extender_->port()) : Json::Object());
  }
  Contender(const Contender&) = delete;
  Contender& operator=(const Contender&) = delete;
  ~Contender() { signal(SIGCONT); }

  bool is_ours() const { return extender_.has_value(); }
  Server& extender() { return *extender_; }
  double scheduler_cpu() const { return cpu_seconds(*scheduler_); }
  double extender_cpu() const { return extender_ ? cpu_seconds(extender_->process()) : 0; }

  void begin_turn() const { signal(SIGCONT); }
  // Lets it catch up on the other's turns, and write the Events of its own.
  void await_rest() const {
    eventually([&] {
      const double before = scheduler_cpu();
      std::this_thread::sleep_for(std::chrono::milliseconds(400));
      return scheduler_cpu() - before < 0.01;
    });
  }
  void end_turn() const {
    await_rest();
    signal(SIGSTOP);
  }

 private:
  void signal(int number) const {
    scheduler_->signal(number);
    if (extender_) extender_->process().signal(number);
  }

  std::optional<Server> extender_;
  std::unique_ptr<Process> scheduler_;
};

}  // namespace rayberth
