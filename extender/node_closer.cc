#include "extender/node_closer.h"

#include "kube/api/closure.h"
#include "runtime/log.h"

namespace rayberth {
namespace {

// For a standby to acquire the Lease, read it and review the queue.
constexpr std::chrono::seconds kSuccessionTime(6);
// A pod has 30 seconds to stop.
constexpr std::chrono::seconds kLongestStop(15);

}  // namespace

void NodeCloser::wish(const std::string& node_name, std::optional<Time> until) {
  if (wishes_.insert_or_assign(node_name, Wish{until, lease_->permit(false)}).second)
    spawn(client_->io(), grant(node_name));
}

Task<> NodeCloser::grant(std::string node_name) {
  while (std::exchange(wishes_.at(node_name).is_new, false)) {
    const Wish wish = wishes_.at(node_name);
    const ApiClient::PatchMaker make_patch = [&](const Json& node) {
      return closure_patch(node, wish.until);
    };
    const std::function<bool()> guard = lease_->guard(wish.permit);
    Result<> done = co_await lease_->confirm(wish.permit);
    if (done && wish.until) closed_[node_name] = *wish.until;
    if (done) done = co_await client_->edit(node_path(node_name), make_patch, guard);
    if (done && !wish.until) closed_.erase(node_name);
    if (!done) log::warn("cannot patch nodes", {{"node", node_name}, {"error", done.error().message}});
    if (!wish.until || wishes_.at(node_name).is_new) continue;
    CloseResult result{node_name};
    if (!done)
      result.refusal =
          fmt::format("cannot close node {} to other schedulers: {}", node_name, done.error().message);
    report_(std::move(result));
  }
  wishes_.erase(node_name);
}

Task<> NodeCloser::open_if_ours(std::string node_name, Time until) {
  const ApiClient::PatchMaker make_patch = [&](const Json& node) {
    const bool is_ours = decode_node(node).closed_until == std::chrono::system_clock::to_time_t(until);
    return is_ours ? closure_patch(node, std::nullopt) : Json();
  };
  const std::function<bool()> always;
  const Result<> done = co_await client_->edit(node_path(node_name), make_patch, always);
  if (!done)
    log::error("a node stays closed; run rayberth ungate",
               {{"node", node_name}, {"error", done.error().message}});
  closed_.erase(node_name);
}

Task<> NodeCloser::hand_over() {
  constexpr std::chrono::milliseconds kPoll(20);
  const auto deadline = Clock::now() + kLongestStop;
  while (is_busy() && Clock::now() < deadline) co_await sleep_for(kPoll);
  if (!closed_.empty() && lease_->leadership().has_election()) co_await sleep_for(kSuccessionTime);
  for (const auto& [name, until] : std::map(closed_)) spawn(client_->io(), open_if_ours(name, until));
  while (!closed_.empty() && Clock::now() < deadline) co_await sleep_for(kPoll);
}

}  // namespace rayberth
