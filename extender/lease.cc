#include "extender/lease.h"

#include <boost/asio/ip/host_name.hpp>

#include "runtime/log.h"

namespace rayberth {

Lease::Lease(ApiClient& client, const std::string& namespace_name, const std::string& name)
    : client_(&client),
      path_(fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases/{}", url_escape(namespace_name),
                        url_escape(name))),
      leadership_(asio::ip::host_name()) {}

void Lease::note_call() {
  called_ = true;
  leadership_.note_call();
}

Task<> Lease::run(std::function<void()> on_read) {
  for (bool failing = false, told = false;;) {
    called_ = false;
    const Result<Json> lease = co_await client_->get(path_, std::chrono::seconds(5));
    const auto holder =
        lease ? decode(*lease, [](const Json& read) { return read["spec"]["holderIdentity"].str(); })
              : failure(lease);
    if (!holder && !failing) log::warn("cannot read the Lease", {{"error", holder.error().message}});
    failing = !holder;
    if (holder && lease->is_null()) {
      if (!std::exchange(told, true))
        log::warn("there is no Lease, so this extender leads", {{"path", path_}});
      leadership_.note_no_lease();
    } else if (holder) {
      leadership_.note_holder(*holder);
    }
    if (called_) leadership_.note_call();  // That is newer than the reading.
    on_read();
    co_await sleep_for(std::chrono::seconds(1));
  }
}

}  // namespace rayberth
