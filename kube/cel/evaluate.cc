#include "kube/cel/evaluate.h"

#include <functional>

#include "kube/cel/value.h"

namespace rayberth::cel {
namespace {

using enum Value::Type;

// A selector is tried on every device of the cluster.
constexpr int kMostSteps = 1000;

Value number_of(const std::string& text) {
  if (const std::optional<int64_t> whole = parse_integer(text)) return {kInt, *whole};
  const std::optional<double> real = parse_number(text);
  return real ? Value{.type = kDouble, .real = *real} : Value();
}

Value value_of_attribute(const std::string& attribute) {
  const std::string text = attribute.substr(1);
  switch (static_cast<AttributeType>(attribute[0])) {
    case AttributeType::kString:
      return {kString, 0, text};
    case AttributeType::kInt:
      return number_of(text);
    case AttributeType::kBool:
      return boolean(text == "true");
    case AttributeType::kVersion:
      return version_of(text);
    default:
      return {};
  }
}

class Evaluation {
 public:
  Evaluation(const Syntax& syntax, const std::string& driver, const SliceDevice& device)
      : syntax_(&syntax), driver_(&driver), device_(&device) {}

  Value of(size_t index) {
    if (++steps_ > kMostSteps) return {};
    const Step& step = (*syntax_)[index];
    if (step.kind == Step::Kind::kString) return {kString, 0, step.text};
    if (step.kind == Step::Kind::kNumber) return number_of(step.text);
    return step.kind == Step::Kind::kName ? variable(step.text) : of_call(step.text, step.operands);
  }

 private:
  using Operands = std::vector<size_t>;

  Value variable(const std::string& name) const {
    for (const auto& [bound, value] : variables_ | std::views::reverse) {
      if (bound == name) return value;
    }
    if (name == "true" || name == "false") return boolean(name == "true");
    return {name == "device" ? kDevice : kUnknown};
  }

  Value with_variable(size_t name, Value value, size_t body) {
    variables_.emplace_back((*syntax_)[name].text, std::move(value));
    Value result = of(body);
    variables_.pop_back();
    return result;
  }

  // Nothing where the map has no such key.
  std::optional<Value> entry(const Value& map, const Value& key) const {
    if (key.type != kString || key.text.empty() || map.type < kDevice) return Value();
    if (map.type == kDevice) {
      if (key.text == "driver") return Value{kString, 0, *driver_};
      if (key.text == "allowMultipleAllocations") return boolean(device_->is_shareable);
      if (key.text == "capacity") return Value{kCapacities};
      return Value{key.text == "attributes" ? kAttributes : kUnknown};
    }
    // Every domain is there, if only as an empty one.
    if (map.text.empty()) return Value{map.type, 0, key.text};
    const std::string name = map.text + '/' + key.text;
    if (map.type == kCapacities) {
      const Capacity* capacity = device_->capacity(name);
      return capacity == nullptr ? std::nullopt : std::optional(Value{kQuantity, capacity->value});
    }
    const std::string* attribute = device_->attributes.find(name);
    return attribute == nullptr ? std::nullopt : std::optional(value_of_attribute(*attribute));
  }

  Value has_key(const Value& map, const Value& key) const {
    return map.type > kDevice && !map.text.empty() && key.type == kString
               ? boolean(entry(map, key).has_value())
               : Value();
  }

  Value select(const Value& map, const Value& key, bool is_optional) const {
    if (map.type == kOptional) return map.items.empty() ? map : select(map.items[0], key, true);
    const std::optional<Value> found = entry(map, key);
    if (!is_optional || (found && found->type == kUnknown)) return found.value_or(Value());
    return {kOptional, 0, "", found ? std::vector{*found} : std::vector<Value>()};
  }

  // One term that is `decisive` settles it, even beside errors.
  static Value fold(bool decisive, size_t terms, const std::function<Value(size_t)>& term) {
    Value result = boolean(!decisive);
    for (size_t i = 0; i < terms; ++i) {
      Value one = term(i);
      if (one.is(decisive)) return one;
      if (!one.is(!decisive)) result = {};
    }
    return result;
  }

  // Nothing for a call that takes the values of all its operands.
  std::optional<Value> of_macro(const std::string& name, const Operands& operands) {
    if (name == "&&" || name == "||") return fold(name == "||", 2, [&](size_t i) { return of(operands[i]); });
    if (name == "?") {
      const Value condition = of(operands[0]);
      return condition.type == kBool ? of(operands[condition.is(true) ? 1 : 2]) : Value();
    }
    if (name == "bind" && operands.size() == 4)
      return with_variable(operands[1], of(operands[2]), operands[3]);
    if (name == "has" && operands.size() == 1) {
      const Step& member = (*syntax_)[operands[0]];
      const bool is_member = member.kind == Step::Kind::kCall && member.text == ".";
      return is_member ? has_key(of(member.operands[0]), of(member.operands[1])) : Value();
    }
    if ((name != "exists" && name != "all") || operands.size() != 3) return std::nullopt;
    const Value list = of(operands[0]);
    if (list.type != kList) return Value();
    return fold(name == "exists", list.items.size(),
                [&](size_t i) { return with_variable(operands[1], list.items[i], operands[2]); });
  }

  Value of_call(const std::string& name, const Operands& operands) {
    if (std::optional<Value> result = of_macro(name, operands)) return std::move(*result);
    std::vector<Value> values;
    for (const size_t operand : operands) values.push_back(of(operand));
    if (values.size() != 2) return call(name, values);
    if (name == "in" && values[1].type != kList) return has_key(values[1], values[0]);
    const bool selects =
        name.starts_with('.') || (name.starts_with('[') && name != "[]" && values[0].type != kList);
    return selects ? select(values[0], values[1], name.ends_with('?')) : call(name, values);
  }

  const Syntax* syntax_;
  const std::string* driver_;
  const SliceDevice* device_;
  std::vector<std::pair<std::string, Value>> variables_;
  int steps_ = 0;
};

}  // namespace

std::optional<bool> evaluate(const Syntax& selector, const std::string& driver, const SliceDevice& device) {
  const Value result = Evaluation(selector, driver, device).of(selector.size() - 1);
  return result.type == kBool ? std::optional(result.is(true)) : std::nullopt;
}

}  // namespace rayberth::cel
