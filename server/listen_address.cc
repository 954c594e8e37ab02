#include "server/listen_address.h"

#include <arpa/inet.h>

#include "text/text.h"

namespace rayberth {

bool ListenAddress::is_loopback() const {
  return ip.starts_with("127.") || ip == "::1";
}

Result<ListenAddress> parse_listen_address(std::string_view text) {
  const size_t colon = text.rfind(':');
  const int64_t port =
      colon == std::string_view::npos ? -1 : parse_integer(text.substr(colon + 1)).value_or(-1);
  std::string host(text.substr(0, colon));
  if (host == "localhost") host = "127.0.0.1";
  const bool v6 = host.starts_with('[') && host.ends_with(']');
  if (v6) host = host.substr(1, host.size() - 2);
  in6_addr parsed{};
  if (port < 0 || port > UINT16_MAX ||
      (!host.empty() && inet_pton(v6 ? AF_INET6 : AF_INET, host.c_str(), &parsed) != 1)) {
    return fail("{} is not an address such as 127.0.0.1:8443, [::1]:8443 or :8443", quote(text));
  }
  return ListenAddress{host, static_cast<uint16_t>(port)};
}

}  // namespace rayberth
