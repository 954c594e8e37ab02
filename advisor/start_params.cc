#include "advisor/start_params.h"

#include <cmath>

#include <boost/algorithm/string/erase.hpp>

#include "document/read.h"
#include "labels/shell.h"

namespace rayberth {
namespace {

// Longer values, and later ones, are not judged. Real ones are far within both.
constexpr size_t kLongestValue = size_t{16} << 10;
constexpr size_t kMostValues = 256;

// Ray's limits.
constexpr double kMostOfAResource = 100e12;
constexpr int64_t kSmallestObjectStore = int64_t{75} << 20;

constexpr auto kSwitches = std::to_array<std::string_view>(
    {"disable-usage-stats", "enable-object-reconstruction", "enable-resource-isolation", "no-monitor",
     "no-redirect-output", "ray-debugger-external"});
constexpr auto kTruthWords = std::to_array<std::string_view>(
    {"", "0", "1", "f", "false", "n", "no", "off", "on", "t", "true", "y", "yes"});
// Those that people mistype. Any other name may be an option of another version of Ray.
constexpr auto kCommonOptions = std::to_array<std::string_view>(
    {"num-cpus", "num-gpus", "memory", "resources", "object-store-memory", "dashboard-host", "dashboard-port",
     "include-dashboard", "metrics-export-port", "node-ip-address", "system-config", "temp-dir"});

bool is_amount(std::string_view option) {
  return std::ranges::count(kResourceOptions, option, &ResourceOption::option) > 0;
}
bool takes_integer(std::string_view option) {
  return is_amount(option) || option == "port" || option.ends_with("-port") ||
         option == "system-reserved-memory";
}
bool takes_json(std::string_view option) {
  return option == "resources" || option == "system-config";
}
bool is_boolean(std::string_view text) {
  return lower(text) == "true" || lower(text) == "false";
}

// As Python's int() reads it, less the negative numbers.
bool is_whole_number(std::string_view text) {
  std::string digits(trim(text));
  if (digits.starts_with('+')) digits.erase(0, 1);
  if (digits.starts_with('_') || digits.ends_with('_') || digits.contains("__")) return false;
  std::erase(digits, '_');
  return is_digits(digits);
}

std::string without(std::string_view text, std::string_view characters) {
  std::string rest(text);
  std::erase_if(rest, [&](char c) { return characters.contains(c); });
  return rest;
}

// What the shell makes of `--option=VALUE`. Nothing if that is not one word.
std::optional<ShellWord> through_shell(std::string_view value) {
  const std::string script = '=' + std::string(value.substr(0, value.find_last_not_of(' ') + 1));
  const std::vector<ShellCommand> commands = split_commands(script);
  if (commands.empty() || commands[0][0].end != script.size() || commands[0][0].unclosed) return std::nullopt;
  if (value.starts_with('{') && value.contains(',')) return std::nullopt;  // Brace expansion.
  ShellWord word = commands[0][0];
  word.text.erase(0, 1);
  return word;
}

std::string objection_to_resource(const std::string& name, const Json& amount) {
  if (option_for(name) != "resources") return fmt::format("{} cannot be a custom resource", name);
  if (!amount.is_number() || amount.number() < 0 || amount.number() > kMostOfAResource ||
      std::floor(amount.number()) != amount.number())
    return fmt::format("the amount of {} is not a whole number from 0 to 10^14", quote(name));
  return "";
}

// Why `ray start` refuses an option that reaches it with this value; empty if it does not.
std::string objection_of_ray(std::string_view option, const std::string& value) {
  if (has(kSwitches, option) && !is_boolean(value)) return R"(it is a switch, and takes "true" or "false")";
  if (takes_integer(option) && !is_whole_number(value)) return "it is not a whole number";
  if (option == "object-store-memory" && meant_amount(value).value_or(INT64_MAX) < kSmallestObjectStore)
    return "it counts bytes, and Ray needs at least 75 MiB";
  if (option == "include-dashboard" && !has(kTruthWords, lower(value)))
    return R"(it takes "true" or "false")";
  if (!takes_json(option)) return "";
  const auto map = parse_json(value);
  if (!map || !map->is_object()) return fmt::format("Ray gets {}, which is not a JSON object", quote(value));
  if (option != "resources") return "";
  for (const auto& [name, amount] : map->members()) {
    if (std::string objection = objection_to_resource(name, amount); !objection.empty()) return objection;
  }
  return "";
}

std::string objection_to_parameter(const std::string& option, const std::string& value, bool is_bare) {
  if (lower(value) == "false") return "";  // KubeRay leaves it out.
  if (is_bare && value.starts_with('{') && !value.contains(' ')) return objection_of_ray(option, value);
  if (value.starts_with('`') && value.ends_with('`') && value.size() > 2) return "";  // A command's output.
  const auto word = through_shell(value);
  if (!word) return "the shell does not read it as one word";
  return word->expands ? "" : objection_of_ray(option, word->text);
}

std::string objection_of_autoscaler(std::string_view option, const std::string& value) {
  if (is_amount(option) && option != "object-store-memory")
    return is_whole_number(value) ? "" : "Ray's autoscaler reads it with no shell, and needs a whole number";
  if (option != "resources") return "";
  // It drops the first and the last character, and every backslash.
  const auto map = parse_json(without(value.size() < 2 ? "" : value.substr(1, value.size() - 2), "\\"));
  const bool readable =
      map && map->is_object() && std::ranges::all_of(map->members(), [](const Json::Member& member) {
        return member.value.is_number() && is_digits(member.value.scalar());
      });
  return readable ? "" : "Ray's autoscaler needs JSON with integer amounts, in one pair of quotes";
}

std::string meant_option(const std::string& key) {
  const std::string plain = without(lower(key), "-_ ");
  for (const std::string_view option : kCommonOptions) {
    const std::string letters = without(option, "-");
    if (key != option && (plain == letters || plain + 's' == letters)) return std::string(option);
  }
  return "";
}

void judge_parameters(const RayGroup& group, const std::optional<OwnStart>& own, bool autoscaling,
                      std::vector<StartFault>& faults) {
  for (const auto& [key, value] : (*group.json)["rayStartParams"].members()) {
    if (value.is_null() || key == "labels" || value.str().size() > kLongestValue ||
        faults.size() >= kMostValues)
      continue;
    StartFault fault{.key = key, .value = value.str(), .at = &value};
    if (!own || own->extends) {
      fault.meant_key = meant_option(key);
      fault.problem = !fault.meant_key.empty()
                          ? "`ray start` has no such option"
                          : objection_to_parameter(key, fault.value, own && !own->bare_reference.empty());
      fault.stops_ray = !fault.problem.empty();
    }
    const std::string objection =
        autoscaling && group.resources.empty() ? objection_of_autoscaler(key, fault.value) : "";
    fault.stops_autoscaler = !objection.empty();
    if (!fault.stops_ray) fault.problem = objection;
    if (!fault.problem.empty()) faults.push_back(std::move(fault));
  }
}

// KubeRay rounds CPU, GPU and memory up, and passes the rest on as they are.
void judge_resources_field(const RayGroup& group, std::vector<StartFault>& faults) {
  for (const auto& [name, value] : (*group.json)["resources"].members()) {
    const bool is_rounded = lower(name) == "cpu" || lower(name) == "memory" || lower(name).ends_with("gpu");
    std::string problem =
        is_rounded
            ? ""
            : objection_to_resource(name, static_cast<double>(amount_of(group.resources, name)) / 1000);
    if (problem.empty() || faults.size() >= kMostValues) continue;
    faults.push_back(
        {StartFault::Place::kResourcesField, name, value.scalar(), &value, std::move(problem), true});
  }
}

}  // namespace

std::string_view option_for(std::string_view resource) {
  const auto* found = std::ranges::find(kResourceOptions, resource, &ResourceOption::resource);
  return found == kResourceOptions.end() ? "resources" : found->option;
}

std::optional<int64_t> meant_amount(std::string_view text) {
  std::string plain = without(text, "\"'\\_ \n");
  if (plain.ends_with('B')) plain.pop_back();  // As in 8GiB.
  const auto amount = parse_quantity(plain);
  return amount ? std::optional(whole_units(*amount)) : std::nullopt;
}

RayResources meant_resources(std::string_view text) {
  RayResources resources;
  if (text.size() > kLongestValue) return resources;
  std::string plain = without(text, "{}\"'`\\");
  for (const std::string_view mark : {"“", "”", "‘", "’"}) boost::erase_all(plain, mark);
  for (const std::string& pair : split(plain, ',')) {
    // A name can hold a colon, as in accelerator_type:L4.
    const size_t sign = pair.find_last_of(":=");
    const auto amount = sign == std::string::npos ? std::nullopt : meant_amount(pair.substr(sign + 1));
    if (amount && sign > 0)
      resources[std::string(trim(pair.substr(0, sign)))] =
          std::min(static_cast<double>(*amount), kMostOfAResource);
  }
  return resources;
}

RayResources meant_by_options(const StringMap& options) {
  RayResources resources = meant_resources(value_of(options, "resources"));
  for (const auto& [resource, option] : kResourceOptions) {
    if (const auto amount = meant_amount(value_of(options, option)))
      resources[std::string(resource)] = static_cast<double>(*amount);
  }
  resources.erase("object_store_memory");  // No task can ask for it.
  return resources;
}

std::string custom_resources_json(const RayResources& resources) {
  Json::Object map;
  for (const auto& [name, amount] : resources) {
    if (option_for(name) == "resources") map.push_back({name, std::llround(std::ceil(amount))});
  }
  return map.empty() ? "" : to_json(map);
}

std::vector<StartFault> find_start_faults(const RayGroup& group, const std::optional<OwnStart>& own,
                                          bool autoscaling) {
  std::vector<StartFault> faults;
  judge_parameters(group, own, autoscaling, faults);
  if (!own || own->extends) judge_resources_field(group, faults);
  if (!own) return faults;
  for (const auto& [key, option] : own->options) {
    std::string problem = option.expands || has(kSwitches, key) ? "" : objection_of_ray(key, option.value);
    if (problem.empty() || faults.size() >= kMostValues) continue;
    faults.push_back(
        {StartFault::Place::kCommand, key, option.value, &group.container(), std::move(problem), true});
  }
  return faults;
}

StringMap mended_options(const StartFault& fault) {
  const std::string text(trim(fault.value));
  if (has(kSwitches, fault.key))
    return {{fault.key, has(std::array{"no", "off", "0"}, lower(text)) ? "" : "true"}};
  if (takes_integer(fault.key)) {
    const auto amount = meant_amount(text);
    const std::string whole = amount ? std::to_string(*amount) : "";
    return {{fault.key, objection_of_ray(fault.key, whole).empty() ? whole : ""}};
  }
  if (fault.key == "include-dashboard") return {{fault.key, ""}};
  if (!takes_json(fault.key)) return {{fault.key, text}};
  if (fault.key != "resources") {
    const size_t open = std::min(text.find('{'), text.size());
    const std::string braced = text.substr(open, text.rfind('}') + 1 - open);
    auto map = parse_json(braced);
    if (!map) map = parse_json(without(braced, "\\"));
    return {{fault.key, map ? to_json(*map) : ""}};
  }
  const RayResources resources = meant_resources(text);
  StringMap options = {{fault.key, custom_resources_json(resources)}};
  for (const auto& [name, amount] : resources)
    options.emplace(option_for(name), fmt::format("{:.0f}", amount));
  return options;
}

}  // namespace rayberth
