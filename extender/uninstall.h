#pragma once

#include "kube/client/client.h"

// Undoes what only a running extender would. Each runs the client's io_context, and prints what it has done.
namespace rayberth {

Result<> lift_gates(ApiClient& client);
Result<> open_nodes(ApiClient& client);
Result<> revoke_right_on_nodes(ApiClient& client);

}  // namespace rayberth
