#include "cli/commands.h"
#include "extender/uninstall.h"

namespace rayberth {

Result<int> run_ungate(const UngateOptions& options) {
  const auto access = find_cluster(options.kubeconfig, options.context);
  if (!access) return failure(access);
  asio::io_context io;
  ApiClient client(io, *access);
  const Result<> lifted = lift_gates(client);
  Result<> opened = open_nodes(client);
  if (opened && options.revoke) opened = revoke_right(client, "rayberth-close-nodes");
  Result<> resumed = resume_jobs(client, resource_named("RayJob"));
  if (Result<> others = resume_jobs(client, resource_named("Job")); !others) resumed = std::move(others);
  if (resumed && options.revoke) resumed = revoke_right(client, "rayberth-requeue");
  if (!lifted) return failure(lifted);
  if (!opened) return failure(opened);
  if (!resumed) return failure(resumed);
  return 0;
}

}  // namespace rayberth
