#include "kube/cel/syntax.h"

#include <array>

namespace rayberth::cel {
namespace {

constexpr size_t kLongest = size_t{10} << 10;
constexpr int kDeepest = 64;

// By precedence, the lowest first. No operator stands after one that it begins with.
constexpr std::array<std::array<std::string_view, 7>, 5> kOperators = {
    {{"||"}, {"&&"}, {"==", "!=", "<=", ">=", "<", ">", "in"}, {"+", "-"}, {"*", "/", "%"}}};

bool is_of_a_name(char c) {
  return is_alphanumeric(c) || c == '_';
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  std::optional<Syntax> parse_all() {
    expression();
    skip_space();
    return is_bad_ || !rest_.empty() ? std::nullopt : std::optional(std::move(steps_));
  }

 private:
  size_t add(Step::Kind kind, std::string_view text, std::vector<size_t> operands = {}) {
    steps_.emplace_back(kind, std::string(text), std::move(operands));
    return steps_.size() - 1;
  }
  size_t call(std::string_view name, std::vector<size_t> operands) {
    return add(Step::Kind::kCall, name, std::move(operands));
  }
  size_t give_up() {
    is_bad_ = true;
    rest_ = {};
    return 0;
  }

  std::string_view take_up_to(size_t end) {
    const std::string_view taken = rest_.substr(0, end);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  void skip_space() {
    for (take_up_to(rest_.find_first_not_of(" \t\r\n\f")); rest_.starts_with("//");) {
      take_up_to(rest_.find('\n'));
      take_up_to(rest_.find_first_not_of(" \t\r\n\f"));
    }
  }
  bool take(std::string_view token) {
    skip_space();
    return !token.empty() && rest_.starts_with(token) && !take_up_to(token.size()).empty();
  }
  void expect(std::string_view token) {
    if (!take(token)) give_up();
  }
  std::string_view word() {
    skip_space();
    const std::string_view taken = take_up_to(std::ranges::find_if_not(rest_, is_of_a_name) - rest_.begin());
    if (taken.empty()) give_up();
    return taken;
  }

  size_t expression() {
    if (++depth_ > kDeepest) return give_up();
    size_t result = binary(0);
    if (take("?")) {
      const size_t then = binary(0);
      expect(":");
      result = call("?", {result, then, expression()});
    }
    --depth_;
    return result;
  }

  size_t binary(size_t level) {
    if (level == kOperators.size()) return unary();
    const auto& signs = kOperators.at(level);
    for (size_t left = binary(level + 1);;) {
      const auto* sign = std::ranges::find_if(signs, [&](std::string_view one) { return take(one); });
      if (sign == signs.end()) return left;
      left = call(*sign, {left, binary(level + 1)});
    }
  }

  size_t unary() {
    std::string signs;
    for (skip_space(); rest_.starts_with('!') || rest_.starts_with('-'); skip_space()) signs += take_up_to(1);
    size_t result = member();
    for (; !signs.empty(); signs.pop_back()) result = call(signs.substr(signs.size() - 1), {result});
    return result;
  }

  std::vector<size_t> list_up_to(std::string_view end, std::vector<size_t> items = {}) {
    while (!is_bad_ && !take(end)) {
      items.push_back(expression());
      if (take(",")) continue;
      expect(end);
      break;
    }
    return items;
  }

  size_t member() {
    for (size_t object = primary();;) {
      if (take("[")) {
        const char* sign = take("?") ? "[?" : "[";
        object = call(sign, list_up_to("]", {object}));
      } else if (take(".")) {
        const char* sign = take("?") ? ".?" : ".";
        const std::string_view name = word();
        object = take("(") ? call(name, list_up_to(")", {object}))
                           : call(sign, {object, add(Step::Kind::kString, name)});
      } else {
        return object;
      }
    }
  }

  size_t primary() {
    if (take("[")) return call("[]", list_up_to("]"));
    if (take("(")) {
      const size_t inner = expression();
      expect(")");
      return inner;
    }
    const auto is_at_quote = [&] { return rest_.starts_with('"') || rest_.starts_with('\''); };
    if (is_at_quote()) return string(false);
    std::string name(word());
    if (lower(name) == "r" && is_at_quote()) return string(true);
    if (name.empty() || !is_digit(name[0]))
      return take("(") ? call(name, list_up_to(")")) : add(Step::Kind::kName, name);
    if (rest_.size() > 1 && rest_[0] == '.' && is_digit(rest_[1])) name.append(take_up_to(1)).append(word());
    return add(Step::Kind::kNumber, name);
  }

  size_t string(bool is_raw) {
    constexpr std::string_view kEscaped = "\\'\"`?nrt";
    constexpr std::string_view kMeant = "\\'\"`?\n\r\t";
    const std::string_view end = take_up_to(rest_.starts_with(std::string(3, rest_[0])) ? 3 : 1);
    std::string text;
    while (!rest_.starts_with(end)) {
      if (rest_.size() < 2) return give_up();
      if (is_raw || rest_[0] != '\\') {
        text += take_up_to(1);
        continue;
      }
      const size_t escape = kEscaped.find(take_up_to(2)[1]);
      if (escape == std::string_view::npos) return give_up();
      text += kMeant[escape];
    }
    take_up_to(end.size());
    return add(Step::Kind::kString, text);
  }

  std::string_view rest_;
  Syntax steps_;
  int depth_ = 0;
  bool is_bad_ = false;
};

}  // namespace

std::optional<Syntax> parse(std::string_view expression) {
  return expression.size() > kLongest ? std::nullopt : Parser(expression).parse_all();
}

}  // namespace rayberth::cel
