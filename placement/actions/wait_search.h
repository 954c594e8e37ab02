#pragma once

#include "placement/actions/action.h"
#include "placement/actions/proposal.h"
#include "placement/plan/clearing.h"

namespace rayberth {

// Finds the nodes that a gang should wait for. It is valid until the cluster next changes.
class WaitSearch {
 public:
  // `preemptor` says whom the gang need not wait for. All must outlive it.
  WaitSearch(Review& review, const Gang& gang, const Preemptor& preemptor);

  const GangRequest& request() const { return proposal_.needs; }
  // The nodes that a member could use if they were empty.
  Nodes usable_nodes() const;
  bool has_reserved() const { return !present_.empty(); }
  // Those among `nodes` that should be free soonest, unless to leave the gang's present ones would put its
  // start off.
  std::optional<Plan> plan(const Nodes& nodes);
  bool fits_on(const Nodes& nodes) { return clear(nodes, false).has_value(); }

  bool has_seen_an_overrun() const { return has_seen_an_overrun_; }
  // Whether another gang of its shape would have found the same.
  bool is_general() const { return is_general_; }

 private:
  std::optional<Clearing> clear(const Nodes& nodes, bool stays);
  Time::duration likely_stay(const PodState& pod, End end, Time::duration least_age) const;
  Time expected_start(const Clearing& clearing) const;
  std::optional<Harm> appraise(const PodEntry& entry, bool stays);
  End last_end(const Clearing& clearing) const;
  int64_t missing_for(const Clearing& clearing) const;
  bool is_better(const Clearing& one, const Clearing& present) const;

  Review* review_;
  const Preemptor* preemptor_;
  Proposal proposal_;
  Timeline timeline_;
  std::set<std::string> present_;  // The names of the nodes that it has reserved so far.
  const Reservation* earlier_ = nullptr;
  Time::duration least_age_{};
  bool has_seen_an_overrun_ = false;
  bool is_general_ = true;
};

}  // namespace rayberth
