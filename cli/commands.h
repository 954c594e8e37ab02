#pragma once

#include "document/result.h"
#include "simulate/command.h"
#include "status/source.h"

// Each command returns its exit status: 0 when all is well, 1 for findings. An error is status 2.
namespace rayberth {

struct ServerOptions {
  std::string listen;
  std::string metrics_listen;
  std::string tls_cert;
  std::string tls_key;
  std::string kubeconfig;
  std::string config;
  std::string log_level = "info";
  double shutdown_delay = 0;
};

struct WebhookOptions {
  ServerOptions server{.listen = ":8443", .metrics_listen = ":8080"};
  std::string secret = "rayberth-webhook-tls";
  std::string registration = "zz-rayberth";
  Strings hosts;
};
Result<int> run_webhook(const WebhookOptions& options);

struct ExtenderOptions {
  ServerOptions server{.listen = "127.0.0.1:8888", .metrics_listen = ":8081"};
  std::string client_ca;
  std::string lease = "rayberth-scheduler";
};
Result<int> run_extender(const ExtenderOptions& options);

struct StatusOptions {
  SourceOptions source;
  bool all_namespaces = false;
  bool watch = false;
  std::string serve;
  std::string output = "text";
};
Result<int> run_status(const StatusOptions& options);

struct ExplainOptions {
  Strings target;
  SourceOptions source;
  std::string output = "text";
};
Result<int> run_explain(const ExplainOptions& options);

struct UngateOptions {
  std::string kubeconfig;
  std::string context;
  bool revoke = false;
};
Result<int> run_ungate(const UngateOptions& options);

struct MutateOptions {
  Strings files;
  std::string node;
  std::string config;
  std::string output = "yaml";
};
Result<int> run_mutate(const MutateOptions& options);

struct CheckOptions {
  Strings files;
  Strings ignored;
  std::string config;
  std::string output = "text";
};
Result<int> run_check(const CheckOptions& options);

struct FitOptions {
  Strings files;
  std::string needs;
  int64_t count = 0;
  Strings selectors;
  std::string config;
  std::string output = "text";
};
Result<int> run_fit(const FitOptions& options);

inline Result<int> run_simulate(const SimulateOptions& options) {
  return options.jobs ? simulate_jobs(options) : simulate_packing(options);
}

}  // namespace rayberth
