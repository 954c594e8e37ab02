#include "runtime/socket.h"

#include <array>

#include <boost/asio/connect.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/ssl/error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace rayberth {

using asio::ip::tcp;

struct Socket::State : std::enable_shared_from_this<State> {
  explicit State(tcp::socket connected)
      : socket(std::move(connected)), timer(socket.get_executor(), Clock::time_point::max()) {}

  void close() {
    ErrorCode ignored;
    std::ignore = socket.close(ignored);
  }

  void set_options() {
    ErrorCode ignored;
    std::ignore = socket.set_option(tcp::no_delay(true), ignored);
    std::ignore = socket.non_blocking(true, ignored);
  }

  // Deadlines move on every request, nearly always forward. The timer is left alone then, and catches up
  // when it fires.
  void arm() {
    timer.expires_at(deadline);
    timer.async_wait([weak = weak_from_this()](const ErrorCode& cancelled) {
      const auto self = weak.lock();
      if (cancelled || !self) return;
      if (Clock::now() < self->deadline) {
        self->arm();
      } else {
        self->timed_out = true;
        self->close();
      }
    });
  }

  size_t receive(asio::mutable_buffer buffer) {
    awaited = tcp::socket::wait_read;
    return socket.read_some(buffer, last_error);
  }
  size_t send(asio::const_buffer bytes) {
    awaited = tcp::socket::wait_write;
    return socket.write_some(bytes, last_error);
  }

  // OpenSSL's own socket BIO would raise SIGPIPE.
  BIO* new_bio() {
    static const BIO_METHOD* const method = [] {
      BIO_METHOD* made = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "rayberth");
      BIO_meth_set_read_ex(made, [](BIO* bio, char* data, size_t size, size_t* done) {
        *done = of(bio).receive({data, size});
        return report(bio, BIO_FLAGS_READ);
      });
      BIO_meth_set_write_ex(made, [](BIO* bio, const char* data, size_t size, size_t* done) {
        *done = of(bio).send({data, size});
        return report(bio, BIO_FLAGS_WRITE);
      });
      BIO_meth_set_ctrl(made,
                        [](BIO*, int command, auto, void*) { return command == BIO_CTRL_FLUSH ? 1L : 0L; });
      return made;
    }();
    BIO* bio = BIO_new(method);
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    return bio;
  }
  static State& of(BIO* bio) { return *static_cast<State*>(BIO_get_data(bio)); }
  static int report(BIO* bio, int direction) {
    BIO_clear_retry_flags(bio);
    if (of(bio).last_error == asio::error::would_block)
      BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return of(bio).last_error ? 0 : 1;
  }

  // Makes a call that does not wait. With TLS, `call` returns what OpenSSL's functions do.
  template <class Call>
  ErrorCode attempt(const Call& call) {
    if (!socket.is_open()) return last_error = asio::error::operation_aborted;
    if (!tls) {
      call();
      return last_error;
    }
    last_error = {};
    ERR_clear_error();
    const int verdict = SSL_get_error(tls.get(), call());
    if (verdict == SSL_ERROR_NONE) return last_error = {};
    if (verdict == SSL_ERROR_ZERO_RETURN) return last_error = asio::error::eof;
    if (verdict == SSL_ERROR_SSL)
      return last_error = {static_cast<int>(ERR_get_error()), asio::error::get_ssl_category()};
    if (!last_error || last_error == asio::error::eof) last_error = asio::ssl::error::stream_truncated;
    return last_error;
  }

  size_t read(asio::mutable_buffer buffer, ErrorCode& error) {
    size_t size = 0;
    error = attempt([&] {
      if (tls) return SSL_read_ex(tls.get(), buffer.data(), buffer.size(), &size);
      size = receive(buffer);
      return 1;
    });
    return size;
  }

  void read(asio::mutable_buffer buffer, std::move_only_function<void(ErrorCode, size_t)> handler) {
    ErrorCode error;
    const size_t size = buffer.size() == 0 ? 0 : read(buffer, error);
    if (error != asio::error::would_block) {
      asio::post(socket.get_executor(),
                 [error, size, done = std::move(handler)]() mutable { done(error, size); });
      return;
    }
    socket.async_wait(awaited, [this, buffer, done = std::move(handler)](const ErrorCode& failed) mutable {
      if (failed) {
        done(failed, 0);
      } else {
        read(buffer, std::move(done));
      }
    });
  }

  tcp::socket socket;
  std::unique_ptr<SSL, decltype(&SSL_free)> tls{nullptr, SSL_free};
  ErrorCode last_error;
  tcp::socket::wait_type awaited = tcp::socket::wait_read;  // Where last_error is would_block.
  asio::steady_timer timer;
  Clock::time_point deadline;
  bool timed_out = false;
};

