#include "labels/drain_handler.h"

namespace rayberth {
namespace {

// usage: PORT LINE... The kubelet would call the pod's address, which is that of its host name.
constexpr const char* kHttpGet =
    R"(exec 3<>"/dev/tcp/localhost/$1" || exec 3<>"/dev/tcp/$HOSTNAME/$1" || exit; )"
    R"(printf '%s\r\n' "${@:2}" '' >&3 && cat <&3)";
// The handler is also kept in a variable, and one that is too long would stop the container from starting.
constexpr size_t kLongestHttpGet = 8192;

bool is_control(char c) {
  return static_cast<unsigned char>(c) < ' ' || c == '\x7f';
}

std::optional<int64_t> port_number(const Json& port, const Json& container) {
  if (const auto number = parse_integer(port.scalar())) return number;
  for (const Json& named : container["ports"].items()) {
    if (named["name"].str() == port.scalar()) return named["containerPort"].integer();
  }
  return std::nullopt;
}

std::string request_target(std::string_view path) {
  std::string target = path.starts_with('/') ? "" : "/";
  for (const char c : path.substr(0, path.find('#'))) {
    const auto byte = static_cast<unsigned char>(c);
    target += byte > ' ' && byte < 0x7f ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return target;
}

Result<Strings> command_of_http_get(const Json& get, const Json& container) {
  if (get["scheme"].str() == "HTTPS") return fail("its httpGet uses HTTPS");
  // The kubelet calls from the node, where a name and a network policy mean something else.
  if (!get["host"].str().empty()) return fail("its httpGet names a host");
  if (to_json(get).size() > kLongestHttpGet) return fail("its httpGet has over {} bytes", kLongestHttpGet);
  const int64_t port = port_number(get["port"], container).value_or(0);
  if (port < 1 || port > 65'535) return fail("the container has no port {}", quote(get["port"].scalar()));

  Strings command = {"/bin/bash",
                     "-pc",
                     kHttpGet,
                     "http-get",
                     std::to_string(port),
                     fmt::format("GET {} HTTP/1.1", request_target(get["path"].str())),
                     "Connection: close"};
  bool has_host = false;
  for (const Json& header : get["httpHeaders"].items()) {
    command.push_back(fmt::format("{}: {}", header["name"].str(), header["value"].str()));
    if (std::ranges::any_of(command.back(), is_control)) return fail("a header has a control character");
    has_host = has_host || lower(header["name"].str()) == "host";
  }
  if (!has_host) command.push_back(fmt::format("Host: localhost:{}", port));
  return command;
}

}  // namespace

std::chrono::seconds drain_time(const Directives& directives, bool is_worker,
                                std::chrono::seconds for_workers) {
  return directives.drain.value_or(is_worker ? for_workers : std::chrono::seconds(0));
}

Result<Strings> command_of_handler(const Json& handler, const Json& container) {
  Strings actions;
  for (const auto& [key, value] : handler.members()) {
    if (!value.is_null()) actions.push_back(key);
  }
  if (actions.empty()) return Strings();
  if (actions.size() > 1) return fail("it has more than one action");
  const Json& action = handler[actions[0]];
  if (actions[0] == "exec") {
    if (action["command"].items().empty()) return fail("its command is empty");
    return action["command"].strings();
  }
  if (actions[0] == "httpGet") return command_of_http_get(action, container);
  if (actions[0] == "sleep") return Strings{"sleep", std::to_string(action["seconds"].integer())};
  return fail("its action is {}", quote(actions[0]));
}

}  // namespace rayberth
