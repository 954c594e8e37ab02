#include "webhook/other_pods.h"

#include "placement/workload/named_gang.h"
#include "webhook/status_annotations.h"

namespace rayberth {

bool is_taken(const Json& object, const Pod& pod, const PlacementSettings& settings) {
  if (pod.meta.labels.contains(kNodeTypeLabel) || is_of_the_system(pod) ||
      has_opted_out(pod.meta.annotations))
    return false;
  return std::ranges::any_of(pod.meta.annotations, is_placement_key, &StringMap::value_type::first) ||
         is_taken_for_its_gpus(object, pod, settings);
}

Result<std::vector<Notice>> mutate_other_pod(Editor& editor, Pod pod, const OwnerRules& owner,
                                             const Config& config) {
  const auto directives = parse_directives(pod.meta.annotations);
  if (!directives) return failure(directives);
  if (!directives->gang_name.empty() && directives->group.size == 0) return fail("{}", kNoGangSize);
  mutate_placement(editor, pod, *directives, owner, config);
  if (directives->group.gang && config.placement.is_our_scheduler(pod.scheduler_name)) {
    const auto needs = decode(editor.document(), decode_pod_needs);
    if (needs && needs->workload_id.empty())
      return fail(
          "a gang or topology annotation needs rayberth.io/gang-name and rayberth.io/gang-size, unless "
          "the pod is of a RayCluster, a Job or a LeaderWorkerSet");
  }
  write_status(editor, pod.meta.annotations, {});
  std::vector<Notice> notices;
  if (auto notice = unenforced_rules(pod, owner, config)) notices.push_back(std::move(*notice));
  return notices;
}

}  // namespace rayberth
