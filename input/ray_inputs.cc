#include "input/ray_inputs.h"

#include <filesystem>

#include "document/read.h"
#include "runtime/files.h"

namespace rayberth {
namespace {

constexpr std::string_view kRenderFirst =
    "pipe `helm template` into rayberth, as in `helm template NAME CHART -f values.yaml | rayberth check -f "
    "-`";

// Other tools write {{ }} too, but have none of Helm's words in it.
bool has_helm_action(std::string_view text) {
  for (size_t at = text.find("{{"); at != std::string_view::npos; at = text.find("{{", at + 2)) {
    const std::string_view near = text.substr(at, 80);
    const std::string_view action = near.substr(0, near.find("}}"));
    for (const char* word : {".Values", ".Release", ".Chart", "include ", "define ", "toYaml", "template \"",
                             "{{ end", "{{- "}) {
      if (action.contains(word)) return true;
    }
  }
  return false;
}

// Values have neither kind nor apiVersion. Chart.yaml has an apiVersion, beside its own version.
bool may_be_values(std::string_view content) {
  const auto documents = parse_documents(content);
  return documents && !documents->empty() && std::ranges::all_of(*documents, [](const Json& document) {
           return document.is_object() && document["kind"].is_null() &&
                  (document["apiVersion"].is_null() || !document["version"].is_null());
         });
}

// Such an object would pass for one of a kind that we do not know.
void reject_mistyped_kind(const Json& object) {
  const Strings kinds = {"RayCluster", "RayJob", "RayService", "RayCronJob", "Pod"};
  const std::string& kind = object["kind"].str();
  const std::string version = to_json(object["apiVersion"]);
  if (kind.empty() || has(kinds, kind)) return;
  const std::string meant = nearest(kind, kinds);
  const bool is_slip = version.starts_with("\"ray.io/")
                           ? edit_distance(lower(kind.substr(0, 64)), lower(meant)) <= 2 ||
                                 !std::ranges::all_of(kind, is_alphanumeric)
                           : !version.contains('/') && lower(kind) == lower(meant);
  if (is_slip)
    object["kind"].reject(fmt::format("there is no kind {}; did you mean {}?", quote(kind), meant));
}

// Its chart is elsewhere, and it holds only values.
bool is_helm_release(const Manifests::Object& object) {
  return object.kind == "HelmRelease" || object.kind == "HelmChart" ||
         ((object.kind == "Application" || object.kind == "ApplicationSet" ||
           object.kind == "Kustomization") &&
          to_json(*object.json).contains("\"helm"));
}

std::unexpected<Error> is_a_template(const std::string& path) {
  return fail("{}: this is a Helm chart's template, and not a manifest; {}", file_label(path), kRenderFirst);
}

Result<> add_rendered(Manifests& manifests, const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::exists(std::filesystem::path(path) / "Chart.yaml", ignored) || path.ends_with(".tgz"))
    return fail("{}: this is a Helm chart, and not a manifest; {}", path, kRenderFirst);
  const auto content = read_file(path);
  if (!content) return failure(content);
  const bool is_templated = has_helm_action(to_plain_text(*content).value_or(""));
  const size_t before = manifests.objects().size();
  if (const auto added = manifests.add_file(path, *content); !added) {
    if (is_templated) return is_a_template(path);
    if (!may_be_values(*content)) return added;
    return fail("{}. If these are a Helm chart's values, {}", added.error().message, kRenderFirst);
  }
  // A template can be valid YAML, if its actions are in quotes. Rendered objects of other kinds can hold
  // actions.
  for (size_t i = before; i < manifests.objects().size(); ++i) {
    const Manifests::Object& object = manifests.objects()[i];
    if (is_templated && object.kind.starts_with("Ray") && has_helm_action(to_json(*object.json)))
      return is_a_template(path);
    if (auto spelt = object.read(reject_mistyped_kind); !spelt) return spelt;
  }
  return {};
}

}  // namespace

Result<Manifests> load_rendered(const Strings& paths) {
  Manifests manifests;
  for (const std::string& path : paths) {
    if (const auto added = add_rendered(manifests, path); !added) return failure(added);
  }
  return manifests;
}

Result<> RayInputs::load(const Strings& paths) {
  auto manifests = load_rendered(paths);
  if (!manifests) return failure(manifests);
  manifests_ = std::move(*manifests);
  for (const Manifests::Object& object : manifests_.objects()) {
    const auto specs = object.read([&](const Json& json) {
      neighbours_.add(object.kind, json);
      return finder_.find(object.kind, json);
    });
    if (!specs) return failure(specs);
    for (const WrappedSpec& spec : *specs) clusters_.push_back({spec, object.file});
    for (const Error& error : finder_.take_unread()) {
      fmt::print(stderr, "{}:{}: warning: a manifest that is held as text cannot be read: {}\n", object.file,
                 error.line, error.message);
    }
  }
  for (const std::string& path : paths) {
    const std::string file = file_label(path);
    if (std::ranges::count(clusters_, file, &Cluster::file) > 0) continue;
    const auto in_file = [&](auto is_so) {
      return std::ranges::any_of(manifests_.objects(), [&](const Manifests::Object& object) {
        return object.file == file && is_so(object);
      });
    };
    const auto none =
        fail("{}: found no Ray object: no RayCluster, RayJob or RayService, and nothing that wraps one{}",
             file, in_file(is_helm_release) ? fmt::format(". For a Helm release, {}", kRenderFirst) : "");
    if (clusters_.empty()) return none;
    if (!in_file([](const Manifests::Object& object) { return Neighbours::wants(object.kind); }))
      fmt::print(stderr, "{}\n", none.error().message);
  }
  return {};
}

}  // namespace rayberth
