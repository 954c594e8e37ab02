// Three well-known queues, to compare rayberth's with. Each takes the best fit.

#include <list>
#include <queue>
#include <set>

#include "simulate/jobs.h"

namespace rayberth {
namespace {

using Places = std::vector<size_t>;

class Model {
 public:
  Model(JobModel model, const TraceJobs& jobs, const Site& site)
      : model_(model), jobs_(&jobs), site_(site), nodes_(site.nodes), fates_(jobs.size()) {}

  Fates run() {
    for (size_t next = 0; next < jobs_->size() || !waiting_.empty(); start_some()) {
      now_ = next < jobs_->size() ? (*jobs_)[next].arrival : ends_.top().first;
      if (!ends_.empty()) now_ = std::min(now_, ends_.top().first);
      for (; !ends_.empty() && ends_.top().first <= now_; ends_.pop()) {
        Machine& node = nodes_[ends_.top().second];
        node.free += node.running.extract(node.running.begin()).mapped();
      }
      for (; next < jobs_->size() && (*jobs_)[next].arrival <= now_; ++next) waiting_.push_back(next);
    }
    return std::move(fates_);
  }

 private:
  struct Machine {
    int64_t free = kGpusPerNode;
    std::multimap<double, int64_t> running;  // GPUs, by when they are given back.
  };
  struct Shadow {
    double time = 0;
    Places nodes;
  };

  size_t domain_size(const TraceJob& job) const {
    return job.needs_one_rack(site_) ? site_.rack_size : nodes_.size();
  }

  Places place(const TraceJob& job, const Places& barred) const {
    Places best;
    for (size_t first = 0; first < nodes_.size(); first += domain_size(job)) {
      Places fitting;
      for (size_t i = first; i < std::min(first + domain_size(job), nodes_.size()); ++i) {
        if (nodes_[i].free >= job.gpus_each() && !has(barred, i)) fitting.push_back(i);
      }
      if (std::ssize(fitting) >= job.pods() && (best.empty() || fitting.size() < best.size()))
        best = std::move(fitting);
    }
    if (best.empty()) return best;
    std::ranges::stable_sort(best, {}, [&](size_t i) { return nodes_[i].free; });
    best.resize(job.pods());
    return best;
  }

  // When and where the job can start, if nothing else does.
  Shadow shadow_of(const TraceJob& job) const {
    Shadow best;
    for (size_t first = 0; first < nodes_.size(); first += domain_size(job)) {
      std::vector<std::pair<double, size_t>> times;
      for (size_t i = first; i < std::min(first + domain_size(job), nodes_.size()); ++i) {
        double& time = times.emplace_back(now_, i).first;
        int64_t free = nodes_[i].free;
        for (auto run = nodes_[i].running.begin(); free < job.gpus_each(); free += run++->second)
          time = run->first;
      }
      if (std::ssize(times) < job.pods()) continue;
      std::ranges::sort(times);
      times.resize(job.pods());
      if (!best.nodes.empty() && times.back().first >= best.time) continue;
      best = {times.back().first};
      for (const auto& [time, node] : times) best.nodes.push_back(node);
    }
    return best;
  }

  void start_some() {
    std::optional<Shadow> shadow;
    std::set<std::pair<int64_t, bool>> failed;
    for (auto index = waiting_.begin(); index != waiting_.end();) {
      const TraceJob& job = (*jobs_)[*index];
      const bool is_barred = shadow && now_ + job.duration > shadow->time;
      const Places places = failed.contains({job.gpus, is_barred})
                                ? Places()
                                : place(job, is_barred ? shadow->nodes : Places());
      if (places.empty()) {
        if (model_ == JobModel::kStrictFifo) return;
        if (model_ == JobModel::kEasyExact && !shadow) shadow = shadow_of(job);
        failed.emplace(job.gpus, is_barred);
        ++index;
        continue;
      }
      for (const size_t i : places) {
        nodes_[i].free -= job.gpus_each();
        nodes_[i].running.emplace(now_ + job.duration, job.gpus_each());
        ends_.emplace(now_ + job.duration, i);
      }
      fates_[*index].waited = now_ - job.arrival;
      index = waiting_.erase(index);
    }
  }

  JobModel model_;
  const TraceJobs* jobs_;
  Site site_;
  std::vector<Machine> nodes_;
  Fates fates_;
  double now_ = 0;
  std::list<size_t> waiting_;
  std::priority_queue<std::pair<double, size_t>, std::vector<std::pair<double, size_t>>, std::greater<>>
      ends_;
};

}  // namespace

Fates run_model(JobModel model, const TraceJobs& jobs, const Site& site) {
  return Model(model, jobs, site).run();
}

}  // namespace rayberth
