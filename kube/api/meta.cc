#include "kube/api/meta.h"

namespace rayberth {

std::string ObjectMeta::key() const {
  return namespace_name + '/' + name;
}

ObjectMeta decode_meta(const Json& object) {
  const Json& metadata = object["metadata"];
  // Kubernetes refuses these too, but only after admission.
  for (const auto& [key, value] : metadata["annotations"].members()) {
    if (value.str().size() > kAnnotationBytes) value.reject("the annotation is longer than 256 KiB");
  }
  ObjectMeta meta{
      .name = metadata["name"].str(),
      .namespace_name = metadata["namespace"].str(),
      .uid = metadata["uid"].str(),
      .resource_version = metadata["resourceVersion"].str(),
      .labels = metadata["labels"].string_map(),
      .annotations = metadata["annotations"].string_map(),
      .deleting = !metadata["deletionTimestamp"].is_null(),
  };
  for (const Json& owner : metadata["ownerReferences"].items()) {
    if (owner["controller"].boolean())
      meta.controller = {owner["kind"].str(), owner["name"].str(), owner["uid"].str(),
                         owner["apiVersion"].str()};
  }
  return meta;
}

std::string scoped_uid(const std::string& namespace_name, const std::string& uid) {
  return fmt::format("{}:{}", namespace_name.empty() ? "default" : namespace_name, uid);
}

std::string scoped_uid_of(const Json& object) {
  return scoped_uid(object["metadata"]["namespace"].str(), object["metadata"]["uid"].str());
}

bool is_label_value(std::string_view value) {
  if (value.empty()) return true;
  return value.size() <= 63 && is_alphanumeric(value.front()) && is_alphanumeric(value.back()) &&
         std::ranges::all_of(value,
                             [](char c) { return is_alphanumeric(c) || c == '-' || c == '_' || c == '.'; });
}

bool is_object_name(std::string_view name) {
  const auto is_edge = [](char c) { return is_digit(c) || (c >= 'a' && c <= 'z'); };
  if (name.empty() || name.size() > 253) return false;
  for (size_t i = 0; i < name.size(); ++i) {
    if (is_edge(name[i])) continue;
    if (i == 0 || i + 1 == name.size()) return false;
    if (name[i] != '-' && (name[i] != '.' || !is_edge(name[i - 1]) || !is_edge(name[i + 1]))) return false;
  }
  return true;
}

bool is_label_key(std::string_view key) {
  if (const size_t slash = key.find('/'); slash != std::string_view::npos) {
    if (!is_object_name(key.substr(0, slash))) return false;
    key.remove_prefix(slash + 1);
  }
  return !key.empty() && is_label_value(key);
}

}  // namespace rayberth
