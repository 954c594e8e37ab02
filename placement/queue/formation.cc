#include "placement/queue/formation.h"

#include <ranges>

#include "placement/plan/ties.h"

namespace rayberth {
namespace {

using Pods = std::vector<const PodNeeds*>;

// One replica's pods.
struct Unit {
  Pods waiting;
  int64_t placed = 0;     // Bound, or assumed on a node.
  int64_t committed = 0;  // Of those, the ones that no hold can take back.
};

// One worker group, or the leader.
struct SetCount {
  std::string key;
  std::string name;
  bool leads = false;
  bool rolls = false;
  bool comes_later = false;
  GroupRules rules;
  GroupSize size;  // Where pods do not say which replica they are of, each counts as one.
  Reason obstacle;
  Pods waiting;
  std::vector<Unit>
      ready;            // Replicas with all their pods, some of them waiting. The partly placed come first.
  int64_t running = 0;  // Replicas with all their pods committed.
  int64_t placed = 0;
  int64_t committed = 0;
  uint32_t first_bound_at = UINT32_MAX;
  uint32_t last_bound_at = 0;
};

Reason lacking_members(int64_t pods, const std::string& set_name) {
  return {
      Refusal::kMembersMissing,
      fmt::format("{} pods in all{}", pods, set_name.empty() ? "" : ", and group " + set_name + " is short")};
}

class Formation {
 public:
  Formation(const std::string& uid, const Cluster& cluster, Time now)
      : uid_(uid),
        now_(now),
        cluster_(&cluster),
        limits_(&cluster.settings().groups),
        owner_(cluster.workload(uid)) {
    for (const std::string& pod_uid : cluster.pending_pods(uid)) {
      const PodNeeds& pod = *cluster.pod(pod_uid)->pending;
      if (!pod.deleting && pod.other_gates.empty() && cluster.assumed(pod_uid) == nullptr &&
          is_ganged(pod, cluster))
        waiting_[pod.group_key()].push_back(&pod);
    }
    for (auto& [key, pods] : waiting_)
      std::ranges::sort(pods, {}, [](const PodNeeds* pod) { return std::tie(pod->name, pod->uid); });
  }

  std::vector<GangSpec> form() {
    if (waiting_.empty()) return {};
    const bool usable = owner_ != nullptr && owner_->bad_rule.empty();
    std::vector<SetCount> groups = usable ? count_sets() : std::vector<SetCount>();
    for (const auto& [key, pods] : waiting_) {
      hold_back(key, pods,
                owner_ == nullptr || usable ? Reason{Refusal::kNoWorkload}
                                            : Reason{Refusal::kBadRule, owner_->bad_rule});
    }
    cluster_anchored_ = usable && owner_->rules.has_domain() &&
                        std::ranges::any_of(groups, [](const SetCount& group) { return group.placed > 0; });
    if (usable && owner_->rules.gang && is_starting(groups)) {
      form_whole(groups);
    } else {
      for (const SetCount& group : groups) form_group(group);
    }
    return std::move(gangs_);
  }

 private:
  // Leaves in `waiting_` the pods of groups that the workload does not have.
  std::vector<SetCount> count_sets() {
    std::vector<SetCount> groups;
    const bool whole = owner_->rules.gang;
    for (const auto& [name, group] : owner_->sets) {
      std::string key = set_key(uid_, name);
      if ((whole && !group.opted_out) || (waiting_.contains(key) && (whole || !group.leads)))
        groups.push_back(count_set(std::move(key), name, group));
    }
    return groups;
  }

