// `status` and `explain` beside the real kube-scheduler, and the live page.

#include "kube/api/scheduling.h"
#include "tests/cluster/browser.h"
#include "tests/cluster/rack_fixture.h"

namespace rayberth {
namespace {

constexpr const char* kEagerInRacks = "{topology: {levels: [block, rack]}, queue: {reserveAfterSeconds: 1}}";

class StatusTest : public RackFixture {
 protected:
  void SetUp() override {
    RackFixture::SetUp();
    plane().try_create(yaml("{apiVersion: v1, kind: Namespace, metadata: {name: rayberth}}"));
    Json config =
        yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: rayberth-config, namespace: rayberth}}");
    config.edit("data").edit("config.yaml") = kEagerInRacks;
    plane().try_create(config);
  }

  static Strings command(Strings arguments, const std::string& kubeconfig = "") {
    arguments.insert(arguments.begin(), rayberth_binary());
    arguments.insert(arguments.end(),
                     {"--kubeconfig", kubeconfig.empty() ? plane().file("kubeconfig") : kubeconfig});
    return arguments;
  }
  static Json status() { return must(parse_json(output_of(command({"status", "-o", "json"})))); }
  static Json explain(const std::string& target) {
    return must(parse_json(run(command({"explain", target, "-o", "json"})).out));
  }
  static void occupy(const std::string& node, int gpus, const std::string& limit) {
    plane().create(
        gpu_pod("on-" + node, gpus, "max-runtime=" + limit, fmt::format("spec: {{nodeName: {}}}", node)));
  }
  static void add_gang(const std::string& name, const std::string& limit) {
    launch(whole_cluster(name, "gang=true;max-runtime=" + limit,
                         Json::Array(1, worker_group("g", 2, 8, kOneRack))));
  }
  static Strings with_gpus(Strings nodes) {
    std::erase(nodes, "cpu");
    std::ranges::sort(nodes);
    return nodes;
  }

  // With the extender stopped, `change` makes room. Returns the jobs that status then says will start.
  Strings start_as_foretold(const std::function<void()>& change) {
    extender_->kill();
    change();
    const Json report = status();
    extender_->start();
    Strings started;
    for (const Json& job : report["queue"].items()) {
      if (job["state"].str() != "starting") continue;
      const std::string& name = started.emplace_back(job["cluster"].str());
      EXPECT_TRUE(comes_to_bind(name + '-', 3)) << name;
      std::set<std::string> nodes;
      for (const auto& [pod, node] : bound_pods(plane(), name + '-')) nodes.insert(node);
      EXPECT_THAT(nodes, testing::ElementsAreArray(job["nodes"].strings())) << name;
    }
    EXPECT_TRUE(comes_to_be("rayberth_queue_length",
                            static_cast<double>(report["queue"].items().size() - started.size())));
    return started;
  }

  // Returns the port.
  int serve() {
    const int port = free_port();
    server_.emplace(command({"status", "--serve", fmt::format("127.0.0.1:{}", port)}));
    EXPECT_TRUE(eventually([&] { return server_->out().contains("Serving"); })) << server_->err();
    return port;
  }

  std::optional<Process> server_;
};

