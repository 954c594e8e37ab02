#include "cli/commands.h"
#include "status/explain_target.h"
#include "status/explanation.h"

namespace rayberth {

Result<int> run_explain(const ExplainOptions& options) {
  const auto report = explain_target(options.target, options.source);
  if (!report) return failure(report);
  fmt::print("{}", options.output == "json" ? to_pretty_json(*report) : format_explanation(*report));
  const std::string& verdict = (*report)["verdict"].str();
  return verdict == "waits" || verdict == "no_pods" || verdict == "not_started" ? 1 : 0;
}

}  // namespace rayberth
