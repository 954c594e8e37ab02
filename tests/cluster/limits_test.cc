// Both servers under the chart's memory limits, given the largest and most awkward input that they take.

#include <future>

#include "tests/cluster/scheduler_fixture.h"
#include "tests/support/awkward.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

using LimitsTest = SchedulerFixture;
using testing::FieldsAre;

int memory_limit_mib(const char* half, const char* resources) {
  const Json values = load(source_path("charts/rayberth/values.yaml"));
  return static_cast<int>(whole_units(decode_quantity(values[half][resources]["limits"]["memory"])) >> 20);
}

// Bodies of just under `bytes`, and why each is refused.
std::vector<std::pair<std::string, std::string>> bad_bodies(size_t bytes) {
  const auto filled = [&](const std::string& start, std::string text, const std::string& end) {
    const size_t size = (bytes - 64) / text.size() * text.size();
    while (text.size() < size) text += text;
    return start + text.substr(0, size) + end;
  };
  return {{std::string(bytes, '['), "nested more than 128"},
          {filled("", R"({"a":)", ""), "nested more than 128"},
          {filled(R"({"managedFields":)", "[", ""), "nested more than 128"},
          {filled("[", "0,", "0]"), "values"},
          {filled("{", R"("":[],)", R"("":0})"), "values"},
          {filled("\"", "a", ""), "longer than 3 MiB"},
          {filled("{}", "\n", "x"), "more follows the value"},
          {filled("[1", "0", "]"), "longer than 3 MiB"},
          {"[" + std::string((3 << 20) - 10, '\n') + "x", "invalid JSON"}};
}

TEST_F(LimitsTest, TheWebhookAnswersEverythingWithinItsMemory) {
  Server webhook("webhook", webhook_arguments(plane()));
  webhook.cap_memory(memory_limit_mib("webhook", "resources"));
  webhook.start();
  const auto wire = Wire::connect(webhook.port());
  ASSERT_TRUE(wire->start_tls_client(plane().file("ca.crt")));
  for (const auto& [body, cause] : bad_bodies(size_t{8} << 20))
    EXPECT_THAT(ask(*wire, "POST", "/mutate/pods", body), FieldsAre(400, HasSubstr(cause)))
        << body.substr(0, 20);
  for (const Awkward& awkward : awkward_objects()) {
    const Json object = awkward.make();
    const std::string answer = ask(*wire, "POST", route_for(object), admission_review(object)).body;
    EXPECT_TRUE(answer.contains(awkward.answer)) << awkward.name << ": " << answer.substr(0, 300);
  }
  EXPECT_EQ(ask(*wire, "POST", "/mutate/pods", admission_review(bulky_pod())).status, 200);
}

// Parsed, each of these pods takes 6 MiB. Together they would take the webhook far past the cap.
TEST_F(LimitsTest, PodsThatWaitForALookupAreNotHeldParsed) {
  FaultProxy proxy(plane());
  proxy.set_plan([](const std::string& request) {
    return request.contains("/nodes/unknown") ? Fault{.reply = "HTTP", .ending = Fault::Ending::kStall}
                                              : Fault();
  });
  Server webhook("webhook", webhook_arguments(plane(), plane().kubeconfig_through(proxy.port())));
  webhook.cap_memory(96);
  webhook.start();
  Json pod = ray_worker("w", "spec: {nodeName: unknown}");
  pod.edit("spec").edit("bulk") = Json::Array(120, Json::Array(1000, 0));
  const std::string request = request_text("POST", "/mutate/pods", admission_review(pod));
  std::vector<std::future<Answer>> answers(32);
  for (auto& answer : answers) {
    answer = std::async(std::launch::async, [&] {
      const auto wire = Wire::connect(webhook.port());
      wire->start_tls_client(plane().file("ca.crt"));
      wire->send(request);
      return answer_on(*wire);
    });
  }
  for (auto& answer : answers) EXPECT_THAT(answer.get(), FieldsAre(200, HasSubstr("JSONPatch")));
}

TEST_F(LimitsTest, TheExtenderAnswersEverythingWithinItsMemory) {
  plane().create(gpu_node("a", 8, std::string(kZoneKey) + "=z-1"));
  Server extender("extender", {"--kubeconfig", plane().file("kubeconfig")});
  extender.cap_memory(memory_limit_mib("scheduler", "extenderResources"));
  extender.start();
  const auto filter = [&](const std::string& body) { return ask(extender.port(), "POST", "/filter", body); };
  const auto request = [](const Json& pod) {
    return to_json(Json::Object{{"Pod", pod}, {"NodeNames", Strings{"a"}}});
  };
  for (const auto& [body, cause] : bad_bodies(size_t{128} << 20))
    EXPECT_THAT(filter(body), FieldsAre(400, HasSubstr(cause))) << body.substr(0, 20);
  for (const Awkward& awkward : awkward_objects())
    EXPECT_THAT(filter(request(awkward.make())).status, testing::AnyOf(200, 400)) << awkward.name;
  EXPECT_THAT(filter(request(bulky_pod())), FieldsAre(200, R"({"NodeNames":["a"]})"));
}

}  // namespace
}  // namespace rayberth
