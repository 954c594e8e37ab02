// The hook that the webhook writes, run as a kubelet would run it.

#include "tests/ray/local_ray.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

// A Ray container after admission. Only its start-up script has Ray's PATH, its token and its TLS settings.
Json container(const std::string& name, int port, int drain_seconds, const std::string& own_hook = "null") {
  Json pod = ray_worker(name);
  if (name == "head") pod.edit("metadata").edit("labels").edit("ray.io/node-type") = name;
  if (drain_seconds > 0)
    pod.edit("metadata").edit("annotations").edit("rayberth.io/drain-seconds") =
        std::to_string(drain_seconds);
  const std::string start =
      local_start_command(name == "head", port) +
      fmt::format(
          R"( --node-name={0}  --num-cpus=0  --resources='{{"{0}": 1}}'  --max-worker-port=0  --min-worker-port=0 )",
          name);
  // Workers that start together would choose the same names for their sockets.
  const std::string own_sockets = name == "head" ? "" : "mount -t tmpfs none ~/ray/session_2*/sockets; ";
  Json& spec = pod.edit("spec").edit("containers").edit_items()[0];
  spec.edit("args") = Strings{own_sockets + ". ~/ray-settings; exec " + start};
  spec.edit("env") = Json::Array{Json::Object{{"name", "KUBERAY_GEN_RAY_START_CMD"}, {"value", start}}};
  // Variables that bash refuses, or reads itself.
  for (const char* variable :
       {"{name: a.b, value: secret}", "{name: UID, value: '1'}", "{name: SECONDS, value: '9999'}"})
    spec.edit("env").edit_items().push_back(yaml(variable));
  spec.edit("ports") = yaml(fmt::format("[{{name: admin, containerPort: {}}}]", port));
  spec.edit("lifecycle") = yaml("{preStop: " + own_hook + '}');

  const Json admitted = admit(pod).pod;
  const Json& after = admitted["spec"]["containers"].at(0);
  Strings command = after["command"].strings();
  command.push_back(script_of(admitted));
  return Json::Object{{"command", command},
                      {"env", variables_of(admitted)},
                      {"preStop", after["lifecycle"]["preStop"]["exec"]["command"]},
                      {"grace", admitted["spec"]["terminationGracePeriodSeconds"].integer(30)}};
}

// The nodes share an address and see each other's processes, as pods with hostNetwork and hostPID do.
TEST(RayDrainTest, ADrainedNodeFinishesItsWorkAndNothingHoldsAPodUp) {
  const int port = free_port();
  Json request = Json::Object{{"port", port}};
  Json& containers = request.edit("containers");
  containers.edit("head") = container("head", port, 300);
  containers.edit("busy") =
      container("busy", port, 300, "{exec: {command: [sh, -c, 'cat ~/busy.finished']}}");
  containers.edit("idle") = container("idle", port, 300);
  containers.edit("plain") = container("plain", port, 0);
  containers.edit("actor") = container("actor", port, 300);
  request.edit("briefHook") = container("actor", port, 4)["preStop"];
  const Json report = run_with_ray("stop_nodes.py", request);
  SCOPED_TRACE(to_json(report));

  EXPECT_EQ(report["busyTask"].str(), "finished on busy");
  EXPECT_EQ(report["busy"]["status"].integer(-1), 0);
  EXPECT_EQ(report["busy"]["output"].str(), "finished on busy") << "the pod's own hook comes after the drain";
  EXPECT_LT(report["busy"]["seconds"].number(300), 150);
  EXPECT_THAT(report["newTasksRanOn"].strings(), AllOf(testing::SizeIs(6), Not(Contains("busy"))));

  EXPECT_THAT(report["plainTask"].str(), testing::AnyOf("NodeDiedError", "WorkerCrashedError"));

  EXPECT_EQ(report["idle"]["status"].integer(-1), 0);
  EXPECT_LT(report["idle"]["seconds"].number(300), 150) << "it does not wait out its 300 seconds";

  EXPECT_EQ(report["deadRay"]["status"].integer(-1), 0);
  EXPECT_THAT(report["untouched"].strings(), UnorderedElementsAre("head", "actor"));

  EXPECT_EQ(report["deadline"]["status"].integer(), 1);
  EXPECT_GE(report["deadline"]["seconds"].number(), 3);
  EXPECT_LT(report["deadline"]["seconds"].number(300), 30);

  EXPECT_EQ(report["head"]["status"].integer(-1), 0);
  for (const char* name : {"headLostMidway", "noHead", "hungRay"}) {
    EXPECT_NE(report[name]["status"].integer(), 0) << name;
    EXPECT_LT(report[name]["seconds"].number(300), 90) << name;
  }
  EXPECT_EQ(report["headLostMidway"]["output"].str(), "asked\nasked\nasked\n") << "one failure is forgiven";
  EXPECT_THAT(report["noHead"]["output"].str(), AllOf(HasSubstr("GCS"), Not(HasSubstr("secret"))));
  EXPECT_TRUE(report["actorNodeOutlivedItsHooks"].boolean());
}

TEST(RayDrainTest, WithoutAUsableRayThePodsOwnHookStillRuns) {
  const int port = free_port();
  const auto hook = [&](const std::string& own) { return container("w", port, 300, own)["preStop"]; };
  Json request =
      Json::Object{{"port", port}, {"alone", hook("null")}, {"sleep", hook("{sleep: {seconds: 1}}")}};
  request.edit("exec") = hook(
      R"yaml({exec: {command: [sh, -c, 'printf "%s|" "$@"; exit 7', sh, "a  b", "$(id)", "*", ""]}})yaml");
  request.edit("httpGet") = hook(
      R"yaml({httpGet: {port: admin, path: "bye now?a=%20&b=$(id)#c", httpHeaders: [{name: X-Why, value: "'%s' `id`"}]}})yaml");
  const Json report = run_with_ray("stop_without_ray.py", request);
  SCOPED_TRACE(to_json(report));

  EXPECT_EQ(report["noRay"]["status"].integer(-1), 0);
  EXPECT_EQ(report["noRay"]["output"].str(), "");
  EXPECT_EQ(report["sleep"]["status"].integer(-1), 0);
  EXPECT_GE(report["sleep"]["seconds"].number(), 1);
  const Json asked = Strings{"/bye%20now?a=%20&b=$(id)", "'%s' `id`"};
  EXPECT_THAT(report["requests"].items(), ElementsAre(asked, asked));

  EXPECT_THAT(report["oldRay"]["output"].str(), HasSubstr("too old"));
  EXPECT_THAT(report["noPython"]["output"].str(), HasSubstr("/no such/python"));
  for (const char* name : {"oldRay", "noPython"}) {
    EXPECT_EQ(report[name]["status"].integer(), 7) << name;
    EXPECT_THAT(report[name]["output"].str(), testing::EndsWith("a  b|$(id)|*||")) << name;
    EXPECT_LT(report[name]["seconds"].number(300), 60) << name;
  }
}

}  // namespace
}  // namespace rayberth
