#pragma once

#include <optional>
#include <string>
#include <vector>

namespace rayberth {

// One figure for each policy.
struct Figure {
  std::string key;      // In JSON.
  std::string heading;  // In a table.
  std::string title;    // In a chart.
  std::vector<std::optional<double>> values;
  std::string unit = "%";

  std::string text_of(size_t policy) const;
};

// A bar chart of each figure, as an SVG document. The first policy stands out.
std::string draw_chart(const std::vector<std::string>& policies, const std::vector<Figure>& figures);

}  // namespace rayberth