Socket::Socket(tcp::socket socket, asio::ssl::context* tls)
    : state_(std::make_shared<State>(std::move(socket))) {
  state_->set_options();
  if (tls != nullptr) add_tls(*tls);
}

Socket::~Socket() = default;

void Socket::add_tls(asio::ssl::context& tls) {
  BIO* below = state_->tls ? BIO_new(BIO_f_ssl()) : state_->new_bio();
  if (state_->tls) BIO_ctrl(below, BIO_C_SET_SSL, BIO_CLOSE, state_->tls.release());
  state_->tls.reset(SSL_new(tls.native_handle()));
  SSL* ssl = state_->tls.get();
  SSL_set_bio(ssl, below, below);
  SSL_set_mode(ssl, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_set_read_ahead(ssl, 1);
  SSL_set_quiet_shutdown(ssl, 1);
}

void Socket::expires_at(Clock::time_point deadline) {
  state_->deadline = deadline;
  if (deadline < state_->timer.expiry()) state_->arm();
}

bool Socket::timed_out() const {
  return state_->timed_out;
}
void Socket::close() {
  state_->close();
}
SSL* Socket::tls_handle() {
  return state_->tls.get();
}
Socket::executor_type Socket::get_executor() {
  return state_->socket.get_executor();
}

Task<Socket::ErrorCode> Socket::connect(const std::string& host, const std::string& port) {
  ErrorCode error;
  auto token = asio::redirect_error(asio::use_awaitable, error);
  tcp::resolver resolver(get_executor());
  const auto endpoints = co_await resolver.async_resolve(host, port, token);
  if (!error && timed_out()) error = asio::error::timed_out;
  if (!error) co_await asio::async_connect(state_->socket, endpoints, token);
  state_->set_options();
  co_return error;
}

Task<Socket::ErrorCode> Socket::ready() {
  ErrorCode error;
  const bool blocked = state_->last_error == asio::error::would_block;
  if (!blocked && state_->tls && SSL_has_pending(tls_handle()) == 1) {
    co_await asio::post(get_executor(), asio::use_awaitable);
  } else {
    const auto event = blocked ? state_->awaited : tcp::socket::wait_read;
    co_await state_->socket.async_wait(event, asio::redirect_error(asio::use_awaitable, error));
  }
  co_return error;
}

Task<Socket::ErrorCode> Socket::handshake(asio::ssl::stream_base::handshake_type side) {
  if (!state_->tls) co_return ErrorCode();
  const auto step = [&] {
    return (side == asio::ssl::stream_base::server ? SSL_accept : SSL_connect)(tls_handle());
  };
  // A handshake takes its buffers at the first step, so a server waits for the client to begin.
  ErrorCode error;
  if (side == asio::ssl::stream_base::server) error = co_await ready();
  while (!error) {
    error = state_->attempt(step);
    if (error != asio::error::would_block) break;
    error = co_await ready();
  }
  co_return error;
}

Task<Socket::ErrorCode> Socket::write(std::string_view bytes) {
  const auto step = [&] {
    size_t size = 0;
    int result = 1;
    if (state_->tls) {
      result = SSL_write_ex(tls_handle(), bytes.data(), bytes.size(), &size);
    } else {
      size = state_->send(asio::buffer(bytes));
    }
    bytes.remove_prefix(size);
    return result;
  };
  ErrorCode error;
  while (!error && !bytes.empty()) {
    error = state_->attempt(step);
    if (error == asio::error::would_block) error = co_await ready();
  }
  co_return error;
}

Task<> Socket::drain() {
  ErrorCode error;
  std::ignore = state_->socket.shutdown(tcp::socket::shutdown_send, error);
  state_->tls.reset();
  thread_local std::array<char, size_t{64} << 10> discarded;
  while (!error) {
    co_await state_->socket.async_read_some(asio::buffer(discarded),
                                            asio::redirect_error(asio::use_awaitable, error));
  }
}

size_t Socket::read_now(asio::mutable_buffer buffer, ErrorCode& error) {
  return state_->read(buffer, error);
}

void Socket::read_some(asio::mutable_buffer buffer,
                       std::move_only_function<void(ErrorCode, size_t)> handler) {
  state_->read(buffer, std::move(handler));
}

}  // namespace rayberth
