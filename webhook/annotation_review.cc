#include "webhook/annotation_review.h"

#include <set>

#include "advisor/checks.h"
#include "labels/annotations.h"

namespace rayberth {
namespace {

struct Mistake {
  size_t identity = 0;  // The same wherever the template stands.
  std::string message;
  int line = 0;
};

// Returning false ends the search.
using MistakeSink = std::function<bool(const Mistake&)>;

// Each annotation is judged alone, and then the sound ones together. `place` is empty for the object's own.
bool find_in(const Json& annotations, const std::string& place, const MistakeSink& take) {
  const auto report = [&](std::string_view about, const std::string& message, int line) {
    const size_t identity = std::hash<std::string>()(fmt::format("{} {}", place.empty(), about));
    return take({identity, place + message, line});
  };
  const auto message_of = [](const auto& parsed) { return parsed ? "" : parsed.error().message; };
  StringMap sound;
  for (const auto& [key, value] : annotations.members()) {
    const std::string mistake = place.empty() || key == kGangNameKey
                                    ? mistake_in_cluster_annotation(key, value.str())
                                    : message_of(parse_directives({{key, value.str()}}));
    if (mistake.empty()) {
      sound.emplace(key, value.str());
    } else if (!report(key + '=' + value.str(), mistake, value.line())) {
      return false;
    }
  }
  const std::string together =
      place.empty() ? message_of(parse_cluster_rules(sound, false)) : message_of(parse_directives(sound));
  return together.empty() || report(together, together, annotations.line());
}

// Only the annotations are read, so that a field which rayberth cannot read hides no mistake.
void find_mistakes(const std::string& kind, const Json& object, const MistakeSink& take) {
  const auto in_template = [&](const Json& pod_template, const std::string& place) {
    return find_in(pod_template["metadata"]["annotations"], place + ": ", take);
  };
  const Json& spec = object["spec"];
  const Json& cluster =
      kind == "RayCluster" ? spec : spec[kind == "RayJob" ? "rayClusterSpec" : "rayClusterConfig"];
  bool going = find_in(object["metadata"]["annotations"], "", take) &&
               in_template(cluster["headGroupSpec"]["template"], "group " + quote("headgroup"));
  for (const Json& group : cluster["workerGroupSpecs"].items())
    going = going && in_template(group["template"], "group " + quote(group["groupName"].str()));
  if (going) in_template(spec["submitterPodTemplate"], "submitterPodTemplate");
}

bool is_on_its_way_out(const Json& object, const Json& old) {
  const Strings kept = object["metadata"]["finalizers"].strings();
  const std::set<std::string> lookup(kept.begin(), kept.end());
  return !object["metadata"]["deletionTimestamp"].is_null() ||
         std::ranges::any_of(old["metadata"]["finalizers"].items(),
                             [&](const Json& finalizer) { return !lookup.contains(finalizer.str()); });
}

}  // namespace

std::optional<Error> new_mistake(const std::string& kind, const Json& object, const Json& old) {
  std::map<size_t, int> earlier;
  find_mistakes(kind, old, [&](const Mistake& mistake) {
    ++earlier[mistake.identity];
    return true;
  });
  std::optional<Error> found;
  find_mistakes(kind, object, [&](const Mistake& mistake) {
    if (--earlier[mistake.identity] < 0) found = Error{mistake.message, mistake.line};
    return !found;
  });
  return found;
}

std::string refusal_of_annotations(const AdmissionRequest& request) {
  if (request.operation != "CREATE" && request.operation != "UPDATE") return "";
  return decode(request.object,
                [&](const Json& object) {
                  if (is_on_its_way_out(object, request.old_object)) return std::string();
                  return new_mistake(request.kind, object, request.old_object).value_or(Error()).message;
                })
      .value_or("");
}

}  // namespace rayberth
