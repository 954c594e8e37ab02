#include "kube/client/connection.h"

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/buffer_body.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/read.hpp>
#include <openssl/x509v3.h>

#include "document/read.h"
#include "kube/client/socks.h"
#include "runtime/base64.h"
#include "runtime/http_head.h"

namespace rayberth {

namespace http = boost::beast::http;
using boost::system::error_code;

class ClientTls {
 public:
  asio::ssl::context context{asio::ssl::context::tls_client};
};

Result<std::shared_ptr<ClientTls>> make_client_tls(const ClusterAccess& access, const KeyPair& identity) {
  auto tls = std::make_shared<ClientTls>();
  SSL_CTX* context = tls->context.native_handle();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, access.skip_verification ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  if (access.authorities.empty()) {
    SSL_CTX_set_default_verify_paths(context);
  } else if (const auto trusted = trust_authorities(context, access.authorities); !trusted) {
    return fail("the cluster's certificate authority: {}", trusted.error().message);
  }
  if (identity != KeyPair()) {
    if (const auto shown = present_key_pair(context, identity); !shown) {
      return fail("the client certificate: {}", shown.error().message);
    }
  }
  return tls;
}

std::string ApiReply::describe() const {
  const auto message =
      decode(parse_json(body).value_or(Json()), [](const Json& reply) { return reply["message"].str(); });
  return fmt::format("HTTP {}: {}", status, message && !message->empty() ? *message : quote(trim(body)));
}

struct Connection::State {
  State(asio::io_context& io, const ClusterAccess& cluster, std::shared_ptr<ClientTls> client_tls)
      : access(&cluster), tls(std::move(client_tls)), socket(asio::ip::tcp::socket(io), nullptr) {}

  const ClusterAccess* access;
  std::shared_ptr<ClientTls> tls;
  Socket socket;
  boost::beast::flat_buffer buffer;
  bool reusable = false;
  bool closed_idle = false;
  Clock::time_point last_used;

  bool has_http_proxy() const { return access->proxy && access->proxy->scheme.starts_with("http"); }

  http::request_header<> head_for(std::string_view method, const std::string& target, bool for_proxy) const {
    http::request_header<> head;
    head.method_string(method);
    head.target(target);
    head.set(http::field::host, access->authority());
    head.set(http::field::user_agent, "rayberth");
    if (for_proxy && access->proxy->login) {
      const auto& [user, password] = *access->proxy->login;
      head.set(http::field::proxy_authorization, "Basic " + to_base64(user + ':' + password));
    }
    return head;
  }

  std::string message_of(const ApiRequest& request, std::string_view token) const {
    // Without TLS there is no tunnel: the proxy is sent the request itself.
    const bool for_proxy = has_http_proxy() && !access->tls;
    const std::string origin = for_proxy ? "http://" + access->authority() : "";
    auto head = head_for(request.method, origin + access->path_prefix + request.path, for_proxy);
    head.set(http::field::accept, "application/json");
    if (!token.empty())
      head.set(http::field::authorization,
               fmt::format("Bearer {}", token.substr(0, token.find_first_of("\r\n"))));
    if (!request.body.empty()) {
      head.set(http::field::content_type, request.content_type);
      head.set(http::field::content_length, std::to_string(request.body.size()));
    }
    return http_message({head, 11, head.method()}, request.body);
  }

  std::string proxy() const { return "the proxy " + host_and_port(access->proxy->host, access->proxy->port); }

  std::unexpected<Error> broken(std::string_view doing, const error_code& error,
                                std::string_view peer = "") const {
    return fail("{} {}: {}", doing, peer.empty() ? access->authority() : peer,
                socket.timed_out() ? "timed out" : error.message());
  }

