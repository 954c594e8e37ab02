#include "kube/client/proxy.h"

#include <arpa/inet.h>

#include <array>
#include <charconv>

#include "runtime/files.h"

namespace rayberth {
namespace {

// The port is empty where there is none.
std::pair<std::string, std::string> split_host(std::string_view text) {
  std::string_view port;
  const size_t colon = text.rfind(':');
  if (colon != std::string_view::npos && (text.find(':') == colon || text[colon - 1] == ']')) {
    port = text.substr(colon + 1);
    text = text.substr(0, colon);
  }
  if (text.starts_with('[') && text.ends_with(']')) text = text.substr(1, text.size() - 2);
  return {std::string(text), std::string(port)};
}

std::optional<std::string> unescaped(std::string_view text) {
  std::string plain;
  for (size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<uint8_t>(text[at]);
    if (byte == '%') {
      const std::string_view digits = text.substr(at + 1, 2);
      if (digits.size() < 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
        return std::nullopt;
      at += 2;
    }
    plain += static_cast<char>(byte);
  }
  return plain;
}

// An IPv4 address is held as the IPv6 address that maps it.
using Address = std::array<uint8_t, 16>;

std::optional<Address> parse_address(const std::string& text) {
  Address address{};
  const std::string as_v6 = text.contains(':') ? text : "::ffff:" + text;
  if (!(text.contains(':') || text.contains('.')) || inet_pton(AF_INET6, as_v6.c_str(), address.data()) != 1)
    return std::nullopt;
  return address;
}

bool is_in_network(const Address& address, const std::string& cidr) {
  const Strings parts = split(cidr, '/');
  const auto network = parts.size() == 2 && is_digits(parts[1]) ? parse_address(parts[0]) : std::nullopt;
  if (!network) return false;
  const int64_t length = parse_integer(parts[1]).value_or(-1);
  if (length < 0 || length > (cidr.contains(':') ? 128 : 32)) return false;
  const auto bits = static_cast<size_t>(length + (cidr.contains(':') ? 0 : 96));
  for (size_t bit = 0; bit < bits; ++bit) {
    if (((address[bit / 8] ^ (*network)[bit / 8]) & (0x80 >> (bit % 8))) != 0) return false;
  }
  return true;
}

// Whether one item of NO_PROXY covers the server. Both are in lower case.
bool covers(const std::string& item, const std::string& host, const std::string& port) {
  if (item == "*") return true;
  const std::optional<Address> address = parse_address(host);
  if (item.contains('/')) return address && is_in_network(*address, item);
  auto [name, only_port] = split_host(item);
  if (name.empty() || (!only_port.empty() && only_port != port)) return false;
  if (address) return address == parse_address(name);
  if (name.starts_with("*.")) name.erase(0, 1);
  // With a dot in front it covers subdomains alone.
  return name.starts_with('.') ? host.ends_with(name) : host == name || host.ends_with('.' + name);
}

std::string in_either_case(const char* name) {
  const std::string value = environment(name);
  return value.empty() ? environment(lower(name).c_str()) : value;
}

}  // namespace

std::optional<Url> parse_url(std::string_view text, std::string_view default_scheme) {
  static const StringMap ports = {{"http", "80"}, {"https", "443"}, {"socks5", "1080"}};
  Url url;
  url.scheme = default_scheme;
  if (const size_t end = text.find("://"); end != std::string_view::npos) {
    url.scheme = lower(text.substr(0, end));
    text.remove_prefix(end + 3);
  }
  // Go leaves names to a SOCKS proxy under either scheme.
  if (url.scheme == "socks5h") url.scheme = "socks5";
  while (text.ends_with('/')) text.remove_suffix(1);
  std::string_view authority = text.substr(0, text.find('/'));
  url.path = text.substr(authority.size());
  if (const size_t at = authority.rfind('@'); at != std::string_view::npos) {
    const size_t colon = std::min(authority.find(':'), at);
    const auto user = unescaped(authority.substr(0, colon));
    const auto password = unescaped(colon < at ? authority.substr(colon + 1, at - colon - 1) : "");
    if (!user || !password) return std::nullopt;
    url.login.emplace(*user, *password);
    authority.remove_prefix(at + 1);
  }
  std::tie(url.host, url.port) = split_host(authority);
  if (url.port.empty()) url.port = value_of(ports, url.scheme);
  const bool has_blank = std::ranges::any_of(text, [](char c) { return static_cast<uint8_t>(c) <= ' '; });
  if (!ports.contains(url.scheme) || url.host.empty() || has_blank || text.size() > 4096 ||
      !is_digits(url.port) || parse_integer(url.port).value_or(INT32_MAX) > UINT16_MAX) {
    return std::nullopt;
  }
  return url;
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
