#pragma once

#include <string>

#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/http/fields.hpp>

namespace rayberth {

// A head, as Beast writes it, and a body in one string, so that they leave in one TLS record.
inline std::string http_message(const boost::beast::http::fields::writer& head, std::string_view body) {
  std::string message;
  const auto pieces = head.get();
  message.reserve(body.size() + 256);
  for (const auto piece : boost::beast::buffers_range_ref(pieces))
    message.append(static_cast<const char*>(piece.data()), piece.size());
  message += body;
  return message;
}

}  // namespace rayberth
