#pragma once

#include <deque>

#include "extender/protocol/leadership.h"
#include "placement/scheduler.h"
#include "tests/placement/dice.h"

namespace rayberth {

// From MODEL_FIRST_SEED up to MODEL_SEEDS.
std::vector<uint64_t> model_seeds();

// An API server, our kube-scheduler and the default one in virtual time, around the real Scheduler. The watch
// and every API call lag. A refused pod is tried again only on the events for which kube-scheduler does that,
// and never just because time has passed.
class ModelCluster {
 public:
  struct Machine {
    Node node;
    int64_t gpus = 0;
    int64_t volumes = 0;  // How many can be attached, which rayberth does not know.
  };
  struct ModelPod {
    PodNeeds pod;
    std::string volume_zone;  // rayberth has to ask for this. Empty for a pod with no volume.
    std::string app;          // The value of its one label.
    std::string avoids;       // It shares no node with a pod of that app.
    std::string needs;        // It runs only in a zone that has one.
  };

  ModelCluster(Config config, Dice& dice);

  void put_node(const Machine& machine);
  void erase_node(const std::string& name);
  void put_workload(const std::string& uid, const Workload& needs);
  void erase_workload(const std::string& uid);
  void put_parent_job(const std::string& uid, const ParentJob& needs);
  // So many of the app's pods may be terminating at one time.
  void put_budget(const std::string& app, int64_t most_unavailable);
  void put_pod(ModelPod entry);
  void edit_pod(const std::string& uid, const std::function<void(PodNeeds&)>& change);
  void erase_pod(const std::string& uid);

  // Whether patches and Bindings, or their replies, get lost, and Bindings are refused.
  void set_faulty(bool faulty) { faulty_ = faulty; }
  // The extender dies, and a new one lists the cluster.
  void restart();
  // The leader freezes at its next dry run. Another takes over, and then the first wakes.
  void pause_leader() { pauses_ = true; }
  // The watch loses its place.
  void relist();
  // The watch catches up, with nothing in between.
  void show_all_at_once();
  void pass(Time::duration time);

  Time now() const { return now_; }
  const Scheduler& scheduler() const { return *scheduler_; }
  const std::map<std::string, Machine>& nodes() const { return nodes_; }
  const std::map<std::string, ModelPod>& pods() const { return pods_; }
  // Whether the pod's own rules allow the node, and it has room beside `others`.
  static bool can_run(const ModelPod& entry, const Machine& machine,
                      const std::vector<const ModelPod*>& others);
  // Whether the node's zone has what the pod needs, among the bound pods that stay.
  bool has_company(const ModelPod& entry, const Machine& machine,
                   const std::set<std::string>& gone = {}) const;
  std::vector<const ModelPod*> bound_to(const std::string& node) const;
  // What `status` would say now.
  Report report() const;
  size_t open_binds() const { return open_binds_.size(); }

  // How often each kind of thing has happened.
  std::map<std::string, int> tally;
  // Told of each round of evictions as it begins: the pods that it is for, and the victims. All are UIDs.
  std::function<void(const Strings& evictors, const Strings& victims)> on_round = [](auto&, auto&) {};
  // The UIDs of all pods that were ever bound.
  std::set<std::string> started;

 private:
  // For things that happen in order, each after a while.
  struct Channel {
    std::deque<std::pair<Time, std::function<void()>>> queue;

    Time next() const { return queue.empty() ? Time::max() : queue.front().first; }
  };

  struct PausedLeader {
    std::unique_ptr<Scheduler> scheduler;
    Leadership leadership{"old"};
    std::vector<Fact> mail;  // What it finds when it wakes.
  };

  void later(Channel& channel, int most_ms, std::function<void()> action);
  void show(Fact fact);
  void update(const ModelPod& entry);
  void retry_all();

  void tell(Fact fact);
  void list_into(Scheduler& scheduler) const;
  void show_budget(const std::string& app);
  int64_t disruptions_allowed(const std::string& app) const;

  void freeze();
  void wake_paused_leader();
  Leadership::Tick tick() const { return Leadership::Tick(now_.time_since_epoch()); }

  Effects run();
  // Appends a line to the file that MODEL_EFFECTS names, so that two versions of the engine can be compared.
  void record(const std::string& line) const;
  void carry_out(const Effect& effect);
  std::vector<NodeConstraint> volumes_of(const std::string& uid) const;
  void vet(const Vet& request);
  void set_closed(const std::string& name, std::optional<uint32_t> until);
  void patch(const std::string& uid, const std::function<void(PodNeeds&)>& change);
  void bind(const Bind& bind);
  void evict(const Evict& eviction);
  void terminate(const std::string& uid);
  bool land(const BindCall& call);
  void answer(uint64_t ticket, bool bound);

  void schedule(ModelPod& entry);
  void refuse(ModelPod& entry, const std::string& message);
  void schedule_by_default(ModelPod& entry);
  std::vector<const ModelPod*> in_the_way(const ModelPod& entry, const std::string& node) const;
  bool offer(ModelPod& entry, const Strings& names, std::string& message);
  void preempt(ModelPod& entry);

  Config config_;
  Dice* dice_;
  Time now_ = Time() + std::chrono::hours(1);
  bool faulty_ = false;
  std::unique_ptr<Scheduler> scheduler_;
  bool pauses_ = false;
  bool is_freezing_ = false;
  std::optional<PausedLeader> paused_;

  std::map<std::string, Machine> nodes_;
  std::map<std::string, ModelPod> pods_;
  std::map<std::string, Workload> workloads_;
  std::map<std::string, ParentJob> parent_jobs_;
  std::map<std::string, int64_t> budgets_;

  Channel watch_;
  Channel patches_;
  Channel bindings_;
  Channel late_bindings_;  // Their callers have given up on them.
  Channel kubelets_;
  Channel wakings_;

  std::map<std::string, Time> to_try_;
  std::set<std::string> refused_by_us_;
  StringMap assumed_;  // Nodes, by pod.
  std::map<uint64_t, std::string> open_binds_;
  uint64_t last_ticket_ = 0;
};

}  // namespace rayberth
