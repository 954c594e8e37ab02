// The model's API server: its objects, its watch and the writes that it takes.

#include "simulate/scenario.h"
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
void write_rules(ModelCluster::ModelPod& entry) {
  if (!entry.app.empty()) entry.pod.labels = "app=" + entry.app;
  PodAffinity affinity;
  const Strings here = {entry.pod.namespace_name};
  if (!entry.avoids.empty()) affinity.forbidden.emplace_back("host", app_is(entry.avoids), here);
  if (!entry.needs.empty()) affinity.required.emplace_back("zone", app_is(entry.needs), here);
  if (affinity != PodAffinity()) entry.pod.affinity = std::make_shared<PodAffinity>(std::move(affinity));
}

}  // namespace

void ModelCluster::show(Fact fact) {
  later(watch_, dice_->one_in(20) ? 2000 : 50,
        [this, fact = std::move(fact)] { scheduler_->apply(fact, now_); });
}

void ModelCluster::show_all_at_once() {
  for (const auto& [time, showing] : std::exchange(watch_.queue, {})) showing();
}

void ModelCluster::update(const ModelPod& entry) {
  show(PodSeen{entry.pod});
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
  for (const ModelPod* entry : bound_to(name)) erase_pod(std::string(entry->pod.uid));
  nodes_.erase(name);
  show(Gone{Kind::kNode, name});
}

void ModelCluster::put_workload(const std::string& uid, const Workload& needs) {
  show(WorkloadSeen{uid, workloads_[uid] = needs});
}

void ModelCluster::erase_workload(const std::string& uid) {
  workloads_.erase(uid);
  show(Gone{Kind::kWorkload, uid});
}

void ModelCluster::put_parent_job(const std::string& uid, const ParentJob& needs) {
  show(ParentJobSeen{uid, parent_jobs_[uid] = needs});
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

void ModelCluster::put_pod(ModelPod entry) {
  write_rules(entry);
  const std::string uid = entry.pod.uid;
  entry.pod.progress.created = std::chrono::floor<seconds>(now_);
  update(pods_[uid] = std::move(entry));
  to_try_[uid] = now_;
}

void ModelCluster::edit_pod(const std::string& uid, const std::function<void(PodNeeds&)>& change) {
  const auto entry = pods_.find(uid);
  if (entry == pods_.end()) return;
  change(entry->second.pod);
  update(entry->second);
  to_try_.emplace(uid, now_);
}

void ModelCluster::erase_pod(const std::string& uid) {
  const auto entry = pods_.extract(uid);
  if (!entry) return;
  show(Gone{Kind::kPod, uid});
  show_budget(entry.mapped().app);
  if (assumed_.erase(uid) > 0 || !entry.mapped().pod.node_name.empty()) retry_all();
}

void ModelCluster::list_into(Scheduler& scheduler) const {
  for (const auto& [name, machine] : nodes_) scheduler.apply(NodeSeen{machine.node}, now_);
  for (const auto& [uid, needs] : workloads_) scheduler.apply(WorkloadSeen{uid, needs}, now_);
  for (const auto& [uid, needs] : parent_jobs_) scheduler.apply(ParentJobSeen{uid, needs}, now_);
  for (const auto& [app, most] : budgets_)
    scheduler.apply(BudgetSeen{app, {"", app_is(app), disruptions_allowed(app)}}, now_);
  for (const auto& [uid, entry] : pods_) scheduler.apply(PodSeen{entry.pod}, now_);
}

Report ModelCluster::report() const {
  Scheduler fresh(config_);
  list_into(fresh);
  fresh.apply(HistorySeen{scheduler_->history(now_)}, now_);
  return fresh.report({}, now_);
}

void ModelCluster::relist() {
  watch_.queue.clear();

  list_into(*scheduler_);
  const auto sweep = [&](Kind kind, const auto& objects) {
    Strings gone;
    scheduler_->visit_keys(kind, "", [&](const std::string& key) {
      if (!objects.contains(key)) gone.push_back(key);
    });
    for (const std::string& key : gone) scheduler_->apply(Gone{kind, key}, now_);
    scheduler_->apply(Synced{kind}, now_);
  };
  sweep(Kind::kNode, nodes_);
  sweep(Kind::kWorkload, workloads_);
  sweep(Kind::kPod, pods_);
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
    const auto entry = pods_.find(uid);
    if (entry != pods_.end() && entry->second.pod.node_name.empty() && !(lost && dice_->one_in(2))) {
      change(entry->second.pod);
      update(entry->second);
      to_try_.emplace(uid, now_);
    }
    tally["lost patches"] += lost ? 1 : 0;
    if (lost) scheduler_->apply(PatchLost{uid}, now_);
  });
}

