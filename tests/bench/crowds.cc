// The webhook's memory under 512 connections at once.

#include <sys/socket.h>

#include <future>

#include "tests/bench/bench.h"
#include "tests/support/awkward.h"

namespace rayberth {
namespace {

// A pod that names an unknown node, filled to about `bytes` with copies of `item` in lists of `width`.
std::string filled_review(size_t bytes, const Json& item, size_t width) {
  Json pod = ray_worker("w", "spec: {nodeName: unknown}");
  const size_t count = (bytes - admission_review(pod).size()) / (to_json(item).size() + 1);
  const Json sidecar = Json::Object{{"env", Json::Array(width, item)}};
  Json::Array& containers = pod.edit("spec").edit("containers").edit_items();
  containers.insert(containers.end(), count / width * 99 / 100, sidecar);
  return admission_review(pod);
}

struct Crowd {
  std::string name;
  Strings requests;     // Each connection sends one of these.
  bool stalls = false;  // Before the last byte.
};

// 512 connections at once to a new webhook. The last is a pod of 64 KiB that comes a moment after the rest.
void weigh_crowd(const ControlPlane& plane, const Crowd& crowd) {
  Server webhook("webhook", webhook_arguments(plane));
  webhook.start();
  std::vector<std::unique_ptr<Wire>> wires(512);
  const std::string greeting = admission_review(ray_worker("w"));
  for (auto& wire : wires) {
    (wire = Wire::connect(webhook.port()))->start_tls_client(plane.file("ca.crt"));
    // One that has never been served would be closed while the rest are still connecting.
    ask(*wire, "POST", "/mutate/pods", greeting);
  }
  const std::string ordinary =
      filled_review(size_t{64} << 10, yaml("{name: VARIABLE, value: some value}"), 10);
  std::vector<std::future<int>> answers;
  for (size_t i = 1; i < wires.size(); ++i) {
    answers.push_back(std::async(std::launch::async, [&, i] {
      const std::string_view request = crowd.requests[i % crowd.requests.size()];
      wires[i]->send(request.substr(0, request.size() - (crowd.stalls ? 1 : 0)));
      return answer_on(*wires[i]).status;
    }));
  }
  if (crowd.stalls) std::this_thread::sleep_for(std::chrono::seconds(3));
  const double asked = seconds_now();
  const int status = ask(*wires[0], "POST", "/mutate/pods", ordinary).status;
  const double waited = seconds_now() - asked;
  for (size_t i = 1; crowd.stalls && i < wires.size(); ++i) shutdown(wires[i]->descriptor(), SHUT_RDWR);
  std::map<int, int> counts;
  for (auto& answer : answers) ++counts[answer.get()];
  Strings outcomes;
  for (const auto& [code, count] : counts)
    outcomes.push_back(code == 0 ? fmt::format("{} unanswered", count)
                                 : fmt::format("{} got {}", count, code));
  fmt::print("  512 connections, {}: {:.1f} MiB at the peak; {}; an ordinary pod got {} in {:.2f} s\n",
             crowd.name, peak_mib(webhook.process()), join(outcomes, ", "), status, waited);
}

}  // namespace

void bench_crowds() {
  ControlPlane plane;
  install_ray_cluster_crd(plane);
  const Json variable = yaml("{name: VARIABLE, value: some value}");
  const Json long_variable = Json::Object{{"name", "VARIABLE"}, {"value", std::string(4000, 'x')}};
  const auto pods = [](size_t kib, const Json& item, size_t width = 10) {
    return Strings{request_text("POST", "/mutate/pods", filled_review(kib << 10, item, width))};
  };
  Strings awkward;
  for (const Awkward& one : awkward_objects()) {
    const Json object = one.make();
    awkward.push_back(request_text("POST", route_for(object), admission_review(object)));
  }
  const std::vector<Crowd> crowds = {{"pods of 16 KiB", pods(16, variable)},
                                     {"pods of 244 KiB", pods(244, variable)},
                                     {"pods of 1.5 MiB", pods(1536, variable)},
                                     {"pods of 8 MiB", pods(8192, long_variable)},
                                     {"560 KiB of empty values", pods(560, Json::Object(), 1000)},
                                     {"8 MiB of empty values", pods(8192, Json::Object(), 1000)},
                                     {"awkward objects", awkward},
                                     {"stalled in 16 KiB", pods(16, variable), true},
                                     {"stalled in 244 KiB", pods(244, variable), true},
                                     {"stalled in 8 MiB", pods(8192, long_variable), true}};
  for (const Crowd& crowd : crowds) weigh_crowd(plane, crowd);
}

}  // namespace rayberth
