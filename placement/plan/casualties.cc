#include "placement/plan/casualties.h"

namespace rayberth {
namespace {

// Each spares the victims that were too many for a budget.
constexpr int kRounds = 8;

// `lost` are of one group.
Tenants with_their_gang(Tenants lost, const Cluster& cluster) {
  const PodState& first = lost.front()->second;
  const Kin& kin = *first.kin;
  const RayClusterNeeds* owner = cluster.ray_cluster(kin.cluster_uid);
  const auto is_gang = [](const auto& group) { return group.second.shape.has_value(); };
  // No gang is of use without its head.
  const bool whole = owner != nullptr &&
                     (owner->rules.gang || (kin.is_head() && std::ranges::any_of(owner->groups, is_gang)));
  if (!whole && !first.in_gang) return lost;
  Tenants group = running_in(kin.group_key, cluster);
  std::set<std::string_view> replicas;
  for (const Tenant* pod : lost) replicas.insert(pod->second.kin->replica);
  for (const Tenant* pod : group) {
    const std::string& replica = pod->second.kin->replica;
    if (!replica.empty() && replicas.contains(replica) && !has(lost, pod)) lost.push_back(pod);
  }
  if (owner != nullptr &&
      std::ssize(group) - std::ssize(lost) >= minimum_of(kin.group_key, kin.cluster_uid, *owner))
    return lost;
  if (!whole) return group;
  Tenants all = running_in(head_key(kin.cluster_uid), cluster);
  for (const auto& [name, spec] : owner->groups) {
    if (!spec.opted_out)
      std::ranges::copy(running_in(worker_key(kin.cluster_uid, name), cluster), std::back_inserter(all));
  }
  std::ranges::copy_if(lost, std::back_inserter(all), [&](const Tenant* pod) { return !has(all, pod); });
  return all;
}

// Weighs victims under one licence, while the cluster stays as it is.
class Judge {
 public:
  Judge(const Licence& licence, const Cluster& cluster, Time now)
      : licence_(&licence), cluster_(&cluster), now_(now) {}

  std::optional<Harm> appraise(const Tenant& victim) {
    const PodState& pod = victim.second;
    if (pod.deleting) return is_leaving(pod, now_) ? std::optional(Harm()) : std::nullopt;
    if (!may_be_chosen(victim)) return std::nullopt;
    // The members of a gang that goes whole all come to the same.
    if (const auto known = whole_gangs_.find(pod.kin->group_key); known != whole_gangs_.end())
      return known->second;
    const Tenants casualties = casualties_of({&victim}, *cluster_);
    const auto harm = objections_to(casualties).empty() ? std::optional(harm_of(casualties)) : std::nullopt;
    if (casualties.size() > 1 && casualties.size() >= running_in(pod.kin->group_key, *cluster_).size())
      whole_gangs_[pod.kin->group_key] = harm;
    return harm;
  }

  bool may_be_chosen(const Tenant& victim) const {
    return is_outranked(victim.second) ||
           (licence_->overruns && has_overrun(victim.second, *cluster_, now_) &&
            !heads_workers(*victim.second.kin));
  }

  // The casualties that may not go, or are too many for their budget.
  Tenants objections_to(const Tenants& casualties) {
    Tenants objections;
    std::map<const Budget*, int64_t> taken;
    for (const Tenant* casualty : casualties) {
      const std::vector<const Budget*>& budgets = budgets_of(*casualty);
      // The API server evicts no pod that has two.
      const bool in_budget =
          budgets.empty() || (budgets.size() == 1 && ++taken[budgets[0]] <= budgets[0]->allowed);
      if (!in_budget || !may_go(*casualty)) objections.push_back(casualty);
    }
    return objections;
  }

