#include "server/listen_address.h"

#include <boost/asio/ip/address.hpp>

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
  const bool has_brackets = host.starts_with('[') && host.ends_with(']');
  if (has_brackets) host = host.substr(1, host.size() - 2);
  boost::system::error_code error;
  const bool is_v6 = boost::asio::ip::make_address(host, error).is_v6();
  if (port < 0 || port > UINT16_MAX || (!host.empty() && (error || is_v6 != has_brackets))) {
    return fail("{} is not an address such as 127.0.0.1:8443, [::1]:8443 or :8443", quote(text));
  }
  return ListenAddress{host, static_cast<uint16_t>(port)};
}

}  // namespace rayberth
