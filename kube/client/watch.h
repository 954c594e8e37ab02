#pragma once

#include "kube/api/ray_cluster.h"
#include "kube/client/client.h"

namespace rayberth {

// Receives the objects of one collection. `put` and `erase` may throw BadValue; that object is skipped.
//
// A list calls begin_list, then put for every object, then end_list, which must forget the objects that
// were not put. A list can be abandoned and begun again. Until it ends, the old objects stay in use.
struct WatchHandlers {
  std::function<void()> begin_list;
  std::function<void(const Json&)> put;
  std::function<void(const Json&)> erase;
  std::function<void()> end_list;
};

struct WatchOptions {
  std::string resource;  // For logs and metrics.
  std::string path;
  std::string selectors;     // Query parameters.
  bool optional = false;     // Without its CRD, the collection is empty.
  bool dispensable = false;  // Without the right to read it, the same.
  int page_size = 250;
  // The server is asked to end each watch after this long, so a longer silence is a dead connection.
  std::chrono::seconds period{30};
  std::chrono::seconds grace{10};
};

// The selector under which a pod that finishes is reported as deleted.
inline std::string unfinished_pods() {
  return "fieldSelector=" + url_escape("status.phase!=Succeeded,status.phase!=Failed");
}

inline WatchOptions all_ray_clusters() {
  return {
      .resource = "rayclusters", .path = std::string(kRayClustersPath), .optional = true, .page_size = 50};
}

// Such as `resourceslices`. An installation whose rights are older than its program goes on without them.
inline WatchOptions all_of_devices(const std::string& resource) {
  return {.resource = resource,
          .path = "/apis/resource.k8s.io/v1/" + resource,
          .optional = true,
          .dispensable = true};
}

// Keeps the handlers' view of a collection current: a paged list, then watches, and a new list when the
// server no longer has the history.
class Watch {
 public:
  Watch(ApiClient& client, WatchOptions options, WatchHandlers handlers);

  // Has run() wait until that watch has tried its first list. It must outlive this one.
  void start_after(const Watch& other) { after_ = &other; }
  // Never ends. The watch must outlive the io_context's run.
  Task<> run();

  // One list, for a command that needs no updates.
  Task<Result<>> list();

  const std::string& resource() const { return options_.resource; }
  // Why the view cannot be relied on: no list has ended yet, or a right is missing. Empty when it can.
  std::string problem() const;
  Clock::time_point last_contact() const { return last_contact_; }
  uint64_t lists() const { return lists_; }
  uint64_t failures() const { return failures_; }

 private:
  Task<Result<>> watch();
  Task<> check_for_rollback();
  void deliver(const std::function<void(const Json&)>& handler, const Json& object) const;
  std::unexpected<Error> refused(std::string_view verb, const Result<ApiReply>& reply);
  std::string url(std::string_view parameters) const;

  ApiClient* client_;
  WatchOptions options_;
  WatchHandlers handlers_;
  const Watch* after_ = nullptr;
  std::string version_;  // Empty when a list is due.
  bool synced_ = false;
  bool absent_ = false;
  std::string missing_right_;
  Clock::duration retry_after_{};
  Clock::time_point last_contact_ = Clock::now();
  uint64_t lists_ = 0;
  uint64_t failures_ = 0;
};

}  // namespace rayberth
