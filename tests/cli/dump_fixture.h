#pragma once

#include "document/read.h"
#include "tests/support/testing.h"

namespace rayberth {

// Runs `status` on a file of tests/data/dumps, each of which begins with its right result.
class DumpFixture : public testing::Test {
 protected:
  void open(const std::string& name) {
    const std::string text = content_of(source_path("tests/data/dumps/" + name + ".yaml"));
    const std::string command = text.substr(0, text.find('\n'));
    at_ = command.substr(command.rfind(' ') + 1);
    objects_ = must(parse_documents(text));
  }
  Json& object(const std::string& name) {
    for (Json& one : objects_) {
      if (one["metadata"]["name"].str() == name) return one;
    }
    throw std::runtime_error("there is no object " + name);
  }
  void change(const std::string& names, std::string_view patch) {
    for (const std::string& name : split(names, ' ')) object(name) = merged(object(name), yaml(patch));
  }
  void add(std::string_view text) { objects_.push_back(yaml(text)); }

  Json job(const std::string& name) {
    const Exited outcome = run_rayberth(
        {"status", "-o", "json", "--at", at_, "--config", dir_.write("config.yaml", config_), "-f", "-"},
        to_json(list_of(objects_)));
    EXPECT_EQ(outcome.err, "");
    const Json report = must(parse_json(outcome.out));
    for (const Json& entry : report["queue"].items()) {
      if (entry["job"].str().ends_with('/' + name)) return entry;
    }
    throw std::runtime_error(name + " is not in the queue: " + outcome.out);
  }
  // Such as "raycluster/pair on a b".
  std::string evicted_by(const std::string& name) {
    const Json entry = job(name);
    if (entry["state"].str() != "evicting") return "nobody";
    Strings victims;
    for (const Json& blocker : entry["blockedBy"].items()) victims.push_back(blocker["job"].str());
    std::ranges::sort(victims);
    return join(victims, " ") + " on " + join(entry["nodes"].strings(), " ");
  }
  // Gives the RayCluster a RayJob of the same name.
  void add_ray_job(const std::string& name, std::string_view extra) {
    objects_.push_back(merged(yaml(fmt::format("{{apiVersion: ray.io/v1, kind: RayJob, metadata: {{name: "
                                               "{0}, uid: job-{0}, namespace: default}}}}",
                                               name)),
                              yaml(extra)));
    change(name,
           fmt::format(
               "metadata: {{ownerReferences: [{{kind: RayJob, name: {0}, uid: job-{0}, controller: true}}]}}",
               name));
  }

  TempDir dir_;
  std::string config_ = "{}";
  std::string at_;
  Json::Array objects_;
};

}  // namespace rayberth
