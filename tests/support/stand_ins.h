#pragma once

#include "tests/support/control_plane.h"

// What KubeRay and Kueue do to a RayJob in the namespace `default`, as their source has it. Neither runs by
// itself: a test takes each step, and so can stop between any two.
namespace rayberth {

inline constexpr const char* kRayJobs = "/apis/ray.io/v1/namespaces/default/rayjobs";

// A RayJob that can be suspended, with the templates of whole_cluster(). `rules` are for its own annotations.
Json ray_job(const std::string& name, const std::string& rules, Json::Array groups,
             std::string_view extra = "{}");

// KubeRay's RayJob and RayCluster controllers, and the garbage collector. Attempt N of the job `j` is the
// RayCluster `j-N`. A running job fails as soon as it has lost a pod, as one that needs them all does.
class KubeRay {
 public:
  explicit KubeRay(ControlPlane& plane) : plane_(&plane) {}

  // One reconciliation of every RayJob.
  void step_jobs();
  // Creates the pods that are missing, and deletes those whose owner has gone.
  void step_pods();

  bool survives_losses = false;  // Of workers.

 private:
  Json next_status(const Json& job);
  Json initialize(const Json& job);
  bool is_whole(const Json& cluster, bool only_head);
  bool remove_attempt(const Json& job);

  ControlPlane* plane_;
  std::map<std::string, int> attempts_;
};

// The first of the flavors, each given by its labels, that Kueue would assign to this template. -1 for none.
int choose_flavor(const Json& pod_template, const std::vector<StringMap>& flavors);
// Admits the suspended RayJob, with the chosen flavor's labels as each worker group's node selector.
void admit_by_kueue(ControlPlane& plane, const std::string& name,
                    const std::vector<StringMap>& flavors = {{}});

}  // namespace rayberth
