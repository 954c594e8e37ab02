#include "kube/client/exec_plugin.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

std::string kubeconfig(std::string_view cluster, std::string_view user) {
  return fmt::format(
      "current-context: x\ncontexts: [{{name: x, context: {{cluster: c, user: u, namespace: team}}}}]\n"
      "clusters: [{{name: c, cluster: {}}}]\nusers: [{{name: u, user: {}}}]\n",
      cluster, user);
}

TEST(Kubeconfig, ReadsTheServerAndPathsRelativeToItself) {
  const TempDir dir;
  dir.write("token", "secret\n");
  const auto access = must(read_kubeconfig(
      {dir.write("config", kubeconfig("{server: 'https://[::1]:6443/k8s/c-1/', tls-server-name: api}",
                                      "{tokenFile: token}"))}));
  EXPECT_EQ(access.authority(), "[::1]:6443");
  EXPECT_EQ(access.path_prefix, "/k8s/c-1");
  EXPECT_EQ(access.server_name, "api");
  EXPECT_EQ(access.token_file, dir.path("token"));
  EXPECT_EQ(access.default_namespace, "team");
}

TEST(Kubeconfig, TheFirstFileToDefineANameWins) {
  const TempDir dir;
  const auto access =
      must(read_kubeconfig({dir.write("a", "users: [{name: u, user: {token: first}}]"),
                            dir.write("b", kubeconfig("{server: 'https://127.0.0.1'}", "{token: second}"))}));
  EXPECT_EQ(access.token, "first");
  EXPECT_EQ(access.port, "443");
}

TEST(Kubeconfig, AMistakeIsNamedWithItsLine) {
  const TempDir dir;
  const std::string server = "{server: 'https://127.0.0.1'}";
  const std::vector<std::pair<std::string, std::string>> cases = {
      {kubeconfig("{server: 'ftp://x'}", "{}"),
       "config:3: clusters[0].cluster.server: \"ftp://x\" is not a URL"},
      {kubeconfig("{server: x, proxy-url: 'socks4://u:secret@p'}", "{}"),
       "cluster.proxy-url: this is not a URL"},
      {kubeconfig("{server: x, proxy-url: 'p:3128'}", "{}"), "cluster.proxy-url: this is not a URL"},
      {kubeconfig("{server: x, proxy-url: 'http://u:%z@p'}", "{}"), "cluster.proxy-url: this is not a URL"},
      {kubeconfig("{server: x, certificate-authority-data: '!'}", "{}"), "not base64"},
      {kubeconfig(server, "{auth-provider: {name: gcp}}"),
       "config:4: users[0].user.auth-provider: not supported"},
      {kubeconfig(server, "{client-key: gone}"), "gone: No such file"},
      {"current-context: other", "no context named \"other\""},
      {"", "current-context is not set"},
  };
  for (const auto& [text, message] : cases)
    EXPECT_THAT(error_of(read_kubeconfig({dir.write("config", text)})), HasSubstr(message));
}

TEST(Kubeconfig, APluginThatAsksIsToldHowTheServerIsReached) {
  const TempDir dir;
  const std::string cluster = "{server: 'https://a', tls-server-name: b, proxy-url: 'http://c'}";
  const auto access = must(read_kubeconfig({dir.write(
      "config", kubeconfig(cluster, "{exec: {apiVersion: v1, command: x, provideClusterInfo: true}}"))}));
  EXPECT_EQ(access.exec.cluster, merged(yaml(cluster), yaml("certificate-authority-data: ''")));
}

// `variables` is `NAME=value NAME=value`. Nothing here connects.
std::string proxy_for(const std::string& server, const std::string& variables) {
  const auto clear = [] {
    for (const char* name : {"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY"}) {
      unsetenv(name);
      unsetenv(lower(name).c_str());
    }
  };
  clear();
  for (const std::string& variable : split(variables, ' '))
    setenv(split(variable, '=')[0].c_str(), split(variable, '=')[1].c_str(), 1);
  const TempDir dir;
  const auto access = read_kubeconfig({dir.write("config", kubeconfig("{server: '" + server + "'}", "{}"))});
  clear();
  if (!access) return access.error().message;
  return access->proxy ? access->proxy->scheme + ' ' + host_and_port(access->proxy->host, access->proxy->port)
                       : "";
}

