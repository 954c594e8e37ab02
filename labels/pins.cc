#include "labels/pins.h"

#include "kube/api/meta.h"
#include "labels/node_facts.h"

namespace rayberth {
namespace {

bool requires_label(const Term& term, const std::string& key) {
  return !admits(term, key, nullptr);
}

bool demands(const Term& term, const MarketKey& market, std::string_view type) {
  const auto values = listed_values(term, market.key);
  if (!values) return market.meaning("*") == type && requires_label(term, market.key);
  return !values->empty() && std::ranges::all_of(*values, [&](const std::string& value) {
    return market.meaning(value) == type;
  });
}

// On GKE and AKS, on-demand is the absence of that provider's spot labels.
bool excludes_spot_on(const Term& term, const std::string& marker) {
  if (!requires_label(term, marker)) return false;
  const std::string vendor = marker.substr(0, marker.find('/') + 1);
  return std::ranges::any_of(providers(), [&](const Provider& provider) {
    return !provider.spot.empty() && !vendor.empty() && provider.spot[0][0].key.starts_with(vendor) &&
           std::ranges::none_of(provider.spot, [&](const Term& spot) {
             return admits(term, spot[0].key, spot[0].values.data());
           });
  });
}

std::string market_type_of(const Term& term, const NodeLabelKeys& keys) {
  for (const std::string_view type : {kSpot, kOnDemand}) {
    for (const MarketKey& market : keys.market_type) {
      if (demands(term, market, type)) return std::string(type);
    }
  }
  for (const std::string& marker : keys.on_demand_by_default) {
    if (excludes_spot_on(term, marker)) return std::string(kOnDemand);
  }
  return "";
}

std::string only_value(const Term& term, const Strings& keys) {
  for (const std::string& key : keys) {
    if (const auto values = listed_values(term, key)) {
      const bool pins =
          values->size() == 1 && is_label_value(values->front()) && !is_placeholder(values->front());
      return pins ? values->front() : "";
    }
  }
  return "";
}

Location pinned_by(const Term& term, const NodeLabelKeys& keys) {
  Location location{market_type_of(term, keys), only_value(term, keys.zone), only_value(term, keys.region)};
  // A bare number is no zone on Azure, and only the node can say whether it is there.
  if (is_digits(location.zone)) location.zone.clear();
  return location;
}

}  // namespace

Location pinned_by(const NodeConstraint& constraint, const NodeLabelKeys& keys) {
  if (constraint.terms.empty()) return {};
  Location common = pinned_by(constraint.terms.front(), keys);
  for (size_t i = 1; i < constraint.terms.size(); ++i) {
    const Location other = pinned_by(constraint.terms[i], keys);
    for (const LocationField& field : kLocationFields) {
      if (common.*field.value != other.*field.value) (common.*field.value).clear();
    }
  }
  return common;
}

}  // namespace rayberth
