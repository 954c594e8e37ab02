#include "placement/actions/reserve.h"

#include <cmath>

#include "placement/actions/obstacles.h"
#include "placement/actions/preempt.h"
#include "placement/actions/proposal.h"
#include "placement/actions/words.h"

namespace rayberth {
namespace {

using std::chrono::minutes;

// A job that has run long will probably run longer: it is expected to stay for its age and this much more.
constexpr minutes kLeastStay(10);
// A reservation that has moved for this long without coming true stays where it is.
constexpr std::chrono::days kLongestFloat(4);

// The sum of these is least for nodes with few pods, all of which should end soon.
double cost_of_waiting(Time::duration stay) {
  return std::sqrt(std::chrono::duration<double>(stay).count());
}

// Whether a node could hold two of the gang's workers.
bool shares_nodes(const GangRequest& gang, const Cluster& cluster) {
  return std::ranges::any_of(gang.sets, [&](const PodSetRequest& set) {
    const PodShape& pod = *set.members.front().pod;
    return !set.is_leader && std::ranges::any_of(cluster.nodes(), [&](const NodeState* node) {
      return slots(pod.request, node->allocatable) > 1 && is_eligible(pod.eligibility, *node);
    });
  });
}

class Reserve : public Action {
 public:
  explicit Reserve(Review& review) : review_(&review), view(review.view), now(review.now) {}

  Outcome attempt(const Gang& gang) override {
    if (!gang.lacks_only_room() || !gang.is_large || served_.contains(gang.shape.hardware)) return {};
    if (!may_reserve(view, gang, now)) {
      review_->remind(gang.key.since + view.cluster.settings().queue.reserve_after);
      return {};
    }
    gang.searches.considered = true;
    if (now < gang.diagnosis()->hopeless_until) return hopeless(gang);
    return !has_other_obstacle(view, gang) && review_->may_search(searches_) ? reserve(gang) : Outcome();
  }

 private:
  // One set of a gang that reserves.
  struct Rival {
    const PodShape* pod = nullptr;
    bool wants_gpus = false;
    std::set<std::string_view> models;
  };

  std::optional<Harm> wait_for(const PodState& pod, const Preemptor& at_once, Time::duration least_age) {
    const Time end = room_free_for(pod, at_once, view.cluster, now);
    if (end == Time::max()) return std::nullopt;
    if (end == Time()) return Harm();
    const bool is_declared = limit_of(pod, view.cluster).is_declared();
    if (is_declared) {
      const Time overruns = overruns_from(pod, view.cluster);
      review_->remind(end);
      review_->remind(overruns);
      sees_overrun_ |= overruns <= now;
    }
    Time::duration likely = std::max<Time::duration>(now - start_of(pod), least_age) + kLeastStay;
    if (is_declared && end > now) likely = std::min(likely, end - now);
    return Harm{.cost = cost_of_waiting(likely)};
  }

  void note_rival(const GangRequest& needs, const Nodes& plan) {
    auto node = plan.begin();
    for (const PodSetRequest& set : needs.sets) {
      const PodShape* pod = set.members.front().pod;
      Rival rival{pod, view.cluster.gpus_in(pod->request) > 0};
      for (size_t i = 0; i < set.members.size(); ++i) rival.models.insert((*node++)->facts.gpu_model);
      if (!set.is_leader || rival.wants_gpus) rivals_.push_back(std::move(rival));
    }
  }

  // Nodes of a kind that a gang before it has reserved are left out, if that gang could use them.
  Nodes open_nodes(bool wants_gpus) const {
    std::set<std::string_view> claimed;
    for (const Reservation& reservation : view.reservations.all()) {
      for (const ReservedRoom& room : reservation.rooms) {
        if (!wants_gpus || view.cluster.gpus_in(room.amounts) > 0) claimed.insert(room.node_name);
      }
    }
    Nodes nodes = view.cluster.nodes();
    std::erase_if(nodes, [&](const NodeState* node) {
      return claimed.contains(node->node.name) || std::ranges::any_of(rivals_, [&](const Rival& rival) {
               return rival.wants_gpus == wants_gpus && rival.models.contains(node->facts.gpu_model) &&
                      fits(rival.pod->request, node->allocatable) &&
                      is_eligible(rival.pod->eligibility, *node);
             });
    });
    return nodes;
  }

