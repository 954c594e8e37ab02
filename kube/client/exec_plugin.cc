#include "kube/client/exec_plugin.h"

#include <boost/asio/io_context.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/readable_pipe.hpp>
#include <boost/optional.hpp>
#include <boost/type_traits.hpp>
// In 1.81 these need the two above, and environment.hpp leaves its .ipp out.
#include <boost/process/v2/environment.hpp>
#include <boost/process/v2/impl/environment.ipp>
#include <boost/process/v2/process.hpp>
#include <boost/process/v2/stdio.hpp>

#include "document/read.h"
#include "kube/api/timestamp.h"

namespace rayberth {
namespace {

namespace process = boost::process::v2;

constexpr size_t kMostOutput = size_t{1} << 20;

Strings environment_for(const ExecPlugin& plugin) {
  Json spec = Json::Object{{"interactive", false}};
  if (!plugin.cluster.is_null()) spec.edit("cluster") = plugin.cluster;
  StringMap values = plugin.env;
  values["KUBERNETES_EXEC_INFO"] =
      to_json(Json::Object{{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
  for (const auto& variable : process::environment::current())
    values.emplace(variable.key().string(), variable.value().string());
  Strings variables;
  for (const auto& [name, value] : values) variables.push_back(fmt::format("{}={}", name, value));
  return variables;
}

Result<std::string> output_of(const ExecPlugin& plugin) try {
  const std::filesystem::path program = plugin.command.contains('/')
                                            ? std::filesystem::path(plugin.command)
                                            : process::environment::find_executable(plugin.command);
  boost::asio::io_context io;
  boost::asio::readable_pipe pipe(io);
  // Its destructor kills it, if it still runs.
  process::process child(io, program, plugin.args, process::process_stdio{.in = nullptr, .out = pipe},
                         process::process_environment(environment_for(plugin)));
  std::string output;
  std::optional<int> status;
  boost::asio::async_read(pipe, boost::asio::dynamic_buffer(output, kMostOutput), [&](auto, size_t) {
    if (output.size() < kMostOutput) child.async_wait([&](auto, auto) { status = child.native_exit_code(); });
  });
  io.run_for(std::chrono::seconds(30));
  if (output.size() == kMostOutput) return fail("it printed more than 1 MiB");
  if (!status) return fail("it did not finish in 30 seconds");
  if (WIFSIGNALED(*status)) return fail("it was killed by signal {}", WTERMSIG(*status));
  if (*status != 0) return fail("it failed with status {}", WEXITSTATUS(*status));
  return output;
} catch (const boost::system::system_error& error) {
  return fail("{}. {}", error.code().message(), plugin.install_hint);
}

Credential decode_credential(const Json& reply) {
  const Json& status = reply.require("status");
  Credential credential{status["token"].str(),
                        {status["clientCertificateData"].str(), status["clientKeyData"].str()}};
  if (credential.token.empty() && credential.certificate.key.empty())
    status.reject("no token and no certificate");
  if (const Json& expiry = status["expirationTimestamp"]; !expiry.is_null()) {
    const auto time = parse_timestamp(expiry.str());
    if (!time) expiry.reject("not an RFC 3339 time");
    credential.refresh_at = *time - std::chrono::seconds(10);
  }
  return credential;
}

}  // namespace

Result<Credential> run_exec_plugin(const ExecPlugin& plugin) {
  const auto output = output_of(plugin);
  const auto reply = output ? parse_json(*output) : failure(output);
  auto credential = reply ? decode(*reply, decode_credential) : failure(reply);
  if (!credential) return fail("credential plugin {}: {}", plugin.command, credential.error().message);
  return credential;
}

}  // namespace rayberth
