#include "placement/binding/round.h"

#include "placement/actions/words.h"

namespace rayberth {
namespace {

std::string nodes_in(const Reservation& reservation) {
  std::set<std::string> names;
  for (const ReservedRoom& room : reservation.rooms) names.insert(room.node_name);
  return name_nodes(names);
}

// A job that is requeued goes under one rule, which a helper has no say in.
void name_victims(const Plan& plan, Reservation& round, const Cluster& cluster, Time now) {
  std::map<std::string_view, EvictionCause> of_jobs;
  for (const PodEntry* victim : plan.victims) {
    const PodState& pod = victim->second;
    const EvictionCause cause = round.victims[victim->first] =
        plan.cause == EvictionCause::kPriority ? cause_for(pod, round.preemptor, cluster, now) : plan.cause;
    if (pod.deleting || !plan.requeued.contains(pod.traits->workload_id)) continue;
    EvictionCause& common = of_jobs[pod.traits->workload_id];
    common = std::max(common, cause);
  }
  for (const PodEntry* victim : plan.victims) {
    if (const std::string& id = cluster.workloads().id_for(*victim->second.traits);
        plan.requeued.contains(id))
      round.victims[victim->first] = of_jobs[id];
  }
}

}  // namespace

Reservation reservation_for(const Gang& gang, const Plan& plan, const Cluster& cluster, Time now) {
  Reservation round{plan.terms, gang.members.front(), gang.key};
  std::map<std::string, Amounts> rooms;
  for (const Placement& member : plan.placements) rooms[member.node->node.name].add(member.request);
  for (auto& [name, amounts] : rooms) round.rooms.emplace_back(name, std::move(amounts));
  name_victims(plan, round, cluster, now);
  round.requeued = plan.requeued;
  const PodNeeds& last = cluster.pending(gang.members.back());
  round.job_id = gang.job_id;
  round.workload_id = last.workload_id;
  round.set_name = last.set_name();
  return round;
}

Reservation reserve_for_later(const Gang& gang, Plan& plan, const Cluster& cluster, Time now) {
  // Only a higher priority passes a job that has begun.
  constexpr double kUrgency = 1e6;
  const auto first = plan.placements.begin() + std::ssize(gang.members);
  Reservation later = reservation_for(gang, {{first, plan.placements.end()}}, cluster, now);
  plan.placements.erase(first, plan.placements.end());
  later.member = "later " + later.workload_id;
  later.set_name = gang.spec.later.front();
  later.key.urgency = kUrgency;
  later.vacant_since = now;
  later.expires = now + cluster.settings().groups.hold_time;
  return later;
}

Evictions::Grounds grounds_for(const Reservation& round, const PodEntry& victim, const Cluster& cluster,
                               Time now) {
  const PodState& pod = victim.second;
  const std::string job = name_of_job(cluster, round.member);
  Evictions::Grounds grounds{round.victims.at(victim.first)};
  const auto say = [&](const std::string& of_pod, const std::string& of_job) {
    const bool is_in_the_way = round.room_on(pod.node->node.name) != nullptr;
    grounds.for_pod =
        fmt::format("evicted for {}, because {}{}", job, of_pod, is_in_the_way ? "" : "; a gang goes whole");
    grounds.for_job = fmt::format("evicted for {}, because {}", job, of_job);
  };
  if (grounds.cause == EvictionCause::kMove) {
    grounds.for_pod = grounds.for_job = fmt::format(
        "evicted so that its gang starts again on {}, because {} has found no room for a member in the "
        "gang's domain for as long as rayberth.io/move-after allows",
        nodes_in(round), job);
  } else if (grounds.cause == EvictionCause::kOverrun) {
    say("this pod's job is past its declared limit, and keeps it waiting",
        "this job is past its declared limit, and keeps it waiting");
  } else if (grounds.cause == EvictionCause::kNeverStarted) {
    say("this pod's gang has not started within groups.readyTimeout, and keeps it waiting",
        "this job has not started within groups.readyTimeout, and keeps it waiting");
  } else if (grounds.cause == EvictionCause::kFinished) {
    say("this pod's job has ended, and keeps it waiting", "this job has ended, and keeps it waiting");
  } else {
    const std::string above = fmt::format("its priority of {} is above this ", round.key.priority);
    say(fmt::format("{}pod's {}", above, pod.priority), above + "job's");
  }
  if (round.requeued.contains(cluster.workloads().id_for(*pod.traits))) {
    grounds.for_pod += "; its job is requeued";
    grounds.for_job += keeps_its_wait(grounds.cause) ? "; it is requeued, and keeps its place"
                                                     : "; it is requeued with a new wait";
    if (grounds.cause == EvictionCause::kOverrun) grounds.for_job += ", and that limit no longer counts";
  } else if (grounds.cause != EvictionCause::kOverrun &&
             !cluster.workloads().failure_finalizer_of(*pod.traits).empty()) {
    grounds.for_job += "; no retry is spent";
  } else if (cluster.job_of(*pod.traits).fails_if_evicted(now)) {
    grounds.for_job += "; it is not requeued, and may fail";
  }
  return grounds;
}

std::string describe_round(const Reservation& round, const Cluster& cluster) {
  return fmt::format("{} pods{}, to start {} on {}", round.victims.size(),
                     round.victims.begin()->second == EvictionCause::kMove ? " of its own" : "",
                     name_of_job(cluster, round.member), nodes_in(round));
}

}  // namespace rayberth