TEST_F(StatusTest, WhatItShowsReservedIsKeptAndWhatItSaysStartsNextDoes) {
  //  r0: full for 5h, full for 6h    r1: full for 2h, empty    r2: half for 3h, full for 9h
  add_racks(3, 2);
  for (const auto& [node, gpus, limit] : {std::tuple("r0-0", 8, "5h"),
                                          {"r0-1", 8, "6h"},
                                          {"r1-0", 8, "2h"},
                                          {"r2-0", 4, "3h"},
                                          {"r2-1", 8, "9h"}})
    occupy(node, gpus, limit);
  start_both(kEagerInRacks);
  add_gang("short", "10m");
  add_gang("middle", "4h");
  add_gang("long", "300h");
  ASSERT_TRUE(comes_to_be(R"(rayberth_domain_gpus_reserved{domain="b/r1")", 8));
  ASSERT_TRUE(comes_to_be("rayberth_queue_length", 3));

  const Json report = status();
  EXPECT_EQ(report["configuration"].str(), "ConfigMap rayberth/rayberth-config");
  const Json& first = report["queue"].at(0);
  EXPECT_EQ(first["cluster"].str(), "short");
  EXPECT_THAT(with_gpus(first["nodes"].strings()), ElementsAre("r1-0", "r1-1"));
  EXPECT_EQ(first["blockedBy"].at(0)["job"].str(), "pod/on-r1-0");
  EXPECT_EQ(decode_time(first["startsBy"]),
            decode_time(first["blockedBy"].at(0)["endsBy"]) + std::chrono::minutes(5));
  for (const Json& domain : report["domains"].items()) {
    const std::string labels = fmt::format("{{domain=\"{}\"", domain["path"].str());
    EXPECT_EQ(metric("rayberth_domain_gpus_free" + labels), domain["freeGpus"].number()) << labels;
    EXPECT_EQ(metric("rayberth_domain_gpus_reserved" + labels), domain["reservedGpus"].number()) << labels;
  }
  EXPECT_EQ(metric(R"(rayberth_largest_gang_gpus{model="unknown",within="node")"), 4);
  EXPECT_EQ(metric(R"(rayberth_largest_gang_gpus{model="unknown",within="rack")"), 0);

  // The extender keeps a pod off the idle GPUs that are shown as reserved, and off no others.
  plane().create(gpu_pod("kept-off", 8));
  EXPECT_TRUE(comes_to_wait("kept-off", "reserved for a job that is waiting"));
  EXPECT_EQ(explain("kept-off")["reason"].str(), "kept_for_gang");
  EXPECT_EQ(node_for(gpu_pod("beside", 4)), "r2-0");
  EXPECT_EQ(explain("raycluster/long")["position"].integer(), 4);
  plane().remove_pod("kept-off");
  plane().remove_pod("beside");

  EXPECT_THAT(start_as_foretold([] { plane().remove_pod("on-r0-0"); }), IsEmpty());
  EXPECT_THAT(start_as_foretold([] { plane().remove_pod("on-r0-1"); }), ElementsAre("short"));
  EXPECT_THAT(start_as_foretold([] {
                finish("short");
                plane().remove_pod("on-r1-0");
              }),
              ElementsAre("middle", "long"));
}

TEST_F(StatusTest, AUserOfOneNamespaceGetsThatAndIsToldWhatIsMissing) {
  add_racks(1, 1);
  for (const Strings& arguments :
       {Strings{"create", "serviceaccount", "tenant"},
        {"create", "role", "tenant", "--verb=get,list,watch", "--resource=pods,events,rayclusters.ray.io"},
        {"create", "rolebinding", "tenant", "--role=tenant", "--serviceaccount=default:tenant"}})
    ASSERT_EQ(plane().kubectl(arguments).err, "");
  const std::string tenant = plane().kubeconfig_of("tenant", "default");
  start_both(kEagerInRacks);
  add_gang("train", "1h");
  ASSERT_TRUE(plane().has_event("train-g-worker-0", "GroupWaiting"));
  EXPECT_THAT(run(command({"status"}, tenant)),
              testing::FieldsAre(
                  0,
                  AllOf(HasSubstr("1 job waits in namespace default"), HasSubstr("raycluster/train"),
                        HasSubstr("would not fit even on empty nodes"), HasSubstr("You may not list nodes"),
                        HasSubstr("You may list pods only in namespace default"),
                        HasSubstr("you may not read the ConfigMap"), Not(HasSubstr("resourceslices"))),
                  ""));
  const std::string address = fmt::format("127.0.0.1:{}", free_port());
  Process server(command({"status", "--serve", address}, tenant));
  ASSERT_TRUE(eventually([&] { return server.out().contains("Serving"); }));
  Browser browser;
  browser.open("http://" + address);
  EXPECT_TRUE(browser.comes_to_show("#queue", "train") &&
              browser.comes_to_show("#notices", "only in namespace default"));
  EXPECT_THAT(browser.text("#map"), HasSubstr("not known"));
  EXPECT_THAT(run(command({"explain", "raycluster/train"}, tenant)),
              testing::FieldsAre(1, HasSubstr("its scheduler last said"), ""));
  EXPECT_THAT(run(command({"status", "-n", "rayberth"}, tenant)),
              testing::FieldsAre(2, "", HasSubstr("may not list pods, even in namespace \"rayberth\"")));
}