  SetCount count_set(std::string key, const std::string& name, const PodSet& spec) {
    SetCount set{.key = std::move(key),
                 .name = spec.leads ? std::string(kLeaderSetTitle) : name,
                 .leads = spec.leads,
                 .rolls = spec.rolls,
                 .comes_later = spec.comes_later,
                 .size = spec.size};
    if (auto entry = waiting_.extract(set.key)) set.waiting = std::move(entry.mapped());
    if (spec.shape && !spec.leads) set.rules = spec.shape->group;
    if (!set.waiting.empty()) set.rules = set.waiting.front()->group;
    check_group(set);

    std::map<std::string_view, Unit> units;
    const auto unit_of = [&](const std::string& uid, const std::string& replica) -> Unit& {
      return units[set.size.hosts > 1 ? replica : uid];
    };
    for (const PodNeeds* pod : set.waiting) unit_of(pod->uid, pod->replica).waiting.push_back(pod);
    for (const PodEntry* entry : cluster_->group(set.key)) {
      const auto& [uid, pod] = *entry;
      if (pod.deleting || cluster_->place_of(*entry) == nullptr) continue;
      Unit& unit = unit_of(uid, pod.traits->replica);
      ++unit.placed;
      if (pod.pending && cluster_->assumed(uid)->in_hold) continue;
      ++unit.committed;
      set.last_bound_at = std::max(
          set.last_bound_at, pod.pending ? UINT32_MAX : (pod.bound_at > 0 ? pod.bound_at : pod.started_at));
      if (pod.bound_at > 0) set.first_bound_at = std::min(set.first_bound_at, pod.bound_at);
    }
    for (auto& [replica, unit] : units) {
      set.placed += unit.placed;
      set.committed += unit.committed;
      set.running += unit.committed >= set.size.hosts ? 1 : 0;
      if (unit.waiting.empty() || std::ssize(unit.waiting) + unit.placed < set.size.hosts) continue;
      // Pods beyond the replica's size, as when numOfHosts was lowered, join it one by one.
      unit.waiting.resize(std::max<int64_t>(set.size.hosts - unit.placed, 1));
      set.ready.push_back(std::move(unit));
    }
    std::ranges::stable_sort(set.ready, {}, [](const Unit& unit) {
      return std::pair(unit.placed == 0, std::string_view(unit.waiting.front()->name));
    });
    return set;
  }

  void check_group(SetCount& set) const {
    GroupSize& size = set.size;
    const bool unnamed =
        size.hosts > 1 && std::ranges::any_of(cluster_->group(set.key), [](const PodEntry* pod) {
          return pod->second.traits->replica.empty();
        });
    if (unnamed && !set.rules.gang) {
      size = {size.replicas * size.hosts, size.min_replicas * size.hosts, size.max_replicas * size.hosts, 1};
    } else if (unnamed) {
      set.obstacle = {Refusal::kUnplannable, std::string(kUnnamedReplicas)};
    }
    if (set.rules.size > size.max_replicas)
      set.obstacle = {Refusal::kUnplannable, "rayberth.io/gang-size is above maxReplicas"};
  }

  // What a group has in its workload's gang. One that the autoscaler has yet to bring to its gang-size has
  // nothing there, since the autoscaler runs in the leader.
  int64_t share_of(const SetCount& group) const {
    return group.size.replicas < group.rules.size
               ? 0
               : minimum_replicas(group.rules, group.size, owner_->autoscaling, true);
  }

  // Once workers run, a lost pod is its own group's affair. A pod that is older than the first of them is not
  // a replacement, but the rest of a gang that was only partly bound.
  bool is_starting(const std::vector<SetCount>& groups) const {
    uint32_t first_bound_at = UINT32_MAX;
    bool has_workers = false;
    for (const SetCount& group : groups) {
      if (group.leads) continue;
      has_workers |= group.committed > 0;
      first_bound_at = std::min(first_bound_at, group.first_bound_at);
    }
    const auto is_original = [&](const PodNeeds* pod) {
      return pod->progress.created <= Time(std::chrono::seconds(first_bound_at));
    };
    return std::ranges::any_of(groups, [&](const SetCount& group) {
      return group.running < share_of(group) &&
             (!has_workers || std::ranges::any_of(group.waiting, is_original));
    });
  }

