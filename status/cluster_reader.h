#pragma once

#include "kube/client/informer.h"
#include "status/installed_config.h"
#include "status/inventory.h"

namespace rayberth {

// Reads as much of a cluster as its user may, and changes nothing.
class ClusterReader {
 public:
  // `client` must outlive it. What may not be listed everywhere is listed in `namespace_name`.
  ClusterReader(ApiClient& client, std::string config_path, std::string namespace_name);

  // Finds the configuration and lists everything. After an error it can be called again.
  Task<Result<>> read();
  // These three need a read() that succeeded.
  Inventory& inventory() { return *inventory_; }
  // Keeps the inventory current for as long as the client's io_context runs.
  void follow();
  // Why it has ceased to be current; empty if it has not.
  Task<std::string> problem();

  std::string source() const;

 private:
  Task<Result<ChosenConfig>> find_config();
  Task<Result<bool>> may_list(std::string path);
  Task<bool> lacks_group(std::string path);
  Task<Result<>> list(const Resource& resource);
  Task<Result<>> list_lease();
  Task<> read_history();
  Task<> follow_history();

  ApiClient* client_;
  std::string config_path_;
  std::string namespace_name_;
  std::string history_namespace_;
  std::unique_ptr<Inventory> inventory_;
  std::list<Informer> watches_;
};

}  // namespace rayberth
