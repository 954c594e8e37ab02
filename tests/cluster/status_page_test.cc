// The page of a dump, in a real browser.

#include "tests/cluster/browser.h"
#include "tests/support/gpu_objects.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

class StatusPageTest : public testing::Test {
 protected:
  void open(const std::string& dump) {
    browser_.emulate("setTimezoneOverride", "timezoneId: UTC");
    browser_.open(
        "file://" +
        dir_.write("status.html", output_of({rayberth_binary(), "status", "-f", "-", "-o", "html"}, dump)));
  }
  void open_example() { open(content_of(source_path("manifests/examples/busy-cluster.yaml"))); }
  void TearDown() override {
    EXPECT_THAT(browser_.complaints(), IsEmpty());
    EXPECT_EQ(browser_.value_of("performance.getEntriesByType('resource').length").integer(), 0);
  }
  void go_to(const std::string& choices) {
    browser_.value_of(fmt::format("location.hash = {}", to_json(choices)));
  }
  std::string id_of(const std::string& name) {
    return browser_
        .value_of(
            fmt::format("encodeURIComponent(report.queue.find((job) => nameOf(job) === '{}').id)", name))
        .str();
  }
  bool is_in_view(const std::string& selector) {
    return browser_
        .value_of(
            "((box) => all[0].contains(document.elementFromPoint(box.x + 8, box.y + box.height / 2)))"
            "(all[0].getBoundingClientRect())",
            selector)
        .boolean();
  }
  Strings nodes(const std::string& selector) {
    return browser_.value_of("all.map((node) => node.dataset.node)", "#map .node" + selector).strings();
  }

  TempDir dir_;
  Browser browser_;
};

TEST_F(StatusPageTest, AChosenJobIsMarkedOnTheMapAndFiltersNarrowIt) {
  open_example();
  EXPECT_EQ(browser_.text("h1"), "85 of 176 GPUs are idle. 6 jobs wait.");
  for (const auto& [state, gpus] : {std::pair("free", 49),
                                    {"reserved", 20},
                                    {"leaving", 8},
                                    {"cordoned", 8},
                                    {"blocking", 20},
                                    {"used", 71}})
    EXPECT_EQ(browser_.count(fmt::format("#map .gpu.{}", state)), gpus) << state;
  EXPECT_THAT(browser_.text(".start"), AllOf(HasSubstr("Starts by 12:05"), HasSubstr("In 2h 25m")));
  EXPECT_THAT(browser_.texts("#detail .row b"), ElementsAre("finetune-7b", "nightly-eval"));
  EXPECT_THAT(nodes(".own"), UnorderedElementsAre("cpu-01", "h100-01", "h100-02", "h100-03", "h100-04"));
  EXPECT_THAT(nodes(".near"), ElementsAre("h100-06", "h100-08"));
  EXPECT_THAT(browser_.text(".domain.miss > header"), AllOf(HasSubstr("r2"), HasSubstr("fits 2 of 4")));

  browser_.click("#namespace [value=vision]");
  EXPECT_THAT(browser_.texts(".job b"), ElementsAre("video-diffusion", "detector"));
  browser_.click("#model [value=L4]");
  browser_.value_of("location.reload()");
  EXPECT_TRUE(eventually([&] { return browser_.text(".job b") == "detector"; }));
  EXPECT_THAT(nodes(""), ElementsAre("l4-01", "l4-02", "l4-03", "l4-04"));
}

TEST_F(StatusPageTest, ItWorksByKeyboardInTheDarkAndOnAPhone) {
  open_example();
  // Past the search, two filters, a link, the tenants and three models.
  browser_.press(Strings(9, Browser::kTab));
  browser_.press({Browser::kDown});
  EXPECT_EQ(browser_.text("#detail h2"), "ranker");
  // Past its blocker and its nearest miss.
  browser_.press({Browser::kTab, Browser::kTab, Browser::kTab, Browser::kRight, Browser::kEnter});
  EXPECT_THAT(browser_.text("#detail h2"), testing::MatchesRegex("[ah]100-02"));
  browser_.press({Browser::kEscape});
  EXPECT_EQ(browser_.text("#detail h2"), "ranker");
  browser_.press({"/", "s", "w", "e", "e", "p"});
  EXPECT_TRUE(eventually([&] { return browser_.text(".job b") == "lr-sweep"; }));

  const auto background = [&](const std::string& scheme) {
    browser_.emulate("setEmulatedMedia",
                     fmt::format("features: [{{name: prefers-color-scheme, value: {}}}]", scheme));
    return browser_.value_of("parseInt(getComputedStyle(document.body).backgroundColor.slice(4))").integer();
  };
  EXPECT_GT(background("light"), 200);
  EXPECT_LT(background("dark"), 50);
  browser_.resize(360, 740);
  EXPECT_LE(browser_.value_of("all[0].scrollWidth").integer(), 360);
}

