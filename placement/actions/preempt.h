#pragma once

#include "placement/actions/action.h"

namespace rayberth {

// Evicts pods of a lower priority for a gang. For a single pod that could have some evicted, it lifts the
// gate.
std::unique_ptr<Action> make_preempt(Review& review);

// Whether some pod has a lower priority than the gang, and the gang needs this action to be rid of it.
bool outranks_some(const Snapshot& view, const Gang& gang);

// Whom the gang may evict now. Only one that `reserves` may evict pods that overrun.
Preemptor preemptor_of(Review& review, const Gang& gang, bool reserves);
// One that allows nothing yet, but says whose it is, and which pods other jobs need or are about to evict.
Preemptor blank_preemptor(const Snapshot& view, const Gang& gang);
// Takes the room that other gangs keep out of the draft of one that may evict.
void keep_off_others(const Snapshot& view, const Gang& gang, Draft& draft, Time now);

// It has no plan until kube-scheduler has tried every member.
struct Preemption : Outcome {
  bool found_victims = false;
  bool is_general = true;  // Any gang of the same shape would have found the same.
};

// The evictions that would let the gang start.
Preemption plan_preemption(const Snapshot& view, const Gang& gang, const Preemptor& preemptor, Time now);

}  // namespace rayberth
