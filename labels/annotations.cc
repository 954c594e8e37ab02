#include "labels/annotations.h"

#include <fnmatch.h>

#include <array>
#include <cmath>
#include <ranges>

#include "kube/api/meta.h"
#include "kube/api/quantity.h"
#include "labels/location.h"

namespace rayberth {
namespace {

template <class T>
Result<> store(Result<T> parsed, auto& target) {
  if (!parsed) return failure(parsed);
  target = std::move(*parsed);
  return {};
}

Result<bool> parse_flag(const std::string& text) {
  if (text == "true" || text == "false") return text == "true";
  const bool means_true = has(std::array{"yes", "on", "1"}, lower(text));
  const bool means_false = has(std::array{"no", "off", "0"}, lower(text));
  const std::string guess =
      means_true || means_false ? to_json(means_true) : nearest(text, {"true", "false"});
  return fail(R"({} is neither "true" nor "false"; did you mean "{}"?)", quote(text), guess);
}

Result<Strings> parse_list(const std::string& text, bool (*is_valid)(std::string_view),
                           std::string_view expected) {
  constexpr size_t kLongest = 64;
  Strings items = split(text, ',');
  if (items.empty()) return fail("the value is empty; expected {}", expected);
  if (items.size() > kLongest) return fail("the list has more than {} items", kLongest);
  for (const std::string& item : items) {
    if (item.empty()) return fail("{} has an empty item; remove the extra comma", quote(text));
    if (!is_valid(item)) return fail("{} is not {}", quote(item), expected);
  }
  std::ranges::sort(items);
  items.erase(std::ranges::unique(items).begin(), items.end());
  return items;
}

Result<Strings> parse_globs(const std::string& text) {
  // Matching takes time in the product of this and the length of the labels.
  constexpr size_t kLongest = 1024;
  if (text.size() > kLongest) return fail("the list is longer than {} bytes", kLongest);
  return parse_list(text, is_glob, "a label key or a glob such as example.com/*");
}

Result<Strings> parse_market_types(const std::string& text) {
  const Strings valid = {std::string(kSpot), std::string(kOnDemand)};
  auto types = parse_list(text, [](std::string_view) { return true; }, "spot or on-demand");
  for (const std::string& type : types.value_or(Strings())) {
    if (!has(valid, type))
      return fail(R"({} is not a market type; did you mean "{}"?)", quote(type), nearest(type, valid));
  }
  return types;
}

Result<int64_t> parse_gpu_memory(const std::string& text) {
  constexpr int64_t kMebibyte = 1 << 20;
  const int64_t bytes = whole_units(parse_quantity(trim(text)).value_or(0));
  if (bytes >= 256 * kMebibyte) return (bytes + kMebibyte - 1) / kMebibyte;
  const std::string_view number =
      trim(text).substr(0, std::min<size_t>(trim(text).find_first_not_of("0123456789"), 4));
  return fail(R"({} is not an amount of GPU memory; did you mean "{}Gi"?)", quote(text),
              number.empty() ? "40" : number);
}

Result<std::string> parse_topology_key(const std::string& text) {
  if (is_label_key(trim(text))) return std::string(trim(text));
  return fail("{} is not one node label key, such as topology.kubernetes.io/zone", quote(text));
}

Result<int64_t> parse_gang_size(const std::string& text) {
  const int64_t size = parse_integer(trim(text)).value_or(0);
  if (size >= 1 && size <= kLargestGang) return size;
  return fail("{} is not a number of replicas from 1 to {}", quote(text), kLargestGang);
}

Result<std::string> parse_gang_name(const std::string& text) {
  if (!trim(text).empty() && is_label_value(trim(text))) return std::string(trim(text));
  return fail("{} is not a name of at most 63 letters, digits, dashes, dots and underscores", quote(text));
}

Result<std::chrono::seconds> parse_drain(const std::string& text) {
  const std::chrono::seconds time(parse_integer(trim(text)).value_or(-1));
  if (time.count() >= 0 && time <= kLongestDrain) return time;
  return fail(R"({} is not a number of seconds from 0 to {}, such as "120")", quote(text),
              kLongestDrain.count());
}

using Text = const std::string&;

struct Key {
  std::string_view name;
  Result<> (*read)(Text value, Directives& into);
};

constexpr std::array<Key, 19> kKeys = {{
    {"inject", [](Text v, Directives& d) { return store(parse_flag(v), d.inject); }},
    {"copy-pod-labels", [](Text v, Directives& d) { return store(parse_globs(v), d.copy_pod_labels); }},
    {"copy-node-labels", [](Text v, Directives& d) { return store(parse_globs(v), d.copy_node_labels); }},
    {"market-type", [](Text v, Directives& d) { return store(parse_market_types(v), d.node.market_types); }},
    {"zone",
     [](Text v, Directives& d) { return store(parse_list(v, is_label_value, "a zone"), d.node.zones); }},
    {"region",
     [](Text v, Directives& d) { return store(parse_list(v, is_label_value, "a region"), d.node.regions); }},
    {"gpu-model",
     [](Text v, Directives& d) {
       return store(
           parse_list(upper(v), is_label_value, "a GPU model such as A100; separate models with commas"),
           d.node.gpu_models);
     }},
    {"gpu-memory", [](Text v, Directives& d) { return store(parse_gpu_memory(v), d.node.gpu_memory_mib); }},
    {"required-topology",
     [](Text v, Directives& d) { return store(parse_topology_key(v), d.group.required_topology); }},
    {"preferred-topology",
     [](Text v, Directives& d) { return store(parse_topology_key(v), d.group.preferred_topology); }},
    {"replica-topology",
     [](Text v, Directives& d) { return store(parse_topology_key(v), d.group.replica_topology); }},
    {"gang", [](Text v, Directives& d) { return store(parse_flag(v), d.group.gang); }},
    {"gang-size", [](Text v, Directives& d) { return store(parse_gang_size(v), d.group.size); }},
    {"gang-name", [](Text v, Directives& d) { return store(parse_gang_name(v), d.gang_name); }},
    {"max-runtime", [](Text v, Directives& d) { return store(parse_runtime(v), d.max_runtime); }},
    {"pack", [](Text v, Directives& d) { return store(parse_flag(v), d.pack); }},
    {"drain-seconds", [](Text v, Directives& d) { return store(parse_drain(v), d.drain); }},
    {"spread", [](Text v, Directives& d) { return store(parse_topology_key(v), d.spread_key); }},
    {"move-after", [](Text v, Directives& d) { return store(parse_runtime(v), d.move_after); }},
}};

constexpr std::array<std::string_view, 3> kClusterRuleKeys = {kGangKey, kRequiredTopologyKey,
                                                              kPreferredTopologyKey};

bool is_ours(const std::string& key) {
  return lower(key.substr(0, kUserPrefix.size())) == kUserPrefix;
}

const Key* find_key(std::string_view key) {
  if (!key.starts_with(kUserPrefix)) return nullptr;
  const auto* found = std::ranges::find(kKeys, key.substr(kUserPrefix.size()), &Key::name);
  return found == kKeys.end() ? nullptr : found;
}

std::unexpected<Error> unknown_key(const std::string& key) {
  Strings names = {std::string(kAutoscalerLabelsKey), std::string(kIgnoreChecksKey),
                   std::string(kRequeueKey)};
  for (const Key& known : kKeys) names.push_back(fmt::format("{}{}", kUserPrefix, known.name));
  return fail("unknown annotation {}; did you mean {}?", quote(key), nearest(key, names));
}

constexpr std::array<std::pair<char, int64_t>, 4> kUnits = {
    {{'d', 86'400}, {'h', 3600}, {'m', 60}, {'s', 1}}};

}  // namespace

Result<std::chrono::seconds> parse_runtime(const std::string& text) {
  constexpr double kYear = 365 * 86'400;
  const std::string spelt = lower(text);
  std::string_view rest = spelt;
  double total = 0;
  for (const auto& [unit, length] : kUnits) {
    const size_t end = rest.find(unit);
    const double count =
        end == std::string_view::npos ? -1 : parse_number(trim(rest.substr(0, end))).value_or(-1);
    if (count < 0) continue;
    total += count * static_cast<double>(length);
    rest.remove_prefix(end + 1);
  }
  if (!trim(rest).empty() || total < 1 || total > kYear)
    return fail(R"({} is not a time from 1s to 365d, with a unit, such as "90m", "12h" or "1d12h")",
                quote(text));
  return std::chrono::seconds(std::llround(total));
}

Result<Directives> parse_directives(const StringMap& annotations) {
  Directives directives;
  for (const auto& [key, value] : annotations) {
    if (!is_ours(key)) continue;
    if (key == kAutoscalerLabelsKey || key == kIgnoreChecksKey)
      return fail("annotation {} belongs on the RayCluster, not on a pod template", key);
    if (key == kRequeueKey)
      return fail("annotation {} belongs on the RayJob or Job, not on a pod template", key);
    const Key* known = find_key(key);
    if (known == nullptr) return unknown_key(key);
    if (const auto read = known->read(value, directives); !read)
      return fail("annotation {}: {}", key, read.error().message);
  }
  GroupRules& group = directives.group;
  const bool has_topology = group.has_domain() || !group.replica_topology.empty();
  if (!directives.spread_key.empty() && directives.spread_key == group.required_topology) {
    return fail(
        "annotation rayberth.io/spread contradicts rayberth.io/required-topology, which keeps the group in "
        "one {}; remove one",
        directives.spread_key);
  }
  if (has_topology || group.size > 0 || !directives.gang_name.empty()) {
    if (value_of(annotations, kGangKey) == "false") {
      return fail(R"(annotation rayberth.io/gang: "false" contradicts {}, which places a gang; remove one)",
                  has_topology ? "a topology rule" : (group.size > 0 ? kGangSizeKey : kGangNameKey));
    }
    group.gang = true;
  }
  return directives;
}

Directives decode_directives(const Json& annotations) {
  for (const auto& [key, value] : annotations.members()) {
    if (const auto alone = parse_directives({{key, value.str()}}); !alone)
      value.reject(alone.error().message);
  }
  const auto directives = parse_directives(annotations.string_map());
  if (!directives) annotations.reject(directives.error().message);
  return *directives;
}

bool is_placement_key(const std::string& key) {
  static constexpr std::array kOthers = {"inject", "copy-pod-labels", "copy-node-labels", "drain-seconds"};
  return is_ours(key) && !(key.starts_with(kUserPrefix) && has(kOthers, key.substr(kUserPrefix.size())));
}

Result<> check_cluster_annotation(const std::string& key, const std::string& value) {
  if (key == kGangNameKey) return fail("{}", kNoGangNameForRay);
  if (!is_ours(key) || key == kIgnoreChecksKey) return {};
  if (has(kClusterRuleKeys, key) || key == kMaxRuntimeKey || key == kMoveAfterKey) {
    const auto alone = parse_directives({{key, value}});
    return alone ? Result<>() : failure(alone);
  }
  if (find_key(key) != nullptr)
    return fail("annotation {} belongs on a group's pod template, not on the RayCluster", key);
  if (key != kAutoscalerLabelsKey && key != kRequeueKey) return unknown_key(key);
  if (const auto flag = parse_flag(value); !flag) return fail("annotation {}: {}", key, flag.error().message);
  return {};
}

Result<GroupRules> parse_cluster_rules(const StringMap& annotations, bool gang_by_default) {
  StringMap rules;
  for (const std::string_view key : kClusterRuleKeys) {
    if (const auto found = annotations.find(key); found != annotations.end()) rules.insert(*found);
  }
  if (gang_by_default) rules.emplace(kGangKey, "true");
  const auto directives = parse_directives(rules);
  if (!directives) return failure(directives);
  return directives->group;
}

std::string format_cluster_rules(const GroupRules& rules) {
  StringMap pairs = {{"gang", "true"},
                     {"required-topology", rules.required_topology},
                     {"preferred-topology", rules.preferred_topology}};
  std::erase_if(pairs, [](const auto& pair) { return pair.second.empty(); });
  return format_pairs(pairs);
}

GroupRules marked_cluster_rules(const StringMap& annotations) {
  const auto mark = annotations.find(kClusterRulesStatus);
  if (mark == annotations.end()) return {};
  StringMap rules;
  for (const auto& [name, value] : parse_pairs(mark->second))
    rules.emplace(std::string(kUserPrefix) + name, value);
  return parse_cluster_rules(rules, false).value_or(GroupRules());
}

bool is_glob(std::string_view text) {
  constexpr size_t kLongestKey = 253 + 1 + 63;
  return !text.empty() && text.size() <= kLongestKey && std::ranges::all_of(text, [](char c) {
    return is_alphanumeric(c) || std::string_view("-_./*?").contains(c);
  });
}

bool matches_any(const Strings& globs, const std::string& key) {
  return std::ranges::any_of(
      globs, [&](const std::string& glob) { return fnmatch(glob.c_str(), key.c_str(), 0) == 0; });
}

std::string format_pairs(const StringMap& pairs) {
  Strings parts;
  for (const auto& [key, value] : pairs) parts.push_back(fmt::format("{}={}", key, value));
  return join(parts, ",");
}

StringMap parse_pairs(std::string_view text) {
  StringMap pairs;
  for (const auto range : std::views::split(text, ',')) {
    const std::string_view part(range.begin(), range.end());
    const size_t sign = part.find('=');
    if (sign != std::string_view::npos && sign == part.rfind('='))
      pairs[std::string(trim(part.substr(0, sign)))] = trim(part.substr(sign + 1));
  }
  return pairs;
}

}  // namespace rayberth
