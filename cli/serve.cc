#include "cli/serve.h"

#include "runtime/log.h"

namespace rayberth {
namespace {

void monitor(Daemon& daemon, const std::vector<Informer*>& watches) {
  const auto observe = [&](const char* name, const char* help, double (*read)(const Informer&)) {
    daemon.metrics().observe(name, help, [watches, read] {
      std::vector<Metrics::Sample> samples;
      for (const Informer* watch : watches)
        samples.push_back({{{"resource", watch->resource()}}, read(*watch)});
      return samples;
    });
  };
  observe("rayberth_cache_age_seconds", "Time since the API server last confirmed the cache.",
          [](const Informer& watch) {
            return std::chrono::duration<double>(Clock::now() - watch.last_contact()).count();
          });
  observe("rayberth_cache_lists_total", "Complete lists.",
          [](const Informer& watch) { return static_cast<double>(watch.lists()); });
  observe("rayberth_cache_errors_total", "Lists and watches that failed.",
          [](const Informer& watch) { return static_cast<double>(watch.failures()); });
  for (const Informer* watch : watches) daemon.require([watch] { return watch->problem(); });
}

log::Level level_named(const std::string& name) {
  const Strings names = {"debug", "info", "warn", "error"};
  return static_cast<log::Level>(std::ranges::find(names, name) - names.begin());
}

}  // namespace

Result<int> serve(Daemon& daemon, const std::vector<Informer*>& watches, RightsCheck rights,
                  const ServerOptions& options) {
  log::set_level(level_named(options.log_level));
  const auto address = parse_listen_address(options.listen);
  if (!address) return fail("--listen: {}", address.error().message);
  const auto metrics_address = parse_listen_address(options.metrics_listen);
  if (!metrics_address) return fail("--metrics-listen: {}", metrics_address.error().message);

  monitor(daemon, watches);
  daemon.require([&rights] { return rights.problem(); });
  spawn(daemon.io(), rights.run());
  for (Informer* watch : watches) spawn(daemon.io(), watch->run());
  const auto delay =
      std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(options.shutdown_delay));
  if (const auto ran = daemon.run(*address, *metrics_address, delay); !ran) return failure(ran);
  return 0;
}

}  // namespace rayberth
