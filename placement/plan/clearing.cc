// On each node, the cheapest pods go first, and each time that makes room for more members is a step. A
// domain is cleared by its cheapest steps. Domains are compared by what those add up to, and the planner has
// the last word on the best few.

#include "placement/plan/clearing.h"

#include <numeric>
#include <ranges>
#include <set>

namespace rayberth {
namespace {

constexpr int kDomainsCompared = 8;

struct Step {
  Harm order;  // For each member that it makes room for, and never less than that of the node's step before.
  Harm harm;
  const NodeState* node = nullptr;
  int64_t slots = 0;
  PodEntries leaving;
};
using Steps = std::vector<Step>;

class Search {
 public:
  Search(Draft& draft, const Appraiser& appraiser) : draft_(&draft), appraiser_(&appraiser) {}

  // Set by set, the leader last. Leaves the members in the draft, and the pods that go out of it.
  std::optional<Clearing> clear(const GangRequest& gang, const Nodes& nodes) {
    leaving_.clear();
    taken_.clear();
    std::vector<size_t> order(gang.sets.size());
    std::iota(order.begin(), order.end(), 0);
    if (order.size() > 1) {
      std::vector<size_t> choice;
      for (const PodSetRequest& set : gang.sets)
        choice.push_back(set.is_leader ? SIZE_MAX : usable(set, nodes).size());
      std::ranges::stable_sort(order, {}, [&](size_t i) { return choice[i]; });
    }
    std::vector<Nodes> plans(order.size());
    for (const size_t i : order) {
      const PodSetRequest& set = gang.sets[i];
      std::optional<Clearing> own = clear(set, nodes);
      if (!own) return std::nullopt;
      for (const PodEntry* entry : own->leaving)
        draft_->remove_pod(*entry->second.node, entry->second.request());
      for (size_t k = 0; k < set.members.size(); ++k)
        draft_->add_pod(*own->plan[k], set.members[k].pod->request);
      leaving_.insert(leaving_.end(), own->leaving.begin(), own->leaving.end());
      taken_.insert(own->plan.begin(), own->plan.end());
      plans[i] = std::move(own->plan);
    }
    Clearing all{.leaving = leaving_};
    for (const Nodes& plan : plans) all.plan.insert(all.plan.end(), plan.begin(), plan.end());
    return all;
  }

  Harm harm_of(const Clearing& clearing) const {
    if (appraiser_->all) return appraiser_->all(clearing.leaving);
    Harm sum;
    for (const auto& [node, toll] : appraiser_->tolls) sum.cost += has(clearing.plan, node) ? toll : 0;
    for (const PodEntry* entry : clearing.leaving) sum.add(appraiser_->one(*entry).value_or(Harm()));
    return sum;
  }

 private:
  std::vector<Opening> usable(const PodSetRequest& set, const Nodes& nodes) const {
    return openings_for(set, nodes, Draft(draft_->cluster(), Draft::Base::kEmptied), nullptr);
  }

  void add_steps(const NodeState& node, const Amounts& request, int64_t most, Steps& steps) const {
    Amounts free = draft_->free(node);
    int64_t room = std::min(slots(request, free), most);
    const auto toll = appraiser_->tolls.find(&node);
    Harm least{.cost = toll == appraiser_->tolls.end() ? 0 : toll->second};
    Harm unpaid = least;
    if (room > 0) steps.push_back({least, std::exchange(unpaid, {}), &node, room});
    if (room == most) return;
    std::vector<std::pair<Harm, const PodEntry*>> pods;
    for (const PodEntry* entry : node.pods) {
      if (const auto harm = has(leaving_, entry) ? std::nullopt : appraiser_->one(*entry))
        pods.emplace_back(*harm, entry);
    }
    std::ranges::sort(pods, {}, [](const auto& one) { return std::tie(one.first, one.second->first); });
    while (room < most) {
      Amounts wanted;
      wanted.add(request, room + 1);
      Step step{.harm = std::exchange(unpaid, {}), .node = &node};
      for (auto& [harm, entry] : pods) {
        if (entry == nullptr || !holds_what_lacks(entry->second.request(), wanted, free)) continue;
        free.add(entry->second.request());
        step.harm.add(harm);
        step.leaving.push_back(std::exchange(entry, nullptr));
      }
      step.slots = std::min(slots(request, free), most) - room;
      if (step.slots <= 0) return;
      room += step.slots;
      step.order = least = std::max(least, {std::min<int64_t>(step.harm.budgeted, 1), step.harm.priority,
                                            std::min<int64_t>(step.harm.failed_jobs, 1),
                                            step.harm.cost / static_cast<double>(step.slots)});
      steps.push_back(std::move(step));
    }
  }

