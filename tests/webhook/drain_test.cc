// The hook as the webhook writes it. tests/ray/drain_test.cc runs it.

#include "tests/support/testing.h"
#include "webhook/pod_mutation.h"

namespace rayberth {
namespace {

constexpr const char* kRayStop = "exec: {command: [/bin/sh, -c, ray stop]}";
constexpr std::array kKeptHooks = {"null", kRayStop, "sleep: {seconds: 5}",
                                   "httpGet: {port: 80, path: /bye}"};

Json draining(const Json& pod, const char* seconds) {
  Json patch;
  patch.edit("metadata").edit("annotations").edit("rayberth.io/drain-seconds") = seconds;
  return merged(pod, patch);
}

Json& container_of(Json& pod) {
  return pod.edit("spec").edit("containers").edit_items()[0];
}

Json with_hook(Json pod, const Json& hook) {
  if (hook.is_null()) {
    container_of(pod).erase("lifecycle");
  } else {
    container_of(pod).edit("lifecycle").edit("preStop") = hook;
  }
  return pod;
}

Json hook_from(const std::string& text) {
  return yaml("{hook: " + (text == "null" ? text : '{' + text + '}') + '}')["hook"];
}

Json worker(const std::string& hook = "null", const char* grace = "30") {
  return with_hook(ray_worker("w", fmt::format("spec: {{terminationGracePeriodSeconds: {}}}", grace)),
                   hook_from(hook));
}

Strings command_of(const Json& pod, size_t container = 0) {
  return pod["spec"]["containers"].at(container)["lifecycle"]["preStop"]["exec"]["command"].strings();
}

// What the script is given: the seconds, and then the pod's own command.
Strings arguments_of(const Json& pod, size_t container = 0) {
  const Strings command = command_of(pod, container);
  return command.size() > 4 ? Strings(command.begin() + 4, command.end()) : Strings();
}

int64_t grace_of(const Json& pod) {
  return pod["spec"]["terminationGracePeriodSeconds"].integer(-1);
}

TEST(Drain, TheAnnotationOutranksTheDefaultWhichIsForWorkers) {
  const Config config = config_of("drain: {defaultSeconds: 45}");
  const Json head = merged(worker(), yaml("metadata: {labels: {ray.io/node-type: head}}"));
  EXPECT_THAT(command_of(admit(worker()).pod), IsEmpty());
  EXPECT_THAT(arguments_of(admit(worker(), config).pod), ElementsAre("45"));
  EXPECT_THAT(arguments_of(admit(draining(worker(), " 120 "), config).pod), ElementsAre("120"));
  EXPECT_EQ(admit(draining(worker(), "0"), config).pod["spec"], admit(worker()).pod["spec"]);
  EXPECT_EQ(admit(head, config).pod, admit(head).pod);
  EXPECT_THAT(arguments_of(admit(draining(head, "120"), config).pod), ElementsAre("120"));
  const Json opted_out = merged(worker(), yaml("metadata: {annotations: {rayberth.io/inject: 'false'}}"));
  EXPECT_EQ(admit(draining(opted_out, "120"), config).patch, Json(Json::Array()));
}

TEST(Drain, OnlyTheRayContainerOfARayNodeGetsTheHook) {
  for (int shape = 1; shape <= 15; ++shape) {
    const Json pod = admit(draining(pod_shape(shape), "60")).pod;
    for (size_t i = 0; i < pod["spec"]["containers"].items().size(); ++i) {
      const bool runs_ray = shape <= 13 && i == (shape == 9 ? 1U : 0U);
      EXPECT_EQ(arguments_of(pod, i), runs_ray ? Strings{"60"} : Strings()) << shape;
    }
    EXPECT_EQ(grace_of(pod), shape <= 13 ? 90 : -1) << shape;
    EXPECT_EQ(admit(pod).patch, Json(Json::Array())) << shape;
  }
}

TEST(Drain, ThePodKeepsAllOfItsOwnGraceForAfterTheDrain) {
  const std::vector<std::pair<const char*, int64_t>> cases = {
      {"null", 150}, {"30", 150}, {"600", 720}, {"0", 120}, {"-1", 120}, {"9223372036854775807", INT64_MAX}};
  for (const auto& [own, total] : cases) {
    const Json pod = admit(draining(worker("null", own), "120")).pod;
    EXPECT_EQ(grace_of(pod), total) << own;
    EXPECT_EQ(admit(draining(pod, "0")).pod["spec"], admit(worker("null", own)).pod["spec"]) << own;
  }
}

TEST(Drain, ThePodsOwnCommandFollowsWordForWord) {
  Json pod = worker(R"yaml(exec: {command: [sh, -c, "echo '$(HOME)' $$; ray stop", ""], future: 1})yaml");
  container_of(pod).edit("lifecycle").edit("postStart") = hook_from(kRayStop);
  pod = admit(draining(pod, "60")).pod;
  EXPECT_THAT(arguments_of(pod), ElementsAre("60", "sh", "-c", "echo '$(HOME)' $$; ray stop", ""));
  EXPECT_EQ(container_of(pod)["lifecycle"]["preStop"]["exec"]["future"], Json(1));
  EXPECT_EQ(container_of(pod)["lifecycle"]["postStart"], hook_from(kRayStop));
  EXPECT_THAT(arguments_of(admit(draining(worker("sleep: {seconds: 5}"), "60")).pod),
              ElementsAre("60", "sleep", "5"));
}

TEST(Drain, RaysOwnDrainIsTurnedOffUnlessThePodSetsIt) {
  constexpr const char* kOfRay = "RAY_GRACEFUL_SHUTDOWN_DRAIN_TIMEOUT_S";
  const Json once = admit(draining(worker(), "90")).pod;
  EXPECT_EQ(value_of(variables_of(once), kOfRay), "0");
  EXPECT_FALSE(variables_of(admit(draining(once, "0")).pod).contains(kOfRay));
  Json own = worker();
  container_of(own).edit("env").edit_items().emplace_back(Json::Object{{"name", kOfRay}, {"value", "0"}});
  EXPECT_TRUE(variables_of(admit(draining(admit(draining(own, "90")).pod, "0")).pod).contains(kOfRay));
}

TEST(Drain, TheScriptHasNothingThatKubernetesExpands) {
  for (const std::string& word : command_of(admit(draining(worker("httpGet: {port: 80}"), "60")).pod))
    EXPECT_THAT(word, AllOf(Not(HasSubstr("$(")), Not(HasSubstr("$$")), Not(HasSubstr("\n#"))));
}

TEST(Drain, AHookThatCannotFollowADrainWinsAndIsReported) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"httpGet: {port: 443, scheme: HTTPS}", "uses HTTPS"},
      {"httpGet: {port: 80, host: localhost}", "names a host"},
      {"httpGet: {port: admin}", R"(no port "admin")"},
      {R"(httpGet: {port: 80, httpHeaders: [{name: a, value: "b\r\nc: d"}]})", "control character"},
      {"httpGet: {port: 80, path: " + std::string(9000, 'a') + '}', "over 8192 bytes"},
      {"tcpSocket: {port: 80}", R"(its action is "tcpSocket")"},
      {"exec: {command: []}", "command is empty"},
      {"exec: {command: [a]}, sleep: {seconds: 1}", "more than one action"},
  };
  for (const auto& [hook, cause] : cases) {
    const Admitted admitted = admit(draining(worker(hook), "60"));
    EXPECT_EQ(admitted.pod["spec"], admit(worker(hook)).pod["spec"]) << cause;
    EXPECT_THAT(admitted.notices, ElementsAre(IsNotice("NoDrain", cause)));
    EXPECT_THAT(status_of(admitted.pod, "no-drain"), HasSubstr(cause));
    EXPECT_EQ(admit(admitted.pod).patch, Json(Json::Array())) << cause;
    EXPECT_EQ(status_of(admit(draining(admitted.pod, "0")).pod, "no-drain"), "");
  }
}

