// Rules about the command that starts Ray.

#include "advisor/group_labels.h"
#include "advisor/rule.h"
#include "labels/annotations.h"
#include "labels/ray_start.h"

namespace rayberth {
namespace {

constexpr auto kSidecarWords = std::to_array<std::string_view>(
    {"alloy",  "autoscaler", "busybox",     "collector", "datadog", "envoy",   "exporter", "filebeat",
     "fluent", "fluentbit",  "fluentd",     "gcsfuse",   "istio",   "jupyter", "linkerd",  "log",
     "logger", "logging",    "logs",        "metrics",   "monitor", "nginx",   "notebook", "oauth",
     "oauth2", "otel",       "promtail",    "proxy",     "proxyv2", "redis",   "sidecar",  "submitter",
     "sync",   "tailscale",  "tensorboard", "vault",     "vector"});

// Above 0 for a container that looks like Ray's, and below for one that looks like a sidecar.
int likeness_to_ray(const Container& container, const Json& json) {
  // The registry's own name says nothing.
  const std::string repository = container.image.substr(container.image.rfind('/') + 1);
  int likeness = find_own_start(container) ? 6 : 0;
  const Strings name = words_of(container.name);
  const Strings image = words_of(repository.substr(0, repository.find_first_of(":@")));
  if (has(name, "ray")) likeness += 2;
  if (has(name, "head") || has(name, "worker")) likeness += 1;
  if (has(image, "ray")) likeness += 2;
  for (const Strings* words : {&name, &image}) {
    if (std::ranges::find_first_of(*words, kSidecarWords) != words->end()) likeness -= 3;
  }
  const auto is_gpu = [](const Json::Member& limit) { return is_gpu_name(limit.key); };
  if (std::ranges::any_of(json["resources"]["limits"].members(), is_gpu)) likeness += 1;
  // KubeRay supplies Ray's command, so most other commands are a sidecar's.
  if (likeness < 3 && !container.command.empty()) likeness -= 1;
  return likeness;
}

// The options that the group's spec asks for, with values as they should reach `ray start`.
StringMap options_in_spec(const Inspection& inspection) {
  constexpr size_t kMostOptions = 64;
  const RayGroup& group = inspection.group;
  StringMap options;
  for (const auto& [key, value] : group.start_params) {
    const bool is_resource =
        key == "resources" || (key != "object-store-memory" &&
                               std::ranges::count(kResourceOptions, key, &ResourceOption::option) > 0);
    const bool is_default = (key == "port" && value == "6379") || lower(value) == "false";
    // Quotes and variables mean something else in another script.
    if (is_resource || is_default || key == "block" || key == "labels" || value.empty() ||
        options.size() == kMostOptions || value.find_first_of("$'\"") != std::string::npos)
      continue;
    options.emplace(key, value);
  }
  return options;
}

// How the group's own command and its spec disagree, and how to end that.
struct Disagreement {
  Strings points;
  Fix fix;
};

void compare_options(const Inspection& inspection, const OwnStart& own, Disagreement& found) {
  for (const auto& [key, value] : options_in_spec(inspection)) {
    const auto given = own.options.find(key);
    const bool agrees = given == own.options.end()
                            ? own.extends || own.has_hidden_options
                            : given->second.expands || lower(given->second.value) == lower(value);
    if (agrees) continue;
    found.points.push_back("--" + key);
    found.fix.edits.push_back(Edit::set_option(inspection.group, key, value));
  }
}

void compare_resources(const Inspection& inspection, const OwnStart& own, Disagreement& found) {
  const Offer& offer = inspection.offer;
  const auto is_judged = [&](const std::string& name) {
    const auto given = own.options.find(option_for(name));
    return given == own.options.end() ? !own.extends && !own.has_hidden_options : !given->second.expands;
  };
  RayResources amounts;
  for (const auto& [name, amount] : offer.declared) {
    const bool agrees = !has(offer.detected, name) && amount_in(offer.advertised, name) == amount;
    if (!agrees && is_judged(name)) amounts[name] = amount;
  }
  // The autoscaler reads the spec alone, and grows the group by what it finds there.
  for (const auto& [name, amount] : inspection.manifest.autoscaling ? offer.advertised : RayResources()) {
    const bool is_given = own.options.contains(option_for(name)) && is_judged(name);
    if (is_given && !inspection.group.is_head && !offer.declared.contains(name) && name != "memory" &&
        amount_in(offer.expected, name) != amount)
      amounts[name] = amount;
  }
  if (amounts.empty()) return;
  for (const auto& entry : amounts) found.points.push_back(entry.first);
  found.fix.extend(inspection.declare(amounts));
}

void compare_labels(const Inspection& inspection, const OwnStart& own, Disagreement& found) {
  const RayGroup& group = inspection.group;
  const auto given = own.options.find("labels");
  if (given == own.options.end() ? own.extends || own.has_hidden_options : given->second.expands) return;
  StringMap labels = inspect_start(group.pod.containers[0]).labels;
  const StringMap ours = recorded_labels(group);
  bool differs = false;
  for (const auto& [key, value] : group.labels) {
    // Ours reach Ray through its variables too.
    if (!ours.contains(key)) differs |= std::exchange(labels[key], value) != value;
  }
  if (!differs) return;
  found.points.emplace_back("labels");
  found.fix.edits.push_back(Edit::set_option(group, "labels", format_pairs(labels)));
}

Fix mend(const RayGroup& group, const StartFault& fault) {
  const Path parameters = group.path / "rayStartParams";
  if (!fault.meant_key.empty()) {
    return fix_by(group.start_params.contains(fault.meant_key)
                      ? Edit::remove(parameters / fault.key)
                      : Edit::rename(parameters / fault.key, fault.meant_key));
  }
  Fix fix;
  if (fault.place == StartFault::Place::kResourcesField) {
    const Path at = group.path / "resources" / fault.key;
    const std::string whole = std::to_string(
        std::min<int64_t>(whole_units(amount_of(group.resources, fault.key)), 100'000'000'000'000));
    if (option_for(fault.key) == "resources") return fix_by(Edit::set(at, whole));
    fix.edits.push_back(Edit::remove(at));
    fix.edits.push_back(Edit::set(parameters / option_for(fault.key), whole));
    return fix;
  }
  const StringMap options = mended_options(fault);
  if (options.size() == 1 && options.begin()->second.empty())
    fix.remark = "or write the value that was meant";
  for (const auto& [option, value] : options) {
    if (fault.place == StartFault::Place::kCommand) {
      fix.edits.push_back(Edit::set_option(group, option, value));
    } else {
      fix.edits.push_back(value.empty() ? Edit::remove(parameters / option)
                                        : Edit::set(parameters / option, shell_quoted(value)));
    }
  }
  return fix;
}

}  // namespace

size_t apparent_ray_container(const RayGroup& group) {
  const std::vector<Container>& containers = group.pod.containers;
  if (containers.size() == 1) return 0;
  const Json& json = (*group.json)["template"]["spec"]["containers"];
  std::vector<int> likeness;
  for (size_t i = 0; i < containers.size(); ++i)
    likeness.push_back(likeness_to_ray(containers[i], json.at(i)));
  const auto best = std::ranges::max_element(likeness);
  const bool is_clear = likeness[0] <= 1 && *best >= 0 && *best >= likeness[0] + 2;
  return is_clear ? best - likeness.begin() : 0;
}

void check_sidecar_first(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  const size_t index = apparent_ray_container(group);
  if (index == 0) return;
  inspection.report(group.container(),
                    fmt::format("the first container is {}, but Ray's seems to be {}",
                                quote(group.pod.containers[0].name), quote(group.pod.containers[index].name)),
                    "KubeRay runs `ray start` in the first container, and takes the node's resources from it",
                    fix_by(Edit::move_first(group.path / "template" / "spec" / "containers" / index)));
}

void check_own_ray_start(const Inspection& inspection) {
  const std::optional<OwnStart>& own = inspection.offer.own_start;
  if (!own) return;
  Disagreement found;
  compare_resources(inspection, *own, found);
  compare_options(inspection, *own, found);
  compare_labels(inspection, *own, found);
  if (found.points.empty()) return;
  const Json& container = inspection.group.container();
  inspection.report(
      container[container["args"].is_null() ? "command" : "args"],
      fmt::format("the container's own `ray start` and the group's spec disagree on {}",
                  join(found.points, ", ")),
      fmt::format("The command is what runs, and not rayStartParams{}",
                  inspection.manifest.autoscaling ? ", while Ray's autoscaler believes the spec" : ""),
      std::move(found.fix));
}

void check_start_values(const Inspection& inspection) {
  for (const StartFault& fault : inspection.offer.faults) {
    constexpr auto kPlaces = std::to_array({"rayStartParams", "resources", "the container's `ray start`"});
    Strings effects;
    if (fault.stops_ray) effects.emplace_back("the group's nodes fail to start");
    if (fault.stops_autoscaler) effects.emplace_back("the autoscaler crashes, so no group scales");
    inspection.report(
        *fault.at,
        fmt::format("{} in {} is {}: {}", quote(fault.key), kPlaces.at(static_cast<size_t>(fault.place)),
                    quote(fault.value), fault.problem),
        'T' + join(effects, ", and ").substr(1), mend(inspection.group, fault));
  }
}

void check_resources_quoting(const Inspection& inspection) {
  const RayGroup& group = inspection.group;
  const std::optional<OwnStart>& own = inspection.offer.own_start;
  if (!own || own->bare_reference.empty()) return;
  auto needs_shell = std::ranges::find_if(group.start_params, [](const auto& parameter) {
    const std::string& value = parameter.second;
    return value.starts_with('"') || value.starts_with('\'') ||
           (value.contains('$') && !value.contains("$("));
  });
  // KubeRay writes `resources` itself, in quotes, for a group's custom resources and for these two devices.
  const bool has_custom = amount_of(group.limits, "google.com/tpu") > 0 ||
                          amount_of(group.limits, "aws.amazon.com/neuroncore") > 0 ||
                          std::ranges::any_of(group.resources, [](const auto& entry) {
                            return option_for(resource_meant_by(entry.first)) == "resources";
                          });
  if (!has_custom && needs_shell == group.start_params.end()) return;
  const std::string option = has_custom ? "resources" : needs_shell->first;
  const Container& container = group.pod.containers[0];
  const auto holds_it = [](const std::string& text) { return text.contains(kGeneratedCommandVariable); };
  const bool in_args = std::ranges::any_of(container.args, holds_it);
  const Strings& list = in_args ? container.args : container.command;
  const auto index =
      static_cast<size_t>(list.rend() - std::find_if(list.rbegin(), list.rend(), holds_it) - 1);
  const bool after_exec = list.at(index).contains("exec " + own->bare_reference);
  inspection.report(
      (*group.json)["rayStartParams"][option],
      fmt::format("--{} needs a shell, but is passed to an overwritten command", option),
      "Its quotes and variables are not read inside $KUBERAY_GEN_RAY_START_CMD, and `ray start` exits",
      fix_by(Edit::replace_text(
          group.container_path() / (in_args ? "args" : "command") / index,
          (after_exec ? "exec " : "") + own->bare_reference,
          fmt::format(R"(eval "{}${}")", after_exec ? "exec " : "", kGeneratedCommandVariable))));
}

}  // namespace rayberth
