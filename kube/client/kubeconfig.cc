#include "kube/client/kubeconfig.h"

#include <filesystem>

#include "document/read.h"
#include "runtime/base64.h"
#include "runtime/files.h"

namespace rayberth {
namespace {

namespace fs = std::filesystem;

struct File {
  std::string path;
  Json root;

  // Paths in a kubeconfig are relative to it.
  std::string resolve(const std::string& other) const {
    return other.empty() ? "" : (fs::absolute(path).parent_path() / other).string();
  }
};

void read_server(const Json& server, ClusterAccess& access) {
  const auto url = parse_url(server.str(), "https");
  if (!url || !url->scheme.starts_with("http"))
    server.reject(quote(server.str()) + " is not a URL such as https://host:6443");
  access.tls = url->scheme == "https";
  access.host = url->host;
  access.port = url->port;
  access.path_prefix = url->path;
  access.server_name = url->host;
}

// A message must not repeat a proxy's URL, which can hold a password.
Result<> choose_proxy(const std::string& given, ClusterAccess& access) {
  if (given.empty()) {
    const auto proxy = proxy_from_environment(access.tls, access.host, access.port);
    if (!proxy) return failure(proxy);
    access.proxy = *proxy;
  } else {
    access.proxy = parse_url(given, "");
    if (!access.proxy)
      return fail("this is not a URL such as http://proxy:3128, https://proxy or socks5://proxy");
  }
  if (access.proxy) access.proxy_name = access.proxy->host;
  return {};
}

std::string inline_data(const Json& value) {
  const auto bytes = from_base64(value.str());
  if (!bytes) value.reject("this is not base64");
  return *bytes;
}

std::string file_content(const File& file, const Json& path) {
  const auto content = read_file(file.resolve(path.str()));
  if (!content) path.reject(content.error().message);
  return *content;
}

void read_cluster(const File& file, const Json& cluster, ClusterAccess& access) {
  const Json& server = cluster.require("server");
  read_server(server, access);
  const std::string& proxy = cluster["proxy-url"].str();
  if (const auto chosen = choose_proxy(proxy, access); !chosen)
    (proxy.empty() ? server : cluster["proxy-url"]).reject(chosen.error().message);
  // kubectl has one set of TLS settings, for the server and its proxy alike.
  if (const std::string& name = cluster["tls-server-name"].str(); !name.empty())
    access.server_name = access.proxy_name = name;
  access.skip_verification = cluster["insecure-skip-tls-verify"].boolean();
  const bool is_inline = !cluster["certificate-authority-data"].str().empty();
  const Json& authority = cluster[is_inline ? "certificate-authority-data" : "certificate-authority"];
  if (!authority.str().empty()) {
    access.authorities = is_inline ? inline_data(authority) : file_content(file, authority);
    if (const auto parsed = parse_certificates(access.authorities); !parsed)
      authority.reject(parsed.error().message);
  }
  access.exec.cluster =
      Json::Object{{"server", server}, {"certificate-authority-data", to_base64(access.authorities)}};
  for (const char* key : {"tls-server-name", "insecure-skip-tls-verify", "proxy-url"}) {
    if (!cluster[key].is_null()) access.exec.cluster.edit(key) = cluster[key];
  }
  for (const Json& extension : cluster["extensions"].items()) {
    if (extension["name"].str() == "client.authentication.k8s.io/exec") {
      access.exec.cluster.edit("config") = extension["extension"];
    }
  }
}

void read_exec(const File& file, const Json& exec, ExecPlugin& plugin) {
  const std::string& command = exec.require("command").str();
  plugin.command = command.contains('/') ? file.resolve(command) : command;
  plugin.args = exec["args"].strings();
  plugin.api_version = exec.require("apiVersion").str();
  plugin.install_hint = exec["installHint"].str();
  for (const Json& variable : exec["env"].items())
    plugin.env[variable["name"].str()] = variable["value"].str();
  if (!exec["provideClusterInfo"].boolean()) plugin.cluster = Json();
}

void read_user(const File& file, const Json& user, ClusterAccess& access) {
  for (const char* key : {"auth-provider", "username", "as"}) {
    if (!user[key].is_null())
      user[key].reject("not supported; use a token, a client certificate or an exec plugin");
  }
  // Each is read once here, so that a missing file is an error at start-up.
  const auto existing = [&](const char* key) {
    if (!user[key].str().empty()) file_content(file, user[key]);
    return file.resolve(user[key].str());
  };
  access.token = trim(user["token"].str());
  access.token_file = existing("tokenFile");
  access.client_certificate = {inline_data(user["client-certificate-data"]),
                               inline_data(user["client-key-data"])};
  if (access.client_certificate.certificate.empty()) access.certificate_file = existing("client-certificate");
  if (access.client_certificate.key.empty()) access.key_file = existing("client-key");
  // As in kubectl, a plugin is the last resort, and is not run for a server without TLS.
  const bool has_certificate =
      (!access.client_certificate.certificate.empty() || !access.certificate_file.empty()) &&
      (!access.client_certificate.key.empty() || !access.key_file.empty());
  const bool needs_plugin =
      access.tls && access.token.empty() && access.token_file.empty() && !has_certificate;
  if (needs_plugin && !user["exec"].is_null()) read_exec(file, user["exec"], access.exec);
}

// Calls `read` on the first cluster, user or context of that name.
Result<> with_entry(const std::vector<File>& files, const std::string& kind, const std::string& name,
                    const std::function<void(const File&, const Json&)>& read) {
  for (const File& file : files) {
    const auto found = decode(file.root, [&](const Json& root) {
      const Json::Array& entries = root[kind + 's'].items();
      const auto entry = std::ranges::find(entries, name, [](const Json& e) { return e["name"].scalar(); });
      if (entry != entries.end()) read(file, (*entry)[kind]);
      return entry != entries.end();
    });
    if (!found) return failure_in(file.path, found.error());
    if (*found) return {};
  }
  return fail("{}: there is no {} named {}", files.front().path, kind, quote(name));
}

}  // namespace

std::string ClusterAccess::authority() const {
  return host_and_port(host, port);
}

Result<ClusterAccess> read_kubeconfig(const Strings& paths, std::string context) {
  std::vector<File> files;
  for (const std::string& path : paths) {
    const auto text = read_file(path);
    if (!text) return failure(text);
    auto root = parse_document(*text);
    if (!root) return failure_in(path, root.error());
    const auto current = decode(*root, [](const Json& config) { return config["current-context"].scalar(); });
    if (!current) return failure_in(path, current.error());
    if (context.empty()) context = *current;
    files.push_back({path, std::move(*root)});
  }
  if (context.empty()) return fail("{}: current-context is not set", join(paths, ":"));

  ClusterAccess access;
  std::string cluster;
  std::string user;
  auto read = with_entry(files, "context", context, [&](const File& /*file*/, const Json& entry) {
    cluster = entry.require("cluster").scalar();
    user = entry["user"].scalar();
    if (!entry["namespace"].str().empty()) access.default_namespace = entry["namespace"].str();
  });
  if (read) {
    read = with_entry(files, "cluster", cluster,
                      [&](const File& f, const Json& entry) { read_cluster(f, entry, access); });
  }
  if (read && !user.empty()) {
    read = with_entry(files, "user", user,
                      [&](const File& f, const Json& entry) { read_user(f, entry, access); });
  }
  if (!read) return failure(read);
  return access;
}

Result<ClusterAccess> read_service_account(const std::string& directory) {
  ClusterAccess access{.host = environment("KUBERNETES_SERVICE_HOST"),
                       .port = environment("KUBERNETES_SERVICE_PORT")};
  access.server_name = access.host;
  if (const auto chosen = choose_proxy("", access); !chosen) return failure(chosen);
  access.token_file = directory + "/token";
  const auto authorities = read_file(directory + "/ca.crt");
  if (!authorities) return fail("{}; is the service account's token mounted?", authorities.error().message);
  access.authorities = *authorities;
  access.default_namespace = trim(read_file(directory + "/namespace").value_or("default"));
  return access;
}

Result<ClusterAccess> find_cluster(const std::string& kubeconfig, const std::string& context) {
  if (!kubeconfig.empty()) return read_kubeconfig({kubeconfig}, context);
  std::error_code ignored;
  if (Strings paths = split(environment("KUBECONFIG"), ':'); !paths.empty()) {
    std::erase_if(paths, [&](const std::string& path) { return !fs::exists(path, ignored); });
    if (paths.empty())
      return fail("KUBECONFIG is {}, which names no existing file", environment("KUBECONFIG"));
    return read_kubeconfig(paths, context);
  }
  if (!environment("KUBERNETES_SERVICE_HOST").empty()) {
    return read_service_account("/var/run/secrets/kubernetes.io/serviceaccount");
  }
  const std::string home = environment("HOME") + "/.kube/config";
  if (fs::exists(home, ignored)) return read_kubeconfig({home}, context);
  return fail("found no cluster: pass --kubeconfig, set KUBECONFIG, or run in a pod");
}

}  // namespace rayberth
