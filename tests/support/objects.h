#pragma once

#include <iosfwd>

#include "document/editor.h"
#include "input/config.h"
#include "labels/stamp.h"

namespace rayberth {

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

template <class T>
std::string error_of(const Result<T>& result) {
  return result ? "no error" : result.error().message;
}

Json yaml(std::string_view text);
Json load(const std::string& path);
// Maps merge, null removes, and anything else replaces.
Json merged(Json base, const Json& patch);
// The objects, as `kubectl get` wraps them.
Json list_of(const Json::Array& items);
Config config_of(std::string_view text);

// How GoogleTest shows these.
void PrintTo(const Json& value, std::ostream* out);
void PrintTo(const Notice& notice, std::ostream* out);

// A file of tests/data/pod-shapes, by its number.
Json pod_shape(int number);

// A worker as KubeRay creates it, with `extra` merged in.
Json ray_worker(const std::string& name, std::string_view extra = "{}",
                const std::string& start_options = "");
StringMap labels_of(const Node& node);
Json node_object(const std::string& name, const StringMap& labels,
                 std::string_view allocatable = "{cpu: 64, memory: 256Gi}");

// The pod after CREATE, and after binding to `node`.
struct Admitted {
  Json pod;
  Json patch;
  std::vector<Notice> notices;
};
Admitted admit(Json pod, const Config& config = {}, const Json& ray_cluster = {});
Admitted admit_and_bind(Json pod, const StringMap& node_labels, const Config& config = {});

// A container's variables, as the kubelet would resolve them.
StringMap variables_of(const Json& pod, size_t container = 0);
StringMap override_labels_of(const Json& pod, size_t container = 0);
const std::string& script_of(const Json& pod, size_t container = 0);
const std::string& status_of(const Json& pod, const std::string& key);

}  // namespace rayberth
