#include "placement/schedule/engine.h"

namespace rayberth {
namespace {

// For a Binding to be sent and to show in the watch, even one that has to reconnect.
constexpr std::chrono::seconds kBindingTime(300);

Refusal commonest(const std::vector<Refusal>& refusals) {
  std::array<size_t, kRefusalCount> counts{};
  for (const Refusal refusal : refusals) ++counts[static_cast<size_t>(refusal)];
  return refusals.empty() ? Refusal::kNoRoom
                          : static_cast<Refusal>(std::ranges::max_element(counts) - counts.begin());
}

BindVerdict refuse(std::string_view reason) {
  return {BindVerdict::Step::kRefuse, std::string(reason)};
}

}  // namespace

std::string Decision::message() const {
  return fmt::format("{}{}{}{}", kMessagePrefix, text_of(refusal), detail.empty() ? "" : ": ", detail);
}

void Engine::act(Action::Type type, const PodNeeds& pod, std::string text, std::string reason) {
  actions_.push_back({type, pod.namespace_name, pod.name, pod.uid, std::move(text), std::move(reason)});
}

void Engine::put_pod(const PodNeeds& pod, Time now) {
  if (cluster_.pod(pod.uid) == nullptr) scorer_.observe(pod, now);
  cluster_.put_pod(pod);
  if (!pod.node_name.empty()) {
    forget(pod.uid, cluster_.pod(pod.uid)->node, now);
  } else if (const auto attempt = attempts_.find(pod.uid); attempt != attempts_.end()) {
    attempt->second.watched = true;
  }
}

void Engine::erase(Kind kind, const std::string& key, Time now) {
  if (kind == Kind::kNode) cluster_.erase_node(key);
  if (kind == Kind::kRayCluster) cluster_.erase_ray_cluster(key);
  if (kind != Kind::kPod) return;
  if (const PodState* pod = cluster_.pod(key); pod != nullptr && pod->pending) deleted_[key] = now;
  cluster_.erase_pod(key);
  forget(key, nullptr, now);
}

// The pod is no longer pending.
void Engine::forget(const std::string& uid, const NodeState* bound_to, Time now) {
  if (const Reservation* reservation = ledger_.find(uid); reservation != nullptr && reservation->hold != 0) {
    fail_hold(reservation->hold,
              bound_to == nullptr ? "a member was deleted" : "a member was bound by someone else", false,
              now);
  }
  ledger_.release(uid, bound_to);
  attempts_.erase(uid);
}

// A pod that filter showed during the list was put then, and so stays even if it is newer than the list.
void Engine::end_list(Kind kind, Time now) {
  for (const std::string& key : cluster_.unlisted(kind)) erase(kind, key, now);
}

// Filter can be ahead of the watch, so its pod counts as a fact too. Null if the watch is the one ahead.
Engine::Attempt* Engine::note_attempt(const PodNeeds& pod, Time now) {
  const PodState* known = cluster_.pod(pod.uid);
  if (deleted_.contains(pod.uid) || !pod.node_name.empty() ||
      (known != nullptr && (!known->pending || known->deleting))) {
    return nullptr;
  }
  if (known == nullptr) scorer_.observe(pod, now);
  Attempt& attempt = attempts_.try_emplace(pod.uid, Attempt{.watched = known != nullptr}).first->second;
  attempt.asked_at = now;
  cluster_.put_pod(pod);
  return &attempt;
}

Amounts Engine::counted_request(const PodNeeds& pod) const {
  // kube-scheduler can find devices through resource claims, which nodes do not list, and can be told to
  // ignore a resource. It offers a node only if it has accounted for those itself.
  Amounts request = pod.request;
  std::erase_if(request.others, [&](const Amounts::Other& other) {
    return other.name.contains('/') &&
           (!cluster_.supplies(other.name) || (pod.scheduling.has_claims && cluster_.is_gpu(other.name)));
  });
  return request;
}

Refusal Engine::check_node(const PodNeeds& pod, const Amounts& request, const NodeState& node) const {
  if (const Refusal refusal = check_rules(pod.eligibility.rules, node.facts); refusal != Refusal::kNone)
    return refusal;
  if (fits(request, node.free)) return Refusal::kNone;
  return node.reserved.pods > 0 && fits(request, with(node.free, node.reserved)) ? Refusal::kReserved
                                                                                 : Refusal::kNoRoom;
}

Nodes Engine::schedulable_nodes(const PodNeeds& pod) const {
  Nodes nodes;
  std::ranges::copy_if(cluster_.nodes(), std::back_inserter(nodes), [&](const NodeState* node) {
    return fits(pod.request, node->allocatable) &&
           check_schedulable(pod.eligibility, node->node) == Refusal::kNone;
  });
  return nodes;
}

Decision Engine::assess_single(const PodNeeds& pod, const Nodes& offered, Time now) {
  const Amounts request = counted_request(pod);
  const bool has_rules = pod.eligibility.rules != NodeRules();
  const bool advising =
      pod.scheduling.has_preferences || config_.placement.mode == PlacementSettings::Mode::kAdvise;
  scorer_.begin(pod, request, now);
  Decision decision;
  Rank best;
  for (const NodeState* node : offered) {
    if (node == nullptr || !fits(request, node->free) ||
        (has_rules && check_rules(pod.eligibility.rules, node->facts) != Refusal::kNone)) {
      continue;
    }
    if (advising) {
      decision.nodes.push_back(node);
    } else if (const Rank rank = scorer_.rank(*node);
               decision.nodes.empty() || rank < best || (rank == best && node->id < decision.nodes[0]->id)) {
      decision.nodes.assign(1, node);
      best = rank;
    }
  }
  if (!decision.nodes.empty()) return decision;
  for (const NodeState* node : offered) {
    decision.per_node.push_back(node == nullptr ? Refusal::kUnknownNode : check_node(pod, request, *node));
  }
  decision.refusal = commonest(decision.per_node);
  return decision;
}

Decision Engine::assess(const PodNeeds& pod, const Nodes& offered, Time now) {
  if (!pod.bad_rule.empty()) return {.refusal = Refusal::kBadRule, .detail = pod.bad_rule};
  if (!pod.group.gang) return assess_single(pod, offered, now);
  Decision decision = assess_member(pod, offered, now);
  // The planner's reason may be untrue while some of the nodes are unknown.
  if (!is_from_the_planner(decision.refusal) || !has(offered, nullptr)) return decision;
  return {.refusal = Refusal::kUnknownNode, .per_node = std::vector(offered.size(), Refusal::kUnknownNode)};
}

void Engine::charge(const PodNeeds& pod, const NodeState& node, Reservation::Stage stage, Time now) {
  const auto time = stage == Reservation::Stage::kBinding ? kBindingTime : config_.placement.charge_time;
  ledger_.reserve(pod.uid, {&node, pod.request, stage, now + time});
}

Decision Engine::filter(const PodNeeds& pod, const Nodes& offered, Time now) {
  Attempt* attempt = note_attempt(pod, now);
  if (attempt == nullptr) return {.refusal = Refusal::kNotPending};
  // Not at start-up: a standby's extender gets no calls, and must promise nothing.
  if (!std::exchange(resumed_, true)) resume_gangs(pod.scheduler_name, now);

  Decision decision;
  const Reservation* earlier = ledger_.find(pod.uid);
  if (pod.group.gang || (earlier != nullptr && earlier->hold != 0)) {
    decision = filter_member(pod, *attempt, offered, now);
  } else {
    ledger_.release(pod.uid);
    decision = assess(pod, offered, now);
    if (decision.nodes.size() == 1) charge(pod, *decision.nodes[0], Reservation::Stage::kCharged, now);
  }
  attempt->approved.clear();
  for (const NodeState* node : decision.nodes) attempt->approved.push_back(node->id);
  note_refusal(pod, *attempt, decision, now);
  return decision;
}

Nodes Engine::prioritize(const PodNeeds& pod, const Nodes& offered, Time now) {
  if (const Reservation* reservation = ledger_.find(pod.uid);
      reservation != nullptr && has(offered, reservation->node)) {
    return {reservation->node};
  }
  const Amounts request = counted_request(pod);
  scorer_.begin(pod, request, now);
  Nodes best;
  Rank least;
  for (const NodeState* node : offered) {
    if (node == nullptr || check_node(pod, request, *node) != Refusal::kNone) continue;
    const Rank rank = scorer_.rank(*node);
    if (best.empty() || rank < least) {
      best.clear();
      least = rank;
    }
    if (rank == least) best.push_back(node);
  }
  return best;
}

BindVerdict Engine::bind(const std::string& uid, const std::string& node_name, Time now) {
  const auto attempt = attempts_.find(uid);
  const NodeState* node = cluster_.node(node_name);
  if (attempt != attempts_.end() && !attempt->second.hold_failure.empty())
    return refuse(attempt->second.hold_failure);
  if (attempt == attempts_.end() || node == nullptr || !has(attempt->second.approved, node->id)) {
    return refuse("filter has not approved this node for this pod");
  }
  const PodNeeds& pod = *cluster_.pod(uid)->pending;
  const Reservation* reservation = ledger_.find(uid);
  const bool reserved = reservation != nullptr && reservation->node == node;
  if (reserved && reservation->hold != 0) {
    if (!ledger_.arrive(uid)) return {BindVerdict::Step::kWait};
    const uint64_t id = reservation->hold;
    if (const std::string flaw = flaw_in(ledger_.holds().at(id)); !flaw.empty()) {
      fail_hold(id, flaw, false, now);
      return refuse(attempt->second.hold_failure);
    }
    ledger_.complete_hold(id, now + kBindingTime);
    cool_downs_.erase(pod.group_key());
    ++counts_.completed_holds;
    gangs_due_ = true;
  } else if (!reserved) {
    // The choice was kube-scheduler's, or the charge ran out while volumes were made ready.
    if (pod.group.gang) return refuse("the room planned for this member was released");
    if (const Refusal refusal = check_node(pod, counted_request(pod), *node); refusal != Refusal::kNone)
      return refuse(text_of(refusal));
  }
  charge(pod, *node, Reservation::Stage::kBinding, now);
  return {BindVerdict::Step::kBind};
}

void Engine::abandon_bind(const std::string& uid) {
  // A member keeps its room for the next try, since the rest of its gang is bound.
  if (const PodState* pod = cluster_.pod(uid); pod != nullptr && !pod->in_gang) ledger_.release(uid);
}

}  // namespace rayberth
