#include "placement/plan/demand.h"

#include <array>
#include <cmath>

namespace rayberth {
namespace {

// Demand halves with this many newer pods, and with this much time.
constexpr double kHalfLifePods = 4096;
constexpr std::chrono::duration<double> kHalfLife = std::chrono::hours(24);

}  // namespace

void Demand::fade(Time now) {
  const double half_lives = (1 / kHalfLifePods) + (std::max(now - last_, Time::duration()) / kHalfLife);
  last_ = std::max(last_, now);
  unit_ *= std::exp2(std::min(half_lives, 64.0));
  if (unit_ < 2) return;
  for (Shape& shape : shapes_) shape.weight /= unit_;
  unit_ = 1;
  std::erase_if(shapes_, [](const Shape& shape) { return shape.weight < 1.0 / 256; });
}

size_t Demand::make_way_for(const Eligibility& eligibility) {
  if (eligibilities_.size() < kEligibilities) {
    eligibilities_.push_back(eligibility);
    return eligibilities_.size() - 1;
  }
  std::array<double, kEligibilities> weights{};
  for (const Shape& shape : shapes_) weights[shape.eligibility] += shape.weight;
  const size_t least = std::ranges::min_element(weights) - weights.begin();
  std::erase_if(shapes_, [&](const Shape& shape) { return shape.eligibility == least; });
  eligibilities_[least] = eligibility;
  return least;
}

uint64_t Demand::observe(const PodNeeds& pod, const Amounts::Other& gpus, Time now) {
  fade(now);
  size_t index = std::ranges::find(eligibilities_, pod.eligibility) - eligibilities_.begin();
  const bool is_new = index == eligibilities_.size();
  if (is_new) index = make_way_for(pod.eligibility);

  auto shape = std::ranges::find_if(shapes_, [&](const Shape& known) {
    return known.cpu == pod.request.cpu && known.memory == pod.request.memory && known.eligibility == index &&
           known.gpus == gpus.amount && known.resource == gpus.name;
  });
  if (shape == shapes_.end()) {
    shape = shapes_.size() < kShapes ? shapes_.emplace(shape)
                                     : std::ranges::min_element(shapes_, {}, &Shape::weight);
    *shape = {index, gpus.name, gpus.amount, pod.request.cpu, pod.request.memory};
  }
  shape->weight += unit_ * static_cast<double>(gpus.amount);
  return is_new ? uint64_t{1} << index : 0;
}

}  // namespace rayberth
