#pragma once

#include "advisor/fix.h"
#include "advisor/neighbours.h"
#include "placement/workload/settings.h"

namespace rayberth {

struct Finding {
  std::string_view rule;
  std::string group;  // Empty for one about the whole object.
  int line = 0;
  std::string problem;
  std::string consequence;
  std::vector<Fix> fixes;  // Alternatives. There is at least one.
  std::string fix;         // Those, in words.

  // On one line.
  std::string summary() const;
};

// The rules' names, which never change.
const Strings& check_names();

// Each fix is tried on a copy of the manifest, and takes in the fixes for any finding that it would cause.
// This is how many bytes of copies that may take in all, for a caller that has to answer quickly.
inline constexpr size_t kBriefTrials = size_t{2} << 20;

// Leaves out the rules that the configuration or the manifest silences. Throws BadValue.
std::vector<Finding> check_manifest(const RayManifest& manifest, const Config& config,
                                    const Neighbours& neighbours = {}, size_t trial_bytes = kBriefTrials);

// What is wrong with one `rayberth.io/` annotation of a RayCluster itself; empty if nothing is.
std::string mistake_in_cluster_annotation(const std::string& key, const std::string& value);

}  // namespace rayberth
