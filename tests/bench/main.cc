// usage: bench NAME...

#include <iostream>

#include "tests/bench/bench.h"

namespace rayberth {

double seconds_now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double seconds_on(clockid_t clock) {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) throw std::runtime_error("cannot read a CPU clock");
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

double cpu_seconds(const Process& process) {
  clockid_t clock = 0;
  if (clock_getcpuclockid(process.pid(), &clock) != 0) throw std::runtime_error("the process is gone");
  return seconds_on(clock);
}

double peak_mib(const Process& process) {
  const std::string status = content_of(fmt::format("/proc/{}/status", process.pid()));
  return std::stod(status.substr(status.find("VmHWM:") + 6)) / 1024;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::string summary(const std::vector<double>& values) {
  return fmt::format("{:.2f} ({:.2f} to {:.2f})", median(values), std::ranges::min(values),
                     std::ranges::max(values));
}

Json cloud_node(int index) {
  std::string labels = fmt::format(
      "rack=r{},nvidia.com/gpu.product=NVIDIA-H100-80GB-HBM3,karpenter.sh/capacity-type=spot,"
      "topology.kubernetes.io/zone=us-east-1a,topology.kubernetes.io/region=us-east-1",
      index / 16);
  for (int i = 0; i < 24; ++i) labels += fmt::format(",feature.example.com/property-{}=true", i);
  return gpu_node(fmt::format("ip-10-0-{}-{}.ec2.internal", index / 250, index % 250), 8, labels);
}

std::string data_path(const std::string& relative) {
  if (shared_data("").empty()) throw std::runtime_error("set RAYBERTH_DATA; see docs/performance.md");
  return shared_data(relative);
}

}  // namespace rayberth

int main(int argc, char** argv) try {
  std::ignore = std::setvbuf(stdout, nullptr, _IOLBF, 0);
  const std::map<std::string, void (*)()> parts = {
      {"fill", rayberth::bench_fill},         {"devices", rayberth::bench_devices},
      {"sampling", rayberth::bench_sampling}, {"mixed", rayberth::bench_mixed},
      {"trace", rayberth::bench_trace},       {"gang", rayberth::bench_gang},
      {"backlog", rayberth::bench_backlog},   {"webhook", rayberth::bench_webhook},
      {"crowds", rayberth::bench_crowds},     {"scale", rayberth::bench_scale},
      {"status", rayberth::bench_status},     {"queue", rayberth::bench_queue},
      {"soak", rayberth::bench_soak}};
  const rayberth::Strings chosen(argv + 1, argv + argc);
  if (chosen.empty() ||
      !std::ranges::all_of(chosen, [&](const std::string& name) { return parts.contains(name); }))
    throw std::runtime_error("name some of: " + rayberth::join(rayberth::keys_of(parts), " "));
  for (const std::string& name : chosen) {
    std::cout << '\n' << name << '\n';
    parts.at(name)();
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
