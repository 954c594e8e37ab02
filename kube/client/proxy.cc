#include "kube/client/proxy.h"

#include <boost/asio/ip/address.hpp>
#include <boost/asio/ip/network_v4.hpp>
#include <boost/asio/ip/network_v6.hpp>
#include <boost/url/parse.hpp>

#include "runtime/files.h"

namespace rayberth {
namespace {

namespace ip = boost::asio::ip;

std::optional<ip::address> parse_address(const std::string& text) {
  boost::system::error_code error;
  const ip::address address = ip::make_address(text, error);
  return error ? std::nullopt : std::optional(address);
}

bool is_in_network(const ip::address& address, const std::string& cidr) {
  boost::system::error_code error;
  if (address.is_v4()) {
    const ip::network_v4 network = ip::make_network_v4(cidr, error);
    return !error && network.network() == ip::network_v4(address.to_v4(), network.prefix_length()).network();
  }
  const ip::network_v6 network = ip::make_network_v6(cidr, error);
  return !error && network.network() == ip::network_v6(address.to_v6(), network.prefix_length()).network();
}

// Whether one item of NO_PROXY covers the server. Both are in lower case.
bool covers(const std::string& item, const std::string& host, const std::string& port) {
  if (item == "*") return true;
  const std::optional<ip::address> address = parse_address(host);
  if (item.contains('/')) return address && is_in_network(*address, item);
  if (address && address == parse_address(item)) return true;
  const auto server = boost::urls::parse_authority(item);
  if (!server || (!server->port().empty() && server->port() != port)) return false;
  std::string name = server->host_address();
  if (address) return address == parse_address(name);
  if (name.starts_with("*.")) name.erase(0, 1);
  // With a dot in front it covers subdomains alone.
  return name.starts_with('.') ? host.ends_with(name)
                               : host == name || (!name.empty() && host.ends_with('.' + name));
}

std::string in_either_case(const char* name) {
  const std::string value = environment(name);
  return value.empty() ? environment(lower(name).c_str()) : value;
}

}  // namespace

std::optional<Url> parse_url(std::string_view text, std::string_view default_scheme) {
  static const StringMap ports = {{"http", "80"}, {"https", "443"}, {"socks5", "1080"}};
  const std::string whole =
      text.contains("://") ? std::string(text) : fmt::format("{}://{}", default_scheme, text);
  const auto parsed = boost::urls::parse_uri(whole);
  if (!parsed) return std::nullopt;
  Url url{.scheme = lower(parsed->scheme()),
          .host = parsed->host_address(),
          .port = parsed->port(),
          .path = std::string(parsed->encoded_path())};
  // Go leaves names to a SOCKS proxy under either scheme.
  if (url.scheme == "socks5h") url.scheme = "socks5";
  if (parsed->has_userinfo()) url.login.emplace(parsed->user(), parsed->password());
  if (url.port.empty()) url.port = value_of(ports, url.scheme);
  while (url.path.ends_with('/')) url.path.pop_back();
  const bool is_port = parse_integer(url.port).value_or(INT32_MAX) <= UINT16_MAX;
  // A host with escapes could put a line end into a request's head.
  const bool is_host = !url.host.empty() && !std::string(parsed->encoded_host()).contains('%');
  return ports.contains(url.scheme) && is_host && is_port && whole.size() <= 4096 ? std::optional(url)
                                                                                  : std::nullopt;
}

std::string host_and_port(std::string_view host, std::string_view port) {
  return host.contains(':') ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Result<std::optional<Url>> proxy_from_environment(bool tls, const std::string& host,
                                                  const std::string& port) {
  const char* variable = tls ? "HTTPS_PROXY" : "HTTP_PROXY";
  const std::string proxy = in_either_case(variable);
  const auto is_covered = [&](const std::string& item) { return covers(item, lower(host), port); };
  if (proxy.empty() || host == "localhost" ||
      std::ranges::any_of(split(lower("127.0.0.0/8,::1," + in_either_case("NO_PROXY")), ','), is_covered)) {
    return std::nullopt;
  }
  std::optional<Url> url = parse_url(trim(proxy), "http");
  if (!url)
    return fail("{} is not a URL such as http://proxy:3128, https://proxy or socks5://proxy", variable);
  return url;
}

}  // namespace rayberth
