#include "extender/protocol/bindings.h"
#include "extender/protocol/leadership.h"
#include "extender/protocol/patches.h"
#include "extender/protocol/wire.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

TEST(Wire, AFieldOfTheWrongTypeIsNamed) {
  const Json request =
      Json::Object{{"Pod", ray_worker("w", "spec: {priority: '0'}")}, {"NodeNames", Json::Array()}};
  EXPECT_THAT(error_of(parse_nodes_request(to_json(request))), HasSubstr("Pod.spec.priority: expected"));
}

TEST(Leadership, FollowsTheHolderOnOurHost) {
  Leadership leadership("here");
  for (const auto& [holder, leads] :
       {std::pair{"there_1", false}, {"here_1", true}, {"here-2_1", false}, {"here_2", true}, {"", false}}) {
    leadership.note_holder(holder);
    EXPECT_EQ(leadership.leads(), leads) << holder;
  }
}

TEST(Leadership, ASchedulerOnAnotherHostLeadsFromItsCallUntilTheHolderChanges) {
  Leadership leadership("here");
  leadership.note_holder("there_1");
  leadership.note_call();
  leadership.note_holder("there_1");
  EXPECT_TRUE(leadership.leads());
  leadership.note_holder("yonder_1");
  EXPECT_FALSE(leadership.leads());
}

TEST(BindingAttempts, OnlyASureRefusalIsARefusal) {
  using Result = BindResult::Outcome;
  const std::vector<std::tuple<std::vector<int>, std::string, Result>> cases = {
      {{429, 201}, "", Result::kAccepted},
      {{403}, "", Result::kRefused},
      {{500}, "failed calling webhook", Result::kRefused},
      {{429, 429, 429, 429}, "", Result::kRefused},
      {{0, 403}, "", Result::kUnknown},
      {{409}, "", Result::kUnknown},
      {{500, 0, 504, 0}, "", Result::kUnknown}};
  for (const auto& [statuses, message, outcome] : cases) {
    BindingAttempts attempts;
    for (const int& status : statuses) EXPECT_EQ(attempts.note(status, message), &status != &statuses.back());
    EXPECT_EQ(attempts.result({}).outcome, outcome) << testing::PrintToString(statuses);
  }
}

TEST(PatchQueue, APodsPatchesGoInOrderAndTheLatestNominationWins) {
  const PodRef pod{"d", "a", "a"};
  PatchQueue queue;
  queue.add(Wake{pod, "n1"});
  queue.add(Wake{pod, "n2"});
  queue.add(Wake{pod});
  queue.add(LiftGate{pod});
  const PodPatches first = queue.take();
  EXPECT_THAT(first.wake, testing::Optional(testing::Field(&Wake::nomination, "n2")));
  EXPECT_TRUE(first.lift_gate);
  queue.add(Wake{pod, ""});
  EXPECT_EQ(queue.ready(), 0);
  queue.finish("a");
  EXPECT_EQ(queue.ready(), 1);
}

}  // namespace
}  // namespace rayberth