  void form_whole(const std::vector<SetCount>& groups) {
    GangSpec gang{.workload_id = uid_, .key = uid_};
    int64_t pods = 0;
    Pods all;
    const SetCount* short_group = nullptr;
    bool held = false;
    for (const SetCount& group : groups) {
      all.insert(all.end(), group.waiting.begin(), group.waiting.end());
      held |= group.placed > group.committed;
      if (group.committed > 0 && !group.leads) gang.precedence = Precedence::kCompletes;
      const int64_t missing = share_of(group) - group.running;
      if (missing <= 0) continue;
      pods += std::min(missing * group.size.hosts, int64_t{INT32_MAX});
      if (group.comes_later && now_ >= owner_->staged_from) {
        gang.later.push_back(group.name);
        continue;
      }
      if (std::ssize(group.ready) < missing && short_group == nullptr) short_group = &group;
      add_part(gang, group, 0, missing);
    }
    if (pods > limits_->max_size) gang.obstacle = too_large();
    if (gang.parts.size() > kMostGroupsInAGang)
      gang.obstacle = {Refusal::kUnplannable,
                       fmt::format("more than {} groups, the head's included", kMostGroupsInAGang)};
    if (gang.obstacle.refusal == Refusal::kNone && short_group != nullptr)
      gang.obstacle = lacking_members(pods, short_group->name);
    if (held) gang.obstacle = {Refusal::kFirstGangNotBound};
    if (gang.obstacle.refusal != Refusal::kNone) {
      hold_back(uid_, all, gang.obstacle);
      if (!gangs_.empty() && now_ < owner_->staged_from) gangs_.back().stands_until = owner_->staged_from;
      return;
    }
    if (const PodSet* leader = owner_->set(kLeaderSet);
        leader != nullptr && leader->opted_out && !has_bound_leader())
      gang.obstacle = {Refusal::kLeaderNotBound};
    const size_t first = gangs_.size();
    gangs_.push_back(std::move(gang));
    hold_back_others(uid_, all, first, {Refusal::kFirstGangNotBound});
  }

  void form_group(const SetCount& group) {
    if (group.waiting.empty()) return;
    const int64_t hosts = group.size.hosts;
    const int64_t quorum = group.rules.gang ? quorum_of(group.rules, group.size, owner_->autoscaling) : 1;
    const int64_t missing = quorum - group.running;
    const int64_t ready = std::ssize(group.ready);
    const Reason lacking = lacking_members(missing > 0 ? quorum * hosts : hosts, "");
    if (std::max((quorum * hosts) - group.committed, hosts) > limits_->max_size)
      return hold_back(group.key, group.waiting, too_large());
    if (group.obstacle.refusal != Refusal::kNone) return hold_back(group.key, group.waiting, group.obstacle);
    // A later pod must not be bound while the gang that makes the quorum can still fail.
    if (quorum > 1 && missing > 0 && group.placed > group.committed)
      return hold_back(group.key, group.waiting, {Refusal::kFirstGangNotBound});
    if (ready < missing) return hold_back(group.key, group.waiting, lacking);

    const bool headless = !group.leads && !has_bound_leader();
    const size_t first = gangs_.size();
    const auto add = [&](std::string key, int64_t from, int64_t count) {
      GangSpec& gang = gangs_.emplace_back(uid_, std::move(key));
      if (missing > 0 && group.committed > 0) gang.precedence = precedence_of(group, quorum);
      // The sets that went first have taken its turn for it.
      if (group.committed == 0 && owner_->staged_from != Time::max()) gang.precedence = Precedence::kReplaces;
      if (headless) gang.obstacle = {Refusal::kLeaderNotBound};
      add_part(gang, group, from, count);
    };
    if (missing > 1) add(group.key, 0, missing);
    for (int64_t i = 0; missing <= 1 && i < ready; ++i) add(group.ready[i].waiting.front()->uid, i, 1);
    hold_back_others(group.key, group.waiting, first,
                     missing > 1 ? Reason{Refusal::kFirstGangNotBound} : lacking);
  }

  // For a group that runs with fewer than its quorum. One that was scaled up has no claim to go first.
  Precedence precedence_of(const SetCount& group, int64_t quorum) const {
    const auto was_left_behind = [&](const PodNeeds* pod) {
      return pod->progress.created <= Time(std::chrono::seconds(group.last_bound_at));
    };
    if (!group.rolls && cluster_->peak_of(group.key) >= quorum * group.size.hosts)
      return Precedence::kReplaces;
    return std::ranges::count_if(group.waiting, was_left_behind) + group.committed >=
                   quorum * group.size.hosts
               ? Precedence::kCompletes
               : Precedence::kNone;
  }

