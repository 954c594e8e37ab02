#include "input/config.h"

#include "advisor/checks.h"
#include "document/read.h"
#include "kube/api/meta.h"
#include "labels/annotations.h"
#include "runtime/files.h"

namespace rayberth {
namespace {

// The index of the value among `choices`, in any letter case; 0 when it is absent.
size_t choice(const Json& value, const Strings& choices) {
  if (value.is_null()) return 0;
  const std::string text = value.is_string() ? value.str() : to_json(value);
  const auto found = std::ranges::find(choices, lower(text), lower);
  if (found != choices.end()) return found - choices.begin();
  value.reject(fmt::format("{} is not one of {}; did you mean {}?", quote(text), join(choices, ", "),
                           nearest(text, choices)));
}

const std::string& checked(const Json& value, bool (*is_valid)(std::string_view), std::string_view expected) {
  if (!is_valid(value.str())) value.reject(fmt::format("{} is not {}", quote(value.str()), expected));
  return value.str();
}

Strings checked_list(const Json& list, bool (*is_valid)(std::string_view), std::string_view expected) {
  Strings items;
  for (const Json& item : list.items()) {
    if (has(items, item.str())) item.reject(quote(item.str()) + " is given twice");
    items.push_back(checked(item, is_valid, expected));
  }
  return items;
}

Strings label_keys(const Json& list) {
  return checked_list(list, is_label_key, "a label key");
}
Strings globs(const Json& list) {
  return checked_list(list, is_glob, "a label key or a glob such as example.com/*");
}

const Provider* provider(const Json& value) {
  Strings names;
  for (const Provider& known : providers()) names.push_back(known.name);
  return &providers()[choice(value, names)];
}

void read_labels(const Json& section, LabelSettings& settings) {
  section.allow_only(
      {"startParams", "copyPodLabels", "copyNodeLabels", "allowedNodeLabels", "autoscalerLabelsByDefault"});
  settings.start_params =
      static_cast<LabelSettings::StartParams>(choice(section["startParams"], {"auto", "always", "never"}));
  settings.copy_pod_labels = globs(section["copyPodLabels"]);
  settings.copy_node_labels = globs(section["copyNodeLabels"]);
  settings.allowed_node_labels = globs(section["allowedNodeLabels"]);
}

MarketKey market_key(const Json& entry) {
  entry.allow_only({"key", "spot", "onDemand"});
  MarketKey market{checked(entry.require("key"), is_label_key, "a label key"), entry["spot"].strings(),
                   entry["onDemand"].strings()};
  if (market.spot.empty() && market.on_demand.empty())
    entry.reject("give the values for spot, onDemand or both");
  return market;
}

// The administrator's keys go before the built-in ones, which stay.
void read_node_labels(const Json& section, NodeLabelKeys& keys) {
  const std::vector<std::pair<std::string, Strings*>> lists = {
      {"onDemandByDefault", &keys.on_demand_by_default},
      {"zone", &keys.zone},
      {"region", &keys.region},
      {"instanceType", &keys.instance_type},
      {"gpuProduct", &keys.gpu_product},
      {"gpuMemory", &keys.gpu_memory},
      {"gpuDomain", &keys.gpu_domain}};
  Strings known = {"marketType"};
  for (const auto& [name, list] : lists) {
    known.push_back(name);
    const Strings added = label_keys(section[name]);
    list->insert(list->begin(), added.begin(), added.end());
  }
  section.allow_only(known);
  for (const Json& entry : section["marketType"].items()) keys.market_type.push_back(market_key(entry));
}

Strings topology_levels(const Json& section, const Provider& configured) {
  section.allow_only({"preset", "levels"});
  if (section["levels"].items().empty())
    return (section["preset"].is_null() ? configured : *provider(section["preset"])).topology;
  if (!section["preset"].is_null()) section["preset"].reject("give either preset or levels");
  return label_keys(section["levels"]);
}

int64_t bounded(const Json& value, int64_t if_absent, int64_t least, int64_t most) {
  const int64_t number = value.integer(if_absent);
  if (number < least || number > most)
    value.reject(fmt::format("expected a number from {} to {}", least, most));
  return number;
}

void read_seconds(const Json& value, std::chrono::seconds& time, int64_t least, int64_t most) {
  time = std::chrono::seconds(bounded(value, time.count(), least, most));
}

void read_runtime(const Json& value, std::chrono::seconds& time) {
  if (value.is_null()) return;
  const auto parsed = parse_runtime(value.scalar());
  if (!parsed) value.reject(parsed.error().message);
  time = *parsed;
}

// A time that may be zero.
void read_delay(const Json& value, std::chrono::seconds& time) {
  if (!value.is_null() && has(Strings{"0", "0s", "0m", "0h", "0d"}, lower(value.scalar()))) {
    time = {};
  } else {
    read_runtime(value, time);
  }
}

void read_delay_or_off(const Json& value, std::optional<std::chrono::seconds>& time) {
  if (value.is_null()) return;
  time.reset();
  // Helm reads `off` as false.
  if (value != Json(false) && lower(value.scalar()) != "off") read_delay(value, time.emplace());
}

void read_placement(const Json& section, PlacementSettings& settings) {
  section.allow_only({"enabled", "mode", "packByDefault", "gangByDefault", "allGpuPods", "schedulerName",
                      "gpuResources", "chargeSeconds"});
  settings.enabled = section["enabled"].boolean(settings.enabled);
  settings.mode = static_cast<PlacementSettings::Mode>(choice(section["mode"], {"decide", "advise"}));
  settings.pack_by_default = section["packByDefault"].boolean();
  settings.gang_by_default = section["gangByDefault"].boolean();
  settings.all_gpu_pods = section["allGpuPods"].boolean();
  if (!section["schedulerName"].is_null())
    settings.scheduler_name = checked(section["schedulerName"], is_object_name, "a valid name");
  std::ranges::move(checked_list(section["gpuResources"], is_glob, "a resource name or a glob"),
                    std::back_inserter(settings.gpu_resources));
  read_seconds(section["chargeSeconds"], settings.charge_time, 1, 600);
}

void read_groups(const Json& section, GroupLimits& limits) {
  section.allow_only({"maxSize", "holdsPerNamespace", "holdSeconds", "coolDownSeconds", "readyTimeout"});
  read_delay_or_off(section["readyTimeout"], limits.ready_timeout);
  if (limits.ready_timeout == std::chrono::seconds())
    section["readyTimeout"].reject(R"(expected a time such as "30m", or "off")");
  // Each member keeps a connection open, and kube-scheduler waits 90 s for an answer.
  limits.max_size = bounded(section["maxSize"], limits.max_size, 1, kLargestGang);
  read_seconds(section["holdSeconds"], limits.hold_time, 1, 60);
  limits.holds_per_namespace = bounded(section["holdsPerNamespace"], limits.holds_per_namespace, 1, 1000);
  read_seconds(section["coolDownSeconds"], limits.cool_down, 1, 3600);
}

void read_queue(const Json& section, QueueSettings& settings) {
  section.allow_only({"visiblePods", "reserve", "reserveAfterSeconds", "preempt", "defaultRuntime",
                      "minRuntime", "learnRuntimes"});
  settings.learn_runtimes = section["learnRuntimes"].boolean(settings.learn_runtimes);
  settings.reserve = section["reserve"].boolean(settings.reserve);
  settings.preempt = section["preempt"].boolean(settings.preempt);
  read_seconds(section["reserveAfterSeconds"], settings.reserve_after, 0, 31'536'000);
  read_runtime(section["defaultRuntime"], settings.default_runtime);
  read_runtime(section["minRuntime"], settings.min_runtime);
  if (!section["visiblePods"].is_null())
    settings.visible_pods = bounded(section["visiblePods"], 0, 0, 1'000'000);
}

TenantSettings tenant_settings(const Json& entry) {
  entry.allow_only({"weight", "maxGpus"});
  TenantSettings tenant;
  if (const Json& weight = entry["weight"]; !weight.is_null()) {
    tenant.weight = parse_number(weight.scalar()).value_or(0);
    if (tenant.weight < 0.001 || tenant.weight > 1e6)
      weight.reject("expected a number from 0.001 to 1000000");
  }
  if (!entry["maxGpus"].is_null()) tenant.max_gpus = bounded(entry["maxGpus"], 0, 0, 1'000'000'000);
  return tenant;
}

void read_fair_share(const Json& section, FairShareSettings& settings) {
  section.allow_only({"enabled", "halfLife", "tenantLabel", "tenants"});
  settings.enabled = section["enabled"].boolean(settings.enabled);
  read_runtime(section["halfLife"], settings.half_life);
  if (!section["tenantLabel"].str().empty())
    settings.tenant_label = checked(section["tenantLabel"], is_label_key, "a label key");
  for (const auto& [name, entry] : section["tenants"].members()) {
    if (name.empty() || !is_label_value(name))
      entry.reject(quote(name) + " is neither a namespace's name nor a label's value");
    settings.tenants[name] = tenant_settings(entry);
  }
}

bool is_namespace_glob(std::string_view text) {
  return is_glob(text) && text == lower(text) && text.find_first_of("_./") == std::string_view::npos;
}

void read_eviction(const Json& section, EvictionSettings& settings) {
  section.allow_only({"mode", "namespaces", "requeue", "overrunGrace", "protectFor", "reclaimFinishedAfter"});
  settings.only_reports = choice(section["mode"], {"enforce", "report"}) == 1;
  if (const Json& list = section["namespaces"]; !list.is_null())
    settings.namespaces =
        checked_list(list, is_namespace_glob, "a namespace's name or a glob such as team-*");
  settings.requeue = section["requeue"].boolean(settings.requeue);
  read_delay(section["overrunGrace"], settings.overrun_grace);
  read_delay(section["protectFor"], settings.protect_for);
  read_delay_or_off(section["reclaimFinishedAfter"], settings.reclaim_after);
}

Sign read_sign(const Json& entry, bool of_health) {
  Strings keys = {"taint", "condition", "status", "message", "label", "value", "evict"};
  if (of_health) keys.emplace_back("severity");
  entry.allow_only(keys);
  Sign sign;
  if (!entry["taint"].is_null()) sign.taint = checked(entry["taint"], is_glob, "a taint's key or a glob");
  if (!entry["condition"].is_null())
    sign.condition = checked(entry["condition"], is_label_key, "a condition's type");
  if (!entry["label"].is_null()) sign.label = checked(entry["label"], is_label_key, "a label key");
  sign.message = entry["message"].str();
  sign.value = entry["value"].str();
  sign.evicts = entry["evict"].boolean() ? Sign::Evicts::kAll : Sign::Evicts::kNone;
  if (std::ranges::count(Strings{sign.taint, sign.condition, sign.label}, "") != 2)
    entry.reject("give one of taint, condition and label");
  // YAML reads an unquoted False as a flag.
  const Json& status = entry["status"];
  sign.when_false = status.is_bool() ? !status.boolean() : choice(status, {"true", "false"}) == 1;
  if (sign.condition.empty() && !status.is_null()) status.reject("only a condition has a status");
  if (sign.condition == "Ready" && !status.is_null() && !sign.when_false)
    status.reject("a node that is ready shows no sign");
  sign.is_warning = choice(entry["severity"], {"fatal", "warning"}) == 1;
  if (sign.is_warning && sign.evicts != Sign::Evicts::kNone) entry["evict"].reject("a warning evicts nobody");
  if (sign.condition.empty() && !sign.message.empty())
    entry["message"].reject("only a condition has a message");
  if (!sign.condition.empty() && !sign.value.empty())
    entry["value"].reject("only a taint or a label has a value");
  return sign;
}

void read_drain(const Json& section, DrainSettings& settings) {
  section.allow_only({"defaultSeconds", "protectGangs", "signs"});
  settings.protect_gangs = section["protectGangs"].boolean(settings.protect_gangs);
  for (const Json& entry : section["signs"].items()) settings.signs.push_back(read_sign(entry, false));
  read_seconds(section["defaultSeconds"], settings.default_time, 0, kLongestDrain.count());
}

void read_health(const Json& section, HealthSettings& settings) {
  section.allow_only({"signs", "maxClosedPercent", "quarantine"});
  for (const Json& entry : section["signs"].items()) settings.signs.push_back(read_sign(entry, true));
  settings.max_closed_percent = bounded(section["maxClosedPercent"], settings.max_closed_percent, 0, 100);
  read_runtime(section["quarantine"], settings.quarantine);
}

}  // namespace

Config decode_config(const Json& root) {
  root.allow_only({"provider", "labels", "nodeLabels", "topology", "placement", "groups", "queue",
                   "fairShare", "eviction", "drain", "health", "check"});
  Config config;
  config.labels.provider = provider(root["provider"]);
  read_labels(root["labels"], config.labels);
  read_node_labels(root["nodeLabels"], config.labels.keys);
  config.labels.topology_levels = topology_levels(root["topology"], *config.labels.provider);
  read_placement(root["placement"], config.placement);
  read_groups(root["groups"], config.placement.groups);
  read_queue(root["queue"], config.placement.queue);
  read_fair_share(root["fairShare"], config.placement.fair_share);
  read_eviction(root["eviction"], config.placement.eviction);
  read_drain(root["drain"], config.drain);
  read_health(root["health"], config.health);
  config.autoscaler_labels_by_default = root["labels"]["autoscalerLabelsByDefault"].boolean();
  root["check"].allow_only({"ignore"});
  for (const Json& rule : root["check"]["ignore"].items())
    config.ignored_checks.push_back(check_names()[choice(rule, check_names())]);
  return config;
}

Result<Config> parse_config(const std::string& text, const std::string& source) {
  const auto root = parse_document(text);
  auto config = root ? decode(*root, decode_config) : failure(root);
  if (!config) return failure_in(source, config.error());
  return config;
}

Result<Config> load_config(const std::string& path) {
  if (path.empty()) return Config();
  const auto text = read_file(path);
  return text ? parse_config(*text, path) : failure(text);
}

}  // namespace rayberth
