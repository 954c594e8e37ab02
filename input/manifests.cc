#include "input/manifests.h"

#include "document/read.h"
#include "kube/api/meta.h"
#include "kube/api/resources.h"
#include "runtime/files.h"

namespace rayberth {
namespace {

// Such as `Pod "ml/trainer"`. It stands in for the line, which a dump in JSON does not have.
std::string title_of(const Manifests::Object& object) {
  const auto name = decode(*object.json, [](const Json& json) {
    const Json& metadata = json["metadata"];
    const std::string& space = metadata["namespace"].str();
    return space.empty() ? metadata["name"].str() : space + "/" + metadata["name"].str();
  });
  return fmt::format("{} {}", object.kind, quote(name.value_or("")));
}

}  // namespace

Result<> visit_objects(const std::string& path, std::string_view text, const ObjectVisitor& visit) {
  const auto take = [&](const Json& item) {
    const std::string& kind = item.require("kind").str();
    if (kind.ends_with("List")) return false;
    visit(kind, item);
    return true;
  };
  // What is left is single objects, the items of a list that implies their kind, and those with a mistake.
  Manifests rest;
  auto documents = parse_dump(text, {.max_values = SIZE_MAX, .skipped = kUnreadFields},
                              [&](const Json& item) { return decode(item, take).value_or(false); });
  if (auto added = rest.add_documents(path, std::move(documents)); !added) return added;
  for (const Manifests::Object& object : rest.objects()) {
    const Result<> taken = decode(*object.json, [&](const Json& json) { visit(object.kind, json); });
    if (taken) continue;
    if (taken.error().line > 0) return failure_in(object.file, taken.error());
    return fail("{}: {}: {}", object.file, title_of(object), taken.error().message);
  }
  return {};
}

void check_kind_in_dump(const std::string& kind, const Json& object) {
  static const Strings known = [] {
    Strings kinds = {"List", "ConfigMap", "Event", "RayService"};
    for (const Resource& resource : kResources) kinds.emplace_back(resource.kind);
    return kinds;
  }();
  if (has(known, kind)) return;
  const std::string meant = nearest(kind, known);
  if (lower(kind) == lower(meant) || !std::ranges::all_of(kind, is_alphanumeric))
    object["kind"].reject(fmt::format("there is no kind {}; did you mean {}?", quote(kind), meant));
}

std::string file_label(const std::string& path) {
  return path == "-" ? "standard input" : path;
}

Result<> Manifests::add(const std::string& file, Json& json, const std::string& implied_kind) {
  const auto kind = decode(json, [&](const Json& object) -> std::string {
    if (object.is_array()) return "List";
    if (!object.is_object()) object.reject("expected a Kubernetes object, with apiVersion and kind");
    const std::string named =
        implied_kind.empty() || !object["kind"].is_null() ? object.require("kind").str() : implied_kind;
    if (named.ends_with("List")) object["items"].items();
    return named;
  });
  if (!kind) return failure_in(file, kind.error());
  if (!kind->ends_with("List") || (json.is_object() && json["items"].is_null())) {
    objects_.push_back({file, *kind, &json});
    return {};
  }
  // The items of a PodList, as the API server sends it, have no kind of their own.
  const std::string item_kind = kind->substr(0, kind->size() - std::string_view("List").size());
  for (Json& item : (json.is_array() ? json : json.edit("items")).edit_items()) {
    if (auto added = add(file, item, item_kind); !added) return added;
  }
  return {};
}

Result<> Manifests::add_file(const std::string& path, std::string_view content) {
  return add_documents(path, parse_documents(content));
}

Result<> Manifests::add_documents(const std::string& path, Result<std::vector<Json>> documents) {
  if (!documents) return failure_in(file_label(path), documents.error());
  if (documents->empty()) return fail("{}: the file is empty", file_label(path));
  for (Json& document : files_.emplace_back(std::move(*documents))) {
    if (auto added = add(file_label(path), document, ""); !added) return added;
  }
  return {};
}

Result<Manifests> Manifests::load(const Strings& paths) {
  Manifests manifests;
  for (const std::string& path : paths) {
    const auto content = read_file(path);
    if (!content) return failure(content);
    if (const auto added = manifests.add_file(path, *content); !added) return failure(added);
  }
  return manifests;
}

std::vector<const Json*> Manifests::documents() const {
  std::vector<const Json*> all;
  for (const std::vector<Json>& file : files_) {
    for (const Json& document : file) all.push_back(&document);
  }
  return all;
}

}  // namespace rayberth