  // Where the harm is the same, pods that want no GPU keep off GPU nodes, or else to the gang's own.
  void sort(Steps& steps, bool wants_gpus) const {
    if (!wants_gpus) {
      std::ranges::stable_sort(steps, {}, [&](const Step& step) {
        return std::pair(!step.node->gpus.empty(), !taken_.contains(step.node));
      });
    }
    std::ranges::stable_sort(steps, {}, &Step::order);
  }

  std::optional<Clearing> clear(const PodSetRequest& set, const Nodes& nodes) {
    const Amounts request = set.request();
    const int64_t needed = std::ssize(set.members);
    std::multimap<Harm, Steps> domains;
    for (const auto& [name, domain] : set.layout.scopes_in(nodes)) {
      Steps steps;
      for (const Opening& opening : usable(set, domain))
        add_steps(*opening.node, request, std::min(opening.room, needed), steps);
      sort(steps, draft_->cluster().gpus_in(request) > 0);
      Harm estimate;
      int64_t room = 0;
      for (auto step = steps.begin(); step != steps.end() && room < needed; ++step) {
        estimate.add(step->harm);
        room += step->slots;
      }
      if (room >= needed) domains.emplace(estimate, std::move(steps));
    }
    std::optional<std::pair<Harm, Clearing>> best;
    int compared = 0;
    for (const auto& [estimate, steps] : domains) {
      std::optional<Clearing> clearing = take(set, steps);
      if (!clearing) continue;
      if (!appraiser_->all) return clearing;
      if (const Harm harm = harm_of(*clearing); !best || harm < best->first)
        best.emplace(harm, std::move(*clearing));
      if (++compared == kDomainsCompared) break;
    }
    return best ? std::optional(std::move(best->second)) : std::nullopt;
  }

  // Room for as many pods as the set has is not enough where its replicas have domains, or its members
  // differ.
  std::optional<Clearing> take(const PodSetRequest& set, const Steps& steps) {
    const size_t mark = draft_->mark();
    Clearing clearing;
    Nodes nodes;
    int64_t room = 0;
    int64_t enough = std::ssize(set.members);
    for (auto step = steps.begin(); step != steps.end() && clearing.plan.empty(); ++step) {
      for (const PodEntry* entry : step->leaving) draft_->remove_pod(*step->node, entry->second.request());
      clearing.leaving.insert(clearing.leaving.end(), step->leaving.begin(), step->leaving.end());
      if (!has(nodes, step->node)) nodes.push_back(step->node);
      room += step->slots;
      if (room < enough && step + 1 != steps.end()) continue;
      clearing.plan = place_set(set, openings_for(set, nodes, *draft_, nullptr));
      enough = room + 1 + (room / 8);
    }
    const bool fits = !clearing.plan.empty();
    if (fits) reprieve(set, clearing);
    draft_->roll_back(mark);
    return fits ? std::optional(std::move(clearing)) : std::nullopt;
  }

  // Puts back the pods that the plan leaves room for, the dearest first.
  void reprieve(const PodSetRequest& set, Clearing& clearing) {
    std::map<const NodeState*, Amounts> needs;
    for (size_t i = 0; i < set.members.size(); ++i) needs[clearing.plan[i]].add(set.members[i].pod->request);
    PodEntries leaving;
    for (const PodEntry* entry : clearing.leaving | std::views::reverse) {
      const PodState& pod = entry->second;
      const auto need = needs.find(pod.node);
      if (need == needs.end()) continue;
      Amounts free = draft_->free(*pod.node);
      free.add(pod.request(), -1);
      if (fits(need->second, free)) {
        draft_->add_pod(*pod.node, pod.request());
      } else {
        leaving.push_back(entry);
      }
    }
    clearing.leaving = std::move(leaving);
  }

  Draft* draft_;
  const Appraiser* appraiser_;
  PodEntries leaving_;  // These two are for the sets so far.
  std::set<const NodeState*> taken_;
};

}  // namespace

std::optional<Clearing> clear_room(const GangRequest& gang, const Nodes& nodes, Draft& draft,
                                   const Appraiser& appraiser) {
  const auto scopes = gang.whole.scopes_in(nodes);
  Search search(draft, appraiser);
  std::optional<Clearing> best;
  Harm least;
  for (const auto& [name, scope] : scopes) {
    const size_t mark = draft.mark();
    std::optional<Clearing> clearing = search.clear(gang, scope);
    draft.roll_back(mark);
    if (!clearing) continue;
    if (const Harm harm = scopes.size() > 1 ? search.harm_of(*clearing) : Harm(); !best || harm < least) {
      best = std::move(clearing);
      least = harm;
    }
  }
  return best;
}

}  // namespace rayberth
