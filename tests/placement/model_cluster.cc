#include "tests/placement/model_cluster.h"

#include "runtime/files.h"
#include "simulate/workload.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using Reply = BindResult::Outcome;

constexpr seconds kLeaseDuration(15);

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

bool is_open_to(const ModelCluster::Tenant& tenant, const ModelCluster::Machine& machine) {
  return !machine.node.closed_until || tenant.pod.tolerates_closure;
}

LeaseReading lease_of(const std::string& holder, Time renewed) {
  return {.holder = holder, .term = holder, .renewal = format_timestamp(renewed), .duration = kLeaseDuration};
}

}  // namespace

std::vector<uint64_t> model_seeds() {
  std::vector<uint64_t> seeds;
  const int64_t end = parse_integer(environment("MODEL_SEEDS")).value_or(60);
  for (int64_t seed = parse_integer(environment("MODEL_FIRST_SEED")).value_or(0); seed < end; ++seed)
    seeds.push_back(seed);
  return seeds;
}

ModelCluster::ModelCluster(Config config, Dice& dice) : config_(std::move(config)), dice_(&dice) {
  restart();
}

// The API server.

void ModelCluster::later(Channel& channel, int most_ms, std::function<void()> action) {
  const Time time = now_ + milliseconds(1 + dice_->below(most_ms));
  channel.queue.emplace_back(channel.queue.empty() ? time : std::max(time, channel.queue.back().first),
                             std::move(action));
}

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

// No process can know of a Binding that lands after its own list, so those land now.
void ModelCluster::restart() {
  for (const auto& [time, landing] : std::exchange(late_bindings_.queue, {})) landing();
  patches_.queue.clear();
  bindings_.queue.clear();
  while (!open_binds_.empty()) answer(open_binds_.begin()->first, false);
  scheduler_ = std::make_unique<Scheduler>(config_);
  relist();
  scheduler_->apply(Leading{true}, now_);
}

void ModelCluster::tell(Fact fact) {
  if (is_freezing_) return paused_->mail.push_back(std::move(fact));
  scheduler_->apply(std::move(fact), now_);
}

