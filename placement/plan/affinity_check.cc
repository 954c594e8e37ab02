#include "placement/plan/affinity_check.h"

namespace rayberth {
namespace {

// No label has this value.
constexpr std::string_view kAnyDomain = "*";

// A kind of pod, with its labels parsed.
using Labelled = std::pair<const PodTraits*, LabelSet>;

// The domain of a host port is the node itself, which needs no label.
const std::string* domain_under(const std::string& key, const NodeState& node) {
  return key.empty() ? &node.node.name : node.node.labels.find(key);
}

const PodAffinity& affinity_of(const PodTraits& pod) {
  static const PodAffinity none;
  return pod.affinity ? *pod.affinity : none;
}

// The keys under which the two may not share a domain.
void add_keys_between(const Labelled& one, const Labelled& other, std::set<std::string>& keys) {
  for (const auto& [from, to] : {std::pair(&one, &other), {&other, &one}}) {
    for (const PodTerm& term : affinity_of(*from->first).forbidden) {
      if (term.selects(to->first->namespace_name, to->second).value_or(true)) keys.insert(term.topology_key);
    }
  }
  const std::vector<HostPort>& ports = affinity_of(*one.first).host_ports;
  if (std::ranges::find_first_of(ports, affinity_of(*other.first).host_ports, &HostPort::clashes_with) !=
      ports.end())
    keys.insert("");
}

// Members that have the same rules count once, unless some other pod's rule may tell their labels apart.
std::vector<Labelled> members_of(const PodSetRequest& set, bool by_labels) {
  std::vector<Labelled> members;
  for (const PodRequest& member : set.members) {
    const auto is_alike = [&](const Labelled& known) {
      return known.first == member.traits ||
             (!by_labels && affinity_of(*known.first) == affinity_of(*member.traits));
    };
    if (member.traits != nullptr && std::ranges::none_of(members, is_alike))
      members.emplace_back(member.traits, parse_pairs(member.traits->labels));
  }
  return members;
}

}  // namespace

AffinityCheck::AffinityCheck(const GangRequest& gang, const std::vector<Newcomer>& newcomers,
                             const std::set<std::string>& doomed, const Cluster& cluster)
    : doomed_(&doomed) {
  const bool has_rules = std::ranges::any_of(gang.sets, [](const PodSetRequest& set) {
    return std::ranges::any_of(
        set.members, [](const PodRequest& one) { return one.traits != nullptr && one.traits->affinity; });
  });
  // In the order of their nodes, since that of their addresses would make the victims differ from run to run.
  std::vector<std::pair<const PodTraits*, Placed>> others;
  std::unordered_map<const PodTraits*, size_t> index;
  const auto add = [&](const PodTraits* traits, const PodEntry* pod, const NodeState* node) {
    const auto [known, is_new] = index.emplace(traits, others.size());
    if (is_new) others.emplace_back(traits, Placed());
    others[known->second].second.emplace_back(pod, node);
  };
  for (const NodeState* node : cluster.nodes()) {
    for (const PodEntry* pod : node->pods) {
      if (has_rules || pod->second.traits->affinity) add(pod->second.traits, pod, node);
    }
  }
  for (const Newcomer& pod : newcomers) add(pod.traits, nullptr, pod.node);

  for (const PodSetRequest& set : gang.sets) {
    const std::vector<Labelled> by_rules = members_of(set, false);
    const std::vector<Labelled> by_labels = others.empty() ? by_rules : members_of(set, true);
    Rules& rules = sets_.emplace_back();
    for (const auto& [traits, labels] : by_rules) {
      for (const PodTerm& term : affinity_of(*traits).required)
        rules.attracting.emplace_back(term.topology_key, ByDomain());
    }
    for (const auto& [traits, pods] : others) {
      const Labelled other(traits, parse_pairs(traits->labels));
      note_repelling(affinity_of(*traits).forbidden.empty() ? by_rules : by_labels, other, pods, rules);
      note_attracting(by_rules, other, pods, rules);
    }
    excuse_the_first(by_rules, rules);
    matters_ |= !rules.attracting.empty() || !rules.repelling.empty();
  }
}

void AffinityCheck::note_repelling(const std::vector<Labelled>& members, const Labelled& other,
                                   const Placed& pods, Rules& rules) {
  std::set<std::string> keys;
  for (const Labelled& member : members) add_keys_between(member, other, keys);
  for (const std::string& key : keys) {
    for (const auto& [pod, node] : pods) {
      if (const std::string* domain = domain_under(key, *node)) rules.repelling[key][*domain].push_back(pod);
    }
  }
}

// As in kube-scheduler, only a pod that meets all of a member's terms counts for any of them.
void AffinityCheck::note_attracting(const std::vector<Labelled>& members, const Labelled& other,
                                    const Placed& pods, Rules& rules) {
  auto rule = rules.attracting.begin();
  for (const Labelled& member : members) {
    const std::vector<PodTerm>& terms = affinity_of(*member.first).required;
    const bool attracts = std::ranges::all_of(terms, [&](const PodTerm& term) {
      return term.selects(other.first->namespace_name, other.second).value_or(false);
    });
    for (size_t i = 0; i < terms.size(); ++i, ++rule) {
      for (const auto& [pod, node] : attracts ? pods : Placed()) {
        const std::string* domain = domain_under(rule->first, *node);
        if (pod == nullptr || pod->second.deleting || doomed_->contains(pod->first) || domain == nullptr)
          continue;
        rule->second[*domain].push_back(pod);
        needed_.push_back(pod);
      }
    }
  }
}

// The first of some pods that need each other needs nobody, and only a node that is in some domain.
void AffinityCheck::excuse_the_first(const std::vector<Labelled>& members, Rules& rules) {
  auto rule = rules.attracting.begin();
  for (const Labelled& member : members) {
    const std::vector<PodTerm>& terms = affinity_of(*member.first).required;
    const auto end = rule + std::ssize(terms);
    const bool is_first = std::all_of(rule, end, [](const auto& one) { return one.second.empty(); }) &&
                          std::ranges::all_of(terms, [&](const PodTerm& term) {
                            return term.selects(member.first->namespace_name, member.second).value_or(false);
                          });
    for (; rule != end; ++rule) {
      if (is_first) rule->second.emplace(kAnyDomain, PodEntries());
    }
  }
}

PodEntries AffinityCheck::repelling(size_t set, const NodeState& node) const {
  PodEntries pods;
  for (const auto& [key, by_domain] : sets_[set].repelling) {
    const std::string* domain = domain_under(key, node);
    if (const auto found = domain == nullptr ? by_domain.end() : by_domain.find(*domain);
        found != by_domain.end())
      pods.insert(pods.end(), found->second.begin(), found->second.end());
  }
  return pods;
}

bool AffinityCheck::allows(size_t set, const NodeState& node, const Stays& stays) const {
  const auto is_met = [&](const auto& rule) {
    const std::string* domain = domain_under(rule.first, node);
    if (domain == nullptr || rule.second.contains(kAnyDomain)) return domain != nullptr;
    const auto found = rule.second.find(*domain);
    return found != rule.second.end() &&
           std::ranges::any_of(found->second, [&](const PodEntry* pod) { return stays(*pod); });
  };
  return std::ranges::all_of(sets_[set].attracting, is_met) &&
         std::ranges::none_of(repelling(set, node),
                              [&](const PodEntry* pod) { return pod == nullptr || stays(*pod); });
}

GangRequest AffinityCheck::confine(GangRequest gang, const Nodes& nodes, const Stays& stays) const {
  for (size_t i = 0; matters_ && i < gang.sets.size(); ++i) {
    Nodes barred = nodes;
    std::erase_if(barred, [&](const NodeState* node) { return allows(i, *node, stays); });
    gang.sets[i].close(barred);
  }
  return gang;
}

PodEntries AffinityCheck::in_the_way(const GangRequest& gang, const Nodes& plan) const {
  std::map<std::string_view, const PodEntry*> by_uid;
  auto node = plan.begin();
  for (size_t i = 0; i < gang.sets.size(); ++i) {
    for (size_t k = 0; k < gang.sets[i].members.size(); ++k) {
      for (const PodEntry* pod : repelling(i, **node++)) by_uid.emplace(pod->first, pod);
    }
  }
  PodEntries pods;
  for (const auto& [uid, pod] : by_uid) pods.push_back(pod);
  return pods;
}

bool part_clashing_sets(GangRequest& gang, const Nodes& plan, const Nodes& nodes) {
  std::vector<std::span<const NodeState* const>> places;
  std::vector<std::vector<Labelled>> members;
  for (std::span rest(plan); const PodSetRequest& set : gang.sets) {
    places.push_back(rest.first(set.members.size()));
    rest = rest.subspan(set.members.size());
    members.push_back(gang.sets.size() > 1 ? members_of(set, false) : std::vector<Labelled>());
  }
  // The leader gives way first, since it is the first set and has the most choice.
  for (size_t i = 0; i < gang.sets.size(); ++i) {
    for (size_t k = i + 1; k < gang.sets.size(); ++k) {
      std::set<std::string> keys;
      for (const Labelled& one : members[i]) {
        for (const Labelled& other : members[k]) add_keys_between(one, other, keys);
      }
      const auto is_near = [&](const NodeState* node) {
        return std::ranges::any_of(keys, [&](const std::string& key) {
          const std::string* domain = domain_under(key, *node);
          return domain != nullptr && std::ranges::any_of(places[k], [&](const NodeState* taken) {
                   return domain_under(key, *taken) != nullptr && *domain_under(key, *taken) == *domain;
                 });
        });
      };
      if (std::ranges::none_of(places[i], is_near)) continue;
      Nodes near;
      std::ranges::copy_if(nodes, std::back_inserter(near), is_near);
      gang.sets[i].close(near);
      return true;
    }
  }
  return false;
}

}  // namespace rayberth
