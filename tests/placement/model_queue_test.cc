// The queue's four promises, with reservations on. The cluster is let come to rest after each change.

#include "simulate/scenario.h"
#include "tests/placement/model_cluster.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using QueuedModelPod = ModelCluster::ModelPod;
using std::chrono::seconds;

constexpr int kQueueNodes = 8;
constexpr int64_t kGpusEach = 4;

class QueueTrial {
 public:
  // A third of the seeds have fair share, and a third learn run times too.
  explicit QueueTrial(uint64_t seed)
      : dice_(seed),
        is_fair_(seed % 3 > 0),
        learns_(seed % 3 > 1),
        cluster_(
            config_of(fmt::format(
                "{{queue: {{visiblePods: 4}}, groups: {{holdsPerNamespace: 1}}, fairShare: {{enabled: {}}}}}",
                is_fair_)),
            dice_) {
    for (int i = 0; i < kQueueNodes; ++i) {
      Node node = make_node(fmt::format("n{}", i), 64'000, 1 << 20, kGpusEach, "");
      node.labels = {{"rack", std::to_string(i / 2)}};
      cluster_.put_node({node, kGpusEach, 8});
    }
    // It is there for good.
    QueuedModelPod service = pod_of("service", 1);
    service.pod.node_name = "n0";
    service.pod.lifetime.is_service = true;
    cluster_.put_pod(service);
  }

  void step() {
    const int roll = dice_.below(10);
    if (roll < 6 && waiting().size() < 12) {
      submit(dice_.below(4), 1 << dice_.below(3), dice_.one_in(3), dice_.below(2));
    } else if (roll < 9) {
      for (int count = 1 + dice_.below(5); count > 0; --count) end_one();
    } else {
      cluster_.restart();
    }
    settle();
  }

  // Pods of one GPU come and go without end, and every other job ends once it has started.
  void expect_every_job_to_start() {
    std::set<std::string> owed;
    for (const std::string& name : waiting()) {
      if (could_fit(jobs_.at(name))) owed.insert(name);
    }
    for (int round = 0; round < 600 && !owed.empty(); ++round) {
      while (waiting().size() < owed.size() + 8) submit(0, 1, false, 0);
      end_one();
      cluster_.pass(seconds(20));
      std::erase_if(owed,
                    [&](const std::string& name) { return !jobs_.contains(name) || has_started(name); });
    }
    EXPECT_THAT(owed, IsEmpty());
  }

  std::map<std::string, int>& tally() { return cluster_.tally; }

 private:
  struct ModelJob {
    int pods = 1;
    int64_t gpus = 0;  // Of each.
    bool in_a_rack = false;
    int32_t priority = 0;
    int serial = 0;
    Strings uids;
    std::string weighed_as;  // Jobs that are equal in this are in order of age.

    bool is_large() const { return pods * gpus >= kGpusEach; }
    // Wherever the other fits, this one does too.
    bool is_no_harder_than(const ModelJob& other) const {
      return pods <= other.pods && gpus <= other.gpus && (!in_a_rack || other.in_a_rack);
    }
    bool is_ahead_of(const ModelJob& other) const {
      return priority == other.priority ? weighed_as == other.weighed_as && serial < other.serial
                                        : priority > other.priority;
    }
  };

  static QueuedModelPod pod_of(const std::string& name, int64_t gpus) {
    QueuedModelPod entry{make_pod(1000, 1024, gpus)};
    entry.pod.name = entry.pod.uid = name;
    entry.pod.scheduler_name = "rayberth";
    entry.pod.scheduling.never_preempts = true;
    return entry;
  }

  // With no `members`, a single pod.
  void submit(int members, int64_t gpus, bool in_a_rack, int32_t priority) {
    const std::string name = fmt::format("j{:04}", ++serial_);
    ModelJob& job = jobs_[name] = {std::max(members, 1), gpus, in_a_rack && members > 0, priority, serial_};
    QueuedModelPod entry = pod_of(name, gpus);
    entry.pod.scheduling.priority = priority;
    entry.pod.namespace_name = dice_.one_of({"one", "one", "other"});
    if (is_fair_) job.weighed_as = entry.pod.namespace_name;
    if (learns_) {
      entry.pod.name_key = 1 + dice_.below(2);
      job.weighed_as += fmt::format(" {} {}", entry.pod.name_key, job.pods * gpus);
    }
    if (members > 0) {
      entry.pod.workload_id = name;
      entry.pod.group_name = "main";
      entry.pod.group = {.required_topology = job.in_a_rack ? "rack" : "", .gang = true};
      entry.pod.has_our_gate = true;
      Workload workload;
      workload.job = "job/" + name;
      workload.sets["main"] = {{members, members, members, 1}, false, entry.pod};
      cluster_.put_workload(name, workload);
    }
    for (int i = 0; i < job.pods; ++i) {
      entry.pod.name = entry.pod.uid = job.uids.emplace_back(fmt::format("{}-{}", name, i));
      cluster_.put_pod(entry);
    }
  }

  void end_one() {
    Strings running = keys_of(jobs_);
    std::erase_if(running, [&](const std::string& name) { return !has_started(name); });
    if (running.empty()) return;
    const auto job = jobs_.extract(dice_.one_of(running));
    for (const std::string& uid : job.mapped().uids) cluster_.erase_pod(uid);
    cluster_.erase_workload(job.key());
  }

  bool has_started(const std::string& name) const {
    return std::ranges::all_of(jobs_.at(name).uids,
                               [&](const std::string& uid) { return cluster_.started.contains(uid); });
  }
  Strings waiting() const {
    Strings names = keys_of(jobs_);
    std::erase_if(names, [&](const std::string& name) { return has_started(name); });
    return names;
  }
  // In so many free GPUs on each node.
  static bool fits_in(const ModelJob& job, const std::array<int64_t, kQueueNodes>& free) {
    std::array<int64_t, kQueueNodes> slots{};
    for (int i = 0; i < kQueueNodes; ++i) slots.at(job.in_a_rack ? i / 2 : 0) += free.at(i) / job.gpus;
    return std::ranges::max(slots) >= job.pods;
  }
  static bool could_fit(const ModelJob& job) {
    std::array<int64_t, kQueueNodes> free{};
    free.fill(kGpusEach);
    --free[0];
    return fits_in(job, free);
  }
  static std::string job_of(const std::string& uid) { return uid.substr(0, uid.find('-')); }

  void settle() {
    const Strings before = waiting();
    std::set<std::string> foretold;
    std::string first;
    for (const QueuedJob& job : cluster_.report().queue) {
      if (job.state != "starting") continue;
      if (foretold.empty()) first = job_of(job.pod);
      foretold.insert(job_of(job.pod));
    }
    cluster_.show_all_at_once();
    cluster_.pass(seconds(55));
    std::set<std::string> started;
    std::ranges::copy_if(before, std::inserter(started, started.end()),
                         [&](const std::string& name) { return has_started(name); });
    // Guesses change with time alone, and the extender looks at them again only when something happens.
    if (!learns_) expect_as_foretold(started, foretold, first);
    for (const std::string& name : started) expect_to_have_passed_nobody(name);
    cluster_.pass(seconds(30));
    expect_room_to_be_kept_for_a_purpose();
    if (!learns_) expect_status_to_know_the_reservations();
  }

  // The extender's scores rest on what it has seen, and it plans again as each job is bound. So of several
  // jobs that start at once, the later can differ.
  void expect_as_foretold(const std::set<std::string>& started, const std::set<std::string>& foretold,
                          const std::string& first) {
    if (!first.empty()) {
      EXPECT_THAT(started, Contains(first));
    }
    EXPECT_EQ(started.empty(), foretold.empty());
    ++tally()[started == foretold ? "right" : "wrong"];
    tally()["foretold"] += static_cast<int>(foretold.size());
  }

  void expect_to_have_passed_nobody(const std::string& name) {
    const ModelJob& job = jobs_.at(name);
    for (const std::string& other_name : waiting()) {
      const ModelJob& other = jobs_.at(other_name);
      // The docs' one rule for such a case: reserved room is for its own job, unless another is far enough
      // ahead.
      const bool has_reserved = reserved_before_.contains(name) || (job.is_large() && !other.is_large());
      const bool has_waited_for_it = has_reserved && other.priority == job.priority;
      EXPECT_FALSE(other.is_ahead_of(job) && other.is_no_harder_than(job) && !has_waited_for_it)
          << name << " has passed " << other_name;
    }
  }

  const Reservation* reservation_of(const std::string& name) const {
    const std::vector<Reservation>& all = cluster_.scheduler().view().reservations.all();
    const auto found =
        std::ranges::find(all, name, [](const Reservation& one) { return job_of(one.member); });
    return found == all.end() ? nullptr : &*found;
  }

  // A job that would fit in the idle GPUs but for those of reserved nodes is kept off only by one that could
  // use them.
  void expect_room_to_be_kept_for_a_purpose() {
    std::array<int64_t, kQueueNodes> open{};
    for (int i = 0; i < kQueueNodes; ++i) {
      open.at(i) = kGpusEach;
      for (const QueuedModelPod* pod : cluster_.bound_to(fmt::format("n{}", i)))
        open.at(i) -= pod->pod.request.of(kNvidiaGpu);
    }
    reserved_before_.clear();
    for (const Reservation& one : cluster_.scheduler().view().reservations.all()) {
      const ModelJob& job = jobs_.at(job_of(one.member));
      reserved_before_.insert(job_of(one.member));
      std::array<int64_t, kQueueNodes> own{};
      for (const ReservedRoom& room : one.rooms) {
        const int node = room.node_name[1] - '0';
        own.at(node) = std::min(room.amounts.of(kNvidiaGpu), kGpusEach - (node == 0 ? 1 : 0));
        open.at(node) = std::max<int64_t>(open.at(node) - own.at(node), 0);
      }
      EXPECT_TRUE(fits_in(job, own)) << one.member << " could not use what it reserves";
      ++tally()[job.is_large() ? "large reservations" : "small reservations"];
    }
    for (const std::string& name : waiting())
      EXPECT_FALSE(fits_in(jobs_.at(name), open)) << name << " is kept from idle room";
  }

  void expect_status_to_know_the_reservations() {
    for (const QueuedJob& job : cluster_.report().queue) {
      Strings nodes;
      if (const Reservation* own = reservation_of(job_of(job.pod)))
        std::ranges::transform(own->rooms, std::back_inserter(nodes), &ReservedRoom::node_name);
      EXPECT_EQ(job.state, nodes.empty() ? "waiting" : "reserving") << job.pod;
      ++tally()[job.nodes == nodes ? "right" : "wrong"];
    }
  }

  Dice dice_;
  bool is_fair_;
  bool learns_;
  ModelCluster cluster_;
  std::map<std::string, ModelJob> jobs_;
  std::set<std::string> reserved_before_;
  int serial_ = 0;
};

TEST(ModelCluster, TheQueueKeepsItsFourPromises) {
  const auto failures = [] {
    return testing::UnitTest::GetInstance()->current_test_info()->result()->total_part_count();
  };
  std::map<std::string, int> total;
  for (const uint64_t seed : model_seeds()) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    QueueTrial trial(seed);
    const int before = failures();
    for (int step = 0; step < 50 && failures() == before; ++step) {
      SCOPED_TRACE(fmt::format("step {}", step));
      trial.step();
    }
    if (failures() == before) trial.expect_every_job_to_start();
    for (const auto& [what, count] : trial.tally()) total[what] += count;
  }
  for (const char* what : {"foretold", "small reservations", "large reservations"})
    EXPECT_GT(total[what], 20) << what;
  EXPECT_LT(1000 * total["wrong"], total["right"]);
  RecordProperty("forecasts", fmt::format("{} right, {} wrong", total["right"], total["wrong"]));
}

}  // namespace
}  // namespace rayberth
