#include "placement/schedule/moving.h"

#include "placement/policy/losses.h"
#include "placement/schedule/announce.h"
#include "placement/schedule/choosing.h"
#include "placement/schedule/eviction.h"
#include "placement/schedule/obstacles.h"

namespace rayberth {
namespace {

// The pods that share a required domain with a pending one.
struct Company {
  std::string key;
  bool is_whole = false;  // By the workload's own rule.
  Strings group_keys;
  PodEntries running;
};

Company company_of(const Books& books, const PodNeeds& pod, bool is_whole) {
  const Workload* owner = books.cluster.workload(pod.workload_id);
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
    std::ranges::copy(running_in(key, books.cluster), std::back_inserter(company.running));
  return company;
}

std::chrono::seconds move_after(const Books& books, const PodNeeds& pod) {
  const Workload* owner = books.cluster.workload(pod.workload_id);
  return pod.move_after.count() > 0 || owner == nullptr ? pod.move_after : owner->move_after;
}

// A replica that an autoscaler adds beyond the minimum is no member that the gang lacks.
bool is_missed(const Books& books, const PodNeeds& pod) {
  return std::ssize(running_in(pod.group_key(), books.cluster)) <
         minimum_of(pod.set_name(), *books.cluster.workload(pod.workload_id));
}

std::optional<Reservation> plan_move(const Books& books, const Gang& gang, const Company& company, Time now) {
  const PodNeeds& pod = books.pending(gang.members.back());
  if (company.running.empty() || !budgets_allow(company.running, books.cluster)) return std::nullopt;
  GangRequest needs = gang_anew(books, pod.workload_id, company.group_keys, company.is_whole);
  Draft draft = draft_for(books, pod, gang.lineup.parts);
  keep_off_others(books, gang, draft, now);
  for (const PodEntry* member : company.running)
    draft.remove_pod(*member->second.node, member->second.request());
  const Preemptor preemptor = blank_preemptor(books, gang);
  const AffinityCheck affinity(needs, newcomers_beside(books, gang), preemptor.doomed, books.cluster);
  if (needs.sets.empty() || !bar_obstructed_nodes(books, gang, affinity, needs).are_known)
    return std::nullopt;
  const std::set<const PodEntry*> moving(company.running.begin(), company.running.end());
  needs = affinity.confine(std::move(needs), books.cluster.nodes(),
                           [&](const PodEntry& other) { return !moving.contains(&other); });
  Nodes plan = plan_gang(needs, draft, &books.scorer);
  while (!plan.empty() && part_clashing_sets(needs, plan, books.cluster.nodes()))
    plan = plan_gang(needs, draft, &books.scorer);
  if (plan.empty()) return std::nullopt;
  Reservation reservation = reservation_for(gang, needs, plan);
  for (const PodEntry* other : affinity.needed()) reservation.neighbours.push_back(other->first);
  for (const PodEntry* member : company.running)
    reservation.victims[member->first].cause = Victim::Cause::kMove;
  return reservation;
}

}  // namespace

Time when_to_move(const Books& books, const Gang& gang) {
  if (gang.reason.refusal != Refusal::kDomainFull || !books.config.placement.may_evict()) return Time::max();
  const PodNeeds& pod = books.pending(gang.members.back());
  const std::chrono::seconds patience = move_after(books, pod);
  if (patience.count() == 0 || books.cluster.workload(pod.workload_id) == nullptr || !is_missed(books, pod))
    return Time::max();
  Time due = gang.standing.since + patience;
  for (const std::string& uid : gang.members) {
    const Setbacks& setbacks = books.roster.at(uid).setbacks;
    due = std::max({due, setbacks.evict_after, setbacks.spared_until});
  }
  return due;
}

std::optional<Reservation> begin_moving(Books& books, Gang& gang, Time now) {
  const PodTraits& traits = books.traits(gang);
  if (books.cluster.job_of(traits).life(now) != Life::kLive) return std::nullopt;
  // The group alone moves, if that is enough.
  for (const bool is_whole : {false, true}) {
    const Company company = company_of(books, books.pending(gang.members.back()), is_whole);
    std::optional<Reservation> reservation = plan_move(books, gang, company, now);
    if (!reservation) continue;
    const auto is_leader = [](const PodEntry* pod) { return pod->second.traits->is_leader(); };
    if (std::ranges::any_of(company.running, is_leader) &&
        !books.cluster.job_of(traits).survives_its_leader()) {
      if (!std::exchange(gang.has_refused_a_move, true)) {
        warn_members(books, gang, "GroupNotMoving",
                     fmt::format("{} is not moved, because it would fail without its head",
                                 name_of_job(books, gang.members.front())));
      }
      break;
    }
    if (!lacks_only_room(books, gang)) break;
    rehearse(books, gang, *reservation, {}, now);
    return reservation;
  }
  return std::nullopt;
}

std::optional<ZonePin> zone_pin_for(const Books& books, const PodNeeds& pod) {
  for (const bool is_whole : {false, true}) {
    const Company company = company_of(books, pod, is_whole);
    if (company.running.empty() || has(books.config.labels.keys.region, company.key)) continue;
    Nodes anchors;
    for (const PodEntry* member : company.running) anchors.push_back(member->second.node);
    const Level level = level_of(company.key, books.config.labels.topology_levels);
    const std::string domain = commonest_domain(anchors, level);
    std::set<std::string> zones;
    for (const NodeState* node : books.cluster.nodes()) {
      if (domain.ends_with(value_of(node->node.labels, company.key)) && domain_of(*node, level) == domain)
        zones.insert(value_of(node->node.labels, kZoneLabel));
    }
    // A pod that must stay in its zone would keep its gang from moving to another.
    if (!domain.empty() && zones.size() == 1 && !zones.begin()->empty())
      return ZonePin{*zones.begin(), move_after(books, pod).count() == 0};
  }
  return std::nullopt;
}

}  // namespace rayberth
