#include "placement/plan/victim_search.h"

#include <unordered_set>

#include "placement/plan/casualties.h"

namespace rayberth {
namespace {

// Each spares the victims that were too many for a budget, or parts two sets.
constexpr int kRounds = 8;

// Takes victims back, the dearest first, for as long as the gang still fits somewhere. The search for room
// goes node by node, and so does not see what a victim's casualties free elsewhere.
class Reprieve {
 public:
  Reprieve(const GangNeeds& gang, Draft& draft, const AffinityCheck& affinity, Judge& judge, Time now)
      : gang_(&gang), draft_(&draft), affinity_(&affinity), judge_(&judge), now_(now) {}

  Clearing run(const Clearing& found) {
    const size_t mark = draft_->mark();
    plan_ = found.plan;
    std::vector<Tenants> jobs = by_job(found.leaving);
    for (const Tenants& victims : jobs) set_gone(casualties_of(victims, cluster(), now_), true);
    const Tenants terminating = all_terminating();
    set_gone(terminating, true);
    nodes_ = nodes_with_room();

    for (Tenants& victims : jobs) {
      if (spare(victims, {})) continue;
      for (const Tenant* victim : Tenants(victims)) {
        Tenants rest = victims;
        if (std::erase(rest, victim); !rest.empty()) spare(victims, rest);
      }
    }
    Clearing least{.plan = plan_, .leaving = those_in_the_way(terminating)};
    for (const Tenants& victims : jobs)
      std::ranges::copy(casualties_of(victims, cluster(), now_), std::back_inserter(least.leaving));
    draft_->roll_back(mark);
    return least;
  }

 private:
  const Cluster& cluster() const { return draft_->cluster(); }

  std::vector<Tenants> by_job(const Tenants& victims) {
    std::map<std::string_view, Tenants> jobs;
    for (const Tenant* victim : victims) {
      const std::string& owner = victim->second.kin->cluster_uid;
      if (!victim->second.deleting) jobs[owner.empty() ? victim->first : owner].push_back(victim);
    }
    std::multimap<Harm, Tenants, std::greater<>> ranked;
    for (auto& [key, own] : jobs) {
      const Harm harm = judge_->harm_of(own);
      ranked.emplace(harm, std::move(own));
    }
    std::vector<Tenants> dearest_first;
    for (auto& [harm, own] : ranked) dearest_first.push_back(std::move(own));
    return dearest_first;
  }

  Tenants all_terminating() {
    Tenants pods;
    for (const NodeState* node : cluster().nodes()) {
      std::ranges::copy_if(node->tenants, std::back_inserter(pods),
                           [&](const Tenant* pod) { return pod->second.deleting && judge_->appraise(*pod); });
    }
    return pods;
  }

  Nodes nodes_with_room() const {
    Nodes nodes = cluster().nodes();
    std::vector<Amounts> requests;
    for (const PodSet& set : gang_->sets) requests.push_back(set.request());
    std::erase_if(nodes, [&](const NodeState* node) {
      return std::ranges::none_of(requests,
                                  [&](const Amounts& one) { return fits(one, draft_->free(*node)); });
    });
    return nodes;
  }

  void set_gone(const Tenants& pods, bool gone) {
    for (const Tenant* pod : pods) {
      if (gone && gone_.insert(pod).second) draft_->remove_pod(*pod->second.node, pod->second.request());
      if (!gone && gone_.erase(pod) > 0) draft_->add_pod(*pod->second.node, pod->second.request());
    }
  }

  // Has only `rest` of one job's victims go, if the gang then fits.
  bool spare(Tenants& victims, const Tenants& rest) {
    Tenants saved = casualties_of(victims, cluster(), now_);
    const Tenants lost = casualties_of(rest, cluster(), now_);
    const std::unordered_set<const Tenant*> still_lost(lost.begin(), lost.end());
    std::erase_if(saved, [&](const Tenant* pod) { return still_lost.contains(pod); });
    set_gone(saved, false);
    const bool fits = saved.empty() || plan_again();
    if (fits) victims = rest;
    if (!fits) set_gone(saved, true);
    return fits;
  }

