// RFC 1928, with RFC 1929's passwords.

#include "kube/client/socks.h"

namespace rayberth {
namespace {

using namespace std::string_literals;

constexpr char kNoLogin = 0;
constexpr char kPassword = 2;
constexpr char kIpv4 = 1;
constexpr char kName = 3;
constexpr char kIpv6 = 4;

// Sends `message`, which may be empty, and reads exactly `size` bytes.
Task<Result<std::string>> exchange(Socket& socket, std::string message, size_t size) {
  Socket::ErrorCode error = co_await socket.write(message);
  std::string reply(size, '\0');
  for (size_t done = 0; !error && done < size;) {
    done += socket.read_now(asio::buffer(reply) + done, error);
    if (error == asio::error::would_block) error = co_await socket.ready();
  }
  if (error) co_return fail("{}", socket.timed_out() ? "timed out" : error.message());
  co_return reply;
}

std::string counted(const std::string& text) {
  return static_cast<char>(text.size()) + text;
}

std::string connect_request(const std::string& host, uint16_t port) {
  Socket::ErrorCode is_name;
  const asio::ip::address address = asio::ip::make_address(host, is_name);
  std::string request = "\5\1\0"s;
  const auto add = [&](char type, const auto& bytes) {
    (request += type).append(bytes.begin(), bytes.end());
  };
  if (is_name) {
    add(kName, counted(host));
  } else if (address.is_v4()) {
    add(kIpv4, address.to_v4().to_bytes());
  } else {
    add(kIpv6, address.to_v6().to_bytes());
  }
  return request + static_cast<char>(port >> 8) + static_cast<char>(port & 0xff);
}

Task<Result<>> log_in(Socket& socket, const Url& proxy) {
  const std::string methods = proxy.login ? std::string{kNoLogin, kPassword} : std::string{kNoLogin};
  Result<std::string> reply = co_await exchange(socket, '\5' + counted(methods), 2);
  if (!reply) co_return failure(reply);
  if ((*reply)[0] != 5) co_return fail("it does not speak SOCKS 5");
  if ((*reply)[1] == kNoLogin) co_return Result<>();
  if ((*reply)[1] != kPassword || !proxy.login) co_return fail("it wants a login that its URL does not give");
  const std::string login = '\1' + counted(proxy.login->first) + counted(proxy.login->second);
  reply = co_await exchange(socket, login, 2);
  if (!reply) co_return failure(reply);
  if ((*reply)[1] != 0) co_return fail("it refuses the user or the password");
  co_return Result<>();
}

}  // namespace

Task<Result<>> open_socks_tunnel(Socket& socket, const Url& proxy, const std::string& host,
                                 const std::string& port) {
  if (host.size() > 255 ||
      (proxy.login && std::max(proxy.login->first.size(), proxy.login->second.size()) > 255))
    co_return fail("SOCKS takes no name or password of more than 255 bytes");
  const Result<> known = co_await log_in(socket, proxy);
  if (!known) co_return known;
  const std::string request = connect_request(host, static_cast<uint16_t>(parse_integer(port).value_or(0)));
  // A version, a status, a zero, and the type and first byte of the address that the proxy connects from.
  Result<std::string> reply = co_await exchange(socket, request, 5);
  if (!reply) co_return failure(reply);
  if ((*reply)[1] != 0)
    co_return fail("it cannot connect to {} (SOCKS error {})", host_and_port(host, port), int{(*reply)[1]});
  size_t rest = (*reply)[3] == kIpv4 ? 3 : 15;
  if ((*reply)[3] == kName) rest = static_cast<uint8_t>((*reply)[4]);
  reply = co_await exchange(socket, "", rest + 2);
  if (!reply) co_return failure(reply);
  co_return Result<>();
}

}  // namespace rayberth
