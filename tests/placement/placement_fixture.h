#pragma once

#include "extender/protocol/objects.h"
#include "placement/scheduler.h"
#include "tests/support/gpu_objects.h"
#include "tests/support/testing.h"

namespace rayberth {

// What has come of a bind call so far.
enum class Step : uint8_t { kBind, kWait, kRefuse };

// A Scheduler, with the test in the part of kube-scheduler and the watch. A pod's UID is `default/NAME`.
class PlacementFixture : public testing::Test {
 protected:
  PlacementFixture() { configure("topology: {levels: [block, rack]}"); }

  void configure(std::string_view text) {
    scheduler_ = std::make_unique<Scheduler>(config_of(text));
    apply(Leading{true});
  }
  Scheduler& scheduler() { return *scheduler_; }
  Strings keys(Kind kind) {
    Strings all;
    scheduler_->visit_keys(kind, "", [&](const std::string& key) { all.push_back(key); });
    return all;
  }
  const Snapshot& view() { return scheduler_->view(); }
  const Config& config() { return scheduler_->config(); }
  const Cluster& cluster() { return view().cluster; }
  static std::string uid(const std::string& name) { return "default/" + name; }

  void apply(Fact fact) { scheduler_->apply(std::move(fact), now_); }
  void put(const Json& object) { apply(seen(object["kind"].str(), object, config())); }
  void add_node(const std::string& name, int gpus, const std::string& labels = "") {
    put(gpu_node(name, gpus, labels));
  }
  void put_on(const std::string& node, Json pod) {
    pod.edit("spec").edit("nodeName") = node;
    put(pod);
  }
  void remove(const std::string& name) { apply(Gone{Kind::kPod, uid(name)}); }

  Nodes nodes(const std::string& names) {
    Nodes found;
    for (const std::string& name : split(names, ' ')) found.push_back(cluster().node(name));
    return found;
  }
  // Without `offered`, on every node that could hold the pod.
  FilterAnswer filter(const Json& pod, const std::string& offered = "") {
    const PodNeeds needs = decode_pod_needs(pod);
    return scheduler_->apply(
        FilterCall{needs, offered.empty() ? schedulable_nodes(needs, cluster()) : nodes(offered)}, now_);
  }
  // The nodes' names, or else the refusal's.
  std::string answer(const Json& pod, const std::string& offered = "") {
    const FilterAnswer decision = filter(pod, offered);
    return decision.nodes.empty() ? std::string(name_of(decision.reason.refusal)) : names_of(decision.nodes);
  }
  static std::string names_of(const Nodes& nodes) {
    Strings names;
    for (const NodeState* node : nodes) names.push_back(node->node.name);
    return join(names, " ");
  }
  Step bind(const std::string& name, const std::string& node) {
    bind_errors_.erase(name);
    callers_.push_back(name);
    apply(BindCall{callers_.size(), {"default", name, uid(name)}, node});
    run();
    const auto answered = bind_errors_.find(name);
    return answered == bind_errors_.end() ? Step::kWait
                                          : (answered->second.empty() ? Step::kBind : Step::kRefuse);
  }
  std::string preempt(const Json& pod, const std::vector<Candidate>& candidates) {
    const Candidate* chosen = scheduler_->apply(PreemptCall{decode_pod_needs(pod), candidates}, now_);
    return chosen == nullptr ? "none" : chosen->node_name;
  }

  int64_t free_gpus(const std::string& node) { return cluster().node(node)->free.of("nvidia.com/gpu"); }
  // The node that is promised to the pod, or else "none".
  std::string promised(const std::string& name) {
    const AssumedPod* assumed = view().cluster.assumed(uid(name));
    return assumed == nullptr ? "none" : assumed->node->node.name;
  }

  // Lets time pass, and returns the pods woken since the last call.
  Strings pass(int seconds) {
    const Time end = now_ + std::chrono::seconds(seconds);
    for (run(); now_ < end; run()) now_ = std::min(end, scheduler_->next_deadline());
    return std::exchange(woken_, {});
  }

  Time now_ = Time() + std::chrono::hours(1);
  Strings warnings_;
  std::function<void(const Effect&)> on_job_write_ = [](const Effect&) {};
  Strings ungated_;
  StringMap nominations_;
  StringMap annotations_;  // By the pod's name and the key.
  Strings evicted_;
  Strings protected_;                    // The pods whose eviction the API server refuses.
  Strings bindings_;                     // The pods for which one was sent, other than as a dry run.
  std::vector<NodeConstraint> volumes_;  // Of every pod.
  StringMap bind_errors_;                // By pod: the answer to its last bind call.
  std::function<BindResult::Outcome(const Bind&)> api_server_ = [](const Bind&) {
    return BindResult::Outcome::kAccepted;
  };

 private:
  void set_closed(const std::string& name, std::optional<uint32_t> until) {
    if (cluster().node(name) == nullptr) return;
    Node node = cluster().node(name)->node;
    node.closed_until = until;
    apply(NodeSeen{std::move(node)});
  }

  void run() {
    while (scheduler_->next_deadline() <= now_) {
      for (const Effect& effect : scheduler_->run(now_)) {
        std::visit(
            Overloaded{
                [&](const Wake& wake) {
                  woken_.push_back(wake.pod.name);
                  if (wake.nomination) nominations_[wake.pod.name] = *wake.nomination;
                },
                [&](const LiftGate& lift) { ungated_.push_back(lift.pod.name); },
                [&](const Warn& warn) { warnings_.push_back(warn.pod.name + ": " + warn.message); },
                [&](const AnswerBind& reply) { bind_errors_[callers_.at(reply.ticket - 1)] = reply.error; },
                [&](const Evict& eviction) {
                  const bool refused = has(protected_, eviction.pod.name);
                  if (!eviction.dry_run && !refused) evicted_.push_back(eviction.pod.name);
                  apply(EvictResult{eviction.pod.uid, eviction.dry_run, refused ? "no" : ""});
                },
                [&](const Vet& vet) { apply(VetResult{vet.pod.uid, "", volumes_}); },
                [&](const FindVolumes& find) { apply(VolumesFound{find.pod.uid, volumes_}); },
                [&](const Annotate& change) {
                  annotations_[fmt::format("{} {}", change.pod.name, change.key)] = change.value;
                },
                [&](const AnnotateJob& change) { on_job_write_(change); },
                [&](const Suspend& request) { on_job_write_(request); },
                [&](const Resume& request) { on_job_write_(request); }, [](const JobEvent&) {},
                [&](const CloseNode& close) {
                  set_closed(close.node_name, std::chrono::system_clock::to_time_t(close.until));
                  apply(CloseResult{close.node_name});
                },
                [&](const OpenNode& open) { set_closed(open.node_name, std::nullopt); },
                [&](const Bind& bind) {
                  if (!bind.dry_run) bindings_.push_back(bind.call.pod.name);
                  apply(BindResult{bind.call, bind.dry_run, api_server_(bind), "no"});
                }},
            effect);
      }
    }
  }

  std::unique_ptr<Scheduler> scheduler_;
  Strings woken_;
  Strings callers_;  // By ticket.
};

}  // namespace rayberth
