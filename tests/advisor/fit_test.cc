#include "advisor/fit.h"

#include "tests/support/ray_manifests.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

std::string fit(const Json& cluster, Strings arguments) {
  arguments.insert(arguments.begin(), {"fit", "-f", "-"});
  const Exited outcome = run_rayberth(arguments, to_yaml(cluster));
  return outcome.out + outcome.err;
}

constexpr const char* kEightGpus = "resources: {limits: {cpu: 32, nvidia.com/gpu: 8}}";

TEST(Fit, SixteenTrialsShareTwoWorkersUnlessEachAsksForAWholeOne) {
  const Json cluster = cluster_with({worker_spec("{}", kEightGpus)});
  EXPECT_THAT(fit(cluster, {"--needs", "GPU=1", "--count", "16"}),
              AllOf(HasSubstr("8 wait now and 0 at full scale. They need: 8 a node on 2 of main."),
                    HasSubstr("would grow main")));
  EXPECT_THAT(fit(cluster, {"--needs", "GPU=8", "--count", "16"}),
              AllOf(HasSubstr("and 5 at full scale"),
                    HasSubstr("11 at full scale. Those that run take: 1 a node on 5 of main.")));
}

TEST(Fit, IdleGpuWorkersNeedParallelTasks) {
  Json cluster = cluster_with(
      {worker_spec("{replicas: 20, maxReplicas: 20}", "resources: {limits: {nvidia.com/gpu: 1}}")});
  cluster.edit("spec").edit("headGroupSpec") = group_spec("{}", "resources: {limits: {nvidia.com/gpu: 1}}");
  EXPECT_THAT(fit(cluster, {"--needs", "GPU=1"}),
              AllOf(HasSubstr("21 run at once now"), HasSubstr("parallel tasks to fill"),
                    HasSubstr("The head can run 1"), HasSubstr("it is at maxReplicas")));
}

TEST(Fit, PendingActorsAreExplainedNodeByNode) {
  const Json cluster = cluster_with({worker_spec("{replicas: 3, maxReplicas: 3}")});
  EXPECT_THAT(fit(cluster, {"--needs", "CPU=3", "--count", "4"}),
              AllOf(testing::ContainsRegex("main +1 +3 +3 +3 +3 +CPU 1\n"), HasSubstr("1 wait now")));
  EXPECT_THAT(fit(cluster, {"--needs", "CPU=6"}),
              AllOf(HasSubstr("No single node fits it"), HasSubstr("a node has only CPU 4")));
  EXPECT_THAT(fit(cluster, {"--needs", "CPU=2,memory=3Gi", "--count", "6"}),
              HasSubstr("capacity is not the cause"));
}

TEST(Fit, AGroupThatMayHaveNoNodeIsNotCalledTooSmall) {
  for (const char* size : {"{replicas: 0, minReplicas: 0, maxReplicas: 0}", "{suspend: true}"}) {
    EXPECT_THAT(fit(cluster_with({worker_spec(size, kEightGpus)}), {"--needs", "GPU=1"}),
                HasSubstr("It fits a node of main, but that group may have none."));
  }
}

TEST(Fit, ActorsThatAskForNothingHaveNoLimit) {
  EXPECT_THAT(fit(cluster_with({worker_spec("{}")}), {"--needs", "CPU=0"}),
              AllOf(HasSubstr("Any number run at once"), Not(HasSubstr("000"))));
}

TEST(Fit, TheAutoscalerSeesOnlyGroupLabels) {
  const Json cluster = cluster_with({on_market("spot")});
  EXPECT_THAT(fit(cluster, {"--needs", "CPU=1", "--selector", "ray.io/market-type=spot"}),
              HasSubstr("would not grow spot: its nodes would do, but to the autoscaler it has no label "
                        "ray.io/market-type"));
  EXPECT_THAT(fit(cluster, {"--needs", "CPU=1", "--selector", "ray.io/market-type=!spot"}),
              HasSubstr("would grow spot: in vain"));
  const Json labelled = merged(cluster, yaml(kOptIn));
  EXPECT_THAT(fit(labelled, {"--needs", "CPU=1", "--selector", "ray.io/market-type=in(spot, a)"}),
              HasSubstr("would grow spot: the tasks fit"));
  EXPECT_THAT(fit(labelled, {"--needs", "CPU=1", "--selector", "ray.io/market-type=!in(spot,a)"}),
              HasSubstr("would not grow spot"));
}

