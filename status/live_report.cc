#include "status/live_report.h"

#include "status/report.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// Time alone changes the order, and lets jobs reserve.
constexpr seconds kLongestLife(10);
constexpr seconds kCheckPeriod(2);

}  // namespace

LiveReport::LiveReport(ClusterReader& reader)
    : reader_(&reader), report_(empty_report({reader.source(), ""}, std::chrono::system_clock::now())) {}

void LiveReport::set_problem(std::string problem) {
  if (report_["problem"].str() == problem) return;
  report_.edit("problem") = std::move(problem);
  ++revision_;
}

Task<> LiveReport::run(bool is_read) {
  while (!is_read) {
    const Result<> read = co_await reader_->read();
    is_read = read.has_value();
    set_problem(is_read ? "" : read.error().message);
    if (!is_read) co_await sleep_for(kCheckPeriod);
  }
  reader_->follow();
  following_ = true;
  for (;;) {
    co_await sleep_for(kCheckPeriod);
    std::string problem = co_await reader_->problem();
    set_problem(std::move(problem));
  }
}

void LiveReport::refresh() {
  const auto began = Clock::now();
  // While there is a problem, the last report stands with its own time.
  if (!following_ || began < rests_until_ || (reported_ && !report_["problem"].str().empty())) return;
  Inventory& inventory = reader_->inventory();
  if (reported_ == inventory.revision() && began < stale_at_) return;
  reported_ = inventory.revision();
  Json problem = report_["problem"];
  report_ = report_status(inventory, std::chrono::system_clock::now());
  report_.edit("problem") = std::move(problem);
  ++revision_;
  // On a large cluster, reports take a quarter of the time at most.
  const auto ended = Clock::now();
  rests_until_ = ended + (3 * (ended - began));
  stale_at_ = ended + kLongestLife;
}

}  // namespace rayberth
