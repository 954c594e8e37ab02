#include "simulate/figures.h"

#include <unistd.h>

#include "runtime/files.h"
#include "text/table.h"

namespace rayberth {

void show_progress(size_t done, size_t total, std::string_view what) {
  constexpr size_t kWidth = 40;
  if (isatty(STDERR_FILENO) == 0) return;
  const size_t filled = kWidth * done / total;
  if (done < total) {
    fmt::print(stderr, "\r[{}{}] {}/{} {}", std::string(filled, '#'), std::string(kWidth - filled, ' '), done,
               total, what);
  } else {
    fmt::print(stderr, "\r\033[K");
  }
}

Result<int> publish(std::vector<Figure> figures, const Strings& policies, Publication out,
                    const SimulateOptions& options) {
  std::vector<Strings> rows = {{"POLICY"}};
  for (const Figure& one : figures) rows[0].push_back(one.heading);
  for (size_t i = 0; i < policies.size(); ++i) {
    Strings& row = rows.emplace_back(1, policies[i]);
    Json& entry = out.report.edit("policies").edit_items().emplace_back(Json::Object{{"name", policies[i]}});
    for (const Figure& one : figures) {
      const auto& value = one.values[i];
      row.push_back(one.text_of(i));
      entry.edit(one.key) = value ? Json(*value) : Json();
    }
    if (i < out.of_policies.size())
      std::ranges::copy(out.of_policies[i].members(), std::back_inserter(entry.edit_members()));
  }
  fmt::print("{}", options.output == "json" ? to_pretty_json(out.report)
                                            : out.title + "\n\n" + format_table(rows) + out.footnote);
  if (options.svg.empty()) return 0;
  std::ranges::move(out.only_in_chart, std::back_inserter(figures));
  const auto written = write_file(options.svg, draw_chart(policies, figures));
  if (!written) return failure(written);
  return 0;
}

}  // namespace rayberth
