#include "kube/client/events.h"

#include "kube/api/timestamp.h"
#include "runtime/log.h"

namespace rayberth {

void EventRecorder::warn(const PodRef& pod, std::string_view reason, std::string_view message) {
  constexpr size_t kLongestQueue = 10'000;
  log::warn(message, {{"reason", reason}, {"namespace", pod.namespace_name}, {"pod", pod.name}});
  if (queue_.size() >= kLongestQueue) return;  // The log has it.

  const size_t identity = std::hash<std::string>()(fmt::format("{} {} {}", pod.uid, reason, message));
  const std::string now = format_timestamp(std::chrono::system_clock::now());
  const Json event = Json::Object{
      {"metadata", Json::Object{{"name", fmt::format("{}.{:x}", component_, identity)}}},
      {"involvedObject", Json::Object{{"apiVersion", "v1"},
                                      {"kind", "Pod"},
                                      {"namespace", pod.namespace_name},
                                      {"name", pod.name},
                                      {"uid", pod.uid}}},
      {"type", "Warning"},
      {"reason", reason},
      {"message", message},
      {"source", Json::Object{{"component", component_}}},
      {"firstTimestamp", now},
      {"lastTimestamp", now},
      {"count", 1},
  };
  queue_.push_back(post(fmt::format("/api/v1/namespaces/{}/events", url_escape(pod.namespace_name)), event));
  if (queue_.size() == 1) spawn(client_->io(), drain());
}

Task<> EventRecorder::drain() {
  for (; !queue_.empty(); queue_.pop_front()) {
    const Result<ApiReply> reply = co_await client_->send_patiently(queue_.front());
    if (!reply || (!reply->ok() && reply->status != 409))
      log::warn("cannot create events", {{"error", describe(reply)}});
  }
}

}  // namespace rayberth
