#include "kube/api/node.h"
#include "kube/api/pod.h"
#include "kube/api/pod_affinity.h"
#include "kube/api/timestamp.h"
#include "kube/client/client.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

TEST(Quantity, IsExactAndRoundsUpToThousandths) {
  const std::vector<std::pair<std::string, Milli>> cases = {{"1", 1000},
                                                            {"500m", 500},
                                                            {"0.1", 100},
                                                            {"+.5", 500},
                                                            {"5.", 5000},
                                                            {"1n", 1},
                                                            {"1001u", 2},
                                                            {"1e3", 1'000'000},
                                                            {"1E-3", 1},
                                                            {"12e+2", 1'200'000},
                                                            {"1Ki", 1'024'000},
                                                            {"1.5Gi", 1'610'612'736'000},
                                                            {"0.1Ki", 102'400},
                                                            {"0", 0},
                                                            {"0e99", 0},
                                                            {"1E", kMaxMilli},
                                                            {"1e999999999999", kMaxMilli},
                                                            {"1e-999999999999", 1},
                                                            {"1.0000000000000000000000001", 1001}};
  for (const auto& [text, milli] : cases) EXPECT_EQ(parse_quantity(text), milli) << text;
  for (const char* text : {"", ".", "-1", "1GB", "1gi", "1 Gi", "1.2.3", "Gi", "1e", "1e+-1", "1K"}) {
    EXPECT_EQ(parse_quantity(text), std::nullopt) << text;
  }
}

ResourceList requests(std::string_view pod) {
  return decode_pod_requests(yaml(pod));
}

TEST(PodRequests, AnInitContainerRunsBesideEarlierSidecarsOnly) {
  EXPECT_THAT(requests(R"(
    spec:
      overhead: {cpu: 100m}
      initContainers:
      - {restartPolicy: Always, resources: {requests: {cpu: 1, memory: 1}}}
      - {resources: {requests: {cpu: 8, memory: 1}}}
      - {restartPolicy: Always, resources: {requests: {cpu: 2, memory: 2}}}
      containers:
      - {resources: {requests: {cpu: 1}, limits: {cpu: 9, memory: 4}}})"),
              ElementsAre(Pair("cpu", 9100), Pair("memory", 7000)));
}

TEST(PodRequests, PodLevelRequestsReplaceTheContainers) {
  EXPECT_THAT(requests("spec: {resources: {requests: {cpu: 4}}, containers: [{resources: {limits: {cpu: 1, "
                       "a.io/b: 1}}}]}"),
              ElementsAre(Pair("a.io/b", 1000), Pair("cpu", 4000)));
}

TEST(PodRequests, AResizeCountsTheLargerSideUnlessItIsInfeasible) {
  const std::string pod = R"(
    spec: {containers: [{name: a, resources: {requests: {cpu: 1, memory: 9}}}]}
    status:
      containerStatuses: [{name: a, resources: {requests: {cpu: 2, memory: 3}}}])";
  EXPECT_THAT(requests(pod), ElementsAre(Pair("cpu", 2000), Pair("memory", 9000)));
  EXPECT_THAT(requests(pod + "\n      conditions: [{type: PodResizePending, reason: Infeasible}]"),
              ElementsAre(Pair("cpu", 2000), Pair("memory", 3000)));
}

TEST(PodRequests, CoresThatMoveFromOneContainerToAnotherCountOnce) {
  EXPECT_THAT(requests(R"(
    spec: {containers: [{name: a, resources: {requests: {cpu: 1}}}, {name: b, resources: {requests: {cpu: 3}}}]}
    status:
      containerStatuses: [{name: a, resources: {requests: {cpu: 3}}}, {name: b, resources: {requests: {cpu: 1}}}])"),
              ElementsAre(Pair("cpu", 4000)));
}

