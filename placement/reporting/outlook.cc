#include "placement/reporting/outlook.h"

#include "placement/actions/proposal.h"
#include "placement/reporting/jobs.h"

namespace rayberth {
namespace {

End with_guess(End end, const PodState& pod, const Snapshot& view, Time now) {
  const auto stay = end.by == End::By::kNoLimit ? view.run_times.early_stay_of(pod, now) : std::nullopt;
  return stay ? End{End::By::kGuess, second_of(now + *stay)} : end;
}

// Of a gang that starts then.
End end_of(const Gang& gang, End start, const Snapshot& view) {
  if (gang.guess) return {std::max(start.by, End::By::kGuess), start.second + gang.guess->typical.count()};
  return end_of(gang.limit, start, view.cluster.settings().queue);
}

}  // namespace

Outlook::Outlook(const Snapshot& view, Time now, int64_t budget)
    : view_(&view),
      now_(now),
      budget_(budget),
      timeline_(view.cluster, now, [&view, now](const PodEntry& pod) {
        if (!pod.second.pending)
          return with_guess(end_of(pod.second, view.cluster, now), pod.second, view, now);
        return end_of(*view.queue.gang_of(pod.first), {End::By::kLimit, second_of(now)}, view);
      }) {
  for (const Reservation& reservation : view.reservations.all()) {
    const Gang* gang = view.queue.gang_of(reservation.member);
    if (gang == nullptr || gang->is_granted()) continue;
    const Prospect& prospect = reservers_[gang] = follow(reservation);
    for (const ReservedRoom& room : reservation.rooms)
      book(*gang, *view.cluster.node(room.node_name), room.amounts, prospect.in_the_way);
  }
}

void Outlook::book(const Gang& gang, const NodeState& node, const Amounts& room, const Stays& after) {
  timeline_.book(view_->cluster.entry(gang.members.front()), node, room,
                 end_of(gang, timeline_.last_end(after), *view_));
}

std::optional<Time> Outlook::guessed_start(const Stays& stays) const {
  const End last = timeline_.last_end(stays);
  return last.by == End::By::kGuess ? last.time() : std::nullopt;
}

Prospect Outlook::follow(const Reservation& reservation) const {
  const Cluster& cluster = view_->cluster;
  Prospect prospect;
  const auto add = [&](const std::string& uid, bool is_victim) {
    // It may have gone since the last review.
    if (cluster.pod(uid) == nullptr) return;
    Stay& stay = prospect.in_the_way.emplace_back(timeline_.stay_of(cluster.entry(uid)));
    const PodState& pod = stay.pod->second;
    if (pod.node != nullptr)
      stay.end = is_victim && !pod.deleting
                     ? End{End::By::kEviction}
                     : with_guess(end_for(pod, reservation.preemptor, cluster, now_), pod, *view_, now_);
  };
  for (const std::string& uid : reservation.awaited) add(uid, false);
  for (const auto& [uid, cause] : reservation.victims) add(uid, true);
  for (const auto& [uid, assumed] : cluster.assumed_pods()) {
    const NodeState& node = *assumed.node;
    const ReservedRoom* room = reservation.room_on(node.node.name);
    if (room != nullptr &&
        !fits(room->amounts, with(node.free, view_->reservations.coming_free(reservation, node, now_))))
      prospect.in_the_way.push_back(timeline_.stay_of(cluster.entry(uid)));
  }
  // It evicts a pod that overruns as soon as nothing else keeps it waiting.
  Stays decisive = prospect.in_the_way;
  VictimEvaluator evaluator(reservation.preemptor, cluster, now_);
  std::erase_if(decisive, [&](const Stay& stay) {
    return stay.end.by == End::By::kOverrun && !cluster.settings().eviction.only_reports &&
           evaluator.appraise(*stay.pod);
  });
  prospect.starts_by = timeline_.latest_start(decisive);
  prospect.starts_around = guessed_start(decisive);
  return prospect;
}

std::optional<Prospect> Outlook::prospect_of(const Gang& gang) {
  if (const auto found = reservers_.find(&gang); found != reservers_.end()) return found->second;
  if (timeline_.work() >= budget_) return std::nullopt;
  const GangRequest needs = propose(*view_, gang).needs;
  const Preemptor own = preemptor_for(view_->queue.traits_of(gang), view_->cluster);
  const auto [plan, in_the_way] = timeline_.first_fit(needs, [&](const PodEntry& pod) {
    return !pod.second.deleting && is_own(*pod.second.traits, own, view_->cluster) &&
           view_->queue.find(pod.first) == nullptr;
  });
  if (!plan.empty() && timeline_.last_end(in_the_way).by != End::By::kNever) {
    for (const auto& [node, room] : requests_by_node(needs, plan)) book(gang, *node, room, in_the_way);
  }
  return Prospect{in_the_way, timeline_.latest_start(in_the_way), guessed_start(in_the_way)};
}

void Outlook::add_reserver(const Reservation& reservation, Prospect& prospect) const {
  const Gang* gang = view_->queue.gang_of(reservation.member);
  const auto is_its_own = [&](const Stay& stay) { return view_->queue.gang_of(stay.pod->first) == gang; };
  if (gang != nullptr && std::ranges::none_of(prospect.in_the_way, is_its_own))
    std::ranges::copy_if(timeline_.bookings(), std::back_inserter(prospect.in_the_way), is_its_own);
}

std::string_view Outlook::state_of(const Gang& gang) const {
  if (gang.is_granted() || gang.reason.refusal == Refusal::kNone) return "starting";
  const Reservation* own = view_->reservations.of(gang);
  if (own == nullptr) return "waiting";
  return own->evicts() ? "evicting" : "reserving";
}

std::vector<Blocker> Outlook::victims(const Strings& uids) const {
  Stays stays;
  for (const std::string& uid : uids) stays.push_back(timeline_.stay_of(view_->cluster.entry(uid)));
  return blockers(stays);
}

std::vector<Blocker> Outlook::blockers(const Stays& stays) const {
  std::map<std::pair<bool, std::string>, Stays> by_job;
  for (const Stay& stay : stays) {
    const Gang* gang = view_->queue.gang_of(stay.pod->first);
    by_job[{gang != nullptr, gang != nullptr ? gang->spec.key : id_of(*stay.pod, view_->cluster)}].push_back(
        stay);
  }
  std::multimap<End, Blocker, std::greater<>> ranked;
  for (const auto& [key, own] : by_job) {
    const Stay& last = *std::ranges::max_element(own, {}, &Stay::end);
    const std::string_view running = last.pod->second.deleting ? "terminating" : "running";
    Blocker blocker{name_of(*last.pod, view_->cluster), key.second,
                    key.first ? state_of(*view_->queue.gang_of(last.pod->first)) : running};
    std::set<std::string> nodes;
    for (const Stay& stay : own) {
      blocker.gpus += view_->cluster.gpus_in(*stay.room);
      nodes.insert(stay.node->node.name);
    }
    blocker.nodes.assign(nodes.begin(), nodes.end());
    blocker.ending = ending_of(last.end);
    ranked.emplace(last.end, std::move(blocker));
  }
  std::vector<Blocker> all;
  for (auto& [end, blocker] : ranked) all.push_back(std::move(blocker));
  return all;
}

}  // namespace rayberth
