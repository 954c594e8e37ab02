#pragma once

#include "cli/commands.h"
#include "kube/client/informer.h"
#include "kube/client/rights.h"
#include "server/daemon.h"

namespace rayberth {

// Runs a server and its watches until it is told to stop. It is ready when every watch is synced and no right
// is denied.
Result<int> serve(Daemon& daemon, const std::vector<Informer*>& watches, RightsCheck rights,
                  const ServerOptions& options);

}  // namespace rayberth