  // `name` is what the certificate must name, and `peer` what an error does.
  Task<Result<>> start_tls(std::string name, std::string peer) {
    socket.add_tls(tls->context);
    SSL* ssl = socket.tls_handle();
    X509_VERIFY_PARAM* expected = SSL_get0_param(ssl);
    if (X509_VERIFY_PARAM_set1_ip_asc(expected, name.c_str()) != 1) {
      // As in Go, a certificate's common name does not count.
      SSL_set_hostflags(ssl, X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
      if (name.ends_with('.')) name.pop_back();
      if (name.empty() || X509_VERIFY_PARAM_set1_host(expected, name.data(), name.size()) != 1)
        co_return fail("{} is no name for the certificate of {}", quote(name), peer);
      SSL_ctrl(ssl, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, name.data());
    }
    const error_code error = co_await socket.handshake(asio::ssl::stream_base::client);
    if (!error) co_return Result<>();
    if (const auto verdict = SSL_get_verify_result(ssl); verdict != X509_V_OK && !access->skip_verification)
      co_return fail("the certificate of {} is not trusted: {}", peer,
                     X509_verify_cert_error_string(verdict));
    co_return broken("TLS handshake with", error, peer);
  }

  Task<Result<>> open_tunnel() {
    const auto head = head_for("CONNECT", access->authority(), true);
    const std::string message = http_message({head, 11, head.method()}, "");
    error_code error = co_await socket.write(message);
    http::response_parser<http::buffer_body> parser;
    parser.skip(true);
    if (!error)
      co_await http::async_read_header(socket, buffer, parser,
                                       asio::redirect_error(asio::use_awaitable, error));
    if (error) co_return broken("no reply from", error, proxy());
    if (parser.get().result_int() == 200) co_return Result<>();
    co_return fail("{} refuses to connect to {}: HTTP {} {}", proxy(), access->authority(),
                   parser.get().result_int(), quote(parser.get().reason()));
  }

  Task<Result<>> reach_through_proxy() {
    const error_code error = co_await socket.connect(access->proxy->host, access->proxy->port);
    if (error) co_return broken("cannot connect to", error, proxy());
    if (!has_http_proxy()) {
      const Result<> opened = co_await open_socks_tunnel(socket, *access->proxy, access->host, access->port);
      if (!opened) co_return fail("{}: {}", proxy(), opened.error().message);
      co_return opened;
    }
    Result<> reached;
    if (access->proxy->scheme == "https") reached = co_await start_tls(access->proxy_name, proxy());
    if (reached && access->tls) reached = co_await open_tunnel();
    co_return reached;
  }
};

Connection::Connection(asio::io_context& io, const ClusterAccess& access, std::shared_ptr<ClientTls> tls) {
  state_ = std::make_unique<State>(io, access, std::move(tls));
}

Connection::~Connection() = default;

bool Connection::reusable() const {
  // Load balancers forget idle connections without a word.
  return state_->reusable && Clock::now() - state_->last_used < std::chrono::seconds(30);
}

bool Connection::was_closed_idle() const {
  return state_->closed_idle;
}

Task<Result<>> Connection::open(Clock::time_point deadline) {
  State& state = *state_;
  state.socket.expires_at(deadline);
  Result<> opened;
  if (state.access->proxy) {
    opened = co_await state.reach_through_proxy();
  } else {
    const error_code error = co_await state.socket.connect(state.access->host, state.access->port);
    if (error) opened = state.broken("cannot connect to", error);
  }
  if (opened && state.access->tls)
    opened = co_await state.start_tls(state.access->server_name, state.access->authority());
  co_return opened;
}

Task<Result<ApiReply>> Connection::exchange(const ApiRequest& request, const std::string& token,
                                            Clock::time_point deadline, const BodySink& sink) {
  constexpr size_t kLargestReply = size_t{256} << 20;
  constexpr size_t kBlock = size_t{16} << 10;
  State& state = *state_;
  const bool reused = std::exchange(state.reusable, false);
  state.socket.expires_at(deadline);
  state.buffer.reserve(kBlock);
  // Beast throws for a longer header.
  if (token.size() > 65'000) co_return fail("the token is longer than 65,000 bytes");
  const std::string message = state.message_of(request, token);
  error_code error = co_await state.socket.write(message);

  http::response_parser<http::buffer_body> parser;
  parser.body_limit(UINT64_MAX);
  if (!error)
    co_await http::async_read_header(state.socket, state.buffer, parser,
                                     asio::redirect_error(asio::use_awaitable, error));
  state.closed_idle = error && reused && !parser.got_some() && !state.socket.timed_out();
  if (error) co_return state.broken("no reply from", error);

  ApiReply reply;
  reply.status = static_cast<int>(parser.get().result_int());
  const auto seconds = parse_integer(parser.get()[http::field::retry_after]).value_or(0);
  reply.retry_after = std::chrono::seconds(std::clamp<int64_t>(seconds, 0, 300));
  reply.date = std::string(parser.get()[http::field::date]);
  const bool streamed = sink && reply.ok();
  std::string block(kBlock, '\0');
  // An eager parser would keep an event back until the next one began.
  parser.eager(false);
  while (!parser.is_done()) {
    if (streamed) state.socket.expires_at(Clock::now() + request.timeout);
    parser.get().body().data = block.data();
    parser.get().body().size = block.size();
    co_await http::async_read_some(state.socket, state.buffer, parser,
                                   asio::redirect_error(asio::use_awaitable, error));
    if (error && error != http::error::need_buffer) co_return state.broken("reading from", error);
    const std::string_view piece(block.data(), block.size() - parser.get().body().size);
    if (!streamed) reply.body += piece;
    if (streamed && !sink(piece)) co_return reply;
    if (reply.body.size() > kLargestReply)
      co_return fail("the reply to {} is larger than 256 MiB", request.path);
  }
  state.reusable = parser.keep_alive();
  state.last_used = Clock::now();
  state.socket.expires_at(Clock::time_point::max());
  co_return reply;
}

}  // namespace rayberth