void ModelCluster::bind(const Bind& bind) {
  const auto entry = pods_.find(bind.call.pod.uid);
  Reply outcome = entry == pods_.end() ? Reply::kRefused : Reply::kAccepted;
  if (entry != pods_.end() && !entry->second.pod.node_name.empty()) outcome = Reply::kUnknown;
  if (outcome == Reply::kAccepted && faulty_ && dice_->one_in(10)) {
    outcome = dice_->one_in(3) ? Reply::kRefused : Reply::kUnknown;
    ++tally[outcome == Reply::kRefused ? "refused Bindings" : "lost replies"];
    if (outcome == Reply::kUnknown && !bind.dry_run && !dice_->one_in(3))
      later(late_bindings_, 20'000, [this, call = bind.call] { land(call); });
  }
  if (outcome == Reply::kAccepted && !bind.dry_run && !land(bind.call)) outcome = Reply::kRefused;
  const BindResult result{bind.call, bind.dry_run, outcome, "no"};
  if (!bind.dry_run || !pauses_ || paused_) return tell(result);
  freeze();
  paused_->mail.emplace_back(result);
}

void ModelCluster::evict(const Evict& eviction) {
  const auto victim = pods_.find(eviction.pod.uid);
  const bool breaks_budget =
      victim != pods_.end() && !victim->second.pod.deleting && disruptions_allowed(victim->second.app) <= 0;
  tally["evictions against a budget"] += breaks_budget && !eviction.dry_run ? 1 : 0;
  const bool refused = breaks_budget || (faulty_ && dice_->one_in(10));
  if (!refused && !eviction.dry_run) {
    ++tally["evictions"];
    terminate(eviction.pod.uid);
  }
  tell(EvictResult{eviction.pod.uid, eviction.dry_run, refused ? "no" : ""});
}

void ModelCluster::terminate(const std::string& uid) {
  const auto entry = pods_.find(uid);
  if (entry == pods_.end()) return;
  ++tally["terminations"];
  entry->second.pod.deleting = true;
  update(entry->second);
  show_budget(entry->second.app);
  later(kubelets_, 10'000, [this, uid] { erase_pod(uid); });
}

bool ModelCluster::land(const BindCall& call) {
  const auto entry = pods_.find(call.pod.uid);
  if (entry == pods_.end() || !entry->second.pod.node_name.empty() || !nodes_.contains(call.node_name))
    return false;
  PodNeeds& pod = entry->second.pod;
  pod.node_name = call.node_name;
  pod.progress.bound = now_;
  assumed_.erase(pod.uid);
  update(entry->second);
  ++tally["bound"];
  started.insert(pod.uid);
  // The pod can be what another needs near it.
  if (!entry->second.app.empty()) retry_all();
  int64_t gpus = 0;
  for (const ModelPod* other : bound_to(call.node_name)) gpus += other->pod.request.of(kNvidiaGpu);
  EXPECT_LE(gpus, nodes_.at(call.node_name).gpus) << "room was given twice on " << call.node_name;
  for (const std::string& uid : std::exchange(refused_by_us_, {})) to_try_.emplace(uid, now_ + seconds(1));
  return true;
}

std::vector<const ModelCluster::ModelPod*> ModelCluster::bound_to(const std::string& node) const {
  std::vector<const ModelPod*> found;
  for (const auto& [uid, entry] : pods_) {
    if (entry.pod.node_name == node) found.push_back(&entry);
  }
  return found;
}

}  // namespace rayberth
