#pragma once

#include "extender/protocol/bindings.h"
#include "extender/protocol/wire.h"
#include "placement/scheduler.h"

namespace rayberth {

struct FilterReply {
  // A refused or an unnominated member of a gang costs kube-scheduler a scan of the cluster. Where that is
  // dear, it is cheaper to keep kube-scheduler waiting a moment.
  enum class Patience : uint8_t {
    kNone,
    kForSiblings,     // They are being created right now: ask again, and send only the last reply.
    kForNominations,  // Theirs are on the way: send this once those have landed.
  };

  std::string body;
  Reason reason;
  Patience patience = Patience::kNone;
};

// kube-scheduler's verbs, from the request to the body of the reply. A bind call is a Fact as it is.
class Verbs {
 public:
  // `scheduler` must outlive it.
  explicit Verbs(Scheduler& scheduler) : scheduler_(&scheduler), bindings_(scheduler.view().cluster) {}

  FilterReply filter(const NodesRequest& request, Time now);
  std::string prioritize(const NodesRequest& request, Time now);
  // Says too whether the preemption may go ahead.
  std::pair<std::string, bool> preempt(const PreemptRequest& request, Time now);

  Json binding_for(const BindCall& call) const { return bindings_.binding_for(call); }

 private:
  Scheduler* scheduler_;
  BindingWriter bindings_;
};

}  // namespace rayberth
