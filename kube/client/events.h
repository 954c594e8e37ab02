#pragma once

#include <deque>

#include "kube/client/client.h"

namespace rayberth {

// Writes warning Events in the background, one at a time, so that no request waits for them.
class EventRecorder {
 public:
  EventRecorder(ApiClient& client, std::string component)
      : client_(&client), component_(std::move(component)) {}

  // The same warning about the same pod gives one Event, however often and from however many replicas.
  void warn(const PodRef& pod, std::string_view reason, std::string_view message);
  // The same about an object of another kind.
  void warn(std::string_view api_version, std::string_view kind, const PodRef& object,
            std::string_view reason, std::string_view message);

 private:
  Task<> drain();

  ApiClient* client_;
  std::string component_;
  std::deque<ApiRequest> queue_;
};

}  // namespace rayberth
