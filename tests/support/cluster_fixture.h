#pragma once

#include "tests/support/servers.h"
#include "tests/support/testing.h"

namespace rayberth {

// The tests of a suite share one control plane, which each of them leaves empty.
class ClusterFixture : public testing::Test {
 protected:
  // Not in SetUpTestSuite, where a missing tool would skip the tests instead of failing them.
  // A suite that needs feature gates gives them in its first call.
  static ControlPlane& plane(std::string_view feature_gates = "") {
    if (!shared_) shared_ = std::make_unique<ControlPlane>(feature_gates);
    return *shared_;
  }
  static void TearDownTestSuite() { shared_.reset(); }
  void TearDown() override { plane().clear(); }

 private:
  static inline std::unique_ptr<ControlPlane> shared_;
};

}  // namespace rayberth
