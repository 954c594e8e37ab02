#pragma once

#include <unistd.h>

#include "document/read.h"
#include "tests/support/control_plane.h"
#include "tests/support/http.h"

namespace rayberth {

// A request that names this host, for servers that look at that.
inline Answer ask_as(const std::string& host, int port, const std::string& method, const std::string& path,
                     std::string_view body = {}) {
  const auto wire = Wire::connect(port);
  wire->send(fmt::format("{} {} HTTP/1.1\r\nHost: {}:{}\r\nContent-Length: {}\r\n\r\n{}", method, path, host,
                         port, body.size(), body));
  return answer_on(*wire);
}

// A headless Chromium, driven through WebDriver.
class Browser {
 public:
  static constexpr const char* kTab = "\uE004";
  static constexpr const char* kEnter = "\uE007";
  static constexpr const char* kEscape = "\uE00C";
  static constexpr const char* kRight = "\uE014";
  static constexpr const char* kDown = "\uE015";

  Browser() {
    const std::string binary(
        trim(output_of({"sh", "-c", "command -v chromium || command -v chromium-browser"})));
    const auto listens = [&] {
      return !driver_.running() || ask_as("localhost", port_, "GET", "/status").status == 200;
    };
    if (!eventually(listens) || !driver_.running())
      throw std::runtime_error("chromedriver did not start: " + driver_.err());
    // Over a pipe, Chromium ends with its driver.
    Strings flags = {"--headless",
                     "--disable-gpu",
                     "--disable-quic",
                     "--no-first-run",
                     "--disable-sync",
                     "--disable-background-networking",
                     "--disable-component-update",
                     "--remote-debugging-pipe",
                     "--lang=en-US"};
    if (geteuid() == 0) flags.emplace_back("--no-sandbox");
    Json request;
    Json& wanted = request.edit("capabilities").edit("alwaysMatch");
    wanted.edit("goog:loggingPrefs").edit("browser") = "WARNING";
    wanted.edit("goog:chromeOptions") = Json::Object{{"binary", binary}, {"args", flags}};
    session_ += '/' + send("", request)["sessionId"].str();
    resize(1366, 768);
  }
  ~Browser() { ask_as("localhost", port_, "DELETE", session_); }
  Browser(const Browser&) = delete;
  Browser& operator=(const Browser&) = delete;

  void open(const std::string& url) { send("/url", Json::Object{{"url", url}}); }
  void resize(int width, int height) {
    emulate("setDeviceMetricsOverride",
            fmt::format("{{width: {}, height: {}, deviceScaleFactor: 1, mobile: false}}", width, height));
  }
  void emulate(const std::string& command, std::string_view parameters) {
    send("/goog/cdp/execute", Json::Object{{"cmd", "Emulation." + command}, {"params", yaml(parameters)}});
  }

  // In the expression, `all` is the elements that match the selector.
  Json value_of(const std::string& expression, const std::string& selector = "html") {
    return send("/execute/sync",
                Json::Object{{"script", "const all = [...document.querySelectorAll(arguments[0])]; return " +
                                            expression},
                             {"args", Strings{selector}}});
  }
  Strings texts(const std::string& selector) {
    return value_of("all.map((one) => one.innerText.trim())", selector).strings();
  }
  std::string text(const std::string& selector) { return join(texts(selector), "\n"); }
  int64_t count(const std::string& selector) { return value_of("all.length", selector).integer(); }
  bool comes_to_show(const std::string& selector, const std::string& words) {
    return eventually([&] { return text(selector).contains(words); });
  }
  // What the page has logged since the last call, breaches of its Content-Security-Policy included.
  Json::Array complaints() { return send("/se/log", yaml("type: browser")).items(); }

  void click(const std::string& selector) {
    const Json found = send("/element", Json::Object{{"using", "css selector"}, {"value", selector}});
    send(fmt::format("/element/{}/click", found.members().at(0).value.str()), Json::Object());
  }
  void press(const Strings& keys) {
    Json keyboard = yaml("{type: key, id: keyboard}");
    for (const std::string& key : keys) {
      for (const char* type : {"keyDown", "keyUp"})
        keyboard.edit("actions").edit_items().emplace_back(Json::Object{{"type", type}, {"value", key}});
    }
    send("/actions", Json::Object{{"actions", Json::Array(1, keyboard)}});
  }

 private:
  Json send(const std::string& path, const Json& body) {
    const Answer answer = ask_as("localhost", port_, "POST", session_ + path, to_json(body));
    if (answer.status != 200) throw std::runtime_error(fmt::format("WebDriver {}: {}", path, answer.body));
    return must(parse_json(answer.body))["value"];
  }

  int port_ = free_port();
  Process driver_{Strings{"chromedriver", fmt::format("--port={}", port_)}};
  std::string session_ = "/session";
};

}  // namespace rayberth
