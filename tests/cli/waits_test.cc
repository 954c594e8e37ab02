// What `status` says that a job waits for.

#include "tests/cli/dump_fixture.h"

namespace rayberth {
namespace {

class Waits : public DumpFixture {};

TEST_F(Waits, AJobNeverWaitsForItself) {
  open("reserves-its-own-node");
  EXPECT_EQ(job("c")["state"].str(), "reserving");
  EXPECT_THAT(job("c")["nodes"].strings(), ElementsAre("b"));
  EXPECT_EQ(job("small")["state"].str(), "waiting");
  change("c-low", "metadata: {annotations: {rayberth.io/max-runtime: 61m}}");
  EXPECT_THAT(job("c")["nodes"].strings(), ElementsAre("b"));
}

TEST_F(Waits, NoStartCountsOnAnEvictionThatWillNotBeMade) {
  open("start-time-by-the-head");
  EXPECT_TRUE(job("c")["startsBy"].is_null());
  change("late", "spec: {priority: 0}");
  EXPECT_EQ(job("c")["startsBy"].str(), "2026-03-02T10:10:00Z");
}

TEST_F(Waits, TheNodesAreThoseThatTheExtenderHasReserved) {
  open("reserves-its-own-node");
  change("c-low", "metadata: {ownerReferences: null, labels: null}");
  change("soon",
         "{metadata: {annotations: null}, spec: {containers: [{name: c, resources: {requests: "
         "{nvidia.com/gpu: 8}}}]}}");
  change("c-low", "spec: {priority: 100}");
  // It has waited too long to trade nodes.
  change("c-train", "metadata: {creationTimestamp: '2026-02-20T00:00:00Z'}");
  ASSERT_THAT(job("c")["nodes"].strings(), ElementsAre("b"));
  change("c-train", "metadata: {annotations: {status.rayberth.io/reserved: 'a no-such-node'}}");
  EXPECT_THAT(job("c")["nodes"].strings(), ElementsAre("a"));
}

}  // namespace
}  // namespace rayberth
