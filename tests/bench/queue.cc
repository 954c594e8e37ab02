// What ten times the waiting gangs cost: in an extender that has just taken the lead, and in `status -f`.

#include <sys/resource.h>

#include <fstream>

#include "document/read.h"
#include "extender/protocol/objects.h"
#include "kube/api/timestamp.h"
#include "placement/scheduler.h"
#include "tests/bench/bench.h"

namespace rayberth {
namespace {

using Sink = std::function<void(const Json&)>;

struct Case {
  const char* name;
  int nodes = 0;            // With the most gangs.
  bool nodes_grow = false;  // A tenth of the gangs has a tenth of the nodes.
  int gangs = 10'000;
  bool is_full = true;
  int priorities = 1;
  int kinds = 1;   // Each has its own pool of nodes.
  int shapes = 1;  // They differ in cores.
};

void make_cluster(const Case& c, int tenths, const Sink& put) {
  const int nodes = c.nodes_grow ? c.nodes * tenths / 10 : c.nodes;
  const std::string created = format_timestamp(std::chrono::system_clock::now() - std::chrono::minutes(5));
  for (int i = 0; i < nodes; ++i) {
    const std::string name = fmt::format("n{}", i);
    put(gpu_node(name, 8, fmt::format("rack=r{},pool=p{}", i / 16, i % c.kinds)));
    // One pod has a lower priority than any gang, and is too little to make room for one.
    if (c.is_full)
      put(gpu_pod("on-" + name, 8, "",
                  fmt::format("spec: {{nodeName: {}, priority: {}}}", name, i == 0 ? -1 : 1'000'000)));
  }
  for (int i = 0; i < c.gangs * tenths / 10; ++i) {
    const std::string name = fmt::format("g{}", i);
    const Json owner = ray_cluster(name, "replicas: 2");
    put(owner);
    put(merged(head_of(owner, fmt::format("n{}", i % nodes)), yaml("spec: {priority: 1000000}")));
    Json pod = owned_by(
        owner,
        gpu_pod(
            name, 8, "gang=true",
            fmt::format(
                "{{metadata: {{creationTimestamp: '{}'}}, spec: {{priority: {}, nodeSelector: {{pool: p{}}}, "
                "containers: [{{name: ray, resources: {{limits: {{cpu: {}m, nvidia.com/gpu: 8}}}}}}]}}}}",
                created, i % c.priorities, i % c.kinds, 1000 + (i % c.shapes))));
    for (const char* suffix : {"-a", "-b"}) {
      pod.edit("metadata").edit("name") = pod.edit("metadata").edit("uid") = name + suffix;
      put(pod);
    }
  }
}

// From the first object to when every gang has its reason and the reservations stand.
class Takeover {
 public:
  Takeover(const Case& c, int tenths) : gangs_(c.gangs * tenths / 10) {
    make_cluster(c, tenths,
                 [&](const Json& object) { facts_.push_back(seen(object["kind"].str(), object, {})); });
  }

  double cpu_seconds() const {
    const double start = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    Scheduler scheduler({});
    Time now = std::chrono::system_clock::now();
    for (const Fact& fact : facts_) scheduler.apply(fact, now);
    scheduler.apply(Leading{true}, now);
    for (const Time end = now + std::chrono::seconds(50); now < end;
         now = std::max(now, scheduler.next_deadline()))
      scheduler.run(now);
    const Stats stats = scheduler.stats(now);
    if (std::cmp_not_equal(stats.queued_jobs, gangs_) || stats.reserving_jobs == 0 ||
        scheduler.view().queue.first_active() != nullptr)
      throw std::runtime_error("the queue has not come to rest");
    return seconds_on(CLOCK_THREAD_CPUTIME_ID) - start;
  }

 private:
  int gangs_;
  std::vector<Fact> facts_;
};

class StatusRun {
 public:
  StatusRun(const Case& c, int tenths) : gangs_(c.gangs * tenths / 10), all_fit_(!c.is_full) {
    std::ofstream file(dir_.path("dump.json"));
    const char* separator = R"({"kind":"List","items":[)";
    make_cluster(c, tenths,
                 [&](const Json& object) { file << std::exchange(separator, ",") << to_json(object); });
    file << "]}";
  }

  double cpu_seconds() const {
    const double start = of_children();
    const std::string out =
        output_of({rayberth_binary(), "status", "-f", dir_.path("dump.json"), "-o", "json"});
    const double seconds = of_children() - start;
    const Json report = must(parse_json(out, {.max_values = SIZE_MAX}));
    const Json::Array& queue = report["queue"].items();
    if (std::ssize(queue) != gangs_ || (queue.back()["state"].str() == "starting") != all_fit_)
      throw std::runtime_error("status has not worked out the queue");
    return seconds;
  }

 private:
  static double of_children() {
    rusage usage{};
    getrusage(RUSAGE_CHILDREN, &usage);
    return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
  }

  int gangs_;
  bool all_fit_;
  TempDir dir_;
};

template <class Run>
void compare(const char* where, const Case& c) {
  const Run tenth(c, 1);
  const Run whole(c, 10);
  std::vector<double> ratios;
  double seconds = 0;
  // A machine's speed drifts, so each large run is set against a small one on either side of it.
  double before = tenth.cpu_seconds();
  for (int round = 0; round < 3; ++round) {
    seconds = whole.cpu_seconds();
    const double after = tenth.cpu_seconds();
    ratios.push_back(2 * seconds / (std::exchange(before, after) + after));
  }
  fmt::print("  {}, {}: {:.2f} s of CPU, {} times that for a tenth\n", where, c.name, seconds,
             summary(ratios));
  std::ignore = std::fflush(stdout);
}

}  // namespace

void bench_queue() {
  const Case mixed{.name = "10,000 gangs of 10 priorities", .nodes = 2000, .priorities = 10};
  const Case kinds{.name = "10,000 gangs on 1,000 kinds of hardware", .nodes = 2000, .kinds = 1000};
  for (const Case& c :
       {mixed, Case{.name = "10,000 gangs, each of its own priority", .nodes = 2000, .priorities = 10'000},
        kinds})
    compare<Takeover>("a new leader", c);
  for (const Case& c : {mixed, kinds,
                        Case{.name = "10,000 gangs that all fit 20,000 nodes",
                             .nodes = 20'000,
                             .nodes_grow = true,
                             .is_full = false},
                        Case{.name = "5,000 shapes on 50,000 nodes",
                             .nodes = 50'000,
                             .nodes_grow = true,
                             .gangs = 5000,
                             .shapes = 5000}})
    compare<StatusRun>("status -f", c);
}

}  // namespace rayberth
