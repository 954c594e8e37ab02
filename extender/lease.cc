#include "extender/lease.h"

#include <boost/asio/ip/host_name.hpp>

#include "document/read.h"
#include "kube/api/timestamp.h"
#include "runtime/log.h"

namespace rayberth {
namespace {

using Found = LeaseReading::Found;

constexpr std::chrono::seconds kClockTolerance(5);

}  // namespace

Lease::Lease(asio::io_context& io, ClusterAccess access, const std::string& namespace_name,
             const std::string& name)
    : client_(io, std::move(access)),
      namespace_name_(namespace_name),
      name_(namespace_name + '/' + name),
      path_(fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases/{}", url_escape(namespace_name),
                        url_escape(name))),
      leadership_(asio::ip::host_name()),
      wanted_(io),
      tried_(io) {}

Task<Result<LeaseReading>> Lease::read() {
  const ApiRequest request{.path = path_, .timeout = std::chrono::seconds(5)};
  const auto asked = steady_date();
  const Result<ApiReply> reply = co_await client_.send(request);
  if (!reply) co_return failure(reply);
  if (const auto date = parse_http_date(reply->date);
      date && (*date < asked - kClockTolerance || *date > steady_date() + kClockTolerance)) {
    log::warn("taking the API server's date",
              {{"ours", format_timestamp(asked)}, {"its", format_timestamp(*date)}});
    set_date(*date);
    leadership_.end_term();
  }
  LeaseReading none;
  none.found = reply->status == 404 ? Found::kNoLease : Found::kForbidden;
  if (reply->status == 404 || reply->status == 403) co_return none;
  if (!reply->ok()) co_return fail("{}", reply->describe());
  const Result<Json> lease = parse_json(reply->body);
  if (!lease) co_return failure(lease);
  co_return decode(*lease,
                   [](const Json& read) { return decode_lease(read, std::chrono::system_clock::now()); });
}

Task<> Lease::run(std::function<void()> on_read) {
  for (std::string told;;) {
    is_wanted_ = false;
    const auto asked_at = Clock::now();
    const Result<LeaseReading> reading = co_await read();
    std::string news = reading ? "" : "cannot read the Lease";
    if (reading && reading->found == Found::kNoLease) news = "there is no Lease, so this extender leads";
    if (reading && reading->found == Found::kForbidden)
      news = "the Lease may not be read, so this extender leads whenever it is called";
    if (std::exchange(told, news) != news && !news.empty())
      log::warn(news, {{"path", path_}, {"error", reading ? "" : reading.error().message}});
    if (reading) leadership_.note_reading(*reading, asked_at);
    tried_at_ = asked_at;
    on_read();
    tried_.notify_all();
    if (!is_wanted_) co_await wanted_.wait(Clock::now() + std::chrono::seconds(1));
  }
}

bool Lease::allows(Permit permit) const {
  return leadership_.read_at() >= permit.read_since && leadership_.may_write(permit.term, Clock::now());
}

Task<Result<>> Lease::confirm(Permit permit) {
  const auto since = Clock::now();
  while (!allows(permit) && permit.term == leadership_.term() && tried_at_ < since) {
    is_wanted_ = true;
    wanted_.notify_one();
    co_await tried_.wait();
  }
  if (allows(permit)) co_return Result<>();
  co_return fail("this extender's kube-scheduler may no longer hold the Lease {}", name_);
}

std::function<bool()> Lease::guard(Permit permit) const {
  return [this, permit] { return allows(permit); };
}

}  // namespace rayberth
