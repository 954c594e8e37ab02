#include "simulate/trace.h"

#include <set>

#include "simulate/csv.h"

namespace rayberth {
namespace {

constexpr std::string_view kMarker = "cpu_milli";

PodNeeds pod_in(const Json& row) {
  std::set<std::string> models;
  for (const std::string& model : split(row["gpu_spec"].str(), '|')) {
    // A node's model is a label value, so this would match none.
    if (!is_label_value(model)) row["gpu_spec"].reject(quote(model) + " is not a valid label value");
    models.insert(upper(model));
  }
  return make_pod(count_in(row, "cpu_milli"), count_in(row, "memory_mib"), count_in(row, "num_gpu"),
                  {models.begin(), models.end()});
}

Node node_in(const Json& row, size_t index) {
  const Json& model = row["model"];
  if (!is_label_value(model.str())) model.reject(quote(model.str()) + " is not a valid label value");
  return make_node(fmt::format("node-{:06}", index), count_in(row, "cpu_milli"), count_in(row, "memory_mib"),
                   count_in(row, "gpu"), model.str());
}

}  // namespace

bool is_trace(std::string_view text) {
  return has_header(text, kMarker);
}

Result<> read_trace(std::string_view text, Scenario& into) {
  const bool of_pods = has_header(text, "num_gpu");
  return read_csv(text, kMarker, [&](const Json& row) {
    if (of_pods) {
      into.pods.push_back(pod_in(row));
    } else {
      into.nodes.push_back(node_in(row, into.nodes.size()));
    }
  });
}

}  // namespace rayberth
