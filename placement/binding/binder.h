#pragma once

#include "placement/binding/announcer.h"

namespace rayberth {

// Takes gangs from their plans to their Bindings.
//
// A hold assumes every member of a gang until all are ready to bind, or none. The barrier keeps each member's
// bind call open until all have come. Their Bindings are first tried as dry runs, since one that another
// webhook refused afterwards would leave the gang partly bound.
class Binder {
 public:
  // How far an assumed pod has come.
  enum class Stage : uint8_t {
    kPlanned,   // kube-scheduler has yet to come for it.
    kAnswered,  // Filter has answered with the node.
    kDryRun,    // The bind call is open, and its Binding is being tried.
    kArrived,   // The call waits at the barrier for the rest of the gang.
    kSent,      // The Binding is on its way.
    kLanded,    // The API server has accepted it.
  };
  enum class Ending : uint8_t { kCompleted, kBroken, kExpired };

  struct Counts {
    std::array<uint64_t, 3> holds{};  // By Ending.
    uint64_t expired_charges = 0;
    uint64_t started = 0;       // Pods that we bound...
    double seconds_waited = 0;  // ...and how long that was after their creation.
  };

  // All must outlive it.
  Binder(Cluster& cluster, Queue& queue, Nominator& nominator, Announcer& announcer, Effects& effects)
      : cluster_(&cluster),
        queue_(&queue),
        nominator_(&nominator),
        announcer_(&announcer),
        effects_(&effects) {}

  // Puts a pending pod that is new or has changed into the queue, unless it has its room.
  void enqueue(const PodNeeds& pod, Time now);
  void take(const NodeChanged& /*unused*/) { holds_in_doubt_ = true; }
  void take(const PodPending& change, Time now);
  void take(const PodSettled& change, Time now);
  void take(const BindCall& call, Time now);
  void take(const BindResult& result, Time now);

  // Assumes each member on its node, nominates it there and lifts its gate.
  void grant(const Gang& gang, const Plan& plan, Time now);
  // The same for a single pod that filter is about to answer with the node.
  void grant_at_once(const Gang& gang, const NodeState& node, Time now);
  // Gives a member of a granted gang this node, in place of the one it had.
  void seat(const std::string& uid, const NodeState& node);
  // A gang that finds its namespace at the limit of holds is granted its room all the same, and held in its
  // turn. That is not so while those holds get nowhere, lest one namespace keep the whole cluster idle.
  bool may_grant(const Gang& gang, Time now) const;

  // What filter does. It begins with note_asked().
  void note_asked(const std::string& uid);
  void note_approved(const std::string& uid, const Nodes& nodes) { pods_[uid].approved = ids_of(nodes); }
  // With the node on which it is assumed.
  void note_answered(const std::string& uid);
  void wake_soon(const std::string& uid, Time now);
  // Does nothing unless the pod has a bind call that no Binding has been sent for.
  void refuse_open_bind(const std::string& uid, std::string error);
  // Forgets one member's place. That drops a gang which has no other.
  void release_member(const std::string& uid, const std::string& message, Ending ending, Time now);
  // Releases its hold, because kube-scheduler will not put this member on its planned node.
  void release_ruled_out(const std::string& uid, Time now);

  // These two take an assumed pod. A pinned one may be on its node already, so it must not be given another.
  Stage stage_of(const std::string& uid) const { return pods_.at(uid).stage; }
  bool is_pinned(const std::string& uid, Time now) const {
    return stage_of(uid) == Stage::kSent || now < pods_.at(uid).unsure_until;
  }

  // Ends the holds and Bindings whose time is up or whose nodes are spoilt, and activates the other gangs
  // whose alarms ring.
  void ring_alarms(Time now);
  bool has_doubts() const { return holds_in_doubt_; }
  // Forgets every assumed pod, and leaves the pods as they are for whoever leads next.
  void clear(const std::string& cause);

  const Counts& counts() const { return counts_; }
  size_t open_holds() const;

 private:
  struct Attempt {
    Stage stage = Stage::kPlanned;
    Time unsure_until;         // Until then, a Binding that was sent may still show in the watch.
    NodeIds approved;          // The nodes that filter answered with.
    uint64_t ticket = 0;       // Of its open bind call.
    std::string released_for;  // For a bind call that is on its way.
    // While kube-scheduler has yet to come for its planned node.
    Time wake_again = Time::max();
    Time give_up = Time::max();
  };

  struct Holds {
    int64_t open = 0;
    Time stalls_at;  // Unless one is completed before.
  };

  // In holds.cc.
  bool has_most_holds(const std::string& namespace_name) const;
  void open_hold(const Gang& gang, const std::vector<Placement>& members, Time now);
  void withdraw(const Gang& gang, Time now);
  void assume(const std::string& uid, const NodeState& node, bool in_hold);
  // Why the member can no longer have its node; empty if it can.
  std::string flaw_in(const std::string& uid) const;
  // Says whether it is still held.
  bool review_hold(const Gang& gang, Time now);
  void expire(const Gang& gang, Time now);
  void close_hold(const Gang& gang, Ending ending, Time now);
  void release_hold(const Gang& gang, const std::string& cause, Ending ending, Time now);

  // In barrier.cc.
  std::string objection_to(const BindCall& call, Time now) const;
  void send(const std::string& uid, bool dry_run);
  void take_dry_run(const BindResult& result, const Gang& gang, Time now);
  void review_binding(const Gang& gang, Time now);

  Cluster* cluster_;
  Queue* queue_;
  Nominator* nominator_;
  Announcer* announcer_;
  Effects* effects_;
  std::unordered_map<std::string, Attempt> pods_;
  std::map<std::string, Holds> open_holds_;  // By namespace.
  bool holds_in_doubt_ = false;              // Something may have spoilt a held node.
  Counts counts_;
};

// How long a gang waits after so many attempts.
inline Time::duration backoff_after(int attempts, const GroupLimits& limits) {
  return limits.cool_down * (1 << std::clamp(attempts - 1, 0, 3));
}

}  // namespace rayberth
