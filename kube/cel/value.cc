#include "kube/cel/value.h"

#include <re2/re2.h>

#include <array>
#include <compare>
#include <memory>

#include "kube/api/quantity.h"

namespace rayberth::cel {
namespace {

using enum Value::Type;

// Of a text or a list that an expression builds.
constexpr size_t kLargestValue = 1024;

Value integer(int64_t number) {
  return {kInt, number};
}
Value string(std::string text) {
  return {kString, 0, std::move(text)};
}

std::partial_ordering order_of(const Value& a, const Value& b) {
  const auto real = [](const Value& one) {
    return one.type == kInt ? static_cast<double>(one.number) : one.real;
  };
  if ((a.type == kDouble && (b.type == kInt || b.type == kDouble)) || (a.type == kInt && b.type == kDouble))
    return real(a) <=> real(b);
  if (a.type != b.type || a.type == kUnknown || a.type > kVersion) return std::partial_ordering::unordered;
  for (size_t i = 0; i < a.items.size(); ++i) {
    if (a.items[i].number != b.items[i].number) return a.items[i].number <=> b.items[i].number;
  }
  return std::tie(a.number, a.text) <=> std::tie(b.number, b.text);
}

Value equal(const Value& a, const Value& b) {
  if (const auto order = order_of(a, b); order != std::partial_ordering::unordered)
    return boolean(order == 0);
  if (a.type == kOptional && b.type == kOptional)
    return a.items.empty() || b.items.empty() ? boolean(a.items.size() == b.items.size())
                                              : equal(a.items[0], b.items[0]);
  const auto is_plain = [](const Value& one) { return one.type >= kBool && one.type <= kString; };
  return is_plain(a) && is_plain(b) ? boolean(false) : Value();
}

Value is_among(const Value& item, const Value& list) {
  Value result = boolean(false);
  for (const Value& other : list.items) {
    Value same = equal(item, other);
    if (same.is(true)) return same;
    if (!same.is(false)) result = {};
  }
  return result;
}

// Every device is tried with the same few.
Value matches(const std::string& text, const std::string& pattern) {
  constexpr size_t kMostPatterns = 32;
  thread_local std::map<std::string, std::unique_ptr<RE2>> known;
  if (known.size() > kMostPatterns) known.clear();
  std::unique_ptr<RE2>& compiled = known[pattern];
  if (!compiled) {
    RE2::Options options(RE2::Quiet);
    options.set_max_mem(int64_t{256} << 10);
    compiled = std::make_unique<RE2>(pattern, options);
  }
  return compiled->ok() ? boolean(RE2::PartialMatch(text, *compiled)) : Value();
}

Value compare(std::string_view name, const Value& a, const Value& b) {
  const auto order = order_of(a, b);
  if (order == std::partial_ordering::unordered) return {};
  if (name == "compareTo") return integer(order < 0 ? -1 : static_cast<int>(order > 0));
  if (name == "<" || name == "isLessThan") return boolean(order < 0);
  if (name == ">" || name == "isGreaterThan") return boolean(order > 0);
  return name == "<=" || name == ">=" ? boolean(name == "<=" ? order <= 0 : order >= 0) : Value();
}

Value calculate(std::string_view name, const Value& a, const Value& b) {
  Value result{a.type};
  bool fails = true;
  if (name == "+" || name == "add") fails = __builtin_add_overflow(a.number, b.number, &result.number);
  if (name == "-" || name == "sub") fails = __builtin_sub_overflow(a.number, b.number, &result.number);
  if (name == "*") fails = __builtin_mul_overflow(a.number, b.number, &result.number);
  if ((name == "/" || name == "%") && b.number > 0)
    return integer(name == "/" ? a.number / b.number : a.number % b.number);
  return fails ? compare(name, a, b) : result;
}

Value call_on_strings(std::string_view name, const Value& a, const Value& b) {
  if (name == "startsWith") return boolean(a.text.starts_with(b.text));
  if (name == "endsWith") return boolean(a.text.ends_with(b.text));
  if (name == "contains") return boolean(a.text.contains(b.text));
  if (name == "matches") return matches(a.text, b.text);
  if (name == "+" && a.text.size() + b.text.size() <= kLargestValue) return string(a.text + b.text);
  return compare(name, a, b);
}

Value call_with_two(std::string_view name, const Value& a, const Value& b) {
  if (name == "==") return equal(a, b);
  if (name == "!=") return call("!", std::array{equal(a, b)});
  if (name == "in" && b.type == kList) return is_among(a, b);
  if (name == "orValue" && a.type == kOptional) return a.items.empty() ? b : a.items[0];
  if (name == "[" && a.type == kList && b.type == kInt && b.number >= 0 && b.number < std::ssize(a.items))
    return a.items[b.number];
  if (a.type == kString && b.type == kString) return call_on_strings(name, a, b);
  return a.type == b.type && (a.type == kInt || a.type == kQuantity) ? calculate(name, a, b)
                                                                     : compare(name, a, b);
}

Value call_on_string(std::string_view name, const std::string& text) {
  if (name == "lowerAscii") return string(lower(text));
  if (name == "upperAscii") return string(upper(text));
  if (name == "string") return string(text);
  if (name == "semver") return version_of(text);
  if (name == "size") return integer(std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; }));
  const std::optional<int64_t> number = name == "int" ? parse_integer(text) : parse_quantity(text);
  if (!number || *number == kMaxMilli) return {};
  return name == "int" || name == "quantity" ? Value{name == "int" ? kInt : kQuantity, *number} : Value();
}

Value call_with_one(std::string_view name, const Value& a) {
  constexpr std::array<std::string_view, 3> kParts = {"major", "minor", "patch"};
  if (a.type == kString) return call_on_string(name, a.text);
  if (name == "!" && a.type == kBool) return boolean(a.is(false));
  if (name == "-" && a.type == kInt) return calculate(name, integer(0), a);
  if (name == "int" && a.type == kInt) return a;
  if (name == "string" && a.type == kInt) return string(std::to_string(a.number));
  if (name == "size" && a.type == kList) return integer(std::ssize(a.items));
  if (name == "hasValue" && a.type == kOptional) return boolean(!a.items.empty());
  if (name == "value" && a.type == kOptional && !a.items.empty()) return a.items[0];
  if (name == "asInteger" && a.type == kQuantity && a.number % 1000 == 0) return integer(a.number / 1000);
  if (a.type == kVersion && has(kParts, name))
    return a.items[std::ranges::find(kParts, name) - kParts.begin()];
  return {};
}

}  // namespace

Value version_of(std::string_view text) {
  Value version{kVersion};
  for (const std::string& part : split(text.substr(0, text.find('+')), '.')) {
    const std::optional<int64_t> number = is_digits(part) ? parse_integer(part) : std::nullopt;
    if (!number) return {};
    version.items.push_back(integer(*number));
  }
  return version.items.size() == 3 ? version : Value();
}

Value call(std::string_view name, std::span<const Value> arguments) {
  if (std::ranges::count(arguments, kUnknown, &Value::type) > 0) return {};
  // A list of lists could double at each step.
  if (name == "[]" && std::ranges::count(arguments, kList, &Value::type) == 0)
    return {kList, 0, "", {arguments.begin(), arguments.end()}};
  if (arguments.size() == 1) return call_with_one(name, arguments[0]);
  return arguments.size() == 2 ? call_with_two(name, arguments[0], arguments[1]) : Value();
}

}  // namespace rayberth::cel
