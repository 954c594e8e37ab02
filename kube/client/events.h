#pragma once

#include <deque>

#include "kube/client/client.h"

namespace rayberth {

// Writes Events in the background, one at a time, so that no request waits for them.
class EventRecorder {
 public:
  EventRecorder(ApiClient& client, std::string component)
      : client_(&client), component_(std::move(component)) {}

  // The same warning about the same pod gives one Event, however often and from however many replicas.
  void warn(const PodRef& pod, std::string_view reason, std::string_view message);
  // The same about an object of any kind. Another `occasion` gives another Event.
  void record(const ObjectRef& object, std::string_view reason, std::string_view message,
              std::string_view occasion = "", bool is_warning = true);

 private:
  Task<> drain();

  ApiClient* client_;
  std::string component_;
  std::deque<ApiRequest> queue_;
};

}  // namespace rayberth
