#include "tests/support/stand_ins.h"

#include <set>

#include "kube/api/selector.h"
#include "kube/api/timestamp.h"
#include "tests/support/gpu_objects.h"

namespace rayberth {
namespace {

constexpr const char* kClusters = "/apis/ray.io/v1/namespaces/default/rayclusters/";

Json stage(const char* name, Json::Object rest = {}) {
  rest.push_back({"jobDeploymentStatus", name});
  return rest;
}

Json now() {
  return format_timestamp(std::chrono::system_clock::now());
}

bool has_submitter(const Json& job) {
  return has(Strings{"", "K8sJobMode"}, job["spec"]["submissionMode"].str());
}

std::string submitter_of(const Json& job) {
  return job["status"]["rayClusterName"].str() + "-submitter";
}

}  // namespace

Json ray_job(const std::string& name, const std::string& rules, Json::Array groups, std::string_view extra) {
  const Json cluster = whole_cluster(name, rules, std::move(groups));
  Json job = yaml("{apiVersion: ray.io/v1, kind: RayJob, spec: {shutdownAfterJobFinishes: true}}");
  job.edit("metadata") = merged(cluster["metadata"], yaml("uid: null"));
  job.edit("spec").edit("rayClusterSpec") = cluster["spec"];
  return merged(job, yaml(extra));
}

bool KubeRay::is_whole(const Json& cluster, bool only_head) {
  const std::vector<Json> pods = pods_of(cluster);
  return std::all_of(pods.begin(), only_head ? pods.begin() + 1 : pods.end(), [&](const Json& wanted) {
    const Json pod = plane_->send("GET", ControlPlane::pod_url(wanted["metadata"]["name"].str())).body;
    return !pod["spec"]["nodeName"].is_null() && pod["metadata"]["deletionTimestamp"].is_null();
  });
}

Json KubeRay::initialize(const Json& job) {
  const std::string& name = job["status"]["rayClusterName"].str();
  const ControlPlane::Reply found = plane_->send("GET", kClusters + name);
  if (found.status == 404) {
    Json cluster =
        yaml(fmt::format("{{apiVersion: ray.io/v1, kind: RayCluster, metadata: {{name: {}}}}}", name));
    for (const char* key : {"labels", "annotations"})
      cluster.edit("metadata").edit(key) = job["metadata"][key].string_map();
    cluster.edit("metadata").edit("labels").edit("ray.io/originated-from-crd") = "RayJob";
    cluster.edit("metadata").edit("ownerReferences") = controlled_by(job);
    cluster.edit("spec") = job["spec"]["rayClusterSpec"];
    plane_->create(cluster);
  }
  if (found.status != 200 || !is_whole(found.body, false)) return {};
  if (has_submitter(job)) {
    plane_->try_create(yaml(fmt::format(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: {0}, ownerReferences: [{{apiVersion: batch/v1, kind: "
        "Job, name: {1}, "
        "uid: {0}, controller: true}}]}}, spec: {{nodeName: cpu, containers: [{{name: c, image: ray}}]}}}}",
        submitter_of(job), job["metadata"]["name"].str())));
  }
  return stage("Running");
}

// Says whether it had gone already. Its pods are not waited for.
bool KubeRay::remove_attempt(const Json& job) {
  plane_->send("DELETE", ControlPlane::pod_url(submitter_of(job)));
  return plane_->send("DELETE", kClusters + job["status"]["rayClusterName"].str()).status == 404;
}

Json KubeRay::next_status(const Json& job) {
  const Json& spec = job["spec"];
  const std::string& at = job["status"]["jobDeploymentStatus"].str();
  const bool suspend = spec["suspend"].boolean();
  if (suspend && (!spec["shutdownAfterJobFinishes"].boolean() || !spec["clusterSelector"].is_null()))
    return stage("ValidationFailed");
  if (at.empty()) {
    const std::string& name = job["metadata"]["name"].str();
    return stage("Initializing",
                 {{"rayClusterName", fmt::format("{}-{}", name, attempts_[name] + 1)}, {"startTime", now()}});
  }
  if (suspend && (at == "Initializing" || at == "Running")) return stage("Suspending");
  if (at == "Initializing") return initialize(job);
  if (at == "Running" &&
      !is_whole(plane_->get(kClusters + job["status"]["rayClusterName"].str()), survives_losses)) {
    const int64_t failed = job["status"]["failed"].integer() + 1;
    return stage(failed > spec["backoffLimit"].integer() ? "Failed" : "Retrying",
                 {{"failed", failed}, {"endTime", now()}});
  }
  if ((at == "Suspending" || at == "Retrying") && remove_attempt(job))
    return stage(at == "Suspending" ? "Suspended" : "", {{"rayClusterName", ""}});
  return at == "Suspended" && !suspend ? stage("") : Json();
}

void KubeRay::step_jobs() {
  const Json jobs = plane_->get(kRayJobs);
  for (const Json& job : jobs["items"].items()) {
    const Json status = next_status(job);
    if (status.is_null()) continue;
    const std::string& name = job["metadata"]["name"].str();
    const Json patch =
        Json::Object{{"metadata", Json::Object{{"resourceVersion", job["metadata"]["resourceVersion"]}}},
                     {"status", status}};
    if (plane_->send("PATCH", fmt::format("{}/{}", kRayJobs, name), patch).status == 200 &&
        !status["startTime"].is_null())
      ++attempts_[name];
  }
}

void KubeRay::step_pods() {
  std::set<std::string> owners;
  std::set<std::string> present;
  const Json::Array pods = plane_->pods();
  for (const Json& pod : pods) present.insert(pod["metadata"]["name"].str());
  const Json clusters = plane_->get(kClusters);
  for (const Json& cluster : clusters["items"].items()) {
    owners.insert(cluster["metadata"]["name"].str());
    if (cluster["metadata"]["ownerReferences"].is_null()) continue;
    for (const Json& pod : pods_of(cluster)) {
      if (!present.contains(pod["metadata"]["name"].str())) plane_->create(pod);
    }
  }
  for (const Json& pod : pods) {
    const Json& metadata = pod["metadata"];
    const Json& owner = metadata["ownerReferences"].at(0);
    if (owner["kind"].str() == "RayCluster" && !owners.contains(owner["name"].str()) &&
        metadata["deletionTimestamp"].is_null())
      plane_->send("DELETE", ControlPlane::pod_url(metadata["name"].str()));
  }
}

int choose_flavor(const Json& pod_template, const std::vector<StringMap>& flavors) {
  const NodeConstraint constraint =
      decode_node_constraint(merged(pod_template["spec"], yaml("nodeSelector: null")));
  const auto found = std::ranges::find_if(flavors, [&](const StringMap& flavor) {
    LabelSet labels;
    for (const auto& [key, value] : flavor) labels.emplace(key, value);
    // What a term says of other keys is dropped, and a term that is then empty matches.
    return std::ranges::any_of(constraint.terms, [&](Term term) {
      std::erase_if(term, [&](const Requirement& one) { return !flavor.contains(one.key); });
      return matches(term, "", labels);
    });
  });
  return found == flavors.end() ? -1 : static_cast<int>(found - flavors.begin());
}

void admit_by_kueue(ControlPlane& plane, const std::string& name, const std::vector<StringMap>& flavors) {
  const std::string path = fmt::format("{}/{}", kRayJobs, name);
  Json spec = plane.get(path)["spec"];
  spec.edit("suspend") = false;
  for (Json& group : spec.edit("rayClusterSpec").edit("workerGroupSpecs").edit_items()) {
    Json& pod = group.edit("template");
    pod.edit("spec").edit("nodeSelector") = flavors.at(choose_flavor(pod, flavors));
    pod.edit("metadata").edit("labels").edit("kueue.x-k8s.io/podset") = group["groupName"];
  }
  plane.patch(path, Json::Object{{"spec", spec}});
}

}  // namespace rayberth