// The requests that are under way still reach the API server.
void ModelCluster::freeze() {
  ++tally["pauses"];
  pauses_ = false;
  paused_.emplace(std::move(scheduler_));
  paused_->leadership.note_reading(lease_of("old_1", now_), tick());
  is_freezing_ = true;
  for (const auto& [time, request] : std::exchange(bindings_.queue, {})) request();
  is_freezing_ = false;
  now_ += kLeaseDuration;
  restart();
  later(wakings_, 10'000, [this] { wake_paused_leader(); });
}

// It hears the answers that it was waiting for before its watches tell it anything.
void ModelCluster::wake_paused_leader() {
  PausedLeader old = std::move(*std::exchange(paused_, std::nullopt));
  const uint64_t term = old.leadership.term();
  const auto may_write = [&] {
    if (!old.leadership.may_write(term, tick())) old.leadership.note_reading(lease_of("new_1", now_), tick());
    const bool may = old.leadership.may_write(term, tick());
    tally["fenced writes"] += may ? 0 : 1;
    return may;
  };
  while (!old.mail.empty()) {
    for (Fact& fact : std::exchange(old.mail, {})) old.scheduler->apply(std::move(fact), now_);
    for (const Effect& effect : old.scheduler->run(now_)) {
      if (const auto* bind = std::get_if<Bind>(&effect)) {
        if (bind->rehearsal) old.mail.emplace_back(BindResult{bind->call, true, Reply::kAccepted});
        if (!bind->rehearsal && may_write()) land(bind->call);
      }
      const auto* eviction = std::get_if<Evict>(&effect);
      if (eviction != nullptr && !eviction->rehearsal && may_write()) terminate(eviction->pod.uid);
    }
  }
}

// A gang's Events come just before its evictions.
Effects ModelCluster::run() {
  Effects effects = scheduler_->run(now_);
  Strings evictors;
  Strings victims;
  const auto report = [&] {
    if (!evictors.empty() && !victims.empty()) on_round(std::exchange(evictors, {}), victims);
    victims.clear();
  };
  for (const Effect& effect : effects) {
    if (const auto* eviction = std::get_if<Evict>(&effect); eviction != nullptr && !eviction->rehearsal) {
      victims.push_back(eviction->pod.uid);
      continue;
    }
    report();
    if (const auto* event = std::get_if<Warn>(&effect); event != nullptr && event->reason == "GroupEvicting")
      evictors.push_back(event->pod.uid);
  }
  report();
  return effects;
}

void ModelCluster::vet(const Vet& request) {
  VetResult result{request.pod.uid};
  const auto tenant = pods_.find(request.pod.uid);
  if (tenant == pods_.end() || (faulty_ && dice_->one_in(30))) {
    result.refusal = "no";
  } else {
    if (const std::string& zone = tenant->second.volume_zone; !zone.empty())
      result.volumes.push_back({{{{"zone", Requirement::Operator::kIn, {zone}}}}});
    edit_pod(request.pod.uid, [](PodNeeds& pod) { pod.tolerates_closure = true; });
  }
  tell(std::move(result));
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

void ModelCluster::carry_out(const Effect& effect) {
  std::visit(
      Overloaded{
          [&](const Wake& wake) {
            ++tally["wakes"];
            patch(wake.pod.uid, [wake](PodNeeds& pod) {
              if (wake.nomination) pod.progress.nominated_node = *wake.nomination;
              pod.tolerates_closure |= wake.tolerate;
            });
          },
          [&](const LiftGate& lift) { patch(lift.pod.uid, [](PodNeeds& pod) { pod.has_our_gate = false; }); },
          [&](const Bind& request) { later(bindings_, 30, [this, request] { bind(request); }); },
          [&](const AnswerBind& reply) { answer(reply.ticket, reply.error.empty()); },
          [&](const Evict& request) { later(bindings_, 30, [this, request] { evict(request); }); },
          [&](const Vet& request) { later(bindings_, 30, [this, request] { vet(request); }); },
          [&](const CloseNode& close) {
            set_closed(close.node_name, std::chrono::system_clock::to_time_t(close.until));
          },
          [&](const OpenNode& open) { set_closed(open.node_name, std::nullopt); },
          [&](const Warn& warning) { ++tally[warning.reason]; }},
      effect);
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

// kube-scheduler.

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

std::vector<const ModelCluster::Tenant*> ModelCluster::bound_to(const std::string& node) const {
  std::vector<const Tenant*> found;
  for (const auto& [uid, tenant] : pods_) {
    if (tenant.pod.node_name == node) found.push_back(&tenant);
  }
  return found;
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

void ModelCluster::pass(Time::duration time) {
  const std::array channels = {&watch_, &patches_, &bindings_, &late_bindings_, &kubelets_, &wakings_};
  const Time end = now_ + time;
  for (int steps = 0;; ++steps) {
    ASSERT_LT(steps, 200'000) << "something is going round in circles";
    Channel* channel = std::ranges::min(channels, {}, &Channel::next);
    const auto pod = std::ranges::min_element(to_try_, {}, [](const auto& entry) { return entry.second; });
    const Time next = std::min(
        {channel->next(), pod == to_try_.end() ? Time::max() : pod->second, scheduler_->next_deadline()});
    now_ = std::max(now_, std::min(next, end));
    if (next > end) return;
    if (next == scheduler_->next_deadline()) {
      for (const Effect& effect : run()) carry_out(effect);
    } else if (next == channel->next()) {
      const auto action = std::move(channel->queue.front().second);
      channel->queue.pop_front();
      action();
    } else if (const auto tenant = pods_.find(to_try_.extract(pod).key()); tenant != pods_.end()) {
      schedule(tenant->second);
    }
  }
}

}  // namespace rayberth
