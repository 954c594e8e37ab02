#include "placement/actions/move.h"

#include "placement/actions/obstacles.h"
#include "placement/actions/preempt.h"
#include "placement/actions/proposal.h"
#include "placement/actions/words.h"
#include "placement/policy/losses.h"

namespace rayberth {
namespace {

// The pods that share a required domain with a pending one.
struct Company {
  std::string key;
  bool is_whole = false;  // By the workload's own rule.
  Strings group_keys;
  PodEntries running;
};

Company company_of(const Cluster& cluster, const PodNeeds& pod, bool is_whole) {
  const Workload* owner = cluster.workload(pod.workload_id);
  Company company;
  if (owner == nullptr) return company;
  company.key = (is_whole ? owner->rules : pod.group).required_topology;
  company.is_whole = is_whole;
  if (company.key.empty()) return company;
  if (is_whole) {
    for (const auto& [name, group] : owner->sets) {
      if (!group.opted_out) company.group_keys.push_back(set_key(pod.workload_id, name));
    }
  } else {
    company.group_keys = {pod.group_key()};
  }
  for (const std::string& key : company.group_keys)
    std::ranges::copy(running_in(key, cluster), std::back_inserter(company.running));
  return company;
}

std::chrono::seconds move_after(const Cluster& cluster, const PodNeeds& pod) {
  const Workload* owner = cluster.workload(pod.workload_id);
  return pod.move_after.count() > 0 || owner == nullptr ? pod.move_after : owner->move_after;
}

// A replica that an autoscaler adds beyond the minimum is no member that the gang lacks.
bool is_missed(const Cluster& cluster, const PodNeeds& pod) {
  return std::ssize(running_in(pod.group_key(), cluster)) <
         minimum_of(pod.set_name(), *cluster.workload(pod.workload_id));
}

bool leads(const PodEntry* pod) {
  return pod->second.traits->is_leader();
}

std::optional<Plan> plan_move(const Snapshot& view, const Gang& gang, const Company& company, Time now) {
  const PodNeeds& pod = view.cluster.pending(gang.members.back());
  // A job that has lived without a member for so long can do without its group for a moment, but not without
  // its leader.
  const bool requeues =
      std::ranges::any_of(company.running, leads) && view.queue.job_of(gang).is_requeued(now);
  const PodEntries victims = requeues ? running_for(pod.workload_id, view.cluster) : company.running;
  if (victims.empty() || !budgets_allow(victims, view.cluster)) return std::nullopt;
  GangRequest needs = gang_anew(view, pod.workload_id, company.group_keys, company.is_whole);
  keep_off_maintenance(view, gang.members, needs);
  Draft draft = draft_for(view, pod, gang.spec.parts);
  keep_off_others(view, gang, draft, now);
  for (const PodEntry* member : company.running)
    draft.remove_pod(*member->second.node, member->second.request());
  const Preemptor preemptor = blank_preemptor(view, gang);
  const AffinityCheck affinity(needs, newcomers_beside(view, gang), preemptor.doomed, view.cluster);
  if (needs.sets.empty() || !bar_obstructed_nodes(view, gang, affinity, needs).are_known) return std::nullopt;
  const std::set<const PodEntry*> moving(company.running.begin(), company.running.end());
  needs = affinity.confine(std::move(needs), view.cluster.nodes(),
                           [&](const PodEntry& other) { return !moving.contains(&other); });
  Nodes plan = plan_gang(needs, draft, &view.scorer);
  while (!plan.empty() && part_clashing_sets(needs, plan, view.cluster.nodes()))
    plan = plan_gang(needs, draft, &view.scorer);
  if (plan.empty()) return std::nullopt;
  return Plan{placements_of(needs, {}, plan),
              victims,
              EvictionCause::kMove,
              {.neighbours = uids_of(affinity.needed())},
              requeues ? std::set{pod.workload_id} : std::set<std::string>()};
}

// Time::max() for never.
Time when_to_move(const Snapshot& view, const Gang& gang) {
  if (!view.cluster.settings().may_evict() ||
      !view.cluster.settings().eviction.allows_victims_in(gang.namespace_name))
    return Time::max();
  const PodNeeds& pod = view.cluster.pending(gang.members.back());
  const std::chrono::seconds patience = move_after(view.cluster, pod);
  if (patience.count() == 0 || view.cluster.workload(pod.workload_id) == nullptr ||
      !is_missed(view.cluster, pod))
    return Time::max();
  // What an earlier attempt waited for was no member of this one.
  Time due = std::max(gang.key.since, view.cluster.workload(pod.workload_id)->created) + patience;
  for (const std::string& uid : gang.members) {
    const EvictionBackoff& backoff = view.queue.at(uid).evictions;
    due = std::max({due, backoff.until, backoff.spared_until});
  }
  return due;
}

class Move : public Action {
 public:
  explicit Move(Review& review) : review_(&review) {}

  std::string_view name() const override { return "move"; }

  bool concerns(const Gang& gang) const override {
    return gang.reason.refusal == Refusal::kDomainFull && gang.lacks_only_room();
  }

  Outcome attempt(const Gang& gang) override {
    const Snapshot& view = review_->view;
    const Time now = review_->now;
    const Time due = when_to_move(view, gang);
    review_->remind(due);
    if (now < due) return {};
    review_->charge(review_->size(), false);
    const Job job = view.queue.job_of(gang);
    if (job.life(now) != Life::kLive) return {};
    // The group alone moves, if that is enough.
    for (const bool is_whole : {false, true}) {
      std::optional<Plan> plan = plan_move(
          view, gang, company_of(view.cluster, view.cluster.pending(gang.members.back()), is_whole), now);
      if (!plan) continue;

      if (std::ranges::any_of(plan->victims, leads) && plan->requeued.empty() && !job.survives_its_leader()) {
        return {.event = GangEvent{"GroupNotMoving",
                                   fmt::format("{} is not moved, because it would fail without its head",
                                               name_of_job(view.cluster, gang.members.front()))}};
      }
      Outcome outcome{.lifts_gates = true};
      if (is_tried(view, gang)) outcome.propose_eviction(std::move(*plan), view.cluster);
      return outcome;
    }
    return {};
  }

 private:
  Review* review_;
};

}  // namespace

std::unique_ptr<Action> make_move(Review& review) {
  return std::make_unique<Move>(review);
}

std::optional<ZonePin> zone_pin_for(const Cluster& cluster, const PodNeeds& pod) {
  for (const bool is_whole : {false, true}) {
    const Company company = company_of(cluster, pod, is_whole);
    if (company.running.empty() || has(cluster.config().labels.keys.region, company.key)) continue;
    Nodes anchors;
    for (const PodEntry* member : company.running) anchors.push_back(member->second.node);
    const Level level = level_of(company.key, cluster.config().labels.topology_levels);
    const std::string domain = commonest_domain(anchors, level);
    std::set<std::string> zones;
    for (const NodeState* node : cluster.nodes()) {
      if (domain.ends_with(value_of(node->node.labels, company.key)) && domain_of(*node, level) == domain)
        zones.insert(value_of(node->node.labels, kZoneLabel));
    }
    // A pod that must stay in its zone would keep its gang from moving to another.
    if (!domain.empty() && zones.size() == 1 && !zones.begin()->empty())
      return ZonePin{*zones.begin(), move_after(cluster, pod).count() == 0};
  }
  return std::nullopt;
}

}  // namespace rayberth
