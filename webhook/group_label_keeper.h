#pragma once

#include "kube/client/events.h"
#include "placement/workload/settings.h"

namespace rayberth {

// KubeRay rewrites a RayService's RayCluster in place. When the hook misses that write, the group labels are
// gone, and so is the record by which it would restore them. This puts them back.
class GroupLabelKeeper {
 public:
  // Both must outlive it.
  GroupLabelKeeper(ApiClient& client, const Config& config);

  // For each version of a RayCluster that the watch brings. Throws BadValue.
  void look_at(const Json& cluster);
  Task<> run();

 private:
  struct Repair {
    PodRef cluster;
    std::string patch;
  };

  // Says whether there is no need to try again.
  Task<bool> send(Repair repair);
  void report(const PodRef& cluster, std::string_view reason, std::string_view message);

  ApiClient* client_;
  const Config* config_;
  EventRecorder events_;
  std::map<std::string, Repair> due_;  // By UID.
  Signal wake_;
};

}  // namespace rayberth
