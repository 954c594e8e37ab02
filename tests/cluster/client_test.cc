#include <set>

#include "kube/client/informer.h"
#include "tests/cluster/tunnel_proxy.h"
#include "tests/support/cluster_fixture.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

InformerOptions nodes_every(seconds period) {
  return {
      .resource = "nodes", .path = "/api/v1/nodes", .page_size = 2, .period = period, .grace = seconds(2)};
}

// A client that keeps the names of the nodes.
class Follower {
 public:
  explicit Follower(const ClusterAccess& access, InformerOptions options = nodes_every(seconds(3)))
      : client(io, access), watch(client, std::move(options), handlers()) {}
  explicit Follower(const std::string& kubeconfig) : Follower(must(read_kubeconfig({kubeconfig}))) {}

  Result<Json> get() { return run_task(io, client.get("/api/v1/namespaces/default")); }

  bool runs_until(const std::function<bool()>& condition) {
    if (!std::exchange(started_, true)) spawn(io, watch.run());
    return eventually([&] {
      io.run_for(std::chrono::milliseconds(60));
      return condition();
    });
  }
  bool comes_to_hold(const std::set<std::string>& expected) {
    return runs_until([&] { return watch.problem().empty() && names == expected; });
  }

  asio::io_context io;
  ApiClient client;
  Informer watch;
  std::set<std::string> names;

 private:
  Store handlers() {
    return {[this](const Json& node) { names.insert(name_of_object(node)); }, name_of_object,
            [this](const KeySink& take) { std::ranges::for_each(names, take); },
            [this](const std::string& name) { names.erase(name); }};
  }

  bool started_ = false;
};

class ClientTest : public ClusterFixture {
 protected:
  static void add_nodes(const Strings& names) {
    for (const std::string& name : names) plane().create(node_object(name, {}));
  }
  static std::string admin_token() { return must(read_kubeconfig({plane().file("kubeconfig")})).token; }

  // Applies `fault` to the first watch only.
  static FaultProxy::Plan first_watch(const Fault& fault) {
    return [fault, used = false](const std::string& request) mutable {
      return request.contains("watch=true") && !std::exchange(used, true) ? fault : Fault();
    };
  }

  // Whether the kubeconfig lets us in, which must be whether it lets kubectl in.
  bool admits(const std::string& kubeconfig) const {
    const Exited theirs = run({"kubectl", "--kubeconfig", kubeconfig, "--cache-dir", dir_.path(), "get",
                               "--raw", "/api/v1/namespaces/default"});
    const Result<Json> ours = Follower(kubeconfig).get();
    EXPECT_EQ(ours.has_value(), theirs.status == 0) << content_of(kubeconfig) << error_of(ours) << '\n'
                                                    << theirs.err;
    return ours.has_value();
  }

  TempDir dir_;
};

TEST_F(ClientTest, AuthenticatesWithATokenACertificateOrAPlugin) {
  const std::string credential = to_json(Json::Object{{"status", Json::Object{{"token", admin_token()}}}});
  const std::string plugin =
      fmt::format("exec: {{apiVersion: v1, command: cat, args: [{}]}}", dir_.write("reply", credential));
  for (const std::string& user :
       Strings{"{}", "{token: null, client-certificate: client.crt, client-key: client.key}",
               "{token: null, " + plugin + "}"}) {
    EXPECT_EQ(must(Follower(plane().kubeconfig(user)).get())["kind"].str(), "Namespace") << user;
  }
  EXPECT_THAT(error_of(Follower(plane().kubeconfig("token: wrong")).get()), HasSubstr("HTTP 401"));
}

TEST_F(ClientTest, CredentialsAndNamesCountAsTheyDoForKubectl) {
  const std::string plugin =
      fmt::format("exec: {{apiVersion: client.authentication.k8s.io/v1beta1, command: touch, args: [{}]}}",
                  dir_.path("ran"));
  const std::string file = "tokenFile: " + dir_.write("token", admin_token());
  const std::string by_name = fmt::format("server: 'https://localhost:{}'", plane().port());
  const std::vector<std::tuple<std::string, std::string, bool>> cases = {
      {plugin, "", true},
      {"token: wrong, " + plugin, "", false},
      {fmt::format("token: null, {}, {}", file, plugin), "", true},
      {"token: null, client-certificate: client.crt, client-key: client.key, " + plugin, "", true},
      {"token: wrong, " + file, "", true},
      {"", by_name, false},
      {"", by_name + ", tls-server-name: 127.0.0.1", true},
      {"", "tls-server-name: server", false},  // That is only its common name.
      {"", "tls-server-name: other, certificate-authority: null, insecure-skip-tls-verify: true", true},
  };
  for (const auto& [user, cluster, admitted] : cases)
    EXPECT_EQ(admits(plane().kubeconfig('{' + user + '}', '{' + cluster + '}')), admitted) << user << cluster;
  EXPECT_THAT(files_in(dir_.path()), Not(Contains(dir_.path("ran"))));
}