TEST(PodRequests, APodLevelResizeCountsLikeAContainers) {
  const auto cpu = [](const std::string& status) {
    return requests("{spec: {resources: {requests: {cpu: 4}}}, status: " + status + "}").at("cpu");
  };
  EXPECT_EQ(cpu("{resources: {requests: {cpu: 6}}}"), 6000);
  EXPECT_EQ(cpu("{resources: {requests: {cpu: 2}}, allocatedResources: {cpu: 5}}"), 5000);
  EXPECT_EQ(cpu("{resources: {requests: {cpu: 2}}}"), 4000);
  EXPECT_EQ(
      cpu("{resources: {requests: {cpu: 2}}, conditions: [{type: PodResizePending, reason: Infeasible}]}"),
      2000);
}

// No API server that the tests run refuses that yet.
TEST(ApiReply, ANominationThatComesAfterTheBindingIsNoFailure) {
  const auto settles = [](const char* message) {
    return is_settled(ApiReply{.status = 422, .body = message});
  };
  EXPECT_TRUE(settles(
      "status.nominatedNodeName: Forbidden: may not be set on pods that are already bound to a node"));
  EXPECT_FALSE(settles("ValidatingAdmissionPolicy 'no-patches' denied request"));
}

TEST(NodeConstraint, TheSelectorAndAnyOneTermMustHold) {
  const NodeConstraint constraint = decode_node_constraint(yaml(R"(
    nodeSelector: {pool: a}
    affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {},
      {matchExpressions: [{key: size, operator: Gt, values: ["8"]}, {key: bad, operator: DoesNotExist}]},
      {matchFields: [{key: metadata.name, operator: In, values: [special]}]}]}}})"));
  EXPECT_TRUE(constraint.matches("any", {{"pool", "a"}, {"size", "16"}}));
  EXPECT_TRUE(constraint.matches("special", {{"pool", "a"}}));
  EXPECT_FALSE(constraint.matches("special", {}));
  EXPECT_FALSE(constraint.matches("any", {{"pool", "a"}, {"size", "8"}}));
  EXPECT_FALSE(constraint.matches("any", {{"pool", "a"}, {"size", "16"}, {"bad", ""}}));
}

TEST(HostPorts, AnInitContainerHoldsOneOnlyIfItIsASidecar) {
  EXPECT_THAT(
      decode_host_ports(yaml(
          "initContainers: [{ports: [{hostPort: 1}]}, {restartPolicy: Always, ports: [{hostPort: 2}]}]")),
      ElementsAre(testing::Field(&HostPort::number, 2)));
}

TEST(Node, AConditionsStatusNeedsNoQuotes) {
  const auto with = [](const char* status) {
    return decode_node(yaml(fmt::format(
        "{{metadata: {{name: a}}, status: {{conditions: [{{type: GPUMissing, status: {}}}]}}}}", status)));
  };
  EXPECT_EQ(with("True").conditions.at(0).holds, true);
  EXPECT_EQ(with("False").conditions.at(0).holds, false);
  EXPECT_EQ(with("Unknown").conditions.at(0).holds, std::nullopt);
}

TEST(LabelSyntax, FollowsKubernetes) {
  for (const char* key : {"a", "a.b/C_d", "1-2.io/x"}) EXPECT_TRUE(is_label_key(key)) << key;
  for (const char* key : {"", "a/", "/a", "A.b/c", "a..b/c", "a/b/c", "-a", "a b", "a=b"})
    EXPECT_FALSE(is_label_key(key)) << key;
  EXPECT_TRUE(is_label_value(std::string(63, 'a')));
  EXPECT_FALSE(is_label_value(std::string(64, 'a')));
}

TEST(Timestamp, ReadsFractionsAndOffsets) {
  EXPECT_EQ(format_timestamp(*parse_timestamp("2030-01-02T03:04:05.678+01:00")), "2030-01-02T02:04:05Z");
  EXPECT_EQ(format_timestamp(*parse_timestamp("2030-01-02T03:04:05Z")), "2030-01-02T03:04:05Z");
  EXPECT_EQ(parse_timestamp("tomorrow"), std::nullopt);
}

}  // namespace
}  // namespace rayberth
