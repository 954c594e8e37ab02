#include "advisor/fit.h"
#include "tests/advisor/cases.h"
#include "tests/ray/local_ray.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

Json run_on(const Json& cluster, Strings arguments) {
  arguments.insert(arguments.end(), {"-f", "-", "-o", "json"});
  return must(parse_json(run_rayberth(arguments, to_json(cluster)).out));
}

TEST(RayAdvisorTest, RaysAutoscalerScalesByOurLabels) {
  const Json spot_only = cluster_with({on_market("spot")}, kOptIn);
  const Json both = cluster_with({on_market("spot"), on_market("on-demand")}, kOptIn);
  Json request = yaml(R"(shapes: [{needs: {CPU: 1}, selector: {ray.io/market-type: spot}},
                                  {needs: {CPU: 1}, selector: {ray.io/market-type: '!spot'}}])");
  request.edit("clusters") = Json::Array{spot_only, run_on(spot_only, {"mutate"}), run_on(both, {"mutate"})};
  const Json answers = run_with_ray("ask_autoscaler.py", request);
  EXPECT_EQ(answers.at(0)["launches"], yaml("[[], [spot]]")) << "the fault, before the mutation";
  EXPECT_EQ(answers.at(1)["launches"], yaml("[[spot], []]"));
  EXPECT_EQ(answers.at(2)["launches"], yaml("[[spot], [on-demand]]"));
}

bool says(const std::vector<Finding>& findings, std::string_view text) {
  return std::ranges::any_of(findings,
                             [&](const Finding& finding) { return finding.consequence.contains(text); });
}

void expect_growth_as_in_ray(const RayManifest& manifest, const Json& shapes, const Json& launches) {
  for (size_t i = 0; i < shapes.items().size(); ++i) {
    TaskShape shape;
    for (const auto& [name, amount] : shapes.at(i)["needs"].members()) shape.needs[name] = amount.number();
    // Ray is asked with no node running, and picks one of the groups that would do.
    Strings would_do;
    for (const GroupFit& group : fit_tasks(manifest, shape, {}, {}).groups) {
      if (group.would_grow || (group.growth.contains("at maxReplicas") && group.nodes_at_most > 0))
        would_do.push_back(group.name);
    }
    EXPECT_EQ(would_do.empty(), launches.at(i).items().empty()) << to_json(shapes.at(i));
    EXPECT_THAT(would_do, IsSupersetOf(launches.at(i).strings()));
  }
}

void expect_resources_as_in_ray(const RayManifest& manifest, const Json& by_group) {
  for (const RayGroup& group : manifest.groups) {
    RayResources counted;
    for (const auto& [name, amount] : by_group[group.name].members()) {
      if (!name.ends_with("-head")) counted[name] = amount.number();
    }
    EXPECT_EQ(read_offer(manifest, group).expected, counted);
  }
}

// Each case of `check`, as it is and once mended, goes to the autoscaler's own code, and its start parameters
// through bash to the parser of `ray start`.
TEST(RayAdvisorTest, CheckAndFitAgreeWithRaysOwnCode) {
  std::vector<AdvisorCase> cases;
  for (const AdvisorCase& one : advisor_cases()) {
    if (one.cluster["kind"].str() != "RayCluster") continue;
    cases.push_back(one);
    if (one.finds.empty()) continue;
    AdvisorCase& mended = cases.emplace_back(one);
    mended.name += ", mended";
    mended.cluster = one.mended(one.cluster);
  }
  Json request = yaml(
      R"(shapes: [{needs: {CPU: 1}}, {needs: {CPU: 5}}, {needs: {GPU: 1}}, {needs: {GPU: 2}}, {needs: {a: 1}},
      {needs: {neuron_cores: 1}}, {needs: {HPU: 1}}, {needs: {TPU: 4}}, {needs: {TPU-v4-16-head: 1}},
      {needs: {TPU-v5litepod-16-head: 1}}, {needs: {'accelerator_type:L4': 0.001}}])");
  for (const AdvisorCase& one : cases) request.edit("clusters").edit_items().push_back(one.cluster);
  const Json answers = run_with_ray("ask_autoscaler.py", request);
  ASSERT_EQ(answers.items().size(), cases.size());
  int crashes = 0;
  int refusals = 0;
  for (size_t i = 0; i < cases.size(); ++i) {
    const Json& answer = answers.at(i);
    SCOPED_TRACE(cases[i].name + ": " + to_json(answer));
    const std::vector<Finding> findings = cases[i].check(cases[i].cluster);
    const RayManifest manifest = decode_ray_manifest("RayCluster", cases[i].cluster);
    // No Ray runs for a spec that KubeRay rejects, or in a sidecar.
    if (says(findings, "KubeRay") || says(findings, "Ray does not start")) continue;
    const auto has_own_command = [](const RayGroup& group) {
      return !group.pod.containers[0].command.empty();
    };
    if (std::ranges::none_of(manifest.groups, has_own_command)) {
      EXPECT_EQ(says(findings, "fail to start"), !answer["refused"].items().empty());
      refusals += answer["refused"].items().empty() ? 0 : 1;
    }
    if (!manifest.autoscaling) continue;
    EXPECT_EQ(says(findings, "crashes"), !answer["crash"].is_null());
    crashes += answer["crash"].is_null() ? 0 : 1;
    if (!answer["crash"].is_null()) continue;
    expect_growth_as_in_ray(manifest, request["shapes"], answer["launches"]);
    if (!says(findings, "fail to start")) expect_resources_as_in_ray(manifest, answer["resources"]);
  }
  EXPECT_GE(crashes, 15);
  EXPECT_GE(refusals, 15);
}