TEST_F(ClientTest, GoesThroughEachKindOfProxyAsKubectlDoes) {
  for (const char* scheme : {"http", "https", "socks5"}) {
    TunnelProxy proxy(plane(), scheme);
    const auto through = [](const std::string& url) { return plane().kubeconfig("{}", "proxy-url: " + url); };
    EXPECT_TRUE(admits(through(proxy.url())));
    EXPECT_FALSE(admits(through(proxy.url("ann:secret@"))));
    EXPECT_THAT(error_of(Follower(through(proxy.url("ann:secret@"))).get()),
                AllOf(HasSubstr("the proxy 127.0.0.1:"), HasSubstr("refuses"), Not(HasSubstr("secret"))));
    EXPECT_FALSE(Follower(through(proxy.url(""))).get());
    EXPECT_EQ(proxy.take_target(), fmt::format("127.0.0.1:{}", plane().port()));

    // The variable is not for loopback, so this server has a name that only the proxy knows.
    setenv("HTTPS_PROXY", proxy.url().c_str(), 1);
    setenv("NO_PROXY", "other.invalid", 1);
    const std::string named =
        plane().kubeconfig("{}", "{server: 'https://api.invalid', tls-server-name: 127.0.0.1}");
    EXPECT_TRUE(admits(named));
    Follower follower(named);
    unsetenv("HTTPS_PROXY");
    unsetenv("NO_PROXY");
    ASSERT_TRUE(follower.comes_to_hold({}));
    add_nodes({"a"});
    EXPECT_TRUE(follower.comes_to_hold({"a"}));
    plane().remove("/api/v1/nodes/a");
    EXPECT_EQ(proxy.take_target(), "api.invalid:443");
  }
}

TEST_F(ClientTest, WithoutTlsTheProxyIsSentTheRequestItself) {
  TunnelProxy proxy(plane(), "http");
  EXPECT_TRUE(admits(plane().kubeconfig(
      "{}", fmt::format("{{server: 'http://api.invalid:81', proxy-url: '{}'}}", proxy.url()))));
  EXPECT_EQ(proxy.take_target(), "http://api.invalid:81/api/v1/namespaces/default");
}

TEST_F(ClientTest, APluginRunsAgainOnlyWhenItsTokenHasExpired) {
  for (const auto& [expiry, runs] :
       {std::pair{"2999-01-01T00:00:00Z", "x"}, {"2001-01-01T00:00:00Z", "xx"}}) {
    dir_.write("runs", "");
    dir_.write("reply", fmt::format(R"({{"status": {{"token": "{}", "expirationTimestamp": "{}"}}}})",
                                    admin_token(), expiry));
    Follower follower(
        plane().kubeconfig(fmt::format("{{token: null, exec: {{apiVersion: v1, command: sh, args: [-c, 'cd "
                                       "$0; printf x >>runs; cat reply', {}]}}}}",
                                       dir_.path())));
    must(follower.get());
    must(follower.get());
    EXPECT_EQ(content_of(dir_.path("runs")), runs);
  }
}

TEST_F(ClientTest, InAPodItFollowsARotatedToken) {
  dir_.write("ca.crt", content_of(plane().file("ca.crt")));
  dir_.write("namespace", "team\n");
  dir_.write("token", "expired");
  setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1", 1);
  setenv("KUBERNETES_SERVICE_PORT", std::to_string(plane().port()).c_str(), 1);
  Follower follower(must(read_service_account(dir_.path())));
  unsetenv("KUBERNETES_SERVICE_HOST");
  EXPECT_EQ(follower.client.access().default_namespace, "team");
  EXPECT_THAT(error_of(follower.get()), HasSubstr("HTTP 401"));
  dir_.write("token", admin_token() + "\n");
  EXPECT_TRUE(follower.get());
}

TEST_F(ClientTest, TheServersCertificateIsVerified) {
  output_of({source_path("scripts/control-plane"), "init", dir_.path()});
  EXPECT_THAT(
      error_of(Follower(plane().kubeconfig("{}", "certificate-authority: " + dir_.path("ca.crt"))).get()),
      HasSubstr("not trusted"));
  EXPECT_THAT(error_of(Follower(plane().kubeconfig("{}", "certificate-authority: null")).get()),
              HasSubstr("not trusted"));
  EXPECT_THAT(error_of(Follower(plane().kubeconfig("{}", "tls-server-name: other")).get()),
              HasSubstr("hostname mismatch"));
}

TEST_F(ClientTest, ARequestsDeadlineDoesNotOutliveIt) {
  Follower follower(plane().file("kubeconfig"));
  ASSERT_TRUE(eventually(
      [&] { return run_task(follower.io, follower.client.get("/version", seconds(1))).has_value(); }));
  follower.io.run_for(std::chrono::milliseconds(1500));
  EXPECT_TRUE(follower.get());
}

