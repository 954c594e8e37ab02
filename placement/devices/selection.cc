#include "placement/devices/selection.h"

namespace rayberth {

Selection::Selection(uint64_t id, const Strings& selectors) : id_(id) {
  std::ranges::transform(selectors, std::back_inserter(selectors_), cel::parse);
}

std::optional<bool> Selection::judge(const std::string& driver, const SliceDevice& device) const {
  std::optional<bool> result = true;
  for (const std::optional<cel::Syntax>& selector : selectors_) {
    const std::optional<bool> matches = selector ? cel::evaluate(*selector, driver, device) : std::nullopt;
    if (matches == false) return result ? matches : std::nullopt;
    if (!matches) result.reset();
  }
  return result;
}

}  // namespace rayberth
