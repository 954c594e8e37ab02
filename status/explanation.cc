#include "status/explanation.h"

#include "status/report.h"
#include "status/text.h"
#include "text/table.h"

namespace rayberth {
namespace {

Json encode_domains(const std::vector<DomainRoom>& domains) {
  Json::Array list;
  for (const DomainRoom& domain : domains) {
    list.emplace_back(Json::Object{{"key", domain.key},
                                   {"name", domain.name},
                                   {"fits", domain.room},
                                   {"domains", encode_domains(domain.children)}});
  }
  return list;
}

void draw_tree(const Json& domains, int64_t needed, const std::string& indent, std::string& out) {
  constexpr size_t kShown = 4;
  const Json::Array& all = domains.items();
  for (size_t i = 0; i < std::min(all.size(), kShown); ++i) {
    const bool last = i + 1 == all.size();
    out += fmt::format("{}{} {} {} fits {} of {}\n", indent, last ? "└─" : "├─",
                       split(all[i]["key"].str(), '/').back(), all[i]["name"].str(),
                       std::min(all[i]["fits"].integer(), needed), needed);
    draw_tree(all[i]["domains"], needed, indent + (last ? "   " : "│  "), out);
  }
  if (all.size() > kShown) out += fmt::format("{}└─ and {} more\n", indent, all.size() - kShown);
}

std::string format_nodes(const Json& report) {
  std::vector<Strings> rows;
  for (const Json& exclusion : report["excluded"].items()) {
    Strings names = exclusion["nodes"].strings();
    const size_t count = names.size();
    names.resize(std::min<size_t>(count, 3));
    rows.push_back(
        {std::to_string(count), exclusion["message"].str(), join(names, ", ") + (count > 3 ? ", ..." : "")});
  }
  rows.push_back({report["nodesWithRoom"].scalar(), "node has room for this pod"});
  return "\nNodes:\n" + format_table(rows, "  ");
}

std::string format_list(const char* heading, const Json& lines) {
  return lines.items().empty() ? ""
                               : fmt::format("\n{}:\n  - {}\n", heading, join(lines.strings(), "\n  - "));
}

void add_explanation(const Explanation& explanation, Json& report) {
  report.edit("verdict") = explanation.node.empty() ? "waits" : "fits";
  if (explanation.node.empty()) {
    const Reason& reason = explanation.reason;
    const bool is_plain = is_about_nodes(reason.refusal) && reason.refusal != Refusal::kKeptForGang;
    report.edit("reason") = name_of(reason.refusal);
    report.edit("message") = is_plain ? "no node can take it" : reason.text();
  } else {
    report.edit("node") = explanation.node;
  }
  report.edit("nodesWithRoom") = explanation.fitting_nodes;
  Json::Array& excluded = report.edit("excluded").edit_items();
  for (const Exclusion& exclusion : explanation.exclusions) {
    const std::string message = fmt::format("{} {}", text_of(exclusion.refusal), exclusion.resource);
    excluded.emplace_back(Json::Object{
        {"reason", name_of(exclusion.refusal)}, {"message", trim(message)}, {"nodes", exclusion.nodes}});
  }
  if (explanation.gang_size > 0) {
    report.edit("gang") = Json::Object{{"size", explanation.gang_size},
                                       {"wholeCluster", explanation.whole_cluster},
                                       {"plan", explanation.plan},
                                       {"nearestMiss", explanation.nearest_miss},
                                       {"domainsNeed", explanation.domains_need},
                                       {"domains", encode_domains(explanation.domains)}};
  }
  report.edit("remedies") = explanation.remedies;
}

std::string format_gang(const Json& gang) {
  if (!gang["plan"].members().empty()) {
    std::vector<Strings> rows;
    for (const auto& [member, node] : gang["plan"].members()) rows.push_back({member, node.str()});
    return fmt::format("\nIts gang{}:\n{}", gang["wholeCluster"].boolean() ? ", the whole RayCluster" : "",
                       format_table(rows, "  "));
  }
  if (gang["nearestMiss"].str().empty()) return "";
  std::string out = fmt::format("\nNearest miss: {}\n", gang["nearestMiss"].str());
  draw_tree(gang["domains"], gang["domainsNeed"].integer(), "  ", out);
  return out;
}

std::string format_turn(const Json& report) {
  if (report["verdict"].str() != "waits" || report["position"].is_null()) return "";
  const Time now = time_of(report["time"]);
  std::string out =
      fmt::format("\nPlace in the queue: {} of {}, after {}\n", report["position"].scalar(),
                  report["queueLength"].scalar(), format_duration(report["waitedSeconds"].integer()));
  if (report["behindForUsage"].boolean()) out += format_usage(report) + ".\n";
  if (!report["reservedNodes"].items().empty()) {
    out +=
        fmt::format("{}: {}\n", report["state"].str() == "evicting" ? "Evicts pods, to start on" : "Reserves",
                    some_of(report["reservedNodes"].strings(), 6));
  }
  if (report["blockedBy"].items().empty()) return out;
  return out + fmt::format("Latest start: {}\n\nIn its way:\n{}", format_latest_start(report, now),
                           format_blockers(report["blockedBy"], now));
}

std::string format_pending(const Json& report) {
  const std::string& name = report["pod"].str();
  std::string out = report["verdict"].str() == "fits"
                        ? fmt::format("{} would go to {}.\n", name, report["node"].str())
                        : fmt::format("{} waits: {}.\n", name, report["message"].str());
  out += format_turn(report);
  if (!report["idleGpus"].items().empty())
    out += "\nOf the idle GPUs:\n" + format_idle_gpus(report["idleGpus"]);
  if (!report["excluded"].is_null()) out += format_nodes(report);
  return out + format_gang(report["gang"]) + format_list("What would make it fit", report["remedies"]) +
         format_list("Notes", report["notes"]) +
         fmt::format("\nConfiguration: {}\n", report["configuration"].str());
}

std::string format_verdict(const Json& report) {
  const std::string& verdict = report["verdict"].str();
  const std::string& name = report[report["pod"].is_null() ? "job" : "pod"].str();
  if (verdict == "finished") return fmt::format("{} has finished.\n", name);
  if (verdict == "no_pods")
    return fmt::format(
        "{} has no pods{}.\n", name,
        name.starts_with("ray")
            ? ": it is suspended, or KubeRay has not created them"
            : " that rayberth places: it is suspended, or they are not created yet or are others'");
  if (verdict == "bound") {
    return report["pod"].is_null() ? fmt::format("{} has no pending pod, and runs on {}.\n", name,
                                                 some_of(report["nodes"].strings(), 6))
                                   : fmt::format("{} is bound to {}.\n", name, report["node"].str());
  }
  if (report["pendingPods"].is_null()) return format_pending(report);
  const int64_t pending = report["pendingPods"].integer();
  return fmt::format("{} has {} of its {} pods pending.\n{}", report["job"].str(), pending,
                     pending + report["boundPods"].integer(), format_pending(report));
}

Json encode_pod(const PodReport& pod, const Inventory& inventory, Time now) {
  const Json job = pod.job ? encode_job(*pod.job) : Json();
  Json report = Json::Object{{"namespace", pod.name.namespace_name},
                             {"pod", pod.pod},
                             {"cluster", pod.name.workload},
                             {"job", pod.name.job}};
  if (pod.explanation) {
    add_explanation(*pod.explanation, report);
  } else {
    report.edit("verdict") = "waits";
    report.edit("reason") = job.is_null() ? Json("unknown") : job["reason"];
    report.edit("message") =
        job.is_null() ? Json("too little of the cluster can be read to say why") : job["message"];
  }
  // To the engine, a gang whose members have others' gates only lacks them.
  if (job["state"].str() == "gated" && report["reason"].str() == name_of(Refusal::kMembersMissing)) {
    report.edit("message") = job["message"];
    report.edit("remedies") = Strings{"Ask whoever set the gate, such as Kueue, why it has not been lifted"};
  }
  if (!job.is_null()) {
    for (const char* key : {"position", "state", "waitedSeconds", "tenant", "behindForUsage", "startsBy",
                            "startsAround", "deadline", "blockedBy", "wouldEvict", "idleGpus"})
      report.edit(key) = job[key];
    report.edit("reservedNodes") = job["state"].str() == "starting" ? Json(Json::Array()) : job["nodes"];
    report.edit("queueLength") = pod.queue_length;
  }
  Strings notes = inventory.missing();
  if (!inventory.history_problem().empty()) notes.push_back(inventory.history_problem());
  notes.insert(notes.end(), pod.notes.begin(), pod.notes.end());
  report.edit("notes") = notes;
  if (pod.deadline) report.edit("notices") = Json::Array(1, encode_notice(*pod.deadline));
  report.edit("extenderProblem") = inventory.extender_problem(now);
  report.edit("time") = format_timestamp(now);
  report.edit("configuration") = inventory.origin().configuration;
  return report;
}

}  // namespace

Json report_on_settled(const Pod& pod) {
  return Json::Object{{"namespace", pod.meta.namespace_name},
                      {"pod", pod.meta.name},
                      {"verdict", pod.finished ? "finished" : "bound"},
                      {"node", pod.node_name}};
}

Json report_on_pending(Inventory& inventory, const std::string& uid, Time now) {
  return encode_pod(inventory.report_on_pod(uid, now), inventory, now);
}

Json report_on_job(Inventory& inventory, const JobName& name, const Strings& workload_ids, Time now) {
  const WorkloadsReport pods = inventory.report_on_workloads(workload_ids, now);
  Json report = pods.most_telling ? encode_pod(*pods.most_telling, inventory, now)
                                  : Json::Object{{"namespace", name.namespace_name},
                                                 {"cluster", name.workload},
                                                 {"job", name.job},
                                                 {"verdict", pods.bound == 0 ? "no_pods" : "bound"}};
  report.edit("boundPods") = pods.bound;
  report.edit("pendingPods") = pods.pending;
  if (!pods.most_telling) report.edit("nodes") = pods.nodes;
  return with_notices(std::move(report), inventory, now);
}

Json with_notices(Json report, const Inventory& inventory, Time now) {
  for (const JobNotice& notice : inventory.notices(now)) {
    if (notice.name.namespace_name != report["namespace"].str() || notice.name.job != report["job"].str())
      continue;
    report.edit("notices").edit_items().push_back(encode_notice(notice));
    if (report["verdict"].str() != "bound") continue;
    if (notice.reason == "ended") report.edit("verdict") = "finished";
    if (notice.reason == "not_started") report.edit("verdict") = "not_started";
  }
  if (report["verdict"].str() == "no_pods") report.edit("extenderProblem") = inventory.extender_problem(now);
  return report;
}

std::string format_explanation(const Json& raw) {
  const Json report = printable(raw);
  const std::string& unattended = report["extenderProblem"].str();
  std::string out = unattended.empty() ? "" : unattended + ".\n\n";
  for (const Json& notice : report["notices"].items())
    out += fmt::format("{} {}.\n", notice["job"].str(), notice["message"].str());
  if (!report["wouldEvict"].items().empty())
    out += fmt::format("{} {}.\n", report["job"].str(), format_would_evict(report));
  // Where no pod is pending, a notice says it better.
  return out + (report["notices"].items().empty() || !report["pod"].is_null() ? format_verdict(report) : "");
}

}  // namespace rayberth
