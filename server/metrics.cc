#include "server/metrics.h"

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

namespace rayberth {

Metrics::Metrics() : registry_(std::make_unique<prometheus::Registry>()) {}
Metrics::~Metrics() = default;

prometheus::Counter& Metrics::counter(const std::string& name, const std::string& help,
                                      const Labels& labels) {
  return prometheus::BuildCounter().Name(name).Help(help).Register(*registry_).Add(labels);
}

prometheus::Gauge& Metrics::gauge(const std::string& name, const std::string& help, const Labels& labels) {
  return prometheus::BuildGauge().Name(name).Help(help).Register(*registry_).Add(labels);
}

prometheus::Histogram& Metrics::latency(const std::string& name, const std::string& help,
                                        const Labels& labels) {
  const prometheus::Histogram::BucketBoundaries seconds = {
      0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2, 10, 60};
  return prometheus::BuildHistogram().Name(name).Help(help).Register(*registry_).Add(labels, seconds);
}

void Metrics::observe(std::string name, std::string help, Reader read) {
  observed_.push_back({std::move(name), std::move(help), std::move(read)});
}

void Metrics::observe_value(std::string name, std::string help, std::function<double()> read) {
  observe(std::move(name), std::move(help),
          [read = std::move(read)] { return std::vector<Sample>{{{}, read()}}; });
}

std::string Metrics::render() const {
  for (const auto& prepare : preparations_) prepare();
  std::vector<prometheus::MetricFamily> families = registry_->Collect();
  for (const Observed& observed : observed_) {
    const auto type =
        observed.name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge;
    prometheus::MetricFamily family{observed.name, observed.help, type};
    for (const Sample& sample : observed.read()) {
      prometheus::ClientMetric& metric = family.metric.emplace_back();
      for (const auto& [name, value] : sample.labels) metric.label.push_back({name, value});
      metric.counter.value = sample.value;
      metric.gauge.value = sample.value;
    }
    families.push_back(std::move(family));
  }
  return prometheus::TextSerializer().Serialize(families);
}

}  // namespace rayberth
