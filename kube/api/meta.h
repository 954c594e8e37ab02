#pragma once

#include <array>

#include "document/json.h"

// The decode_ functions of this folder throw BadValue: call them through decode().
namespace rayberth {

struct Owner {
  std::string kind;
  std::string name;
  std::string uid;
  std::string api_version;
};

struct PodRef {
  std::string namespace_name;
  std::string name;
  std::string uid;
};

// An object of any kind.
struct ObjectRef {
  std::string api_version;
  std::string kind;
  std::string namespace_name;
  std::string name;
  std::string uid;

  bool operator==(const ObjectRef&) const = default;
};

struct ObjectMeta {
  std::string name;
  std::string namespace_name;
  std::string uid;
  std::string resource_version;
  StringMap labels;
  StringMap annotations;
  Owner controller;
  bool deleting = false;

  // `namespace/name`.
  std::string key() const;
};

// The API server's limit on all of an object's annotations.
inline constexpr size_t kAnnotationBytes = size_t{256} << 10;

ObjectMeta decode_meta(const Json& object);

// Anyone can write any UID into an owner reference, but an owner counts only in the object's own namespace.
// So owners are known by both. An object from a file may have no namespace, which is then `default`.
std::string scoped_uid(const std::string& namespace_name, const std::string& uid);
std::string scoped_uid_of(const Json& object);

// Bulky fields that nothing reads from a watch, a dump or an admission request, for JsonOptions::skipped.
inline constexpr std::array<std::string_view, 7> kUnreadFields = {
    "managedFields", "volumes", "volumeMounts", "livenessProbe", "startupProbe", "readinessProbe", "images"};

// Kubernetes' label syntax, which is Ray's too. Text that passes means nothing to a shell.
bool is_label_key(std::string_view key);
bool is_label_value(std::string_view value);

// Whether `name` can name a pod, node or namespace, and so stand in a URL as it is.
bool is_object_name(std::string_view name);

}  // namespace rayberth