  // Work is counted in GPU seconds, with 16 cores for one GPU.
  Harm harm_of(const Tenants& casualties) {
    Harm harm;
    for (const Tenant* casualty : casualties) {
      const PodState& pod = casualty->second;
      const double size = static_cast<double>(cluster_->gpus_in(pod.request())) +
                          (static_cast<double>(pod.request().cpu + 1) / 16'000);
      const auto age = std::max<Time::duration>(now_ - start_of(pod), {}) + std::chrono::minutes(1);
      harm.add({std::ssize(budgets_of(*casualty)), pod.priority,
                size * std::chrono::duration<double>(age).count()});
    }
    return harm;
  }

 private:
  // Such a head may have run for long while its workers were in the queue, so it is they who tell the time.
  bool heads_workers(const Kin& kin) const {
    const RayClusterNeeds* owner = cluster_->ray_cluster(kin.cluster_uid);
    return owner != nullptr && kin.is_head() && std::ranges::any_of(owner->groups, [&](const auto& group) {
             return !cluster_->group(worker_key(kin.cluster_uid, group.first)).empty();
           });
  }

  bool is_outranked(const PodState& pod) const {
    return licence_->preempts && pod.priority < licence_->priority;
  }

  bool may_go(const Tenant& casualty) const {
    const PodState& pod = casualty.second;
    const Kin& kin = *pod.kin;
    if (pod.tenure.is_fixture || licence_->spared.contains(casualty.first) ||
        (!kin.cluster_uid.empty() && kin.cluster_uid == licence_->cluster_uid))
      return false;
    return is_outranked(pod) || (licence_->overruns && pod.priority <= licence_->priority &&
                                 (limit_of(pod, *cluster_).is_declared() || kin.is_head()));
  }

  const std::vector<const Budget*>& budgets_of(const Tenant& pod) {
    const auto [entry, added] = budgets_.try_emplace(pod.second.kin);
    if (added) entry->second = cluster_->budgets_of(*pod.second.kin);
    return entry->second;
  }

  const Licence* licence_;
  const Cluster* cluster_;
  Time now_;
  std::unordered_map<const Kin*, std::vector<const Budget*>> budgets_;
  std::unordered_map<std::string, std::optional<Harm>> whole_gangs_;
};

}  // namespace

Tenants running_in(const std::string& group_key, const Cluster& cluster) {
  Tenants pods = cluster.group(group_key);
  std::erase_if(pods, [](const Tenant* pod) { return pod->second.node == nullptr || pod->second.deleting; });
  return pods;
}

int64_t minimum_of(const std::string& group_key, const std::string& cluster_uid,
                   const RayClusterNeeds& owner) {
  for (const auto& [name, group] : owner.groups) {
    if (worker_key(cluster_uid, name) != group_key) continue;
    const GroupRules rules = group.shape ? group.shape->group : GroupRules();
    if (rules.size > 0) return rules.size * group.size.hosts;
    if (group.size.hosts > 1 && !rules.has_domain() && !owner.rules.gang) return 0;
    return (owner.autoscaling ? group.size.min_replicas : group.size.replicas) * group.size.hosts;
  }
  return INT64_MAX;
}

bool budgets_allow(const Tenants& pods, const Cluster& cluster) {
  const Licence licence{.priority = INT32_MAX, .preempts = true};
  return Judge(licence, cluster, {}).objections_to(pods).empty();
}

Tenants casualties_of(const Tenants& victims, const Cluster& cluster) {
  Tenants casualties;
  std::map<std::string_view, Tenants> groups;
  for (const Tenant* victim : victims) {
    const std::string& key = victim->second.kin->group_key;
    if (!victim->second.deleting) (key.empty() ? casualties : groups[key]).push_back(victim);
  }
  std::set<const Tenant*> seen;
  for (auto& [key, lost] : groups) {
    std::ranges::copy_if(with_their_gang(std::move(lost), cluster), std::back_inserter(casualties),
                         [&](const Tenant* pod) { return seen.insert(pod).second; });
  }
  return casualties;
}

bool may_evict(const Tenants& victims, const Licence& licence, const Cluster& cluster, Time now) {
  return Judge(licence, cluster, now).objections_to(casualties_of(victims, cluster)).empty();
}

std::optional<Clearing> choose_victims(const GangNeeds& gang, Draft& draft, Licence licence, Time now) {
  const Cluster& cluster = draft.cluster();
  for (int round = 0; round < kRounds; ++round) {
    Judge judge(licence, cluster, now);
    const Appraiser appraiser{
        [&](const Tenant& pod) { return judge.appraise(pod); },
        [&](const Tenants& pods) { return judge.harm_of(casualties_of(pods, cluster)); }};
    std::optional<Clearing> clearing = clear_room(gang, cluster.nodes(), draft, appraiser);
    if (!clearing) break;
    const Tenants casualties = casualties_of(clearing->leaving, cluster);
    const Tenants objections = judge.objections_to(casualties);
    if (objections.empty()) {
      std::erase_if(clearing->leaving, [](const Tenant* pod) { return !pod->second.deleting; });
      clearing->leaving.insert(clearing->leaving.end(), casualties.begin(), casualties.end());
      return clearing;
    }
    for (const Tenant* pod : objections) {
      // A pod that was not chosen itself goes because one too many of its RayCluster was.
      const auto cause = std::ranges::find_if(clearing->leaving, [&](const Tenant* chosen) {
        return !chosen->second.deleting && chosen->second.kin->cluster_uid == pod->second.kin->cluster_uid;
      });
      licence.spared.insert((has(clearing->leaving, pod) ? pod : *cause)->first);
    }
  }
  return std::nullopt;
}

}  // namespace rayberth
