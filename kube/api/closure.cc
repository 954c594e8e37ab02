#include "kube/api/closure.h"

namespace rayberth {
namespace {

// A merge patch replaces a whole list, and would undo a change that someone else has made to it meanwhile.
Json replacing(const Json& object, const char* list, Json::Array items) {
  Json patch;
  if (items == object["spec"][list].items()) return patch;
  patch.edit("metadata").edit("resourceVersion") = object["metadata"]["resourceVersion"];
  patch.edit("spec").edit(list) = std::move(items);
  return patch;
}

}  // namespace

Json closure_patch(const Json& node, std::optional<std::chrono::system_clock::time_point> until) {
  Json::Array taints = node["spec"]["taints"].items();
  std::erase_if(taints, [](const Json& taint) { return taint["key"].str() == kClosedTaint; });
  if (until) {
    const std::string expiry = std::to_string(std::chrono::system_clock::to_time_t(*until));
    taints.emplace_back(
        Json::Object{{"key", kClosedTaint}, {"value", expiry}, {"effect", closed_taint().effect}});
  }
  return replacing(node, "taints", std::move(taints));
}

Json toleration_patch(const Json& pod) {
  Json::Array tolerations = pod["spec"]["tolerations"].items();
  if (!tolerates(decode_pod(pod).tolerations, closed_taint())) {
    tolerations.emplace_back(
        Json::Object{{"key", kClosedTaint}, {"operator", "Exists"}, {"effect", closed_taint().effect}});
  }
  return replacing(pod, "tolerations", std::move(tolerations));
}

}  // namespace rayberth
