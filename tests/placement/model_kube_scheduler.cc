// The model's two kube-schedulers: ours, which calls the extender, and the default one.

#include "simulate/workload.h"
#include "tests/placement/model_cluster.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;

bool is_open_to(const ModelCluster::Tenant& tenant, const ModelCluster::Machine& machine) {
  return !machine.node.closed_until || tenant.pod.tolerates_closure;
}

}  // namespace

void ModelCluster::retry_all() {
  for (const auto& [uid, tenant] : pods_) {
    if (tenant.pod.node_name.empty()) to_try_.emplace(uid, now_ + milliseconds(dice_->below(1000)));
  }
}

void ModelCluster::answer(uint64_t ticket, bool bound) {
  const auto call = open_binds_.extract(ticket);
  ASSERT_TRUE(call) << "a bind call was answered twice";
  if (!bound && assumed_.erase(call.mapped()) > 0) retry_all();
}

std::vector<const ModelCluster::Tenant*> ModelCluster::in_the_way(const Tenant& tenant,
                                                                  const std::string& node) const {
  std::vector<const Tenant*> found = bound_to(node);
  for (const auto& [uid, other] : pods_) {
    if (&other == &tenant || !other.pod.node_name.empty()) continue;
    const bool nominated = other.pod.progress.nominated_node == node &&
                           other.pod.scheduling.priority >= tenant.pod.scheduling.priority;
    if (assumed_.contains(uid) ? assumed_.at(uid) == node : nominated) found.push_back(&other);
  }
  return found;
}

bool ModelCluster::can_run(const Tenant& tenant, const Machine& machine,
                           const std::vector<const Tenant*>& others) {
  int64_t gpus = tenant.pod.request.of(kNvidiaGpu);
  int64_t volumes = 1;
  for (const Tenant* other : others) {
    if ((!tenant.avoids.empty() && tenant.avoids == other->app) ||
        (!other->avoids.empty() && other->avoids == tenant.app))
      return false;
    gpus += other->pod.request.of(kNvidiaGpu);
    volumes += other->volume_zone.empty() ? 0 : 1;
  }
  return gpus <= machine.gpus && !machine.node.unschedulable &&
         (tenant.volume_zone.empty() ||
          (volumes <= machine.volumes && value_of(machine.node.labels, "zone") == tenant.volume_zone));
}

bool ModelCluster::has_company(const Tenant& tenant, const Machine& machine,
                               const std::set<std::string>& gone) const {
  return tenant.needs.empty() || std::ranges::any_of(pods_, [&](const auto& entry) {
           const Tenant& other = entry.second;
           return other.app == tenant.needs && !other.pod.node_name.empty() && !gone.contains(entry.first) &&
                  value_of(nodes_.at(other.pod.node_name).node.labels, "zone") ==
                      value_of(machine.node.labels, "zone");
         });
}

// Says whether the extender took one of the nodes.
bool ModelCluster::offer(Tenant& tenant, const Strings& names, std::string& message) {
  const PodNeeds& pod = tenant.pod;
  Nodes offered;
  for (const std::string& name : names) {
    const Machine& machine = nodes_.at(name);
    if (is_open_to(tenant, machine) && has_company(tenant, machine) &&
        can_run(tenant, machine, in_the_way(tenant, name)))
      offered.push_back(scheduler_->books().cluster.node(name));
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

// It knows of no hold or nomination of ours. It is spared only the race with a Binding that is under way.
void ModelCluster::schedule_by_default(Tenant& tenant) {
  for (const auto& [name, machine] : nodes_) {
    std::vector<const Tenant*> others = bound_to(name);
    for (const auto& [uid, node] : assumed_) {
      if (node == name) others.push_back(&pods_.at(uid));
    }
    if (!is_open_to(tenant, machine) || !can_run(tenant, machine, others)) continue;
    land({0, tenant.pod.ref(), name});
    return;
  }
  if (std::exchange(tenant.pod.progress.refusal, "Insufficient room").empty()) update(tenant);
}

void ModelCluster::schedule(Tenant& tenant) {
  PodNeeds& pod = tenant.pod;
  if (!pod.node_name.empty() || pod.has_our_gate || assumed_.contains(pod.uid)) return;
  if (pod.scheduler_name == "default-scheduler") return schedule_by_default(tenant);
  Strings all;
  for (const auto& [name, machine] : nodes_) all.push_back(name);
  std::string message;
  if (nodes_.contains(pod.progress.nominated_node) && offer(tenant, {pod.progress.nominated_node}, message))
    return;
  if (offer(tenant, all, message)) return;
  if (message.starts_with(kMessagePrefix)) refused_by_us_.insert(pod.uid);
  preempt(tenant);
  if (std::exchange(pod.progress.refusal, message) != message) update(tenant);
}

void ModelCluster::preempt(Tenant& tenant) {
  PodNeeds& pod = tenant.pod;
  const std::string& nominated = pod.progress.nominated_node;
  if (!nominated.empty() &&
      std::ranges::any_of(bound_to(nominated), [](const Tenant* other) { return other->pod.deleting; }))
    return;
  std::vector<Eviction> candidates;
  for (const auto& [name, machine] : nodes_) {
    std::vector<const Tenant*> others = in_the_way(tenant, name);
    if (!is_open_to(tenant, machine) || !has_company(tenant, machine)) continue;
    Eviction candidate{name};
    for (const Tenant* other : bound_to(name)) {
      if (other->pod.scheduling.priority >= pod.scheduling.priority || can_run(tenant, machine, others))
        continue;
      candidate.victims.push_back(other->pod.uid);
      std::erase(others, other);
    }
    if (candidate.victims.empty() || !can_run(tenant, machine, others)) continue;
    for (const std::string& uid : Strings(candidate.victims)) {
      others.push_back(&pods_.at(uid));
      if (can_run(tenant, machine, others)) {
        std::erase(candidate.victims, uid);
      } else {
        others.pop_back();
      }
    }
    candidates.push_back(candidate);
  }
  const Eviction* chosen =
      candidates.empty() ? nullptr : scheduler_->apply(PreemptCall{pod, candidates}, now_);
  if (chosen == nullptr) return;
  ++tally["preemptions"];
  on_round({pod.uid}, chosen->victims);
  // The extender answers only once its patches have landed.
  for (const Effect& effect : run()) carry_out(effect);
  for (const auto& [time, patching] : std::exchange(patches_.queue, {})) patching();
  for (const std::string& uid : chosen->victims) terminate(uid);
  pod.progress.nominated_node = chosen->node_name;
  update(tenant);
}

}  // namespace rayberth
