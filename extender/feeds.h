#pragma once

#include <list>

#include "kube/client/informer.h"
#include "placement/scheduler.h"

namespace rayberth {

using FactSink = std::function<void(Fact)>;

// An Informer for each kind that the engine is told of.
class Feeds {
 public:
  // `client` and `scheduler` must outlive it. `sink` tells the scheduler.
  Feeds(ApiClient& client, const Scheduler& scheduler, const FactSink& sink);

  // Has the nodes wait for that watch's first list, so that nobody leads before it. It must outlive this.
  void start_after(const Informer& other) { informers_.front().start_after(other); }
  std::vector<Informer*> informers();
  // Why what they have told cannot be relied on; empty when it can.
  std::string problem() const;

 private:
  std::list<Informer> informers_;
  Informer
      interruptions_;  // Events are dear to watch, so this one runs only once Karpenter has shown itself.
  bool watches_interruptions_ = false;
};

}  // namespace rayberth
