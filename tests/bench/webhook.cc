// The webhook's CPU for one admission against the floor, and its memory.

#include <pthread.h>

#include "server/http_server.h"
#include "tests/bench/bench.h"
#include "tests/support/awkward.h"
#include "tests/support/io_thread.h"
#include "webhook/admission.h"

namespace rayberth {
namespace {

constexpr int kRequests = 10'000;

// The same server, reading the same body and sending a fixed reply.
class Floor {
 public:
  explicit Floor(const ControlPlane& plane) : server_(io_, {}, &metrics_) {
    server_.route_now("POST", "/mutate/pods", [reply = encode_admission("u-1", {})](std::string_view) {
      return HttpResponse{200, reply};
    });
    must(server_.set_certificate(
        {content_of(plane.file("server.crt")), content_of(plane.file("server.key"))}));
    must(server_.listen({"127.0.0.1", 0}));
    thread_.emplace(io_);
  }

  int port() const { return server_.port(); }
  double cpu() {
    clockid_t clock = 0;
    pthread_getcpuclockid(thread_->handle(), &clock);
    return seconds_on(clock);
  }

 private:
  asio::io_context io_{1};
  Metrics metrics_;
  HttpServer server_;
  std::optional<IoThread> thread_;
};

double microseconds_each(const ControlPlane& plane, int port, const std::string& body,
                         const std::function<double()>& cpu) {
  const auto wire = Wire::connect(port);
  wire->start_tls_client(plane.file("ca.crt"));
  const std::string request = request_text("POST", "/mutate/pods", body);
  const double before = cpu();
  for (int i = 0; i < kRequests; ++i) {
    wire->send(request);
    if (answer_on(*wire).status != 200) throw std::runtime_error("a request failed");
  }
  return (cpu() - before) / kRequests * 1e6;
}

// Each against a pod of the same size whose bulk is plain variables.
void compare_awkward_objects(const ControlPlane& plane, const Server& webhook) {
  const auto wire = Wire::connect(webhook.port());
  wire->start_tls_client(plane.file("ca.crt"));
  const auto cost = [&](const Json& object) {
    const std::string body = admission_review(object);
    const double before = cpu_seconds(webhook.process());
    if (ask(*wire, "POST", route_for(object), body).status == 0) throw std::runtime_error("a request failed");
    return cpu_seconds(webhook.process()) - before;
  };
  const double plain = cost(bulky_pod());
  std::pair<double, std::string> worst;
  for (const Awkward& awkward : awkward_objects())
    worst = std::max(worst, {cost(awkward.make()), awkward.name});
  fmt::print(
      "  the costliest awkward object, with {}: {:.1f} times the {:.0f} ms of a plain pod of 1.5 MiB\n",
      worst.second, worst.first / plain, plain * 1000);
}

}  // namespace

void bench_webhook() {
  ControlPlane plane;
  install_ray_cluster_crd(plane);
  const Json sample = owned_by(
      create_ray_cluster(plane, "demo", "groupName: spot"),
      merged(load(data_path("kuberay/pods/demo--spot.json")), yaml("metadata: {namespace: default}")));
  // As the API server sends it: with defaults and managed fields.
  const std::string body = admission_review(plane.try_create(sample, "?dryRun=All").body);
  std::vector<Json> objects;
  for (int i = 0; i < 1000; ++i) objects.push_back(cloud_node(i));
  // Pending pods take the most memory, since they have yet to be stamped.
  for (int i = 0; i < 5000; ++i)
    objects.push_back(merged(sample, yaml(fmt::format("metadata: {{name: demo-spot-worker-{}}}", i))));
  plane.create_all(objects);

  Server webhook("webhook", webhook_arguments(plane));
  webhook.start();
  Floor floor(plane);
  std::vector<double> floors;
  std::vector<double> ratios;
  for (int round = 0; round < 5; ++round) {
    floors.push_back(microseconds_each(plane, floor.port(), body, [&] { return floor.cpu(); }));
    ratios.push_back(
        microseconds_each(plane, webhook.port(), body, [&] { return cpu_seconds(webhook.process()); }) /
        floors.back());
  }
  fmt::print("  an admission of {} bytes, times the floor's {:.1f} us of CPU: {}\n", body.size(),
             median(floors), summary(ratios));
  fmt::print("  {} nodes and {} Ray pods: {:.1f} MiB at the peak; {} calls to the API server\n",
             webhook.metric("rayberth_nodes"), webhook.metric("rayberth_ray_pods"),
             peak_mib(webhook.process()), webhook.metric("rayberth_cache_misses_total"));
  compare_awkward_objects(plane, webhook);
}

}  // namespace rayberth
