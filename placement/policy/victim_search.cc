#include "placement/policy/victim_search.h"

#include <unordered_set>

#include "placement/policy/losses.h"

namespace rayberth {
namespace {

// Each spares the victims that were too many for a budget, or parts two sets.
constexpr int kRounds = 8;

// Takes victims back, the dearest first, for as long as the gang still fits somewhere. The search for room
// goes node by node, and so does not see what the pods that go with a victim free elsewhere.
class Reprieve {
 public:
  Reprieve(const GangRequest& gang, Draft& draft, const AffinityCheck& affinity, VictimEvaluator& evaluator,
           Time now)
      : gang_(&gang), draft_(&draft), affinity_(&affinity), evaluator_(&evaluator), now_(now) {}

  Clearing run(const Clearing& found) {
    const size_t mark = draft_->mark();
    plan_ = found.plan;
    std::vector<PodEntries> jobs = by_job(found.leaving);
    for (const PodEntries& victims : jobs) set_gone(evicted_with(victims, cluster(), now_), true);
    const PodEntries terminating = all_terminating();
    set_gone(terminating, true);
    nodes_ = nodes_with_room();

    for (PodEntries& victims : jobs) {
      if (spare(victims, {})) continue;
      for (const PodEntry* victim : PodEntries(victims)) {
        PodEntries rest = victims;
        if (std::erase(rest, victim); !rest.empty()) spare(victims, rest);
      }
    }
    Clearing least{.plan = plan_, .leaving = those_in_the_way(terminating)};
    for (const PodEntries& victims : jobs)
      std::ranges::copy(evicted_with(victims, cluster(), now_), std::back_inserter(least.leaving));
    draft_->roll_back(mark);
    return least;
  }

 private:
  const Cluster& cluster() const { return draft_->cluster(); }

  std::vector<PodEntries> by_job(const PodEntries& victims) {
    std::map<std::string_view, PodEntries> jobs;
    for (const PodEntry* victim : victims) {
      const std::string& owner = cluster().workloads().id_for(*victim->second.traits);
      if (!victim->second.deleting) jobs[owner.empty() ? victim->first : owner].push_back(victim);
    }
    std::multimap<Harm, PodEntries, std::greater<>> ranked;
    for (auto& [key, own] : jobs) {
      const Harm harm = evaluator_->harm_of(own);
      ranked.emplace(harm, std::move(own));
    }
    std::vector<PodEntries> dearest_first;
    for (auto& [harm, own] : ranked) dearest_first.push_back(std::move(own));
    return dearest_first;
  }

  PodEntries all_terminating() {
    PodEntries pods;
    for (const NodeState* node : cluster().nodes()) {
      std::ranges::copy_if(node->pods, std::back_inserter(pods), [&](const PodEntry* pod) {
        return pod->second.deleting && evaluator_->appraise(*pod);
      });
    }
    return pods;
  }

  Nodes nodes_with_room() const {
    Nodes nodes = cluster().nodes();
    std::vector<Amounts> requests;
    for (const PodSetRequest& set : gang_->sets) requests.push_back(set.request());
    std::erase_if(nodes, [&](const NodeState* node) {
      return std::ranges::none_of(requests,
                                  [&](const Amounts& one) { return fits(one, draft_->free(*node)); });
    });
    return nodes;
  }

  void set_gone(const PodEntries& pods, bool gone) {
    for (const PodEntry* pod : pods) {
      if (gone && gone_.insert(pod).second) draft_->remove_pod(*pod->second.node, pod->second.request());
      if (!gone && gone_.erase(pod) > 0) draft_->add_pod(*pod->second.node, pod->second.request());
    }
  }

  // Has only `rest` of one job's victims go, if the gang then fits.
  bool spare(PodEntries& victims, const PodEntries& rest) {
    PodEntries saved = evicted_with(victims, cluster(), now_);
    const PodEntries lost = evicted_with(rest, cluster(), now_);
    const std::unordered_set<const PodEntry*> still_lost(lost.begin(), lost.end());
    std::erase_if(saved, [&](const PodEntry* pod) { return still_lost.contains(pod); });
    set_gone(saved, false);
    const bool fits = saved.empty() || plan_again();
    if (fits) victims = rest;
    if (!fits) set_gone(saved, true);
    return fits;
  }

