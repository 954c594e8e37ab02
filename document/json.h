#pragma once

#include <concepts>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "document/result.h"
#include "text/text.h"

namespace rayberth {

// A value read from JSON or YAML. The parsers are libraries; this tree exists because theirs lose one of
// the three things needed here: the order of keys, the line of each value, or the spelling of numbers.
//
// Reading treats null and absent alike, as Kubernetes does. Reading a value as the wrong type throws
// BadValue, which decode() turns into an Error that names the key and line.
class Json {
 public:
  struct Member;
  struct Number {
    std::string text;  // Valid as JSON.
  };
  using Array = std::vector<Json>;
  using Object = std::vector<Member>;

  Json();
  Json(const Json& other);
  Json(Json&& other) noexcept;
  Json& operator=(const Json& other);
  Json& operator=(Json&& other) noexcept;
  ~Json();

  // Implicit, so that documents can be written as literals.
  Json(bool value);
  Json(double value);
  Json(Number value);
  template <std::integral T>
  Json(T value) : Json(Number{std::to_string(value)}) {}
  Json(const char* value);
  Json(std::string_view value);
  Json(std::string value);
  Json(Array items);
  Json(Object members);
  Json(const Strings& items);
  Json(const StringMap& members);

  bool is_null() const { return std::holds_alternative<std::monostate>(value_); }
  bool is_bool() const { return std::holds_alternative<bool>(value_); }
  bool is_number() const { return std::holds_alternative<Number>(value_); }
  bool is_string() const { return std::holds_alternative<std::string>(value_); }
  bool is_array() const { return std::holds_alternative<Array>(value_); }
  bool is_object() const { return std::holds_alternative<Object>(value_); }

  const Json& operator[](std::string_view key) const;
  const Json& at(size_t index) const;  // Null beyond the end.
  const std::string& str() const;
  const std::string& scalar() const;  // The text of a string or a number.
  bool boolean(bool if_null = false) const;
  int64_t integer(int64_t if_null = 0) const;
  double number(double if_null = 0) const;
  const Array& items() const;
  const Object& members() const;
  Strings strings() const;
  StringMap string_map() const;

  // The member under `key`. Throws BadValue when it is absent or null.
  const Json& require(std::string_view key) const;
  // Throws BadValue for a key outside `known`, naming the nearest one.
  void allow_only(const Strings& known) const;
  [[noreturn]] void reject(const std::string& reason) const;

  // These turn null into an empty container first.
  Array& edit_items();
  Object& edit_members();
  Json& edit(std::string_view key);  // Adds a null member where there is none.
  bool erase(std::string_view key);

  int line() const { return line_; }
  void set_line(int line) { line_ = line; }

  // Ignores lines and the order of keys.
  bool operator==(const Json& other) const;

 private:
  template <class T>
  const T& as(std::string_view expected) const;

  std::variant<std::monostate, bool, Number, std::string, Array, Object> value_;
  int line_ = 0;
};

struct Json::Member {
  std::string key;
  Json value;
};

inline Json::Json() = default;
inline Json::Json(Json&& other) noexcept = default;

class BadValue : public std::runtime_error {
 public:
  BadValue(const Json& value, const std::string& reason) : std::runtime_error(reason), value_(&value) {}

  // The reason behind the path of the value within `root`, such as `spec.containers[0].env`.
  Error within(const Json& root) const;

 private:
  const Json* value_;
};

// Runs a decoder over `root`, with a value of the wrong type or form as an error.
//
// When one of an aggregate's initialisers throws, GCC 12 destroys an earlier member twice if that member is
// braced or left out and holds an aggregate of its own. So decoders fill such structs by assignment.
template <class Decoder>
auto decode(const Json& root, const Decoder& decoder) -> Result<std::invoke_result_t<Decoder, const Json&>> {
  try {
    if constexpr (std::is_void_v<std::invoke_result_t<Decoder, const Json&>>) {
      std::invoke(decoder, root);
      return {};
    } else {
      return std::invoke(decoder, root);
    }
  } catch (const BadValue& bad) {
    return std::unexpected(bad.within(root));
  }
}

void append_json(const Json& value, std::string& out);
std::string to_json(const Json& value);
std::string to_pretty_json(const Json& value);
std::string to_yaml(const Json& value);

}  // namespace rayberth
