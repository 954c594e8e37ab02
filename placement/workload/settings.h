#pragma once

#include <chrono>

#include "labels/annotations.h"
#include "labels/settings.h"

namespace rayberth {

// The engine does no I/O and reads no clock: callers hand it the time.
using Time = std::chrono::system_clock::time_point;

// So that no tenant can hold the cluster.
struct GroupLimits {
  int64_t max_size = 512;
  int64_t holds_per_namespace = 4;
  std::chrono::seconds hold_time{30};
  std::chrono::seconds cool_down{10};
  // After this long a gang that is bound and has never started gives its room to a job that waits.
  std::optional<std::chrono::seconds> ready_timeout = std::chrono::minutes(30);
};

struct QueueSettings {
  std::optional<int64_t> visible_pods;
  bool reserve = true;
  bool preempt = true;  // Whether a gang evicts pods of lower priority.
  std::chrono::seconds reserve_after{60};
  std::chrono::seconds default_runtime = std::chrono::hours(48);
  // In the order, a shorter limit counts as this.
  std::chrono::seconds min_runtime = std::chrono::minutes(10);

  bool learn_runtimes = true;

  // How many waiting pods have their gates lifted, so that node autoscalers see demand. After a deletion
  // kube-scheduler tries each of them on every node, while other pods wait, so a large cluster shows fewer.
  int64_t pods_in_view(size_t nodes) const {
    return visible_pods.value_or(
        std::clamp<int64_t>(80'000 / static_cast<int64_t>(std::max<size_t>(nodes, 1)), 16, 64));
  }
  // Whether that many pods, which kube-scheduler has tried in vain, are a backlog. Some of those in view are
  // always being replaced.
  bool is_backlog(int64_t refused, size_t nodes) const { return refused > pods_in_view(nodes) / 2; }
};

struct EvictionSettings {
  // A job overruns only this long after its limit, since many end just after it.
  std::chrono::seconds overrun_grace = std::chrono::minutes(5);
  bool requeue = true;                 // For the jobs that do not say.
  bool only_reports = false;           // Victims are chosen and named, and left running.
  std::optional<Strings> namespaces;   // Globs for those in which victims may be; nothing for all.
  std::chrono::seconds protect_for{};  // After a job's start, from a higher priority.
  std::optional<std::chrono::seconds> reclaim_after;  // When anyone may take the workers of a finished job.

  bool allows_victims_in(const std::string& namespace_name) const {
    return !namespaces || matches_any(*namespaces, namespace_name);
  }
};

struct TenantSettings {
  double weight = 1;
  std::optional<int64_t> max_gpus;
};

struct FairShareSettings {
  bool enabled = true;
  std::chrono::seconds half_life = std::chrono::hours(72);
  std::string tenant_label;  // Of namespaces. One that lacks it is a tenant by itself.
  std::map<std::string, TenantSettings> tenants;

  TenantSettings of(const std::string& tenant) const {
    const auto found = tenants.find(tenant);
    return !enabled || found == tenants.end() ? TenantSettings() : found->second;
  }
};

struct PlacementSettings {
  enum class Mode : uint8_t { kDecide, kAdvise };

  bool enabled = true;  // Whether the webhook sends pods to our scheduler.
  Mode mode = Mode::kDecide;
  bool pack_by_default = false;
  bool gang_by_default = false;
  bool all_gpu_pods = false;  // Whether it sends the GPU pods that have no annotation too.
  std::string scheduler_name = "rayberth";
  Strings gpu_resources = {"nvidia.com/gpu", "nvidia.com/gpu.shared", "nvidia.com/mig-*",
                           "amd.com/gpu",    "google.com/tpu",        "gpu.*/gpu",
                           "gpu.*/mig",      "tpu.google.com/device"};
  std::chrono::seconds charge_time{30};
  GroupLimits groups;
  QueueSettings queue;
  EvictionSettings eviction;
  FairShareSettings fair_share;

  bool may_evict() const { return mode == Mode::kDecide; }
  std::string sampled_scheduler_name() const { return scheduler_name + "-sampled"; }
  bool is_our_scheduler(const std::string& name) const {
    return name == scheduler_name || name == sampled_scheduler_name();
  }
};

// A sign that a node is going away, or is broken: one of a taint, a condition and a label.
struct Sign {
  // Which of the pods that asked for a drain we evict.
  enum class Evicts : uint8_t { kNone, kProtected, kAll };

  std::string taint;  // A glob for its key.
  std::string condition;
  bool when_false = false;  // The condition is a sign when it is False.
  std::string message;      // A part of the condition's, in any letter case.
  std::string label;
  std::string value;  // Of the taint or label; empty for any.
  Evicts evicts = Evicts::kNone;
  bool is_warning = false;  // For a sign of health that does not close the node.
};

struct DrainSettings {
  std::chrono::seconds default_time{};  // For workers with no `drain-seconds`; 0 is off.
  bool protect_gangs = true;            // From node autoscalers' consolidation.
  std::vector<Sign> signs;              // Besides the built-in ones.
};

struct HealthSettings {
  std::vector<Sign> signs;  // Besides the built-in ones.
  int64_t max_closed_percent = 50;
  std::chrono::seconds quarantine = std::chrono::minutes(5);  // The first.
};

// The configuration file. One file serves every command, so that they all agree.
struct Config {
  LabelSettings labels;
  PlacementSettings placement;
  DrainSettings drain;
  HealthSettings health;
  bool autoscaler_labels_by_default = false;
  Strings ignored_checks;
};

}  // namespace rayberth
