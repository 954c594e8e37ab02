#pragma once

#include "document/json.h"

// Tables as spreadsheets save them: with commas, semicolons or tabs, titles above the header, and empty rows.
// `text` must be UTF-8 with \n line ends. The header is the first row with a column named `marker`. Letter
// case does not count in a column's name, and a space stands for an underscore.
namespace rayberth {

// Whether one of the first lines is such a header.
bool has_header(std::string_view text, std::string_view marker);

// Gives `take` each row as a map by column, so that its errors read like those of any other file. `take` may
// throw BadValue.
Result<> read_csv(std::string_view text, std::string_view marker,
                  const std::function<void(const Json& row)>& take);

// The same, where `7.125` is a number in those of the columns whose other cells show that their point is a
// decimal one.
Result<> read_csv(std::string_view text, std::string_view marker, const Strings& numeric,
                  const std::function<void(const Json& row)>& take);

// These throw BadValue.
int64_t count_in(const Json& row, const char* column);
double amount_in(const Json& row, const char* column);

}  // namespace rayberth
