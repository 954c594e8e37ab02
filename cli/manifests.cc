#include "cli/manifests.h"

#include "document/read.h"
#include "kube/api/meta.h"
#include "runtime/files.h"
#include "status/resources.h"

namespace rayberth {
namespace {

// Says whether the content was one such List, with nothing wrong in it. This reader knows no lines.
bool visit_list(std::string_view content, const ObjectVisitor& visit) {
  bool is_plain = true;
  const auto take = [&](const Json& item) {
    const std::string& kind = item.require("kind").str();
    is_plain = !kind.ends_with("List");
    visit(kind, item);
  };
  const auto list =
      parse_json_list(content, {.max_values = SIZE_MAX, .skipped = kUnreadFields}, [&](const Json& item) {
        if (is_plain && !decode(item, take)) is_plain = false;
      });
  return is_plain && list && list->is_object() && (*list)["kind"] == Json("List");
}

}  // namespace

Result<> visit_objects(const std::string& path, std::string_view content, const ObjectVisitor& visit) {
  if (visit_list(content, visit)) return {};
  Manifests manifests;
  if (auto added = manifests.add_file(path, content); !added) return added;
  for (const Manifests::Object& object : manifests.objects()) {
    if (auto taken = object.read([&](const Json& json) { visit(object.kind, json); }); !taken) return taken;
  }
  return {};
}

void check_kind_in_dump(const std::string& kind, const Json& object) {
  static const Strings known = [] {
    Strings kinds = {"List", "ConfigMap", "RayService"};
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
  auto documents = parse_documents(content);
  if (!documents) return failure_in(file_label(path), documents.error());
  if (documents->empty()) return fail("{}: the file is empty, and so holds no Ray object", file_label(path));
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
