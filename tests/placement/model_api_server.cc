// The model's API server: its objects, its watch and the writes that it takes.

#include "simulate/workload.h"
#include "tests/placement/model_cluster.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using std::chrono::seconds;
using Reply = BindResult::Outcome;

Term app_is(const std::string& app) {
  return {{"app", Requirement::Operator::kIn, {app}}};
}

// As the pod's spec would say it.
void write_rules(ModelCluster::Tenant& tenant) {
  if (!tenant.app.empty()) tenant.pod.labels = "app=" + tenant.app;
  PodAffinity affinity;
  const Strings here = {tenant.pod.namespace_name};
  if (!tenant.avoids.empty()) affinity.forbidden.emplace_back("host", app_is(tenant.avoids), here);
  if (!tenant.needs.empty()) affinity.required.emplace_back("zone", app_is(tenant.needs), here);
  if (affinity != PodAffinity()) tenant.pod.affinity = std::make_shared<PodAffinity>(std::move(affinity));
}

}  // namespace

void ModelCluster::show(Fact fact) {
  later(watch_, dice_->one_in(20) ? 2000 : 50,
        [this, fact = std::move(fact)] { scheduler_->apply(fact, now_); });
}

void ModelCluster::update(const Tenant& tenant) {
  show(PodSeen{tenant.pod});
}

void ModelCluster::put_node(const Machine& machine) {
  Machine& kept = nodes_[machine.node.name];
  const auto closed_until = kept.node.closed_until;
  kept = machine;
  kept.node.closed_until = closed_until;
  show(NodeSeen{kept.node});
  retry_all();
}

void ModelCluster::erase_node(const std::string& name) {
  for (const Tenant* tenant : bound_to(name)) erase_pod(std::string(tenant->pod.uid));
  nodes_.erase(name);
  show(Gone{Kind::kNode, name});
}

void ModelCluster::put_ray_cluster(const std::string& uid, const RayClusterNeeds& needs) {
  show(RayClusterSeen{uid, ray_clusters_[uid] = needs});
}

void ModelCluster::erase_ray_cluster(const std::string& uid) {
  ray_clusters_.erase(uid);
  show(Gone{Kind::kRayCluster, uid});
}

void ModelCluster::put_ray_job(const std::string& uid, const RayJobNeeds& needs) {
  show(RayJobSeen{uid, ray_jobs_[uid] = needs});
}

void ModelCluster::put_budget(const std::string& app, int64_t most_unavailable) {
  budgets_[app] = most_unavailable;
  show_budget(app);
}

int64_t ModelCluster::disruptions_allowed(const std::string& app) const {
  if (!budgets_.contains(app)) return INT32_MAX;
  return budgets_.at(app) - std::ranges::count_if(pods_, [&](const auto& entry) {
           return entry.second.app == app && entry.second.pod.deleting;
         });
}

void ModelCluster::show_budget(const std::string& app) {
  if (budgets_.contains(app)) show(BudgetSeen{app, {"", app_is(app), disruptions_allowed(app)}});
}

void ModelCluster::put_pod(Tenant tenant) {
  write_rules(tenant);
  const std::string uid = tenant.pod.uid;
  tenant.pod.progress.created = std::chrono::floor<seconds>(now_);
  update(pods_[uid] = std::move(tenant));
  to_try_[uid] = now_;
}

void ModelCluster::edit_pod(const std::string& uid, const std::function<void(PodNeeds&)>& change) {
  const auto tenant = pods_.find(uid);
  if (tenant == pods_.end()) return;
  change(tenant->second.pod);
  update(tenant->second);
  to_try_.emplace(uid, now_);
}

void ModelCluster::erase_pod(const std::string& uid) {
  const auto entry = pods_.extract(uid);
  if (!entry) return;
  show(Gone{Kind::kPod, uid});
  show_budget(entry.mapped().app);
  if (assumed_.erase(uid) > 0 || !entry.mapped().pod.node_name.empty()) retry_all();
}

void ModelCluster::relist() {
  watch_.queue.clear();
  for (const Kind kind : {Kind::kNode, Kind::kRayCluster, Kind::kPod})
    scheduler_->apply(ListBegan{kind}, now_);
  for (const auto& [name, machine] : nodes_) scheduler_->apply(NodeSeen{machine.node}, now_);
  for (const auto& [uid, needs] : ray_clusters_) scheduler_->apply(RayClusterSeen{uid, needs}, now_);
  for (const auto& [uid, needs] : ray_jobs_) scheduler_->apply(RayJobSeen{uid, needs}, now_);
  for (const auto& [app, most] : budgets_)
    scheduler_->apply(BudgetSeen{app, {"", app_is(app), disruptions_allowed(app)}}, now_);
  for (const auto& [uid, tenant] : pods_) scheduler_->apply(PodSeen{tenant.pod}, now_);
  for (const Kind kind : {Kind::kNode, Kind::kRayCluster, Kind::kPod})
    scheduler_->apply(ListEnded{kind}, now_);
}