TEST(Kubeconfig, TheEnvironmentNamesAProxyByGosRules) {
  EXPECT_EQ(proxy_for("https://a", "HTTPS_PROXY=p:3128 https_proxy=q HTTP_PROXY=r"), "http p:3128");
  EXPECT_EQ(proxy_for("https://a", "HTTPS_PROXY= https_proxy=socks5h://u:p@[fd00::1]/"),
            "socks5 [fd00::1]:1080");
  EXPECT_EQ(proxy_for("http://a", "HTTPS_PROXY=p http_proxy=https://r"), "https r:443");
  EXPECT_EQ(proxy_for("https://a", "HTTP_PROXY=r"), "");
  EXPECT_THAT(proxy_for("https://a", "HTTPS_PROXY=ftp://u:secret@p"),
              AllOf(HasSubstr("HTTPS_PROXY is not a URL"), Not(HasSubstr("secret"))));
  const std::vector<std::tuple<std::string, std::string, bool>> direct = {
      {"localhost", "", true},
      {"127.8.0.1", "", true},
      {"[::1]:6443", "", true},
      {"a.test", "x,*", true},
      {"A.Test", ",a.TEST", true},
      {"b.a.test", "a.test", true},
      {"ba.test", "a.test", false},
      {"a.test", ".a.test", false},
      {"a.test", "*.a.test", false},
      {"b.a.test", "*.a.test", true},
      {"a.test", "a.test:443", true},
      {"a.test:6443", "a.test:443", false},
      {"10.96.0.1", "10.96.0.0/12", true},
      {"10.112.0.1", "10.96.0.0/12", false},
      {"10.96.0.1", "10.96.0.0/33,0.1,:443", false},
      {"10.96.0.1", "10.96.0.1:443", true},
      {"[fd00::1]", "fd00::/8", true},
      {"[fd00::1]", "fd00:0::1", true},
      {"[fd00::1]", "[fd00::1]:444,0.0.0.0/0", false},
  };
  for (const auto& [server, list, expected] : direct)
    EXPECT_EQ(proxy_for("https://" + server, "HTTPS_PROXY=p no_proxy=" + list).empty(), expected)
        << server << ' ' << list;
}

TEST(ExecPlugin, GetsItsArgumentsAsTextAndItsEnvironment) {
  const ExecPlugin plugin{
      .command = "sh",
      .args =
          {"-c",
           R"(case $KUBERNETES_EXEC_INFO in *ExecCredential*) printf '{"status":{"token":"%s"}}' "$A$0";; esac)",
           "$(id)"},
      .env = {{"A", "a-"}}};
  EXPECT_EQ(must(run_exec_plugin(plugin)).token, "a-$(id)");
}

TEST(ExecPlugin, AFailureNamesThePluginAndTheCause) {
  EXPECT_THAT(error_of(run_exec_plugin({.command = "no-such-plugin", .install_hint = "Install it."})),
              AllOf(HasSubstr("no-such-plugin: No such file"), HasSubstr("Install it.")));
  EXPECT_THAT(error_of(run_exec_plugin({.command = "sh", .args = {"-c", "exit 3"}})), HasSubstr("status 3"));
  EXPECT_THAT(error_of(run_exec_plugin({.command = "sh", .args = {"-c", "kill -9 $$"}})),
              HasSubstr("killed by signal 9"));
  EXPECT_THAT(error_of(run_exec_plugin({.command = "echo", .args = {"hello"}})), HasSubstr("invalid JSON"));
  EXPECT_THAT(error_of(run_exec_plugin({.command = "yes"})), HasSubstr("more than 1 MiB"));
}

}  // namespace
}  // namespace rayberth
