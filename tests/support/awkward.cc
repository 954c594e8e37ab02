#include "tests/support/awkward.h"

#include "tests/support/gpu_objects.h"

namespace rayberth {
namespace {

constexpr size_t kSize = size_t{1500} << 10;

std::string repeated(std::string_view text, size_t bytes = kSize) {
  std::string result;
  while (result.size() < bytes) result += text;
  return result;
}

// Copies of a piece of JSON, with a serial number for each #.
std::string series(std::string_view piece, size_t bytes) {
  const Strings parts = split(piece, '#');
  std::string text = join(parts, "0");
  for (int i = 1; text.size() < bytes; ++i) text.append(",").append(join(parts, std::to_string(i)));
  return text;
}
Json list_of(std::string_view item, size_t bytes = kSize) {
  return yaml('[' + series(item, bytes) + ']');
}
Json map_of(std::string_view member, size_t bytes = kSize) {
  return yaml('{' + series(member, bytes) + '}');
}

Json changed(Json object, const std::vector<std::pair<std::string, Json>>& changes) {
  for (const auto& [path, value] : changes) {
    Json* at = &object;
    for (const std::string& step : split(path, ' '))
      at = step == "0" ? at->edit_items().data() : &at->edit(step);
    *at = value;
  }
  return object;
}
Json pod(const std::vector<std::pair<std::string, Json>>& changes) {
  return changed(gpu_pod("w", 1, "zone=z-1"), changes);
}
Json cluster(const std::string& path, const Json& value) {
  return changed(ray_cluster("c", "template: {spec: {containers: [{name: ray}]}}"),
                 {{"spec workerGroupSpecs 0 " + path, value}});
}

constexpr const char* kTerms =
    "spec affinity nodeAffinity requiredDuringSchedulingIgnoredDuringExecution nodeSelectorTerms";
constexpr std::string_view kTerm = R"({"matchExpressions":[{"key":"k#","operator":"Exists"}]})";
constexpr const char* kGlobs = "metadata annotations rayberth.io/copy-pod-labels";

// Long keys that nearly match everywhere.
Json globbing_pod(size_t label_bytes) {
  const std::string key = repeated("a", 240) + "#/" + repeated("a", 63);
  Strings globs;
  for (char last = 'b'; last < 'h'; ++last) globs.push_back('*' + repeated("?", 150) + last);
  return pod({{"metadata labels", map_of(fmt::format(R"("{}":"")", key), label_bytes)},
              {"metadata labels ray.io/node-type", "worker"},
              {kGlobs, join(globs, ",")}});
}

Json scripted_pod(const std::string& generated, const Json& arguments) {
  return pod({{"spec containers 0 env 0 value", generated}, {"spec containers 0 args", arguments}});
}

}  // namespace

Json bulky_pod() {
  return pod({{"spec containers 0 env", list_of(R"({"name":"VARIABLE_#","value":"some value"})")}});
}

std::string route_for(const Json& object) {
  return object["kind"].str() == "Pod" ? "/mutate/pods" : "/mutate/rayclusters";
}

std::vector<Awkward> awkward_objects() {
  const std::string patched = "JSONPatch";
  return {
      {"many containers and statuses",
       [] {
         return pod({{"spec containers", list_of(R"({"name":"c#"})", kSize / 2)},
                     {"status containerStatuses", list_of(R"({"name":"d#"})", kSize / 2)}});
       },
       patched},
      {"many sidecars with a resource each",
       [] {
         return pod({{"spec initContainers",
                      list_of(R"({"restartPolicy":"Always","resources":{"requests":{"a/#":"1"}}},{})")}});
       },
       patched},
      {"many resources", [] { return pod({{"spec overhead", map_of(R"("example.com/#":"1")")}}); }, patched},
      {"many affinity terms", [] { return pod({{kTerms, list_of(kTerm)}}); }, "too many terms"},
      {"a long selector under many terms",
       [] {
         return pod({{kTerms, list_of(kTerm, kSize / 2)}, {"spec nodeSelector k", repeated("v", kSize / 2)}});
       },
       "too many terms"},
      {"many labels and pod affinity terms",
       [] {
         return pod({{"metadata labels", map_of(R"("k#":"")", kSize / 2)},
                     {"metadata labels ray.io/node-type", "worker"},
                     {"spec affinity podAntiAffinity requiredDuringSchedulingIgnoredDuringExecution",
                      list_of(R"({"labelSelector":{"matchLabels":{"j#":""}}})", kSize / 2)}});
       },
       patched},
      {"slow globs over the most labels allowed", [] { return globbing_pod(size_t{76} << 10); }, patched},
      {"slow globs over many labels", [] { return globbing_pod(kSize); }, "more than 256 labels"},
      {"an annotation of commas", [] { return pod({{kGlobs, repeated(",")}}); }, "longer than 256 KiB"},
      {"scripts of tiny commands",
       [] { return scripted_pod(repeated("a;", kSize / 6), Strings(5, repeated("ray start;", kSize / 6))); },
       patched},
      {"a command that nearly stands everywhere in its script",
       [] {
         const std::string options = repeated("ray start --a='", 120'000);
         return scripted_pod(options + "b'", Strings{options + options});
       },
       patched},
      {"many bad group labels", [] { return cluster("labels", map_of(R"("-#":"-")")); }, "label-key"},
      {"start parameters of commas", [] { return cluster("rayStartParams labels", repeated(",")); },
       "start-params-labels"},
      {"many MIG limits",
       [] {
         return changed(
             cluster("template spec containers 0 resources limits", map_of(R"("nvidia.com/mig-#":"1")")),
             {{"spec enableInTreeAutoscaling", true}});
       },
       "mig-not-counted"},
  };
}

}  // namespace rayberth
