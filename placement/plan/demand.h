#pragma once

#include "placement/workload/pod.h"
#include "placement/workload/settings.h"

namespace rayberth {

// The shapes of recent GPU pods, and how many GPUs each has asked for. Memory is bounded: the shape or
// eligibility least in demand makes way for a new one.
class Demand {
 public:
  static constexpr size_t kEligibilities = 64;
  static constexpr size_t kShapes = 512;

  struct Shape {
    size_t eligibility = 0;
    std::string resource;
    int64_t gpus = 0;
    int64_t cpu = 0;
    int64_t memory = 0;
    double weight = 0;  // Comparable only with other shapes'.
  };

  // Counts one pod, which asks for `gpus`. Returns a bit for each eligibility that now means something new.
  uint64_t observe(const PodNeeds& pod, const Amounts::Other& gpus, Time now);

  const std::vector<Shape>& shapes() const { return shapes_; }
  const std::vector<Eligibility>& eligibilities() const { return eligibilities_; }

 private:
  void fade(Time now);
  size_t make_way_for(const Eligibility& eligibility);

  std::vector<Eligibility> eligibilities_;
  std::vector<Shape> shapes_;
  double unit_ = 1;  // The weight of one GPU asked for now. It grows, which fades all earlier demand at once.
  Time last_;
};

}  // namespace rayberth