// As `COUNT` or `COUNT, by WHAT`, for the first worker group.
std::string per_node(const Json& cluster, std::string_view needs, std::string_view selector = "",
                     const Config& config = {}) {
  TaskShape shape{must(parse_needs(needs))};
  if (!selector.empty()) shape.selector.push_back(must(parse_label_condition(selector)));
  const GroupFit group =
      fit_tasks(decode_ray_manifest("RayCluster", cluster), shape, {}, config).groups.at(1);
  return (group.per_node == kUnlimited ? "any" : std::to_string(group.per_node)) +
         (group.depends_on.empty() ? "" : ", by " + join(group.depends_on, " and "));
}

constexpr const char* kOneGpu = "resources: {limits: {nvidia.com/gpu: 1}}";
constexpr const char* kFourTpus = "resources: {limits: {google.com/tpu: 4}}";
constexpr const char* kOnL4 =
    "template: {spec: {nodeSelector: {cloud.google.com/gke-accelerator: nvidia-l4}}}";
constexpr const char* kTpuSlice =
    "{replicas: 2, numOfHosts: 4, template: {spec: {nodeSelector: {cloud.google.com/gke-tpu-accelerator: "
    "tpu-v6e-slice, cloud.google.com/gke-tpu-topology: 4x4}}}}";

TEST(Fit, KnowsTheLabelsThatTheTemplatePinsAndThatRayOrRayberthAdds) {
  const auto selecting = [](const char* pair) {
    return fmt::format("template: {{spec: {{nodeSelector: {{{}}}}}}}", pair);
  };
  const auto annotated = [](const char* pair) {
    return fmt::format("template: {{metadata: {{annotations: {{{}}}}}}}", pair);
  };
  const std::string two_zones =
      "template: {spec: {affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
      "{nodeSelectorTerms: "
      "[{matchExpressions: [{key: topology.kubernetes.io/zone, operator: In, values: [a, b]}]}]}}}}}";
  for (const auto& [group, container, selector, expected] : std::vector<std::array<std::string, 4>>{
           {kOnL4, kOneGpu, "ray.io/accelerator-type=L4", "4"},
           {kOnL4, kOneGpu, "ray.io/accelerator-type=!L4", "0"},
           {kOnL4, kOneGpu, "rayberth.io/gpu-model=L4", "4"},
           {selecting("nvidia.com/gpu.product: NVIDIA-RTX-A6000"), kOneGpu, "ray.io/accelerator-type=RTX",
            "4"},
           {selecting("amd.com/gpu.product-name: AMD_Instinct_MI300X_OAM"), kOneGpu,
            "ray.io/accelerator-type=AMD-Instinct-MI300X-OAM", "4"},
           {kOnL4, kOneGpu, "cloud.google.com/gke-accelerator=nvidia-l4", "4"},
           {selecting("nvidia.com/gpu.product: Tesla-T4"), kOneGpu, "ray.io/accelerator-type=T4", "4"},
           {selecting("node.kubernetes.io/instance-type: g5.xlarge"), kOneGpu, "ray.io/accelerator-type=A10G",
            "4"},
           {selecting("node.kubernetes.io/instance-type: m5.large"), "{}",
            "node.kubernetes.io/instance-type=m5.large", "4"},
           {annotated("rayberth.io/gpu-model: 'A100,H100'"), kOneGpu, "ray.io/accelerator-type=in(A100,H100)",
            "4"},
           {annotated("rayberth.io/gpu-model: 'A100,H100'"), kOneGpu, "ray.io/accelerator-type=A100",
            "0, by ray.io/accelerator-type"},
           {"{}", kOneGpu, "ray.io/accelerator-type=L4", "0, by ray.io/accelerator-type"},
           {"{}", "{}", "ray.io/accelerator-type=L4", "0"},
           {kTpuSlice, kFourTpus, "ray.io/accelerator-type=TPU-V6E", "4"},
           {kTpuSlice, kFourTpus, "ray.io/tpu-pod-type=v6e-16", "4"},
           {kTpuSlice, kFourTpus, "ray.io/tpu-topology=4x4", "4"},
           {two_zones, "{}", "ray.io/availability-zone=in(a,b)", "4"},
           {two_zones, "{}", "ray.io/availability-zone=c", "0"},
           {two_zones, "{}", "ray.io/availability-zone=a", "0, by ray.io/availability-zone"},
           {selecting("cloud.google.com/gke-nodepool: a"), "{}", "ray.io/market-type=on-demand",
            "0, by ray.io/market-type"},
           {selecting("disk: ssd"), "{}", "disk=ssd", "0"},
           {"{labelRefs: [{name: d, valueFrom: {nodeRef: {fieldPath: \"metadata.labels['disk']\"}}}], " +
                selecting("disk: ssd") + "}",
            "{}", "d=ssd", "4"},
           {annotated("rayberth.io/required-topology: rack"), "{}", "rack=r1", "0, by rack"},
           {"{}", R"(env: [{name: RAY_OVERRIDE_LABELS, value: '{"a": "b"}'}])", "a=b", "4"},
           {"labels: {a: b}", "args: [ray start --labels=a=c --block]", "a=c", "4"}}) {
    EXPECT_EQ(per_node(cluster_with({worker_spec(group, container)}), "CPU=1", selector), expected)
        << group << selector;
  }
  EXPECT_EQ(per_node(cluster_with({worker_spec(selecting("disk: ssd"))}), "CPU=1", "disk=ssd",
                     config_of("labels: {copyNodeLabels: [disk]}")),
            "4");
}

