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
  if (opened && options.revoke) opened = revoke_right_on_nodes(client);
  if (!lifted) return failure(lifted);
  if (!opened) return failure(opened);
  return 0;
}

}  // namespace rayberth
