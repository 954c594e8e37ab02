// The command line. CLI11 compiles slowly, so this is the only file that includes it.

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/commands.h"
#include "server/listen_address.h"
#include "simulate/policies.h"

namespace rayberth {
namespace {

constexpr int kBadInput = 2;

using Action = std::function<Result<int>()>;

// Adds a command, and returns it with the options that it will be run with.
template <class Options>
std::pair<CLI::App*, Options*> add_command(CLI::App& app, Action& action, const char* name,
                                           const char* summary, Result<int> (*run)(const Options&)) {
  const auto options = std::make_shared<Options>();
  CLI::App* command = app.add_subcommand(name, summary);
  command->callback([&action, options, run] { action = [options, run] { return run(*options); }; });
  return {command, options.get()};
}

CLI::Option* add_file(CLI::App& command, const char* name, std::string& path, const char* help) {
  return command.add_option(name, path, help)->type_name("FILE");
}

void add_config(CLI::App& command, std::string& path) {
  add_file(command, "--config", path, "Configuration file");
}

void add_kubeconfig(CLI::App& command, std::string& path) {
  add_file(command, "--kubeconfig", path,
           "Default: $KUBECONFIG, the pod's service account, or ~/.kube/config");
}

void add_context(CLI::App& command, std::string& name) {
  command.add_option("--context", name, "The kubeconfig's context to use");
}

CLI::Option* add_files(CLI::App& command, Strings& files) {
  return command.add_option("-f,--filename", files, "YAML or JSON files; - is standard input")
      ->type_name("FILE");
}

void add_choice(CLI::App& command, const char* name, std::string& value, const char* help,
                const Strings& choices) {
  command.add_option(name, value, help)->check(CLI::IsMember(choices))->capture_default_str();
}

void add_output(CLI::App& command, std::string& format) {
  add_choice(command, "-o,--output", format, "Output format", {format, "json"});
}

void add_server_options(CLI::App& command, ServerOptions& options) {
  command.add_option("--listen", options.listen, "Address to serve on")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  command
      .add_option("--metrics-listen", options.metrics_listen, "Address for /metrics, /healthz and /readyz")
      ->type_name("HOST:PORT")
      ->capture_default_str();
  CLI::Option* certificate =
      add_file(command, "--tls-cert", options.tls_cert, "Certificate chain; reloaded on change");
  CLI::Option* key = add_file(command, "--tls-key", options.tls_key, "Its private key");
  certificate->needs(key);
  key->needs(certificate);
  add_kubeconfig(command, options.kubeconfig);
  add_config(command, options.config);
  add_choice(command, "--log-level", options.log_level, "Least level to log",
             {"debug", "info", "warn", "error"});
  command.add_option("--shutdown-delay", options.shutdown_delay, "Seconds to go on serving after SIGTERM")
      ->check(CLI::Range(0.0, 600.0));
}

void add_webhook(CLI::App& app, Action& action) {
  const auto [command, options] =
      add_command(app, action, "webhook", "Serve the admission webhook", run_webhook);
  add_server_options(*command, options->server);
  const CLI::Validator host(
      [](const std::string& name) {
        return is_object_name(name) || parse_listen_address('[' + name + "]:1")
                   ? ""
                   : quote(name) + " is not a host name or an IP address";
      },
      "");
  command
      ->add_option("--cert-secret", options->secret,
                   "Without --tls-cert: the Secret for our own certificates")
      ->capture_default_str();
  command
      ->add_option("--cert-host", options->hosts, "A name for them; default: rayberth-webhook.NAMESPACE.svc")
      ->check(host);
  command
      ->add_option("--registration", options->registration, "The webhook configuration that must trust them")
      ->capture_default_str();
}

void add_extender(CLI::App& app, Action& action) {
  const auto [command, options] =
      add_command(app, action, "extender", "Serve the kube-scheduler extender", run_extender);
  add_server_options(*command, options->server);
  add_file(*command, "--client-ca", options->client_ca, "Require client certificates signed by these")
      ->needs("--tls-cert");
  command->add_option("--lease", options->lease, "kube-scheduler's Lease; a standby's extender does nothing")
      ->type_name("[NAMESPACE/]NAME")
      ->capture_default_str();
}

// Returns the option for files.
CLI::Option* add_source(CLI::App& command, SourceOptions& options) {
  const CLI::Validator name(
      [](const std::string& text) {
        return is_object_name(text) || text.empty() ? "" : quote(text) + " is not a namespace's name";
      },
      "");
  command.add_option("-n,--namespace", options.namespace_name, "Default: the context's; with -f, all")
      ->check(name);
  CLI::Option* files = add_files(command, options.files)
                           ->description("Dumps of nodes, pods and RayClusters, in place of a cluster")
                           ->allow_extra_args(false);
  command.add_option("--at", options.at, "When the dumps were taken, such as 2026-03-02T09:40:00Z")
      ->type_name("TIME")
      ->needs(files);
  add_kubeconfig(command, options.kubeconfig);
  add_context(command, options.context);
  add_file(command, "--config", options.config,
           "Default: the ConfigMap rayberth-config, in the cluster or the dumps");
  return files;
}

void add_status(CLI::App& app, Action& action) {
  const auto [command, options] = add_command(
      app, action, "status", "Show the GPUs, and who waits, why, behind whom and until when", run_status);
  CLI::Option* files = add_source(*command, options->source);
  command->add_flag("-A,--all-namespaces", options->all_namespaces, "Show the jobs of every namespace");
  add_choice(*command, "-o,--output", options->output, "Output format", {"text", "json", "html"});
  CLI::Option* watch =
      command->add_flag("-w,--watch", options->watch, "Print again after each change")->excludes(files);
  command
      ->add_option("--serve", options->serve,
                   "Keep the page live on a loopback address, such as 127.0.0.1:8080")
      ->type_name("HOST:PORT")
      ->excludes(watch);
}

void add_explain(CLI::App& app, Action& action) {
  const auto [command, options] =
      add_command(app, action, "explain", "Say why a pod or a job waits, or where it would go", run_explain);
  command
      ->add_option("TARGET", options->target,
                   "[NAMESPACE/]NAME, or KIND/NAME such as pod/p, rayjob/tune or job/train")
      ->required()
      ->expected(1, 2);
  add_source(*command, options->source);
  add_output(*command, options->output);
}

void add_ungate(CLI::App& app, Action& action) {
  const auto [command, options] = add_command(app, action, "ungate",
                                              "Lift rayberth's gates, open its closed nodes and resume its "
                                              "requeued jobs, after an uninstall or a rollback",
                                              run_ungate);
  command->add_flag("--revoke", options->revoke, "Then delete the rights on nodes and jobs that Helm keeps");
  add_kubeconfig(*command, options->kubeconfig);
  add_context(*command, options->context);
}

void add_mutate(CLI::App& app, Action& action) {
  const auto [command, options] =
      add_command(app, action, "mutate", "Print objects as the webhook would leave them", run_mutate);
  add_files(*command, options->files)->required();
  add_file(*command, "--node", options->node, "A Node: show pods as they would be once bound to it");
  add_config(*command, options->config);
  add_output(*command, options->output);
}

void add_check(CLI::App& app, Action& action) {
  const auto [command, options] = add_command(
      app, action, "check", "Find mistakes in RayCluster, RayJob and RayService manifests", run_check);
  add_files(*command, options->files)->required();
  command->add_option("--ignore", options->ignored, "Rules to silence")->type_name("RULE")->delimiter(',');
  add_config(*command, options->config);
  add_output(*command, options->output);
}

void add_fit(CLI::App& app, Action& action) {
  const auto [command, options] = add_command(
      app, action, "fit", "Count how many Ray tasks of one shape run at once, and where", run_fit);
  add_files(*command, options->files)->required();
  command
      ->add_option("--needs", options->needs,
                   "One task's resources, such as GPU=1,CPU=4; CPU is 1 unless given")
      ->required();
  command->add_option("--count", options->count, "How many are submitted at once")
      ->check(CLI::Range(1, 100'000'000));
  command->add_option("--selector", options->selectors, "A Ray label selector: v, !v, in(a,b) or !in(a,b)")
      ->type_name("KEY=CONDITION");
  add_config(*command, options->config);
  add_output(*command, options->output);
}

void add_simulate(CLI::App& app, Action& action) {
  const auto [command, options] = add_command(
      app, action, "simulate", "Replay a workload under rayberth's and the stock policies", run_simulate);
  add_files(*command, options->files)
      ->description("Trace CSV files, or `kubectl get nodes,pods` dumps; default: a sample");
  CLI::Option* groups =
      command->add_flag("--groups", options->groups, "Place worker groups in racks, not single pods");
  command->add_option("--rack-key", options->rack_key, "The nodes' rack label; default: the narrowest level")
      ->needs(groups);
  CLI::Option* jobs = command
                          ->add_flag("--jobs", options->jobs,
                                     "Queue jobs, from a CSV file of arrival_s, duration_s, gpus and limit_s")
                          ->excludes(groups);
  command->add_option("--nodes", options->nodes, "How many nodes of 8 GPUs the jobs have")
      ->check(CLI::Range(1, 5000))
      ->capture_default_str()
      ->needs(jobs);
  command
      ->add_option("--rack-size", options->rack_size,
                   "Nodes in a rack; a gang that one can hold requires one")
      ->check(CLI::Range(1, 5000))
      ->needs(jobs);
  CLI::Option* ignore =
      command->add_flag("--ignore-limits", options->ignore_limits, "Hide the jobs' limits from rayberth")
          ->needs(jobs);
  command
      ->add_flag("--understate", options->understate,
                 "Also show what a tenant gains by declaring a hundredth of the truth")
      ->needs(jobs)
      ->excludes(ignore);
  command
      ->add_flag("--flood", options->flood, "Add a tenant that submits a week of the whole cluster at once")
      ->needs(jobs);
  command
      ->add_option("--cheat", options->cheat,
                   "Also show what this tenant gains by new names, short jobs first, or splitting")
      ->type_name("TENANT")
      ->needs(jobs);
  options->policies.assign(kPolicyNames.begin(), kPolicyNames.end());
  command->add_option("--policy", options->policies, "Policies to compare")
      ->delimiter(',')
      ->excludes(jobs)
      ->check(CLI::IsMember(Strings(options->policies)));
  command->add_option("--seed", options->seed, "The first seed")
      ->check(CLI::NonNegativeNumber)
      ->capture_default_str();
  command->add_option("--seeds", options->seeds, "How many seeds to run")
      ->check(CLI::Range(1, 1000))
      ->excludes(jobs)
      ->capture_default_str();
  add_file(*command, "--svg", options->svg, "Also write a chart there");
  add_config(*command, options->config);
  add_output(*command, options->output);
}

Result<int> run(int argc, char** argv) {
  CLI::App app("Node labels and GPU placement for Ray on Kubernetes", "rayberth");
  app.set_version_flag("--version", "rayberth " RAYBERTH_VERSION);
  app.require_subcommand(0, 1);
  Action action;
  add_webhook(app, action);
  add_extender(app, action);
  add_mutate(app, action);
  add_check(app, action);
  add_fit(app, action);
  add_status(app, action);
  add_explain(app, action);
  add_simulate(app, action);
  add_ungate(app, action);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return fail("{}; see --help", error.what());
  }
  if (!action) return fail("name a command\n\n{}", app.help());
  auto status = action();
  if (std::fflush(stdout) != 0) return fail("cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace rayberth

int main(int argc, char** argv) {
  try {
    const auto status = rayberth::run(argc, argv);
    if (status) return *status;
    std::cerr << "rayberth: " << status.error().message << '\n';
  } catch (const std::exception& error) {
    std::cerr << "rayberth: " << error.what() << '\n';
  }
  return rayberth::kBadInput;
}
