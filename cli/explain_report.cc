#include "cli/explain_report.h"

#include "cli/table.h"
#include "runtime/task.h"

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

Strings notes_on(const Pod& pod, const PodNeeds& needs, const PlacementSettings& settings) {
  Strings notes;
  Strings gates = pod.gates;
  std::erase(gates, kGate);
  if (!gates.empty())
    notes.push_back("No scheduler looks at it until these gates are removed: " + join(gates, ", "));
  if (needs.has_our_gate)
    notes.push_back(
        fmt::format("The gate {} keeps it out of kube-scheduler until its gang has room or is near the front "
                    "of the queue",
                    kGate));
  if (!settings.is_our_scheduler(pod.scheduler_name)) {
    notes.push_back(
        fmt::format("Its scheduler is {}, which may not call rayberth",
                    quote(pod.scheduler_name.empty() ? "default-scheduler" : pod.scheduler_name)));
  }
  if (!needs.progress.refusal.empty()) notes.push_back("Its scheduler last said: " + needs.progress.refusal);
  return notes;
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

}  // namespace

Json report_on(const Pod& pod, Scheduler& scheduler) {
  Json report = Json::Object{{"namespace", pod.meta.namespace_name}, {"pod", pod.meta.name}};
  if (pod.finished || !pod.node_name.empty()) {
    report.edit("verdict") = pod.finished ? "finished" : "bound";
    report.edit("node") = pod.node_name;
    return report;
  }
  const std::string uid = pod.meta.uid.empty() ? pod.meta.key() : pod.meta.uid;
  const Explanation explanation = scheduler.apply(ExplainCall{uid}, steady_date());
  report.edit("verdict") = explanation.node == nullptr ? "waits" : "fits";
  if (explanation.node == nullptr) {
    const Reason& reason = explanation.reason;
    report.edit("reason") = name_of(reason.refusal);
    report.edit("message") = is_about_nodes(reason.refusal) ? "no node can take it" : reason.text();
  } else {
    report.edit("node") = explanation.node->node.name;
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
  report.edit("notes") = notes_on(pod, scheduler.books().pending(uid), scheduler.books().config.placement);
  return report;
}

std::string format_explanation(const Json& report) {
  const std::string& verdict = report["verdict"].str();
  const std::string& name = report["pod"].str();
  if (verdict == "finished") return fmt::format("{} has finished.\n", name);
  if (verdict == "bound") return fmt::format("{} is bound to {}.\n", name, report["node"].str());
  std::string out = verdict == "fits" ? fmt::format("{} would go to {}.\n", name, report["node"].str())
                                      : fmt::format("{} waits: {}.\n", name, report["message"].str());
  out += format_nodes(report);
  const Json& gang = report["gang"];
  if (!gang["plan"].members().empty()) {
    std::vector<Strings> rows;
    for (const auto& [member, node] : gang["plan"].members()) rows.push_back({member, node.str()});
    out += fmt::format("\nIts gang{}:\n{}", gang["wholeCluster"].boolean() ? ", the whole RayCluster" : "",
                       format_table(rows, "  "));
  } else if (!gang["nearestMiss"].str().empty()) {
    out += fmt::format("\nNearest miss: {}\n", gang["nearestMiss"].str());
    draw_tree(gang["domains"], gang["domainsNeed"].integer(), "  ", out);
  }
  return out + format_list("What would make it fit", report["remedies"]) +
         format_list("Notes", report["notes"]);
}

}  // namespace rayberth
