// The model's extender: it runs the Scheduler, sends its effects, restarts and freezes.

#include "tests/placement/model_cluster.h"
#include "tests/support/testing.h"

namespace rayberth {
namespace {

using std::chrono::seconds;
using Reply = BindResult::Outcome;

constexpr seconds kLeaseDuration(15);

LeaseReading lease_of(const std::string& holder, Time renewed) {
  return {.holder = holder, .term = holder, .renewal = format_timestamp(renewed), .duration = kLeaseDuration};
}

std::string text_of(const Effect& effect) {
  using fmt::format;
  return std::visit(
      Overloaded{
          [](const Wake& it) {
            return format("wake {} {} {}", it.pod.uid, it.nomination.value_or("-"), it.tolerate);
          },
          [](const LiftGate& it) { return format("ungate {} {}", it.pod.uid, it.pin ? it.pin->zone : ""); },
          [](const Bind& it) {
            return format("bind {} {} {}", it.call.pod.uid, it.call.node_name, it.dry_run);
          },
          [](const AnswerBind& it) { return format("answer {} {}", it.ticket, it.error); },
          [](const Evict& it) { return format("evict {} {}", it.pod.uid, it.dry_run); },
          [](const Vet& it) { return format("vet {} {}", it.pod.uid, it.node_name); },
          [](const FindVolumes& it) { return format("volumes {}", it.pod.uid); },
          [](const Annotate& it) { return format("annotate {} {} {}", it.pod.uid, it.key, it.value); },
          [](const AnnotateJob& it) { return format("note {} {} {}", it.object.name, it.key, it.value); },
          [](const Suspend& it) { return format("suspend {} {}", it.workload_id, it.dry_run); },
          [](const Resume& it) { return format("resume {}", it.job.uid); },
          [](const JobEvent& it) {
            return format("job event {} {} {}", it.object.name, it.reason, it.message);
          },
          [](const CloseNode& it) { return format("close {}", it.node_name); },
          [](const OpenNode& it) { return format("open {}", it.node_name); },
          [](const Warn& it) { return format("event {} {} {}", it.pod.uid, it.reason, it.message); }},
      effect);
}

}  // namespace

// No process can know of a Binding that lands after its own list, so those land now.
void ModelCluster::restart() {
  for (const auto& [time, landing] : std::exchange(late_bindings_.queue, {})) landing();
  patches_.queue.clear();
  bindings_.queue.clear();
  while (!open_binds_.empty()) answer(open_binds_.begin()->first, false);
  const History history = scheduler_ ? scheduler_->history(now_) : History();
  scheduler_ = std::make_unique<Scheduler>(config_);
  relist();
  scheduler_->apply(HistorySeen{history}, now_);
  scheduler_->apply(Leading{true}, now_);
}

void ModelCluster::tell(Fact fact) {
  if (is_freezing_) return paused_->mail.push_back(std::move(fact));
  scheduler_->apply(std::move(fact), now_);
}

// The requests that are under way still reach the API server.
void ModelCluster::freeze() {
  ++tally["pauses"];
  pauses_ = false;
  paused_.emplace(std::move(scheduler_));
  paused_->leadership.note_reading(lease_of("old_1", now_), tick());
  is_freezing_ = true;
  for (const auto& [time, request] : std::exchange(bindings_.queue, {})) request();
  is_freezing_ = false;
  now_ += kLeaseDuration;
  restart();
  later(wakings_, 10'000, [this] { wake_paused_leader(); });
}

// It hears the answers that it was waiting for before its watches tell it anything.
void ModelCluster::wake_paused_leader() {
  PausedLeader old = std::move(*std::exchange(paused_, std::nullopt));
  const uint64_t term = old.leadership.term();
  const auto may_write = [&] {
    if (!old.leadership.may_write(term, tick())) old.leadership.note_reading(lease_of("new_1", now_), tick());
    const bool may = old.leadership.may_write(term, tick());
    tally["fenced writes"] += may ? 0 : 1;
    return may;
  };
  while (!old.mail.empty()) {
    for (Fact& fact : std::exchange(old.mail, {})) old.scheduler->apply(std::move(fact), now_);
    for (const Effect& effect : old.scheduler->run(now_)) {
      if (const auto* bind = std::get_if<Bind>(&effect)) {
        if (bind->dry_run) old.mail.emplace_back(BindResult{bind->call, true, Reply::kAccepted});
        if (!bind->dry_run && may_write()) land(bind->call);
      }
      const auto* eviction = std::get_if<Evict>(&effect);
      if (eviction != nullptr && !eviction->dry_run && may_write()) terminate(eviction->pod.uid);
    }
  }
}

// A gang's Events come just before its evictions.
Effects ModelCluster::run() {
  Effects effects = scheduler_->run(now_);
  Strings evictors;
  Strings victims;
  const auto report = [&] {
    if (!evictors.empty() && !victims.empty()) on_round(std::exchange(evictors, {}), victims);
    victims.clear();
  };
  for (const Effect& effect : effects) {
    if (const auto* eviction = std::get_if<Evict>(&effect); eviction != nullptr && !eviction->dry_run) {
      victims.push_back(eviction->pod.uid);
      continue;
    }
    report();
    if (const auto* event = std::get_if<Warn>(&effect); event != nullptr && event->reason == "GroupEvicting")
      evictors.push_back(event->pod.uid);
  }
  report();
  return effects;
}

std::vector<NodeConstraint> ModelCluster::volumes_of(const std::string& uid) const {
  if (!pods_.contains(uid) || pods_.at(uid).volume_zone.empty()) return {};
  return {{{{{"zone", Requirement::Operator::kIn, {pods_.at(uid).volume_zone}}}}}};
}

void ModelCluster::vet(const Vet& request) {
  VetResult result{request.pod.uid};
  const auto entry = pods_.find(request.pod.uid);
  if (entry == pods_.end() || (faulty_ && dice_->one_in(30))) {
    result.refusal = "no";
  } else {
    result.volumes = volumes_of(request.pod.uid);
    edit_pod(request.pod.uid, [](PodNeeds& pod) { pod.tolerates_closure = true; });
  }
  tell(std::move(result));
}

void ModelCluster::carry_out(const Effect& effect) {
  record(text_of(effect));
  std::visit(
      Overloaded{
          [&](const Wake& wake) {
            ++tally["wakes"];
            patch(wake.pod.uid, [wake](PodNeeds& pod) {
              if (wake.nomination) pod.progress.nominated_node = *wake.nomination;
              pod.tolerates_closure |= wake.tolerate;
            });
          },
          [&](const LiftGate& lift) { patch(lift.pod.uid, [](PodNeeds& pod) { pod.has_our_gate = false; }); },
          [&](const Bind& request) { later(bindings_, 30, [this, request] { bind(request); }); },
          [&](const AnswerBind& reply) { answer(reply.ticket, reply.error.empty()); },
          [&](const Evict& request) { later(bindings_, 30, [this, request] { evict(request); }); },
          [&](const Vet& request) { later(bindings_, 30, [this, request] { vet(request); }); },
          [&](const FindVolumes& find) {
            later(bindings_, 30, [this, uid = find.pod.uid] { tell(VolumesFound{uid, volumes_of(uid)}); });
          },
          [&](const Annotate& change) {
            later(patches_, 30, [this, change] {
              edit_pod(change.pod.uid, [&](PodNeeds& pod) {
                (change.key == kReservedStatus ? pod.reserved : pod.eviction) = change.value;
              });
            });
          },
          [&](const CloseNode& close) {
            set_closed(close.node_name, std::chrono::system_clock::to_time_t(close.until));
          },
          [&](const OpenNode& open) { set_closed(open.node_name, std::nullopt); },
          [&](const Warn& warning) { ++tally[warning.reason]; },
          // No job here can be requeued.
          [](const Suspend&) { ADD_FAILURE() << "a job is suspended"; },
          [](const Resume&) { ADD_FAILURE() << "a job is resumed"; }, [](const AnnotateJob&) {},
          [](const JobEvent&) {}},
      effect);
}

}  // namespace rayberth