TEST_F(StatusPageTest, TheViewFollowsTheAddressAndBack) {
  open_example();
  go_to("job=" + id_of("ranker"));
  EXPECT_TRUE(browser_.comes_to_show("#detail h2", "ranker"));
  browser_.click("#namespace [value=vision]");
  browser_.click(".job:nth-child(2)");
  browser_.click("[data-node=l4-01]");
  for (const char* before : {"detector", "video-diffusion", "ranker"}) {
    browser_.value_of("history.back()");
    EXPECT_TRUE(browser_.comes_to_show("#detail h2", before));
  }
}

TEST_F(StatusPageTest, TheHeadlineNamesItsFiltersAndTheLegendAllThatIsDrawn) {
  open_example();
  EXPECT_THAT(browser_.text(".legend"), AllOf(HasSubstr("another namespace"), HasSubstr("Kept for")));
  EXPECT_THAT(browser_.text(".models"), AllOf(HasSubstr("12 reserved"), HasSubstr("8 cordoned")));
  go_to("job=" + id_of("reindex"));
  EXPECT_TRUE(browser_.comes_to_show("#detail .facts", "2h"));
  go_to("namespace=nlp&model=A100");
  EXPECT_TRUE(browser_.comes_to_show("h1", "No job waits for A100 in nlp."));
  go_to("model=B200");
  EXPECT_TRUE(browser_.comes_to_show("h1", "No node has B200. No job waits for B200."));
}

TEST_F(StatusPageTest, TheSearchFindsRunningJobsPodsAndDomains) {
  open_example();
  for (const auto& [words, name] : {std::pair("finetune-7b", "finetune-7b"),
                                    {"nlp/lr-sweep", "lr-sweep"},
                                    {"reindex-5432c-worker-0", "reindex"}}) {
    go_to(std::string("search=") + words);
    EXPECT_TRUE(browser_.comes_to_show("#detail h2", name)) << words;
    EXPECT_THAT(browser_.text("#queue"), HasSubstr(name));
  }
  go_to("search=rack+r2");
  EXPECT_TRUE(eventually([&] { return has(nodes(""), "h100-06") && !has(nodes(""), "h100-01"); }));
}

TEST_F(StatusPageTest, AJobWaitsForACordonedNodeAndAServedFileIsASnapshot) {
  const std::string path = dir_.write(
      "dump.json", to_json(list_of({merged(gpu_node("only", 8), yaml("spec: {unschedulable: true}")),
                                    gpu_pod("p", 8), gpu_pod("q", 9)})));
  EXPECT_THAT(run_rayberth({"status", "-f", path}).out,
              AllOf(HasSubstr("waits for a cordoned node"), HasSubstr("can never fit")));
  const std::string address = fmt::format("127.0.0.1:{}", free_port());
  Process server(Strings{rayberth_binary(), "status", "-f", path, "--serve", address});
  ASSERT_TRUE(eventually([&] { return server.out().contains("Serving"); }));
  browser_.open("http://" + address);
  EXPECT_EQ(browser_.text("#origin .pill"), "Snapshot");
  EXPECT_THAT(browser_.text("#detail"), HasSubstr("It waits for node only, which is cordoned"));
}