  bool plan_again() {
    GangRequest open =
        affinity_->confine(*gang_, nodes_, [&](const PodEntry& pod) { return !gone_.contains(&pod); });
    Nodes plan = plan_gang(open, nodes_, *draft_, nullptr);
    if (plan.empty() || part_clashing_sets(open, plan, {})) return false;
    plan_ = std::move(plan);
    return true;
  }

  PodEntries those_in_the_way(const PodEntries& terminating) {
    const PodEntries repelling = affinity_->in_the_way(*gang_, plan_);
    auto needs = requests_by_node(*gang_, plan_);
    PodEntries awaited;
    for (const PodEntry* pod : terminating) {
      const NodeState& node = *pod->second.node;
      set_gone({pod}, false);
      if (!has(repelling, pod) && (!needs.contains(&node) || fits(needs[&node], draft_->free(node))))
        continue;
      set_gone({pod}, true);
      awaited.push_back(pod);
    }
    return awaited;
  }

  const GangRequest* gang_;
  Draft* draft_;
  const AffinityCheck* affinity_;
  VictimEvaluator* evaluator_;
  Time now_;
  Nodes nodes_;
  Nodes plan_;
  std::unordered_set<const PodEntry*> gone_;
};

// A pod that was not chosen itself is lost because one too many of its workload was.
const PodEntry* cause_of(const PodEntry* loss, const PodEntries& chosen, const Workloads& workloads) {
  if (has(chosen, loss)) return loss;
  return *std::ranges::find_if(chosen, [&](const PodEntry* one) {
    return !one->second.deleting &&
           workloads.id_for(*one->second.traits) == workloads.id_for(*loss->second.traits);
  });
}

// With `parts_neighbours`, pods are also evicted for being too near.
VictimSearch search(GangRequest gang, Draft& draft, Preemptor preemptor, const AffinityCheck& affinity,
                    bool parts_neighbours, Time now) {
  const Cluster& cluster = draft.cluster();
  VictimSearch outcome{.is_general = !affinity.matters() && preemptor.spared.empty()};
  for (const PodEntry* pod : affinity.needed()) preemptor.spared.insert(pod->first);
  for (int round = 0; round < kRounds; ++round) {
    VictimEvaluator evaluator(preemptor, cluster, now);
    const GangRequest open = affinity.confine(gang, cluster.nodes(), [&](const PodEntry& pod) {
      return !parts_neighbours || !evaluator.appraise(pod);
    });
    const Appraiser appraiser{[&](const PodEntry& pod) { return evaluator.appraise(pod); },
                              [&](const PodEntries& pods) { return evaluator.harm_of(pods); }};
    std::optional<Clearing> clearing = clear_room(open, cluster.nodes(), draft, appraiser);
    outcome.is_general &= !evaluator.has_made_exceptions();
    if (!clearing) break;
    if (part_clashing_sets(gang, clearing->plan, cluster.nodes())) {
      outcome.is_general = false;
      continue;
    }
    PodEntries& chosen = clearing->leaving;
    for (const PodEntry* pod : affinity.in_the_way(gang, clearing->plan)) {
      if (!has(chosen, pod)) chosen.push_back(pod);
    }
    const PodEntries objections = evaluator.objections_to(chosen);
    if (objections.empty()) {
      outcome.clearing = Reprieve(gang, draft, affinity, evaluator, now).run(*clearing);
      break;
    }
    for (const PodEntry* loss : objections)
      preemptor.spared.insert(cause_of(loss, chosen, cluster.workloads())->first);
  }
  return outcome;
}

}  // namespace

VictimSearch choose_victims(const GangRequest& gang, Draft& draft, const Preemptor& preemptor,
                            const AffinityCheck& affinity, Time now) {
  VictimSearch best = search(gang, draft, preemptor, affinity, true, now);
  if (!affinity.matters()) return best;
  // That search puts no price on the pods that go only for being too near.
  VictimSearch other = search(gang, draft, preemptor, affinity, false, now);
  VictimEvaluator evaluator(preemptor, draft.cluster(), now);
  const bool is_better = other.clearing && (!best.clearing || evaluator.harm_of(other.clearing->leaving) <
                                                                  evaluator.harm_of(best.clearing->leaving));
  return is_better ? other : best;
}

}  // namespace rayberth
