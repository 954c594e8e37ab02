#pragma once

#include "tests/cluster/ray_job_fixture.h"
#include "tests/support/other_workloads.h"

namespace rayberth {

inline constexpr const char* kJobs = "/apis/batch/v1/namespaces/default/jobs";

// A RayJobFixture with the real Job controller, and the default kube-scheduler beside ours.
class BatchFixture : public RayJobFixture {
 protected:
  void SetUp() override {
    RayJobFixture::SetUp();
    controllers_ = plane().start_controllers("job");
    default_scheduler_ = plane().start_scheduler();
  }
  void TearDown() override {
    controllers_.reset();
    default_scheduler_.reset();
    plane().send("DELETE", kJobs,
                 yaml("{apiVersion: v1, kind: DeleteOptions, propagationPolicy: Background}"));
    for (const Json& pod : plane().pods())
      plane().send("PATCH", ControlPlane::pod_url(pod["metadata"]["name"].str()),
                   yaml("metadata: {finalizers: null}"));
    RayJobFixture::TearDown();
  }

  static Json batch(const std::string& name) { return plane().get(fmt::format("{}/{}", kJobs, name)); }
  // Those that have a node, and have neither ended nor been deleted.
  static StringMap running(const std::string& prefix) {
    StringMap nodes;
    for (const Json& object : plane().pods()) {
      const Pod pod = decode_pod(object);
      if (pod.meta.name.starts_with(prefix) && !pod.node_name.empty() && !pod.finished && !pod.meta.deleting)
        nodes[pod.meta.name] = pod.node_name;
    }
    return nodes;
  }
  bool comes_to_have(const std::string& prefix, size_t count) {
    return until([&] { return running(prefix).size() == count; });
  }
  static void succeed(const std::string& pod) {
    plane().patch(ControlPlane::pod_url(pod) + "/status", yaml("status: {phase: Succeeded}"));
  }
  void expect_no_retry_spent(const std::string& name) {
    EXPECT_TRUE(always([&] { return batch(name)["status"]["failed"].integer() == 0; }))
        << to_json(batch(name));
    EXPECT_FALSE(batch(name)["spec"]["suspend"].boolean());
  }

  std::unique_ptr<Process> controllers_;
  std::unique_ptr<Process> default_scheduler_;
};

}  // namespace rayberth
