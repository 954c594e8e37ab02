#include "status/report.h"

namespace rayberth {
namespace {

Json with_counts(Json::Object object, const GpuTally& tally) {
  object.insert(object.end(), {{"gpus", tally.all},
                               {"usedGpus", tally.used},
                               {"freeGpus", tally.free},
                               {"reservedGpus", tally.reserved},
                               {"leavingGpus", tally.leaving},
                               {"cordonedGpus", tally.cordoned},
                               {"unhealthyGpus", tally.unhealthy},
                               {"quarantinedGpus", tally.quarantined},
                               {"maintenanceGpus", tally.before_maintenance},
                               {"idleGpus", tally.idle}});
  return object;
}

Json encode_time(std::optional<Time> time) {
  return time ? Json(format_timestamp(*time)) : Json();
}

Json::Object with_name(const JobName& name, Json::Object object) {
  object.insert(object.begin(),
                {{"namespace", name.namespace_name}, {"cluster", name.workload}, {"job", name.job}});
  return object;
}

Json::Object with_ending(Json::Object object, const Ending& ending) {
  object.insert(object.end(), {{"ends", ending.by}, {"endsBy", encode_time(ending.time)}});
  return object;
}

Json encode_blockers(const std::vector<Blocker>& all) {
  Json::Array blockers;
  for (const Blocker& one : all)
    blockers.emplace_back(with_ending(
        with_name(one.name, {{"id", one.id}, {"state", one.state}, {"gpus", one.gpus}, {"nodes", one.nodes}}),
        one.ending));
  return blockers;
}

Json encode_tenant(const TenantReport& tenant) {
  const auto& [weight, most] = tenant.settings;
  return Json::Object{{"name", tenant.name},
                      {"weight", weight},
                      {"maxGpus", most ? Json(*most) : Json()},
                      {"gpus", tenant.gpus},
                      {"waitingGpus", tenant.waiting_gpus},
                      {"usage", tenant.usage},
                      {"share", tenant.share}};
}

void add_gpus(const GpuReport& gpus, Json& report) {
  const auto add = [&](const char* list, Json entry) {
    report.edit(list).edit_items().push_back(std::move(entry));
  };
  report.edit("levels") = gpus.levels;
  report.edit("total") = with_counts({{"nodes", gpus.nodes.size()}}, gpus.total);
  for (const auto& [name, model] : gpus.models) {
    Json entry = with_counts({{"model", name}}, model.tally);
    for (const auto& [scope, count] : model.largest_gang) entry.edit("largestGang").edit(scope) = count;
    add("models", std::move(entry));
  }
  for (const auto& [path, domain] : gpus.domains)
    add("domains", with_counts({{"path", join(path, "/")},
                                {"level", path.empty() ? "" : gpus.levels[path.size() - 1]},
                                {"nodes", domain.nodes}},
                               domain.tally));
  for (const GpuReport::Node& node : gpus.nodes) {
    Json::Array running;
    for (const auto& [id, count] : node.running)
      running.emplace_back(Json::Object{{"id", id}, {"gpus", count}});
    for (const auto& [state, cause, message, count] : node.concerns)
      add("nodeNotices", Json::Object{{"node", node.name},
                                      {"state", state},
                                      {"cause", cause},
                                      {"message", message},
                                      {"gpus", count}});
    add("nodes", with_counts({{"name", node.name},
                              {"path", node.path},
                              {"model", node.model},
                              {"leaving", node.leaving},
                              {"cordoned", node.cordoned},
                              {"running", std::move(running)}},
                             node.tally));
  }
  for (const auto& [id, job] : gpus.running)
    add("running", with_ending(with_name(job.name, {{"id", id}, {"gpus", job.gpus}}), job.ending));
}

}  // namespace

Json encode_notice(const JobNotice& notice) {
  return with_name(notice.name,
                   {{"reason", notice.reason}, {"message", notice.message}, {"gpus", notice.gpus}});
}

Json encode_job(const QueuedJob& job) {
  Json::Array idle;
  for (const auto& [reason, message, gpus] : job.idle)
    idle.emplace_back(Json::Object{{"gpus", gpus}, {"reason", reason}, {"message", message}});
  Json miss;
  if (const auto& it = job.nearest_miss)
    miss = Json::Object{{"message", it->message}, {"level", it->level}, {"path", it->path},
                        {"fits", it->fits},       {"needs", it->needs}, {"nodes", it->nodes}};
  Json::Object entry = with_name(
      job.name,
      {{"group", job.group},
       {"pod", job.pod},
       {"id", job.id},
       {"tenant", job.tenant},
       {"state", job.state},
       {"reason", job.reason},
       {"message", job.message},
       {"priority", job.priority},
       {"waitedSeconds", job.waited.count()},
       {"limitSeconds", job.limit.count() > 0 ? Json(job.limit.count()) : Json()},
       {"expectedSeconds", job.expected_runtime.count() > 0 ? Json(job.expected_runtime.count()) : Json()},
       {"behindForUsage", job.is_behind_for_usage},
       {"pods", job.pods},
       {"gpus", job.gpus},
       {"needs", job.needs},
       {"models", job.models},
       {"nodes", job.nodes},
       {"startsBy", encode_time(job.starts_by)},
       {"startsAround", encode_time(job.starts_around)},
       {"deadline", encode_time(job.deadline)},
       {"blockedBy", encode_blockers(job.blocked_by)},
       {"wouldEvict", encode_blockers(job.would_evict)},
       {"skipped", job.skipped},
       {"nearestMiss", std::move(miss)},
       {"idleGpus", std::move(idle)}});
  entry.insert(entry.begin(), {"position", job.position ? Json(*job.position) : Json()});
  return entry;
}

Json empty_report(const Origin& origin, Time now) {
  Json report = Json::Object{{"time", format_timestamp(now)},
                             {"source", origin.source},
                             {"configuration", origin.configuration},
                             {"problem", ""},
                             {"extenderProblem", ""},
                             {"historyProblem", ""},
                             {"missing", Json::Array()},
                             {"namespace", ""},
                             {"total", {}},
                             {"jobsElsewhere", 0},
                             {"podsOfOtherSchedulers", 0}};
  for (const char* list :
       {"queue", "notices", "nodeNotices", "tenants", "levels", "models", "domains", "nodes", "running"})
    report.edit(list) = Json::Array();
  return report;
}

Json report_status(Inventory& inventory, Time now) {
  const Report typed = inventory.report(now);
  Json report = empty_report(inventory.origin(), now);
  report.edit("missing") = inventory.missing();
  report.edit("podsOfOtherSchedulers") = typed.pods_of_other_schedulers;
  std::ranges::transform(typed.queue, std::back_inserter(report.edit("queue").edit_items()), encode_job);
  std::ranges::transform(typed.notices, std::back_inserter(report.edit("notices").edit_items()),
                         encode_notice);
  report.edit("extenderProblem") = inventory.extender_problem(now);
  report.edit("historyProblem") = inventory.history_problem();
  std::ranges::transform(typed.tenants, std::back_inserter(report.edit("tenants").edit_items()),
                         encode_tenant);
  if (typed.gpus) add_gpus(*typed.gpus, report);
  return report;
}

void narrow_report(Json& report, const std::string& namespace_name) {
  if (namespace_name.empty()) return;
  // Only an object from a file has no namespace, and kubectl would put it in this one.
  const auto is_elsewhere = [&](const Json& job) {
    return !job["namespace"].str().empty() && job["namespace"].str() != namespace_name;
  };
  std::erase_if(report.edit("notices").edit_items(), is_elsewhere);
  const size_t elsewhere = std::erase_if(report.edit("queue").edit_items(), is_elsewhere);
  report.edit("namespace") = namespace_name;
  report.edit("jobsElsewhere") = elsewhere;
}

}  // namespace rayberth