TEST(Fit, CountsWhatRayDerivesAndSaysWhatItDetects) {
  const std::string no_cpu = "resources: {limits: {cpu: null, memory: null, nvidia.com/gpu: 4}}";
  for (const auto& [group, container, needs, expected] : std::vector<std::array<std::string, 4>>{
           {"{}", no_cpu, "GPU=1", "4, by CPU"},
           {"{}", no_cpu, "GPU=1,CPU=0", "4"},
           {"{}", no_cpu, "CPU=2,memory=1Gi", "any, by CPU and memory"},
           {"{}", no_cpu, "GPU=8", "0"},
           {kOnL4, "{}", "GPU=1", "4, by GPU"},
           {"{}", "resources: {claims: [{name: gpu}]}", "GPU=1", "4, by GPU"},
           {"{}", "resources: {limits: {aws.amazon.com/neuron: 1}}", "neuron_cores=1", "4, by neuron_cores"},
           {"{}", "resources: {limits: {habana.ai/gaudi: 2}}", "HPU=1", "2"},
           {kOnL4, kOneGpu, "GPU=0.5,accelerator_type:L4=0.001", "2"},
           {kOnL4, kOneGpu, "GPU=1,accelerator_type:T4=0.001", "0"},
           {kTpuSlice, kFourTpus, "TPU-v6e-16-head=1", "1"},
           {"{}", "args: [ray start --num-cpus=2 --block]", "CPU=1", "2"},
           {R"(rayStartParams: {resources: '{"a": 1}'})", "{}", "CPU=1", "0"}}) {
    EXPECT_EQ(per_node(cluster_with({worker_spec(group, container)}), needs), expected) << container << needs;
  }
  EXPECT_THAT(fit(cluster_with({worker_spec(kTpuSlice, kFourTpus)}), {"--needs", "TPU-v6e-16-head=1"}),
              AllOf(HasSubstr("2 run at once now, and 5 at full scale"), HasSubstr("would grow main")));
  EXPECT_THAT(fit(cluster_with({worker_spec("{}", no_cpu)}), {"--needs", "GPU=1", "--count", "2"}),
              AllOf(HasSubstr("depends on the node, for its CPU: at most 4 now"),
                    Not(HasSubstr("not the cause")), HasSubstr("it crashes, since main has no CPU amount")));
}