void ModelCluster::set_closed(const std::string& name, std::optional<uint32_t> until) {
  later(patches_, 30, [this, name, until] {
    const bool is_lost = faulty_ && dice_->one_in(20);
    if (const auto machine = nodes_.find(name); machine != nodes_.end() && !is_lost) {
      machine->second.node.closed_until = until;
      show(NodeSeen{machine->second.node});
      retry_all();
    }
    if (until) tell(CloseResult{name, is_lost ? "no" : ""});
  });
}

void ModelCluster::patch(const std::string& uid, const std::function<void(PodNeeds&)>& change) {
  later(patches_, 30, [this, uid, change] {
    const bool lost = faulty_ && dice_->one_in(10);
    const auto tenant = pods_.find(uid);
    if (tenant != pods_.end() && tenant->second.pod.node_name.empty() && !(lost && dice_->one_in(2))) {
      change(tenant->second.pod);
      update(tenant->second);
      to_try_.emplace(uid, now_);
    }
    tally["lost patches"] += lost ? 1 : 0;
    if (lost) scheduler_->apply(PatchLost{uid}, now_);
  });
}

void ModelCluster::bind(const Bind& bind) {
  const auto tenant = pods_.find(bind.call.pod.uid);
  Reply outcome = tenant == pods_.end() ? Reply::kRefused : Reply::kAccepted;
  if (tenant != pods_.end() && !tenant->second.pod.node_name.empty()) outcome = Reply::kUnknown;
  if (outcome == Reply::kAccepted && faulty_ && dice_->one_in(10)) {
    outcome = dice_->one_in(3) ? Reply::kRefused : Reply::kUnknown;
    ++tally[outcome == Reply::kRefused ? "refused Bindings" : "lost replies"];
    if (outcome == Reply::kUnknown && !bind.rehearsal && !dice_->one_in(3))
      later(late_bindings_, 20'000, [this, call = bind.call] { land(call); });
  }
  if (outcome == Reply::kAccepted && !bind.rehearsal && !land(bind.call)) outcome = Reply::kRefused;
  const BindResult result{bind.call, bind.rehearsal, outcome, "no"};
  if (!bind.rehearsal || !pauses_ || paused_) return tell(result);
  freeze();
  paused_->mail.emplace_back(result);
}

void ModelCluster::evict(const Evict& eviction) {
  const auto victim = pods_.find(eviction.pod.uid);
  const bool breaks_budget =
      victim != pods_.end() && !victim->second.pod.deleting && disruptions_allowed(victim->second.app) <= 0;
  tally["evictions against a budget"] += breaks_budget && !eviction.rehearsal ? 1 : 0;
  const bool refused = breaks_budget || (faulty_ && dice_->one_in(10));
  if (!refused && !eviction.rehearsal) {
    ++tally["evictions"];
    terminate(eviction.pod.uid);
  }
  tell(EvictResult{eviction.pod.uid, eviction.rehearsal, refused ? "no" : ""});
}

void ModelCluster::terminate(const std::string& uid) {
  const auto tenant = pods_.find(uid);
  if (tenant == pods_.end()) return;
  ++tally["terminations"];
  tenant->second.pod.deleting = true;
  update(tenant->second);
  show_budget(tenant->second.app);
  later(kubelets_, 10'000, [this, uid] { erase_pod(uid); });
}

bool ModelCluster::land(const BindCall& call) {
  const auto tenant = pods_.find(call.pod.uid);
  if (tenant == pods_.end() || !tenant->second.pod.node_name.empty() || !nodes_.contains(call.node_name))
    return false;
  PodNeeds& pod = tenant->second.pod;
  pod.node_name = call.node_name;
  pod.progress.bound = now_;
  assumed_.erase(pod.uid);
  update(tenant->second);
  ++tally["bound"];
  started.insert(pod.uid);
  // The pod can be what another needs near it.
  if (!tenant->second.app.empty()) retry_all();
  int64_t gpus = 0;
  for (const Tenant* other : bound_to(call.node_name)) gpus += other->pod.request.of(kNvidiaGpu);
  EXPECT_LE(gpus, nodes_.at(call.node_name).gpus) << "room was given twice on " << call.node_name;
  for (const std::string& uid : std::exchange(refused_by_us_, {})) to_try_.emplace(uid, now_ + seconds(1));
  return true;
}

std::vector<const ModelCluster::Tenant*> ModelCluster::bound_to(const std::string& node) const {
  std::vector<const Tenant*> found;
  for (const auto& [uid, tenant] : pods_) {
    if (tenant.pod.node_name == node) found.push_back(&tenant);
  }
  return found;
}

}  // namespace rayberth