TEST_F(StatusTest, WatchPrintsEachChange) {
  add_racks(1, 1);
  Process watcher(command({"status", "--watch"}));
  EXPECT_TRUE(eventually([&] { return watcher.out().contains("8 of 8 GPUs are idle"); })) << watcher.err();
  occupy("r0-0", 3, "1h");
  EXPECT_TRUE(eventually([&] { return watcher.out().contains("5 of 8 GPUs are idle"); }));
  plane().patch("/api/v1/nodes/r0-0", yaml("metadata: {annotations: {rayberth.io/maintenance-at: soon}}"));
  EXPECT_TRUE(eventually([&] { return watcher.out().contains("has no maintenance planned"); }));
  watcher.signal(SIGINT);
  EXPECT_EQ(watcher.wait(), 0);
}

TEST_F(StatusTest, ThePageIsLiveAndSaysWhenItCannotBe) {
  plane().remove("/api/v1/nodes/cpu");
  const int port = serve();
  EXPECT_EQ(ask_as("localhost", port, "GET", "/status.json").status, 200);
  EXPECT_EQ(ask_as("example.com", port, "GET", "/status.json").status, 403);
  EXPECT_EQ(ask_as("127.0.0.1", port, "POST", "/").status, 405);
  Browser browser;
  browser.open(fmt::format("http://127.0.0.1:{}/", port));
  EXPECT_TRUE(browser.comes_to_show("h1", "The cluster is empty"));

  add_racks(1, 2);
  occupy("r0-0", 8, "1h");
  plane().create(gpu_pod("large", 8, "", "spec: {nodeSelector: {kubernetes.io/hostname: r0-0}}"));
  EXPECT_TRUE(browser.comes_to_show("h1", "8 of 16 GPUs are idle. 1 job waits."));
  EXPECT_THAT(browser.text("#detail"), AllOf(HasSubstr("Starts by"), HasSubstr("on-r0-0")));
  browser.click("[data-node=r0-1]");
  plane().remove_pod("on-r0-0");
  EXPECT_TRUE(browser.comes_to_show("#queue", "Starts now"));
  EXPECT_EQ(browser.count("#map .gpu.free"), 16);
  EXPECT_EQ(browser.text("#detail h2"), "r0-1");
  EXPECT_EQ(browser.value_of("document.activeElement.dataset.node").str(), "r0-1");
  browser.click(".job");
  plane().send("POST", ControlPlane::pod_url("large") + "/binding",
               yaml("{apiVersion: v1, kind: Binding, metadata: {name: large}, target: {name: r0-0}}"));
  EXPECT_TRUE(browser.comes_to_show("#detail header", "running"));
  plane().remove_pod("large");
  EXPECT_THAT(browser.complaints(), IsEmpty());

  plane().stop_apiserver();
  EXPECT_TRUE(browser.comes_to_show("#notices", "The cluster is unreachable"));
  EXPECT_THAT(run(command({"status"})),
              testing::FieldsAre(2, "", HasSubstr("cannot read https://127.0.0.1")));
  server_.reset();
  EXPECT_TRUE(browser.comes_to_show("#notices", "cannot reach its server"));
  browser.open(fmt::format("http://localhost:{}/", serve()));
  EXPECT_TRUE(browser.comes_to_show("h1", "The cluster cannot be read"));
  plane().start_apiserver();
  EXPECT_TRUE(browser.comes_to_show("h1", "16 of 16 GPUs are idle"));
  EXPECT_TRUE(browser.comes_to_show("#origin", "Live"));
}

}  // namespace
}  // namespace rayberth
