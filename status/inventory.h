#pragma once

#include "kube/api/resources.h"
#include "placement/schedule/scheduler.h"

namespace rayberth {

// What rayberth last said of a gated job. It is read only where too little else can be.
inline constexpr Resource kWaitingEvents{"Event",
                                         "events",
                                         "/api/v1",
                                         Resource::kNamespaced,
                                         "what rayberth last said of a gated job is not known",
                                         "reason=GroupWaiting"};

// A job by the name that people know it by.
struct JobName {
  std::string namespace_name;
  std::string cluster;  // The RayCluster's; empty for a pod of none.
  std::string job;      // Such as `rayjob/tune`, `raycluster/train` or `pod/x`.
};

// Where the objects and the configuration came from, in words.
struct Origin {
  std::string source;
  std::string configuration;
};

// A cluster's objects as far as they can be read: the engine's view of them, and the names that it does not
// keep.
class Inventory {
 public:
  Inventory(Config config, Origin origin);

  // It passes over kinds that it has no use for. Throws BadValue.
  void put(std::string_view kind, const Json& object);
  void erase(Kind kind, const std::string& key) { apply(Gone{kind, key}); }
  void note_listed(Kind kind) { apply(Synced{kind}); }
  Strings keys(Kind kind, std::string_view api_kind) const { return scheduler_.keys(kind, api_kind); }
  // `cause` says why some or all of a kind are not among the objects. Call it in the order of kResources.
  void note_missing(const Resource& resource, const std::string& cause);

  // Has the engine plan all that waits. That stands in books() until the next change.
  void forecast(Time now);
  void drop_forecast() { scheduler_.apply(Leading{false}, {}); }
  Explanation explain(const std::string& uid, Time now) { return scheduler_.apply(ExplainCall{uid}, now); }

  const Books& books() const { return scheduler_.books(); }
  const Origin& origin() const { return origin_; }
  const Strings& missing() const { return missing_; }
  // Whether it holds all that decides what fits.
  bool tells_room() const { return tells_room_; }
  bool has_all(std::string_view kind) const { return !incomplete_.contains(kind); }
  // It rises with every change.
  uint64_t revision() const { return revision_; }

  JobName name_of(const PodState& pod) const;
  // The RayClusters that are, or belong to, a job such as `rayjob/tune`, by UID. An empty namespace is any.
  std::map<std::string, JobName> clusters_of(const std::string& namespace_name, const std::string& job) const;
  // These two take a pending pod. The gates are those that are not ours.
  Strings gates_of(const std::string& uid) const;
  // What rayberth, or else its scheduler, last said of it; empty if nothing.
  std::string last_word_on(const PodNeeds& pod) const;
  // The configured levels, or else the one key that most gangs name, or else zones.
  Strings levels() const;

 private:
  struct Remark {
    std::string time;
    std::string message;
  };

  void apply(Fact fact);
  void take_notes(const Fact& fact, const Json& object);

  Scheduler scheduler_;
  Origin origin_;
  Strings missing_;
  std::set<std::string_view> incomplete_;
  bool tells_room_ = true;
  bool has_slices_ = false;
  uint64_t revision_ = 0;
  std::unordered_map<std::string, JobName> clusters_;  // These three are by UID.
  std::unordered_map<std::string, Strings> gates_;
  std::unordered_map<std::string, Remark> remarks_;
};

}  // namespace rayberth