  Outcome reserve(const Gang& gang) {
    const Preemptor preemptor = preemptor_of(*review_, gang, true);
    Preemptor at_once = preemptor;
    at_once.preempts &= preemptor.spared.empty() && !is_doubted(view, gang);
    Proposal proposal = propose(view, gang);
    const auto earlier = std::ranges::find(review_->before, gang.members.front(), &Reservation::member);
    const Time began = earlier != review_->before.end() && !earlier->evicts() ? earlier->began : now;
    const bool stays = now - began > kLongestFloat;
    // Every node has young pods in a part of it, and to wait for those would be to begin again and again.
    const auto least_age = shares_nodes(proposal.needs, view.cluster) ? Time::duration(std::chrono::days(365))
                                                                      : Time::duration();
    Appraiser appraiser{[&](const PodEntry& pod) {
      std::optional<Harm> harm = wait_for(pod.second, at_once, least_age);
      if (harm && stays && earlier->awaited.contains(pod.first)) harm->cost = 0;
      return harm;
    }};
    // Room that is kept for a nominated pod, or an assumed one's, is not lost for good.
    proposal.draft.roll_back(0);
    for (const auto& [uid, assumed] : view.cluster.assumed_pods()) {
      proposal.draft.remove_pod(*assumed.node, assumed.amounts);
      appraiser.tolls[assumed.node] += cost_of_waiting(kLeastStay);
    }
    const bool wants_gpus = std::ranges::any_of(proposal.needs.sets, [&](const PodSetRequest& set) {
      return view.cluster.gpus_in(set.members.front().pod->request) > 0;
    });
    const Nodes nodes = view.reservations.all().empty() ? view.cluster.nodes() : open_nodes(wants_gpus);
    sees_overrun_ = false;

    const std::optional<Clearing> clearing = clear_room(proposal.needs, nodes, proposal.draft, appraiser);
    if (!clearing) return give_up(gang, proposal, nodes.size() == view.cluster.nodes().size(), appraiser);
    Outcome outcome;
    if (sees_overrun_ && preemptor.overruns) {
      Preemption found = plan_preemption(view, gang, preemptor, now);
      outcome = {std::move(found.plan), found.lifts_gates};
      if (outcome.plan) return outcome;
      // The rest of an overrunner's job can have a longer limit, and be on nodes that were not looked at.
      review_->remind(now + minutes(5));
    }

    served_.insert(gang.shape.hardware);
    review_->remind(view.queue.job_of(gang).last_chance());
    note_rival(proposal.needs, clearing->plan);
    Plan& plan = outcome.plan.emplace(placements_of(proposal.needs, proposal.uids, clearing->plan));
    plan.terms = {.preemptor = at_once, .began = began};
    for (const PodEntry* entry : clearing->leaving) {
      plan.terms.awaited.insert(entry->first);
      plan.terms.starts_by =
          std::max(plan.terms.starts_by, room_free_for(entry->second, at_once, view.cluster, now));
    }
    std::set<std::string> names;
    for (const NodeState* node : clearing->plan) names.insert(node->node.name);
    outcome.event = {"GroupReserving",
                     fmt::format("reserving {}, or others if they will be free sooner", name_nodes(names))};
    return outcome;
  }

  Outcome give_up(const Gang& gang, Proposal& proposal, bool had_every_node, const Appraiser& appraiser) {
    if (had_every_node || !clear_room(proposal.needs, view.cluster.nodes(), proposal.draft, appraiser)) {
      gang.diagnosis()->hopeless_until = now + minutes(5);
      return hopeless(gang);
    }
    served_.insert(gang.shape.hardware);
    return {};
  }

  Outcome hopeless(const Gang& gang) {
    review_->remind(gang.diagnosis()->hopeless_until);
    return {.event = GangEvent{"GroupCannotFit",
                               "it can never fit beside the pods that do not end, such as those of "
                               "Deployments, so it reserves nothing"}};
  }

  Review* review_;
  const Snapshot view;
  const Time now;
  int searches_ = 0;
  bool sees_overrun_ = false;
  std::set<size_t> served_;  // Kinds of hardware.
  std::vector<Rival> rivals_;
};

}  // namespace

std::unique_ptr<Action> make_reserve(Review& review) {
  return std::make_unique<Reserve>(review);
}

bool may_reserve(const Snapshot& view, const Gang& gang, Time now) {
  const QueueSettings& settings = view.cluster.settings().queue;
  return settings.reserve && gang.is_large && now >= gang.key.since + settings.reserve_after &&
         gang.lacks_only_room() && view.queue.job_of(gang).life(now) != Life::kEnded;
}

}  // namespace rayberth