TEST_F(StatusPageTest, InALongQueueAllIsWorkedOutAndWhatIsChosenOrDiffersIsInView) {
  const auto node_name = [](int i) { return fmt::format("aks-gpupool-12345678-vmss{:06}", i); };
  Json::Array objects;
  for (int i = 0; i < 1000; ++i) {
    objects.push_back(gpu_node(node_name(i), 8));
    objects.push_back(
        gpu_pod(fmt::format("on-{}", i), 8, "max-runtime=1h", "spec: {nodeName: " + node_name(i) + '}'));
  }
  for (int i = 1; i <= 300; ++i)
    objects.push_back(gpu_pod(fmt::format("hyperparameter-sweep-of-the-large-language-model-{:03}", i),
                              1 + (i % 8), "max-runtime=1h"));
  open(to_json(list_of(objects)));
  EXPECT_EQ(browser_.value_of("report.queue.filter((job) => job.skipped).length").integer(), 0);
  EXPECT_TRUE(
      browser_.value_of("all.every((name) => name.scrollWidth <= name.clientWidth)", ".job b").boolean());
  browser_.click(".more");
  EXPECT_EQ(browser_.text(":focus .place"), "101");
  EXPECT_TRUE(is_in_view(":focus"));
  const std::string job = browser_.value_of("report.queue[250].id").str();
  for (const auto& [width, chosen] : {std::pair(1366, "[aria-current]"), {360, "#detail h2"}}) {
    browser_.resize(width, 740);
    go_to("job=" + job);
    EXPECT_TRUE(eventually(
        [&] { return browser_.text(".job[aria-current] .place") == "251" && is_in_view(chosen); }));
    go_to("node=" + node_name(900));
    EXPECT_TRUE(browser_.comes_to_show("#detail h2", node_name(900)));
    EXPECT_TRUE(is_in_view(width > 360 ? ".node[aria-current]" : chosen));
  }
}

TEST_F(StatusPageTest, TheKeyboardKeepsItsPlaceOnTheMapAndReachesBareDetails) {
  open(to_json(list_of(
      {gpu_node("aks-gpupool-12345678-vmss000002", 8), gpu_node("aks-gpupool-12345678-vmss000003", 8)})));
  EXPECT_EQ(browser_.value_of("getComputedStyle(all[0]).direction", ".node .clip").str(), "rtl");
  browser_.click(".node");
  browser_.press({Browser::kRight});
  browser_.value_of("all[0].focus()", ".model");
  browser_.press({Browser::kTab});
  EXPECT_EQ(browser_.count("#detail:focus"), 1);
  browser_.press({Browser::kTab});
  EXPECT_THAT(browser_.text(".node:focus"), testing::EndsWith("000003"));
}

TEST_F(StatusPageTest, NamesAndLabelsStayText) {
  const std::string script = "</script><script>ran=1</script><!--<img src=x onerror=ran=1>{report}";
  Json node = gpu_node("a", 8);
  node.edit("metadata").edit("name") = script;
  node.edit("metadata").edit("labels").edit(kZoneKey) = "<script>";
  Json pod = gpu_pod("p", 16);
  pod.edit("metadata").edit("name") = script;
  pod.edit("metadata").edit("namespace") = script;
  open(to_json(list_of({node, pod})));
  EXPECT_THAT(browser_.text("#map h3"), HasSubstr("zone <script>"));
  EXPECT_EQ(browser_.text(".job b"), script);
  EXPECT_EQ(browser_.count(".command"), 0);
  browser_.click("#map .node");
  EXPECT_EQ(browser_.text("#detail h2"), script);
  EXPECT_EQ(browser_.count("script, img"), 3);
  EXPECT_EQ(browser_.value_of("typeof ran").str(), "undefined");
}

TEST_F(StatusPageTest, OfFiveThousandNodesOnlyThoseInViewAreDrawnInFull) {
  std::string dump;
  for (int i = 0; i < 5000; ++i) {
    dump += fmt::format(R"({}{{"kind":"Node","metadata":{{"name":"n{:04}","labels":{{"{}":"z{}"}}}},)"
                        R"("status":{{"allocatable":{{"nvidia.com/gpu":"8"}}}}}})",
                        i == 0 ? "" : ",", i, kZoneKey, i / 16);
  }
  open(R"({"kind":"List","items":[)" + dump + "]}");
  EXPECT_EQ(browser_.count("#map .node"), 5000);
  EXPECT_TRUE(eventually([&] { return browser_.count("[data-node=n0000] .gpu.free") == 8; }));
  EXPECT_LT(browser_.count("#map .gpu"), 10'000);
  browser_.click("[data-node=n4999]");
  EXPECT_TRUE(eventually([&] { return browser_.count("[data-node=n4999] .gpu.free") == 8; }));
  browser_.press({"/", "n", "1", "2", "3", "4"});
  EXPECT_TRUE(eventually([&] { return nodes("") == Strings{"n1234"}; }));
}

}  // namespace
}  // namespace rayberth
