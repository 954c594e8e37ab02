#include "server/http_server.h"

#include <boost/asio/ip/v6_only.hpp>

#include "server/http_state.h"

namespace rayberth {

using asio::ip::tcp;
using boost::system::error_code;

namespace {

Task<HttpResponse> ready(HttpResponse response) {
  co_return response;
}

}  // namespace

HttpResponse text_response(int status, std::string_view message) {
  return {status, fmt::format("{}\n", message), "text/plain; charset=utf-8"};
}

HttpServer::HttpServer(asio::io_context& io, ServerLimits limits, Metrics* metrics)
    : state_(std::make_shared<State>(io, limits, metrics)) {}

void HttpServer::route(std::string method, const std::string& path, Handler handler) {
  State::Route& route = state_->routes[path] = {std::move(method), std::move(handler)};
  if (state_->metrics == nullptr) return;
  route.succeeded =
      &state_->metrics->counter(kRequestsName, kRequestsHelp, {{"route", path}, {"code", "200"}});
  route.latency =
      &state_->metrics->latency("rayberth_http_request_duration_seconds",
                                "Time from a request's last byte to its answer.", {{"route", path}});
}

void HttpServer::route_now(std::string method, const std::string& path,
                           std::function<HttpResponse(std::string_view)> handler) {
  route(std::move(method), path,
        [handler = std::move(handler)](std::string_view body) { return ready(handler(body)); });
}

void HttpServer::serve_only(Strings hosts) {
  for (std::string& host : hosts) host = lower(host);
  state_->hosts = std::move(hosts);
}

void HttpServer::expect_certificate() {
  state_->wants_tls = true;
}
bool HttpServer::awaits_certificate() const {
  return state_->wants_tls && !state_->tls;
}

Result<> HttpServer::set_certificate(const KeyPair& pair, std::string_view client_authorities) {
  auto tls = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX* context = tls->native_handle();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_cipher_list(context, "ECDHE+AESGCM:ECDHE+CHACHA20");
  // Kubernetes does not resume sessions, so keeping them would only cost memory.
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_options(context, SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_num_tickets(context, 0);
  if (auto shown = present_key_pair(context, pair); !shown) return shown;
  if (!client_authorities.empty()) {
    if (auto trusted = trust_authorities(context, client_authorities); !trusted) return trusted;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  }
  state_->tls = std::move(tls);
  if (const auto chain = parse_certificates(pair.certificate); chain && state_->metrics != nullptr) {
    state_->metrics
        ->gauge("rayberth_certificate_expiry_timestamp_seconds", "When the serving certificate expires.")
        .Set(static_cast<double>(std::chrono::system_clock::to_time_t(expiry_of(chain->front()))));
  }
  return {};
}

Result<> HttpServer::listen(const ListenAddress& address) {
  tcp::acceptor& acceptor = state_->acceptor;
  try {
    tcp::endpoint endpoint(asio::ip::make_address(address.ip.empty() ? "::" : address.ip), address.port);
    error_code no_ipv6;
    if (address.ip.empty() && acceptor.open(tcp::v6(), no_ipv6)) endpoint = {tcp::v4(), address.port};
    if (!acceptor.is_open()) acceptor.open(endpoint.protocol());
    if (endpoint.address().is_v6()) acceptor.set_option(asio::ip::v6_only(false));
    acceptor.set_option(tcp::acceptor::reuse_address(true));
    acceptor.bind(endpoint);
    acceptor.listen();
  } catch (const boost::system::system_error& error) {
    return fail("cannot listen on {}:{}: {}", address.ip, address.port, error.code().message());
  }
  spawn(*state_->io, State::accept(state_));
  return {};
}

uint16_t HttpServer::port() const {
  return state_->acceptor.local_endpoint().port();
}
}  // namespace rayberth
