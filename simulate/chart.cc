#include "simulate/chart.h"

#include <boost/property_tree/detail/xml_parser_utils.hpp>
#include <fmt/core.h>

namespace rayberth {

std::string Figure::text_of(size_t policy) const {
  const auto& value = values[policy];
  return value ? fmt::format("{:.2f}{}", *value, unit) : "-";
}

std::string draw_chart(const std::vector<std::string>& policies, const std::vector<Figure>& figures) {
  constexpr int kWidth = 640;
  constexpr int kLeft = 130;
  constexpr double kLongest = 430;
  constexpr int kRow = 22;
  std::string body;
  int y = 10;
  for (const Figure& figure : figures) {
    body += fmt::format("<text x='16' y='{}' font-weight='bold'>{}</text>\n", y + 20,
                        boost::property_tree::xml_parser::encode_char_entities(figure.title));
    y += 30;
    double largest = 0;
    for (const auto& value : figure.values) largest = std::max(largest, value.value_or(0));
    for (size_t i = 0; i < policies.size(); ++i, y += kRow) {
      const auto& value = figure.values[i];
      const double length = largest > 0 ? kLongest * value.value_or(0) / largest : 0;
      body += fmt::format("<text x='{}' y='{}' text-anchor='end'>{}</text>", kLeft - 8, y + 13, policies[i]);
      body += fmt::format("<rect x='{}' y='{}' width='{:.1f}' height='16' fill='{}'/>", kLeft, y, length,
                          i == 0 ? "#1f6fb2" : "#9aa5b1");
      body +=
          fmt::format("<text x='{:.1f}' y='{}'>{}</text>\n", kLeft + length + 6, y + 13, figure.text_of(i));
    }
  }
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='{0}' height='{1}' viewBox='0 0 {0} {1}' "
      "font-family='sans-serif' "
      "font-size='13'>\n<rect width='{0}' height='{1}' fill='white'/>\n{2}</svg>\n",
      kWidth, y + 14, body);
}

}  // namespace rayberth
