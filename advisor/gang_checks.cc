#include "advisor/rule.h"
#include "labels/annotations.h"

namespace rayberth {

void check_gang_size(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  const int64_t size = parse_directives(group.pod.meta.annotations).value_or(Directives()).group.size;
  const Json& at = group.annotations()["rayberth.io/gang-size"];
  if (size == 0 || (*group.json)["suspend"].boolean()) return;
  constexpr const char* kNeverStarts = "The group's pods wait for a gang that is never complete";
  if (group.is_head) {
    inspection.report(at, "rayberth.io/gang-size is on the head", "It has no effect there",
                      "Move it to a worker group's template");
  } else if (size > group.size.max_replicas) {
    inspection.report(
        at, fmt::format("rayberth.io/gang-size is {}, but maxReplicas is {}", size, group.size.max_replicas),
        kNeverStarts, fmt::format("Raise maxReplicas to {}, or lower the size", size));
  } else if (!inspection.manifest.autoscaling && group.size.replicas > 0 && size > group.size.replicas) {
    inspection.report(at,
                      fmt::format("rayberth.io/gang-size is {}, but replicas is {} and nothing scales it",
                                  size, group.size.replicas),
                      kNeverStarts, fmt::format("Raise replicas to {}, or lower the size", size));
  }
}

}  // namespace rayberth
