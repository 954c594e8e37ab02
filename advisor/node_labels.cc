#include "advisor/node_labels.h"

#include "advisor/group_labels.h"
#include "document/read.h"
#include "labels/gpu.h"
#include "labels/node_facts.h"
#include "labels/pins.h"
#include "labels/stamp.h"

namespace rayberth {
namespace {

constexpr size_t kMostVariants = 256;
constexpr const char* kModelLabel = "rayberth.io/gpu-model";

// For each label that the term lists values of, one of them. Each value has its turn as `turn` grows.
Node node_of(const Term& term, size_t turn) {
  Node node;
  for (const Requirement& requirement : term) {
    if (requirement.on_name || requirement.op != Requirement::Operator::kIn) continue;
    Strings values = requirement.values;
    if (term.size() <= kMostVariants) values = listed_values(term, requirement.key).value_or(Strings());
    if (!values.empty()) node.labels.emplace(requirement.key, values[turn % values.size()]);
  }
  return node;
}

size_t turns_for(const Term& term, const NodeRules& rules) {
  size_t turns = std::max({size_t{1}, rules.market_types.size(), rules.zones.size(), rules.regions.size(),
                           rules.gpu_models.size()});
  for (const Requirement& requirement : term) turns = std::max(turns, requirement.values.size());
  return turns;
}

// Fills in what the node leaves open. False if the annotation rules the node out.
bool narrow(std::string& value, const Strings& demanded, size_t turn) {
  if (value.empty() && !demanded.empty()) value = demanded[turn % demanded.size()];
  return demanded.empty() || has(demanded, value);
}

}  // namespace

NodeLabels::NodeLabels(const RayManifest& manifest, const RayGroup& group, const Offer& offer,
                       const Config& config)
    : group_(&group), offer_(&offer), settings_(&config.labels), directives_(directives_of(group)) {
  const StringMap of_group = labels_after_admission(manifest, group, config);
  Pod pod = group.pod;
  pod.containers.resize(1);
  pod.meta.labels.insert(of_group.begin(), of_group.end());
  pod_ = describe_ray_pod(pod, config.labels);
  pod_.own_override = false;
  if (!offer.own_start || !offer.own_start->decides("labels")) {
    own_ = of_group;
    own_.merge(parse_pairs(value_of(group.start_params, "labels")));
  }
  // The variables for single labels yield to `--labels`. The others here are that, or outrank it.
  for (const auto& [key, value] : pod_.users_labels) {
    if (std::ranges::count(kLocationFields, key, &LocationField::label) == 0 || !own_.contains(key))
      own_[key] = value;
  }
  own_.emplace("ray.io/node-group", group.name);

  const NodeRules rules = directives_.inject ? directives_.node : NodeRules();
  for (const Term& term : group.pod.constraint.terms) {
    for (size_t turn = 0;
         turn < turns_for(term, rules) && turn < kMostVariants && variants_.size() < kMostVariants; ++turn) {
      const Node node = node_of(term, turn);
      NodeConstraint exact{{term}};
      for (const auto& [key, value] : node.labels.all())
        exact.terms[0].push_back({key, Requirement::Operator::kIn, {value}});
      Location location = pinned_by(exact, config.labels.keys);
      if (narrow(location.market_type, rules.market_types, turn) &&
          narrow(location.zone, rules.zones, turn) && narrow(location.region, rules.regions, turn))
        variants_.push_back(
            labels_on(node, location,
                      rules.gpu_models.empty() ? "" : rules.gpu_models[turn % rules.gpu_models.size()]));
    }
  }
  if (variants_.empty()) variants_.push_back(labels_on({}, {}, ""));
}

bool NodeLabels::has_accelerator() const {
  return amount_in(offer_->advertised, "GPU") > 0 || amount_in(offer_->advertised, "TPU") > 0 ||
         has(offer_->detected, "GPU") ||
         (!offer_->advertised.contains("GPU") &&
          (!offer_->devices.empty() || !sign_of_gpu_nodes(*group_, settings_->keys).empty()));
}

StringMap NodeLabels::copied_from(const Node& node) const {
  StringMap labels;
  if (directives_.inject && group_->pod.containers[0].variable(kOverrideVariable) == nullptr) {
    const Stamp stamp = stamp_for(pod_, &node, *settings_);
    labels = parse_json(value_of(stamp.annotations, kLabelsStatus)).value_or(Json()).string_map();
    // A node of which only some labels are known does not show these.
    for (const LocationField& field : kLocationFields) labels.erase(std::string(field.label));
  }
  for (const auto& [key, node_key] : group_->label_refs) {
    if (const std::string* value = node.labels.find(node_key)) labels[key] = *value;
  }
  return labels;
}

// In falling precedence.
StringMap NodeLabels::labels_on(const Node& node, const Location& location,
                                const std::string& gpu_model) const {
  StringMap labels = own_;
  labels.merge(copied_from(node));
  const NodeFacts facts = facts_of(node, settings_->keys);
  if (directives_.inject) {
    for (const LocationField& field : kLocationFields) labels.emplace(field.label, location.*field.value);
    labels.emplace(kModelLabel, gpu_family(gpu_model).empty() ? gpu_model : gpu_family(gpu_model));
  }
  if (has_accelerator()) {
    for (const std::string* name : {&facts.gpu_product, &facts.gpu_model, &gpu_model}) {
      if (const std::string type = ray_accelerator_type(*name); !type.empty())
        labels.emplace(kAcceleratorTypeLabel, type);
    }
  }
  if (offer_->tpu)
    labels.insert(
        {{"ray.io/tpu-topology", offer_->tpu->topology}, {"ray.io/tpu-pod-type", offer_->tpu->type}});
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

bool NodeLabels::may_come_from_node(const std::string& key) const {
  if (own_.contains(key)) return own_.at(key).empty();  // Its value is a variable.
  if (group_->label_refs.contains(key) || group_->start_params.contains("labels-file") ||
      key == "ray.io/node-id")
    return true;
  if (key == kAcceleratorTypeLabel) return has_accelerator();
  if (key.starts_with("ray.io/tpu-")) return offer_->advertised.contains("TPU");
  if (!directives_.inject) return false;
  if (key == kModelLabel || key == "ray.io/gpu-domain") return has_accelerator();
  return std::ranges::count(kLocationFields, key, &LocationField::label) > 0 || key == kReplicaIndexLabel ||
         ((key == kReplicaNameLabel || key == "ray.io/replica-host-index") && group_->size.hosts > 1) ||
         copied_from({.labels = {{key, "x"}}}).contains(key);
}

}  // namespace rayberth
