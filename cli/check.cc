#include "advisor/checks.h"
#include "cli/commands.h"
#include "input/config.h"
#include "input/ray_inputs.h"

namespace rayberth {

Result<int> run_check(const CheckOptions& options) {
  auto config = load_config(options.config);
  if (!config) return failure(config);
  for (const std::string& name : options.ignored) {
    if (!has(check_names(), name))
      return fail("--ignore: there is no rule {}; did you mean {}?", quote(name),
                  nearest(name, check_names()));
    config->ignored_checks.push_back(name);
  }
  RayInputs inputs;
  if (const auto loaded = inputs.load(options.files); !loaded) return failure(loaded);

  Json::Array report;
  std::string text;
  for (const RayInputs::Cluster& object : inputs.clusters()) {
    const auto findings = object.with_manifest([&](const RayManifest& manifest) {
      return check_manifest(manifest, *config, inputs.neighbours(), 64 * kBriefTrials);
    });
    if (!findings) return failure(findings);
    const std::string& name = object.name;
    for (const Finding& finding : *findings) {
      report.emplace_back(Json::Object{{"rule", finding.rule},
                                       {"file", object.file},
                                       {"line", finding.line},
                                       {"kind", object.kind},
                                       {"name", name},
                                       {"group", finding.group},
                                       {"problem", finding.problem},
                                       {"consequence", finding.consequence},
                                       {"fix", finding.fix}});
      text += fmt::format("{}:{}: [{}] {}{}{}: {}\n    {}.\n    Fix: {}.\n", object.file, finding.line,
                          finding.rule, name, finding.group.empty() ? "" : "/", finding.group,
                          finding.problem, finding.consequence, finding.fix);
    }
  }
  fmt::print("{}", options.output == "json" ? to_pretty_json(Json::Object{{"findings", report}}) : text);
  return report.empty() ? 0 : 1;
}

}  // namespace rayberth