  bool plan_again() {
    GangNeeds open =
        affinity_->confine(*gang_, nodes_, [&](const Tenant& pod) { return !gone_.contains(&pod); });
    Nodes plan = plan_gang(open, nodes_, *draft_, nullptr);
    if (plan.empty() || part_clashing_sets(open, plan, {})) return false;
    plan_ = std::move(plan);
    return true;
  }

  Tenants those_in_the_way(const Tenants& terminating) {
    const Tenants repelling = affinity_->in_the_way(*gang_, plan_);
    auto needs = requests_by_node(*gang_, plan_);
    Tenants awaited;
    for (const Tenant* pod : terminating) {
      const NodeState& node = *pod->second.node;
      set_gone({pod}, false);
      if (!has(repelling, pod) && (!needs.contains(&node) || fits(needs[&node], draft_->free(node))))
        continue;
      set_gone({pod}, true);
      awaited.push_back(pod);
    }
    return awaited;
  }

  const GangNeeds* gang_;
  Draft* draft_;
  const AffinityCheck* affinity_;
  Judge* judge_;
  Time now_;
  Nodes nodes_;
  Nodes plan_;
  std::unordered_set<const Tenant*> gone_;
};

// A pod that was not chosen itself is lost because one too many of its RayCluster was.
const Tenant* cause_of(const Tenant* loss, const Tenants& chosen) {
  if (has(chosen, loss)) return loss;
  return *std::ranges::find_if(chosen, [&](const Tenant* one) {
    return !one->second.deleting && one->second.kin->cluster_uid == loss->second.kin->cluster_uid;
  });
}

// With `parts_neighbours`, pods are also evicted for being too near.
VictimSearch search(GangNeeds gang, Draft& draft, Licence licence, const AffinityCheck& affinity,
                    bool parts_neighbours, Time now) {
  const Cluster& cluster = draft.cluster();
  VictimSearch outcome{.is_general = !affinity.matters() && licence.spared.empty()};
  for (const Tenant* pod : affinity.needed()) licence.spared.insert(pod->first);
  for (int round = 0; round < kRounds; ++round) {
    Judge judge(licence, cluster, now);
    const GangNeeds open = affinity.confine(
        gang, cluster.nodes(), [&](const Tenant& pod) { return !parts_neighbours || !judge.appraise(pod); });
    const Appraiser appraiser{[&](const Tenant& pod) { return judge.appraise(pod); },
                              [&](const Tenants& pods) { return judge.harm_of(pods); }};
    std::optional<Clearing> clearing = clear_room(open, cluster.nodes(), draft, appraiser);
    outcome.is_general &= !judge.has_made_exceptions();
    if (!clearing) break;
    if (part_clashing_sets(gang, clearing->plan, cluster.nodes())) {
      outcome.is_general = false;
      continue;
    }
    Tenants& chosen = clearing->leaving;
    for (const Tenant* pod : affinity.in_the_way(gang, clearing->plan)) {
      if (!has(chosen, pod)) chosen.push_back(pod);
    }
    const Tenants objections = judge.objections_to(chosen);
    if (objections.empty()) {
      outcome.clearing = Reprieve(gang, draft, affinity, judge, now).run(*clearing);
      break;
    }
    for (const Tenant* loss : objections) licence.spared.insert(cause_of(loss, chosen)->first);
  }
  return outcome;
}

}  // namespace

VictimSearch choose_victims(const GangNeeds& gang, Draft& draft, const Licence& licence,
                            const AffinityCheck& affinity, Time now) {
  VictimSearch best = search(gang, draft, licence, affinity, true, now);
  if (!affinity.matters()) return best;
  // That search puts no price on the pods that go only for being too near.
  VictimSearch other = search(gang, draft, licence, affinity, false, now);
  Judge judge(licence, draft.cluster(), now);
  const bool is_better = other.clearing && (!best.clearing || judge.harm_of(other.clearing->leaving) <
                                                                  judge.harm_of(best.clearing->leaving));
  return is_better ? other : best;
}

}  // namespace rayberth
