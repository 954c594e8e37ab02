#pragma once

#include <random>

#include "text/text.h"

namespace rayberth {

// The same run for a seed with any standard library.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  int below(size_t count) { return static_cast<int>(random_() % count); }
  bool one_in(size_t count) { return below(count) == 0; }
  std::string one_of(const Strings& choices) { return choices[below(choices.size())]; }

 private:
  std::mt19937_64 random_;
};

}  // namespace rayberth
