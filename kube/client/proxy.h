#pragma once

#include "document/result.h"
#include "text/text.h"

namespace rayberth {

struct Url {
  std::string scheme;                                        // http, https or socks5.
  std::optional<std::pair<std::string, std::string>> login;  // A user and a password.
  std::string host;
  std::string port;
  std::string path;  // With no slash at its end.
};

// Text without a scheme has `default_scheme`.
std::optional<Url> parse_url(std::string_view text, std::string_view default_scheme);

std::string host_and_port(std::string_view host, std::string_view port);

// The proxy that kubectl would use for this server, by HTTPS_PROXY or HTTP_PROXY and by NO_PROXY.
Result<std::optional<Url>> proxy_from_environment(bool tls, const std::string& host, const std::string& port);

}  // namespace rayberth
