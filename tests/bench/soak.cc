// Twenty minutes of churn. It fails if memory or the number of series goes on growing.

#include <thread>

#include "tests/bench/bench.h"
#include "tests/support/churn.h"

namespace rayberth {

void bench_soak() {
  constexpr int kMinutes = 20;
  constexpr int kWarmMinutes = 5;
  constexpr double kMostGrowth = 1.05;
  ControlPlane plane;
  Churn churn(plane);
  const auto measure = [&] {
    std::this_thread::sleep_for(std::chrono::seconds(2));  // The series of the last zone to go must go too.
    return std::array{peak_mib(churn.webhook().process()), peak_mib(churn.extender().process()),
                      static_cast<double>(churn.webhook().series().size()),
                      static_cast<double>(churn.extender().series().size())};
  };
  const double start = seconds_now();
  std::array<double, 4> warm{};
  std::array<double, 4> now{};
  for (int minute = 1; minute <= kMinutes; ++minute) {
    while (seconds_now() - start < 60 * minute) churn.round();
    now = measure();
    if (minute == kWarmMinutes) warm = now;
    fmt::print(
        "  minute {}: {} racks, {} pods and {} evictions; webhook {:.1f} MiB and {} series; extender {:.1f} "
        "MiB and {} "
        "series\n",
        minute, churn.rounds(), churn.pods_made(), churn.extender().metric("rayberth_evictions_total"),
        now[0], now[2], now[1], now[3]);
  }
  fmt::print("  against minute {}: the webhook's peak is {:.3f} times, the extender's {:.3f} times\n",
             kWarmMinutes, now[0] / warm[0], now[1] / warm[1]);
  if (const Strings left = churn.finish(); !left.empty())
    throw std::runtime_error("with everything deleted, " + join(left, ", "));
  if (now[0] > warm[0] * kMostGrowth || now[1] > warm[1] * kMostGrowth)
    throw std::runtime_error("memory has grown");
  if (now[2] > warm[2] || now[3] > warm[3]) throw std::runtime_error("there are more series");
}

}  // namespace rayberth
