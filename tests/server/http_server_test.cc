#include "server/http_server.h"

#include <poll.h>

#include <future>
#include <thread>

#include <boost/asio/post.hpp>

#include "server/memory_budget.h"
#include "tests/support/http.h"
#include "tests/support/io_thread.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using std::chrono::hours;
using std::chrono::milliseconds;

constexpr int kGang = 300;
constexpr size_t kHugeReply = size_t{24}
                              << 20;  // More than the kernel takes for a client that does not read.

// The server says when it is ready for this request's body.
std::string announcement(size_t bytes) {
  return fmt::format("POST /echo HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: {}\r\n\r\n", bytes);
}

class HttpServerTest : public testing::Test {
 protected:
  void start(const ServerLimits& limits, const Strings& hosts = {}) {
    server_.emplace(io_, limits, &metrics_);
    server_->serve_only(hosts);
    server_->route_now("POST", "/echo",
                       [](std::string_view body) { return HttpResponse{200, std::string(body)}; });
    server_->route_now("POST", "/throw",
                       [](std::string_view) -> HttpResponse { throw std::logic_error("oops"); });
    server_->route("POST", "/wait", [this](std::string_view) { return wait(); });
    server_->route("POST", "/meet", [this](std::string_view) { return meet(); });
    server_->route_now("POST", "/large",
                       [](std::string_view) { return HttpResponse{200, std::string(kHugeReply, 'x')}; });
    must(server_->listen({"127.0.0.1", 0}));
    port_ = server_->port();
    thread_.emplace(io_);
  }

  Task<HttpResponse> wait() {
    waiting_.set_value();
    co_await release_.wait();
    co_return HttpResponse();
  }

  // As a gang's bind calls do.
  Task<HttpResponse> meet() {
    if (++met_ < kGang) co_await release_.wait();
    release_.notify_all();
    co_return HttpResponse();
  }

  std::unique_ptr<Wire> sending(const std::string& bytes) const {
    auto wire = Wire::connect(port_);
    wire->send(bytes);
    return wire;
  }

  void expect_serving() const { EXPECT_EQ(ask(port_, "POST", "/echo?timeout=5s", "hello").body, "hello"); }

  Answer answer_to(const std::string& bytes) const { return answer_on(*sending(bytes)); }

  asio::io_context io_;
  Metrics metrics_;
  Signal release_{io_};
  std::promise<void> waiting_;
  std::optional<HttpServer> server_;
  int port_ = 0;
  int met_ = 0;
  std::optional<IoThread> thread_;
};

TEST_F(HttpServerTest, OneConnectionServesPipelinedChunkedAndDribbledRequests) {
  start({});
  const auto wire = Wire::connect(port_);
  wire->send(request_text("POST", "/echo", "one") +
             "POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nt\r\n2\r\nwo\r\n0\r\n\r\n");
  EXPECT_EQ(answer_on(*wire).body, "one");
  EXPECT_EQ(answer_on(*wire).body, "two");
  for (const char c : request_text("POST", "/echo", "three")) {
    wire->send({&c, 1});
    std::this_thread::yield();
  }
  EXPECT_EQ(answer_on(*wire).body, "three");
  const std::string large(3 << 20, 'x');
  EXPECT_TRUE(ask(*wire, "POST", "/echo", large).body == large);
}

TEST_F(HttpServerTest, OnlyItsOwnHostNamesAreServed) {
  start({}, {"LocalHost:8080", "[::1]:8080"});
  const auto status_for = [&](const std::string& headers) {
    return answer_to("POST /echo HTTP/1.1\r\n" + headers + "Content-Length: 0\r\n\r\n").status;
  };
  for (const char* own : {"Host: localhost:8080\r\n", "host:  LOCALHOST:8080 \r\n", "Host: [::1]:8080\r\n"})
    EXPECT_EQ(status_for(own), 200) << own;
  for (const char* foreign :
       {"", "Host:\r\n", "Host: localhost\r\n", "Host: localhost:80800\r\n",
        "Host: localhost.example.com:8080\r\n", "Host: example.com\r\nX-Forwarded-Host: localhost:8080\r\n",
        "Host: example.com\r\nHost: localhost:8080\r\n"})
    EXPECT_EQ(status_for(foreign), 403) << foreign;
  const auto wire = sending("POST /echo HTTP/1.1\r\nHost: localhost:8080\r\nContent-Length: 0\r\n\r\n");
  EXPECT_EQ(answer_on(*wire).status, 200);
  EXPECT_THAT(ask(*wire, "GET", "/absent"), testing::FieldsAre(403, HasSubstr("only as localhost:8080")));
}

