#pragma once

#include "kube/cel/evaluate.h"

namespace rayberth {

// The selectors of a class, followed by those of a request.
class Selection {
 public:
  // No other has the same `id`.
  Selection(uint64_t id, const Strings& selectors);

  uint64_t id() const { return id_; }
  // Nothing where only kube-scheduler can tell. We then take the device to match.
  std::optional<bool> judge(const std::string& driver, const SliceDevice& device) const;

 private:
  uint64_t id_;
  std::vector<std::optional<cel::Syntax>> selectors_;
};

using SharedSelection = std::shared_ptr<const Selection>;

}  // namespace rayberth
