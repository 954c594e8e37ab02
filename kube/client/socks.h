#pragma once

#include "kube/client/proxy.h"
#include "runtime/socket.h"

namespace rayberth {

// Asks the SOCKS 5 proxy at the other end of `socket` for a connection to a host, whose name it resolves.
Task<Result<>> open_socks_tunnel(Socket& socket, const Url& proxy, const std::string& host,
                                 const std::string& port);

}  // namespace rayberth
