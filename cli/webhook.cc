#include "webhook/webhook.h"

#include "cli/serve.h"
#include "input/config.h"
#include "runtime/files.h"
#include "server/certificate_files.h"
#include "webhook/certificate_keeper.h"

namespace rayberth {

Result<int> run_webhook(const WebhookOptions& options) {
  const ServerOptions& server = options.server;
  const auto config = load_config(server.config);
  if (!config) return failure(config);
  const auto access = find_cluster(server.kubeconfig);
  if (!access) return failure(access);

  Daemon daemon({});
  ApiClient client(daemon.io(), *access);
  std::vector<Right> rights = Webhook::rights();
  std::optional<CertificateKeeper> keeper;
  if (server.tls_cert.empty()) {
    CertificateKeeper::Names names{access->default_namespace, options.secret, options.registration,
                                   options.hosts};
    if (names.hosts.empty()) names.hosts = {fmt::format("rayberth-webhook.{}.svc", names.namespace_name)};
    CertificateKeeper& kept = keeper.emplace(client, daemon.server(), std::move(names));
    std::ranges::move(kept.rights(), std::back_inserter(rights));
    daemon.require([&kept] { return kept.problem(); });
    spawn(daemon.io(), kept.run());
  } else if (const auto served =
                 serve_certificate_files(daemon.io(), daemon.server(), {server.tls_cert, server.tls_key});
             !served) {
    return failure(served);
  }
  Webhook webhook(client, daemon.server(), daemon.metrics(), *config,
                  environment("RAYBERTH_NAMESPACE_SELECTOR"));
  return serve(daemon, webhook.watches(), {client, std::move(rights)}, server);
}

}  // namespace rayberth