TEST_F(ClientTest, ListsInPagesAndThenFollowsChanges) {
  add_nodes({"a", "b", "c", "d", "e"});
  FaultProxy proxy(plane());
  proxy.set_plan([](const std::string&) { return Fault{.piece = 7}; });
  Follower follower(plane().kubeconfig_through(proxy.port()));
  ASSERT_TRUE(follower.comes_to_hold({"a", "b", "c", "d", "e"}));
  EXPECT_THAT(proxy.requests(), Contains(HasSubstr("limit=2")).Times(3));
  plane().remove("/api/v1/nodes/b");
  add_nodes({"f"});
  EXPECT_TRUE(follower.comes_to_hold({"a", "c", "d", "e", "f"}));
  EXPECT_EQ(follower.watch.lists(), 1);
}

TEST_F(ClientTest, AnEventDoesNotWaitForTheNextOne) {
  Follower follower(must(read_kubeconfig({plane().file("kubeconfig")})), nodes_every(std::chrono::hours(1)));
  ASSERT_TRUE(follower.comes_to_hold({}));
  add_nodes({"a"});
  EXPECT_TRUE(follower.comes_to_hold({"a"}));
}

TEST_F(ClientTest, ABookmarkMovesThePosition) {
  FaultProxy proxy(plane());
  proxy.set_plan(first_watch(
      {.reply = canned_reply(200, R"({"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"987654"}}})"
                                  "\n")}));
  Follower follower(plane().kubeconfig_through(proxy.port()));
  EXPECT_TRUE(
      follower.runs_until([&] { return join(proxy.requests(), "\n").contains("resourceVersion=987654"); }));
  EXPECT_THAT(follower.names, IsEmpty());
  // That version lies in the future, as after etcd is restored from a backup.
  add_nodes({"a"});
  EXPECT_TRUE(follower.comes_to_hold({"a"}));
}

TEST_F(ClientTest, ExpiredHistoryBringsANewList) {
  for (const std::string& reply :
       {canned_reply(410), canned_reply(200, R"({"type":"ERROR","object":{"code":410}})"
                                             "\n")}) {
    FaultProxy proxy(plane());
    proxy.set_plan(first_watch({.reply = reply}));
    Follower follower(plane().kubeconfig_through(proxy.port()));
    EXPECT_TRUE(follower.runs_until([&] { return follower.watch.lists() == 2; }));
  }
}

TEST_F(ClientTest, ASilentConnectionIsReplaced) {
  FaultProxy proxy(plane());
  proxy.set_plan(first_watch(
      {.reply = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", .ending = Fault::Ending::kStall}));
  Follower follower(plane().kubeconfig_through(proxy.port()));
  ASSERT_TRUE(follower.comes_to_hold({}));
  add_nodes({"a"});
  EXPECT_TRUE(follower.comes_to_hold({"a"}));
  EXPECT_EQ(follower.watch.failures(), 1);
}

TEST_F(ClientTest, RetryAfterIsHonoured) {
  std::vector<Clock::time_point> times;
  {
    FaultProxy proxy(plane());
    proxy.set_plan([&](const std::string&) {
      times.push_back(Clock::now());
      return times.size() == 1 ? Fault{.reply = canned_reply(429, "{}", "Retry-After: 2")} : Fault();
    });
    ASSERT_TRUE(Follower(plane().kubeconfig_through(proxy.port())).comes_to_hold({}));
  }
  EXPECT_GE(times[1] - times[0], seconds(2));
}

TEST_F(ClientTest, AnOptionalResourceWithNoDefinitionIsEmpty) {
  Follower follower(must(read_kubeconfig({plane().file("kubeconfig")})),
                    {.resource = "things", .path = "/apis/example.com/v1/things", .optional = true});
  EXPECT_TRUE(follower.comes_to_hold({}));
  EXPECT_EQ(follower.watch.failures(), 0);
}

TEST_F(ClientTest, ARequestThatWaitsForAConnectionTimesOut) {
  FaultProxy proxy(plane());
  proxy.set_plan([](const std::string&) { return Fault{.reply = "HTTP", .ending = Fault::Ending::kStall}; });
  Follower follower(plane().kubeconfig_through(proxy.port()));
  const auto hang = [](ApiClient& client) -> Task<> {
    std::ignore = co_await client.get("/stalled", seconds(600));
  };
  for (int i = 0; i < 16; ++i) spawn(follower.io, hang(follower.client));
  EXPECT_THAT(error_of(run_task(follower.io, follower.client.get("/last", seconds(1)))),
              HasSubstr("timed out behind 16 other requests"));
}

}  // namespace
}  // namespace rayberth
