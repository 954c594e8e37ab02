#include "extender/protocol/wire.h"

#include "document/read.h"

namespace rayberth {
namespace {

// The decoder may take parts out of the document.
template <class Decoder>
Result<std::invoke_result_t<Decoder, Json&>> parse_with(std::string_view body, const Decoder& decoder) {
  static constexpr std::array<std::string_view, 9> kSkipped = {
      "managedFields", "images",       "conditions",    "addresses",     "nodeInfo",
      "volumes",       "volumeMounts", "livenessProbe", "readinessProbe"};
  // A whole Node is about 100 values without those.
  Result<Json> root = parse_json(body, {.max_values = 1'000'000, .skipped = kSkipped});
  return root ? decode(*root, [&](const Json&) { return decoder(*root); }) : failure(root);
}

const Json& pod_in(const Json& root) {
  const Json& pod = root.require("Pod");
  pod.require("metadata").require("name");
  return pod;
}

// Takes the list of nodes out of `root`.
NodesRequest decode_nodes_request(Json& root) {
  NodesRequest request;
  request.pod = decode_pod(pod_in(root));
  request.needs = decode_needs(root["Pod"], request.pod);
  request.whole_nodes = root["NodeNames"].is_null();
  if (request.whole_nodes && root["Nodes"].is_null())
    root.reject("the request has neither NodeNames nor Nodes");
  Json::Array& nodes =
      (request.whole_nodes ? root.edit("Nodes").edit("items") : root.edit("NodeNames")).edit_items();
  request.names.reserve(nodes.size());
  for (const Json& node : nodes)
    request.names.emplace_back((request.whole_nodes ? node["metadata"]["name"] : node).str());
  request.nodes = std::make_unique<Json::Array>(std::move(nodes));
  return request;
}

PreemptRequest decode_preempt_request(const Json& root) {
  PreemptRequest request;
  request.needs = decode_pod_needs(pod_in(root));
  const bool whole = root["NodeNameToMetaVictims"].is_null();
  for (const auto& [node, victims] : root[whole ? "NodeNameToVictims" : "NodeNameToMetaVictims"].members()) {
    Candidate& candidate =
        request.candidates.emplace_back(node, Strings(), victims["NumPDBViolations"].integer());
    for (const Json& pod : victims["Pods"].items())
      candidate.victims.push_back((whole ? pod["metadata"]["uid"] : pod["UID"]).str());
  }
  return request;
}

// Preemption cannot lift any of our refusals, so all are unresolvable.
Json refusals(const NodesRequest& request, const Decision& decision) {
  Json::Object failed;
  for (size_t i = 0; i < decision.per_node.size(); ++i) {
    failed.push_back(
        {std::string(request.names[i]), fmt::format("{}{}", kMessagePrefix, text_of(decision.per_node[i]))});
  }
  // For a reason that is the same everywhere, one entry is enough.
  if (failed.empty() && !request.names.empty())
    failed.push_back({std::string(request.names.front()), decision.message()});
  return failed;
}

}  // namespace

Result<NodesRequest> parse_nodes_request(std::string_view body) {
  return parse_with(body, decode_nodes_request);
}
Result<PreemptRequest> parse_preempt_request(std::string_view body) {
  return parse_with(body, decode_preempt_request);
}

Result<BindCall> parse_bind_request(std::string_view body) {
  return parse_with(body, [](const Json& root) {
    BindCall call;
    call.pod.namespace_name = root.require("PodNamespace").str();
    call.pod.name = root.require("PodName").str();
    call.pod.uid = root.require("PodUID").str();
    call.node_name = root.require("Node").str();
    return call;
  });
}

std::string encode_filter(const NodesRequest& request, const Nodes& offered, const Decision& decision) {
  Json reply;
  Json::Array& passed =
      (request.whole_nodes ? reply.edit("Nodes").edit("items") : reply.edit("NodeNames")).edit_items();
  // The decision's nodes are in the order of the offer.
  for (size_t i = 0; i < offered.size() && passed.size() < decision.nodes.size(); ++i) {
    if (offered[i] != decision.nodes[passed.size()]) continue;
    passed.push_back((*request.nodes)[i]);
  }
  if (decision.nodes.empty()) reply.edit("FailedAndUnresolvableNodes") = refusals(request, decision);
  return to_json(reply);
}

std::string encode_priorities(const Nodes& best) {
  // A host that is left out scores 0.
  Json::Array scores;
  for (const NodeState* node : best)
    scores.emplace_back(Json::Object{{"Host", node->node.name}, {"Score", 10}});
  return to_json(std::move(scores));
}

std::string encode_preemption(const Candidate* chosen) {
  Json reply;
  Json& nodes = reply.edit("NodeNameToMetaVictims") = Json::Object();
  if (chosen != nullptr) {
    Json::Array pods;
    for (const std::string& uid : chosen->victims) pods.emplace_back(Json::Object{{"UID", uid}});
    nodes.edit(chosen->node_name) =
        Json::Object{{"Pods", std::move(pods)}, {"NumPDBViolations", chosen->budget_violations}};
  }
  return to_json(reply);
}

std::string encode_error(std::string_view message) {
  return to_json(
      Json::Object{{"Error", message.empty() ? "" : fmt::format("{}{}", kMessagePrefix, message)}});
}

}  // namespace rayberth
