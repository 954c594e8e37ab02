#pragma once

#include "kube/api/resources.h"
#include "placement/scheduler.h"

namespace rayberth {

// What rayberth last said of a gated job. It is read only where too little else can be.
inline constexpr Resource kWaitingEvents{"Event",
                                         "events",
                                         "/api/v1",
                                         Resource::kNamespaced,
                                         "what rayberth last said of a gated job is not known",
                                         "reason=GroupWaiting"};

// That of rayberth's kube-schedulers. Whoever may not read it only misses one sign that none of them runs.
inline constexpr Resource kSchedulerLease{"Lease",
                                          "leases",
                                          "/apis/coordination.k8s.io/v1",
                                          Resource::kDispensable,
                                          "",
                                          "metadata.name=rayberth-scheduler"};

// Where the objects and the configuration came from, in words.
struct Origin {
  std::string source;
  std::string configuration;
  bool is_live = false;
};

// A cluster's objects as far as they can be read, and the engine that is told of them.
class Inventory {
 public:
  Inventory(Config config, Origin origin);

  // It passes over kinds that it has no use for. Throws BadValue.
  void put(std::string_view kind, const Json& object);
  void erase(Kind kind, const std::string& key) { apply(Gone{kind, key}); }
  void note_listed(Kind kind) { apply(Synced{kind}); }
  void visit_keys(Kind kind, std::string_view api_kind, const KeySink& take) const {
    scheduler_.visit_keys(kind, api_kind, take);
  }
  // The ConfigMap rayberth-history, or null where there is none.
  void put_history(const Json& config_map);
  const Config& config() const { return scheduler_.config(); }
  // What is wrong with it; empty if nothing is, or none was looked for.
  const std::string& history_problem() const { return history_problem_; }
  void note_history_unread(std::string why) { history_problem_ = std::move(why); }
  // `cause` says why some or all of a kind are not among the objects. Call it in the order of kResources.
  void note_missing(const Resource& resource, const std::string& cause);

  Report report(Time now);
  PodReport report_on_pod(const std::string& uid, Time now) {
    return scheduler_.report_on_pod(uid, knowledge(), now);
  }
  WorkloadsReport report_on_workloads(const Strings& ids, Time now) {
    return scheduler_.report_on_workloads(ids, knowledge(), now);
  }
  std::vector<JobNotice> notices(Time now) const { return scheduler_.report_notices(now); }
  // Why no extender seems to be running; empty if one may be.
  std::string extender_problem(Time now) const;
  // The workloads that are, or belong to, a job such as `rayjob/tune`, by ID. An empty namespace is any.
  std::map<std::string, JobName> workloads_of(const std::string& namespace_name,
                                              const std::string& job) const;

  // The kinds of the jobs of that name, in lower case.
  std::set<std::string> kinds_of(const std::string& name) const;

  const Origin& origin() const { return origin_; }
  const Strings& missing() const { return missing_; }
  // Whether it holds all that decides what fits.
  bool tells_room() const { return tells_room_; }
  bool has_all(std::string_view kind) const { return !incomplete_.contains(kind); }
  // It rises with every change.
  uint64_t revision() const { return revision_; }

 private:
  struct Remark {
    std::string time;
    std::string message;
  };

  void apply(Fact fact);
  Knowledge knowledge() const;

  Scheduler scheduler_;
  Origin origin_;
  Strings missing_;
  std::set<std::string_view> incomplete_;
  bool tells_room_ = true;
  bool has_slices_ = false;
  std::set<std::string> owner_kinds_;  // Of the pods that are in a workload, in lower case.
  uint64_t revision_ = 0;
  std::optional<Time> lease_ends_;
  std::string history_problem_;
  std::unordered_map<std::string, Remark> remarks_;  // By UID.
};

}  // namespace rayberth