TEST_F(HttpServerTest, ABadRequestIsToldWhyAndTheServerGoesOn) {
  start({});
  EXPECT_THAT(answer_to("not http\r\n\r\n"), testing::FieldsAre(400, HasSubstr("malformed HTTP")));
  EXPECT_EQ(answer_to("POST /echo HTTP/1.1\r\nContent-Length: -1\r\n\r\n").status, 400);
  EXPECT_EQ(answer_to("POST /echo HTTP/1.1\r\nX: " + std::string(20'000, 'a') + "\r\n\r\n").status, 431);
  std::string many = "POST /echo HTTP/1.1\r\n";
  while (many.size() < 20'000) many += "X: a\r\n";
  EXPECT_EQ(answer_to(many + "\r\n").status, 431);
  EXPECT_EQ(ask(port_, "POST", "/nowhere").status, 404);
  EXPECT_EQ(ask(port_, "GET", "/echo").status, 405);
  EXPECT_THAT(ask(port_, "POST", "/throw"), testing::FieldsAre(500, HasSubstr("oops")));
  expect_serving();
  EXPECT_THAT(metrics_.render(), AllOf(HasSubstr(R"(code="404",route="other")"), Not(HasSubstr("nowhere"))));
}

TEST_F(HttpServerTest, AnOversizedBodyIsRefusedBeforeItIsSent) {
  start({.body_bytes = 1000});
  EXPECT_THAT(answer_to("POST /echo HTTP/1.1\r\nContent-Length: 1001\r\n\r\n"),
              testing::FieldsAre(413, HasSubstr("1000 bytes")));
  EXPECT_EQ(ask(port_, "POST", "/echo", std::string(4 << 20, 'x')).status, 413);
  EXPECT_EQ(answer_to("POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\nfffff\r\n").status, 413);
  EXPECT_EQ(ask(port_, "POST", "/echo", std::string(1000, 'x')).status, 200);
}

TEST_F(HttpServerTest, ALargeBodyWaitsItsTurnAndSmallOnesNeverDo) {
  start({.body_bytes = 100'000,
         .large_body_bytes = 100'000,
         .transfer_time = hours(1),
         .queue_time = hours(1),
         .stall_time = hours(1)});
  const auto first = sending(announcement(100'000));
  ASSERT_EQ(answer_on(*first).status, 100);
  const std::string body(40'000, 'x');
  const auto sized = sending(request_text("POST", "/echo", body));
  const auto chunked =
      sending("POST /echo HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n9c40\r\n" + body + "\r\n0\r\n\r\n");

  std::vector<std::unique_ptr<Wire>> gang(kGang);
  for (auto& member : gang) member = sending(request_text("POST", "/meet", std::string(16 << 10, ' ')));
  for (const auto& member : gang) ASSERT_EQ(answer_on(*member).status, 200);
  for (const Wire* waiting : {sized.get(), chunked.get()}) {
    pollfd reply{.fd = waiting->descriptor(), .events = POLLIN};
    EXPECT_EQ(poll(&reply, 1, 0), 0);
  }

  first->send(std::string(100'000, 'x'));
  EXPECT_EQ(answer_on(*first).status, 200);
  EXPECT_TRUE(answer_on(*sized).body == body);
  EXPECT_TRUE(answer_on(*chunked).body == body);
}

TEST_F(HttpServerTest, OneWhoseTurnNeverComesIsTold) {
  start({.body_bytes = 100'000,
         .large_body_bytes = 100'000,
         .transfer_time = hours(1),
         .queue_time = milliseconds(1),
         .stall_time = hours(1)});
  auto hog = sending(announcement(100'000));
  ASSERT_EQ(answer_on(*hog).status, 100);
  EXPECT_THAT(answer_to(announcement(20'000)), testing::FieldsAre(429, HasSubstr("try again")));
  hog.reset();
  EXPECT_TRUE(eventually([&] { return answer_to(announcement(100'000)).status == 100; }));
}

TEST_F(HttpServerTest, ASlowSenderGivesWayToThoseWhoWait) {
  start({.body_bytes = 100'000,
         .large_body_bytes = 100'000,
         .transfer_time = hours(1),
         .queue_time = hours(1),
         .stall_time = milliseconds(10)});
  const auto slow = sending(announcement(100'000) + "x");
  ASSERT_EQ(answer_on(*slow).status, 100);
  EXPECT_EQ(ask(port_, "POST", "/echo", std::string(40'000, 'x')).status, 200);
  EXPECT_TRUE(slow->comes_to_be_closed());
}

TEST_F(HttpServerTest, RepliesThatNobodyTakesDoNotPileUp) {
  start({.transfer_time = hours(1), .stall_time = hours(1)});
  const auto deaf = sending(request_text("POST", "/large"));
  size_t received = deaf->receive().size();
  EXPECT_EQ(ask(port_, "POST", "/large").body.size(), kHugeReply);
  for (std::string more = deaf->receive(); !more.empty() && received < kHugeReply; more = deaf->receive())
    received += more.size();
  EXPECT_LT(received, kHugeReply);
}

TEST(MemoryBudget, TheSmallestWaiterGoesFirstAndEqualOnesInOrder) {
  asio::io_context io;
  MemoryBudget budget(100);
  std::list<MemoryBudget::Share> shares;
  Strings granted;
  const auto borrow = [](MemoryBudget::Share& share, size_t bytes, std::string name, Strings& log) -> Task<> {
    const bool got = co_await share.acquire(bytes, Clock::time_point::max());
    log.push_back(got ? name : "not " + name);
  };
  for (const auto& [name, bytes] :
       {std::pair{"a", 90}, {"b", 80}, {"c", 60}, {"d", 60}, {"e", 10}, {"f", 70}})
    spawn(io, borrow(shares.emplace_back(io, budget), bytes, name, granted));
  io.poll();
  EXPECT_THAT(granted, ElementsAre("a", "e"));
  shares.back().stop_waiting();
  for (const int index : {0, 2, 3}) {
    std::next(shares.begin(), index)->resize(0);
    io.poll();
    EXPECT_EQ(budget.overdraft(), 0);
  }
  EXPECT_THAT(granted, ElementsAre("a", "e", "not f", "c", "d", "b"));
}

TEST_F(HttpServerTest, SlowAndIdleClientsAreDropped) {
  start({.transfer_time = milliseconds(500), .idle_time = milliseconds(700)});
  const auto silent = Wire::connect(port_);
  const auto idle = Wire::connect(port_);
  const auto slow = Wire::connect(port_);
  ASSERT_EQ(ask(*idle, "POST", "/echo").status, 200);
  slow->send("POST /echo HTTP/1.1\r\nX: ");
  // Each byte comes well within the limit, but the request as a whole does not.
  EXPECT_TRUE(eventually([&] { return !slow->send("a"); }));
  EXPECT_TRUE(silent->comes_to_be_closed());
  EXPECT_TRUE(idle->comes_to_be_closed());
  expect_serving();
}

TEST_F(HttpServerTest, SurplusClientsCannotShutOutAGoodOne) {
  start({.connections = 8, .transfer_time = std::chrono::hours(1)});
  const auto good = Wire::connect(port_);
  ASSERT_EQ(ask(*good, "POST", "/echo").status, 200);
  std::vector<std::unique_ptr<Wire>> surplus;
  for (int i = 0; i < 100; ++i) surplus.emplace_back(Wire::connect(port_))->send(i % 2 == 0 ? "POST /e" : "");
  expect_serving();
  EXPECT_EQ(ask(*good, "POST", "/echo").status, 200);
  EXPECT_TRUE(surplus.front()->comes_to_be_closed());
}

TEST_F(HttpServerTest, StoppingFinishesTheRequestsUnderWay) {
  start({});
  const auto idle = Wire::connect(port_);
  ASSERT_EQ(ask(*idle, "POST", "/echo").status, 200);
  const auto busy = Wire::connect(port_);
  busy->send(request_text("POST", "/wait"));
  waiting_.get_future().wait();
  spawn(io_, server_->stop(std::chrono::seconds(60)));
  EXPECT_TRUE(idle->comes_to_be_closed());
  EXPECT_EQ(ask(port_, "POST", "/echo").status, 0);
  asio::post(io_, [this] { release_.notify_all(); });
  EXPECT_THAT(busy->receive_message(), AllOf(HasSubstr("200 OK"), HasSubstr("Connection: close")));
}

TEST(ListenAddress, TakesAnAddressAndAPort) {
  EXPECT_TRUE(must(parse_listen_address("localhost:1")).is_loopback());
  EXPECT_TRUE(must(parse_listen_address("[::1]:1")).is_loopback());
  EXPECT_FALSE(must(parse_listen_address(":1")).is_loopback());
  for (const char* text : {"", "8080", "a.example:1", "127.0.0.1:65536", "::1:1"})
    EXPECT_FALSE(parse_listen_address(text)) << text;
}

}  // namespace
}  // namespace rayberth
