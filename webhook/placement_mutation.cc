#include "webhook/placement_mutation.h"

#include "placement/plan/affinity.h"

namespace rayberth {
namespace {

// Kueue's topology-aware scheduling chooses the pod's nodes itself. Any other pod of Kueue's is ours to place
// once Kueue has admitted it.
bool is_placed_by_kueue(const Pod& pod) {
  return has(pod.gates, "kueue.x-k8s.io/topology") ||
         std::ranges::any_of(pod.meta.annotations, [](const auto& annotation) {
           return annotation.first.starts_with("kueue.x-k8s.io/podset-") &&
                  annotation.first.ends_with("-topology");
         });
}

Json narrowed(Json term, const Term& requirements) {
  for (const Requirement& requirement : requirements) {
    Json::Array& expressions = term.edit("matchExpressions").edit_items();
    if (Json encoded = encode_requirement(requirement); !has(expressions, encoded))
      expressions.push_back(std::move(encoded));
  }
  return term;
}

// Terms are alternatives, so each is narrowed by each of `choices`, unless it has one of them already.
Json::Array narrowed(const Json::Array& terms, const std::vector<Term>& choices) {
  Json::Array result;
  for (const Json& term : terms) {
    Json::Array variants;
    for (const Term& choice : choices) variants.push_back(narrowed(term, choice));
    const bool matches_nothing =
        term.is_object() && term["matchExpressions"].items().empty() && term["matchFields"].items().empty();
    if (matches_nothing || has(variants, term)) {
      result.push_back(term);
    } else {
      std::ranges::move(variants, std::back_inserter(result));
    }
  }
  return result;
}

void add_affinity(Editor& editor, Pod& pod, const CompiledRules& compiled) {
  if (compiled.tolerated && !tolerates(pod.tolerations, *compiled.tolerated)) {
    const Taint& taint = *compiled.tolerated;
    editor.append(
        {"spec", "tolerations"},
        Json::Object{
            {"key", taint.key}, {"operator", "Equal"}, {"value", taint.value}, {"effect", taint.effect}});
  }
  if (compiled.conditions.empty()) return;
  const Path required = {"spec", "affinity", "nodeAffinity",
                         "requiredDuringSchedulingIgnoredDuringExecution"};
  Json::Array terms =
      editor.get(required).is_null() ? Json::Array(1) : editor.get(required / "nodeSelectorTerms").items();
  for (const std::vector<Term>& choices : compiled.conditions) terms = narrowed(terms, choices);
  editor.set(required / "nodeSelectorTerms", std::move(terms));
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

void mutate_placement(Editor& editor, Pod& pod, const Directives& directives, const OwnerRules& owner,
                      const Config& config) {
  const PlacementSettings& settings = config.placement;
  const bool is_head = value_of(pod.meta.labels, kNodeTypeLabel) == "head";
  const bool for_its_cluster = owner.whole.gang || (is_head && owner.has_gang_groups);
  if (for_its_cluster || owner.has_limit || directives.has_rules() ||
      directives.pack.value_or(settings.pack_by_default)) {
    const CompiledRules compiled = compile_rules(directives, config.labels);
    add_affinity(editor, pod, compiled);
    // A sample of the nodes can miss all those that pass a rule which only the extender knows.
    choose_scheduler(editor, pod, for_its_cluster || !compiled.left_to_extender.empty(), settings);
  }
  set_gate(editor, pod, owner.whole.gang || ((directives.group.gang || owner.behind_backlog) && !is_head),
           settings);
}

std::optional<Notice> unenforced_rules(const Pod& pod, const OwnerRules& owner, const Config& config) {
  if (config.placement.is_our_scheduler(pod.scheduler_name)) return std::nullopt;
  const Directives directives = parse_directives(pod.meta.annotations).value_or(Directives());
  if (!directives.has_rules() && !owner.whole.gang) return std::nullopt;
  Strings rules = compile_rules(directives, config.labels).left_to_extender;
  for (const std::string& rule : compile_rules({.group = owner.whole}, config.labels).left_to_extender)
    rules.push_back("the RayCluster's " + rule);
  if (rules.empty()) return std::nullopt;
  return Notice{
      "RuleNotEnforced",
      fmt::format("{} is not enforced, unless scheduler {} places this pod and calls rayberth's extender{}",
                  join(rules, ", "),
                  quote(pod.scheduler_name.empty() ? "default-scheduler" : pod.scheduler_name),
                  is_placed_by_kueue(pod) ? "; Kueue's topology-aware scheduling has this pod" : "")};
}

}  // namespace rayberth
