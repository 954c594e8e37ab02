// Whenever the extender dies, no job stays suspended, and none is resumed against its owner's wish.

#include "tests/cluster/ray_job_fixture.h"
#include "tests/support/fault_proxy.h"

namespace rayberth {
namespace {

class RequeueCrashTest : public RayJobFixture {
 protected:
  void SetUp() override {
    RayJobFixture::SetUp();
    add_racks(1, 1);
  }
  // Leaves the job suspended by an extender that is now dead, before KubeRay has seen that.
  void suspend_and_die(const std::string& name) {
    if (!extender_->started()) extender_->start();
    plane().kubectl({"apply", "-f", "-"}, to_json(manifest(name)));
    ASSERT_TRUE(comes_to_run(name));
    add_gang("for-" + name, 1);
    ASSERT_TRUE(eventually([&] { return is_suspended(name); }));
    extender_->kill();
  }
  static Json manifest(const std::string& name, std::string_view extra = "{}") {
    return ray_job(name, "gang=true", Json::Array(1, worker_group("g", 1, 8)), extra);
  }
  static bool is_marked(const std::string& name) {
    return !job(name)["metadata"]["annotations"][kRequeueStatus].is_null();
  }
  static void clear_away() {
    for (const char* path :
         {kRayJobs, "/apis/ray.io/v1/namespaces/default/rayclusters", "/api/v1/namespaces/default/pods"})
      plane().remove(path);
  }
};

// A requeue's writes to the job are a dry run, the suspension and the resumption. 0 for any other request.
int number_of_write(const std::string& request) {
  if (!request.starts_with("PATCH") || !request.contains("/rayjobs/") || !request.contains("resourceVersion"))
    return 0;
  if (request.contains("dryRun")) return 1;
  return request.contains(R"("suspend":true)") ? 2 : 3;
}

TEST_F(RequeueCrashTest, AJobRunsAgainWhereverTheExtenderIsKilled) {
  struct Crash {
    int write;
    bool lands;
    int kuberay_steps;  // That are taken while no extender runs.
  };
  FaultProxy proxy(plane());
  start_both(kConfig, plane().kubeconfig_through(proxy.port()));
  for (const Crash crash : {Crash{1, false, 0},
                            {1, true, 0},
                            {2, false, 0},
                            {2, true, 0},
                            {2, true, 1},
                            {2, true, 2},
                            {3, false, 4},
                            {3, true, 0}}) {
    const std::string name = fmt::format("j{}{}{}", crash.write, crash.lands, crash.kuberay_steps);
    SCOPED_TRACE(name);
    submit_job(name, 1);
    ASSERT_TRUE(comes_to_run(name));
    std::mutex mutex;  // Once the write is under way, KubeRay must not make it a conflict.
    bool is_reached = false;
    proxy.set_plan([&](const std::string& request) {
      if (number_of_write(request) < crash.write) return Fault();
      const std::lock_guard lock(mutex);
      if (!request.contains(quote(job(name)["metadata"]["resourceVersion"].str()))) return Fault();
      const bool is_first = !std::exchange(is_reached, true);
      return crash.lands && is_first ? Fault{.ending = Fault::Ending::kStall} : Fault{canned_reply(503)};
    });
    add_gang("for-" + name, 1);
    ASSERT_TRUE(eventually([&] {
      const std::lock_guard lock(mutex);
      if (crash.write == 3 && !is_reached) step();
      return is_reached && (crash.write == 1 || is_suspended(name) == (crash.lands == (crash.write == 2)));
    }));
    extender_->kill();
    proxy.set_plan([](const std::string&) { return Fault(); });
    proxy.cut();
    for (int i = 0; i < crash.kuberay_steps; ++i) step();
    extender_->start();
    // However long KubeRay takes, no pod may go before it has acted.
    if (crash.write == 2 && crash.lands && crash.kuberay_steps == 0) {
      EXPECT_THAT(final_victims(0), IsEmpty());
    }
    ASSERT_TRUE(comes_to_start("for-" + name + "-w"));
    finish("for-" + name);
    ASSERT_TRUE(comes_to_run(name, 2));
    EXPECT_EQ(job(name)["status"]["failed"].integer(), 0);
    EXPECT_FALSE(is_marked(name));
    clear_away();
  }
}

TEST_F(RequeueCrashTest, AJobThatItsOwnerSuspendsMeanwhileStaysSuspended) {
  start_both();
  const auto apply = [](const std::string& name, Strings how) {
    how.insert(how.end(), {"-f", "-"});
    EXPECT_EQ(plane().kubectl(how, to_json(manifest(name, "spec: {suspend: true}"))).status, 0);
  };
  const std::map<std::string, std::function<void(const std::string&)>> ways = {
      {"toggled",
       [](const std::string& name) {
         set_suspended(name, false);
         set_suspended(name, true);
       }},
      {"applied", [&](const std::string& name) { apply(name, {"apply"}); }},
      {"server-side",
       [&](const std::string& name) { apply(name, {"apply", "--server-side", "--field-manager=flux"}); }},
      {"unmarked", [](const std::string& name) {
         plane().kubectl({"annotate", "rayjob", name, std::string(kRequeueStatus) + '-'});
       }}};
  for (const auto& [name, suspend] : ways) {
    SCOPED_TRACE(name);
    suspend_and_die(name);
    suspend(name);
    extender_->start();
    ASSERT_TRUE(until([&] { return stage_of(name) == "Suspended" && !is_marked(name); }));
    ASSERT_TRUE(comes_to_start("for-" + name + "-w"));
    EXPECT_EQ(ask({"ungate"}).status, 0);
    EXPECT_TRUE(is_suspended(name));
    clear_away();
  }
}

TEST_F(RequeueCrashTest, AnEditOfAnotherFieldIsNoWishToStaySuspended) {
  start_both();
  suspend_and_die("j");
  ASSERT_EQ(plane()
                .kubectl({"apply", "-f", "-"}, to_json(manifest("j", "spec: {ttlSecondsAfterFinished: 60}")))
                .status,
            0);
  ASSERT_TRUE(until([] { return stage_of("j") == "Suspended"; }));
  EXPECT_THAT(ask({"explain", "rayjob/j"}).out, HasSubstr("is suspended for a requeue"));
  EXPECT_THAT(ask({"ungate"}).out, HasSubstr("Ended the requeue of 1 rayjobs"));
  EXPECT_FALSE(is_suspended("j") || is_marked("j"));
}

TEST_F(RequeueCrashTest, AnExtenderThatStopsTakesBackWhatKubeRayHasNotActedOn) {
  start_both();
  submit_job("j", 1);
  ASSERT_TRUE(comes_to_run("j"));
  add_gang("a", 1);
  ASSERT_TRUE(eventually([] { return is_suspended("j"); }));
  extender_.reset();
  EXPECT_FALSE(is_suspended("j") || is_marked("j"));
  EXPECT_TRUE(comes_to_run("j"));
}

TEST_F(RequeueCrashTest, AJobThatCannotBeWrittenToIsNotEvicted) {
  FaultProxy proxy(plane());
  proxy.set_plan([](const std::string& request) {
    return request.starts_with("PATCH") && request.contains("/rayjobs/") ? Fault{canned_reply(403)} : Fault();
  });
  start_both(kConfig, plane().kubeconfig_through(proxy.port()));
  submit_job("j", 1);
  ASSERT_TRUE(comes_to_run("j"));
  add_gang("a", 1);
  EXPECT_TRUE(plane().has_event("a", "cannot suspend rayjob default/j"));
  EXPECT_THAT(final_victims(0), IsEmpty());
  extender_->kill();
}

}  // namespace
}  // namespace rayberth
