#pragma once

#include "placement/plan/scorer.h"
#include "placement/schedule/gang.h"

namespace rayberth {

// Where a pod may go, or why nowhere.
struct Decision {
  Nodes nodes;                       // One, unless the choice is left to kube-scheduler.
  Refusal refusal = Refusal::kNone;  // With no nodes: of the pod, or the commonest of `per_node`.
  std::string detail;
  std::vector<Refusal> per_node;  // For each offered node, when they are refused one by one.

  // For a member of a gang that was planned.
  Gang gang;
  Nodes plan;  // A node for each of its members.
  std::vector<Opening> openings;

  std::string message() const;
};

// A node on which kube-scheduler would evict `victims` to make room.
struct Eviction {
  std::string node_name;
  Strings victims;  // UIDs.
  int64_t budget_violations = 0;
};

struct BindVerdict {
  enum class Step : uint8_t { kBind, kWait, kRefuse };

  Step step = Step::kRefuse;
  std::string reason;
};

// What the engine needs done in the cluster.
struct Action {
  enum class Type : uint8_t {
    kWake,      // Update the pod, so that kube-scheduler tries it again.
    kNominate,  // The same, and set its nominated node to `text`, which may be empty.
    kWarn,      // Raise an Event.
  };

  Type type;
  std::string namespace_name;
  std::string name;
  std::string uid;
  std::string text;
  std::string reason;
};

struct EngineCounts {
  uint64_t expired_charges = 0;
  uint64_t completed_holds = 0;
  uint64_t expired_holds = 0;
  uint64_t broken_holds = 0;
};

// Decides where pods go. The extender, `explain` and `simulate` all use it. Not thread-safe.
//
// engine.cc has the facts and single pods; engine_holds.cc, engine_preemption.cc and engine_waits.cc the
// rest.
class Engine {
 public:
  explicit Engine(Config config) : config_(std::move(config)) {}
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Facts, from the API server.
  void put_node(Node node) { cluster_.put_node(std::move(node)); }
  void put_pod(const PodNeeds& pod, Time now);
  void put_ray_cluster(const std::string& uid, RayClusterSizes sizes) {
    cluster_.put_ray_cluster(uid, std::move(sizes));
  }
  // `key` is a node's name, or else a UID.
  void erase(Kind kind, const std::string& key, Time now);
  void begin_list(Kind kind) { cluster_.begin_list(kind); }
  void end_list(Kind kind, Time now);

  // kube-scheduler's verbs. In `offered`, null stands for a node that is not known.
  Decision filter(const PodNeeds& pod, const Nodes& offered, Time now);
  // The offered nodes that are as good as any.
  Nodes prioritize(const PodNeeds& pod, const Nodes& offered, Time now);
  // The one candidate to carry out, or null.
  const Eviction* preempt(const PodNeeds& pod, const std::vector<Eviction>& candidates, Time now);
  // After kWait, ask again whenever barriers_moved() changes.
  BindVerdict bind(const std::string& uid, const std::string& node_name, Time now);
  // The API server has refused the Binding.
  void abandon_bind(const std::string& uid);
  uint64_t barriers_moved() const {
    return counts_.completed_holds + counts_.expired_holds + counts_.broken_holds;
  }

  // Call several times a second: it ends what has expired, and wakes the pods that may now fit.
  void tick(Time now);
  // Wakes the pods that an earlier process refused.
  void wake_refused_pods();
  std::vector<Action> take_actions() { return std::exchange(actions_, {}); }

  // What filter would answer, with nothing promised. `pod` must have been put.
  Decision assess(const PodNeeds& pod, const Nodes& offered, Time now);
  // The nodes that kube-scheduler would offer, as far as the engine can tell.
  Nodes schedulable_nodes(const PodNeeds& pod) const;
  // Why the pod cannot go on this node now, by our rules and its room.
  Refusal check_node(const PodNeeds& pod, const Amounts& request, const NodeState& node) const;
  // The part of the pod's request that nodes account for.
  Amounts counted_request(const PodNeeds& pod) const;

  const Config& config() const { return config_; }
  const Cluster& cluster() const { return cluster_; }
  const Ledger& ledger() const { return ledger_; }
  Scorer& scorer() { return scorer_; }
  const EngineCounts& counts() const { return counts_; }
  // Whether filter has been asked about this pod, and it is still pending.
  bool is_attempting(const std::string& uid) const { return attempts_.contains(uid); }

  struct Waiting {
    size_t pods = 0;
    size_t groups = 0;
    Time::duration longest_group{};
  };
  Waiting waiting(Time now) const;

 private:
  // What is remembered of a pending pod between calls.
  struct Attempt {
    Time asked_at;
    bool watched = false;            // The watch has shown it, and so will show its end.
    std::vector<uint32_t> approved;  // Nodes that filter answered with.

    Refusal refusal = Refusal::kNone;  // Its last answer.
    bool asleep = false;               // It has been refused, and not woken since.
    Time refused_since;

    bool refused_nominated_offer = false;
    std::string preempting_on;
    Time preempting_until;
    std::string hold_failure;
  };

  struct CoolDown {
    Time until;
    int failures = 0;
  };

  // Room to count as free while planning.
  struct Vacancy {
    const NodeState* node = nullptr;
    Amounts amounts;
  };

  Attempt* note_attempt(const PodNeeds& pod, Time now);
  void forget(const std::string& uid, const NodeState* bound_to, Time now);
  Decision assess_single(const PodNeeds& pod, const Nodes& offered, Time now);
  void charge(const PodNeeds& pod, const NodeState& node, Reservation::Stage stage, Time now);
  void act(Action::Type type, const PodNeeds& pod, std::string text = "", std::string reason = "");

  Decision filter_member(const PodNeeds& pod, Attempt& attempt, const Nodes& offered, Time now);
  Decision assess_member(const PodNeeds& pod, const Nodes& offered, Time now,
                         const Vacancy* vacancy = nullptr);
  Refusal check_limits(const PodNeeds& pod, const Gang& gang, Time now) const;
  std::vector<Opening> openings_for(const Gang& gang, const Nodes& nodes, const Vacancy* vacancy, Time now);
  Refusal why_unplaced(const PodNeeds& pod, const Gang& gang, std::string& detail) const;
  void hold(const Decision& decision, const std::string& asking_uid, Time now);
  std::string flaw_in(const Hold& hold) const;
  void fail_hold(uint64_t id, const std::string& reason, bool expired, Time now);
  void review_holds(Time now);
  void resume_gangs(const std::string& scheduler_name, Time now);

  bool may_preempt_on(const PodNeeds& pod, const Eviction& candidate, Time now);

  void note_refusal(const PodNeeds& pod, Attempt& attempt, const Decision& decision, Time now);
  void wake(const std::string& uid, Attempt& attempt);
  void wake_single_pods(const Cluster::Changes& changes);
  void wake_gangs(Time now);

  Config config_;
  Cluster cluster_{config_};
  Ledger ledger_{cluster_};
  Scorer scorer_{cluster_};
  std::unordered_map<std::string, Attempt> attempts_;
  // Pods deleted while pending. A filter call that was on its way must not bring one back.
  std::unordered_map<std::string, Time> deleted_;
  std::map<std::string, CoolDown> cool_downs_;  // By group.
  bool resumed_ = false;
  bool gangs_due_ = false;
  Time gangs_reviewed_at_;
  Time swept_at_;
  std::vector<Action> actions_;
  EngineCounts counts_;
};

}  // namespace rayberth
