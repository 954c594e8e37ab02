#include "kube/api/scheduling.h"

#include "kube/api/pod_affinity.h"

namespace rayberth {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

// Each is tried on every node.
constexpr size_t kMostPreferences = 32;
constexpr size_t kMostSpreadKeys = 4;

void add_spread_key(const Json& rule, const LabelSet& labels, Scheduling& scheduling) {
  const std::string& key = rule["topologyKey"].str();
  Strings& keys = scheduling.spread_keys;
  if (selects(rule["labelSelector"], labels) && !has(keys, key) && keys.size() < kMostSpreadKeys)
    keys.push_back(key);
}

void read_affinity(const Json& affinity, const LabelSet& labels, Scheduling& scheduling) {
  const auto is_about_itself = [&](const Json& term) { return selects(term["labelSelector"], labels); };
  for (const Json& term : affinity["podAntiAffinity"][kRequired].items()) {
    if (!is_about_itself(term)) continue;
    if (term["topologyKey"].str() == "kubernetes.io/hostname") {
      scheduling.one_per_node = true;
    } else {
      scheduling.mutual_rule = "required anti-affinity between members, other than by host";
    }
  }

  for (const char* kind : {"nodeAffinity", "podAffinity", "podAntiAffinity"}) {
    scheduling.has_preferences |= !affinity[kind][kPreferred].items().empty();
  }
  for (const Json& term : affinity["podAntiAffinity"][kPreferred].items())
    add_spread_key(term["podAffinityTerm"], labels, scheduling);
  for (const Json& term : affinity["nodeAffinity"][kPreferred].items()) {
    if (scheduling.preferences.size() == kMostPreferences) break;
    const auto weight = static_cast<int>(std::clamp<int64_t>(term["weight"].integer(), 0, 100));
    scheduling.preferences.emplace_back(weight, decode_term(term["preference"]));
  }
}

Startup decode_startup(const Json& status) {
  if (status["phase"].str() != "Pending") return Startup::kStarted;
  Startup startup = Startup::kUnseen;
  bool runs = false;
  for (const char* list : {"initContainerStatuses", "containerStatuses"}) {
    for (const Json& container : status[list].items()) {
      const std::string& reason = container["state"]["waiting"]["reason"].str();
      if (reason.contains("Image") || reason == "RegistryUnavailable") return Startup::kNoImage;
      if (reason.ends_with("Error")) return Startup::kBadConfig;
      if (reason == "CrashLoopBackOff") return Startup::kInitFails;
      runs |= !container["state"]["running"].is_null();
      startup = Startup::kCreating;
    }
  }
  return runs ? Startup::kStarted : startup;
}

}  // namespace

Scheduling decode_scheduling(const Json& pod) {
  const Json& spec = pod["spec"];
  Scheduling scheduling;
  scheduling.priority =
      static_cast<int32_t>(std::clamp<int64_t>(spec["priority"].integer(), INT32_MIN, INT32_MAX));
  scheduling.never_preempts = spec["preemptionPolicy"].str() == "Never";
  scheduling.has_claims = !spec["resourceClaims"].items().empty();
  scheduling.one_per_node = !decode_host_ports(spec).empty();
  if (spec["affinity"].is_null() && spec["topologySpreadConstraints"].is_null()) return scheduling;

  const LabelSet labels = pod["metadata"]["labels"].string_map();
  read_affinity(spec["affinity"], labels, scheduling);
  for (const Json& spread : spec["topologySpreadConstraints"].items()) {
    if (spread["whenUnsatisfiable"].str() == "ScheduleAnyway") {
      scheduling.has_preferences = true;
      add_spread_key(spread, labels, scheduling);
    } else {
      scheduling.mutual_rule = "hard topology spread";
    }
  }
  return scheduling;
}

void Progress::note_refusal(std::string message) {
  refusal = std::move(message);
  if (refusal.contains(kMessagePrefix)) {
    verdict = SchedulerVerdict::kOurs;
  } else if (refusal.contains("Insufficient ") || refusal.contains("Too many pods") ||
             refusal.contains("cannot allocate all claims")) {
    verdict = SchedulerVerdict::kNoRoom;
  } else if (refusal.contains("nodes are available")) {
    verdict =
        refusal.contains("untolerated taint") ? SchedulerVerdict::kTainted : SchedulerVerdict::kRuledOut;
  } else {
    verdict = refusal.empty() ? SchedulerVerdict::kNone : SchedulerVerdict::kError;
  }
}

Progress decode_progress(const Json& pod) {
  Progress progress;
  progress.created = decode_time(pod["metadata"]["creationTimestamp"]);
  progress.started = decode_time(pod["status"]["startTime"]);
  progress.gone_by = decode_time(pod["metadata"]["deletionTimestamp"]);
  progress.startup = decode_startup(pod["status"]);
  progress.nominated_node = pod["status"]["nominatedNodeName"].str();
  for (const Json& condition : pod["status"]["conditions"].items()) {
    if (condition["type"].str() == "Ready" && condition["status"].str() != "True")
      progress.readiness = Readiness::kUnready;
    if (condition["type"].str() != "PodScheduled" || condition["reason"].str() == "SchedulingGated") continue;
    progress.note_refusal(condition["message"].str());
    if (condition["status"].str() == "True") progress.bound = decode_time(condition["lastTransitionTime"]);
  }
  if (pod["status"]["phase"].str() == "Pending") progress.readiness = Readiness::kPending;
  return progress;
}

std::chrono::system_clock::time_point decode_time(const Json& value) {
  if (value.str().empty()) return {};
  const auto time = parse_timestamp(value.str());
  if (!time) value.reject(quote(value.str()) + " is not a time such as 2026-03-02T09:40:00Z");
  return *time;
}

uint32_t decode_seconds(const Json& value, int64_t if_absent) {
  return static_cast<uint32_t>(std::clamp<int64_t>(value.integer(if_absent), 0, 1'000'000'000));
}

}  // namespace rayberth
