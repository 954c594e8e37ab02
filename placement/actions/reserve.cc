#include "placement/actions/reserve.h"

#include <unordered_set>

#include "placement/actions/obstacles.h"
#include "placement/actions/preempt.h"
#include "placement/actions/wait_search.h"
#include "placement/actions/words.h"
#include "placement/queue/wakers.h"

namespace rayberth {
namespace {

// Whether one of the nodes has taken a pod since the gang began to wait, or may have.
bool has_been_passed(const Gang& gang, const Nodes& nodes) {
  const Time since = std::chrono::floor<std::chrono::seconds>(gang.key.since);
  return std::ranges::any_of(nodes, [&](const NodeState* node) {
    return std::ranges::any_of(node->pods, [&](const PodEntry* pod) {
      return start_of(pod->second) >= since || start_of(pod->second) == Time();
    });
  });
}

class Reserve : public Action {
 public:
  Reserve(Review& review, bool for_large) : review_(&review), for_large_(for_large) {}

  std::string_view name() const override { return "reserve"; }

  bool concerns(const Gang& gang) const override {
    return gang.is_large == for_large_ && !served_.contains(gang.shape.hardware) && gang.lacks_only_room();
  }

  Outcome attempt(const Gang& gang) override {
    Review& review = *review_;
    const Snapshot& view = review.view;

    if (!may_reserve(view, gang, review.now)) {
      review.remind(gang.key.since + view.cluster.settings().queue.reserve_after);
      return {};
    }
    gang.searches.considered = true;
    if (review.now < hopeless_until(gang)) return hopeless(gang);
    if (has_other_obstacle(view, gang) || yields_to_an_older(gang)) return {};
    if (review.earlier(gang.members.front()) != nullptr || review.may_search()) return reserve(gang);
    // Until it has been searched for, no later gang takes its turn.
    served_.insert(gang.shape.hardware);
    return {};
  }

 private:
  static Time hopeless_until(const Gang& gang) {
    return std::max(gang.diagnosis()->hopeless_until, gang.searches.hopeless_until);
  }

  // Else a stream of jobs that are only guessed to be short would keep an older one from ever reserving.
  bool yields_to_an_older(const Gang& gang) {
    if (!gang.guess || is_urgent_enough_to_pass(gang, review_->now)) return false;
    const auto [oldest, added] = oldest_.try_emplace(gang.shape.hardware, gang.key.since);
    if (!added) return oldest->second < gang.key.since;
    for (const Gang* other : review_->view.queue.waiting()) {
      if (other->key.priority == gang.key.priority && other->shape.hardware == gang.shape.hardware &&
          gang.key < other->key && concerns(*other) && review_->now >= hopeless_until(*other))
        oldest->second = std::min(oldest->second, other->key.since);
    }
    return oldest->second < gang.key.since;
  }

  Outcome reserve(const Gang& gang) {
    Review& review = *review_;
    const Snapshot& view = review.view;
    const Preemptor preemptor = preemptor_of(review, gang, for_large_);
    Preemptor at_once = preemptor;
    at_once.preempts &= preemptor.spared.empty() && !is_doubted(view, gang);
    WaitSearch search(review, gang, at_once);
    const Nodes usable = search.usable_nodes();
    if (!for_large_ && !search.has_reserved() && !has_been_passed(gang, usable)) {
      review.watch_new_pods();
      served_.insert(gang.shape.hardware);
      return {};
    }
    const Nodes open = open_to(gang, search.request(), usable);
    std::optional<Plan> plan = search.plan(open);
    const bool is_hopeless = !plan && (open.size() == usable.size() || !search.fits_on(usable));
    int64_t work = std::ssize(view.cluster.nodes());
    for (const NodeState* node : usable) work += std::ssize(node->pods);
    review.charge(work, is_hopeless);
    if (is_hopeless) {
      (search.is_general() ? gang.diagnosis()->hopeless_until : gang.searches.hopeless_until) =
          review.now + kRetryPeriod;
      return hopeless(gang);
    }

    Outcome outcome;
    if (plan && search.has_seen_an_overrun() && preemptor.overruns) {
      outcome = static_cast<Outcome&&>(plan_preemption(view, gang, preemptor, review.now));
      if (outcome.plan) return outcome;
      // The rest of an overrunner's job can have a longer limit, and be on nodes that were not looked at.
      review.remind(review.now + kRetryPeriod);
    }
    served_.insert(gang.shape.hardware);
    if (!plan) return outcome;
    review.remind(view.queue.job_of(gang).last_chance());
    note_taken(search.request(), *plan, usable);
    std::set<std::string> names;
    for (const Placement& member : plan->placements) names.insert(member.node->node.name);
    outcome.plan = std::move(plan);
    outcome.event = {"GroupReserving",
                     fmt::format("reserving {}, or others if they will be free sooner", name_nodes(names))};
    return outcome;
  }

