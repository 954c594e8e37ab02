#include "tests/support/other_workloads.h"

#include <boost/algorithm/string/replace.hpp>

#include "tests/support/gpu_objects.h"
#include "tests/support/process.h"

namespace rayberth {
namespace {}  // namespace

Json plain_pod(const std::string& name, int gpus, const std::string& rules, std::string_view extra) {
  Json pod = yaml(fmt::format(
      "{{apiVersion: v1, kind: Pod, metadata: {{name: '{}', namespace: default}}, spec: {{restartPolicy: "
      "Never, "
      "containers: [{{name: main, image: main, resources: {{limits: {{cpu: 1, nvidia.com/gpu: {}}}}}}}]}}}}",
      name, gpus));
  if (!rules.empty())
    pod.edit("metadata").edit("annotations") = gpu_pod(name, 0, rules)["metadata"]["annotations"];
  return merged(pod, yaml(extra));
}

Json batch_job(const std::string& name, int pods, int gpus, const std::string& rules,
               std::string_view extra) {
  Json job = yaml(
      fmt::format("{{apiVersion: batch/v1, kind: Job, metadata: {{name: {0}, namespace: default}}, spec: "
                  "{{completionMode: Indexed, completions: {1}, parallelism: {1}, backoffLimit: 0}}}}",
                  name, pods));
  job.edit("spec").edit("template") =
      plain_pod("", gpus, rules, "{apiVersion: null, kind: null, metadata: {name: null, namespace: null}}");
  return merged(job, yaml(extra));
}

Json pod_of(const Json& owner, Json pod_template, const std::string& name) {
  pod_template.edit("metadata").edit("ownerReferences") = controlled_by(owner);
  return merged(
      pod_template,
      yaml(fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}, namespace: default}}}}", name)));
}

Json documented(const std::string& kind) {
  const std::string page = content_of(source_path("docs/other-workloads.md"));
  const size_t start = page.rfind("apiVersion", page.find("\nkind: " + kind + '\n'));
  return yaml(boost::replace_all_copy(page.substr(start, page.find("```", start) - start), "example.com/rack",
                                      "rack"));
}

std::vector<Json> jobs_of(const Json& job_set) {
  const std::string& name = job_set["metadata"]["name"].str();
  std::vector<Json> jobs;
  for (const Json& role : job_set["spec"]["replicatedJobs"].items()) {
    for (int64_t i = 0; i < role["replicas"].integer(1); ++i) {
      Json& job = jobs.emplace_back(merged(
          role["template"],
          yaml(fmt::format(
              "{{apiVersion: batch/v1, kind: Job, metadata: {{name: {0}-{1}-{2}, namespace: default}}, spec: "
              "{{backoffLimit: 0, template: {{metadata: {{labels: {{jobset.sigs.k8s.io/jobset-name: {0}, "
              "jobset.sigs.k8s.io/jobset-uid: {0}, jobset.sigs.k8s.io/replicatedjob-name: {1}}}}}}}}}}}",
              name, role["name"].str(), i))));
      job.edit("metadata").edit("ownerReferences") = controlled_by(job_set);
    }
  }
  return jobs;
}

Json group_pod(const Json& set, int group, int index) {
  const std::string& name = set["metadata"]["name"].str();
  const std::string leader = fmt::format("{}-{}", name, group);
  const Json& spec = set["spec"]["leaderWorkerTemplate"];
  const Json stateful_set = yaml(fmt::format(
      "{{apiVersion: apps/v1, kind: StatefulSet, metadata: {{name: {}}}}}", index == 0 ? name : leader));
  Json pod = pod_of(stateful_set, spec[index == 0 ? "leaderTemplate" : "workerTemplate"],
                    index == 0 ? leader : fmt::format("{}-{}", leader, index));
  const auto put = [&](const char* where, const std::string& key, const std::string& value) {
    pod.edit("metadata").edit(where).edit("leaderworkerset.sigs.k8s.io/" + key) = value;
  };
  put("labels", "name", name);
  put("labels", "group-index", std::to_string(group));
  put("labels", "worker-index", std::to_string(index));
  put("labels", "template-revision-hash", "6d4f");
  put("annotations", "size", spec["size"].scalar());
  if (index > 0) put("annotations", "leader-name", leader);
  return pod;
}

}  // namespace rayberth
