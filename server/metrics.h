#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>

namespace prometheus {
class Registry;
}

namespace rayberth {

// The process's metrics. Asking again for a name and labels gives the same series, which lives as long as
// this does. Label values must come from bounded sets.
class Metrics {
 public:
  using Labels = std::map<std::string, std::string>;

  struct Sample {
    Labels labels;
    double value = 0;
  };
  using Reader = std::function<std::vector<Sample>()>;

  Metrics();
  ~Metrics();
  Metrics(const Metrics&) = delete;
  Metrics& operator=(const Metrics&) = delete;

  prometheus::Counter& counter(const std::string& name, const std::string& help, const Labels& labels = {});
  prometheus::Gauge& gauge(const std::string& name, const std::string& help, const Labels& labels = {});
  prometheus::Histogram& latency(const std::string& name, const std::string& help, const Labels& labels = {});

  // A metric that is read at each scrape. It is a counter if its name ends in _total, else a gauge.
  void observe(std::string name, std::string help, Reader read);
  void observe_value(std::string name, std::string help, std::function<double()> read);
  // For work that several of those share.
  void before_scrape(std::function<void()> prepare) { preparations_.push_back(std::move(prepare)); }

  // Prometheus' text format.
  std::string render() const;

 private:
  struct Observed {
    std::string name;
    std::string help;
    Reader read;
  };

  std::unique_ptr<prometheus::Registry> registry_;
  std::vector<Observed> observed_;
  std::vector<std::function<void()>> preparations_;
};

}  // namespace rayberth
