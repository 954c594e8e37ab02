#include "advisor/fit_report.h"

#include "text/table.h"

namespace rayberth {
namespace {

Json count_json(int64_t count) {
  return count >= kUnlimited ? Json() : Json(count);
}
std::string count_text(int64_t count) {
  return count >= kUnlimited ? "no limit" : std::to_string(count);
}
std::string count_text(int64_t count, bool is_upper_bound) {
  if (!is_upper_bound || count == 0) return count_text(count);
  return count >= kUnlimited ? "depends" : fmt::format("up to {}", count);
}
int64_t tasks_on(const GroupFit& group, int64_t nodes) {
  return std::min(group.per_node * nodes, kUnlimited);
}
int64_t waiting(int64_t count, int64_t running) {
  return std::max<int64_t>(count - running, 0);
}

// Such as `CPU and memory`, for the groups that can have nodes and for which `is_among` holds.
std::string left_to_nodes(const Fit& fit, bool (*is_among)(const GroupFit&)) {
  Strings names;
  for (const GroupFit& group : fit.groups) {
    for (const std::string& name : group.depends_on) {
      if (group.nodes_at_most > 0 && is_among(group) && !has(names, name)) names.push_back(name);
    }
  }
  return join(names, " and ");
}

std::string places_for(const Fit& fit, int64_t count) {
  Strings places;
  for (const GroupFit& group : fit.groups) {
    if (group.nodes_needed > 0) {
      places.push_back(fmt::format("{} a node on {} of {}", count_text(std::min(group.per_node, count)),
                                   group.nodes_needed, group.name));
    }
  }
  return join(places, "; ");
}

std::string bounded_verdict_on(const Fit& fit, std::optional<int64_t> count, const std::string& open) {
  std::string verdict = fmt::format("How many run at once depends on the node, for its {}", open);
  if (fit.now < kUnlimited) verdict += fmt::format(": at most {} now", fit.now);
  if (fit.at_full_scale < kUnlimited) verdict += fmt::format(", and {} at full scale", fit.at_full_scale);
  if (!count) return verdict + '.';
  if (*count <= fit.surely_now)
    return fmt::format("{}.\nAll {} fit now, so capacity is not the cause if any is pending.", verdict,
                       *count);
  if (*count <= fit.now) return fmt::format("{}.\nAll {} fit now if the nodes have enough.", verdict, *count);
  return fmt::format("{}.\nOf {}, at least {} wait now.", verdict, *count, waiting(*count, fit.now));
}

std::string verdict_on(const Fit& fit, std::optional<int64_t> count) {
  if (fit.at_full_scale == 0) {
    if (const auto fitting = std::ranges::find_if(fit.groups, &GroupFit::per_node);
        fitting != fit.groups.end())
      return fmt::format("It fits a node of {}, but that group may have none.", fitting->name);
    const std::string open = left_to_nodes(fit, [](const GroupFit&) { return true; });
    return open.empty()
               ? "No single node fits it, however much room the cluster has in total."
               : fmt::format("No node is sure to fit it: that depends on the node, for its {}.", open);
  }
  const std::string open = left_to_nodes(fit, [](const GroupFit& group) { return group.is_upper_bound; });
  if (!open.empty()) return bounded_verdict_on(fit, count, open);
  if (fit.now >= kUnlimited)
    return "Any number run at once, since they ask for nothing that a node can run out of.";
  const std::string capacity = fmt::format("{} run at once now, and {} at full scale.", count_text(fit.now),
                                           count_text(fit.at_full_scale));
  if (!count) return capacity + " It takes that many parallel tasks to fill the cluster.";
  const std::string outcome =
      *count <= fit.now
          ? fmt::format("All {} fit now, so capacity is not the cause if any is pending", *count)
          : fmt::format("Of {}, {} wait now and {} at full scale", *count, waiting(*count, fit.now),
                        waiting(*count, fit.at_full_scale));
  return fmt::format("{}\n{}. {}: {}.", capacity, outcome,
                     *count <= fit.at_full_scale ? "They need" : "Those that run take",
                     places_for(fit, *count));
}

}  // namespace

Json encode_resources(const RayResources& resources) {
  Json object = Json::Object();
  for (const auto& [name, amount] : resources) object.edit(name) = amount;
  return object;
}

Json encode_fit(const Fit& fit, std::optional<int64_t> count) {
  Json report = Json::Object{{"now", count_json(fit.now)}, {"atFullScale", count_json(fit.at_full_scale)}};
  if (count) {
    report.edit("waitingNow") = waiting(*count, fit.now);
    report.edit("waitingAtFullScale") = waiting(*count, fit.at_full_scale);
  }
  for (const GroupFit& group : fit.groups) {
    report.edit("groups").edit_items().emplace_back(
        Json::Object{{"name", group.name},
                     {"resources", encode_resources(group.advertised)},
                     {"perNode", count_json(group.per_node)},
                     {"whyNone", group.why_none},
                     {"dependsOnNode", group.depends_on},
                     {"nodesNow", group.nodes_now},
                     {"nodesRequested", group.nodes_requested},
                     {"now", count_json(tasks_on(group, group.nodes_now))},
                     {"nodesAtFullScale", count_json(group.nodes_at_most)},
                     {"atFullScale", count_json(tasks_on(group, group.nodes_at_most))},
                     {"nodesNeeded", count ? Json(group.nodes_needed) : Json()},
                     {"strandedPerNode", encode_resources(group.stranded)},
                     {"autoscalerGrows", group.would_grow},
                     {"autoscalerReason", group.growth}});
  }
  report.edit("verdict") = verdict_on(fit, count);
  report.edit("notes") = fit.notes;
  return report;
}

std::string format_fit(const Fit& fit, std::optional<int64_t> count) {
  std::vector<Strings> rows = {
      {"GROUP", "A NODE", "NODES", "NOW", "MAX NODES", "FULL SCALE", "STRANDED ON A NODE"}};
  std::string growth;
  for (const GroupFit& group : fit.groups) {
    rows.push_back({group.name, count_text(group.per_node, group.is_upper_bound), count_text(group.nodes_now),
                    count_text(tasks_on(group, group.nodes_now), group.is_upper_bound),
                    count_text(group.nodes_at_most),
                    count_text(tasks_on(group, group.nodes_at_most), group.is_upper_bound),
                    group.per_node == 0 ? "all: " + group.why_none : format_resources(group.stranded)});
    if (&group != fit.groups.data() || fit.groups.size() == 1) {
      growth += fmt::format("The autoscaler would {}grow {}: {}.\n", group.would_grow ? "" : "not ",
                            group.name, group.growth);
    }
  }
  return fmt::format("{}\n{}\n{}{}{}", format_table(rows), verdict_on(fit, count), growth,
                     join(fit.notes, "\n"), fit.notes.empty() ? "" : "\n");
}

}  // namespace rayberth
