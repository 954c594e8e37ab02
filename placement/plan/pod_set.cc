#include "placement/plan/pod_set.h"

#include "placement/plan/matching.h"

namespace rayberth {
namespace {

// What the pod's spec prefers outweighs the packing that nobody asked for.
Nodes lay_out_on_liked_nodes(const Layout& layout, const std::vector<Opening>& openings) {
  const auto dislike = [](const Opening& opening) { return opening.rank.tier / Rank::kStated; };
  const int least = dislike(std::ranges::min(openings, {}, dislike));
  std::vector<Opening> liked = openings;
  std::erase_if(liked, [&](const Opening& opening) { return dislike(opening) > least; });
  return liked.size() == openings.size() ? Nodes() : lay_out(layout, std::move(liked));
}

// Leaves each replica domain room for no more than one replica, on its best nodes.
void keep_replicas_apart(const Layout& layout, std::vector<Opening>& openings) {
  const Level level = level_of(layout.rules.replica_topology, layout.hierarchy);
  std::map<std::string, int64_t> left;
  for (const NodeState* anchor : layout.anchors) left[domain_of(*anchor, level)] = 0;
  for (const Replica& replica : layout.replicas) {
    if (replica.anchor != nullptr) left[domain_of(*replica.anchor, level)] = replica.pods;
  }
  std::ranges::stable_sort(openings, {}, &Opening::rank);
  for (Opening& opening : openings) {
    int64_t& room =
        left.try_emplace(domain_of(*opening.node, level), layout.replicas.back().pods).first->second;
    opening.room = std::min(opening.room, room);
    room -= opening.room;
  }
  std::erase_if(openings, [](const Opening& opening) { return opening.room == 0; });
}

}  // namespace

NodeIds ids_of(const Nodes& nodes) {
  NodeIds ids;
  for (const NodeState* node : nodes) {
    if (node != nullptr) ids.push_back(node->id);
  }
  std::ranges::sort(ids);
  return ids;
}

NodeIds ids_without(const Cluster& cluster, const Nodes& nodes) {
  NodeIds rest;
  std::ranges::set_difference(ids_of(cluster.nodes()), ids_of(nodes), std::back_inserter(rest));
  return rest;
}

void PodSetRequest::close(const Nodes& nodes) {
  NodeIds all;
  std::ranges::set_union(closed, ids_of(nodes), std::back_inserter(all));
  closed = std::move(all);
}

Amounts PodSetRequest::request() const {
  Amounts largest;
  for (const PodRequest& member : members) largest.raise_to(member.pod->request);
  return largest;
}

std::vector<const PodRequest*> PodSetRequest::kinds() const {
  std::vector<const PodRequest*> all;
  for (const PodRequest& member : members) {
    if (std::ranges::none_of(all, [&](const PodRequest* known) { return known->is_like(member); }))
      all.push_back(&member);
  }
  return all;
}

std::vector<Opening> openings_for(const PodSetRequest& set, const Nodes& nodes, const Draft& draft,
                                  const Scorer* scorer) {
  const Amounts request = set.request();
  const std::vector<const PodRequest*> kinds = set.kinds();
  const bool one_each = std::ranges::any_of(set.members, [](const PodRequest& member) {
    return member.pod->scheduling.one_per_node || member.pod->scheduling.has_claims;
  });
  const NodeIds taken = one_each ? ids_of(set.layout.anchors) : NodeIds();
  const Bid bid = scorer == nullptr ? Bid() : scorer->bid(*set.members.front().pod, request, set.is_leader);
  std::vector<Opening> openings;
  for (const NodeState* node : nodes) {
    const Amounts& free = draft.free(*node);
    const int64_t room = slots(request, free);
    if (room == 0 || std::ranges::binary_search(taken, node->id) ||
        std::ranges::binary_search(set.closed, node->id) ||
        std::ranges::none_of(kinds, [&](const PodRequest* kind) { return kind->may_use(*node); })) {
      continue;
    }
    openings.push_back(
        {node, one_each ? 1 : room, scorer == nullptr ? Rank() : scorer->rank(bid, *node, free)});
  }
  if (set.layout.parts_replicas) keep_replicas_apart(set.layout, openings);
  return openings;
}

Nodes place_set(const PodSetRequest& set, const std::vector<Opening>& openings) {
  if (room_in(openings) < std::ssize(set.members)) return {};
  if (set.kinds().size() > 1) return match_members(set, openings);
  const bool has_likes = !set.members.front().pod->scheduling.preferences.empty();
  if (has_likes && set.layout.scatter.keys.empty() && set.layout.rules.preferred_topology.empty()) {
    if (Nodes nodes = lay_out_on_liked_nodes(set.layout, openings); !nodes.empty()) return nodes;
  }
  return lay_out(set.layout, openings);
}

}  // namespace rayberth
