#pragma once

#include <memory>
#include <set>
#include <span>
#include <unordered_map>

#include "kube/api/budget.h"
#include "placement/cluster/devices.h"
#include "placement/cluster/events.h"
#include "placement/cluster/penalties.h"
#include "placement/cluster/signs.h"
#include "placement/cluster/tenants.h"
#include "placement/workload/settings.h"
#include "placement/workload/workloads.h"

namespace rayberth {

// The scorer's notes on a node, dropped whenever the node changes.
struct ScoreNotes {
  uint64_t known = 0;            // A bit for each eligibility in demand that has been tried on it...
  uint64_t eligible = 0;         // ...and for each that allows it.
  uint64_t prices = 0;           // The prices that `tables` belongs to.
  std::vector<uint32_t> tables;  // One for each GPU resource.
};

// A node's domain at the level that has so many keys and ends in this one.
struct DomainNote {
  size_t depth = 0;
  std::string key;
  std::string domain;
};

struct PodState;
// A pod's UID and its state.
using PodEntry = std::pair<const std::string, PodState>;
using PodEntries = std::vector<const PodEntry*>;

// What is wrong with a node, or soon will be.
struct NodeHealth {
  Shown fault;
  bool is_ready = true;
  bool is_quarantined = false;
  bool is_closed = false;  // For one of those two. Only so many nodes are, and the others come last.
  int64_t withdrawn_gpus = 0;
  Time maintenance = Time::max();
  std::string pool;  // Nodes of one pool count towards one bound.

  bool is_fatal() const { return !fault.sign.empty() && !fault.is_warning; }
  bool is_suspect() const {
    return !is_closed && (!fault.sign.empty() || is_quarantined || withdrawn_gpus > 0);
  }
};

struct NodeState {
  Amounts free;                      // What is allocatable, less bound pods, `assumed` and `split`.
  bool known = false;                // False for a name that only pods have mentioned.
  bool discouraged = false;          // It has a PreferNoSchedule taint.
  bool closing = false;              // It is cordoned, leaving, not ready or closed for its health.
  bool suspect = false;              // It is used only where no other will do.
  uint32_t id = 0;                   // Never reused.
  std::vector<Amounts::Other> gpus;  // Its allocatable GPU resources.
  mutable ScoreNotes notes;
  mutable std::vector<DomainNote> domains;  // Looking labels up would be most of the cost of a plan.
  NodeFacts facts;
  Node node;
  Amounts allocatable;
  Amounts assumed;        // By pods that the watch has yet to show bound.
  Amounts split;          // See Devices::split_cards().
  int64_t fixed_cpu = 0;  // These two are taken for good, by pods such as a DaemonSet's.
  int64_t fixed_memory = 0;
  PodEntries pods;      // The pods that are bound to it.
  std::string leaving;  // The sign that it is going away, if it shows one.
  Sign::Evicts evicts = Sign::Evicts::kNone;
  NodeHealth health;
  Strings unlisted;  // Resources that it does not list, and that kube-scheduler finds on it all the same.
};

using Nodes = std::vector<const NodeState*>;

// A pod that has not finished. Bound pods are many, so little is kept of them.
struct PodState {
  const NodeState* node = nullptr;
  std::unique_ptr<PodNeeds> pending;  // Until it is bound.
  const PodTraits* traits = nullptr;
  std::string name;
  Lifetime lifetime;
  int32_t priority = 0;
  // These three are in seconds since the epoch, and 0 where the pod does not say.
  uint32_t bound_at = 0;
  uint32_t started_at = 0;
  uint32_t gone_by = 0;
  uint32_t name_key = 0;
  bool deleting = false;
  bool in_gang = false;                 // By a rule of its own.
  Startup startup = Startup::kStarted;  // Of a bound pod that leads or is in a gang.

  Readiness readiness = Readiness::kReady;

  const Amounts& request() const { return traits->request; }
};

// A pod that has been given a node, and that the watch has not yet shown bound.
struct AssumedPod {
  const NodeState* node = nullptr;
  Amounts amounts;
  bool in_hold = false;  // It falls with the rest of its gang.
  std::string namespace_name;
};

inline Strings uids_of(const PodEntries& pods) {
  Strings uids;
  for (const PodEntry* pod : pods) uids.push_back(pod->first);
  return uids;
}

inline int64_t gpus_in(const Amounts& amounts, const PlacementSettings& settings) {
  int64_t gpus = 0;
  for (const auto& [name, amount] : amounts.others)
    gpus += matches_any(settings.gpu_resources, name) ? amount : 0;
  return gpus;
}

// The same for the kinds of GPU that the node has, which is quicker.
inline int64_t gpus_on(const NodeState& node, const Amounts& amounts) {
  int64_t gpus = 0;
  for (const Amounts::Other& kind : node.gpus) gpus += amounts.of(kind.name);
  return gpus;
}

// The cluster as the API server last described it, with each node's free room kept up incrementally.
// Pointers to nodes and pods stay valid until the next change.
class Cluster {
 public:
  // What has happened since the last call of take_changes().
  struct Changes {
    std::set<std::string> freed_nodes;
    std::set<std::string> altered_nodes;  // Added, changed or removed.
    std::set<std::string>
        unnominated_nodes;  // Of the freed ones, those that a pod is no longer nominated for.

