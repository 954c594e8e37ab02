// The model's seeds and its virtual time.

#include "tests/placement/model_cluster.h"

#include <fstream>

#include "runtime/files.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using std::chrono::milliseconds;

}  // namespace

std::vector<uint64_t> model_seeds() {
  std::vector<uint64_t> seeds;
  const int64_t end = parse_integer(environment("MODEL_SEEDS")).value_or(60);
  for (int64_t seed = parse_integer(environment("MODEL_FIRST_SEED")).value_or(0); seed < end; ++seed)
    seeds.push_back(seed);
  return seeds;
}

ModelCluster::ModelCluster(Config config, Dice& dice) : config_(std::move(config)), dice_(&dice) {
  restart();
}

void ModelCluster::record(const std::string& line) const {
  static std::ofstream file(environment("MODEL_EFFECTS"));
  if (file) file << now_.time_since_epoch().count() << ' ' << line << '\n';
}

void ModelCluster::later(Channel& channel, int most_ms, std::function<void()> action) {
  const Time time = now_ + milliseconds(1 + dice_->below(most_ms));
  channel.queue.emplace_back(channel.queue.empty() ? time : std::max(time, channel.queue.back().first),
                             std::move(action));
}

void ModelCluster::pass(Time::duration time) {
  const std::array channels = {&watch_, &patches_, &bindings_, &late_bindings_, &kubelets_, &wakings_};
  const Time end = now_ + time;
  for (int steps = 0;; ++steps) {
    ASSERT_LT(steps, 200'000) << "something is going round in circles";
    Channel* channel = std::ranges::min(channels, {}, &Channel::next);
    const auto pod = std::ranges::min_element(to_try_, {}, [](const auto& entry) { return entry.second; });
    const Time next = std::min(
        {channel->next(), pod == to_try_.end() ? Time::max() : pod->second, scheduler_->next_deadline()});
    now_ = std::max(now_, std::min(next, end));
    if (next > end) return;
    if (next == scheduler_->next_deadline()) {
      for (const Effect& effect : run()) carry_out(effect);
    } else if (next == channel->next()) {
      const auto action = std::move(channel->queue.front().second);
      channel->queue.pop_front();
      action();
    } else if (const auto entry = pods_.find(to_try_.extract(pod).key()); entry != pods_.end()) {
      schedule(entry->second);
    }
  }
}

}  // namespace rayberth