TEST(Fit, OnADumpItCountsTheWorkersThatAreUp) {
  const Json cluster = cluster_with({worker_spec("replicas: 3")});
  const auto on = [](const Json& dump) { return fit(dump, {"--needs", "CPU=4", "--count", "3"}); };
  const auto with_status = [&](const char* status) {
    return merged(cluster, Json::Object{{"status", yaml(status)}});
  };
  EXPECT_THAT(on(with_status("{desiredWorkerReplicas: 3}")),
              AllOf(HasSubstr("0 run at once now"), HasSubstr("3 wait now"), HasSubstr("0 of the 3 workers"),
                    HasSubstr("would not grow main: the nodes that it has asked for are enough")));
  EXPECT_THAT(on(with_status("{availableWorkerReplicas: 3, readyWorkerReplicas: 2}")),
              HasSubstr("2 run at once now"));
  EXPECT_THAT(on(with_status("{availableWorkerReplicas: 3, conditions: []}")),
              HasSubstr("0 run at once now"));
  EXPECT_THAT(on(with_status("{head: {}}")), HasSubstr("3 run at once now"));
  EXPECT_THAT(on(merged(cluster, yaml("metadata: {resourceVersion: '7'}"))), HasSubstr("0 run at once now"));

  Json job =
      yaml("{kind: RayJob, status: {rayClusterName: demo, rayClusterStatus: {readyWorkerReplicas: 1}}}");
  job.edit("spec").edit("rayClusterSpec") = cluster["spec"];
  EXPECT_THAT(on(job), HasSubstr("1 run at once now"));
  Json service =
      yaml("{kind: RayService, status: {activeServiceStatus: {rayClusterStatus: {readyWorkerReplicas: 5}}}}");
  service.edit("spec").edit("rayClusterConfig") = cluster["spec"];
  EXPECT_THAT(on(service), HasSubstr("5 run at once now"));

  Json two_groups = cluster_with({worker_spec("replicas: 2", "resources: {limits: {cpu: 8}}"),
                                  worker_spec("{groupName: small, replicas: 2}")},
                                 "status: {readyWorkerReplicas: 3}");
  EXPECT_THAT(on(two_groups), AllOf(HasSubstr("4 run at once now"), HasSubstr("Add the cluster's pods")));
  const auto pod = [](std::string_view extra) {
    return merged(yaml("{kind: Pod, metadata: {labels: {ray.io/cluster: demo, ray.io/group: main, "
                       "ray.io/node-type: worker}}, status: {phase: Running}}"),
                  yaml(extra));
  };
  EXPECT_THAT(
      on(list_of({two_groups, pod("{}"), pod("status: {phase: Pending}"),
                  pod("status: {conditions: [{type: Ready, status: 'False'}]}"),
                  pod("metadata: {deletionTimestamp: '2026-01-01T00:00:00Z'}"),
                  pod("metadata: {namespace: other}"), pod("metadata: {labels: {ray.io/cluster: other}}")})),
      AllOf(HasSubstr("2 run at once now"), HasSubstr("1 of the 4 workers")));
}

TEST(Fit, EachPublicReportGivesItsRightResult) {
  EXPECT_THAT(fit(load(source_path("tests/data/reports/fit-node-labels.yaml")),
                  {"--needs", "GPU=1", "--selector", "ray.io/accelerator-type=L4"}),
              HasSubstr("2 run at once now"));
  EXPECT_THAT(fit(load(source_path("tests/data/reports/fit-detected-resources.yaml")), {"--needs", "GPU=1"}),
              HasSubstr("depends on the node, for its CPU: at most 12 now"));
}

TEST(Fit, ABadShapeIsNamed) {
  for (const char* needs : {"GPU", "GPU=1.5", "CPU=-1", "CPU=many", "CPU=1,cpu=2", "CPU=0.00001"}) {
    EXPECT_THAT(fit(cluster_with({}), {"--needs", needs}), testing::StartsWith("rayberth: --needs: "))
        << needs;
  }
  for (const char* selector : {"a", "a=", "a=in()", "a=in(b", "=b"})
    EXPECT_FALSE(parse_label_condition(selector)) << selector;
}

// KubeRay's operator made these pods from these samples.
TEST(Fit, ResourcesAreThoseThatKubeRayGaveItsPods) {
  if (shared_data("").empty()) GTEST_SKIP() << kNoSharedData;
  int compared = 0;
  for (const std::string& path : files_in(shared_data("kuberay/samples"))) {
    const Json object = load(path);
    std::string stem = path.substr(path.rfind('/') + 1, path.rfind('.') - path.rfind('/') - 1);
    std::ranges::replace(stem, '.', '-');
    const RayManifest manifest = decode_ray_manifest(object["kind"].str(), object);
    for (const RayGroup& group : manifest.groups) {
      const std::string pod = shared_data(fmt::format("kuberay/pods/{}--{}.json", stem, group.name));
      if (!has(files_in(shared_data("kuberay/pods")), pod)) continue;
      const std::string command = variables_of(load(pod)).at("KUBERAY_GEN_RAY_START_CMD");
      RayResources resources = read_offer(manifest, group).advertised;
      for (const auto& [name, flag] :
           {std::pair{"CPU", "--num-cpus="}, {"GPU", "--num-gpus="}, {"memory", "--memory="}}) {
        EXPECT_EQ(command.contains(flag), resources.contains(name)) << pod << name;
        if (const auto amount = resources.extract(name)) {
          EXPECT_THAT(command, HasSubstr(fmt::format("{}{:.0f} ", flag, amount.mapped())));
        }
      }
      for (const auto& [name, amount] : resources)
        EXPECT_THAT(command, HasSubstr(fmt::format("\"{}\":{}", name, amount)));
      ++compared;
    }
  }
  EXPECT_GE(compared, 19);
}

}  // namespace
}  // namespace rayberth
