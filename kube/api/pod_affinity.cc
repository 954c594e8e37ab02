#include "kube/api/pod_affinity.h"

namespace rayberth {
namespace {

constexpr const char* kNamespaceNameLabel = "kubernetes.io/metadata.name";

std::vector<PodTerm> decode_terms(const Json& affinity, const std::string& namespace_name) {
  std::vector<PodTerm> terms;
  for (const Json& source : affinity["requiredDuringSchedulingIgnoredDuringExecution"].items()) {
    PodTerm term;
    term.topology_key = source["topologyKey"].str();
    term.selector = decode_label_selector(source["labelSelector"]);
    term.namespaces = source["namespaces"].strings();
    term.namespace_selector = decode_label_selector(source["namespaceSelector"]);
    if (term.namespaces.empty() && !term.namespace_selector) term.namespaces = {namespace_name};
    terms.push_back(std::move(term));
  }
  return terms;
}

}  // namespace

std::optional<bool> PodTerm::selects(const std::string& namespace_name, const LabelSet& labels) const {
  if (!selector || !matches(*selector, "", labels)) return false;
  if (has(namespaces, namespace_name)) return true;
  if (!namespace_selector || !admits(*namespace_selector, kNamespaceNameLabel, &namespace_name)) return false;
  const auto is_on_name = [](const Requirement& one) { return one.key == kNamespaceNameLabel; };
  return std::ranges::all_of(*namespace_selector, is_on_name) ? std::optional(true) : std::nullopt;
}

bool HostPort::clashes_with(const HostPort& other) const {
  return number == other.number && protocol == other.protocol &&
         (address.empty() || other.address.empty() || address == other.address);
}

std::vector<HostPort> decode_host_ports(const Json& pod_spec) {
  std::vector<HostPort> ports;
  const bool shares_network = pod_spec["hostNetwork"].boolean();
  for (const std::string_view list : {"containers", "initContainers"}) {
    for (const Json& container : pod_spec[list].items()) {
      // kube-scheduler counts those that run for as long as the pod.
      if (list == "initContainers" && container["restartPolicy"].str() != "Always") continue;
      for (const Json& source : container["ports"].items()) {
        const int64_t number = source[shares_network ? "containerPort" : "hostPort"].integer();
        if (number <= 0) continue;
        const std::string& protocol = source["protocol"].str();
        const std::string& address = source["hostIP"].str();
        ports.emplace_back(number, protocol.empty() ? "TCP" : protocol, address == "0.0.0.0" ? "" : address);
      }
    }
  }
  return ports;
}

std::shared_ptr<const PodAffinity> decode_pod_affinity(const Json& pod_spec,
                                                       const std::string& namespace_name) {
  PodAffinity affinity;
  affinity.required = decode_terms(pod_spec["affinity"]["podAffinity"], namespace_name);
  affinity.forbidden = decode_terms(pod_spec["affinity"]["podAntiAffinity"], namespace_name);
  affinity.host_ports = decode_host_ports(pod_spec);
  return affinity == PodAffinity() ? nullptr : std::make_shared<const PodAffinity>(std::move(affinity));
}

}  // namespace rayberth
