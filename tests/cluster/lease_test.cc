// Nothing is bound or evicted on a reading of the Lease that may have run out.

#include <boost/asio/ip/host_name.hpp>

#include "tests/cluster/eviction_fixture.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

constexpr const char* kLease = "/apis/coordination.k8s.io/v1/namespaces/default/leases/ours";

class LeaseTest : public EvictionFixture {
 protected:
  void TearDown() override {
    EvictionFixture::TearDown();
    plane().send("DELETE", kLease);
  }

  static Strings arguments(const std::string& kubeconfig) {
    return {"--kubeconfig", kubeconfig, "--lease", "default/ours"};
  }
  static std::unique_ptr<Process> start_candidate(const Server& extender) {
    return plane().start_scheduler(merged(scheduler_config(extender.port()), yaml(R"(leaderElection: {
      resourceNamespace: default, resourceName: ours, leaseDuration: 6s, renewDeadline: 5s, retryPeriod: 500ms})")));
  }
  static Json renewed(std::chrono::seconds ago) {
    std::string time = format_timestamp(std::chrono::system_clock::now() - ago);
    time.insert(time.size() - 1, ".000000");
    return yaml(fmt::format("spec: {{holderIdentity: {}_1, leaseDurationSeconds: 600, renewTime: '{}'}}",
                            boost::asio::ip::host_name(), time));
  }
};

TEST_F(LeaseTest, ALeaderThatWakesFromAPauseBindsNothing) {
  add_racks(1, 2);
  FaultProxy proxy(plane());
  Server old("extender", arguments(plane().kubeconfig_through(proxy.port())));
  old.start();
  const std::unique_ptr<Process> old_scheduler = start_candidate(old);
  const auto signal_old = [&](int number) {
    old.process().signal(number);
    old_scheduler->signal(number);
  };
  std::atomic<int> dry_runs = 0;
  proxy.set_plan([&](const std::string& request) {
    if (request.contains("/binding?dryRun") && ++dry_runs == 2) signal_old(SIGSTOP);
    return Fault();
  });
  add_gang("a", 2, "{}");
  ASSERT_TRUE(eventually([&] { return dry_runs == 2; }));

  add_gang("b", 2);
  extender_.emplace("extender", arguments(plane().file("kubeconfig"))).start();
  scheduler_ = start_candidate(*extender_);
  EXPECT_TRUE(comes_to_bind("b-w", 2));
  signal_old(SIGCONT);
  EXPECT_TRUE(stays_unbound("a-w"));
  proxy.set_plan([](const std::string&) { return Fault(); });
}

TEST_F(LeaseTest, NothingIsBoundOrEvictedUntilALeaseThatHasRunOutIsRenewed) {
  add_racks(1, 3);
  occupy("r0-0");
  occupy("r0-1");
  plane().create(merged(yaml("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {name: ours}}"),
                        renewed(std::chrono::seconds(600))));
  extender_.emplace("extender", arguments(plane().file("kubeconfig"))).start();
  scheduler_ = plane().start_scheduler(scheduler_config(extender_->port()));
  const auto on = [](const char* node) {
    return fmt::format("spec: {{priorityClassName: high, nodeSelector: {{kubernetes.io/hostname: {}}}}}",
                       node);
  };
  add_gang("a", 1, on("r0-0"));
  plane().create(gpu_pod("preempts", 8, "", on("r0-1")));
  plane().create(gpu_pod("fits", 8, "", on("r0-2")));
  EXPECT_TRUE(evicts_nobody("a-w0") && evicts_nobody("preempts"));
  EXPECT_EQ(plane().node_of("fits"), "");
  plane().patch(kLease, renewed(std::chrono::seconds(0)));
  EXPECT_THAT(final_victims(2), ElementsAre("on-r0-0", "on-r0-1"));
  EXPECT_TRUE(comes_to_bind("fits", 1));
}

}  // namespace
}  // namespace rayberth
