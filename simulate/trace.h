#pragma once

#include "simulate/scenario.h"

namespace rayberth {

// Adds the rows of a CSV file in the format of Alibaba's cluster-trace-gpu-v2023. Its header tells a list
// of nodes (sn, cpu_milli, memory_mib, gpu, model) from one of pods (cpu_milli, memory_mib, num_gpu and
// optionally gpu_spec). `text` must be UTF-8 with \n line ends.
Result<> read_trace(std::string_view text, Scenario& into);

// Whether one of the first lines is such a header.
bool is_trace(std::string_view text);

}  // namespace rayberth
