#pragma once

#include "extender/protocol/leadership.h"
#include "kube/client/client.h"

namespace rayberth {

// Follows the Lease for which kube-schedulers compete.
class Lease {
 public:
  // `client` must outlive it.
  Lease(ApiClient& client, const std::string& namespace_name, const std::string& name);

  // Never ends. Calls `on_read` after each reading, about once a second.
  Task<> run(std::function<void()> on_read);

  bool is_ours() const { return leadership_.leads(); }
  void note_call();

 private:
  ApiClient* client_;
  std::string path_;
  Leadership leadership_;
  bool called_ = false;  // Since the reading that is under way began.
};

}  // namespace rayberth
