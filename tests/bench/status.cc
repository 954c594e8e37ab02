// `rayberth status` on the dump of a full cluster at Kubernetes' limits, with a long queue.

#include <fstream>

#include "document/read.h"
#include "input/manifests.h"
#include "kube/api/timestamp.h"
#include "runtime/files.h"
#include "tests/bench/bench.h"

namespace rayberth {
namespace {

constexpr int kDumpedPodsANode = 30;
constexpr int kNodesAJob = 4;
constexpr int kNodesAWaitingJob = 10;

// Writes a List as `kubectl get -o json` does, but without the indentation.
class DumpWriter {
 public:
  explicit DumpWriter(const std::string& path) : file_(path) {
    file_ << R"({"apiVersion":"v1","items":[{"kind":"ConfigMap","metadata":{"name":"rayberth-config"},)"
          << R"("data":{"config.yaml":"topology: {levels: [rack]}"}})";
  }

  void add(const Json& object) { file_ << ',' << to_json(object); }
  void close() { file_ << R"(],"kind":"List"})" << std::flush; }

  // Its workers are as KubeRay makes them. The job is one of many that differ in age and limit.
  void begin_job(const std::string& name, int index, int gang) {
    cluster_ = ray_cluster(name, fmt::format("replicas: {}", gang));
    add(cluster_);
    add(head_of(cluster_, cloud_node(index)["metadata"]["name"].str()));
    pod_ = owned_by(cluster_,
                    merged(shape_, yaml("{metadata: {namespace: default}, spec: {schedulerName: rayberth, "
                                        "nodeSelector: null}}")));
    Json& metadata = pod_.edit("metadata");
    metadata.edit("creationTimestamp") = format_timestamp(now_ - std::chrono::minutes(2 + (index % 57)));
    metadata.edit("annotations").edit("rayberth.io/max-runtime") = fmt::format("{}h", 1 + (index % 23));
  }

  // With GPUs, they are the job's gang. An empty node name leaves them pending.
  void add_workers(int count, int gpus, const std::string& node) {
    Json pod = pod_;
    pod.edit("spec").edit("nodeName") = node;
    pod.edit("spec").edit("containers").edit_items()[0].edit("resources") =
        yaml(fmt::format("limits: {{cpu: 1, memory: 1Gi, nvidia.com/gpu: {}}}", gpus));
    Json& metadata = pod.edit("metadata");
    metadata.edit("labels").edit("ray.io/group") = gpus > 0 ? "main" : "cpu";
    if (gpus > 0) metadata.edit("annotations").edit("rayberth.io/required-topology") = "rack";
    for (int i = 0; i < count; ++i) {
      metadata.edit("name") = fmt::format("worker-{}", ++made_);
      metadata.edit("uid") = fmt::format("00000000-0000-4000-8000-{:012}", made_);
      add(pod);
    }
  }

 private:
  std::ofstream file_;
  Time now_ = std::chrono::system_clock::now();
  Json shape_ = pod_shape(1);
  Json cluster_;
  Json pod_;
  int made_ = 0;
};

void write_dump(const std::string& path, int nodes) {
  DumpWriter dump(path);
  for (int i = 0; i < nodes; ++i) dump.add(cloud_node(i));
  for (int i = 0; i < nodes; ++i) {
    if (i % kNodesAJob == 0) dump.begin_job(fmt::format("running-{}", i), i, kNodesAJob);
    const std::string node = cloud_node(i)["metadata"]["name"].str();
    dump.add_workers(1, i / kNodesAJob % 5 == 0 ? 3 : 8, node);
    dump.add_workers(kDumpedPodsANode - 2, 0, node);
  }
  for (int i = 0; i < nodes / kNodesAWaitingJob; ++i) {
    const int gang = 2 + (i % 10);
    dump.begin_job(fmt::format("waiting-{}", i), i, gang);
    dump.add_workers(gang, 8, "");
  }
  dump.close();
}

double seconds_to_parse(const std::string& path) {
  const double start = seconds_now();
  must(visit_objects(path, must(read_file(path)), [](const std::string&, const Json&) {}));
  return seconds_now() - start;
}

double seconds_for_status(const std::string& path, int nodes) {
  const double start = seconds_now();
  const std::string out = output_of({rayberth_binary(), "status", "-f", path, "-o", "json"});
  const double seconds = seconds_now() - start;
  const Json report = must(parse_json(out, {.max_values = SIZE_MAX}));
  if (std::ssize(report["queue"].items()) != nodes / kNodesAWaitingJob ||
      report["queue"].at(1)["startsBy"].is_null())
    throw std::runtime_error("status has not worked out the queue: " + to_json(report["queue"].at(1)));
  return seconds;
}

}  // namespace

void bench_status() {
  constexpr int kNodes = 5000;
  const TempDir dir;
  const std::string large = dir.path("large.json");
  const std::string tenth = dir.path("tenth.json");
  write_dump(large, kNodes);
  write_dump(tenth, kNodes / 10);
  std::vector<double> to_parsing;
  std::vector<double> to_a_tenth;
  // A machine's speed drifts, so each large run is set against a small one on either side of it.
  double before = seconds_for_status(tenth, kNodes / 10);
  for (int round = 0; round < 3; ++round) {
    const double parsing = seconds_to_parse(large);
    const double whole = seconds_for_status(large, kNodes);
    const double after = seconds_for_status(tenth, kNodes / 10);
    fmt::print("  {} nodes and {} pods: {:.1f} s; parsing alone {:.1f} s; a tenth {:.2f} s\n", kNodes,
               kNodes * kDumpedPodsANode, whole, parsing, after);
    std::ignore = std::fflush(stdout);
    to_parsing.push_back(whole / parsing);
    to_a_tenth.push_back(2 * whole / (before + after));
    before = after;
  }
  fmt::print("  times as long as parsing: {}; as a tenth of it: {}\n", summary(to_parsing),
             summary(to_a_tenth));
}

}  // namespace rayberth
