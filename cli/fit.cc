#include "advisor/fit_report.h"
#include "cli/commands.h"
#include "input/config.h"
#include "input/ray_inputs.h"

namespace rayberth {
namespace {

Result<TaskShape> parse_shape(const FitOptions& options) {
  auto needs = parse_needs(options.needs);
  if (!needs) return fail("--needs: {}", needs.error().message);
  TaskShape shape{std::move(*needs)};
  for (const std::string& text : options.selectors) {
    auto condition = parse_label_condition(text);
    if (!condition) return fail("--selector: {}", condition.error().message);
    shape.selector.push_back(std::move(*condition));
  }
  return shape;
}

}  // namespace

Result<int> run_fit(const FitOptions& options) {
  const auto shape = parse_shape(options);
  if (!shape) return failure(shape);
  const auto config = load_config(options.config);
  if (!config) return failure(config);
  RayInputs inputs;
  if (const auto loaded = inputs.load(options.files); !loaded) return failure(loaded);

  const auto count = options.count > 0 ? std::optional(options.count) : std::nullopt;
  Json report = Json::Object{{"needs", encode_resources(shape->needs)}};
  Strings texts;
  bool all_run = true;
  for (const RayInputs::Cluster& object : inputs.clusters()) {
    const auto fit = object.with_manifest([&](const RayManifest& manifest) {
      return fit_tasks(manifest, *shape, count, *config, inputs.neighbours());
    });
    if (!fit) return failure(fit);
    if (fit->groups.empty()) continue;
    const std::string& name = object.name;
    Json& entry = report.edit("clusters").edit_items().emplace_back(encode_fit(*fit, count));
    entry.edit_members().insert(entry.edit_members().begin(), {{"kind", object.kind}, {"name", name}});
    texts.push_back(fmt::format("{} {}, for tasks of {}\n\n{}", object.kind, name,
                                format_resources(shape->needs), format_fit(*fit, count)));
    all_run = all_run && fit->at_full_scale > 0;
  }
  if (texts.empty()) return fail("the RayJob runs on an existing cluster; give that RayCluster's manifest");
  fmt::print("{}", options.output == "json" ? to_pretty_json(report) : join(texts, "\n"));
  return all_run ? 0 : 1;
}

}  // namespace rayberth
