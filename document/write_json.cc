#include "document/json.h"
#include "text/escape.h"

namespace rayberth {
namespace {

// With no `indent`, on one line.
void write(const Json& value, std::optional<size_t> indent, std::string& out) {
  const auto inner = indent ? std::optional(*indent + 2) : std::nullopt;
  const auto new_line = [&](std::optional<size_t> width) {
    if (width) out.append("\n").append(*width, ' ');
  };
  if (value.is_string()) {
    append_quoted(value.str(), out);
  } else if (value.is_object()) {
    out += '{';
    for (const Json::Member& member : value.members()) {
      if (&member != value.members().data()) out += ',';
      new_line(inner);
      append_quoted(member.key, out);
      out += indent ? ": " : ":";
      write(member.value, inner, out);
    }
    if (!value.members().empty()) new_line(indent);
    out += '}';
  } else if (value.is_array()) {
    out += '[';
    for (const Json& item : value.items()) {
      if (&item != value.items().data()) out += ',';
      new_line(inner);
      write(item, inner, out);
    }
    if (!value.items().empty()) new_line(indent);
    out += ']';
  } else if (value.is_bool()) {
    out += value.boolean() ? "true" : "false";
  } else {
    out += value.is_null() ? "null" : value.scalar();
  }
}

}  // namespace

void append_json(const Json& value, std::string& out) {
  write(value, std::nullopt, out);
}

std::string to_json(const Json& value) {
  std::string out;
  write(value, std::nullopt, out);
  return out;
}

std::string to_pretty_json(const Json& value) {
  std::string out;
  write(value, 0, out);
  return out + '\n';
}

}  // namespace rayberth
