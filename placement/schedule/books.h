#pragma once

#include "placement/plan/redirect.h"
#include "placement/schedule/closures.h"
#include "placement/schedule/reservation.h"
#include "placement/schedule/roster.h"

namespace rayberth {

struct Counts {
  uint64_t expired_charges = 0;
  uint64_t completed_holds = 0;
  uint64_t expired_holds = 0;
  uint64_t broken_holds = 0;
  uint64_t backfills = 0;
  uint64_t intrusions = 0;              // Pods of other schedulers that took reserved room.
  std::array<uint64_t, 4> evictions{};  // By Victim::Cause.
  uint64_t started = 0;                 // Pods that we bound...
  double seconds_waited = 0;            // ...and how long that was after their creation.
};

// An eviction that is still to be sent, or to be answered.
struct Removal {
  Time due;
  Strings after;  // The UIDs of pods that must be gone first.
  bool is_for_its_node = false;
  bool was_refused = false;
};

// What the Scheduler knows and has promised. The steps in this folder are functions over it.
struct Books {
  explicit Books(Config settings) : config(std::move(settings)) {}
  Books(const Books&) = delete;
  Books& operator=(const Books&) = delete;

  const GroupLimits& limits() const { return config.placement.groups; }
  // Every member of the roster is such a pod.
  const PodNeeds& pending(const std::string& uid) const { return *cluster.pod(uid)->pending; }
  // Whether the pod's scheduler will come to us for a node.
  bool serves(const PodNeeds& pod) const {
    return config.placement.is_our_scheduler(pod.scheduler_name) || callers.contains(pod.scheduler_name);
  }
  const PodTraits& traits(const Gang& gang) const { return *cluster.pod(gang.members.front())->traits; }
  bool is_gated(const std::string& uid) const {
    return pending(uid).has_our_gate && !roster.at(uid).gate_lifted;
  }
  bool reserves(const Gang& gang) const {
    return std::ranges::any_of(reservations,
                               [&](const Reservation& one) { return has(gang.members, one.member); });
  }

  // These take a member of the roster.
  void wake(const std::string& uid, std::optional<std::string> nomination = std::nullopt);
  // Takes back those that have not been handed out yet.
  void cancel_wakes(const std::string& uid);
  void lift_gate(const std::string& uid);
  void warn(const std::string& uid, std::string reason, std::string message);
  // Does nothing unless it has a bind call that no Binding has been sent for.
  void refuse_open_bind(const std::string& uid, std::string error);

  const Config config;
  Cluster cluster{config};
  Devices devices{config.placement.gpu_resources};
  Scorer scorer{cluster};
  Redirector redirector{scorer};
  Ledger ledger{cluster};
  Roster roster;
  std::vector<Reservation> reservations;
  Closures closures;
  std::map<std::string, Time> interruptions;  // By node, for a few minutes.
  // By UID, for the victims whose eviction has been sent: what to say once it is accepted.
  std::map<std::string, std::pair<Victim::Cause, Warn>> notices;

  std::map<std::string, Removal> removals;  // By UID.
  bool leading = false;
  std::set<std::string> callers;              // Other scheduler names that filter has been called for.
  std::map<std::string, int64_t> open_holds;  // By namespace.
  bool holds_in_doubt = false;                // Something may have spoilt a held node.
  bool line_has_changed = false;              // Since the window was last looked at.
  bool reservations_in_doubt = false;
  // The last review did not know how long promised pods will run, or a gang may need a pod that is to come.
  bool review_turns_on_new_pods = false;
  uint64_t formations = 0;
  uint64_t reviews = 1;  // Of the reservations, after something had happened.
  Counts counts;
  Effects effects;
};

}  // namespace rayberth
