// An HttpServer's connections, from accepting them to closing them.

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/status.hpp>

#include "runtime/http_head.h"
#include "runtime/log.h"
#include "server/http_state.h"
#include "server/request_parser.h"

namespace rayberth {

namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;

namespace {

constexpr size_t kSmallBody = size_t{16} << 10;
constexpr size_t kLongestHead = size_t{8} << 10;
// A client dawdles when it moves less than this in a tick, of which ServerLimits::stall_time has kStallTicks.
constexpr size_t kLeastProgress = size_t{64} << 10;
constexpr int kStallTicks = 10;

std::string serialise(const HttpResponse& response, bool keep_alive, bool with_body) {
  http::fields head;
  head.insert(http::field::content_type, response.content_type);
  head.insert(http::field::content_length, std::to_string(response.body.size()));
  if (!keep_alive) head.insert(http::field::connection, "close");
  return http_message({head, 11, static_cast<unsigned>(response.status)},
                      with_body ? std::string_view(response.body) : "");
}

}  // namespace

// One connection, from accept to close.
class HttpServer::Session {
 public:
  enum class Phase : uint8_t { kIdle, kReading, kQueued, kWriting, kAnswering, kClosed };

  Session(std::shared_ptr<State> server, tcp::socket socket)
      : server_(std::move(server)),
        tls_(server_->tls),
        socket_(std::move(socket), tls_.get()),
        share_(*server_->io, server_->budget),
        place_(server_->sessions.insert(server_->sessions.end(), this)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { server_->sessions.erase(place_); }

  static Task<> run(std::unique_ptr<Session> self) {
    self->allow(self->server_->limits.transfer_time);
    const error_code error = co_await self->socket_.handshake(asio::ssl::stream_base::server);
    if (error) log::debug("TLS handshake failed", {{"error", error.message()}});
    for (bool open = !error; open;) open = co_await self->serve_one();
    self->share_.resize(0);
  }

  Phase phase() const { return phase_; }
  bool has_been_served() const { return served_; }
  bool holds_a_share() const { return share_.bytes() > 0; }

  void close() {
    socket_.close();
    share_.stop_waiting();
    if (phase_ == Phase::kWriting) forget_reply();
    phase_ = Phase::kClosed;
  }

  // Ticks are counted and not time, since a client is not to blame while the server is busy.
  void tick() {
    const bool moving = std::exchange(progress_, 0) >= kLeastProgress;
    if (moving || !holds_a_share() || (phase_ != Phase::kReading && phase_ != Phase::kWriting)) return;
    if (++stalls_ > kStallTicks) close();
  }

 private:
  using Route = State::Route;

  void allow(Clock::duration time) { socket_.expires_at(Clock::now() + time); }

  void forget_reply() {
    std::string().swap(reply_);
    share_.resize(0);
  }

  // The refusal for a request that could not be read; status 0 when nobody is left to hear it.
  HttpResponse refusal_for(const error_code& error) const {
    if (error == http::error::body_limit) {
      return text_response(
          413, fmt::format("the body is larger than the limit of {} bytes", server_->limits.body_bytes));
    }
    if (error == http::error::header_limit)
      return text_response(431, "the headers are larger than the limit of 8 KiB");
    if (error == asio::error::no_buffer_space)
      return text_response(429, "too many large requests at once; try again");
    const bool malformed = error.category() == make_error_code(http::error::bad_method).category();
    return malformed ? text_response(400, "malformed HTTP: " + error.message()) : HttpResponse{.status = 0};
  }

  // Adds up to `most` bytes to the buffer, which is no larger than its content during a wait.
  Task<error_code> receive(size_t most) {
    // A client that always has more to read must not keep the thread to itself.
    constexpr int kReadsInATurn = 16;
    error_code error;
    if (phase_ == Phase::kIdle || reads_ >= kReadsInATurn) error = asio::error::would_block;
    for (;;) {
      if (error == asio::error::would_block) {
        buffer_.shrink_to_fit();
        reads_ = 0;
        error = co_await socket_.ready();
      }
      if (error) co_return error;
      ++reads_;
      const size_t size = socket_.read_now(buffer_.prepare(most), error);
      buffer_.commit(size);
      progress_ += size;
      if (!error) co_return error;
    }
  }

  // Gives the parser what has arrived, up to the end of the head or of the request.
  error_code parse(RequestParser& request) {
    error_code error;
    if (buffer_.size() > 0) buffer_.consume(request.put(buffer_.data(), error));
    if (error != http::error::need_more) return error;
    return buffer_.size() > kLongestHead ? http::error::header_limit : error_code();
  }

  Task<error_code> read_head(RequestParser& request) {
    // Little of the body comes with it, which may have to wait.
    constexpr size_t kUsualHead = 1024;
    error_code error;
    if (buffer_.size() == 0) {
      phase_ = Phase::kIdle;
      allow(served_ ? server_->limits.idle_time : server_->limits.transfer_time);
      error = co_await receive(kUsualHead);
      if (error) co_return error;
    }
    phase_ = Phase::kReading;
    allow(server_->limits.transfer_time);
    error = parse(request);
    for (size_t size = kUsualHead; !error && !request.is_header_done();) {
      if (size > kLongestHead) co_return http::error::header_limit;
      const size_t before = buffer_.size();
      error = co_await receive(kUsualHead);
      size += buffer_.size() - before;
      if (!error) error = parse(request);
    }
    co_return error;
  }

  Task<error_code> take_turn(size_t bytes) {
    if (!server_->budget.has_room_for(bytes) && !std::exchange(server_->watching_dawdlers, true))
      spawn(*server_->io, State::drop_dawdlers(server_));
    phase_ = Phase::kQueued;
    socket_.expires_at(Clock::time_point::max());
    buffer_.shrink_to_fit();
    const bool granted = co_await share_.acquire(bytes, Clock::now() + server_->limits.queue_time);
    if (phase_ == Phase::kClosed) co_return asio::error::operation_aborted;
    if (!granted) co_return asio::error::no_buffer_space;
    phase_ = Phase::kReading;
    stalls_ = 0;
    allow(server_->limits.transfer_time);
    co_return error_code();
  }

  Task<error_code> read_body(RequestParser& request) {
    const size_t length = request.content_length().value_or(0);
    error_code error;
    if (length > kSmallBody) error = co_await take_turn(length);
    if (!error && request.expects_continue) {
      const std::string go_on = http_message({http::fields(), 11, 100U}, "");
      error = co_await socket_.write(go_on);
    }
    if (error) co_return error;
    request.body.reserve(length);
    request.eager(true);
    if (!request.is_done()) error = parse(request);
    while (!error && !request.is_done()) {
      // A body in chunks shows its size only as it comes.
      if (request.body.size() > kSmallBody && !holds_a_share()) {
        error = co_await take_turn(server_->limits.body_bytes);
        if (error) break;
        request.body.reserve(server_->limits.body_bytes);
      }
      error = co_await receive(request.chunked() && !holds_a_share() ? kSmallBody / 4 : kSmallBody);
      if (!error) error = parse(request);
    }
    co_return error;
  }

  Task<HttpResponse> dispatch(const RequestParser& request, const Route* route) {
    if (!server_->hosts.empty() && !has(server_->hosts, lower(request.host)))
      co_return text_response(403, "this server answers only as " + join(server_->hosts, " or "));
    if (route == nullptr) co_return text_response(404, "no such route");
    if (route->method != request.method)
      co_return text_response(405, "this route takes only " + route->method);
    try {
      co_return co_await route->handler(request.body);
    } catch (const std::exception& error) {
      log::error("a request failed", {{"error", error.what()}});
      co_return text_response(500, fmt::format("internal error: {}", error.what()));
    }
  }

  enum class Sequel : uint8_t { kAnotherRequest, kClose, kUnreadInput };

  // Reads a request and leaves its reply, if anyone is left to hear it, in reply_.
  Task<Sequel> answer() {
    RequestParser request;
    request.body_limit(server_->limits.body_bytes);
    error_code error = co_await read_head(request);
    if (!error) error = co_await read_body(request);
    buffer_.shrink_to_fit();
    HttpResponse response = error ? refusal_for(error) : HttpResponse();
    if (response.status == 0) co_return Sequel::kClose;

    const auto found = server_->routes.find(request.path);
    const Route* route = found == server_->routes.end() ? nullptr : &found->second;
    const auto started = Clock::now();
    if (!error) {
      phase_ = Phase::kAnswering;
      socket_.expires_at(Clock::time_point::max());
      if (holds_a_share()) share_.resize(request.body.size());
      response = co_await dispatch(request, route);
    }
    if (route != nullptr && route->latency != nullptr) {
      route->latency->Observe(std::chrono::duration<double>(Clock::now() - started).count());
    }
    count(route == nullptr ? std::string_view("other") : found->first, route, response.status);
    served_ = served_ || response.status == 200;

    const bool keep_alive = !error && request.keep_alive() && !server_->draining;
    reply_ = serialise(response, keep_alive, request.method != "HEAD");
    if (error) co_return Sequel::kUnreadInput;
    co_return keep_alive ? Sequel::kAnotherRequest : Sequel::kClose;
  }

  // Says whether the connection can take another request.
  Task<bool> serve_one() {
    const Sequel sequel = co_await answer();
    share_.resize(reply_.size() > kSmallBody ? reply_.size() : 0);
    if (reply_.empty()) co_return false;
    server_->drop_untaken_replies();
    phase_ = Phase::kWriting;
    stalls_ = 0;
    server_->sessions.splice(server_->sessions.end(), server_->sessions, place_);
    allow(server_->limits.transfer_time);
    const error_code error = co_await socket_.write(reply_);
    forget_reply();
    if (sequel == Sequel::kUnreadInput && !error) {
      allow(std::chrono::seconds(2));
      co_await socket_.drain();
    }
    co_return sequel == Sequel::kAnotherRequest && !error;
  }

  void count(std::string_view path, const Route* route, int status) const {
    if (server_->metrics == nullptr) return;
    if (status == 200 && route != nullptr) {
      route->succeeded->Increment();
    } else {
      const Metrics::Labels labels = {{"route", std::string(path)}, {"code", std::to_string(status)}};
      server_->metrics->counter(kRequestsName, kRequestsHelp, labels).Increment();
    }
  }

  std::shared_ptr<State> server_;
  std::shared_ptr<asio::ssl::context> tls_;
  Socket socket_;
  boost::beast::flat_buffer buffer_;
  std::string reply_;
  MemoryBudget::Share share_;
  std::list<Session*>::iterator place_;
  size_t progress_ = 0;  // Bytes read since the last tick.
  int stalls_ = 0;
  int reads_ = 0;  // Since the last wait.
  Phase phase_ = Phase::kIdle;
  bool served_ = false;
};

Task<> HttpServer::State::drop_dawdlers(std::shared_ptr<State> self) {
  for (;;) {
    co_await sleep_for(self->limits.stall_time / kStallTicks);
    if (!self->budget.has_waiters()) break;
    for (Session* session : self->sessions) session->tick();
  }
  self->watching_dawdlers = false;
}

void HttpServer::State::drop_untaken_replies() {
  for (Session* session : sessions) {
    if (budget.overdraft() <= limits.large_body_bytes / 4) return;
    if (session->phase() == Session::Phase::kWriting && session->holds_a_share()) session->close();
  }
}

Task<> HttpServer::State::accept(std::shared_ptr<State> self) {
  // At the limit, a new client takes the place of the oldest that has never been served, or else of the one
  // that has been quiet for longest. Refusing it instead would let idle clients shut out the API server.
  const auto make_room = [](const std::list<Session*>& sessions) {
    for (const bool spare_served : {true, false}) {
      const auto victim = std::ranges::find_if(sessions, [&](const Session* session) {
        return session->phase() < Session::Phase::kAnswering && !(spare_served && session->has_been_served());
      });
      if (victim == sessions.end()) continue;
      (*victim)->close();
      return true;
    }
    return false;
  };
  while (self->acceptor.is_open()) {
    error_code error;
    tcp::socket socket =
        co_await self->acceptor.async_accept(asio::redirect_error(asio::use_awaitable, error));
    if (error && self->acceptor.is_open()) {
      log::warn("cannot accept a connection", {{"error", error.message()}});
      make_room(self->sessions);  // The usual cause is a lack of file descriptors.
      co_await sleep_for(std::chrono::milliseconds(20));
    }
    if (error || (self->wants_tls && !self->tls)) continue;
    if (self->sessions.size() >= self->limits.connections && !make_room(self->sessions)) continue;
    spawn(*self->io, Session::run(std::make_unique<Session>(self, std::move(socket))));
  }
}

void HttpServer::drain() {
  state_->draining = true;
}

Task<> HttpServer::stop(Clock::duration patience) {
  drain();
  state_->acceptor.close();
  const auto deadline = Clock::now() + patience;
  while (!state_->sessions.empty()) {
    // Sleeping first lets a request that has already arrived be read.
    co_await sleep_for(std::chrono::milliseconds(20));
    const bool late = Clock::now() >= deadline;
    for (Session* session : state_->sessions) {
      if (late || session->phase() == Session::Phase::kIdle) session->close();
    }
    if (late) break;
  }
}

}  // namespace rayberth
