#pragma once

#include "kube/api/selector.h"

namespace rayberth {

// One term of a pod's required affinity or anti-affinity to other pods.
struct PodTerm {
  std::string topology_key;
  std::optional<Term> selector;
  Strings namespaces;
  std::optional<Term> namespace_selector;

  // Nothing where that depends on a namespace's labels, of which only its name is known.
  std::optional<bool> selects(const std::string& namespace_name, const LabelSet& labels) const;
  auto operator<=>(const PodTerm&) const = default;
};

struct HostPort {
  int64_t number = 0;
  std::string protocol;
  std::string address;  // Empty for all of the node's.

  bool clashes_with(const HostPort& other) const;
  auto operator<=>(const HostPort&) const = default;
};

// The hard rules by which other pods decide where a pod may run.
struct PodAffinity {
  std::vector<PodTerm> required;
  std::vector<PodTerm> forbidden;
  std::vector<HostPort> host_ports;

  auto operator<=>(const PodAffinity&) const = default;
};

std::vector<HostPort> decode_host_ports(const Json& pod_spec);
// Null for a pod that has no such rule.
std::shared_ptr<const PodAffinity> decode_pod_affinity(const Json& pod_spec,
                                                       const std::string& namespace_name);

}  // namespace rayberth
