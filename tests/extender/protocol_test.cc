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

// An extender on the host `here`, and a Lease of 15 seconds.
class LeaseReadings : public testing::Test {
 protected:
  // A second later. Says whether it may then write.
  bool read(const std::string& holder, bool renewed = true) {
    pass(1);
    renewals_ += renewed ? 1 : 0;
    const LeaseReading reading{.holder = holder,
                               .term = holder,
                               .renewal = std::to_string(renewals_),
                               .duration = std::chrono::seconds(15)};
    leadership_.note_reading(reading, now_);
    return may_write();
  }
  void pass(int seconds) { now_ += std::chrono::seconds(seconds); }
  bool may_write() const { return leadership_.may_write(leadership_.term(), now_); }

  Leadership leadership_{"here"};
  Leadership::Tick now_{std::chrono::hours(1)};
  int renewals_ = 0;
};

TEST_F(LeaseReadings, FollowsTheHolderOnOurHost) {
  for (const auto& [holder, leads] :
       {std::pair{"there_1", false}, {"here_1", true}, {"here-2_1", false}, {"here_2", true}, {"", false}}) {
    EXPECT_EQ(read(holder), leads) << holder;
    EXPECT_EQ(leadership_.leads(), leads) << holder;
  }
}

TEST_F(LeaseReadings, ASchedulerOnAnotherHostLeadsFromItsCallUntilTheHolderChanges) {
  EXPECT_FALSE(read("there_1"));
  leadership_.note_call(now_);
  EXPECT_TRUE(read("there_1"));
  leadership_.note_call(now_);
  EXPECT_FALSE(read("yonder_1"));
  leadership_.note_call(now_);
  EXPECT_FALSE(read("yonder_1"));
}

TEST_F(LeaseReadings, NeitherAnOldReadingNorACallAllowsAWrite) {
  ASSERT_TRUE(read("here_1"));
  pass(5);
  leadership_.note_call(now_);
  EXPECT_FALSE(may_write());
  EXPECT_TRUE(read("here_1"));
}

TEST_F(LeaseReadings, ALeaseThatIsNotRenewedIsGivenUpBeforeAnotherCanTakeIt) {
  ASSERT_TRUE(read("here_1"));
  for (int second = 1; second < 15; ++second) EXPECT_EQ(read("here_1", false), second < 10) << second;
  EXPECT_TRUE(read("here_1"));
}

TEST_F(LeaseReadings, ALeaseThatHadRunOutWhenItWasFirstReadAllowsNothing) {
  const Json lease = yaml(
      "spec: {holderIdentity: here_1, leaseDurationSeconds: 15, renewTime: '2026-01-01T00:00:00.123456Z'}");
  leadership_.note_reading(decode_lease(lease, *parse_timestamp("2026-01-01T00:00:20Z")), now_);
  EXPECT_FALSE(may_write());
}

TEST_F(LeaseReadings, WhatWasDecidedBeforeAPauseIsVoidThoughOurHostLeadsAgain) {
  ASSERT_TRUE(read("here_1"));
  const uint64_t term = leadership_.term();
  pass(20);
  EXPECT_FALSE(read("here_2"));
  for (int second = 0; second < 10; ++second) read("here_2");
  EXPECT_TRUE(may_write());
  EXPECT_FALSE(leadership_.may_write(term, now_));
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
