#pragma once

#include <string>

#include <boost/beast/http/basic_parser.hpp>

namespace rayberth {

// Beast's parser, keeping only what the server reads. Stored whole, 8 KiB of short headers would take twenty
// times that.
class RequestParser : public boost::beast::http::basic_parser<true> {
 public:
  std::string method;
  std::string path;  // Without its query.
  std::string host;
  bool expects_continue = false;
  std::string body;

 private:
  using Text = boost::beast::string_view;
  using ErrorCode = boost::beast::error_code;
  using Field = boost::beast::http::field;

  void on_request_impl(boost::beast::http::verb /*verb*/, Text name, Text target, int /*version*/,
                       ErrorCode& /*error*/) override {
    method = name;
    path = target.substr(0, target.find('?'));
  }
  void on_field_impl(Field field, Text /*name*/, Text value, ErrorCode& /*error*/) override {
    if (field == Field::host && host.empty()) host = value;
    if (field == Field::expect) expects_continue = boost::beast::iequals(value, "100-continue");
  }
  size_t on_body_impl(Text piece, ErrorCode& /*error*/) override {
    body.append(piece.data(), piece.size());
    return piece.size();
  }
  size_t on_chunk_body_impl(uint64_t /*left*/, Text piece, ErrorCode& error) override {
    return on_body_impl(piece, error);
  }

  void on_response_impl(int /*status*/, Text /*reason*/, int /*version*/, ErrorCode& /*error*/) override {}
  void on_header_impl(ErrorCode& /*error*/) override {}
  void on_body_init_impl(const boost::optional<uint64_t>& /*length*/, ErrorCode& /*error*/) override {}
  void on_chunk_header_impl(uint64_t /*size*/, Text /*extensions*/, ErrorCode& /*error*/) override {}
  void on_finish_impl(ErrorCode& /*error*/) override {}
};

}  // namespace rayberth
