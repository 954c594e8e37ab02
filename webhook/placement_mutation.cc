#include "webhook/placement_mutation.h"

#include "labels/other_schedulers.h"
#include "placement/workload/amounts.h"
#include "webhook/affinity.h"
#include "webhook/flavor_mutation.h"

namespace rayberth {
namespace {

void add_affinity(Editor& editor, Pod& pod, const CompiledRules& compiled) {
  add_tolerations(editor, {"spec"}, pod.tolerations, compiled.tolerated);
  if (compiled.conditions.empty()) return;
  const Path path = {"spec", "affinity", "nodeAffinity"};
  Json affinity = editor.get(path);
  for (const std::vector<Term>& choices : compiled.conditions) require_nodes(affinity, choices);
  editor.set(path, std::move(affinity));
  pod.constraint = decode(editor.get({"spec"}), decode_node_constraint).value_or(pod.constraint);
}

void choose_scheduler(Editor& editor, Pod& pod, bool needs_every_node, const PlacementSettings& settings) {
  // Our own earlier choice is made again, since a rule can have been added in between.
  const std::string sampled = settings.sampled_scheduler_name();
  const bool unclaimed = pod.scheduler_name.empty() || pod.scheduler_name == "default-scheduler" ||
                         pod.scheduler_name == sampled;
  if (!settings.enabled || !unclaimed || !pod.node_name.empty() || is_placed_by_kueue(pod)) return;
  pod.scheduler_name = needs_every_node ? settings.scheduler_name : sampled;
  editor.set({"spec", "schedulerName"}, pod.scheduler_name);
}

// Another webhook can put the pod in a gang between our two passes. Our gate, or the sampled profile, shows
// that the scheduler was our choice.
void give_back(Editor& editor, Pod& pod, const PlacementSettings& settings) {
  const bool by_us = pod.scheduler_name == settings.sampled_scheduler_name() ||
                     (pod.scheduler_name == settings.scheduler_name && has(pod.gates, kGate));
  if (!by_us) return;
  pod.scheduler_name = "default-scheduler";
  editor.set({"spec", "schedulerName"}, pod.scheduler_name);
}

// Another webhook can give the pod a node or a scheduler between our two passes.
void set_gate(Editor& editor, const Pod& pod, bool queues, const PlacementSettings& settings) {
  const bool wanted =
      queues && settings.enabled && settings.is_our_scheduler(pod.scheduler_name) && pod.node_name.empty();
  if (wanted == has(pod.gates, kGate)) return;
  const Path gates = {"spec", "schedulingGates"};
  if (wanted) return editor.append(gates, Json::Object{{"name", kGate}});
  Json::Array others = editor.get(gates).items();
  std::erase_if(others, [](const Json& gate) { return gate["name"].str() == kGate; });
  editor.set(gates, std::move(others));
}

}  // namespace

bool is_of_the_system(const Pod& pod) {
  return pod.meta.namespace_name == "kube-system" ||
         has(std::array{"DaemonSet", "Node"}, pod.meta.controller.kind);
}

bool is_taken_for_its_gpus(const Json& object, const Pod& pod, const PlacementSettings& settings) {
  if (!settings.all_gpu_pods || is_of_the_system(pod)) return false;
  return !object["spec"]["resourceClaims"].items().empty() ||
         std::ranges::any_of(
             amounts_of(decode_pod_requests(object)).others, [&](const Amounts::Other& other) {
               return other.amount > 0 && (matches_any(settings.gpu_resources, other.name) ||
                                           other.name.starts_with("deviceclass.resource.kubernetes.io/"));
             });
}

void mutate_placement(Editor& editor, Pod& pod, const Directives& directives, const OwnerRules& owner,
                      const Config& config) {
  const PlacementSettings& settings = config.placement;
  const bool is_head = value_of(pod.meta.labels, kNodeTypeLabel) == "head";
  const bool for_its_cluster = owner.whole.gang || (is_head && owner.has_gang_groups);
  const bool taken = is_in_another_gang(pod, editor.get({"spec"}));
  if (taken) give_back(editor, pod, settings);
  remove_flavor_rules(editor, pod);
  const auto for_its_gpus =
      decode(editor.document(), [&](const Json& own) { return is_taken_for_its_gpus(own, pod, settings); });
  if (for_its_cluster || for_its_gpus.value_or(false) || owner.has_limit || directives.has_rules() ||
      directives.pack.value_or(settings.pack_by_default)) {
    const CompiledRules compiled = compile_rules(directives, config.labels);
    add_affinity(editor, pod, compiled);
    // A sample of the nodes can miss all those that pass a rule which only the extender knows.
    if (!taken)
      choose_scheduler(editor, pod, for_its_cluster || !compiled.left_to_extender.empty(), settings);
  }
  const bool queues = owner.whole.gang || ((directives.group.gang || owner.behind_backlog) && !is_head);
  set_gate(editor, pod, queues && !taken, settings);
}

std::optional<Notice> unenforced_rules(const Pod& pod, const OwnerRules& owner, const Config& config) {
  if (config.placement.is_our_scheduler(pod.scheduler_name)) return std::nullopt;
  const Directives directives = parse_directives(pod.meta.annotations).value_or(Directives());
  if (!directives.has_rules() && !owner.whole.gang) return std::nullopt;
  Strings rules = compile_rules(directives, config.labels).left_to_extender;
  for (const std::string& rule : compile_rules({.group = owner.whole}, config.labels).left_to_extender)
    rules.push_back("the RayCluster's " + rule);
  if (rules.empty()) return std::nullopt;
  std::string cause;
  if (is_placed_by_kueue(pod)) {
    cause = "; Kueue's topology-aware scheduling has this pod";
  } else if (const std::string_view key = gang_key_of(pod); !key.empty()) {
    cause = fmt::format("; {} puts it in another scheduler's gang", key);
  }
  return Notice{
      "RuleNotEnforced",
      fmt::format("{} is not enforced, unless scheduler {} places this pod and calls rayberth's extender{}",
                  join(rules, ", "),
                  quote(pod.scheduler_name.empty() ? "default-scheduler" : pod.scheduler_name), cause)};
}

}  // namespace rayberth
