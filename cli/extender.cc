#include "extender/extender.h"

#include "cli/serve.h"
#include "input/config.h"
#include "server/certificate_files.h"

namespace rayberth {

Result<int> run_extender(const ExtenderOptions& options) {
  const ServerOptions& server = options.server;
  // Whoever can call /filter and /bind can put any pending pod on any node.
  if (const auto address = parse_listen_address(server.listen);
      address && !address->is_loopback() && options.client_ca.empty()) {
    return fail(
        "--listen {} is beyond loopback, which needs client certificates: give --tls-cert, --tls-key and "
        "--client-ca",
        server.listen);
  }
  const Strings lease_name = split(options.lease, '/');
  if (lease_name.empty() || lease_name.size() > 2 || !std::ranges::all_of(lease_name, is_object_name))
    return fail("--lease: {} is not NAME or NAMESPACE/NAME", quote(options.lease));
  const auto config = load_config(server.config);
  if (!config) return failure(config);
  const auto access = find_cluster(server.kubeconfig);
  if (!access) return failure(access);

  Daemon daemon(Extender::limits());
  ApiClient client(daemon.io(), *access);
  if (!server.tls_cert.empty()) {
    const auto served = serve_certificate_files(daemon.io(), daemon.server(),
                                                {server.tls_cert, server.tls_key, options.client_ca});
    if (!served) return failure(served);
  }
  Lease lease(daemon.io(), *access, lease_name.size() == 2 ? lease_name.front() : access->default_namespace,
              lease_name.back());
  Extender extender(client, daemon.server(), daemon.metrics(), lease, *config);
  daemon.on_stop([&extender] { return extender.stop(); });
  return serve(daemon, extender.watches(), {client, Extender::rights()}, server);
}

}  // namespace rayberth
