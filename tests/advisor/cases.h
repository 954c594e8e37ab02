#pragma once

#include "advisor/checks.h"
#include "tests/support/process.h"
#include "tests/support/ray_manifests.h"

namespace rayberth {

// An entry of cases.yaml, which describes its keys.
struct AdvisorCase {
  std::string name;
  Json cluster;
  Json beside;
  Config config;
  Strings finds;

  std::vector<Finding> check(const Json& object) const {
    Neighbours neighbours;
    for (const Json& other : beside.items()) neighbours.add(other["kind"].str(), other);
    return check_manifest(decode_ray_manifest(object["kind"].str(), object), config, neighbours);
  }

  // After the first fix of each finding in turn.
  Json mended(Json object) const {
    for (int step = 0; step < 8; ++step) {
      const std::vector<Finding> findings = check(object);
      if (findings.empty()) break;
      apply_fix(findings[0].fixes.at(0), object);
    }
    return object;
  }
};

inline std::vector<AdvisorCase> advisor_cases() {
  const auto text = [](const Json& value) { return value.is_null() ? "{}" : to_json(value); };
  std::vector<AdvisorCase> cases;
  const Json file = load(source_path("tests/advisor/cases.yaml"));
  for (const auto& [name, entry] : file.members()) {
    entry.allow_only(
        {"worker", "container", "second", "head", "head-container", "cluster", "beside", "config", "finds"});
    Json::Array workers(1, worker_spec(text(entry["worker"]), text(entry["container"])));
    if (!entry["second"].is_null())
      workers.push_back(merged(worker_spec("groupName: second"), entry["second"]));
    Json cluster = cluster_with(workers);
    if (!entry["head"].is_null())
      cluster.edit("spec").edit("headGroupSpec") =
          group_spec(text(entry["head"]), text(entry["head-container"]));
    AdvisorCase& one = cases.emplace_back();
    one.name = name;
    one.cluster = merged(cluster, yaml(text(entry["cluster"])));
    if (Json& spec = one.cluster.edit("spec"); !spec["submitterPodTemplate"].is_null())
      spec.edit("rayClusterSpec") = cluster["spec"];
    one.beside = entry["beside"];
    one.config = config_of(text(entry["config"]));
    one.finds = entry["finds"].strings();
  }
  return cases;
}

}  // namespace rayberth
