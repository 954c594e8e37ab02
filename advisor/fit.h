#pragma once

#include "advisor/ray_resources.h"
#include "placement/workload/settings.h"

namespace rayberth {

// One entry of a Ray label selector: `v`, `!v`, `in(a,b)` or `!in(a,b)`.
struct LabelCondition {
  std::string key;
  bool negated = false;
  Strings values;

  // A negated condition matches a node without the label.
  bool matches(const StringMap& labels) const;
};

// A task or an actor.
struct TaskShape {
  RayResources needs;
  std::vector<LabelCondition> selector;
};

// `GPU=1,CPU=4`. As for a Ray task, CPU is 1 unless it is given.
Result<RayResources> parse_needs(std::string_view text);
// `KEY=CONDITION`.
Result<LabelCondition> parse_label_condition(std::string_view text);

// Counts stop here, which stands for a group with no maximum.
inline constexpr int64_t kUnlimited = 1'000'000'000;

struct GroupFit {
  std::string name;
  RayResources advertised;
  int64_t per_node = 0;
  std::string why_none;  // When that is 0.
  // The resources and labels asked for that the manifest leaves to the node. Such a resource is counted as
  // ample, and such a label as absent.
  Strings depends_on;
  bool is_upper_bound = false;  // For a resource among those.
  int64_t nodes_now = 0;
  int64_t nodes_requested = 0;  // By the spec. On a live cluster, fewer can be up.
  int64_t nodes_at_most = 0;
  RayResources stranded;     // On each node that is full of these tasks.
  int64_t nodes_needed = 0;  // For the tasks asked about, with the running nodes filled first.
  bool would_grow = false;
  std::string growth;  // Why or why not.
};

struct Fit {
  std::vector<GroupFit> groups;
  int64_t now = 0;
  int64_t at_full_scale = 0;
  int64_t surely_now = 0;  // Without the groups whose count is an upper bound.
  Strings notes;
};

// `count` is how many tasks are submitted at once, if that is known. Throws BadValue.
Fit fit_tasks(const RayManifest& manifest, const TaskShape& shape, std::optional<int64_t> count,
              const Config& config, const Neighbours& neighbours = {});

// Such as `CPU 4, memory 8Gi`.
std::string format_resources(const RayResources& resources);

}  // namespace rayberth
