#include "simulate/csv.h"

#include <cmath>

#include <boost/tokenizer.hpp>

namespace rayberth {
namespace {

constexpr const char* kSeparators = ",;\t";

std::string column_name(std::string_view text) {
  std::string name = lower(text);
  std::ranges::replace(name, ' ', '_');
  return name;
}

Strings fields_of(const std::string& record, char separator) {
  const boost::escaped_list_separator<char> syntax("", std::string(1, separator), "\"");
  Strings fields;
  for (const std::string& field : boost::tokenizer(record, syntax)) fields.emplace_back(trim(field));
  return fields;
}

std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

// A spreadsheet's errors, such as #N/A and #DIV/0!, are in capitals.
bool is_comment(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of(" ,;\t"));
  return line.starts_with('#') && (word.size() < 4 || word != upper(word) || !is_letter(word[1]));
}

struct Header {
  std::string line;
  int number = 0;
  char separator = ',';
  Strings columns;
};

// Leaves in `text` what follows it.
std::optional<Header> take_header(std::string_view& text, std::string_view marker) {
  for (int number = 1; !text.empty(); ++number) {
    const std::string line(take_line(text));
    if (line.starts_with('#') || !column_name(line).contains(marker)) continue;
    for (const char separator : std::string_view(kSeparators)) {
      Strings columns = fields_of(line, separator);
      std::ranges::transform(columns, columns.begin(), column_name);
      if (columns.size() > 1 && has(columns, marker))
        return Header{line, number, separator, std::move(columns)};
    }
  }
  return std::nullopt;
}

Result<Json> row_of(const Header& header, const std::string& record) {
  const Strings& columns = header.columns;
  Strings fields = fields_of(record, header.separator);
  while (fields.size() > columns.size() && fields.back().empty()) fields.pop_back();
  if (fields.size() > columns.size())
    return fail("{} fields, but the header has {}", fields.size(), columns.size());
  if (lower(fields[0]) == "total") return fail("this is a row of totals; remove it");
  Json row = Json::Object();
  for (size_t i = 0; i < fields.size(); ++i) row.edit(columns[i]) = std::move(fields[i]);
  return row;
}

// Spreadsheets write 8 as 8.0 and 96000 as 9.6E+04, but 8.000 may be eight thousand. Negative for no number.
double number_in(const std::string& text) {
  const size_t point = text.find('.');
  const bool is_ambiguous =
      point >= 1 && point <= 3 && text.size() == point + 4 && text[0] != '0' && !text.contains("E");
  return is_ambiguous ? -1 : parse_number(text).value_or(-1);
}

}  // namespace

bool has_header(std::string_view text, std::string_view marker) {
  text = text.substr(0, 2048);
  const std::optional<Header> header = take_header(text, marker);
  return header && !header->line.contains(':');
}

Result<> read_csv(std::string_view text, std::string_view marker,
                  const std::function<void(const Json&)>& take) {
  const std::optional<Header> header = take_header(text, marker);
  if (!header) return fail("found no header with the column {}", marker);
  for (const std::string& column : header->columns) {
    if (!column.empty() && std::ranges::count(header->columns, column) > 1)
      return std::unexpected(
          Error{fmt::format("the column {} is given twice", quote(column)), header->number});
  }
  for (int next = header->number + 1; !text.empty();) {
    const int number = next++;
    std::string record(take_line(text));
    if (record.find_first_not_of(",;\t\" ") == std::string::npos || is_comment(record) ||
        record == header->line)
      continue;
    // A quoted cell can hold line breaks.
    for (auto quotes = std::ranges::count(record, '"'); quotes % 2 != 0; ++next) {
      if (text.empty()) return std::unexpected(Error{"a quotation mark is never closed", number});
      const std::string_view line = take_line(text);
      quotes += std::ranges::count(line, '"');
      record.append("\n").append(line);
    }
    const Result<Json> row = row_of(*header, record);
    const Result<> taken = row ? decode(*row, take) : failure(row);
    if (!taken) return std::unexpected(Error{taken.error().message, number});
  }
  return {};
}

int64_t count_in(const Json& row, const char* column) {
  const Json& cell = row.require(column);
  const double count = number_in(cell.str());
  if (count < 0 || count > INT32_MAX || std::floor(count) != count)
    cell.reject(fmt::format("{} is not a whole number in plain digits", quote(cell.str())));
  return static_cast<int64_t>(count);
}

double amount_in(const Json& row, const char* column) {
  const Json& cell = row.require(column);
  const double amount = number_in(cell.str());
  if (amount < 0 || amount > INT32_MAX)
    cell.reject(
        fmt::format("{} is not a number from 0 to {} in plain digits, without separators of thousands",
                    quote(cell.str()), INT32_MAX));
  return amount;
}

}  // namespace rayberth
