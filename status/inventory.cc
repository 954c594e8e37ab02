#include "status/inventory.h"

#include "extender/protocol/objects.h"

namespace rayberth {
namespace {

std::string kind_in(const std::string& job) {
  return job.substr(0, job.find('/'));
}

}  // namespace

Inventory::Inventory(Config config, Origin origin)
    : scheduler_(std::move(config)), origin_(std::move(origin)) {}

// The engine is told no time, since it only takes note while it does not lead.
void Inventory::apply(Fact fact) {
  ++revision_;

  scheduler_.apply(std::move(fact), {});
}

void Inventory::put(std::string_view kind, const Json& object) {
  if (const auto known = kind_named(kind)) {
    has_slices_ |= *known == Kind::kDeviceSlice;
    Fact fact = seen(kind, object, scheduler_.config());
    if (const auto* pod = std::get_if<PodSeen>(&fact); pod != nullptr && !pod->pod.workload_id.empty())
      owner_kinds_.insert(kind_in(pod->pod.member ? pod->pod.member->job : pod->pod.owner));
    apply(std::move(fact));
  } else if (kind == "ConfigMap" && object["metadata"]["name"].str() == kHistoryName) {
    put_history(object);
  } else if (kind == kSchedulerLease.kind && object["metadata"]["name"].str() == "rayberth-scheduler") {
    const Json& spec = object["spec"];
    const Time ends =
        decode_time(spec["renewTime"]) + std::chrono::seconds(decode_seconds(spec["leaseDurationSeconds"]));
    lease_ends_ = std::max(lease_ends_.value_or(Time()), ends);
  } else if (kind == "Event" && object["reason"].str() == "GroupWaiting") {
    Remark remark;
    remark.time = object["lastTimestamp"].str();
    remark.message = object["message"].str();
    Remark& last = remarks_[object["involvedObject"]["uid"].str()];
    if (remark.time >= last.time) last = std::move(remark);
    ++revision_;
  }
}

void Inventory::put_history(const Json& config_map) {
  StoredHistory stored = decode_history(config_map);
  history_problem_ = describe(stored.state);
  apply(HistorySeen{std::move(stored.history)});
}

void Inventory::note_missing(const Resource& resource, const std::string& cause) {
  if (resource.group == kDevicesGroup && (!tells_room_ || (resource.kind != "ResourceSlice" && !has_slices_)))
    return;
  if (resource.is(Resource::kForItsPods) && !owner_kinds_.contains(lower(resource.kind))) return;
  missing_.push_back(fmt::format("{}, so {}", cause, resource.without));
  incomplete_.insert(resource.kind);
  tells_room_ &= resource.kind != "Node" && resource.kind != "Pod";
}

Knowledge Inventory::knowledge() const {
  return {tells_room_, has_all("RayCluster"), origin_.is_live,
          [this](const std::string& uid) { return remarks_.contains(uid) ? remarks_.at(uid).message : ""; }};
}

std::string Inventory::extender_problem(Time now) const {
  // For a standby to take over, and for our clock to be off.
  constexpr std::chrono::seconds kLeeway(10);
  const char* sign = "the pods that wait for it show no sign of one";
  if (lease_ends_ && now > *lease_ends_ + kLeeway) {
    sign = "the Lease rayberth-scheduler has run out";
  } else if (!scheduler_.seems_unattended(knowledge(), now)) {
    return "";
  }
  return fmt::format("No extender is running, so no job starts through rayberth: {}", sign);
}

Report Inventory::report(Time now) {
  std::erase_if(remarks_, [&](const auto& entry) { return !scheduler_.is_pending(entry.first); });
  return scheduler_.report(knowledge(), now);
}

std::map<std::string, JobName> Inventory::workloads_of(const std::string& namespace_name,
                                                       const std::string& job) const {
  std::map<std::string, JobName> found;
  for (const auto& [uid, one] : scheduler_.workloads().all()) {
    const bool is_here =
        namespace_name.empty() || one.namespace_name.empty() || one.namespace_name == namespace_name;
    if (!is_here || (one.job != job && lower(one.kind) + '/' + one.name != job)) continue;
    const JobName name{one.namespace_name, one.cluster, one.job};
    found.emplace(uid, name);
    for (const std::string& id : scheduler_.workloads().gathered_from(one)) found.emplace(id, name);
  }
  return found;
}

std::set<std::string> Inventory::kinds_of(const std::string& name) const {
  std::set<std::string> kinds;
  for (const auto& [uid, one] : scheduler_.workloads().all()) {
    if (one.job.ends_with('/' + name)) kinds.insert(kind_in(one.job));
  }
  return kinds;
}

}  // namespace rayberth
