#pragma once

#include <memory>

#include "document/read.h"

namespace rayberth {

// The most that the API server takes for a whole object.
inline constexpr size_t kLongestToken = size_t{3} << 20;

// Builds a tree from a JSON parser's events. A call that returns false has met a limit, which error() names.
class TreeBuilder {
 public:
  // With a sink, the root's `items` are offered to it one by one. Both arguments must outlive the builder.
  explicit TreeBuilder(const JsonOptions& options, const ItemFilter* sink = nullptr);

  void set_line(int line) { line_ = line; }  // Of the values that follow.

  void key(std::string_view key) {
    if (skipping_ == 0) start_member(key);
  }

  // Takes what Json's constructors take.
  template <class Value>
  bool add(Value&& value) {
    if (skipping_ > 0) return true;
    place(std::forward<Value>(value), line_);
    return ++values_ <= options_->max_values || too_many();
  }

  bool open(bool is_object) {
    if (open_.size() + skipping_ > kMaxDepth) return too_deep();
    if (skipping_ == 0) return start(is_object);
    ++skipping_;
    return true;
  }

  bool close() {
    if (skipping_ > 0) {
      --skipping_;
    } else {
      finish();
    }
    return true;
  }

  bool stop(std::string message);
  const Error& error() const { return error_; }
  Result<Json> take();

 private:
  enum class Kind : uint8_t { kObject, kArray, kOffered };

  struct Container {
    Kind kind;
    int line;
    size_t first_member;
    Json::Array items;
  };

  template <class Value>
  void place(Value&& value, int line) {
    Container& parent = open_.back();
    if (parent.kind == Kind::kObject) {
      // Over the null that came with the key. An assignment would move the value twice.
      std::construct_at(&members_.back().value, std::forward<Value>(value))->set_line(line);
      return;
    }
    parent.items.emplace_back(std::forward<Value>(value)).set_line(line);
    if (parent.kind == Kind::kOffered && (*sink_)(parent.items.back())) parent.items.pop_back();
  }

  void start_member(std::string_view key);
  bool start(bool is_object);
  void finish();
  bool too_deep();
  bool too_many();

  const JsonOptions* options_;
  const ItemFilter* sink_;
  std::vector<Container> open_;  // The first is a list that holds the root.
  Json::Object members_;         // Of all open maps, so that each is allocated once, at its full size.
  size_t skipping_ = 0;          // Levels within a field that is left out.
  size_t values_ = 0;
  int line_ = 0;
  Error error_;
};

}  // namespace rayberth
