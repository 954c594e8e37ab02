#include "placement/schedule/intake.h"

#include "placement/schedule/backfill.h"
#include "placement/schedule/enlist.h"
#include "placement/schedule/holds.h"
#include "placement/schedule/removals.h"

namespace rayberth {
namespace {

// A spot node that is still there this long after its notice is another of the same name.
constexpr std::chrono::minutes kNoticeTime(10);

// The pod is bound to `node`, or else is being deleted.
void take_leave(Books& books, const std::string& uid, const NodeState* node, Time now) {
  const Promise* promise = books.ledger.find(uid);
  if (node != nullptr && node->reserved.pods > 0 && (promise == nullptr || promise->node != node))
    books.holds_in_doubt = true;
  const Member* member = books.roster.find(uid);
  if (member == nullptr) return;
  Gang* gang = member->gang;
  if (node != nullptr && promise != nullptr && gang != nullptr) {
    ++books.counts.started;
    books.counts.seconds_waited += std::chrono::duration<double>(now - gang->standing.since).count();
  }
  const bool breaks_a_hold = promise != nullptr && promise->in_hold;
  if (auto* binding = gang == nullptr ? nullptr : std::get_if<Binding>(&gang->phase))
    binding->any_bound |= node != nullptr;
  const std::string cause = node == nullptr ? "a member was deleted" : "a member was bound by someone else";
  books.refuse_open_bind(uid, cause);
  books.ledger.release(uid, node);
  books.line_has_changed |= gang != nullptr && !gang->is_single();
  books.roster.strike_off(uid);
  if (breaks_a_hold && gang != nullptr) release_hold(books, *gang, cause, Ending::kBroken, now);
}

// Of a pod that is newly bound, resized or being deleted.
bool bears_on_reservations(const Books& books, const PodNeeds& pod) {
  const auto is_claimed = [&](const Reservation& reservation) {
    return std::ranges::binary_search(reservation.claims, pod.node_name, {}, &Claim::node_name);
  };
  return pod.deleting || books.review_turns_on_new_pods ||
         std::ranges::any_of(books.reservations, is_claimed);
}

bool is_the_same_member(const PodNeeds& a, const PodNeeds& b) {
  const auto part = [](const PodNeeds& pod) {
    return std::tie(static_cast<const PodShape&>(pod), pod.scheduler_name, pod.has_other_gates, pod.bad_rule,
                    pod.opted_out, pod.workload_id, pod.is_leader, pod.marked, pod.group_name, pod.replica,
                    pod.lifetime, pod.move_after, pod.by_kueue);
  };
  return part(a) == part(b);
}

// A pod's labels and owner can be edited, and the pods that wait count on those that are placed.
void note_regrouping(Books& books, const PodTraits& before, const PodNeeds& pod) {
  if (before.group_key == pod.group_key() && before.replica == pod.replica) return;
  books.roster.unsettle_family(before.workload_id);
  books.roster.unsettle_family(pod.workload_id);
  books.reservations_in_doubt = true;
}

void note_progress(Books& books, const PodNeeds& pod, const Progress& before, Time now) {
  Member* member = books.roster.find(pod.uid);
  if (member == nullptr || member->gang == nullptr) return;
  const Progress& after = pod.progress;
  if (member->gang->is_single()) {
    if (!member->gang->is_granted() &&
        (after.refusal != before.refusal || after.nominated_node != before.nominated_node))
      books.roster.make_due(*member->gang);
    return;
  }
  // A gang evicts only once kube-scheduler has tried its members.
  books.reservations_in_doubt |= after.refusal != before.refusal;
  if (const Promise* promise = books.ledger.find(pod.uid)) {
    const std::string& planned = promise->node->node.name;
    if (std::holds_alternative<Held>(member->gang->phase) && after.refusal != before.refusal &&
        !after.refusal.empty() && !after.refusal.contains(kMessagePrefix) &&
        (after.nominated_node == planned || before.nominated_node == planned)) {
      note_unheard_refusal(books, pod.uid, now);
    }
  } else if (after.nominated_node != before.nominated_node && !after.nominated_node.empty()) {
    member->nomination.reset();
    books.roster.make_due(*member->gang);
  }
}

void enlist_pods_of(Books& books, const std::string& workload_id, Time now) {
  if (!books.leading) return;
  books.reservations_in_doubt = true;
  for (const std::string& uid : books.cluster.pending_pods(workload_id)) {
    if (const PodNeeds& pod = books.pending(uid); !pod.deleting) enlist(books, pod, now);
  }
}

// The workloads with pending pods that the parent job owns or borrows.
std::set<std::string> clusters_of_job(const Books& books, const std::string& uid) {
  std::set<std::string> clusters;
  for (const auto& [member, state] : books.roster.members()) {
    const PodNeeds& pod = books.pending(member);
    const Workload* owner = books.cluster.workload(pod.workload_id);
    if (owner != nullptr && books.cluster.workloads().is_under(*owner, uid)) clusters.insert(pod.workload_id);
  }
  return clusters;
}

}  // namespace

void note_interruption(Books& books, const InterruptionSeen& seen, Time now) {
  std::erase_if(books.interruptions, [&](const auto& old) { return now >= old.second + kNoticeTime; });
  Time& time = books.interruptions[seen.node_name];
  time = std::max(time, seen.time);
  if (const NodeState* node = books.cluster.node(seen.node_name)) put_node(books, node->node, now);
}

void put_node(Books& books, Node node, Time now) {
  const NodeState* known = books.cluster.node(node.name);
  const auto evicted = known == nullptr ? LeavingSign::Evicts::kNone : known->evicts;
  const std::string name = node.name;
  node.devices = books.devices.on_node(name);
  const auto interruption = books.interruptions.find(name);
  node.interrupted = interruption != books.interruptions.end() && now < interruption->second + kNoticeTime;
  if (!books.cluster.put_node(std::move(node))) return;
  books.holds_in_doubt = true;
  // Only at the notice: a pod that is put there later has no work to save, and would come back in a loop.
  if (const NodeState& state = *books.cluster.node(name); books.leading && state.evicts > evicted)
    clear_leaving_node(books, state, now);
}

void put_pod(Books& books, PodNeeds pod, Time now) {
  books.devices.put_pod(pod);
  const PodState* known = books.cluster.pod(pod.uid);
  if (known == nullptr) books.scorer.observe(pod, now);
  if (!books.leading) {
    books.cluster.put_pod(std::move(pod));
    return;
  }
  if (known != nullptr) note_regrouping(books, *known->traits, pod);
  const PodNeeds* before = known == nullptr ? nullptr : known->pending.get();
  if (pod.node_name.empty() && !pod.deleting) {
    const bool changed =
        before == nullptr || !is_the_same_member(*before, pod) || (pod.has_our_gate && !before->has_our_gate);
    const Progress earlier = before == nullptr ? Progress() : before->progress;
    const PodNeeds& kept = *books.cluster.put_pod(std::move(pod)).pending;
    if (changed) enlist(books, kept, now);
    return note_progress(books, kept, earlier, now);
  }
  const bool changed = known == nullptr || before != nullptr || known->deleting != pod.deleting ||
                       known->request() != pod.request;
  books.reservations_in_doubt |= books.cluster.intruders().contains(pod.uid);
  books.reservations_in_doubt |=
      changed ? bears_on_reservations(books, pod) : known->lifetime != pod.lifetime;
  if ((known == nullptr || before != nullptr) && books.ledger.find(pod.uid) == nullptr)
    note_intrusion(books, pod);
  if (!changed) {
    books.cluster.put_pod(std::move(pod));
    return;
  }
  const std::string uid = pod.uid;
  books.roster.unsettle_family(pod.workload_id);
  take_leave(books, uid, books.cluster.put_pod(std::move(pod)).node, now);
}

void erase_pod(Books& books, const std::string& uid, Time now) {
  const PodState* pod = books.cluster.pod(uid);
  if (pod == nullptr) return;
  books.roster.unsettle_family(pod->traits->workload_id);
  books.reservations_in_doubt |= !books.reservations.empty() || books.cluster.intruders().contains(uid);
  take_leave(books, uid, nullptr, now);
  books.devices.erase_pod(uid);
  books.cluster.erase_pod(uid);
}

void put_workload(Books& books, const std::string& uid, Workload needs, Time now) {
  if (books.cluster.workloads().put(uid, std::move(needs))) enlist_pods_of(books, uid, now);
}

void put_parent_job(Books& books, const std::string& uid, ParentJob needs, Time now) {
  if (!books.cluster.workloads().put(uid, std::move(needs))) return;
  for (const std::string& workload_id : clusters_of_job(books, uid)) enlist_pods_of(books, workload_id, now);
  books.reservations_in_doubt = true;
}

void erase_parent_job(Books& books, const std::string& uid, Time now) {
  const std::set<std::string> clusters = clusters_of_job(books, uid);
  books.cluster.workloads().erase_parent_job(uid);
  for (const std::string& workload_id : clusters) enlist_pods_of(books, workload_id, now);
  books.reservations_in_doubt = true;
}

void erase_workload(Books& books, const std::string& uid, Time now) {
  books.cluster.workloads().erase_workload(uid);
  enlist_pods_of(books, uid, now);
}

void enlist_all(Books& books, Time now) {
  std::vector<const PodNeeds*> pods;
  for (const auto& [uid, pod] : books.cluster.pods()) {
    const Member* member = pod.pending ? books.roster.find(uid) : nullptr;
    if (pod.pending && !pod.deleting && (member == nullptr || member->gang == nullptr))
      pods.push_back(pod.pending.get());
  }
  std::ranges::sort(pods, {},
                    [](const PodNeeds* pod) { return std::tie(pod->progress.created, pod->name, pod->uid); });
  for (const PodNeeds* pod : pods) {
    enlist(books, *pod, now);
    // Whoever led before may have refused it, and taken the duty to wake it along.
    const Member* member = books.roster.find(pod->uid);
    if (member != nullptr && member->gang != nullptr && !pod->progress.refusal.empty()) books.wake(pod->uid);
  }
}

void clear_roster(Books& books) {
  const std::string cause = "this extender's kube-scheduler no longer leads";
  for (Effect& effect : books.effects) {
    if (const auto* bind = std::get_if<Bind>(&effect); bind != nullptr && !bind->dry_run)
      effect = AnswerBind{bind->call.ticket, AnswerBind::Result::kRefused, cause};
  }
  std::erase_if(books.effects, [](const Effect& effect) {
    return !std::holds_alternative<AnswerBind>(effect) && !std::holds_alternative<Warn>(effect);
  });
  for (const auto& [uid, member] : books.roster.members()) {
    books.refuse_open_bind(uid, cause);
    books.ledger.release(uid);
  }
  books.roster = {};
  books.open_holds.clear();
  books.reservations.clear();
  books.removals.clear();
  books.closures = {};
}

}  // namespace rayberth
