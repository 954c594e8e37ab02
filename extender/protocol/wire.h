#pragma once

#include "placement/binding/facts.h"

// kube-scheduler's requests and our answers. With nodeCacheCapable it sends names; without, whole Nodes.
namespace rayberth {

struct NodesRequest {
  Pod pod;
  PodNeeds needs;
  bool whole_nodes = false;
  std::unique_ptr<const Json::Array> nodes;  // As they were sent.
  std::vector<std::string_view> names;       // Into `nodes`.
};

struct PreemptRequest {
  PodNeeds needs;
  std::vector<Candidate> candidates;
};

Result<NodesRequest> parse_nodes_request(std::string_view body);
Result<PreemptRequest> parse_preempt_request(std::string_view body);
// Without its ticket.
Result<BindCall> parse_bind_request(std::string_view body);

// `offered` is in the order of the request's names.
std::string encode_filter(const NodesRequest& request, const Nodes& offered, const Decision& decision);
std::string encode_priorities(const Nodes& best);
std::string encode_preemption(const Candidate* chosen);
// For filter and bind. An empty message is success.
std::string encode_error(std::string_view message);

}  // namespace rayberth
