#include "placement/schedule/reserving.h"

#include <cmath>

#include "placement/schedule/announce.h"
#include "placement/schedule/backfill.h"
#include "placement/schedule/choosing.h"
#include "placement/schedule/eviction.h"
#include "placement/schedule/moving.h"
#include "placement/schedule/obstacles.h"
#include "placement/schedule/singles.h"

namespace rayberth {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;

// Each looks at every node and its pods.
constexpr int kMostSearches = 12;
constexpr auto kPauseForAPod = std::chrono::microseconds(100);
// A job that has run long will probably run longer: it is expected to stay for its age and this much more.
constexpr minutes kLeastStay(10);
// A reservation that has moved for this long without coming true stays where it is.
constexpr std::chrono::days kLongestFloat(4);

// The sum of these is least for nodes with few pods, all of which should end soon.
double cost_of_waiting(Time::duration stay) {
  return std::sqrt(std::chrono::duration<double>(stay).count());
}

Failure* failure_for_room(const Gang& gang) {
  const auto* waiting = std::get_if<Waiting>(&gang.phase);
  const Refusal refusal = gang.reason.refusal;
  const bool lacks_room = refusal == Refusal::kNoDomainHasRoom || refusal == Refusal::kDomainFull ||
                          refusal == Refusal::kBehindReservation;
  return waiting != nullptr && lacks_room && !gang.outdated ? waiting->failure.get() : nullptr;
}

// Whether kube-scheduler has found something other than room wrong with a member.
bool has_other_obstacle(const Books& books, const Gang& gang) {
  return std::ranges::any_of(gang.members, [&](const std::string& uid) {
    return is_for_other_obstacle(books.pending(uid).progress.refusal);
  });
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

bool outranks_some(const Books& books, const Gang& gang) {
  return gang.finds_victims && gang.evicts_as > books.cluster.lowest_priority();
}

bool may_reserve(const Books& books, const Gang& gang, Time now) {
  const QueueSettings& settings = books.config.placement.queue;
  return settings.reserve && gang.fills_a_node && now >= gang.standing.since + settings.reserve_after &&
         failure_for_room(gang) != nullptr &&
         books.cluster.job_of(books.traits(gang)).life(now) != Life::kEnded;
}

class Reviewer {
 public:
  Reviewer(Books& books, Time now)
      : books_(&books), now_(now), before_(std::exchange(books.reservations, {})) {}

  Review run() {
    Books& books = *books_;
    for (const Reservation& earlier : before_) {
      if (earlier.stage == Reservation::Stage::kReserving) continue;
      if (Reservation copy = earlier; review_eviction(books, copy, now_)) add(std::move(copy));
    }
    for (Gang* gang : books.roster.line()) {
      consider(*gang);
      books.review_turns_on_new_pods |= gang->victimless.review == books.reviews;
    }
    reopen();
    review_.work += std::ssize(books.roster.line());
    return review_;
  }

 private:
  // One set of a gang that reserves.
  struct Rival {
    const PodShape* pod = nullptr;
    bool wants_gpus = false;
    std::set<std::string_view> models;
  };

  void remind(Time time) {
    if (time > now_) review_.again = std::min(review_.again, time);
  }

  void add(Reservation reservation) {
    remind(reservation.expires);
    if (const Gang* gang = books_->roster.gang_of(reservation.member)) reservation.standing = gang->standing;
    for (Claim& claim : reservation.claims) claim.kept = kept_by(*books_, reservation, claim, now_);
    books_->reservations.push_back(std::move(reservation));
  }

  int64_t size() const { return std::ssize(books_->cluster.nodes()) + std::ssize(books_->cluster.pods()); }

  bool may_search(int& searches) {
    if (searches == kMostSearches || books_->reservations.size() == kMostReservations) return false;
    ++searches;
    review_.work += size();
    return true;
  }

  void consider(Gang& gang) {
    Books& books = *books_;
    // The nodes that have room may be barred by affinity, which need not hold of those that it could clear.
    if (const auto* waiting = std::get_if<Waiting>(&gang.phase);
        waiting != nullptr && waiting->failure && gang.reason.refusal == Refusal::kRuledOut &&
        !gang.outdated && outranks_some(books, gang) && !books.reserves(gang)) {
      preempt(gang, *waiting->failure);
    }
    Failure* failure = failure_for_room(gang);
    if (failure == nullptr || (!gang.finds_victims && !gang.fills_a_node) || books.reserves(gang)) return;
    if (outranks_some(books, gang) && preempt(gang, *failure)) return;
    if (move(gang) || served_.contains(gang.shape.hardware)) return;
    if (!may_reserve(books, gang, now_)) {
      if (gang.fills_a_node) remind(gang.standing.since + books.config.placement.queue.reserve_after);
      return;
    }
    gang.considered = true;
    if (now_ < failure->hopeless_until) return say_hopeless(gang);
    if (!has_other_obstacle(books, gang) && may_search(reservation_searches_)) reserve(gang);
  }

  // A search that finds nobody is repeated only after something has happened, and a pause.
  bool preempt(Gang& gang, Failure& failure) {
    if (failure.victimless.review == books_->reviews || gang.victimless.review == books_->reviews)
      return false;
    const Preemptor preemptor = preemptor_to(gang, false);
    if (!preemptor.preempts || has_other_obstacle(*books_, gang)) return false;
    const Time pause = std::max(failure.victimless.until, gang.victimless.until);
    if (now_ < pause || !may_search(victim_searches_)) {
      remind(std::max<Time>(pause, now_ + seconds(1)));
      return false;
    }
    const Evicting outcome = evict(gang, preemptor);
    if (!outcome.found_victims && preemptor.spared.empty())
      (outcome.is_general ? failure.victimless : gang.victimless) = {books_->reviews,
                                                                     now_ + (kPauseForAPod * size())};
    return outcome.reservation.has_value();
  }

  bool move(Gang& gang) {
    const Time due = when_to_move(*books_, gang);
    remind(due);
    if (now_ < due) return false;
    if (!may_search(victim_searches_)) {
      remind(now_ + seconds(1));
      return false;
    }
    const std::optional<Reservation> reservation = begin_moving(*books_, gang, now_);
    if (reservation) add(*reservation);
    return reservation.has_value();
  }

  Preemptor preemptor_to(const Gang& gang, bool reserves) {
    for (const std::string& uid : gang.members) {
      remind(books_->roster.at(uid).setbacks.evict_after);
      remind(books_->roster.at(uid).setbacks.spared_until);
    }
    return preemptor_of(*books_, gang, reserves, now_);
  }

  Evicting evict(Gang& gang, const Preemptor& preemptor) {
    Evicting outcome = begin_evicting(*books_, gang, preemptor, now_);
    if (outcome.reservation) add(*outcome.reservation);
    return outcome;
  }

  std::optional<Harm> wait_for(const PodState& pod, const Preemptor& at_once, Time::duration least_age) {
    const Time end = end_of(*books_, pod, at_once, now_);
    if (end == Time::max()) return std::nullopt;
    if (end == Time()) return Harm();
    const bool is_declared = limit_of(pod, books_->cluster).is_declared();
    if (is_declared) {
      const Time overruns = overruns_from(pod, books_->cluster);
      remind(end);
      remind(overruns);
      sees_overrun_ |= overruns <= now_;
    }
    Time::duration likely = std::max<Time::duration>(now_ - start_of(pod), least_age) + kLeastStay;
    if (is_declared && end > now_) likely = std::min(likely, end - now_);
    return Harm{.cost = cost_of_waiting(likely)};
  }

  void note_rival(const GangRequest& needs, const Nodes& plan) {
    auto node = plan.begin();
    for (const PodSetRequest& set : needs.sets) {
      const PodShape* pod = set.members.front().pod;
      Rival rival{pod, books_->cluster.gpus_in(pod->request) > 0};
      for (size_t i = 0; i < set.members.size(); ++i) rival.models.insert((*node++)->facts.gpu_model);
      if (!set.is_leader || rival.wants_gpus) rivals_.push_back(std::move(rival));
    }
  }

  // Nodes of a kind that a gang before it has reserved are left out, if that gang could use them.
  Nodes open_nodes(bool wants_gpus) const {
    std::set<std::string_view> claimed;
    for (const Reservation& reservation : books_->reservations) {
      for (const Claim& claim : reservation.claims) {
        if (!wants_gpus || books_->cluster.gpus_in(claim.amounts) > 0) claimed.insert(claim.node_name);
      }
    }
    Nodes nodes = books_->cluster.nodes();
    std::erase_if(nodes, [&](const NodeState* node) {
      return claimed.contains(node->node.name) || std::ranges::any_of(rivals_, [&](const Rival& rival) {
               return rival.wants_gpus == wants_gpus && rival.models.contains(node->facts.gpu_model) &&
                      fits(rival.pod->request, node->allocatable) &&
                      is_eligible(rival.pod->eligibility, *node);
             });
    });
    return nodes;
  }

  void reserve(Gang& gang) {
    Books& books = *books_;
    const Preemptor preemptor = preemptor_to(gang, true);
    Preemptor at_once = preemptor;
    at_once.preempts &= preemptor.spared.empty() && !is_doubted(books, gang);
    Proposal proposal = propose(books, gang);
    const auto earlier = std::ranges::find(before_, gang.members.front(), &Reservation::member);
    const Time began =
        earlier != before_.end() && earlier->stage == Reservation::Stage::kReserving ? earlier->began : now_;
    const bool stays = now_ - began > kLongestFloat;
    // Every node has young pods in a part of it, and to wait for those would be to begin again and again.
    const auto least_age = shares_nodes(proposal.needs, books.cluster)
                               ? Time::duration(std::chrono::days(365))
                               : Time::duration();
    Appraiser appraiser{[&](const PodEntry& pod) {
      std::optional<Harm> harm = wait_for(pod.second, at_once, least_age);
      if (harm && stays && earlier->awaited.contains(pod.first)) harm->cost = 0;
      return harm;
    }};
    // Room that is kept for a nominated pod, or promised to one, is not lost for good.
    proposal.draft.roll_back(0);
    for (const auto& [uid, promise] : books.ledger.promises()) {
      proposal.draft.remove_pod(*promise.node, promise.amounts);
      appraiser.tolls[promise.node] += cost_of_waiting(kLeastStay);
    }
    const bool wants_gpus = std::ranges::any_of(proposal.needs.sets, [&](const PodSetRequest& set) {
      return books.cluster.gpus_in(set.members.front().pod->request) > 0;
    });
    const Nodes nodes = books.reservations.empty() ? books.cluster.nodes() : open_nodes(wants_gpus);
    sees_overrun_ = false;

    const std::optional<Clearing> clearing = clear_room(proposal.needs, nodes, proposal.draft, appraiser);
    if (!clearing) return give_up(gang, proposal, nodes.size() == books.cluster.nodes().size(), appraiser);
    if (sees_overrun_ && preemptor.overruns) {
      if (evict(gang, preemptor).reservation) return;
      // The rest of an overrunner's job can have a longer limit, and be on nodes that were not looked at.
      remind(now_ + minutes(5));
    }

    served_.insert(gang.shape.hardware);
    remind(books.cluster.job_of(books.traits(gang)).last_chance());
    Reservation reservation = reservation_for(gang, proposal.needs, clearing->plan);
    reservation.preemptor = at_once;
    reservation.began = began;
    for (const PodEntry* entry : clearing->leaving) {
      reservation.awaited.insert(entry->first);
      reservation.starts_by = std::max(reservation.starts_by, end_of(books, entry->second, at_once, now_));
    }
    note_rival(proposal.needs, clearing->plan);
    if (std::exchange(gang.notice, "GroupReserving") != gang.notice) {
      warn_members(books, gang, gang.notice,
                   fmt::format("reserving {}, or others if they will be free sooner", nodes_of(reservation)));
    }
    add(std::move(reservation));
  }

  void give_up(Gang& gang, Proposal& proposal, bool had_every_node, const Appraiser& appraiser) {
    if (had_every_node || !clear_room(proposal.needs, books_->cluster.nodes(), proposal.draft, appraiser)) {
      std::get<Waiting>(gang.phase).failure->hopeless_until = now_ + minutes(5);
      say_hopeless(gang);
    } else {
      served_.insert(gang.shape.hardware);
    }
  }

  void say_hopeless(Gang& gang) {
    remind(failure_for_room(gang)->hopeless_until);
    if (std::exchange(gang.notice, "GroupCannotFit") != gang.notice) {
      warn_members(*books_, gang, gang.notice,
                   "it can never fit beside the pods that do not end, such as those of Deployments, so it "
                   "reserves nothing");
    }
  }

  // Has those gangs planned again that may now use room which was kept from them.
  void reopen() {
    Books& books = *books_;
    for (size_t i = 0; i < before_.size(); ++i) {
      for (const Claim& claim : before_[i].claims) {
        const NodeState* node = books.cluster.node(claim.node_name);
        if (node != nullptr && !is_still_kept(i, claim, *node)) books.cluster.note_freed(*node);
      }
    }
    if (books.reservations.empty()) return;
    for (Gang* gang : books.roster.line()) {
      const auto* waiting = std::get_if<Waiting>(&gang->phase);
      if (waiting == nullptr || !may_be_kept_off(*gang)) continue;
      if ((waiting->kept_off & ~reservations_against(books, *gang, now_)) != 0) books.roster.make_due(*gang);
    }
    for (const Reservation& reservation : books.reservations) {
      const Gang* reserver = books.roster.gang_of(reservation.member);
      if (reserver == nullptr || reservation.stage != Reservation::Stage::kReserving) continue;
      for (const Gang* gang : books.roster.line()) {
        if (gang->fills_a_node || may_be_kept_off(*gang)) remind(when_ahead(*gang, *reserver));
      }
    }
  }

  bool is_still_kept(size_t index, const Claim& claim, const NodeState& node) const {
    if (index >= books_->reservations.size()) return false;
    const std::vector<Claim>& claims = books_->reservations[index].claims;
    const auto now = std::ranges::lower_bound(claims, claim.node_name, {}, &Claim::node_name);
    if (now == claims.end() || now->node_name != claim.node_name) return false;
    Amounts kept = claim.kept;
    kept.lower_to(node.free);
    return fits(kept, now->kept);
  }

  Books* books_;
  Time now_;
  std::vector<Reservation> before_;
  Review review_;
  int reservation_searches_ = 0;
  int victim_searches_ = 0;
  bool sees_overrun_ = false;
  std::set<size_t> served_;  // Kinds of hardware.
  std::vector<Rival> rivals_;
};

}  // namespace

bool is_next_to_reserve(const Books& books, const Gang& gang, Time now) {
  if (gang.considered || failure_for_room(gang) == nullptr) return false;
  // The victims of an earlier leader may be on their way out.
  if (outranks_some(books, gang)) return true;
  return may_reserve(books, gang, now) &&
         std::ranges::none_of(books.reservations, [&](const Reservation& one) {
           const Gang* other = books.roster.gang_of(one.member);
           return one.stage == Reservation::Stage::kReserving && one.standing < gang.standing &&
                  other != nullptr && other->shape.hardware == gang.shape.hardware;
         });
}

Review review_reservations(Books& books, Time now) {
  books.reviews += std::exchange(books.reservations_in_doubt, false) ? 1 : 0;
  books.review_turns_on_new_pods = !books.ledger.promises().empty();
  return Reviewer(books, now).run();
}

}  // namespace rayberth
