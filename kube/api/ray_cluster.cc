#include "kube/api/ray_cluster.h"

namespace rayberth {
namespace {

int64_t count(const Json& value, int64_t if_absent) {
  const int64_t number = value.integer(if_absent);
  if (number < 0 || number > INT32_MAX) value.reject("expected a count from 0 to 2147483647");
  return number;
}

}  // namespace

GroupSize decode_group_size(const Json& worker_group) {
  GroupSize size{.min_replicas = count(worker_group["minReplicas"], 0),
                 .max_replicas = count(worker_group["maxReplicas"], kUnboundedReplicas),
                 .hosts = std::max<int64_t>(count(worker_group["numOfHosts"], 1), 1)};
  size.replicas =
      std::min(std::max(count(worker_group["replicas"], 0), size.min_replicas), size.max_replicas);
  if (worker_group["suspend"].boolean()) size = {.hosts = size.hosts};
  return size;
}

}  // namespace rayberth
