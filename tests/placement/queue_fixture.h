#pragma once

#include "kube/api/timestamp.h"
#include "tests/placement/gang_fixture.h"

namespace rayberth {

// rack   r1       r2
// nodes  a1 a2    b1 b2      8 GPUs each
class QueueFixture : public GangFixture {
 protected:
  void SetUp() override {
    now_ += std::chrono::days(30);
    for (const char* name : {"a1", "a2"}) add_node(name, 8, "rack=r1");
    for (const char* name : {"b1", "b2"}) add_node(name, 8, "rack=r2");
  }

  // For a pod that was created so many minutes ago, and that kube-scheduler has found no room for.
  std::string waited(int minutes, std::string_view extra = "{}") const {
    Json pod = yaml(
        "status: {conditions: [{type: PodScheduled, status: 'False', message: Insufficient "
        "nvidia.com/gpu}]}");
    pod.edit("metadata").edit("creationTimestamp") = format_timestamp(now_ - std::chrono::minutes(minutes));
    return to_json(merged(pod, yaml(extra)));
  }
  Pods gang(const std::string& name, int count, int minutes, const std::string& rules = kOneRack,
            std::string_view extra = "{}") {
    return group(name, count, rules, "", "{}", waited(minutes, extra));
  }
  // A pod that has run on the node for so many minutes.
  Json run_on(const std::string& node, const std::string& name, int gpus, int minutes,
              const std::string& rules = "", std::string_view extra = "{}") {
    Json pod = gpu_pod(name, gpus, rules, extra);
    pod.edit("status").edit("startTime") = format_timestamp(now_ - std::chrono::minutes(minutes));
    pod.edit("spec").edit("nodeName") = node;
    put(pod);
    return pod;
  }
  void terminate(Json pod, int grace_seconds = 30) {
    pod.edit("metadata").edit("deletionTimestamp") =
        format_timestamp(now_ + std::chrono::seconds(grace_seconds));
    put(pod);
  }

  std::string reserved() {
    pass(1);
    Strings names;
    for (const Reservation& reservation : view().reservations.all()) {
      for (const ReservedRoom& room : reservation.rooms) names.push_back(room.node_name);
    }
    return join(names, " ");
  }
  // Where a new pod would go. It is gone again afterwards.
  std::string try_out(int gpus, const std::string& rules = "", std::string_view extra = "{}") {
    const std::string name = fmt::format("probe{}", ++probes_);
    const std::string node = answer(gpu_pod(name, gpus, rules, extra));
    remove(name);
    return node;
  }

 private:
  int probes_ = 0;
};

}  // namespace rayberth
