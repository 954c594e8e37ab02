#pragma once

#include "runtime/task.h"
// Keep this line: runtime/task.h must come before any other Asio header.
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/ssl/context.hpp>
#include <boost/asio/ssl/stream_base.hpp>

namespace rayberth {

// A TCP connection, with or without TLS, under a deadline. It is a stream that Beast can read from. One
// operation runs at a time.
//
// OpenSSL works on the socket itself, and holds a buffer only while a record is under way. Asio's TLS stream
// would keep 68 KiB for every connection, idle or not.
class Socket {
 public:
  using executor_type = asio::any_io_executor;
  using ErrorCode = boost::system::error_code;

  // With no `tls`, a plain connection.
  Socket(asio::ip::tcp::socket socket, asio::ssl::context* tls);
  ~Socket();
  Socket(const Socket&) = delete;
  Socket& operator=(const Socket&) = delete;

  // At `deadline` the connection closes, and whatever waits on it fails.
  void expires_at(Clock::time_point deadline);
  bool timed_out() const;
  // From here on a pending write no longer looks at its bytes.
  void close();

  // Wraps what follows in TLS, also inside TLS to a proxy. A handshake comes next.
  void add_tls(asio::ssl::context& tls);

  Task<ErrorCode> connect(const std::string& host, const std::string& port);
  Task<ErrorCode> handshake(asio::ssl::stream_base::handshake_type side);
  Task<ErrorCode> write(std::string_view bytes);
  // Stops sending and discards what still arrives. Closing with unread input would reset the connection,
  // and the peer could lose the reply.
  Task<> drain();

  // These two read with no buffer held during the wait. With nothing to read, the error is would_block.
  size_t read_now(asio::mutable_buffer buffer, ErrorCode& error);
  // Waits until another attempt could succeed, and always lets other work run.
  Task<ErrorCode> ready();

  // Of the TLS that was added last.
  SSL* tls_handle();
  executor_type get_executor();

  template <class Buffers, class Token>
  auto async_read_some(const Buffers& buffers, Token&& token) {
    const asio::mutable_buffer first = *asio::buffer_sequence_begin(buffers);
    return asio::async_initiate<Token, void(ErrorCode, size_t)>(
        [this, first](auto handler) { read_some(first, std::move(handler)); }, token);
  }

 private:
  struct State;

  void read_some(asio::mutable_buffer buffer, std::move_only_function<void(ErrorCode, size_t)> handler);

  std::shared_ptr<State> state_;
};

}  // namespace rayberth
