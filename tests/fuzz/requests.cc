// Targets for what arrives over the network.

#include <nlohmann/json.hpp>

#include "document/read.h"
#include "extender/protocol/objects.h"
#include "extender/protocol/verbs.h"
#include "kube/client/watch_stream.h"
#include "labels/providers.h"
#include "tests/fuzz/targets.h"
#include "webhook/cluster_mutation.h"
#include "webhook/pod_mutation.h"

namespace rayberth {
namespace {

constexpr Time kStart = Time() + std::chrono::hours(1);

Node sample_node(int index) {
  return {.name = fmt::format("n{}", index),
          .labels = {{"rack", fmt::format("r{}", index / 2)},
                     {"topology.kubernetes.io/zone", "z-1"},
                     {"karpenter.sh/capacity-type", index == 0 ? "on-demand" : "spot"},
                     {"nvidia.com/gpu.product", "NVIDIA-A100-SXM4-80GB"}},
          .allocatable = {
              {"cpu", 64'000}, {"memory", Milli{1000} << 38}, {"pods", 110'000}, {"nvidia.com/gpu", 8000}}};
}

// Four nodes, and a RayCluster with UID `c` that wants two workers in its group `main` and has a head.
void furnish(Scheduler& scheduler) {
  for (int i = 0; i < 4; ++i) scheduler.apply(NodeSeen{sample_node(i)}, kStart);
  Workload owner;
  owner.sets.emplace(kLeaderSet, kOneLeader);
  owner.sets["main"].size = {.replicas = 2, .max_replicas = 2, .hosts = 1};
  scheduler.apply(WorkloadSeen{"c", owner}, kStart);
  PodNeeds head;
  head.request.pods = 1;
  head.uid = "head";
  head.node_name = "n0";
  head.workload_id = "c";
  head.is_leader = true;
  scheduler.apply(PodSeen{head}, kStart);
}

// With an API server that accepts every Binding.
void run(Scheduler& scheduler, Time now) {
  for (const Effect& effect : scheduler.run(now)) {
    if (const auto* bind = std::get_if<Bind>(&effect))
      scheduler.apply(BindResult{bind->call, bind->dry_run, BindResult::Outcome::kAccepted}, now);
  }
}

void check_leaves_nothing(Scheduler& scheduler, Time now) {
  run(scheduler, now);
  for (const Kind kind : {Kind::kPod, Kind::kDeviceClaim}) {
    Strings keys;
    scheduler.visit_keys(kind, "", [&](const std::string& key) { keys.push_back(key); });
    for (const std::string& key : keys) scheduler.apply(Gone{kind, key}, now);
  }
  run(scheduler, now + std::chrono::seconds(2));
  const Stats status = scheduler.stats(now);
  promise(status.assumed_pods + status.open_holds + status.waiting_pods == 0, "nothing is held for no pod");
  for (const NodeState* node : scheduler.view().cluster.nodes())
    promise(node->free == node->allocatable, "an empty node is all free");
}

// By another implementation of JSON Patch than our own.
void check_patch(const Json& before, const std::string& patch, const Json& after) {
  const auto theirs = [](const Json& value) { return nlohmann::json::parse(to_json(value)); };
  promise(theirs(before).patch(nlohmann::json::parse(patch.empty() ? "[]" : patch)) == theirs(after),
          "the patch gives the edited object");
}

void admit_pod(Json object, const Config& config) {
  const Json before = object;
  Editor editor(object);
  const Node node = sample_node(1);
  const auto mutate = [&] {
    const auto pod = decode(object, decode_pod);
    return pod && mutate_pod(editor, *pod, pod->node_name.empty() ? nullptr : &node,
                             assumed_owner_rules(*pod, config), config);
  };
  if (!mutate()) return;
  check_patch(before, editor.take_patch(), object);
  promise(mutate(), "a mutated pod is accepted");
  const std::string again = editor.take_patch();
  promise(again.empty(), "a second pass changes nothing, but: " + again);
  const Pod pod = decode_pod(object);
  if (wants_labels(pod))
    stamp_binding(editor, stamped_part(pod.meta.annotations),
                  stamp_for(describe_ray_pod(pod, config.labels), &node, config.labels));
}

}  // namespace

void fuzz_admission(std::string_view input) {
  auto request = parse_admission(input);
  if (!request || repeats_a_key(request->object)) return;
  Config config;
  config.labels.provider = &providers()[input.size() % providers().size()];
  if (request->kind == "Pod") admit_pod(request->object, config);
  if (request->kind != "RayCluster") return;
  const Json before = request->object;
  const Verdict verdict = review_ray_cluster(*request, config);
  check_patch(before, verdict.patch, request->object);
  promise(nlohmann::json::accept(encode_admission(request->uid, verdict)), "the answer is JSON");
  promise(review_ray_cluster(*request, config).patch.empty(), "a second pass changes nothing");
}

// One call, or a list of calls of any verb, a second apart.
void fuzz_extender(std::string_view input) {
  Strings calls = {std::string(input)};
  const Json list = parse_json(input).value_or(Json());
  for (const Json& call : list.is_array() ? list.items() : Json::Array()) calls.push_back(to_json(call));
  Scheduler scheduler{Config()};
  Verbs verbs(scheduler);
  furnish(scheduler);
  Time now = kStart;
  uint64_t tickets = 0;
  for (const std::string& body : calls) {
    run(scheduler, now += std::chrono::seconds(1));
    if (const auto request = parse_nodes_request(body)) {
      const Nodes offered = scheduler.view().cluster.nodes_named(request->names);
      for (const NodeState* node : scheduler.apply(FilterCall{request->needs, offered}, now).nodes)
        promise(node != nullptr && has(offered, node), "only an offered node is chosen");
      promise(nlohmann::json::accept(verbs.filter(*request, now).body), "filter answers in JSON");
      promise(nlohmann::json::accept(verbs.prioritize(*request, now)), "prioritize answers in JSON");
    } else if (const auto preempt = parse_preempt_request(body)) {
      promise(nlohmann::json::accept(verbs.preempt(*preempt, now).first), "preempt answers in JSON");
    } else if (auto bind = parse_bind_request(body)) {
      bind->ticket = ++tickets;
      promise(nlohmann::json::accept(to_json(verbs.binding_for(*bind))), "a Binding is JSON");
      scheduler.apply(*bind, now);
    }
  }
  check_leaves_nothing(scheduler, now);
}

// A watch's body, or a list of its events.
void fuzz_watch(std::string_view input) {
  std::string body(input);
  if (const Json list = parse_json(input).value_or(Json()); list.is_array()) {
    body.clear();
    for (const Json& event : list.items()) body += to_json(event) + '\n';
  }
  Scheduler scheduler{Config()};
  scheduler.apply(Leading{true}, kStart);
  size_t events = 0;
  WatchStream whole([&](const Json& object, bool deleted) {
    ++events;
    std::ignore = decode(object, [&](const Json&) {
      if (const auto kind = kind_named(object["kind"].str()))
        scheduler.apply(deleted ? Gone{*kind, key_of(*kind, object)}
                                : seen(object["kind"].str(), object, scheduler.config()),
                        kStart);
    });
    run(scheduler, kStart);
  });
  const bool read = whole.take(body).has_value();
  for (const NodeState* node : scheduler.view().cluster.nodes())
    promise(scheduler.view().scorer.stranded(*node) >= 0, "no count is negative");
  check_leaves_nothing(scheduler, kStart);

  WatchStream cut([&](const Json&, bool) { --events; });
  const size_t step = 1 + (body.size() % 97);
  bool read_in_pieces = true;
  for (size_t at = 0; read_in_pieces && at < body.size(); at += step)
    read_in_pieces = cut.take(std::string_view(body).substr(at, step)).has_value();
  promise(read == read_in_pieces && events == 0 && cut.version() == whole.version(),
          "where pieces end does not matter");
}

}  // namespace rayberth
