#include <unistd.h>

#include "cli/commands.h"
#include "runtime/log.h"
#include "server/http_server.h"
#include "status/dumps.h"
#include "status/live_report.h"
#include "status/page.h"
#include "status/report.h"
#include "status/text.h"
// Keep this line: runtime/task.h must come before any other Asio header.
#include <boost/asio/signal_set.hpp>

namespace rayberth {
namespace {

// The page always holds every namespace, since it has a filter of its own.
PageOptions page_options(const StatusOptions& options) {
  return {.namespace_name = options.all_namespaces ? "" : options.source.namespace_name};
}

std::string format_report(Json report, const StatusOptions& options, const std::string& namespace_name) {
  if (options.output == "html") return format_page(report, page_options(options));
  narrow_report(report, options.all_namespaces ? "" : namespace_name);
  return options.output == "json" ? to_pretty_json(report) : format_status(report);
}

void run_until_interrupted(asio::io_context& io) {
  asio::signal_set signals(io, SIGINT, SIGTERM);
  signals.async_wait([&io](auto, int) { io.stop(); });
  io.restart();
  io.run();
}

// What is left of a report without all that the clock alone changes.
std::string gist_of(Json report, const std::string& namespace_name) {
  narrow_report(report, namespace_name);
  std::string gist;
  for (const char* key :
       {"problem", "extenderProblem", "historyProblem", "notices", "nodeNotices", "domains", "models"})
    gist += to_json(report[key]);
  for (const Json& job : report["queue"].items()) {
    for (const char* key : {"position", "id", "state", "message", "pods", "nodes"}) gist += to_json(job[key]);
    for (const Json& blocker : job["blockedBy"].items()) gist += blocker["id"].str();
  }
  return gist;
}

// A terminal shows the newest report alone. Elsewhere, each that has news follows the last.
void watch(asio::io_context& io, LiveReport& live, const StatusOptions& options,
           const std::string& namespace_name) {
  const bool redraws = options.output == "text" && isatty(STDOUT_FILENO) == 1;
  std::optional<uint64_t> revision;
  std::string gist;
  every(io, std::chrono::milliseconds(500), [&] {
    live.refresh();
    if (std::exchange(revision, live.revision()) == live.revision()) return;
    const std::string before =
        std::exchange(gist, gist_of(live.report(), options.all_namespaces ? "" : namespace_name));
    if (!redraws && before == gist) return;
    const char* gap = before.empty() || options.output == "json" ? "" : "\n";
    fmt::print("{}{}", redraws ? "\x1b[H\x1b[2J" : gap,
               format_report(live.report(), options, namespace_name));
    if (std::fflush(stdout) != 0) io.stop();
  });
  run_until_interrupted(io);
}

// The page shows all that its user may read, and asks for no password.
Result<ListenAddress> parse_loopback(const std::string& text) {
  auto address = parse_listen_address(text);
  if (!address || !address->is_loopback())
    return fail("--serve: {} is not a loopback address with a port, such as 127.0.0.1:8080", quote(text));
  return address;
}

Result<int> serve(asio::io_context& io, LiveReport& live, const StatusOptions& options) {
  const auto address = parse_loopback(options.serve);
  if (!address) return failure(address);
  // A page must notice a server that was started anew.
  const std::string run = std::to_string(std::chrono::system_clock::now().time_since_epoch().count());
  const auto revision = [&] {
    live.refresh();
    return fmt::format("{}-{}", run, live.revision());
  };
  HttpServer server(io, {.body_bytes = 1024, .connections = 64}, nullptr);
  server.route_now("GET", "/", [&](std::string_view) {
    PageOptions page = page_options(options);
    if (options.source.files.empty()) page.revision = revision();
    return HttpResponse{200, format_page(live.report(), page), "text/html; charset=utf-8"};
  });
  server.route_now("GET", "/revision", [&](std::string_view) { return text_response(200, revision()); });
  server.route_now("GET", "/status.json", [&](std::string_view) {
    live.refresh();
    return HttpResponse{200, to_json(live.report())};
  });
  if (const auto listening = server.listen(*address); !listening) return failure(listening);

  const std::string host = address->ip.contains(':') ? '[' + address->ip + ']' : address->ip;
  const std::string port = server.port() == 80 ? "" : fmt::format(":{}", server.port());
  server.serve_only({host + port, "localhost" + port});
  fmt::print("Serving the status at http://{}{}/\n", host, port);
  std::ignore = std::fflush(stdout);
  run_until_interrupted(io);
  return 0;
}

Result<int> show_dumps(const StatusOptions& options) {
  const auto dump = read_dumps(options.source);
  if (!dump) return failure(dump);
  Json report = report_status(*dump->inventory, dump->time);
  if (!options.serve.empty()) {
    asio::io_context io;
    LiveReport fixed(std::move(report));
    return serve(io, fixed, options);
  }
  fmt::print("{}", format_report(std::move(report), options, options.source.namespace_name));
  return 0;
}

Result<int> show_cluster(const StatusOptions& options) {
  const SourceOptions& source = options.source;
  if (const auto config = given_config(source.config); !config) return failure(config);
  const auto access = find_cluster(source.kubeconfig, source.context);
  if (!access) return failure(access);
  const std::string namespace_name =
      source.namespace_name.empty() ? access->default_namespace : source.namespace_name;
  asio::io_context io;
  ApiClient client(io, *access);
  ClusterReader reader(client, source.config, namespace_name);
  if (options.serve.empty()) {
    if (const auto read = run_task(io, reader.read()); !read) return failure(read);
  }
  if (options.serve.empty() && !options.watch) {
    fmt::print("{}", format_report(report_status(reader.inventory(), std::chrono::system_clock::now()),
                                   options, namespace_name));
    return 0;
  }
  // The report itself tells of a cluster that has gone away.
  log::set_level(log::Level::kError);
  LiveReport live(reader);
  spawn(io, live.run(options.watch));
  if (!options.watch) return serve(io, live, options);
  watch(io, live, options, namespace_name);
  return 0;
}

}  // namespace

Result<int> run_status(const StatusOptions& options) {
  if (options.watch && options.output == "html")
    return fail("--watch prints text or JSON; --serve keeps the page live");
  if (!options.serve.empty()) {
    if (options.output == "json") return fail("--serve takes no -o json; it has the same at /status.json");
    if (const auto address = parse_loopback(options.serve); !address) return failure(address);
  }
  return options.source.files.empty() ? show_cluster(options) : show_dumps(options);
}

}  // namespace rayberth