    bool empty() const { return freed_nodes.empty() && altered_nodes.empty(); }
  };

  // `config` must outlive it.
  explicit Cluster(const Config& config) : config_(&config) {}

  ClusterEvents put_node(Node node, Time now);
  // The cloud said then that it is taking the node back.
  ClusterEvents note_interruption(const std::string& node_name, Time time, Time now);
  // Counts the pod's claims into `pod` as well.
  ClusterEvents put_pod(PodNeeds& pod);
  // `job` is for one that is its own parent job.
  ClusterEvents put_workload(const std::string& id, Workload workload, std::optional<ParentJob> job = {});
  ClusterEvents put_parent_job(const std::string& id, ParentJob job);
  ClusterEvents put_budget(const std::string& uid, Budget budget);
  ClusterEvents put_namespace(const std::string& name, const std::string& tenant);
  void put_devices(const std::string& key, const DeviceObject& object) { devices_.put(key, object); }
  // The node's kubelet has rejected a pod that we had bound there.
  void note_rejection(const std::string& node_name, const std::string& namespace_name,
                      const std::string& reason, Time now);
  // The pod's job gives back room that it has not started in.
  void note_never_started(const PodTraits& pod, Time now);
  void put_penalties(Penalties penalties);
  // Brings nodes up to date with those three, with each other's health and with the time. Call it before
  // anything is decided.
  ClusterEvents review_health(Time now);
  Time next_health_review() const { return next_health_review_; }
  // The time of the last call.
  Time now() const { return now_; }
  ClusterEvents erase(Kind kind, const std::string& key);
  void note_synced(Kind kind);
  // Brings nodes and pods up to date with their devices. Call it after each of the above.
  ClusterEvents recount(Time now);
  // kube-scheduler can be told to ignore a resource, and can find devices in slices that we may not read.
  // Nodes list neither, so the nodes that it offers to a pod are taken to have plenty.
  void learn_from_offer(const PodNeeds& pod, const Nodes& offered);

  // Of the objects of that kind that it has: names of nodes, and else UIDs.
  void visit_keys(Kind kind, std::string_view api_kind, const KeySink& take) const;

  // Takes the pod's room on the node at once, so that none is given twice. It replaces what was assumed
  // before.
  void assume(const PodNeeds& pod, const NodeState& node, bool in_hold);
  void note_out_of_hold(const std::string& uid) { assumed_.at(uid).in_hold = false; }
  // `bound_to` is the node on which the pod now takes room as a bound pod, if any.
  void forget(const std::string& uid, const NodeState* bound_to = nullptr);
  void note_freed(const NodeState& node) { changes_.freed_nodes.insert(node.node.name); }
  const Changes& changes() const { return changes_; }
  bool has_changes() const { return !changes_.empty(); }
  Changes take_changes() { return std::exchange(changes_, {}); }

  // Each is null for what is not known.
  const NodeState* node(std::string_view name) const;
  const PodState* pod(const std::string& uid) const;
  const AssumedPod* assumed(const std::string& uid) const;
  // Where the pod is bound or assumed.
  const NodeState* place_of(const PodEntry& pod) const;
  const Workload* workload(const std::string& id) const { return workloads_.find(id); }
  const Tenants& tenants() const { return tenants_; }
  std::set<std::string> take_changed_tenants() { return tenants_.take_changed(); }
  const Workloads& workloads() const { return workloads_; }
  Job job_of(const PodTraits& pod) const { return workloads_.job_of(pod); }
  // These two take a pod that is known, and the second a pending one.
  const PodEntry& entry(const std::string& uid) const { return *pods_.find(uid); }
  const PodNeeds& pending(const std::string& uid) const { return *pods_.at(uid).pending; }
  const std::unordered_map<std::string, AssumedPod>& assumed_pods() const { return assumed_; }
  // Those that the Eviction API would heed for the pod.
  std::vector<const Budget*> budgets_of(const PodState& pod) const;

