#pragma once

#include <ctime>

#include "tests/support/gpu_objects.h"
#include "tests/support/scheduling.h"

// Each benchmark prints its own figures. Speeds are ratios within one run.
namespace rayberth {

void bench_fill();
void bench_devices();
void bench_sampling();
void bench_mixed();
void bench_trace();
void bench_gang();
void bench_backlog();
void bench_webhook();
void bench_crowds();
void bench_scale();
void bench_status();
void bench_queue();
void bench_soak();

double seconds_now();
double seconds_on(clockid_t clock);
double cpu_seconds(const Process& process);
double peak_mib(const Process& process);
double median(std::vector<double> values);
// The median and the range.
std::string summary(const std::vector<double>& values);

// With about as many labels as a cloud's GPU nodes have, in racks of 16.
Json cloud_node(int index);

// A path under $RAYBERTH_DATA, which must be set.
std::string data_path(const std::string& relative);

}  // namespace rayberth
