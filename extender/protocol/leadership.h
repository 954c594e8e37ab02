#pragma once

#include <string>

namespace rayberth {

// Whether our kube-scheduler is the one that holds the Lease. It names itself there after its host, which the
// containers of a pod share.
class Leadership {
 public:
  explicit Leadership(const std::string& host_name) : prefix_(host_name + '_') {}

  bool leads() const { return leads_; }

  // Without a Lease there is no election, and so no other leader.
  void note_no_lease() { leads_ = true; }
  void note_holder(const std::string& holder);
  // Only a kube-scheduler that leads calls its extender.
  void note_call() { leads_ = true; }

 private:
  std::string prefix_;
  std::string holder_;
  bool leads_ = false;
  bool shares_our_host_ = false;
};

}  // namespace rayberth