TEST(Drain, AChangeBetweenTwoPassesGivesWhatOnePassWould) {
  for (const char* hook : kKeptHooks) {
    SCOPED_TRACE(hook);
    const Json original = draining(worker(hook), "60");
    const Json first = admit(original).pod;
    EXPECT_EQ(admit(first).patch, Json(Json::Array()));
    for (const char* seconds : {"0", "10", "600"})
      EXPECT_EQ(admit(draining(first, seconds)).pod, admit(draining(original, seconds)).pod);
    for (const char* other : {"null", "exec: {command: [a]}", "sleep: {seconds: 9}", "tcpSocket: {port: 1}"})
      EXPECT_EQ(admit(with_hook(first, hook_from(other))).pod,
                admit(with_hook(original, hook_from(other))).pod);
    const Json longer = yaml("spec: {terminationGracePeriodSeconds: 500}");
    EXPECT_EQ(admit(merged(first, longer)).pod, admit(merged(original, longer)).pod);
  }
}

TEST(Drain, ACopyOfAMutatedSpecFollowsItsOwnAnnotation) {
  for (const char* hook : kKeptHooks) {
    Json copy = worker();
    copy.edit("spec") = admit(draining(worker(hook), "60")).pod["spec"];
    EXPECT_EQ(admit(copy).pod, admit(worker(hook)).pod) << hook;
    EXPECT_EQ(admit(draining(copy, "90")).pod, admit(draining(worker(hook), "90")).pod) << hook;
  }
}

