// The Scheduler in a model cluster, under seeded random work and faults.

#include "simulate/scenario.h"
#include "tests/placement/model_cluster.h"
#include "tests/placement/model_edits.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using std::chrono::milliseconds;
using ModelPod = ModelCluster::ModelPod;
using ModelPods = std::vector<const ModelPod*>;

constexpr int kNodes = 6;

// Users and KubeRay. Without `rough`, whole clusters only come and go, and nothing is lost or evicted.
class Trial {
 public:
  Trial(uint64_t seed, bool rough, bool reserve)
      : dice_(seed),
        rough_(rough),
        cluster_(
            config_of(fmt::format(
                "{{queue: {{visiblePods: 4, reserve: {}}}, groups: {{holdsPerNamespace: 2}}}}", reserve)),
            dice_) {
    for (int i = 0; i < kNodes; ++i) add_node(i, false);
    cluster_.set_faulty(rough);
  }

  void step() {
    const int roll = dice_.below(100);
    if (roll < 10 && jobs_.size() < 4) {
      submit();
    } else if (roll < 55) {
      create_a_missing_pod();
    } else if (roll < 61 && cluster_.pods().size() < 30) {
      add_pod(shape(dice_.below(3)), fmt::format("single{}", serial_));
    } else if (roll < 65 && !jobs_.empty()) {
      finish(std::next(jobs_.begin(), dice_.below(jobs_.size()))->first);
    } else if (roll < 72 && !cluster_.pods().empty()) {
      const PodNeeds& pod =
          std::next(cluster_.pods().begin(), dice_.below(cluster_.pods().size()))->second.pod;
      if (rough_ || pod.workload_id.empty()) cluster_.erase_pod(std::string(pod.uid));
    } else if (roll < 80 && rough_) {
      disturb();
    }
    cluster_.pass(milliseconds(dice_.one_in(8) ? dice_.below(10'000) : dice_.below(100)));
  }

  // A user edits a RayCluster or a pod, most often one that has just been given room.
  void edit() {
    rough_ = true;
    Strings uids;
    for (const auto& [uid, assumed] : cluster_.scheduler().view().cluster.assumed_pods()) uids.push_back(uid);
    if (uids.empty() && dice_.one_in(4)) {
      for (const auto& [uid, entry] : cluster_.pods()) uids.push_back(uid);
    }
    const auto entry = uids.empty() ? cluster_.pods().end() : cluster_.pods().find(dice_.one_of(uids));
    if (entry == cluster_.pods().end()) return;
    const PodNeeds& pod = entry->second.pod;
    if (const auto job = jobs_.find(pod.workload_id); job != jobs_.end() && dice_.one_in(3)) {
      cluster_.put_workload(job->first, edited(job->second.needs, dice_));
    } else {
      unedited_.try_emplace(pod.uid, pod);
      cluster_.edit_pod(pod.uid, [&](PodNeeds& own) { edit_at_random(own, dice_); });
    }
    ++cluster_.tally["edits"];
    cluster_.pass(milliseconds(dice_.below(30)));
  }

  void take_back_edits() {
    for (const auto& [uid, job] : jobs_) cluster_.put_workload(uid, job.needs);
    for (const auto& [uid, original] : unedited_) {
      cluster_.edit_pod(uid, [&original](PodNeeds& pod) { take_back(pod, original); });
      // It has outlived its cluster only because it had no owner.
      if (!original.workload_id.empty() && !jobs_.contains(original.workload_id)) cluster_.erase_pod(uid);
    }
  }

  // With no more faults, and nobody but KubeRay to do anything.
  void settle() {
    cluster_.set_faulty(false);
    const auto changes = [&] { return cluster_.tally["bound"] + cluster_.tally["terminations"] + serial_; };
    for (int before = -1, round = 0; before != changes(); ++round) {
      ASSERT_LT(round, 30) << "pods are evicted for ever";
      before = changes();
      while (create_a_missing_pod()) {
      }
      cluster_.pass(std::chrono::minutes(12));
    }
  }

  // What the nodes have free is what is allocatable, less what is bound and what is promised.
  void expect_no_room_promised_twice() {
    const Snapshot& view = cluster_.scheduler().view();
    for (const NodeState* node : view.cluster.nodes()) {
      Amounts free = node->allocatable;
      for (const auto& [uid, pod] : view.cluster.pods()) {
        if (view.cluster.place_of(view.cluster.entry(uid)) != node) continue;
        // An assumed pod keeps its amounts when it is resized.
        free.add(pod.pending ? view.cluster.assumed(uid)->amounts : pod.request(), -1);
      }
      ASSERT_TRUE(free == node->free && free.of(kNvidiaGpu) >= 0) << node->node.name;
    }
    for (const auto& [uid, assumed] : view.cluster.assumed_pods())
      ASSERT_TRUE(view.queue.at(uid).gang->is_granted());
  }

  // Small pods come and go without end, and every other job ends a while after it has started.
  void expect_no_job_to_starve() {
    rough_ = false;
    for (int round = 0; round < 400 && !jobs_.empty(); ++round) {
      Strings over;
      int waiting = 0;
      for (const auto& [uid, entry] : cluster_.pods()) {
        const PodNeeds& pod = entry.pod;
        if (!pod.workload_id.empty()) continue;
        waiting += pod.node_name.empty() ? 1 : 0;
        if (!pod.node_name.empty() && dice_.one_in(4)) over.push_back(uid);
      }
      for (; waiting < 6; ++waiting) add_pod(shape(1), "small");
      for (const std::string& uid : over) cluster_.erase_pod(uid);
      while (create_a_missing_pod()) {
      }
      cluster_.pass(std::chrono::seconds(20));
      for (const auto& [uid, job] : std::map(jobs_)) {
        // The rest of a gang that has lost a member is tied to a domain that may have shrunk.
        if (!members(uid, std::next(job.needs.sets.begin())->first).second.empty() ||
            !is_owed_a_start(uid, job))
          finish(uid);
      }
    }
    for (const auto& [uid, job] : jobs_)
      ADD_FAILURE() << uid << " starves: " << reason_of(members(uid, "").first);
  }

  void expect_all_that_fits_is_placed() {
    for (const auto& [uid, entry] : cluster_.pods()) {
      if (!entry.pod.node_name.empty() || !entry.pod.workload_id.empty()) continue;
      EXPECT_FALSE(fit({&entry}, {})) << entry.pod.name << ": " << entry.pod.progress.refusal;
    }
    for (const auto& [uid, job] : jobs_) {
      const auto [head, bound_head] = members(uid, "head");
      const auto [all, bound] = members(uid, "");
      if (job.needs.rules.gang || !head.empty()) {
        EXPECT_TRUE(all.empty() || !fit(all, bound)) << uid << ": " << reason_of(all);
        EXPECT_TRUE(rough_ || all.empty() || bound.empty()) << uid << " is half-bound";
        continue;
      }
      for (const auto& [name, group] : job.needs.sets) {
        if (group.leads) continue;
        const auto [waiting, placed] = members(uid, name);
        EXPECT_TRUE(waiting.empty() || !fit(waiting, placed))
            << uid << '/' << name << ": " << reason_of(waiting);
        EXPECT_TRUE(rough_ || waiting.empty() || placed.empty()) << uid << '/' << name << " is half-bound";
      }
    }
  }

  void expect_nothing_left_behind() {
    while (!jobs_.empty()) finish(jobs_.begin()->first);
    while (!cluster_.pods().empty()) cluster_.erase_pod(std::string(cluster_.pods().begin()->first));
    cluster_.pass(std::chrono::minutes(10));
    const Snapshot& view = cluster_.scheduler().view();
    EXPECT_EQ(cluster_.open_binds() + view.cluster.pods().size() + view.queue.pods().size() +
                  view.queue.waiting().size() + view.queue.granted().size() +
                  cluster_.scheduler().stats(cluster_.now()).open_holds,
              0);
    for (const NodeState* node : view.cluster.nodes()) EXPECT_TRUE(node->free == node->allocatable);
    for (const auto& [name, machine] : cluster_.nodes()) EXPECT_FALSE(machine.node.closed_until) << name;
    EXPECT_EQ(view.cluster.nodes().size(), cluster_.nodes().size());
    EXPECT_EQ(cluster_.scheduler().next_deadline(), Time::max());
  }

  const std::map<std::string, int>& tally() const { return cluster_.tally; }

 private:
  struct ModelJob {
    Workload needs = make_workload();
    std::vector<ModelPod> pods;
  };

  // It fits on the empty cluster wherever rayberth starts it.
  bool is_owed_a_start(const std::string& uid, const ModelJob& job) const {
    ModelPods all;
    for (const ModelPod& entry : job.pods) {
      if (!entry.volume_zone.empty()) return false;
      all.push_back(&entry);
    }
    // An edit can let the head start alone, which ties the rest to its domain.
    Places places;
    for (const ModelPod* head : members(uid, "head").second) places.emplace_back(head, head->pod.node_name);
    return job.needs.sets.size() == 2 && search(all, places, true);
  }

  void add_node(int index, bool cordoned) {
    const int64_t gpus = 2 + (2 * (index % 2));
    Node node = make_node(fmt::format("n{}", index), 64'000, 1 << 20, gpus, "");
    node.labels = {{"zone", std::to_string(index / 3)}, {"rack", std::to_string(index / 2)}};
    node.unschedulable = cordoned;
    cluster_.put_node({node, gpus, 1 + (index % 3)});
  }

  ModelPod shape(int gpus) {
    ModelPod entry{make_pod(1000, 1024, gpus)};
    entry.pod.scheduler_name = "rayberth";
    entry.pod.scheduling.priority = rough_ && dice_.one_in(3) ? 1 : 0;
    return entry;
  }

  void add_pod(ModelPod entry, const std::string& name) {
    entry.pod.name = name;
    entry.pod.uid = fmt::format("{}#{}", name, ++serial_);
    cluster_.put_pod(std::move(entry));
  }

  void submit() {
    const std::string uid = fmt::format("c{}", ++serial_);
    ModelJob& job = jobs_[uid];
    if (dice_.one_in(2)) job.needs.rules = {.required_topology = dice_.one_of({"", "zone"}), .gang = true};
    const bool has_volumes = dice_.one_in(3);
    const bool gated = !dice_.one_in(4);
    ModelPod head = shape(0);
    head.pod.workload_id = uid;
    head.pod.marked = job.needs.rules.gang;
    head.pod.has_our_gate = gated && job.needs.rules.gang;
    for (int group = dice_.below(2); group < 2; ++group) {
      ModelPod worker = head;
      worker.pod.request = make_pod(1000, 1024, 1 + dice_.below(2)).request;
      worker.pod.group_name = fmt::format("g{}", group);
      worker.pod.has_our_gate = gated;
      if (!job.needs.rules.gang || dice_.one_in(2))
        worker.pod.group = {.required_topology = dice_.one_of({"", "rack"}), .gang = true};
      const int replicas = 1 + dice_.below(3);
      job.needs.sets[worker.pod.group_name] = {{replicas, replicas, replicas, 1}, false, worker.pod};
      for (int i = 0; i < replicas; ++i) {
        worker.pod.name = fmt::format("{}-{}-{}", uid, worker.pod.group_name, i);
        if (has_volumes) worker.volume_zone = dice_.one_of({"0", "0", "1"});
        job.pods.push_back(worker);
      }
    }
    head.pod.is_leader = true;
    head.pod.group_name = "head";
    head.pod.name = uid + "-head";
    job.pods.insert(job.pods.begin(), head);
    cluster_.put_workload(uid, job.needs);
  }

  bool create_a_missing_pod() {
    std::set<std::string> names;
    for (const auto& [uid, entry] : cluster_.pods()) names.insert(entry.pod.name);
    ModelPods missing;
    for (const auto& [uid, job] : jobs_) {
      const auto first =
          std::ranges::find_if(job.pods, [&](const ModelPod& one) { return !names.contains(one.pod.name); });
      if (first != job.pods.end()) missing.push_back(&*first);
    }
    if (missing.empty()) return false;
    const ModelPod& entry = *missing[dice_.below(missing.size())];
    add_pod(entry, entry.pod.name);
    return true;
  }

  void finish(const std::string& workload_id) {
    const auto job = jobs_.extract(workload_id);
    cluster_.erase_workload(job.key());
    Strings uids;
    for (const auto& [uid, entry] : cluster_.pods()) {
      if (entry.pod.workload_id == job.key()) uids.push_back(uid);
    }
    for (const std::string& uid : uids) cluster_.erase_pod(uid);
  }

  void disturb() {
    const int roll = dice_.below(8);
    const int node = dice_.below(kNodes);
    if (roll == 0) cluster_.restart();
    if (roll == 1) cluster_.pause_leader();
    if (roll == 2) cluster_.relist();
    if (roll == 3) cluster_.erase_node(fmt::format("n{}", node));
    if (roll > 3) add_node(node, roll == 4);
    cluster_.tally["restarts"] += roll == 0 ? 1 : 0;
  }

  // Those that wait, and those that are bound. No name stands for every group.
  std::pair<ModelPods, ModelPods> members(const std::string& workload_id, const std::string& group) const {
    std::pair<ModelPods, ModelPods> found;
    for (const auto& [uid, entry] : cluster_.pods()) {
      if (entry.pod.workload_id == workload_id && (group.empty() || entry.pod.group_name == group))
        (entry.pod.node_name.empty() ? found.first : found.second).push_back(&entry);
    }
    return found;
  }

  std::string reason_of(const ModelPods& waiting) const {
    const Gang* gang =
        waiting.empty() ? nullptr : cluster_.scheduler().view().queue.at(waiting.front()->pod.uid).gang;
    return gang == nullptr ? "" : gang->reason.text() + "; " + waiting.front()->pod.progress.refusal;
  }

  using Places = std::vector<std::pair<const ModelPod*, std::string>>;

  bool fit(const ModelPods& waiting, const ModelPods& bound) const {
    Places places;
    for (const ModelPod* entry : bound) places.emplace_back(entry, entry->pod.node_name);
    return search(waiting, places);
  }

  bool search(std::span<const ModelPod* const> waiting, Places& places, bool emptied = false) const {
    if (waiting.empty()) return true;
    const ModelPod& entry = *waiting.front();
    const auto job = jobs_.find(entry.pod.workload_id);
    for (const auto& [name, machine] : cluster_.nodes()) {
      ModelPods others = emptied ? ModelPods() : cluster_.bound_to(name);
      bool together = true;
      for (const auto& [other, node] : places) {
        if (node == name && other->pod.node_name.empty()) others.push_back(other);
        const std::string own_key =
            other->pod.group_name == entry.pod.group_name ? entry.pod.group.required_topology : "";
        for (const std::string& key : {own_key, job->second.needs.rules.required_topology})
          together &=
              value_of(machine.node.labels, key) == value_of(cluster_.nodes().at(node).node.labels, key);
      }
      if (!together || !ModelCluster::can_run(entry, machine, others)) continue;
      places.emplace_back(&entry, name);
      if (search(waiting.subspan(1), places, emptied)) return true;
      places.pop_back();
    }
    return false;
  }

  Dice dice_;
  bool rough_;
  ModelCluster cluster_;
  std::map<std::string, ModelJob> jobs_;
  std::map<std::string, PodNeeds> unedited_;
  int serial_ = 0;
};

// Returns how often each kind of thing has happened in all the trials.
std::map<std::string, int> run_trials(bool reserve, const std::function<void(Trial&)>& conclude) {
  std::map<std::string, int> total;
  for (const uint64_t seed : model_seeds()) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    Trial trial(seed, seed % 3 != 0, reserve);
    for (int step = 1; step <= 300 && !testing::Test::HasFatalFailure(); ++step) {
      trial.step();
      trial.expect_no_room_promised_twice();
    }
    conclude(trial);
    trial.expect_nothing_left_behind();
    for (const auto& [what, count] : trial.tally()) total[what] += count;
  }
  return total;
}

// A reservation keeps room idle on purpose, so this holds only without.
TEST(ModelCluster, NoRoomIsPromisedTwiceAndAllThatFitsIsPlacedUnprompted) {
  auto total = run_trials(false, [](Trial& trial) {
    trial.settle();
    trial.expect_all_that_fits_is_placed();
  });
  for (const char* what :
       {"bound", "wakes", "preemptions", "evictions", "restarts", "fenced writes", "lost patches",
        "lost replies", "refused Bindings", "GroupWaiting", "HoldReleased"}) {
    EXPECT_GT(total[what], 20) << what;
  }
}

// Meanwhile the edits of users reach a pod in every phase, and filter can show one before the watch does.
void edit_and_take_back(Trial& trial) {
  for (int step = 0; step < 300 && !testing::Test::HasFatalFailure(); ++step) {
    trial.step();
    trial.edit();
    trial.expect_no_room_promised_twice();
  }
  trial.take_back_edits();
  trial.settle();
}

TEST(ModelCluster, AllThatFitsIsPlacedOnceEditsAreTakenBack) {
  auto total = run_trials(false, [](Trial& trial) {
    edit_and_take_back(trial);
    trial.expect_all_that_fits_is_placed();
  });
  EXPECT_GT(total["edits"], 20);
}

TEST(ModelCluster, NoGangWaitsForEverOnceEditsAreTakenBack) {
  auto total = run_trials(true, [](Trial& trial) {
    edit_and_take_back(trial);
    trial.expect_no_job_to_starve();
  });
  EXPECT_GT(total["edits"], 20);
}

TEST(ModelCluster, NoGangThatCanFitWaitsForEver) {
  auto total = run_trials(true, [](Trial& trial) {
    trial.settle();
    trial.expect_no_job_to_starve();
  });
  EXPECT_GT(total["GroupReserving"], 20);
}

}  // namespace
}  // namespace rayberth
