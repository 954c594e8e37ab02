#include "extender/protocol/verbs.h"

namespace rayberth {
namespace {

// From this many nodes, a scan takes about as long as the time between two pods of a gang that is being
// created.
constexpr size_t kCostlyScan = 1000;
constexpr std::chrono::milliseconds kBetweenSiblings(30);

}  // namespace

FilterReply Verbs::filter(const NodesRequest& request, Time now) {
  const Nodes offered = scheduler_->view().cluster.nodes_named(request.names);
  const FilterAnswer answer = scheduler_->apply(FilterCall{request.needs, offered}, now);
  // An error brings timed retries, by which time the cache will have the node.
  if (has(answer.per_node, Refusal::kUnknownNode))
    return {encode_error(text_of(Refusal::kUnknownNode)), answer.reason};
  if (!answer.nodes.empty()) bindings_.remember(request.pod, request.needs.uid, answer.of_gang);
  FilterReply reply{encode_filter(request, offered, answer), answer.reason};
  if (offered.size() < kCostlyScan) return reply;
  if (now < answer.gathered_at + kBetweenSiblings) reply.patience = FilterReply::Patience::kForSiblings;
  if (answer.opens_hold) reply.patience = FilterReply::Patience::kForNominations;
  return reply;
}

std::string Verbs::prioritize(const NodesRequest& request, Time now) {
  const Nodes offered = scheduler_->view().cluster.nodes_named(request.names);
  return encode_priorities(scheduler_->apply(PrioritizeCall{request.needs, offered}, now));
}

std::pair<std::string, bool> Verbs::preempt(const PreemptRequest& request, Time now) {
  const Candidate* chosen = scheduler_->apply(PreemptCall{request.needs, request.candidates}, now);
  return {encode_preemption(chosen), chosen != nullptr};
}

}  // namespace rayberth
