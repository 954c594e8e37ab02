#include "extender/protocol/leadership.h"

namespace rayberth {

void Leadership::note_holder(const std::string& holder) {
  const bool is_on_our_host = holder.starts_with(prefix_);
  shares_our_host_ |= is_on_our_host;
  // A kube-scheduler on another host is known by its calls, for as long as the holder stays the same.
  leads_ = is_on_our_host || (leads_ && !shares_our_host_ && !holder.empty() && holder == holder_);
  holder_ = holder;
}

}  // namespace rayberth