TEST(Drain, AHookThatAnotherWebhookWrappedIsNotAddedAgain) {
  const Json first = admit(draining(worker(kRayStop), "60")).pod;
  const auto wrapped = [](const Json& pod, bool as_text) {
    Strings command = command_of(pod);
    command.insert(command.begin(), "/wrapper");
    Json hook;
    hook.edit("exec").edit("command") = as_text ? Strings{"sh", "-c", join(command, " ")} : command;
    return with_hook(pod, hook);
  };
  for (const bool as_text : {false, true})
    EXPECT_EQ(admit(wrapped(first, as_text)).patch, Json(Json::Array()));
  EXPECT_EQ(admit(draining(wrapped(first, false), "90")).pod,
            wrapped(admit(draining(worker(kRayStop), "90")).pod, false));
}

TEST(Drain, ADamagedRecordNeverLowersTheGraceOrLosesTheHook) {
  for (const char* record : {"", "[", "[]", R"({"grace":"x"})", R"({"grace":7,"ownGrace":1})",
                             R"({"grace":7,"ownHook":{"sleep":[]}})"}) {
    Json pod = admit(draining(worker("sleep: {seconds: 5}"), "60")).pod;
    container_of(pod).edit("env").edit_items().back().edit("value") = record;
    pod = admit(pod).pod;
    EXPECT_THAT(arguments_of(pod), ElementsAre("60", "sleep", "5")) << record;
    EXPECT_EQ(grace_of(pod), 150) << record;
  }
}

TEST(Drain, AValueOfTheWrongTypeIsNamed) {
  const std::vector<std::pair<Json, std::string>> cases = {
      {worker("null", "soon"), "spec.terminationGracePeriodSeconds"},
      {worker("exec: {command: ray stop}"), "lifecycle.preStop.exec.command"},
      {worker("sleep: {seconds: 5s}"), "lifecycle.preStop.sleep.seconds"},
      {worker("httpGet: {port: [80]}"), "lifecycle.preStop.httpGet.port"},
  };
  for (const auto& [original, path] : cases) {
    Json pod = draining(original, "60");
    Editor editor(pod);
    EXPECT_THAT(error_of(mutate_pod(editor, decode_pod(pod), nullptr, {}, {})), HasSubstr(path));
  }
}

}  // namespace
}  // namespace rayberth
