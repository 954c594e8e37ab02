#pragma once

#include "kube/api/resources.h"
#include "kube/client/client.h"

// Undoes what only a running extender would. Each runs the client's io_context, and prints what it has done.
namespace rayberth {

Result<> lift_gates(ApiClient& client);
Result<> open_nodes(ApiClient& client);
Result<> resume_jobs(ApiClient& client, const Resource& resource);
// Deletes the role, the policy and their bindings that have this name.
Result<> revoke_right(ApiClient& client, const char* name);

}  // namespace rayberth
