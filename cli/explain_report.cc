#include "cli/explain_report.h"

#include "cli/table.h"
#include "placement/schedule/explanation.h"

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
  if (!pod.gates.empty())
    notes.push_back("No scheduler looks at it until these gates are removed: " + join(pod.gates, ", "));
  if (!settings.is_our_scheduler(pod.scheduler_name)) {
    notes.push_back(
        fmt::format("Its scheduler is {}, which may not call rayberth",
                    quote(pod.scheduler_name.empty() ? "default-scheduler" : pod.scheduler_name)));
  }
  if (!needs.scheduling.refusal.empty())
    notes.push_back("Its scheduler last said: " + needs.scheduling.refusal);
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

Json report_on(const Pod& pod, Engine& engine) {
  Json report = Json::Object{{"namespace", pod.meta.namespace_name}, {"pod", pod.meta.name}};
  if (pod.finished || !pod.node_name.empty()) {
    report.edit("verdict") = pod.finished ? "finished" : "bound";
    report.edit("node") = pod.node_name;
    return report;
  }
  PodNeeds needs = *engine.cluster().pod(pod.meta.uid.empty() ? pod.meta.key() : pod.meta.uid)->pending;
  const Time now = std::chrono::steady_clock::now();
  const Explanation explanation = explain(engine, needs, now);
  const Decision& decision = explanation.decision;
  report.edit("verdict") = decision.nodes.empty() ? "waits" : "fits";
  if (decision.nodes.empty()) {
    report.edit("reason") = name_of(decision.refusal);
    const bool by_node = decision.refusal <= Refusal::kUnknownNode;
    report.edit("message") =
        by_node ? "no node can take it" : decision.message().substr(kMessagePrefix.size());
  } else {
    report.edit("node") = engine.prioritize(needs, decision.nodes, now).front()->node.name;
  }
  report.edit("nodesWithRoom") = explanation.fitting_nodes;
  Json::Array& excluded = report.edit("excluded").edit_items();
  for (const Exclusion& exclusion : explanation.exclusions) {
    const std::string message = fmt::format("{} {}", text_of(exclusion.refusal), exclusion.resource);
    excluded.emplace_back(Json::Object{
        {"reason", name_of(exclusion.refusal)}, {"message", trim(message)}, {"nodes", exclusion.nodes}});
  }
  if (!decision.gang.members.empty()) {
    StringMap plan;
    for (size_t i = 0; i < decision.plan.size(); ++i)
      plan[decision.gang.members[i]->name] = decision.plan[i]->node.name;
    report.edit("gang") = Json::Object{{"size", decision.gang.members.size()},
                                       {"plan", plan},
                                       {"nearestMiss", explanation.nearest_miss},
                                       {"domains", encode_domains(explanation.domains)}};
  }
  report.edit("remedies") = explanation.remedies;
  report.edit("notes") = notes_on(pod, needs, engine.config().placement);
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
    out += "\nIts gang:\n" + format_table(rows, "  ");
  } else if (!gang["nearestMiss"].str().empty()) {
    out += fmt::format("\nNearest miss: {}\n", gang["nearestMiss"].str());
    draw_tree(gang["domains"], gang["size"].integer(), "  ", out);
  }
  return out + format_list("What would make it fit", report["remedies"]) +
         format_list("Notes", report["notes"]);
}

}  // namespace rayberth
