// Evictions in a model cluster, judged only by what its API server sees. Users make one change at a time, and
// then nobody acts but the controllers and the schedulers, so whatever spoils a round is rayberth's fault.

#include "simulate/scenario.h"
#include "tests/placement/model_cluster.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using std::chrono::minutes;
using std::chrono::seconds;
using RunningModelPod = ModelCluster::ModelPod;
using RunningModelPods = std::vector<const RunningModelPod*>;
using Uids = std::set<std::string>;

// zone   0          1
// rack   0     1       2
// nodes  n0 n1 n2   n3 n4 n5      4 GPUs each
class EvictionTrial {
 public:
  explicit EvictionTrial(uint64_t seed) : dice_(seed), cluster_(Config(), dice_) {
    for (int i = 0; i < 6; ++i) {
      Node node = make_node(fmt::format("n{}", i), 64'000, 1 << 20, 4, "");
      node.labels = {{"zone", std::to_string(i / 3)}, {"rack", std::to_string(i / 2)}, {"host", node.name}};
      cluster_.put_node({node, 4, 100});
    }
    cluster_.on_round = [this](const Strings& evictors, const Strings& victims) { judge(evictors, victims); };
  }

  void step() {
    const int roll = dice_.below(10);
    if (roll == 0 && !apps_.empty()) {
      remove(any_app()->first);
    } else if (roll == 1 && !apps_.empty()) {
      end(any_app()->second);
    } else if (roll < 4) {
      add_deployment();
    } else {
      add_ray_cluster();
    }
    if (dice_.one_in(8)) cluster_.restart();
    is_first_round_ = true;
    settle();
    for (const std::string& uid : std::exchange(evictors_, {}))
      EXPECT_TRUE(cluster_.started.contains(uid) || has_lost_its_room(uid))
          << uid << " has evicted, and has not started";
    std::erase_if(rounds_, [&](const auto& round) { return has_lost_its_room(round.first); });
    EXPECT_EQ(cluster_.tally["evictions against a budget"], 0);
    for (const auto& [name, machine] : cluster_.nodes()) EXPECT_FALSE(machine.node.closed_until) << name;
  }

  const std::map<std::string, int>& tally() const { return cluster_.tally; }

 private:
  // A RayCluster or a Deployment. Its name is its pods' app.
  struct App {
    std::string job;
    Workload needs = make_workload();
    bool has_ended = false;
    std::vector<RunningModelPod> pods;
  };

  std::map<std::string, App>::iterator any_app() {
    return std::next(apps_.begin(), dice_.below(apps_.size()));
  }

  static RunningModelPod pod_of(const std::string& app, int gpus, int32_t priority) {
    RunningModelPod entry{.pod = make_pod(1000, 1024, gpus), .app = app};
    entry.pod.scheduler_name = "rayberth";
    entry.pod.scheduling.priority = priority;
    return entry;
  }

  void add_deployment() {
    const std::string name = fmt::format("d{}", ++serial_);
    App& deployment = apps_[name] = {"deployment/" + name};
    RunningModelPod entry = pod_of(name, 1, dice_.below(2));
    entry.pod.scheduler_name = "default-scheduler";
    entry.pod.owner = deployment.job;
    entry.pod.lifetime.is_service = true;
    entry.pod.tolerates_closure = dice_.one_in(8);
    for (int i = 1 + dice_.below(8); i > 0; --i) {
      entry.pod.name = fmt::format("{}-{}", name, i);
      deployment.pods.push_back(entry);
    }
    if (dice_.one_in(3)) cluster_.put_budget(name, dice_.below(4));
  }

  void add_ray_cluster() {
    const std::string name = fmt::format("c{}", ++serial_);
    const std::string other = apps_.empty() ? "absent" : any_app()->first;
    App& app = apps_[name];
    Workload& needs = app.needs;
    // Clusters that have this owner are versions of one service.
    app.job = needs.job = dice_.one_in(5) ? "rayservice/chat" : "rayjob/" + name;
    if (needs.job.starts_with("rayjob")) cluster_.put_parent_job(needs.parent_id = name, {});
    needs.by_kueue = dice_.one_in(4);
    needs.rules.gang = dice_.one_in(3);
    RunningModelPod head = pod_of(name, 0, dice_.below(4));
    head.pod.workload_id = name;
    head.pod.marked = head.pod.has_our_gate = needs.rules.gang;
    RunningModelPod worker = head;
    worker.pod.request = make_pod(1000, 1024, 1 << dice_.below(3)).request;
    worker.pod.group_name = "main";
    if (!dice_.one_in(4))
      worker.pod.group = {.required_topology = dice_.one_of({"", "", "rack", "zone"}), .gang = true};
    worker.pod.has_our_gate |= worker.pod.group.gang;
    if (dice_.one_in(4)) worker.pod.lifetime.max_runtime = 600 * (1 + dice_.below(4));
    if (dice_.one_in(5)) worker.avoids = other;
    if (dice_.one_in(8)) worker.needs = other;
    if (dice_.one_in(6)) worker.volume_zone = dice_.one_of({"0", "1"});
    const int replicas = 1 + dice_.below(3);
    needs.sets["main"].size = {replicas, replicas, replicas, 1};
    if (worker.pod.has_our_gate) needs.sets["main"].shape = worker.pod;
    head.pod.is_leader = true;
    head.pod.name = name + "-head";
    app.pods.push_back(head);
    for (int i = 0; i < replicas; ++i) {
      worker.pod.name = fmt::format("{}-{}", name, i);
      app.pods.push_back(worker);
    }
    cluster_.put_workload(name, needs);
    if (dice_.one_in(6)) cluster_.put_budget(name, dice_.below(4));
  }

  // Its cluster stays, and KubeRay goes on replacing its pods.
  void end(App& app) {
    if (app.needs.parent_id.empty()) return;
    app.has_ended = true;
    cluster_.put_parent_job(app.needs.parent_id, {.state = JobState::kFinished});
  }

  void remove(const std::string& name) {
    cluster_.erase_workload(name);
    for (const auto& [uid, entry] : std::map(cluster_.pods())) {
      if (entry.app == name) cluster_.erase_pod(uid);
    }
    apps_.erase(apps_.find(name));  // Last, since `name` may be its key.
  }

  // A Deployment replaces a pod as soon as it terminates, and KubeRay once it has gone.
  void create_missing_pods() {
    std::set<std::string> names;
    for (const auto& [uid, entry] : cluster_.pods()) {
      if (!entry.pod.deleting || !entry.pod.workload_id.empty()) names.insert(entry.pod.name);
    }
    for (const auto& [name, app] : apps_) {
      for (RunningModelPod entry : app.pods) {
        if (names.contains(entry.pod.name)) continue;
        entry.pod.uid = fmt::format("{}#{}", entry.pod.name, ++serial_);
        // Whoever has overrun once declares no limit the next time.
        if (!created_.insert(entry.pod.name).second) entry.pod.lifetime.max_runtime = 0;
        cluster_.put_pod(std::move(entry));
      }
    }
  }

  void settle() {
    const auto changes = [&] { return cluster_.tally["bound"] + cluster_.tally["terminations"] + serial_; };
    const auto is_calm = [&] {
      return std::ranges::none_of(cluster_.pods(),
                                  [](const auto& entry) { return entry.second.pod.deleting; });
    };
    for (int quiet = 0, round = 0; quiet < 80; ++round) {
      ASSERT_LT(round, 2000) << "pods are evicted for ever";
      const int before = changes();
      create_missing_pods();
      cluster_.pass(seconds(quiet < 10 ? 1 : 3));
      quiet = before == changes() && is_calm() && !is_evicting() ? quiet + 1 : 0;
    }
  }

  bool is_evicting() const { return cluster_.scheduler().stats(cluster_.now()).evicting_jobs > 0; }
  const RunningModelPod& pod(const std::string& uid) const { return cluster_.pods().at(uid); }

  void judge(const Strings& evictors, const Strings& victims) {
    const RunningModelPod& evictor = pod(evictors.back());
    const App& job = apps_.at(evictor.app);
    SCOPED_TRACE(fmt::format("{} evict {}", join(evictors, " "), join(victims, " ")));
    EXPECT_FALSE(job.has_ended);
    Strings running;
    std::ranges::copy_if(victims, std::back_inserter(running), [&](const std::string& uid) {
      return cluster_.pods().contains(uid) && !pod(uid).pod.deleting;
    });
    evictors_.insert(evictors.begin(), evictors.end());
    if (running.empty()) return;
    ++cluster_.tally["rounds"];
    EXPECT_TRUE(!rounds_.contains(evictor.pod.uid) || has_lost_its_room(evictor.pod.uid))
        << "it needs a second round";
    for (const std::string& uid : evictors) {
      Round& round = rounds_[uid] = {cluster_.now(), pod(uid).pod.scheduling.priority};
      for (const std::string& victim : victims) {
        if (cluster_.pods().contains(victim)) round.nodes.insert(pod(victim).pod.node_name);
      }
    }
    for (const std::string& uid : running) judge_victim(evictor, pod(uid));
    if (std::exchange(is_first_round_, false) && evictor.pod.group.gang && outranks_all_that_wait(evictor))
      expect_no_victim_to_be_spare(evictors, running);
  }

  void judge_victim(const RunningModelPod& evictor, const RunningModelPod& victim) {
    const App& job = apps_.at(evictor.app);
    const App& lost = apps_.at(victim.app);
    EXPECT_NE(job.job, lost.job);
    EXPECT_FALSE(job.needs.by_kueue && lost.needs.by_kueue);
    cluster_.tally["victims of another scheduler"] += victim.pod.workload_id.empty() ? 1 : 0;
    cluster_.tally["victims that had ended"] += lost.has_ended ? 1 : 0;
    cluster_.tally["victims for affinity"] += evictor.avoids == victim.app ? 1 : 0;
    if (victim.pod.scheduling.priority < evictor.pod.scheduling.priority) return;
    ++cluster_.tally["victims that overran"];
    EXPECT_EQ(victim.pod.scheduling.priority, evictor.pod.scheduling.priority);
    EXPECT_TRUE(std::ranges::any_of(cluster_.pods(), [&](const auto& entry) {
      const PodNeeds& one = entry.second.pod;
      const seconds limit(one.lifetime.max_runtime);
      return entry.second.app == victim.app && limit.count() > 0 && !one.node_name.empty() &&
             cluster_.now() >= std::chrono::floor<seconds>(one.progress.bound) + limit + minutes(5);
    }));
  }

  // To a higher priority.
  bool has_lost_its_room(const std::string& uid) const {
    const auto round = rounds_.find(uid);
    return round != rounds_.end() && std::ranges::any_of(cluster_.pods(), [&](const auto& entry) {
             const PodNeeds& other = entry.second.pod;
             return round->second.nodes.contains(other.node_name) &&
                    other.scheduling.priority > round->second.priority &&
                    other.progress.bound >= std::chrono::floor<seconds>(round->second.time);
           });
  }

  // Otherwise free room can be reserved against it.
  bool outranks_all_that_wait(const RunningModelPod& evictor) const {
    return std::ranges::all_of(cluster_.pods(), [&](const auto& entry) {
      const PodNeeds& other = entry.second.pod;
      return !other.node_name.empty() || entry.second.app == evictor.app ||
             (other.scheduling.priority < evictor.pod.scheduling.priority && !other.tolerates_closure);
    });
  }

  // A gang is spared whole, and any other pod by itself.
  void expect_no_victim_to_be_spare(const Strings& evictors, const Strings& victims) {
    ++cluster_.tally["rounds searched for spare victims"];
    RunningModelPods waiting;
    for (const std::string& uid : evictors) waiting.push_back(&pod(uid));
    for (const std::string& spared : victims) {
      const App& app = apps_.at(pod(spared).app);
      const bool goes_whole = app.needs.rules.gang || app.pods.back().pod.group.gang;
      Uids gone(victims.begin(), victims.end());
      std::erase_if(gone, [&](const std::string& uid) {
        return goes_whole ? pod(uid).app == pod(spared).app : uid == spared;
      });
      Places places;
      EXPECT_FALSE(fit(waiting, gone, places)) << spared << " could have been spared";
    }
  }

  using Places = std::vector<std::pair<const RunningModelPod*, const ModelCluster::Machine*>>;

  bool fit(std::span<const RunningModelPod* const> waiting, const Uids& gone, Places& places) const {
    if (waiting.empty()) return true;
    const RunningModelPod& entry = *waiting.front();
    const std::string& key = entry.pod.group.required_topology;
    for (const auto& [name, machine] : cluster_.nodes()) {
      RunningModelPods others = cluster_.bound_to(name);
      std::erase_if(others, [&](const RunningModelPod* other) { return gone.contains(other->pod.uid); });
      bool is_together = true;
      for (const auto& [other, place] : places) {
        if (place == &machine) others.push_back(other);
        is_together &=
            other->pod.is_leader || value_of(place->node.labels, key) == value_of(machine.node.labels, key);
      }
      if (!is_together || !cluster_.has_company(entry, machine, gone) ||
          !ModelCluster::can_run(entry, machine, others))
        continue;
      places.emplace_back(&entry, &machine);
      if (fit(waiting.subspan(1), gone, places)) return true;
      places.pop_back();
    }
    return false;
  }

  Dice dice_;
  ModelCluster cluster_;
  std::map<std::string, App> apps_;
  std::set<std::string> created_;  // Pods' names.
  Uids evictors_;                  // Since the last change.
  struct Round {
    Time time;
    int32_t priority = 0;
    std::set<std::string> nodes;
  };
  std::map<std::string, Round> rounds_;  // The last of each pod that has evicted.
  bool is_first_round_ = false;
  int serial_ = 0;
};

TEST(ModelCluster, WhoeverEvictsStartsAndNoVictimCouldBeSpared) {
  std::map<std::string, int> total;
  for (const uint64_t seed : model_seeds()) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    EvictionTrial trial(seed);
    for (int step = 0; step < 20 && !testing::Test::HasFatalFailure(); ++step) trial.step();
    for (const auto& [what, count] : trial.tally()) total[what] += count;
  }
  for (const char* what :
       {"rounds", "rounds searched for spare victims", "preemptions", "victims of another scheduler",
        "victims that had ended", "victims that overran", "victims for affinity"})
    EXPECT_GT(total[what], 0) << what;
}

}  // namespace
}  // namespace rayberth
