// The extender's time and memory at Kubernetes' limits. The lists are made up by a proxy, since a real API
// server would take far longer to fill than to read.

#include "document/read.h"
#include "placement/tenancy/history.h"
#include "tests/bench/bench.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

constexpr int kPodsANode = 30;

int parameter(const std::string& request, const std::string& name) {
  const std::string text = request.substr(request.find(name + '=') + name.size() + 1, 10);
  return is_digit(text[0]) ? std::stoi(text) : 0;
}

std::string page(const std::string& request, int total, const std::function<std::string(int)>& item) {
  const int first = parameter(request, "continue");
  const int end = std::min(first + parameter(request, "limit"), total);
  std::string items;
  for (int i = first; i < end; ++i) items.append(i == first ? "" : ",").append(item(i));
  return canned_reply(200,
                      fmt::format(R"({{"metadata":{{"resourceVersion":"1","continue":"{}"}},"items":[{}]}})",
                                  end < total ? std::to_string(end) : "", items));
}

// With as many names and runs as it keeps, of 300 tenants.
Json full_history() {
  History history{.time = std::chrono::system_clock::now()};
  for (uint32_t name = 1; name <= History::kMostSeries; ++name) {
    TenantHistory& tenant = history.tenants[fmt::format("team-{}", name % 300)];
    tenant.usage += 1e6;
    tenant.series[{name, 8}] = {std::vector<uint32_t>(History::kRunsInASeries, 3600), history.time};
  }
  Json object = yaml("{apiVersion: v1, kind: ConfigMap, metadata: {name: rayberth-history}}");
  object.edit("data") = encode_history(std::move(history));
  return object;
}

struct Cost {
  double cpu_seconds = 0;
  double mib = 0;
};

Cost measure(ControlPlane& plane, const Json& sample, int nodes) {
  Strings names;
  for (int i = 0; i < nodes; ++i) names.push_back(cloud_node(i)["metadata"]["name"].str());
  const std::string rest =
      to_json(merged(sample, yaml("{metadata: {name: null, uid: null}, spec: {nodeName: NODE}}")));
  const size_t inside_metadata = rest.find(R"("metadata":{)") + 12;
  const auto pod = [&](int i) {
    std::string text = rest;
    text.replace(text.find("NODE\""), 4, names[i / kPodsANode]);
    return text.insert(inside_metadata,
                       fmt::format(R"("name":"worker-{0}","uid":"00000000-0000-4000-8000-{0:012}",)", i));
  };
  std::atomic<bool> expired = false;
  FaultProxy proxy(plane);
  proxy.set_plan([&](const std::string& request) -> Fault {
    if (request.contains("/pods?limit") && request.contains("continue=")) expired = false;
    if (request.contains("/pods?watch") && expired) return {.reply = canned_reply(410)};
    if (request.contains("watch=true") && !request.contains("/configmaps"))
      return {.reply = "HTTP/1.1 200 OK\r\n\r\n", .ending = Fault::Ending::kStall};
    if (request.contains("/nodes?"))
      return {.reply = page(request, nodes, [](int i) { return to_json(cloud_node(i)); })};
    return request.contains("/pods?") ? Fault{.reply = page(request, nodes * kPodsANode, pod)} : Fault();
  });
  Server extender("extender", {"--kubeconfig", plane.kubeconfig_through(proxy.port())});
  const Json before = plane.get(ControlPlane::kHistoryUrl);
  extender.start();
  Cost cost{.cpu_seconds = cpu_seconds(extender.process())};
  // A new leader writes the history, and then its watch has it read that again.
  if (!eventually([&] { return plane.get(ControlPlane::kHistoryUrl) != before; }) ||
      extender.metric(R"(rayberth_history{state="good"})") != 1)
    throw std::runtime_error("the history was not read and written");

  expired = true;
  proxy.cut();
  const std::string filter =
      to_json(Json::Object{{"Pod", gpu_pod("probe", 0)}, {"NodeNames", Strings{names[0]}}});
  int answers = 0;
  double longest = 0;
  eventually(
      [&] {
        const double start = seconds_now();
        if (!must(parse_json(ask(extender.port(), "POST", "/filter", filter).body))["Error"].is_null())
          throw std::runtime_error("filter failed");
        longest = std::max(longest, seconds_now() - start);
        return ++answers % 10 == 0 && extender.metric(R"(rayberth_cache_lists_total{resource="pods"})") >= 2;
      },
      std::chrono::seconds(600));
  cost.mib = peak_mib(extender.process());
  fmt::print(
      "  {} nodes and {} pods: {:.1f} CPU-seconds to sync, {:.0f} MiB at the peak; {} answers during a "
      "relist, the slowest {:.0f} ms\n",
      nodes, nodes * kPodsANode, cost.cpu_seconds, cost.mib, answers, longest * 1000);
  return cost;
}

}  // namespace

void bench_scale() {
  ControlPlane plane;
  plane.create(full_history());
  const Json sample =
      merged(load(data_path("kuberay/pods/demo--train.json")), yaml("metadata: {namespace: default}"));
  const Json stored = merged(plane.try_create(sample, "?dryRun=All").body, yaml("status: {phase: Running}"));
  std::vector<double> cpu;
  std::vector<double> memory;
  // A machine's speed drifts, so each large run is set against a small one on either side of it.
  Cost before = measure(plane, stored, 500);
  for (int round = 0; round < 3; ++round) {
    const Cost large = measure(plane, stored, 5000);
    const Cost after = measure(plane, stored, 500);
    cpu.push_back(2 * large.cpu_seconds / (before.cpu_seconds + after.cpu_seconds));
    memory.push_back(2 * large.mib / (before.mib + after.mib));
    before = after;
  }
  fmt::print("  ten times the size, times the CPU: {}; times the memory: {}\n", summary(cpu),
             summary(memory));
}

}  // namespace rayberth
