#include "advisor/fit.h"

#include <cmath>

#include "advisor/group_labels.h"
#include "advisor/node_labels.h"
#include "advisor/nodes_up.h"
#include "advisor/rule.h"

namespace rayberth {
namespace {

constexpr RayVersion kFirstToScaleByLabel{2, 51};

// A fraction of these has to come from one device.
bool is_device(std::string_view name) {
  return has(std::array{"GPU", "TPU", "neuron_cores", "HPU", "NPU", "RBLN"}, name);
}

// Ray counts in ten-thousandths.
double ticks(double amount) {
  return std::round(amount * 10'000);
}

int64_t capped(double count) {
  return static_cast<int64_t>(std::clamp<double>(count, 0, kUnlimited));
}
int64_t times(int64_t a, int64_t b) {
  return capped(static_cast<double>(a) * static_cast<double>(b));
}

int64_t slots_for(const std::string& name, double needed, double supply) {
  if (is_device(name) && needed < 1) return capped(std::floor(ticks(1) / ticks(needed)) * std::floor(supply));
  return capped(std::floor(ticks(supply) / ticks(needed)));
}

// Empty if the labels match.
std::string mismatch(const StringMap& labels, const LabelCondition& condition) {
  if (condition.matches(labels)) return "";
  return labels.contains(condition.key) ? fmt::format("its {} is {}", condition.key, labels.at(condition.key))
                                        : "it has no label " + condition.key;
}

// How many fit on one node, and if none, why. The resources in `ample` set no bound.
int64_t slots_on(const RayResources& node, const RayResources& needs, const Strings& ample,
                 std::string& why_none) {
  int64_t slots = kUnlimited;
  for (const auto& [name, needed] : needs) {
    if (needed > 0 && !has(ample, name))
      slots = std::min(slots, slots_for(name, needed, amount_in(node, name)));
    if (slots > 0) continue;
    why_none = node.contains(name) ? "a node has only " + format_resources({{name, node.at(name)}})
                                   : "it declares no " + name;
    break;
  }
  return slots;
}

std::string head_resource(const std::string& tpu_type) {
  return fmt::format("TPU-{}-head", tpu_type);
}

// Judges one group for one shape of task.
class GroupFitter {
 public:
  GroupFitter(const RayManifest& manifest, const RayGroup& group, const Offer& offer, const TaskShape& shape,
              const Config& config, Strings& notes)
      : manifest_(&manifest),
        group_(&group),
        offer_(&offer),
        shape_(&shape),
        config_(&config),
        notes_(&notes),
        labels_(manifest, group, offer, config) {}

  // `failure` is why the autoscaler cannot run. Every host of a replica is counted as a node.
  GroupFit fit(const std::string& failure) {
    const GroupSize& size = group_->size;
    fit_.name = group_->name;
    fit_.advertised = offer_->advertised;
    fit_.nodes_requested = times(size.replicas, size.hosts);
    const bool stays = size.max_replicas == kUnboundedReplicas && !manifest_->autoscaling;
    fit_.nodes_at_most = stays ? fit_.nodes_requested : times(size.max_replicas, size.hosts);
    count_slots();
    for (const auto& [name, supply] : fit_.advertised) {
      const double left =
          (ticks(supply) - (ticks(amount_in(shape_->needs, name)) * static_cast<double>(fit_.per_node))) /
          ticks(1);
      if (left > 0 && (name != "memory" || shape_->needs.contains(name))) fit_.stranded[name] = left;
    }
    judge_growth(failure);
    return std::move(fit_);
  }

 private:
  void count_slots() {
    const auto fault = std::ranges::find(offer_->faults, true, &StartFault::stops_ray);
    if (fault != offer_->faults.end()) {
      fit_.why_none = fmt::format("its nodes fail to start, for the value of {}; see `rayberth check`",
                                  quote(fault->key));
      return;
    }
    // What is sure to be lacking is told first, and makes the rest of no interest.
    RayResources node = offer_->advertised;
    std::vector<LabelCondition> conditions = shape_->selector;
    add_derived(node, conditions);
    const Strings ample = left_to_node();
    const int64_t slots = slots_on(node, shape_->needs, ample, fit_.why_none);
    if (slots == 0) return;
    Strings open;
    for (const LabelCondition& condition : conditions) {
      if (!judge(condition, open)) return;
    }
    for (const std::string& key : open) {
      notes_->push_back(fmt::format("{} does not pin {}, so whether it matches depends on each pod's node.",
                                    fit_.name, key));
    }
    fit_.depends_on = open;
    if (!fit_.why_none.empty()) return;
    fit_.per_node = slots;
    fit_.is_upper_bound = !ample.empty();
    for (const std::string& name : ample) {
      fit_.depends_on.push_back(name);
      notes_->push_back(fmt::format(
          "{} declares no amount of {}, so Ray detects it and it depends on the node.", fit_.name, name));
    }
  }

  // The resources that Ray adds by itself. That of an accelerator's type says the same as its label.
  void add_derived(RayResources& node, std::vector<LabelCondition>& conditions) const {
    constexpr std::string_view kTypePrefix = "accelerator_type:";
    if (group_->is_head) node.emplace("node:__internal_head__", 1);
    if (offer_->tpu) node.emplace(head_resource(offer_->tpu->type), 1);
    // A label that the user wrote makes no resource.
    const bool is_rays = !group_->labels.contains(kAcceleratorTypeLabel) || !offer_->devices.empty();
    for (const auto& [name, amount] : shape_->needs) {
      if (!name.starts_with(kTypePrefix) || amount == 0 || !is_rays || !node.emplace(name, 1).second)
        continue;
      conditions.push_back({std::string(kAcceleratorTypeLabel), false, {name.substr(kTypePrefix.size())}});
    }
  }

  Strings left_to_node() const {
    Strings names = offer_->detected;
    if (!offer_->advertised.contains("GPU") && offer_->devices.empty() && !has(names, "GPU") &&
        !sign_of_gpu_nodes(*group_, config_->labels.keys).empty())
      names.emplace_back("GPU");
    std::erase_if(names, [&](const std::string& name) { return amount_in(shape_->needs, name) == 0; });
    return names;
  }

  // False if no node of the group can match. A key that the node decides goes into `open`.
  bool judge(const LabelCondition& condition, Strings& open) {
    std::string why_not;
    bool some_match = false;
    bool is_open = false;
    for (const StringMap& labels : labels_.variants()) {
      std::string reason = mismatch(labels, condition);
      some_match |= reason.empty();
      is_open |= !labels.contains(condition.key) && labels_.may_come_from_node(condition.key);
      if (!reason.empty()) why_not = std::move(reason);
    }
    is_open |= some_match && !why_not.empty();
    if (is_open && !has(open, condition.key)) open.push_back(condition.key);
    if (why_not.empty()) return true;
    fit_.why_none = is_open ? fmt::format("its {} depends on the node", condition.key) : why_not;
    const auto selects_it = [&](const Term& term) { return listed_values(term, condition.key).has_value(); };
    if (!is_open && !labels_.variants()[0].contains(condition.key) &&
        std::ranges::any_of(group_->pod.constraint.terms, selects_it)) {
      notes_->push_back(fmt::format(
          "{} selects nodes by {}, but Ray is not given that label; put it in the group's `labels` too.",
          fit_.name, condition.key));
    }
    return is_open;
  }

  // Why the autoscaler thinks that a new node would not help; empty if it thinks that one would.
  std::string doubt_of_autoscaler() const {
    const bool sees_labels = (*manifest_->spec)["autoscalerOptions"]["version"].str() != "v1" &&
                             group_->version.value_or(kFirstToScaleByLabel) >= kFirstToScaleByLabel;
    const StringMap labels = labels_after_admission(*manifest_, *group_, *config_);
    for (const LabelCondition& condition : shape_->selector) {
      if (std::string reason = mismatch(labels, condition); sees_labels && !reason.empty()) return reason;
    }
    RayResources node = offer_->expected;
    if (offer_->tpu) node.emplace(head_resource(offer_->tpu->autoscaler_type), 1);
    std::string why_none;
    slots_on(node, shape_->needs, {}, why_none);
    return why_none;
  }

  void judge_growth(const std::string& failure) {
    if (group_->is_head) {
      fit_.growth = "the head never grows";
    } else if (!manifest_->autoscaling) {
      fit_.growth = "enableInTreeAutoscaling is off";
    } else if (!failure.empty()) {
      fit_.growth = "it crashes, since " + failure;
    } else if (const std::string doubt = doubt_of_autoscaler(); !doubt.empty()) {
      fit_.growth = fit_.per_node > 0
                        ? "its nodes would do, but to the autoscaler " + doubt
                        : (fit_.depends_on.empty() ? fit_.why_none : "to the autoscaler " + doubt);
    } else if (group_->size.replicas >= group_->size.max_replicas) {
      fit_.growth = "it is at maxReplicas";
    } else {
      fit_.would_grow = true;
      fit_.growth = fit_.per_node > 0 ? "the tasks fit its nodes"
                                      : fmt::format("{}in vain: the autoscaler does not see that {}",
                                                    fit_.depends_on.empty() ? "" : "perhaps ", fit_.why_none);
    }
  }

  const RayManifest* manifest_;
  const RayGroup* group_;
  const Offer* offer_;
  const TaskShape* shape_;
  const Config* config_;
  Strings* notes_;
  NodeLabels labels_;
  GroupFit fit_;
};

void count_nodes(const RayManifest& manifest, const Neighbours& neighbours, Fit& fit) {
  std::vector<double> worth;
  for (const GroupFit& group : fit.groups) worth.push_back(static_cast<double>(group.per_node));
  const NodesUp up = count_nodes_up(manifest, neighbours, worth);
  int64_t running = 0;
  int64_t requested = 0;
  for (size_t i = 0; i < fit.groups.size(); ++i) {
    GroupFit& group = fit.groups[i];
    group.nodes_now = std::min(up.by_group[i], kUnlimited);
    group.nodes_at_most = std::max(group.nodes_at_most, group.nodes_now);
    running += manifest.groups[i].is_head ? 0 : group.nodes_now;
    requested += manifest.groups[i].is_head ? 0 : group.nodes_requested;
  }
  if (running < requested) {
    fit.notes.push_back(fmt::format(
        "{} of the {} workers that the spec asks for are up. `rayberth explain` says why a pod is pending.",
        running, requested));
  }
  if (up.is_at_least) {
    fit.notes.emplace_back(
        "The status does not say which groups' workers are up, so the least is counted. Add the cluster's "
        "pods to the dump.");
  }
}

// Only the first host of a TPU slice has the slice's head resource.
void count_by_slice(const RayGroup& group, const Offer& offer, const TaskShape& shape, GroupFit& fit,
                    Strings& notes) {
  if (!offer.tpu || group.size.hosts == 1) return;
  const std::string name = head_resource(offer.tpu->type);
  if (amount_in(shape.needs, name) == 0 || offer.advertised.contains(name)) return;
  for (int64_t* nodes : {&fit.nodes_now, &fit.nodes_requested, &fit.nodes_at_most}) {
    if (*nodes < kUnlimited) *nodes /= group.size.hosts;
  }
  notes.push_back(fmt::format("Of each {} hosts of {}, only the first has {}, and only that is counted.",
                              group.size.hosts, group.name, name));
}

// A rejected cluster has no nodes, and a sidecar's limits are not Ray's.
void note_findings(const RayManifest& manifest, const Config& config, const Neighbours& neighbours,
                   Strings& notes) {
  for (const Finding& finding : check_manifest(manifest, config, neighbours, 0)) {
    if (has(std::array{"invalid-spec", "resources-twice", "label-twice", "start-params-labels",
                       "sidecar-first", "resources-quoting"},
            finding.rule))
      notes.push_back(fmt::format("First mend this, in {}: {}. {}.", finding.group, finding.problem,
                                  finding.consequence));
  }
}

// Running nodes first, then new ones; workers before the head.
void assign(int64_t count, std::vector<GroupFit>& groups) {
  for (const auto limit : {&GroupFit::nodes_now, &GroupFit::nodes_at_most}) {
    for (size_t i = 1; i <= groups.size(); ++i) {
      GroupFit& group = groups[i % groups.size()];
      if (group.per_node == 0 || count <= 0) continue;
      const int64_t nodes =
          std::min(group.*limit - group.nodes_needed, (count + group.per_node - 1) / group.per_node);
      group.nodes_needed += nodes;
      count -= times(nodes, group.per_node);
    }
  }
}

}  // namespace

bool LabelCondition::matches(const StringMap& labels) const {
  const auto label = labels.find(key);
  return (label != labels.end() && has(values, label->second)) != negated;
}

Result<RayResources> parse_needs(std::string_view text) {
  RayResources needs;
  for (const std::string& part : split(text, ',')) {
    const Strings sides = split(part, '=');
    if (sides.size() != 2 || sides[0].empty())
      return fail("{} is not NAME=AMOUNT, as in GPU=1,CPU=4", quote(part));
    std::string name =
        has(std::array{"CPU", "GPU", "TPU", "HPU", "NPU"}, upper(sides[0])) ? upper(sides[0]) : sides[0];
    if (lower(name) == "memory") name = "memory";
    auto amount = parse_number(sides[1]);
    if (const auto quantity = parse_quantity(sides[1]); !amount && quantity)
      amount = static_cast<double>(*quantity) / 1000;
    if (!amount || *amount < 0) return fail("{} is not an amount such as 2, 0.5 or 4Gi", quote(sides[1]));
    if (*amount > 0 && *amount < 0.0001) return fail("{}: Ray's smallest amount is 0.0001", quote(part));
    if (is_device(name) && *amount > 1 && std::floor(*amount) != *amount)
      return fail("{}: above 1, Ray takes whole devices only", quote(part));
    if (!needs.emplace(name, *amount).second) return fail("{} is given twice", quote(name));
  }
  needs.emplace("CPU", 1);
  return needs;
}

Result<LabelCondition> parse_label_condition(std::string_view text) {
  const size_t equals = text.find('=');
  LabelCondition condition{std::string(trim(text.substr(0, equals)))};
  std::string_view rest = equals == std::string_view::npos ? "" : trim(text.substr(equals + 1));
  condition.negated = rest.starts_with('!');
  rest.remove_prefix(condition.negated ? 1 : 0);
  const bool is_list = rest.starts_with("in(") && rest.ends_with(')');
  condition.values = is_list ? split(rest.substr(3, rest.size() - 4), ',') : Strings{std::string(rest)};
  if (!is_label_key(condition.key) || condition.values.empty() ||
      !std::ranges::all_of(condition.values, [](const std::string& value) {
        return !value.empty() && is_label_value(value);
      })) {
    return fail("{} is not KEY=v, KEY=!v, KEY=in(a,b) or KEY=!in(a,b)", quote(text));
  }
  return condition;
}

Fit fit_tasks(const RayManifest& manifest, const TaskShape& shape, std::optional<int64_t> count,
              const Config& config, const Neighbours& neighbours) {
  Fit fit;
  if (manifest.groups.empty()) return fit;
  note_findings(manifest, config, neighbours, fit.notes);
  std::vector<Offer> offers;
  for (const RayGroup& group : manifest.groups) offers.push_back(read_offer(manifest, group, neighbours));
  const std::string failure = autoscaler_failure(manifest, offers);
  for (size_t i = 0; i < offers.size(); ++i)
    fit.groups.push_back(
        GroupFitter(manifest, manifest.groups[i], offers[i], shape, config, fit.notes).fit(failure));
  count_nodes(manifest, neighbours, fit);
  int64_t requested = 0;
  for (size_t i = 0; i < offers.size(); ++i) {
    GroupFit& one = fit.groups[i];
    count_by_slice(manifest.groups[i], offers[i], shape, one, fit.notes);
    fit.now = std::min(fit.now + times(one.per_node, one.nodes_now), kUnlimited);
    fit.at_full_scale = std::min(fit.at_full_scale + times(one.per_node, one.nodes_at_most), kUnlimited);
    if (one.is_upper_bound) continue;
    fit.surely_now = std::min(fit.surely_now + times(one.per_node, one.nodes_now), kUnlimited);
    requested += times(one.per_node, one.nodes_requested);
    if (manifest.groups[i].is_head && one.per_node > 0 && one.per_node < kUnlimited &&
        manifest.groups.size() > 1) {
      fit.notes.push_back(fmt::format(
          "The head can run {} at once. Ray prefers the caller's node, so workers idle until more are "
          "submitted together.",
          one.per_node));
    }
  }
  if (count) assign(*count, fit.groups);
  for (GroupFit& group : fit.groups) {
    if (!count || *count > std::max(fit.surely_now, requested) || !std::exchange(group.would_grow, false))
      continue;
    group.growth = *count <= fit.surely_now ? "the running nodes are enough"
                                            : "the nodes that it has asked for are enough";
  }
  return fit;
}

std::string format_resources(const RayResources& resources) {
  Strings parts;
  for (const auto& [name, amount] : resources) {
    parts.push_back(name == "memory" ? fmt::format("memory {:.3g}Gi", amount / (1 << 30))
                                     : fmt::format("{} {}", name, amount));
  }
  return join(parts, ", ");
}

}  // namespace rayberth
