#include "simulate/csv.h"

#include <array>
#include <cmath>
#include <set>
#include <utility>

namespace rayberth {
namespace {

constexpr const char* kSeparators = ",;\t";

std::string column_name(std::string_view text) {
  std::string name = lower(text);
  std::ranges::replace_if(name, [](char c) { return c == ' ' || c == '\n'; }, '_');
  return name;
}

// A quotation mark opens a cell only at its start, so that 5" is text. Such a cell can hold separators and
// line breaks, and "" for the mark itself.
Result<std::string> take_cell(std::string_view& text, char separator) {
  const std::array<char, 2> ends = {separator, '\n'};
  const auto take_rest = [&] {
    const std::string_view rest = text.substr(0, text.find_first_of(ends.data(), 0, ends.size()));
    text.remove_prefix(rest.size());
    return trim(rest);
  };
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (!text.starts_with('"')) return std::string(take_rest());
  std::string cell;
  while (text.starts_with('"')) {
    const size_t close = text.find('"', 1);
    if (close == std::string_view::npos) return fail("a quotation mark is never closed");
    cell += text.substr(1, close - 1);
    text.remove_prefix(close + 1);
    if (text.starts_with('"')) cell += '"';
  }
  if (const std::string_view rest = take_rest(); !rest.empty())
    return fail("{} follows the quoted cell {}; is a quotation mark missing?", quote(rest), quote(cell));
  return std::string(trim(cell));
}

Result<Strings> take_record(std::string_view& text, char separator) {
  for (Strings cells;;) {
    Result<std::string> cell = take_cell(text, separator);
    if (!cell) return failure(cell);
    cells.push_back(std::move(*cell));
    const bool goes_on = text.starts_with(separator);
    text.remove_prefix(text.empty() ? 0 : 1);
    if (!goes_on) return cells;
  }
}

// Both are ends of one text.
int lines_between(std::string_view from, std::string_view to) {
  return static_cast<int>(std::ranges::count(from.substr(0, from.size() - to.size()), '\n'));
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
  std::string_view line;
  int number = 0;
  char separator = ',';
  Strings columns;
};

// Leaves in `text` what follows it.
std::optional<Header> take_header(std::string_view& text, std::string_view marker) {
  for (int number = 1; !text.empty(); ++number) {
    const std::string_view start = text;
    const std::string_view line = take_line(text);
    if (line.starts_with('#')) continue;
    for (const char separator : std::string_view(kSeparators)) {
      std::string_view rest = start;
      Strings columns = take_record(rest, separator).value_or(Strings());
      std::ranges::transform(columns, columns.begin(), column_name);
      if (columns.size() < 2 || !has(columns, marker)) continue;
      text = rest;
      return Header{line, number, separator, std::move(columns)};
    }
  }
  return std::nullopt;
}

Result<Json> row_of(const Header& header, Strings fields) {
  const Strings& columns = header.columns;
  while (fields.size() > columns.size() && fields.back().empty()) fields.pop_back();
  if (fields.size() > columns.size())
    return fail("{} fields, but the header has {}", fields.size(), columns.size());
  if (lower(fields[0]) == "total") return fail("this is a row of totals; remove it");
  Json row = Json::Object();
  for (size_t i = 0; i < fields.size(); ++i) row.edit(columns[i]) = std::move(fields[i]);
  return row;
}

// Spreadsheets write 8 as 8.0 and 96000 as 9.6E+04, but 8.000 may be eight thousand.
bool may_be_thousands(const std::string& text) {
  const size_t point = text.find('.');
  return point >= 1 && point <= 3 && text.size() == point + 4 && text[0] != '0' &&
         is_digits(text.substr(0, point)) && is_digits(text.substr(point + 1));
}

// Negative for no number.
double number_in(const std::string& text) {
  return may_be_thousands(text) ? -1 : parse_number(text).value_or(-1);
}

}  // namespace

bool has_header(std::string_view text, std::string_view marker) {
  text = text.substr(0, 2048);
  const std::optional<Header> header = take_header(text, marker);
  return header && !header->line.contains(':');
}

namespace {

// In the `decimal` columns, a fourth decimal makes `7.125` a plain number.
Result<> read_rows(std::string_view text, std::string_view marker, const std::set<std::string>& decimal,
                   const std::function<void(const Json&)>& take) {
  std::string_view counted = text;
  const std::optional<Header> header = take_header(text, marker);
  if (!header) return fail("found no header with the column {}", marker);
  for (const std::string& column : header->columns) {
    if (!column.empty() && std::ranges::count(header->columns, column) > 1)
      return std::unexpected(
          Error{fmt::format("the column {} is given twice", quote(column)), header->number});
  }
  for (int number = 1; !text.empty();) {
    number += lines_between(std::exchange(counted, text), text);
    const std::string_view line = text.substr(0, text.find('\n'));
    if (is_comment(line) || line == header->line ||
        line.find_first_not_of(",;\t ") == std::string_view::npos) {
      take_line(text);
      continue;
    }
    Result<Strings> cells = take_record(text, header->separator);
    if (cells && join(*cells, "").empty()) continue;
    Result<Json> row = cells ? row_of(*header, std::move(*cells)) : failure(cells);
    for (const std::string& column : decimal) {
      if (row && may_be_thousands((*row)[column].str())) row->edit(column) = (*row)[column].str() + '0';
    }
    const Result<> taken = row ? decode(*row, take) : failure(row);
    if (!taken) return std::unexpected(Error{taken.error().message, number});
  }
  return {};
}

}  // namespace

Result<> read_csv(std::string_view text, std::string_view marker,
                  const std::function<void(const Json&)>& take) {
  return read_rows(text, marker, {}, take);
}

Result<> read_csv(std::string_view text, std::string_view marker, const Strings& numeric,
                  const std::function<void(const Json&)>& take) {
  std::set<std::string> decimal;
  // A fault is met again below, in its turn.
  std::ignore = read_csv(text, marker, [&](const Json& row) {
    for (const std::string& column : numeric) {
      const std::string& cell = row[column].str();
      if (cell.contains('.') && number_in(cell) >= 0) decimal.insert(column);
    }
  });
  return read_rows(text, marker, decimal, take);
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
