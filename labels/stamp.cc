#include "labels/stamp.h"

#include "labels/node_facts.h"

namespace rayberth {
namespace {

constexpr const char* kNotDelivered = "LabelsNotDelivered";

// Keys that Ray sets itself, or that come from the node's facts. A node ID of ours would abort the raylet.
bool is_reserved(const std::string& key) {
  static constexpr std::array kReserved = {"ray.io/node-id", "ray.io/node-group", "ray.io/accelerator-type",
                                           "ray.io/gpu-domain"};
  return has(kReserved, key) ||
         std::ranges::any_of(kLocationFields, [&](const LocationField& field) { return field.label == key; });
}

std::string some_of(Strings keys) {
  constexpr size_t kShown = 6;
  if (keys.size() > kShown) {
    keys[kShown] = fmt::format("and {} more", keys.size() - kShown);
    keys.resize(kShown + 1);
  }
  return join(keys, ", ");
}

void copy_label(const std::string& key, const std::string& value, StringMap& labels) {
  if (!is_reserved(key) && is_label_key(key) && is_label_value(value)) labels[key] = value;
}

void add_node_labels(const RayPod& pod, const Node& node, const LabelSettings& settings, StringMap& labels,
                     std::vector<Notice>& notices) {
  Strings withheld;
  for (const auto& [key, value] : node.labels.all()) {
    const bool asked = matches_any(pod.node_label_globs, key);
    if (has(settings.topology_levels, key) || has(pod.topology_keys, key)) {
      if (!place_under(node, key).empty()) copy_label(key, value, labels);
    } else if (matches_any(settings.copy_node_labels, key) ||
               (asked && matches_any(settings.allowed_node_labels, key))) {
      copy_label(key, value, labels);
    } else if (asked) {
      withheld.push_back(key);
    }
  }
  if (withheld.empty()) return;
  notices.push_back(
      {kNotDelivered, fmt::format("rayberth.io/copy-node-labels asks for {}, which the administrator's "
                                  "labels.allowedNodeLabels does not allow",
                                  some_of(withheld))});
}

void add_facts(const NodeFacts& facts, StringMap& labels) {
  const auto add = [&](const std::string& key, const std::string& value) {
    if (!key.empty() && !value.empty()) labels[key] = value;
  };
  add("node.kubernetes.io/instance-type", facts.instance_type);
  add("rayberth.io/gpu-model", facts.gpu_model);
  add("ray.io/gpu-domain", facts.gpu_domain);
  add(facts.gpu_product_key, facts.gpu_product);
}

// Keeps the labels within what the pod has room for, and says which were dropped.
Strings trim_to_fit(StringMap& labels, size_t room) {
  Strings dropped;
  size_t used = 0;
  std::erase_if(labels, [&](const auto& label) {
    if (is_reserved(label.first)) return false;
    used += label.first.size() + label.second.size() + std::string_view(R"("":"",)").size();
    if (used > room) dropped.push_back(label.first);
    return used > room;
  });
  return dropped;
}

void write_override(const RayPod& pod, StringMap labels, Stamp& stamp) {
  std::erase_if(labels, [&](const auto& label) { return pod.users_labels.contains(label.first); });
  if (const Strings dropped = trim_to_fit(labels, pod.annotation_room); !dropped.empty()) {
    stamp.notices.push_back(
        {kNotDelivered, "there is no room in the pod's annotations for " + some_of(dropped)});
  }
  if (pod.own_override && !labels.empty()) {
    stamp.notices.push_back({kNotDelivered, fmt::format("the pod sets {} itself, so Ray does not get {}",
                                                        kOverrideVariable, some_of(keys_of(labels)))});
  }
  stamp.annotations.emplace(kLabelsStatus, to_json(labels));
}

}  // namespace

Stamp stamp_for(const RayPod& pod, const Node* node, const LabelSettings& settings) {
  Stamp stamp;
  StringMap labels;
  for (const auto& [key, value] : pod.pod_labels) copy_label(key, value, labels);
  Location location = pod.pinned;
  if (node != nullptr) {
    const NodeFacts facts = facts_of(*node, settings.keys);
    location = facts.location;
    add_node_labels(pod, *node, settings, labels, stamp.notices);
    add_facts(facts, labels);
    stamp.annotations.emplace(kNodeStatus, node->name);
    if (!facts.market_conflict.empty()) {
      stamp.notices.push_back({"NodeLabelConflict", fmt::format("node {} has both {}; it is taken to be spot",
                                                                node->name, facts.market_conflict)});
    }
  }
  for (size_t i = 0; i < kLocationFields.size(); ++i) {
    const LocationField& field = kLocationFields[i];
    const std::string& truth = location.*field.value;
    const std::string& users = value_of(pod.users_labels, field.label);
    if (!truth.empty()) stamp.annotations.emplace(field.annotation, truth);
    // A label of ours in the command cannot be taken back, so one that the node does not confirm is emptied.
    if (truth.empty() ? pod.in_start_labels[i] && node != nullptr : pod.in_start_labels[i] || pod.old_ray) {
      labels.emplace(field.label, truth);
    }
    if (!truth.empty() && !users.empty() && users != truth) {
      const std::string witness = node != nullptr ? "node " + node->name : "its node selector or affinity";
      stamp.notices.push_back(
          {"LabelContradiction", fmt::format("the pod sets {}={}, but {} says {}; Ray gets the "
                                             "pod's value, so remove it or correct it",
                                             field.label, users, witness, truth)});
    }
  }
  write_override(pod, std::move(labels), stamp);
  return stamp;
}

StringMap stamped_part(const StringMap& annotations) {
  StringMap part;
  for (const std::string_view key : {kLocationFields[0].annotation, kLocationFields[1].annotation,
                                     kLocationFields[2].annotation, kLabelsStatus, kNodeStatus}) {
    if (const std::string& value = value_of(annotations, key); !value.empty()) part.emplace(key, value);
  }
  return part;
}

StringMap overwriting(const StringMap& present, const Stamp& stamp) {
  StringMap result = stamp.annotations;
  // An empty variable gives no label.
  for (const auto& stale : stamped_part(present)) result.emplace(stale.first, "");
  return result;
}

}  // namespace rayberth
