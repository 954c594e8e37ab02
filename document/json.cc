#include "document/json.h"

#include <cmath>

namespace rayberth {
namespace {

const Json& null_value() {
  static const Json null;
  return null;
}

std::string describe(const Json& value) {
  if (value.is_array()) return "a list";
  if (value.is_object()) return "a map";
  return value.is_string() ? quote(value.str()) : to_json(value).substr(0, 40);
}

// What a value that is no T reads as. Inlined, it would slow every read.
template <class T>
[[gnu::noinline]] const T& in_place_of(const Json& value, std::string_view expected) {
  static const T empty{};
  if (value.is_null()) return empty;
  const bool unquoted = std::is_same_v<T, std::string> && (value.is_bool() || value.is_number());
  value.reject(fmt::format("expected {}, found {}{}", expected, describe(value),
                           unquoted ? "; put it in quotes" : ""));
}

// Appends the steps from `from` down to `target`, and says whether it was found.
bool find_path(const Json& from, const Json* target, std::string& path) {
  if (&from == target) return true;
  const size_t length = path.size();
  if (from.is_object()) {
    for (const auto& [key, value] : from.members()) {
      const bool plain =
          !key.empty() && key.size() < 64 &&
          std::ranges::all_of(key, [](char c) { return is_alphanumeric(c) || c == '-' || c == '_'; });
      path += plain ? (length > 0 ? "." : "") + key : "[" + quote(key) + "]";
      if (find_path(value, target, path)) return true;
      path.resize(length);
    }
  } else if (from.is_array()) {
    for (size_t i = 0; i < from.items().size(); ++i) {
      path += fmt::format("[{}]", i);
      if (find_path(from.items()[i], target, path)) return true;
      path.resize(length);
    }
  }
  return false;
}

}  // namespace

Json::Json(const Json& other) = default;
Json::~Json() = default;

// Both go through a temporary, so that a value can be replaced by one of its own parts.
Json& Json::operator=(const Json& other) {
  return *this = Json(other);
}
Json& Json::operator=(Json&& other) noexcept {
  Json taken(std::move(other));
  value_ = std::move(taken.value_);
  line_ = taken.line_;
  return *this;
}

Json::Json(bool value) : value_(value) {}
Json::Json(double value) {
  if (std::isfinite(value)) value_ = Number{fmt::format("{}", value)};
}
Json::Json(Number value) : value_(std::move(value)) {}
Json::Json(const char* value) : value_(std::string(value)) {}
Json::Json(std::string_view value) : value_(std::string(value)) {}
Json::Json(std::string value) : value_(std::move(value)) {}
Json::Json(Array items) : value_(std::move(items)) {}
Json::Json(Object members) : value_(std::move(members)) {}
Json::Json(const Strings& items) : value_(Array(items.begin(), items.end())) {}
Json::Json(const StringMap& members) {
  Object& object = edit_members();
  for (const auto& [key, value] : members) object.push_back({key, value});
}

template <class T>
const T& Json::as(std::string_view expected) const {
  if (const T* value = std::get_if<T>(&value_)) return *value;
  return in_place_of<T>(*this, expected);
}

const Json& Json::operator[](std::string_view key) const {
  for (const Member& member : members()) {
    if (member.key == key) return member.value;
  }
  return null_value();
}

const Json& Json::at(size_t index) const {
  return index < items().size() ? items()[index] : null_value();
}
const std::string& Json::str() const {
  return as<std::string>("a string");
}
const std::string& Json::scalar() const {
  return is_number() ? as<Number>("a number").text : str();
}
bool Json::boolean(bool if_null) const {
  return is_null() ? if_null : as<bool>("true or false");
}
const Json::Array& Json::items() const {
  return as<Array>("a list");
}
const Json::Object& Json::members() const {
  return as<Object>("a map");
}

int64_t Json::integer(int64_t if_null) const {
  if (is_null()) return if_null;
  if (const auto value = parse_integer(as<Number>("a whole number").text)) return *value;
  reject("expected a whole number, found " + describe(*this));
}

double Json::number(double if_null) const {
  if (is_null()) return if_null;
  if (const auto value = parse_number(as<Number>("a number").text)) return *value;
  reject("the number is out of range");
}

Strings Json::strings() const {
  Strings result;
  result.reserve(items().size());
  for (const Json& item : items()) result.push_back(item.str());
  return result;
}

StringMap Json::string_map() const {
  StringMap result;
  for (const auto& [key, value] : members()) result.emplace_hint(result.end(), key, value.str());
  return result;
}

const Json& Json::require(std::string_view key) const {
  const Json& value = (*this)[key];
  if (value.is_null()) reject(fmt::format("the key {} is missing", key));
  return value;
}

void Json::allow_only(const Strings& known) const {
  for (const auto& [key, value] : members()) {
    if (!has(known, key)) value.reject(fmt::format("unknown key; did you mean {}?", nearest(key, known)));
  }
}

void Json::reject(const std::string& reason) const {
  throw BadValue(*this, reason);
}

Json::Array& Json::edit_items() {
  if (!is_array() && items().empty()) value_.emplace<Array>();
  return std::get<Array>(value_);
}

Json::Object& Json::edit_members() {
  if (!is_object() && members().empty()) value_.emplace<Object>();
  return std::get<Object>(value_);
}

Json& Json::edit(std::string_view key) {
  Object& object = edit_members();
  const auto found = std::ranges::find(object, key, &Member::key);
  if (found != object.end()) return found->value;
  if (object.capacity() == 0) object.reserve(2);
  return object.emplace_back(std::string(key)).value;
}

bool Json::erase(std::string_view key) {
  return is_object() && std::erase_if(edit_members(), [&](const Member& m) { return m.key == key; }) > 0;
}

bool Json::operator==(const Json& other) const {
  if (value_.index() != other.value_.index()) return false;
  if (is_bool()) return boolean() == other.boolean();
  if (is_array()) return items() == other.items();
  if (!is_object()) return scalar() == other.scalar();
  const Object& ours = members();
  const Object& theirs = other.members();
  const auto same = [](const Member& a, const Member& b) { return a.key == b.key && a.value == b.value; };
  if (ours.size() != theirs.size()) return false;
  if (std::ranges::equal(ours, theirs, {}, &Member::key, &Member::key))
    return std::ranges::equal(ours, theirs, same);
  const auto by_key = [](const Object& object) {
    std::vector<std::reference_wrapper<const Member>> sorted(object.begin(), object.end());
    std::ranges::stable_sort(sorted, {},
                             [](const Member& member) -> const std::string& { return member.key; });
    return sorted;
  };
  return std::ranges::equal(by_key(ours), by_key(theirs), same);
}

Error BadValue::within(const Json& root) const {
  std::string path;
  if (!find_path(root, value_, path)) return {what(), root.line()};
  return {path.empty() ? what() : fmt::format("{}: {}", path, what()), value_->line()};
}

}  // namespace rayberth
