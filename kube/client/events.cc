#include "kube/client/events.h"

#include "kube/api/timestamp.h"
#include "runtime/log.h"

namespace rayberth {

void EventRecorder::warn(const PodRef& pod, std::string_view reason, std::string_view message) {
  warn("v1", "Pod", pod, reason, message);
}

void EventRecorder::warn(std::string_view api_version, std::string_view kind, const PodRef& object,
                         std::string_view reason, std::string_view message) {
  constexpr size_t kLongestQueue = 10'000;
  log::warn(message, {{"reason", reason}, {"namespace", object.namespace_name}, {lower(kind), object.name}});
  if (queue_.size() >= kLongestQueue) return;  // The log has it.

  const size_t identity = std::hash<std::string>()(fmt::format("{} {} {}", object.uid, reason, message));
  const std::string now = format_timestamp(std::chrono::system_clock::now());
  const Json event = Json::Object{
      {"metadata", Json::Object{{"name", fmt::format("{}.{:x}", component_, identity)}}},
      {"involvedObject", Json::Object{{"apiVersion", api_version},
                                      {"kind", kind},
                                      {"namespace", object.namespace_name},
                                      {"name", object.name},
                                      {"uid", object.uid}}},
      {"type", "Warning"},
      {"reason", reason},
      {"message", message},
      {"source", Json::Object{{"component", component_}}},
      {"firstTimestamp", now},
      {"lastTimestamp", now},
      {"count", 1},
  };
  queue_.push_back(
      post(fmt::format("/api/v1/namespaces/{}/events", url_escape(object.namespace_name)), event));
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
