#include "kube/api/volumes.h"

namespace rayberth {

Strings decode_volume_claims(const Json& pod) {
  Strings names;
  for (const Json& volume : pod["spec"]["volumes"].items()) {
    if (const Json& claim = volume["persistentVolumeClaim"]; !claim.is_null())
      names.push_back(claim["claimName"].str());
    if (!volume["ephemeral"].is_null())
      names.push_back(fmt::format("{}-{}", pod["metadata"]["name"].str(), volume["name"].str()));
  }
  return names;
}

NodeConstraint decode_nodes_of_volume(const Json& persistent_volume) {
  NodeConstraint nodes;
  if (const Json& required = persistent_volume["spec"]["nodeAffinity"]["required"]; !required.is_null()) {
    nodes.terms.clear();
    for (const Json& term : required["nodeSelectorTerms"].items()) nodes.terms.push_back(decode_term(term));
  }
  // A volume can say it in labels too, with `__` between several values.
  for (const char* key : {"topology.kubernetes.io/zone", "topology.kubernetes.io/region"}) {
    const std::string& values = persistent_volume["metadata"]["labels"][key].str();
    if (values.empty()) continue;
    for (Term& term : nodes.terms) term.emplace_back(key, Requirement::Operator::kIn, split(values, '_'));
  }
  return nodes;
}

std::optional<NodeConstraint> decode_nodes_of_class(const Json& storage_class) {
  if (storage_class["provisioner"].str() == "kubernetes.io/no-provisioner") return std::nullopt;
  NodeConstraint nodes;
  const Json::Array& topologies = storage_class["allowedTopologies"].items();
  if (!topologies.empty()) nodes.terms.clear();
  for (const Json& topology : topologies) {
    Term& term = nodes.terms.emplace_back();
    for (const Json& label : topology["matchLabelExpressions"].items())
      term.emplace_back(label["key"].str(), Requirement::Operator::kIn, label["values"].strings());
  }
  return nodes;
}

}  // namespace rayberth
