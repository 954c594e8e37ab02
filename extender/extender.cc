#include "extender/extender.h"

#include "extender/scheduler_metrics.h"
#include "extender/tenant_metrics.h"
#include "runtime/log.h"

namespace rayberth {
namespace {

using std::chrono::milliseconds;

// The longest that an answer is kept from kube-scheduler to make a gang start sooner.
constexpr std::chrono::seconds kPatience(1);
constexpr std::chrono::seconds kClosingTime(3);

HttpResponse json(std::string body) {
  return {200, std::move(body)};
}

}  // namespace

ServerLimits Extender::limits() {
  // Without nodeCacheCapable, a request holds every Node. Each gang member at the barrier is a connection.
  return {.body_bytes = size_t{128} << 20, .large_body_bytes = size_t{128} << 20, .connections = 8192};
}

std::vector<Right> Extender::rights() {
  return {{"create", "pods/binding"},
          {"patch", "pods/status"},
          {"patch", "pods"},
          {"create", "pods/eviction"},
          {"create", "events"}};
}

Extender::Extender(ApiClient& client, HttpServer& server, Metrics& metrics, Lease& lease, Config config)
    : client_(&client),
      lease_(&lease),
      scheduler_(std::move(config)),
      feeds_(client, scheduler_, [this](Fact fact) { apply(std::move(fact)); }),
      courier_(client, lease, metrics, scheduler_.config().placement,
               [this](Fact fact) { apply(std::move(fact)); }),
      history_(client, lease, metrics, scheduler_, [this](Fact fact) { apply(std::move(fact)); }),
      alarm_(client.io()),
      all_landed_(client.io()) {
  server.route("POST", "/filter", [this](std::string_view body) { return filter(body); });
  server.route_now("POST", "/prioritize", [this](std::string_view body) { return prioritize(body); });
  server.route("POST", "/preempt", [this](std::string_view body) { return preempt(body); });
  server.route("POST", "/bind", [this](std::string_view body) { return bind(body); });

  answers_[0] = &metrics.counter("rayberth_placements_total", "Filter calls answered with a node.");
  for (size_t i = 1; i < kRefusalCount; ++i) {
    answers_[i] =
        &metrics.counter("rayberth_refusals_total", "Filter calls answered with no node, by the main reason.",
                         {{"reason", std::string(name_of(static_cast<Refusal>(i)))}});
  }
  for (const char* result : {"bound", "refused", "failed"}) {
    binds_.push_back(
        &metrics.counter("rayberth_binds_total", "Bind calls, by result.", {{"result", result}}));
  }
  for (const char* result : {"allowed", "vetoed"}) {
    preemptions_[result] =
        &metrics.counter("rayberth_preemptions_total", "Preempt calls, by result.", {{"result", result}});
  }
  observe_scheduler(metrics, scheduler_);
  observe_tenants(metrics, scheduler_);
  feeds_.start_after(history_.watch());
  spawn(client.io(), history_.run());
  spawn(client.io(), drive());
  spawn(client.io(), lease.run([this] { update_leading(); }));
}

std::vector<Informer*> Extender::watches() {
  std::vector<Informer*> all = feeds_.informers();
  all.push_back(&history_.watch());
  return all;
}

void Extender::apply(Fact fact) {
  const bool ends_a_list = std::holds_alternative<Synced>(fact);
  scheduler_.apply(std::move(fact), steady_date());
  if (ends_a_list) update_leading();
  advance_alarm();
}

void Extender::update_leading() {
  const Leadership& leadership = lease_->leadership();
  if (std::exchange(term_, leadership.term()) != leadership.term()) apply(Leading{false});
  const bool leading = leadership.leads() && feeds_.problem().empty() && !stopped_;
  if (std::exchange(led_, leading) != leading) log::info(leading ? "leading" : "standing by");
  apply(Leading{leading});
}

Task<> Extender::stop() {
  co_await history_.save();
  stopped_ = true;
  update_leading();
  co_await courier_.jobs().hand_over();
  co_await courier_.closer().hand_over();
}

void Extender::advance_alarm() {
  if (scheduler_.next_deadline() >= alarm_time_) return;
  alarm_time_ = {};
  alarm_.notify_one();
}

Task<> Extender::drive() {
  for (;;) {
    run_once();
    const Time now = steady_date();
    alarm_time_ = std::clamp(scheduler_.next_deadline(), now, now + std::chrono::hours(1));
    co_await alarm_.wait(Clock::now() + (alarm_time_ - now));
  }
}

void Extender::run_once() {
  for (Effect& effect : scheduler_.run(steady_date())) {
    std::visit(
        Overloaded{[&](const AnswerBind& reply) { answer(reply); }, [&](const Bind& bind) { send(bind); },
                   [&](const auto& other) { courier_.send(other); }},
        effect);
  }
}

void Extender::send(const Bind& bind) {
  const auto open = open_binds_.find(bind.call.ticket);
  const bool of_gang = open != open_binds_.end() && (open->second.of_gang |= bind.dry_run);
  if (of_gang && !bind.dry_run) landing_.insert(bind.call.ticket);
  courier_.send(bind, verbs_.binding_for(bind.call), of_gang);
}

void Extender::answer(const AnswerBind& answer) {
  if (landing_.erase(answer.ticket) > 0 && landing_.empty()) all_landed_.notify_all();
  binds_[static_cast<size_t>(answer.result)]->Increment();
  OpenBind& open = open_binds_.at(answer.ticket);
  open.error = answer.error;
  open.answered.notify_one();
}

Task<HttpResponse> Extender::filter(std::string_view body) {
  const Result<NodesRequest> request = parse_nodes_request(body);
  if (!request) co_return text_response(400, request.error().message);
  if (const std::string problem = feeds_.problem(); !problem.empty()) co_return json(encode_error(problem));
  lease_->note_call();
  const auto deadline = Clock::now() + kPatience;
  FilterReply reply = verbs_.filter(*request, steady_date());
  while (reply.patience == FilterReply::Patience::kForSiblings && Clock::now() < deadline) {
    co_await sleep_for(milliseconds(5));
    reply = verbs_.filter(*request, steady_date());
  }
  const bool awaits_nominations = reply.patience == FilterReply::Patience::kForNominations;
  if (awaits_nominations) run_once();
  advance_alarm();
  answers_[static_cast<size_t>(reply.reason.refusal)]->Increment();
  if (log::enabled(log::Level::kDebug)) {
    log::debug("filtered", {{"pod", request->pod.meta.key()},
                            {"offered", request->names.size()},
                            {"answer", reply.reason.text()}});
  }
  while (awaits_nominations && courier_.is_patching() && Clock::now() < deadline)
    co_await sleep_for(milliseconds(2));
  co_return json(std::move(reply.body));
}

HttpResponse Extender::prioritize(std::string_view body) {
  const auto request = parse_nodes_request(body);
  if (!request) return text_response(400, request.error().message);
  if (const std::string problem = feeds_.problem(); !problem.empty()) return text_response(503, problem);
  return json(verbs_.prioritize(*request, steady_date()));
}

Task<HttpResponse> Extender::preempt(std::string_view body) {
  const auto request = parse_preempt_request(body);
  if (!request) co_return text_response(400, request.error().message);
  if (const std::string problem = feeds_.problem(); !problem.empty()) co_return text_response(503, problem);
  lease_->note_call();
  const Lease::Permit permit = lease_->permit(false);
  Result<> leads = co_await lease_->confirm(permit);
  std::pair<std::string, bool> answer(encode_preemption(nullptr), false);
  if (leads) answer = verbs_.preempt(*request, steady_date());
  if (answer.second) {
    // kube-scheduler deletes the victims as soon as it has the answer, so the node must be closed first.
    run_once();
    const auto deadline = Clock::now() + kClosingTime;
    while ((courier_.is_patching() || courier_.closer().is_busy()) && Clock::now() < deadline)
      co_await sleep_for(milliseconds(2));
    leads = co_await lease_->confirm(permit);
  }
  advance_alarm();
  preemptions_.at(leads && answer.second ? "allowed" : "vetoed")->Increment();
  co_return json(leads ? std::move(answer.first) : encode_preemption(nullptr));
}

Task<HttpResponse> Extender::bind(std::string_view body) {
  Result<BindCall> call = parse_bind_request(body);
  if (!call) co_return text_response(400, call.error().message);
  call->ticket = ++last_ticket_;
  const auto open = open_binds_.try_emplace(call->ticket, client_->io()).first;
  apply(std::move(*call));
  co_await open->second.answered.wait();
  const std::string error = std::move(open->second.error);
  const bool has_landed_early = open->second.of_gang && error.empty() && !landing_.empty();
  open_binds_.erase(open);
  // On our answer kube-scheduler writes an Event, which would delay the Bindings of the other members.
  if (has_landed_early) co_await all_landed_.wait(Clock::now() + kPatience);
  co_return json(encode_error(error));
}

}  // namespace rayberth
