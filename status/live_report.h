#pragma once

#include "status/cluster_reader.h"

namespace rayberth {

// A report that follows a cluster. It is made anew only when somebody asks for it.
class LiveReport {
 public:
  // `reader` must outlive it.
  explicit LiveReport(ClusterReader& reader);
  // One that never changes.
  explicit LiveReport(Json report) : report_(std::move(report)) {}

  // Never ends. Unless `is_read`, it first tries until the cluster has been read.
  Task<> run(bool is_read);

  // Brings it up to date, if enough has changed and time allows.
  void refresh();
  const Json& report() const { return report_; }
  // It differs after each change of the report.
  uint64_t revision() const { return revision_; }

 private:
  void set_problem(std::string problem);

  ClusterReader* reader_ = nullptr;
  bool following_ = false;
  Json report_;
  uint64_t revision_ = 0;
  std::optional<uint64_t> reported_;  // The inventory's revision.
  Clock::time_point rests_until_;
  Clock::time_point stale_at_;
};

}  // namespace rayberth