// A head with a GPU, two workers of 2 GPUs and one spot worker of 1.
TEST(RayAdvisorTest, FitAgreesWithWhatRayRunsAtOnce) {
  Json cluster = cluster_with(
      {worker_spec("{replicas: 2, maxReplicas: 2}", "resources: {limits: {cpu: 2500m, nvidia.com/gpu: 2}}"),
       worker_spec("{groupName: spot, maxReplicas: 1, labels: {ray.io/market-type: spot}, resources: {CPU: "
                   "'2', GPU: '1'}}")});
  cluster.edit("spec").edit("headGroupSpec") = group_spec("rayStartParams: {num-cpus: '1', num-gpus: '1'}");
  const int port = free_port();
  Json request = Json::Object{{"port", port}};
  for (const auto& [group, options] :
       {std::pair{"headgroup", "--num-cpus=1 --num-gpus=1"},
        {"main", "--num-cpus=3 --num-gpus=2"},
        {"main", "--num-cpus=3 --num-gpus=2"},
        {"spot", "--num-cpus=2 --num-gpus=1 --labels=ray.io/market-type=spot"}}) {
    const std::string command = local_start_command(std::string_view(group) == "headgroup", port) + options;
    request.edit("containers")
        .edit_items()
        .emplace_back(Json::Object{{"command", Strings{"sh", "-c", command}},
                                   {"env", StringMap{{"RAY_NODE_TYPE_NAME", group}}}});
  }
  request.edit("shapes") = yaml(R"(
    - {CPU: 1, GPU: 1, count: 8}    # several trials share a worker, and the head takes one
    - {CPU: 1, GPU: 2, count: 4}    # a worker each
    - {CPU: 2, count: 5}            # CPUs are stranded, though the total has room
    - {CPU: 4, count: 1}            # no single node fits
    - {CPU: 0, GPU: 0.6, count: 8}  # a fraction comes from one device
    - {CPU: 1, GPU: 1, count: 3, selector: {ray.io/market-type: spot}}
    - {CPU: 2, count: 4, selector: {ray.io/market-type: '!in(spot,other)'}})");
  Json::Array expected;
  for (Json& shape : request.edit("shapes").edit_items()) {
    Strings arguments = {"fit", "--needs",
                         fmt::format("CPU={},GPU={}", shape["CPU"].number(), shape["GPU"].number())};
    for (const auto& [key, value] : shape["selector"].members())
      arguments.insert(arguments.end(), {"--selector", key + '=' + value.str()});
    const Json fit = run_on(cluster, arguments)["clusters"].at(0);
    shape.edit("expected") = fit["now"];
    Json& by_group = expected.emplace_back(Json::Object());
    for (const Json& group : fit["groups"].items()) {
      if (group["now"].integer() > 0) by_group.edit(group["name"].str()) = group["now"];
    }
  }
  EXPECT_EQ(expected[0], yaml("{headgroup: 1, main: 4, spot: 1}"));
  EXPECT_EQ(run_with_ray("count_running.py", request), Json(expected));
}

}  // namespace
}  // namespace rayberth
