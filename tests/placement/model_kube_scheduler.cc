// The model's two kube-schedulers: ours, which calls the extender, and the default one.

#include "simulate/scenario.h"
#include "tests/placement/model_cluster.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

bool is_open_to(const ModelCluster::ModelPod& entry, const ModelCluster::Machine& machine) {
  return !machine.node.closed_until || entry.pod.tolerates_closure;
}

}  // namespace

void ModelCluster::retry_all() {
  for (const auto& [uid, entry] : pods_) {
    if (entry.pod.node_name.empty()) to_try_.emplace(uid, now_ + milliseconds(dice_->below(1000)));
  }
}

void ModelCluster::answer(uint64_t ticket, bool bound) {
  const auto call = open_binds_.extract(ticket);
  ASSERT_TRUE(call) << "a bind call was answered twice";
  if (!bound && assumed_.erase(call.mapped()) > 0) retry_all();
}

std::vector<const ModelCluster::ModelPod*> ModelCluster::in_the_way(const ModelPod& entry,
                                                                    const std::string& node) const {
  std::vector<const ModelPod*> found = bound_to(node);
  for (const auto& [uid, other] : pods_) {
    if (&other == &entry || !other.pod.node_name.empty()) continue;
    const bool nominated = other.pod.progress.nominated_node == node &&
                           other.pod.scheduling.priority >= entry.pod.scheduling.priority;
    if (assumed_.contains(uid) ? assumed_.at(uid) == node : nominated) found.push_back(&other);
  }
  return found;
}

bool ModelCluster::can_run(const ModelPod& entry, const Machine& machine,
                           const std::vector<const ModelPod*>& others) {
  int64_t gpus = entry.pod.request.of(kNvidiaGpu);
  int64_t volumes = 1;
  for (const ModelPod* other : others) {
    if ((!entry.avoids.empty() && entry.avoids == other->app) ||
        (!other->avoids.empty() && other->avoids == entry.app))
      return false;
    gpus += other->pod.request.of(kNvidiaGpu);
    volumes += other->volume_zone.empty() ? 0 : 1;
  }
  return gpus <= machine.gpus && !machine.node.unschedulable &&
         (entry.volume_zone.empty() ||
          (volumes <= machine.volumes && value_of(machine.node.labels, "zone") == entry.volume_zone));
}

bool ModelCluster::has_company(const ModelPod& entry, const Machine& machine,
                               const std::set<std::string>& gone) const {
  return entry.needs.empty() || std::ranges::any_of(pods_, [&](const auto& known) {
           const ModelPod& other = known.second;
           return other.app == entry.needs && !other.pod.node_name.empty() && !gone.contains(known.first) &&
                  value_of(nodes_.at(other.pod.node_name).node.labels, "zone") ==
                      value_of(machine.node.labels, "zone");
         });
}

// Says whether the extender took one of the nodes.
bool ModelCluster::offer(ModelPod& entry, const Strings& names, std::string& message) {
  const PodNeeds& pod = entry.pod;
  Nodes offered;
  for (const std::string& name : names) {
    const Machine& machine = nodes_.at(name);
    if (is_open_to(entry, machine) && has_company(entry, machine) &&
        can_run(entry, machine, in_the_way(entry, name)))
      offered.push_back(scheduler_->view().cluster.node(name));
  }
  message = "Insufficient room, or another obstacle";
  if (offered.empty()) return false;
  const FilterAnswer reply = scheduler_->apply(FilterCall{pod, offered}, now_);
  message = reply.message();
  record(
      fmt::format("filter {} {}", pod.uid, reply.nodes.empty() ? message : reply.nodes.front()->node.name));
  if (has(reply.per_node, Refusal::kUnknownNode)) to_try_[pod.uid] = now_ + seconds(1);
  if (reply.nodes.empty()) return false;
  EXPECT_TRUE(has(offered, reply.nodes.front()));
  assumed_[pod.uid] = reply.nodes.front()->node.name;
  open_binds_[++last_ticket_] = pod.uid;
  later(bindings_, 30, [this, call = BindCall{last_ticket_, pod.ref(), assumed_[pod.uid]}] { tell(call); });
  return true;
}

void ModelCluster::refuse(ModelPod& entry, const std::string& message) {
  if (entry.pod.progress.refusal == message) return;
  entry.pod.progress.note_refusal(message);
  update(entry);
}

// It knows of no hold or nomination of ours. It is spared only the race with a Binding that is under way.
void ModelCluster::schedule_by_default(ModelPod& entry) {
  for (const auto& [name, machine] : nodes_) {
    std::vector<const ModelPod*> others = bound_to(name);
    for (const auto& [uid, node] : assumed_) {
      if (node == name) others.push_back(&pods_.at(uid));
    }
    if (!is_open_to(entry, machine) || !can_run(entry, machine, others)) continue;
    land({0, entry.pod.ref(), name});
    return;
  }
  refuse(entry, "Insufficient room");
}

void ModelCluster::schedule(ModelPod& entry) {
  PodNeeds& pod = entry.pod;
  if (!pod.node_name.empty() || pod.has_our_gate || assumed_.contains(pod.uid)) return;
  if (pod.scheduler_name == "default-scheduler") return schedule_by_default(entry);
  Strings all;
  for (const auto& [name, machine] : nodes_) all.push_back(name);
  std::string message;
  if (nodes_.contains(pod.progress.nominated_node) && offer(entry, {pod.progress.nominated_node}, message))
    return;
  if (offer(entry, all, message)) return;
  if (message.starts_with(kMessagePrefix)) refused_by_us_.insert(pod.uid);
  if (!pod.scheduling.never_preempts) preempt(entry);
  refuse(entry, message);
}

void ModelCluster::preempt(ModelPod& entry) {
  PodNeeds& pod = entry.pod;
  const std::string& nominated = pod.progress.nominated_node;
  if (!nominated.empty() &&
      std::ranges::any_of(bound_to(nominated), [](const ModelPod* other) { return other->pod.deleting; }))
    return;
  std::vector<Candidate> candidates;
  for (const auto& [name, machine] : nodes_) {
    std::vector<const ModelPod*> others = in_the_way(entry, name);
    if (!is_open_to(entry, machine) || !has_company(entry, machine)) continue;
    Candidate candidate{name};
    for (const ModelPod* other : bound_to(name)) {
      if (other->pod.scheduling.priority >= pod.scheduling.priority || can_run(entry, machine, others))
        continue;
      candidate.victims.push_back(other->pod.uid);
      std::erase(others, other);
    }
    if (candidate.victims.empty() || !can_run(entry, machine, others)) continue;
    for (const std::string& uid : Strings(candidate.victims)) {
      others.push_back(&pods_.at(uid));
      if (can_run(entry, machine, others)) {
        std::erase(candidate.victims, uid);
      } else {
        others.pop_back();
      }
    }
    candidates.push_back(candidate);
  }
  const Candidate* chosen =
      candidates.empty() ? nullptr : scheduler_->apply(PreemptCall{pod, candidates}, now_);
  if (chosen == nullptr) return;
  ++tally["preemptions"];
  on_round({pod.uid}, chosen->victims);
  // The extender answers only once its patches have landed.
  for (const Effect& effect : run()) carry_out(effect);
  for (const auto& [time, patching] : std::exchange(patches_.queue, {})) patching();
  for (const std::string& uid : chosen->victims) terminate(uid);
  pod.progress.nominated_node = chosen->node_name;
  update(entry);
}

}  // namespace rayberth
