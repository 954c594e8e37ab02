#include "cli/commands.h"
#include "input/config.h"
#include "input/ray_inputs.h"
#include "webhook/offline.h"

namespace rayberth {
namespace {

Result<Node> load_node(const std::string& path) {
  const auto manifests = Manifests::load({path});
  if (!manifests) return failure(manifests);
  const auto nodes = std::ranges::count(manifests->objects(), "Node", &Manifests::Object::kind);
  if (nodes == 0 && manifests->objects().size() == 1)
    return fail("{}: --node takes a file with one Node, and this has the kind {}", file_label(path),
                quote(manifests->objects().front().kind));
  if (nodes != 1)
    return fail("{}: --node takes a file with one Node, and this has {}", file_label(path), nodes);
  return std::ranges::find(manifests->objects(), "Node", &Manifests::Object::kind)->read(decode_node);
}

void print(const std::vector<const Json*>& documents, const std::string& format) {
  if (format == "yaml") {
    for (const Json* document : documents)
      fmt::print("{}{}", document == documents.front() ? "" : "---\n", to_yaml(*document));
  } else if (documents.size() == 1) {
    fmt::print("{}", to_pretty_json(*documents.front()));
  } else {
    Json list = Json::Object{{"apiVersion", "v1"}, {"kind", "List"}};
    for (const Json* document : documents) list.edit("items").edit_items().push_back(*document);
    fmt::print("{}", to_pretty_json(list));
  }
}

}  // namespace

Result<int> run_mutate(const MutateOptions& options) {
  const auto config = load_config(options.config);
  if (!config) return failure(config);
  const auto manifests = load_rendered(options.files);
  if (!manifests) return failure(manifests);
  const auto node = options.node.empty() ? Node() : load_node(options.node);
  if (!node) return failure(node);

  bool found = false;
  for (const Manifests::Object& object : manifests->objects()) {
    const auto mutated =
        object.kind == "Pod"
            ? mutate_pod_object(object, *manifests, options.node.empty() ? nullptr : &*node, *config)
            : (is_ray_kind(object.kind) ? mutate_ray_object : review_templates)(object, *config);
    if (!mutated) return failure(mutated);
    found = found || *mutated;
  }
  if (!found)
    fmt::print(stderr,
               "rayberth: found no Ray object to label, and no other pod to place; the input is unchanged\n");
  print(manifests->documents(), options.output);
  return 0;
}

}  // namespace rayberth
