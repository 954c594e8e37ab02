#pragma once

#include "document/json.h"
#include "kube/client/proxy.h"
#include "runtime/tls.h"

namespace rayberth {

struct ExecPlugin {
  std::string command;  // Empty where there is no plugin.
  Strings args;
  StringMap env;
  std::string api_version;
  std::string install_hint;
  Json cluster;  // For a plugin that asks to be told of the cluster.
};

// How to reach one API server, and as whom.
struct ClusterAccess {
  bool tls = true;
  std::string host;
  std::string port;
  std::string path_prefix;
  std::string server_name;  // What the server's certificate must name.
  std::string authorities;  // PEM; empty for the system's.
  bool skip_verification = false;
  std::optional<Url> proxy;
  std::string proxy_name;  // What its certificate must name, if it has one.

  std::string token;
  std::string token_file;
  KeyPair client_certificate;
  std::string certificate_file;  // These two are read again, since they can be renewed.
  std::string key_file;
  ExecPlugin exec;

  std::string default_namespace = "default";

  std::string authority() const;  // host:port
};

// One context, by default the current one, of these kubeconfig files. Where two define a name, the first
// counts.
Result<ClusterAccess> read_kubeconfig(const Strings& paths, std::string context = "");

// The service account mounted in `directory`, with the server from the environment.
Result<ClusterAccess> read_service_account(const std::string& directory);

// The first of: `kubeconfig` if given, $KUBECONFIG, the pod's service account, ~/.kube/config.
Result<ClusterAccess> find_cluster(const std::string& kubeconfig, const std::string& context = "");

}  // namespace rayberth
