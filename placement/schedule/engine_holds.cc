// Planning a gang, and the hold that keeps its room until every member is at the barrier.

#include "placement/schedule/engine.h"

namespace rayberth {
namespace {

// The most that any member asks for. A group's pods differ only while its template is being changed.
Amounts largest_request(const Gang& gang, const Engine& engine) {
  Amounts request;
  for (const PodNeeds* member : gang.members) request.raise_to(engine.counted_request(*member));
  return request;
}

std::vector<const Eligibility*> distinct_eligibilities(const Gang& gang) {
  std::vector<const Eligibility*> all;
  for (const PodNeeds* member : gang.members) {
    if (std::ranges::none_of(all, [&](const Eligibility* known) { return *known == member->eligibility; })) {
      all.push_back(&member->eligibility);
    }
  }
  return all;
}

// An opening for each node that every member may use and that has room, by `free_of`.
template <class FreeOf>
std::vector<Opening> open_nodes(const Gang& gang, const Amounts& request, const Nodes& nodes,
                                const FreeOf& free_of) {
  const std::vector<const Eligibility*> eligibilities = distinct_eligibilities(gang);
  const bool one_each =
      std::ranges::any_of(gang.members, [](const PodNeeds* pod) { return pod->scheduling.one_per_node; });
  std::vector<Opening> openings;
  for (const NodeState* node : nodes) {
    const int64_t room = node == nullptr ? 0 : slots(request, free_of(*node));
    if (room == 0 || (one_each && has(gang.layout.anchors, node)) ||
        !std::ranges::all_of(eligibilities,
                             [&](const Eligibility* one) { return is_eligible(*one, *node); })) {
      continue;
    }
    openings.push_back({node, one_each ? 1 : room});
  }
  return openings;
}

}  // namespace

std::vector<Opening> Engine::openings_for(const Gang& gang, const Nodes& nodes, const Vacancy* vacancy,
                                          Time now) {
  const PodNeeds& first = *gang.members.front();
  std::map<const NodeState*, Amounts> adjusted;
  const auto adjust = [&](const NodeState* node, const Amounts& amounts, int64_t times) {
    if (node != nullptr) adjusted.try_emplace(node, node->free).first->second.add(amounts, times);
  };
  if (vacancy != nullptr) adjust(vacancy->node, vacancy->amounts, 1);
  // kube-scheduler keeps room for a pod that has preempted, and would not let a member have it.
  for (const std::string& uid : cluster_.nominated_pods()) {
    const PodState& pod = *cluster_.pod(uid);
    if (pod.group_key != first.group_key() && pod.priority >= first.scheduling.priority &&
        ledger_.find(uid) == nullptr) {
      adjust(cluster_.node(pod.pending->scheduling.nominated_node), pod.request, -1);
    }
  }
  const Amounts request = largest_request(gang, *this);
  std::vector<Opening> openings =
      open_nodes(gang, request, nodes, [&](const NodeState& node) -> const Amounts& {
        const auto found = adjusted.find(&node);
        return found == adjusted.end() ? node.free : found->second;
      });
  scorer_.begin(first, request, now);
  for (Opening& opening : openings) opening.rank = scorer_.rank(*opening.node);
  return openings;
}

Refusal Engine::check_limits(const PodNeeds& pod, const Gang& gang, Time now) const {
  if (gang.members.size() == 1) return Refusal::kNone;  // It needs no hold.
  if (const auto cooling = cool_downs_.find(pod.group_key());
      cooling != cool_downs_.end() && now < cooling->second.until) {
    return Refusal::kCoolDown;
  }
  const auto open = std::ranges::count(ledger_.holds(), pod.namespace_name,
                                       [](const auto& hold) { return hold.second.namespace_name; });
  return open >= config_.placement.groups.holds_per_namespace ? Refusal::kHoldLimit : Refusal::kNone;
}

Refusal Engine::why_unplaced(const PodNeeds& pod, const Gang& gang, std::string& detail) const {
  const GroupRules& rules = pod.group;
  if (const std::string domain = fixed_domain(gang.layout); !domain.empty()) {
    detail = fmt::format("{} {}", rules.required_topology, domain);
    return Refusal::kDomainFull;
  }
  detail = fmt::format("{} pods", gang.members.size());
  if (!rules.required_topology.empty()) detail += " in one " + rules.required_topology;
  if (!rules.replica_topology.empty()) detail += ", each replica in one " + rules.replica_topology;
  const auto when_empty =
      open_nodes(gang, largest_request(gang, *this), cluster_.nodes(),
                 [](const NodeState& node) -> const Amounts& { return node.allocatable; });
  return lay_out(gang.layout, when_empty).empty() ? Refusal::kLargerThanAnyDomain : Refusal::kNoDomainHasRoom;
}

Decision Engine::assess_member(const PodNeeds& pod, const Nodes& offered, Time now, const Vacancy* vacancy) {
  // Even for a preference: a mistyped key must not be ignored in silence.
  for (const std::string* key :
       {&pod.group.required_topology, &pod.group.preferred_topology, &pod.group.replica_topology}) {
    const auto has_key = [&](const NodeState* node) { return !value_of(node->node.labels, *key).empty(); };
    if (!key->empty() && std::ranges::none_of(cluster_.nodes(), has_key))
      return {.refusal = Refusal::kNoTopologyKey, .detail = *key};
  }
  Decision decision{.gang = form_gang(pod, cluster_, ledger_, config_)};
  const Gang& gang = decision.gang;
  decision.refusal = gang.refusal != Refusal::kNone ? gang.refusal : check_limits(pod, gang, now);
  decision.detail = gang.detail;
  if (decision.refusal != Refusal::kNone) return decision;

  // A node that a sibling is nominated for looks full to this member, but not to the gang.
  Nodes nodes = offered;
  for (const PodNeeds* member : gang.members) {
    const NodeState* nominated =
        member->uid == pod.uid ? nullptr : cluster_.node(member->scheduling.nominated_node);
    if (nominated != nullptr && !has(nodes, nominated)) nodes.push_back(nominated);
  }
  decision.openings = openings_for(gang, nodes, vacancy, now);
  decision.plan = lay_out(gang.layout, decision.openings);
  if (decision.plan.empty()) {
    decision.refusal = why_unplaced(pod, gang, decision.detail);
  } else {
    decision.nodes = {
        decision.plan[std::ranges::find(gang.members, pod.uid, &PodNeeds::uid) - gang.members.begin()]};
  }
  return decision;
}

void Engine::hold(const Decision& decision, const std::string& asking_uid, Time now) {
  const std::vector<const PodNeeds*>& members = decision.gang.members;
  if (members.size() == 1) {
    charge(*members[0], *decision.plan[0], Reservation::Stage::kCharged, now);
  } else {
    Hold hold{
        members[0]->group_key(), members[0]->namespace_name, {}, 0, now + config_.placement.groups.hold_time};
    std::vector<Amounts> requests;
    for (const PodNeeds* member : members) {
      hold.members.push_back(member->uid);
      requests.push_back(member->request);
    }
    ledger_.open_hold(std::move(hold), decision.plan, requests);
  }
  for (size_t i = 0; i < members.size(); ++i) {
    if (const auto attempt = attempts_.find(members[i]->uid); attempt != attempts_.end()) {
      attempt->second.asleep = false;
      attempt->second.approved.clear();
    }
    // kube-scheduler tries a nominated node first, which spares each member a scan of the cluster.
    if (members[i]->uid != asking_uid) act(Action::Type::kNominate, *members[i], decision.plan[i]->node.name);
  }
}

Decision Engine::filter_member(const PodNeeds& pod, Attempt& attempt, const Nodes& offered, Time now) {
  attempt.hold_failure.clear();
  const Reservation* reservation = ledger_.find(pod.uid);
  if (reservation != nullptr && has(offered, reservation->node) &&
      is_eligible(pod.eligibility, *reservation->node) &&
      (reservation->hold != 0 ||
       fits(counted_request(pod), with(reservation->node->free, reservation->amounts)))) {
    attempt.refused_nominated_offer = false;
    return {.nodes = {reservation->node}};
  }
  // A nominated pod is first offered that node alone. If we refuse, the same cycle goes on to scan them all.
  const bool nominated_only =
      offered.size() == 1 && offered[0] != nullptr && offered[0]->node.name == pod.scheduling.nominated_node;
  attempt.refused_nominated_offer = nominated_only && !attempt.refused_nominated_offer;
  if (attempt.refused_nominated_offer) return {.refusal = Refusal::kNominatedOnly};

  if (reservation != nullptr && reservation->hold != 0) {
    fail_hold(reservation->hold,
              fmt::format("kube-scheduler ruled out node {} for a member", reservation->node->node.name),
              false, now);
    attempt.hold_failure.clear();
  }
  ledger_.release(pod.uid);
  Decision decision = assess(pod, offered, now);
  if (!decision.plan.empty()) {
    hold(decision, pod.uid, now);
    // Its own node may be one that only a sibling's nomination hides. It is woken once that has moved.
    if (!has(offered, decision.nodes[0])) {
      act(Action::Type::kNominate, pod, decision.nodes[0]->node.name);
      return {.refusal = Refusal::kNominatedOnly};
    }
  } else if (!pod.scheduling.nominated_node.empty() &&
             (attempt.preempting_on.empty() || now >= attempt.preempting_until)) {
    act(Action::Type::kNominate, pod,
        "");  // A waiting group holds nothing, in kube-scheduler's books either.
  }
  return decision;
}

std::string Engine::flaw_in(const Hold& hold) const {
  for (const std::string& uid : hold.members) {
    const PodState* pod = cluster_.pod(uid);
    if (pod == nullptr || !pod->pending || pod->deleting) return "a member was deleted";
    const Reservation& reservation = *ledger_.find(uid);
    const NodeState& node = *reservation.node;
    if (!is_eligible(pod->pending->eligibility, node))
      return fmt::format("node {} was cordoned, changed or removed", node.node.name);
    if (!fits(counted_request(*pod->pending), with(node.free, reservation.amounts))) {
      return fmt::format("another scheduler took the room on node {}", node.node.name);
    }
  }
  return "";
}

void Engine::fail_hold(uint64_t id, const std::string& reason, bool expired, Time now) {
  const Hold failed = ledger_.holds().at(id);
  ledger_.cancel_hold(id);
  ++(expired ? counts_.expired_holds : counts_.broken_holds);

  // The pause also lets kube-scheduler forget the members it had assumed, before the next plan.
  CoolDown& cooling = cool_downs_[failed.group_key];
  const auto full = config_.placement.groups.cool_down * (1 << std::clamp(cooling.failures - 1, 0, 3));
  cooling.until =
      now + (expired || cooling.failures > 0 ? full
                                             : std::min<std::chrono::seconds>(full, std::chrono::seconds(1)));
  ++cooling.failures;
  gangs_due_ = true;

  const std::string message = "the gang's hold was released, because " + reason;
  const PodNeeds* first = nullptr;
  for (const std::string& uid : failed.members) {
    const PodState* pod = cluster_.pod(uid);
    if (pod == nullptr || !pod->pending) continue;
    if (const auto attempt = attempts_.find(uid); attempt != attempts_.end())
      attempt->second.hold_failure = message;
    act(Action::Type::kNominate, *pod->pending, "");
    if (first == nullptr || pod->pending->name < first->name) first = pod->pending.get();
  }
  if (first != nullptr) act(Action::Type::kWarn, *first, message, "HoldReleased");
}

void Engine::review_holds(Time now) {
  for (auto next = ledger_.holds().begin(); next != ledger_.holds().end();) {
    const auto& [id, hold] = *next++;
    if (now >= hold.expires) {
      fail_hold(
          id,
          fmt::format("only {} of {} members were ready to bind in time", hold.arrived, hold.members.size()),
          true, now);
    } else if (const std::string flaw = flaw_in(hold); !flaw.empty()) {
      fail_hold(id, flaw, false, now);
    }
  }
}

// A process that died among the final binds leaves a gang partly bound. Those are completed first, before
// other pods take their room.
void Engine::resume_gangs(const std::string& scheduler_name, Time now) {
  std::set<std::pair<std::string, std::string>> tried;
  for (const auto& [uid, pod] : cluster_.pods()) {
    if (!pod.pending || !pod.in_gang || ledger_.find(uid) != nullptr ||
        !tried.emplace(pod.group_key, pod.replica).second)
      continue;
    // Another scheduler's pods would never come for their room.
    const bool ours = pod.pending->scheduler_name == scheduler_name ||
                      pod.pending->scheduler_name == config_.placement.scheduler_name;
    if (!ours || !form_gang(*pod.pending, cluster_, ledger_, config_).completes_a_bound_part) continue;
    const Decision decision = assess(*pod.pending, schedulable_nodes(*pod.pending), now);
    if (!decision.plan.empty()) hold(decision, "", now);
  }
}

}  // namespace rayberth
