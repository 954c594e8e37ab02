#include "kube/client/events.h"

#include "kube/api/timestamp.h"
#include "runtime/log.h"

namespace rayberth {

void EventRecorder::warn(const PodRef& pod, std::string_view reason, std::string_view message) {
  record({"v1", "Pod", pod.namespace_name, pod.name, pod.uid}, reason, message);
}

void EventRecorder::record(const ObjectRef& object, std::string_view reason, std::string_view message,
                           std::string_view occasion, bool is_warning) {
  constexpr size_t kLongestQueue = 10'000;
  log::write(is_warning ? log::Level::kWarn : log::Level::kInfo, message,
             {{"reason", reason}, {"namespace", object.namespace_name}, {lower(object.kind), object.name}});
  if (queue_.size() >= kLongestQueue) return;  // The log has it.

  const size_t identity =
      std::hash<std::string>()(fmt::format("{} {} {}{}", object.uid, reason, message, occasion));
  const std::string now = format_timestamp(std::chrono::system_clock::now());
  const Json event = Json::Object{
      {"metadata", Json::Object{{"name", fmt::format("{}.{:x}", component_, identity)}}},
      {"involvedObject", Json::Object{{"apiVersion", object.api_version},
                                      {"kind", object.kind},
                                      {"namespace", object.namespace_name},
                                      {"name", object.name},
                                      {"uid", object.uid}}},
      {"type", is_warning ? "Warning" : "Normal"},
      {"reason", reason},
      {"message", message},
      {"source", Json::Object{{"component", component_}}},
      {"firstTimestamp", now},
      {"lastTimestamp", now},
      {"count", 1},
  };
  // Those about a node are kept there.
  const std::string namespace_name = object.namespace_name.empty() ? "default" : object.namespace_name;
  queue_.push_back(post(fmt::format("/api/v1/namespaces/{}/events", url_escape(namespace_name)), event));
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
