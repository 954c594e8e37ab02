#pragma once

#include "document/read.h"
#include "kube/api/scheduling.h"
#include "tests/cluster/eviction_fixture.h"

namespace rayberth {

inline constexpr const char* kEagerQueue = "{queue: {reserveAfterSeconds: 0}, eviction: {overrunGrace: 0s}}";

// An EvictionFixture in which KubeRay's stand-in runs the RayJobs, and pods stop as soon as they are deleted.
class RayJobFixture : public EvictionFixture {
 protected:
  // Of `workers` pods of 8 GPUs. `rules` are for the job, and `worker_rules` for their template.
  static void submit_job(const std::string& name, int workers, const std::string& rules = "gang=true",
                         std::string_view extra = "{}", const std::string& worker_rules = "") {
    plane().create(ray_job(name, rules, Json::Array(1, worker_group("g", workers, 8, worker_rules)), extra));
  }
  static std::string path_of(const std::string& name) { return fmt::format("{}/{}", kRayJobs, name); }
  static Json job(const std::string& name) { return plane().get(path_of(name)); }
  static std::string stage_of(const std::string& name) {
    return job(name)["status"]["jobDeploymentStatus"].str();
  }
  static bool is_suspended(const std::string& name) { return job(name)["spec"]["suspend"].boolean(); }
  static void set_suspended(const std::string& name, bool suspend) {
    plane().patch(path_of(name), yaml(fmt::format("spec: {{suspend: {}}}", suspend)));
  }

  void step() {
    kuberay_.step_jobs();
    kuberay_.step_pods();
    let_them_go();
  }
  bool until(const std::function<bool()>& condition) {
    return eventually([&] {
      step();
      return condition();
    });
  }
  bool always(const std::function<bool()>& condition) {
    return consistently([&] {
      step();
      return condition();
    });
  }
  bool comes_to_run(const std::string& name, int attempt = 1) {
    return until([&] {
      const Json status = job(name)["status"];
      return status["jobDeploymentStatus"].str() == "Running" &&
             status["rayClusterName"].str() == fmt::format("{}-{}", name, attempt);
    });
  }
  bool comes_to_tell(const std::string& name, const std::string& text) {
    return until([&] { return join(plane().events_of(name), "\n").contains(text); });
  }
  bool comes_to_start(const std::string& prefix) {
    return until([&] { return !bound_pods(plane(), prefix).empty(); });
  }

  // What the command prints for the cluster, under the configuration that the extender has.
  Exited ask(Strings arguments) {
    arguments.insert(arguments.end(), {"--kubeconfig", plane().file("kubeconfig")});
    if (extender_ && arguments[0] != "ungate")
      arguments.insert(arguments.end(), {"--config", dir_.path("config.yaml")});
    return run_rayberth(arguments);
  }
  Json status() { return must(parse_json(ask({"status", "-o", "json"}).out)); }
  // The job's first entry in the queue; null if it has none.
  Json queued(const std::string& name) {
    const Json report = status();
    for (const Json& entry : report["queue"].items()) {
      if (entry["job"].str().ends_with('/' + name)) return entry;
    }
    return {};
  }

  KubeRay kuberay_{plane()};
};

}  // namespace rayberth