  void add_part(GangSpec& gang, const SetCount& group, int64_t from, int64_t count) const {
    Part& part = gang.parts.emplace_back(group.key);
    gang.anchored |= cluster_anchored_ || group.placed > 0;
    if (group.obstacle.refusal != Refusal::kNone) gang.obstacle = group.obstacle;
    const bool has_company = group.rules.gang || count * group.size.hosts > 1;
    for (const Unit& unit : group.ready | std::views::drop(from) | std::views::take(count)) {
      if (unit.placed > 0) gang.precedence = Precedence::kCompletes;
      Strings& uids = part.replicas.emplace_back();
      for (const PodNeeds* pod : unit.waiting) {
        uids.push_back(pod->uid);
        if (has_company && !pod->scheduling.mutual_rule.empty())
          gang.obstacle = {Refusal::kUnplannable, pod->scheduling.mutual_rule};
      }
    }
    if (has_company && !part.replicas.empty() &&
        tie_of(cluster_->pending(part.replicas[0][0]), *cluster_).scope == Tie::Scope::kUnplannable)
      gang.obstacle = {Refusal::kUnplannable, std::string(kUnplannableTie)};
  }

  // Pods that wait for one reason stand together.
  void hold_back(const std::string& key, const Pods& pods, const Reason& obstacle) {
    if (pods.empty()) return;
    GangSpec& gang = gangs_.emplace_back(uid_, key);
    gang.obstacle = obstacle;
    for (const PodNeeds* pod : pods) {
      if (std::string group = pod->group_key(); gang.parts.empty() || gang.parts.back().group_key != group)
        gang.parts.emplace_back(std::move(group), std::vector<Strings>(1));
      gang.parts.back().replicas.front().push_back(pod->uid);
    }
  }

  // The same for those of the pods that are in none of the gangs from `first` on.
  void hold_back_others(const std::string& key, Pods pods, size_t first, const Reason& obstacle) {
    std::set<std::string> taken;
    for (const GangSpec& gang : gangs_ | std::views::drop(first))
      std::ranges::move(gang.members(), std::inserter(taken, taken.end()));
    std::erase_if(pods, [&](const PodNeeds* pod) { return taken.contains(pod->uid); });
    hold_back(key + " and later", pods, obstacle);
  }

  Reason too_large() const {
    return {Refusal::kGangTooLarge, fmt::format("at most {} pods", limits_->max_size)};
  }

  bool has_bound_leader() const {
    return owner_->set(kLeaderSet) == nullptr ||
           std::ranges::any_of(cluster_->group(set_key(uid_, kLeaderSet)), [](const PodEntry* pod) {
             return pod->second.node != nullptr && !pod->second.deleting;
           });
  }

  std::string uid_;
  Time now_;
  const Cluster* cluster_;

  const GroupLimits* limits_;
  const Workload* owner_;
  std::map<std::string, Pods> waiting_;  // By group, in order of name.
  bool cluster_anchored_ = false;
  std::vector<GangSpec> gangs_;
};

}  // namespace

Strings GangSpec::members() const {
  if (parts.empty()) return {key};
  Strings uids;
  for (const Part& part : parts) {
    for (const Strings& replica : part.replicas) uids.insert(uids.end(), replica.begin(), replica.end());
  }
  return uids;
}

bool is_ganged(const PodNeeds& pod, const Cluster& cluster) {
  if (pod.workload_id.empty() || pod.opted_out || !pod.bad_rule.empty()) return false;
  const Workload* owner = cluster.workload(pod.workload_id);
  // The pod can be newer than our view of workloads. The mark only ever makes it wait.
  return pod.group.gang || (owner == nullptr ? pod.marked : owner->rules.gang || !owner->bad_rule.empty());
}

std::vector<GangSpec> form_gangs(const std::string& workload_id, const Cluster& cluster, Time now) {
  return Formation(workload_id, cluster, now).form();
}

}  // namespace rayberth