  bool wants_gpus(const PodSetRequest& set) const {
    return review_->view.cluster.gpus_in(set.members.front().pod->request) > 0;
  }

  // No later gang reserves nodes of a model that this one has reserved and could use.
  void note_taken(const GangRequest& needs, const Plan& plan, const Nodes& usable) {
    auto member = plan.placements.begin();
    for (const PodSetRequest& set : needs.sets) {
      std::set<std::string_view> models;
      for (size_t i = 0; i < set.members.size(); ++i) models.insert((member++)->node->facts.gpu_model);
      const PodShape& pod = *set.members.front().pod;
      if (set.is_leader && !wants_gpus(set)) continue;
      for (const NodeState* node : usable) {
        if (models.contains(node->facts.gpu_model) && fits(pod.request, node->allocatable) &&
            is_eligible(pod.eligibility, *node))
          (wants_gpus(set) ? taken_for_gpus_ : taken_for_cores_).insert(node);
      }
    }
  }

  Nodes open_to(const Gang& gang, const GangRequest& needs, Nodes nodes) const {
    const Snapshot& view = review_->view;
    const bool for_gpus =
        std::ranges::any_of(needs.sets, [&](const PodSetRequest& set) { return wants_gpus(set); });
    std::unordered_set<std::string_view> reserved;
    for (const Reservation& one : view.reservations.all()) {
      // It would be given that room before the gang that has reserved it.
      if (is_ahead(gang, one, review_->now)) continue;
      for (const ReservedRoom& room : one.rooms) {
        if (!for_gpus || view.cluster.gpus_in(room.amounts) > 0) reserved.insert(room.node_name);
      }
    }
    std::erase_if(nodes, [&](const NodeState* node) {
      return (for_gpus ? taken_for_gpus_ : taken_for_cores_).contains(node) ||
             reserved.contains(node->node.name);
    });
    return nodes;
  }

  Outcome hopeless(const Gang& gang) {
    review_->remind(hopeless_until(gang));
    return {.event = GangEvent{"GroupCannotFit",
                               "it can never fit on the nodes that it may use, beside its own pods and those "
                               "that do not end, such as a Deployment's, so it reserves nothing"}};
  }

  Review* review_;
  bool for_large_;
  std::set<size_t> served_;        // Kinds of hardware.
  std::map<size_t, Time> oldest_;  // Of each, since when a small gang has waited.
  std::unordered_set<const NodeState*> taken_for_gpus_;
  std::unordered_set<const NodeState*> taken_for_cores_;
};

}  // namespace

std::unique_ptr<Action> make_reserve_for_large(Review& review) {
  return std::make_unique<Reserve>(review, true);
}

std::unique_ptr<Action> make_reserve_for_small(Review& review) {
  return std::make_unique<Reserve>(review, false);
}

bool may_reserve(const Snapshot& view, const Gang& gang, Time now) {
  const QueueSettings& settings = view.cluster.settings().queue;
  return settings.reserve && now >= gang.key.since + settings.reserve_after && gang.lacks_only_room() &&
         view.queue.job_of(gang).life(now) != Life::kEnded && !is_set_back(gang, view.cluster, now);
}

}  // namespace rayberth