  Nodes nodes_named(std::span<const std::string_view> names) const;
  // In order of name.
  const Nodes& nodes() const;
  const std::unordered_map<std::string, PodState>& pods() const { return pods_; }
  // By PodNeeds::group_key(), in order of UID.
  const PodEntries& group(const std::string& key) const;
  // The pods of the workload's helper, bound or not.
  PodEntries helpers_of(const Workload& workload) const;
  // The UIDs of a workload's pods that are not bound.
  const std::set<std::string>& pending_pods(const std::string& workload_id) const;
  // The most pods that the group has had running, since it was last scaled down.
  int64_t peak_of(const std::string& key) const;
  // The kEvictionStatus of the bound leaders that have one, by UID.
  const StringMap& marked_leaders() const { return marked_; }
  const std::set<std::string>& nominated_pods() const { return nominated_; }
  // The UIDs of other schedulers' pending pods that no closed node keeps out.
  const std::set<std::string>& intruders() const { return intruders_; }
  // The names of those that have our taint.
  const std::set<std::string>& closed_nodes() const { return closed_; }
  // The names of the nodes that have any NodeHealth to speak of, or a mistyped annotation.
  const std::set<std::string>& troubled_nodes() const { return troubled_; }
  const Penalties& penalties() const { return penalties_; }
  // It rises whenever those change.
  uint64_t penalties_revision() const { return penalties_revision_; }
  // Null unless the pod's job has given its room back, and has not started since.
  const Penalty* penalty_of(const PodTraits& pod) const;
  // The pods that have a PodState::startup, by the time from which they are late.
  const std::set<std::pair<Time, const PodEntry*>>& unstarted() const { return unstarted_; }
  // Time::max() for one that has started.
  Time late_from(const PodState& pod) const;
  size_t gated_pods() const { return gated_; }
  // Of the bound pods.
  int32_t lowest_priority() const { return priorities_.empty() ? INT32_MAX : priorities_.begin()->first; }

  const Config& config() const { return *config_; }
  const Devices& devices() const { return devices_; }
  const PlacementSettings& settings() const { return config_->placement; }
  int64_t gpus_in(const Amounts& amounts) const { return rayberth::gpus_in(amounts, config_->placement); }
  bool is_gpu(const std::string& resource) const {
    return matches_any(config_->placement.gpu_resources, resource);
  }

 private:
  struct NameHash {
    using is_transparent = void;
    size_t operator()(std::string_view name) const { return std::hash<std::string_view>()(name); }
  };
  struct Group {
    PodEntries pods;
    int64_t running = 0;
    int64_t peak = 0;
  };
  using Index = std::unordered_map<std::string, std::set<std::string>>;

  const PodTraits* join(PodTraits traits);
  NodeState& state_of(const std::string& name);
  ClusterEvents erase_node(const std::string& name);
  ClusterEvents erase_pod(const std::string& uid);
  ClusterEvents erase_workload(const std::string& id);
  void gather_again(const std::set<std::string>& ids, ClusterEvents& events);
  void set_allocatable(NodeState& state, Amounts allocatable, Amounts split);
  void describe(NodeState& state);
  void drop_if_unused(const NodeState& state);
  void read_health(NodeState& state);
  void forget_health(NodeState& state);
  void sum_up(NodeState& state) const;
  std::set<const NodeState*> nodes_to_close() const;
  void pardon_if_started(const PodTraits& pod);

  void take_room(const NodeState& node, const Amounts& amounts, int64_t times);
  void occupy(NodeState& node, const PodState& pod, const Amounts& request, int64_t times);
  const PodState& store_pod(const PodNeeds& pod);
  void drop_pod(const std::string& uid);
  void recount_pod(const std::string& uid, ClusterEvents& events);
  void recount_claim(const std::string& key, Time now, ClusterEvents& events);
  ClusterEvents events_under(const std::string& parent_id) const;
  void detach(const std::string& uid, const PodState& pod);
  void note_unnominated(const PodState& before, const PodState* after);

  const Config* config_;
  std::unordered_map<std::string, NodeState, NameHash, std::equal_to<>> nodes_;
  std::unordered_map<std::string, PodState> pods_;
  Devices devices_{config_->placement.gpu_resources};
  std::unordered_map<std::string, AssumedPod> assumed_;
  std::map<std::string, Time> interruptions_;  // By node, for a few minutes.
  Workloads workloads_;
  Tenants tenants_;
  std::unordered_map<std::string, Budget> budgets_;
  LabelPool labels_;
  std::map<PodTraits, size_t> traits_;  // These two count pods.
  std::map<int32_t, size_t> priorities_;
  size_t gated_ = 0;
  std::unordered_map<std::string, Group> groups_;
  StringMap marked_;
  std::unordered_map<std::string, std::set<const PodEntry*>> helpers_;  // By their owner's scoped name.
  Index pending_;
  std::set<std::string> nominated_;
  std::set<std::string> intruders_;
  std::set<std::string> closed_;
  std::set<std::string> troubled_;
  std::map<std::string, int64_t> pools_;  // These count nodes.
  Penalties penalties_;
  uint64_t penalties_revision_ = 0;
  Time now_;
  Time next_health_review_ = Time::max();
  std::set<std::pair<Time, const PodEntry*>> unstarted_;
  std::map<std::string, int64_t> suppliers_;  // How many nodes list each resource.
  mutable Nodes sorted_;                      // Empty when it is out of date.

  uint32_t last_id_ = 0;
  Changes changes_;
};

// Whether the UID is that of allocated devices which are in no pod's request. See recount().
inline constexpr std::string_view kStandIn = "claim ";
inline bool is_stand_in(const std::string& uid) {
  return uid.starts_with(kStandIn);
}

}  // namespace rayberth
