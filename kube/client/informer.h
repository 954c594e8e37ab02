#pragma once

#include "kube/api/resources.h"
#include "kube/client/client.h"

namespace rayberth {

// Where an Informer keeps one collection. `put` and `key_of` may throw BadValue; that object is skipped.
struct Store {
  std::function<void(const Json&)> put;
  // A store that keeps nothing may leave out the rest.
  std::function<std::string(const Json&)> key_of = [](const Json&) { return ""; };
  // One by one, since a copy of every pod's UID would be a sixth of the extender's memory.
  std::function<void(const KeySink&)> visit_keys = [](const KeySink&) {};
  std::function<void(const std::string& key)> erase = [](const std::string&) {};
  std::function<void()> on_listed = [] {};
};

// A Store::visit_keys. `map` must outlive it.
auto keys_in(const auto& map) {
  return [&map](const KeySink& take) {
    for (const auto& entry : map) take(entry.first);
  };
}

inline std::string name_of_object(const Json& object) {
  return object["metadata"]["name"].str();
}

struct InformerOptions {
  std::string resource;  // For logs and metrics.
  std::string path;
  std::string selectors;     // Query parameters.
  bool optional = false;     // Without its CRD, the collection is empty.
  bool dispensable = false;  // Without the right to read it, the same.
  int page_size = 125;
  // The server is asked to end each watch after this long, so a longer silence is a dead connection.
  std::chrono::seconds period{30};
  std::chrono::seconds grace{10};
  Strings other_paths;  // Tried in turn, while `path` is not served.
};

// An empty namespace is all of them.
InformerOptions options_for(const Resource& resource, const std::string& namespace_name = "");

// For a server that has little memory.
inline InformerOptions in_small_pages(InformerOptions options) {
  options.page_size = 100;
  return options;
}

// Keeps a store current: a paged list, then watches, and a new list when the server no longer has the
// history. After a list, it erases what the store had before and the list had not.
class Informer {
 public:
  Informer(ApiClient& client, InformerOptions options, Store store);

  // Has run() wait until that one has tried its first list. It must outlive this one.
  void start_after(const Informer& other) { after_ = &other; }
  // Never ends. It must outlive the io_context's run.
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
  Task<> find_path();
  Task<Result<>> watch();
  Task<> check_for_rollback();
  void deliver(const std::function<void(const Json&)>& handler, const Json& object) const;
  std::unexpected<Error> refused(std::string_view verb, const Result<ApiReply>& reply);
  std::string url(std::string_view parameters) const;

  ApiClient* client_;
  InformerOptions options_;
  Store store_;

  const Informer* after_ = nullptr;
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
