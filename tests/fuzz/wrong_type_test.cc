// The fuzzers are built with clang, and so cannot find a fault in what GCC makes of a decoder that throws.
// This runs under each compiler and sanitizer that the tests do.

#include "document/read.h"
#include "tests/fuzz/targets.h"
#include "tests/placement/dice.h"
#include "tests/support/servers.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

Json sample(const std::string& name) {
  return load(source_path("tests/data/every-field.yaml"))[name];
}

void collect(Json& value, std::vector<Json*>& all) {
  all.push_back(&value);
  if (value.is_array()) {
    for (Json& item : value.edit_items()) collect(item, all);
  } else if (value.is_object()) {
    for (const Json::Member& member : value.members()) collect(value.edit(member.key), all);
  }
}

// Gives the target the document with each value replaced by one of each type, then with several at once.
void spoil_every_value(Json document, void (*target)(std::string_view)) {
  // Strings are long, so that they are on the heap and a second free shows.
  const Json::Array wrong =
      yaml(R"([null, true, -7, 1e400, "0", a text of more than fifteen bytes, [[1]], {a: {b: 1}}])").items();
  const auto run = [&](const Json& spoilt) {
    const std::string text = to_json(spoilt);
    EXPECT_NO_THROW(target(text)) << text;
  };
  std::vector<Json*> values;
  collect(document, values);
  for (Json* value : values) {
    Json right = std::move(*value);
    for (const Json& replacement : wrong) {
      *value = replacement;
      run(document);
    }
    *value = std::move(right);
  }
  Dice dice(values.size());
  for (int round = 0; round < 200; ++round) {
    Json copy = document;
    for (int i = 0; i < 3; ++i) {
      std::vector<Json*> left;
      collect(copy, left);
      *left[dice.below(left.size())] = wrong[dice.below(wrong.size())];
    }
    run(copy);
  }
}

Json event_of(const Json& object) {
  return Json::Array(1, Json::Object{{"type", "ADDED"}, {"object", object}});
}

TEST(WrongTypes, InAWatch) {
  for (const char* name : {"pod", "node", "rayCluster", "rayJob", "budget"})
    spoil_every_value(event_of(sample(name)), fuzz_watch);
  spoil_every_value(event_of(merged(sample("pod"), yaml("spec: {nodeName: n0}"))), fuzz_watch);
}

// They count only together.
TEST(WrongTypes, InAWatchOfDevices) {
  Json::Array events;
  for (const char* name : {"deviceClass", "slice", "claimTemplate", "claim"})
    events.push_back(event_of(sample(name)).at(0));
  const Json pod = yaml(
      "{kind: Pod, metadata: {name: a, namespace: d, uid: a}, spec: {nodeName: n0, resourceClaims: [{name: "
      "g, "
      "resourceClaimName: g}]}}");
  for (const Json& object : {yaml("{kind: Node, metadata: {name: n0}}"), pod})
    events.push_back(event_of(object).at(0));
  spoil_every_value(events, fuzz_watch);
}

TEST(WrongTypes, InAnAdmission) {
  spoil_every_value(yaml(admission_review(sample("pod"))), fuzz_admission);
  spoil_every_value(yaml(admission_review(sample("rayCluster"), "UPDATE", sample("rayCluster"))),
                    fuzz_admission);
}

TEST(WrongTypes, InAnExtendersVerbs) {
  spoil_every_value(merged(Json::Object{{"Pod", sample("pod")}}, yaml("NodeNames: [n0]")), fuzz_extender);
  for (const char* rest : {"Nodes: {items: [{metadata: {name: n0}}]}",
                           "NodeNameToMetaVictims: {n0: {NumPDBViolations: 0, Pods: [{UID: head}]}}",
                           "NodeNameToVictims: {n0: {Pods: [{metadata: {uid: head}}]}}",
                           "{Pod: null, PodName: a, PodNamespace: d, PodUID: a, Node: n0}"}) {
    spoil_every_value(merged(Json::Object{{"Pod", ray_worker("w")}}, yaml(rest)), fuzz_extender);
  }
}

TEST(WrongTypes, ACommandNamesTheField) {
  const std::string dump =
      to_json(list_of({sample("node"), merged(sample("pod"), yaml("spec: {priority: '0'}"))}));
  for (const Strings& command : {Strings{"explain", "d/a-worker", "-f", "-"}, {"simulate", "-f", "-"}})
    EXPECT_THAT(run_rayberth(command, dump), testing::FieldsAre(2, "", HasSubstr("spec.priority: expected")));
}

}  // namespace
}  // namespace rayberth
