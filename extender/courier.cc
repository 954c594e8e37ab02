#include "extender/courier.h"

#include "extender/protocol/bindings.h"
#include "runtime/log.h"

namespace rayberth {
namespace {

// Leaves half of the client's connections to Bindings.
constexpr int kWorkers = 8;

}  // namespace

Courier::Courier(ApiClient& client, Metrics& metrics, FactSink report)
    : client_(&client),
      report_(std::move(report)),
      events_(client, "rayberth-extender"),
      wakes_(
          &metrics.counter("rayberth_wakes_total", "Pods patched so that kube-scheduler tries them again.")),
      lifts_(&metrics.counter("rayberth_gates_lifted_total", "Pods whose scheduling gate was removed.")) {}

void Courier::send(Wake wake) {
  patches_.add(std::move(wake));
  hire();
}

void Courier::send(const LiftGate& lift) {
  patches_.add(lift);
  hire();
}

void Courier::send(Bind bind, const Json& binding) {
  const PodRef& pod = bind.call.pod;
  ApiRequest request =
      post(pod_path(pod.namespace_name, pod.name) + (bind.rehearsal ? "/binding?dryRun=All" : "/binding"),
           binding);
  spawn(client_->io(), this->bind(std::move(bind), std::move(request)));
}

void Courier::hire() {
  if (workers_ == kWorkers) return;
  ++workers_;
  spawn(client_->io(), patch_pods());
}

Task<bool> Courier::patch(ApiRequest request, prometheus::Counter* sent) {
  const Result<ApiReply> reply = co_await client_->send_patiently(request);
  if (reply && reply->ok()) sent->Increment();
  if (!is_settled(reply))
    log::warn("cannot patch pods", {{"path", request.path}, {"error", describe(reply)}});
  co_return is_settled(reply);
}

Task<> Courier::patch_pods() {
  while (patches_.ready() > 0) {
    const PodPatches due = patches_.take();
    bool woken = true;
    bool lifted = true;
    if (due.wake) {
      const ApiRequest request = merge_patch(pod_path(due.pod.namespace_name, due.pod.name) + "/status",
                                             status_patch(*due.wake, steady_date()));
      woken = co_await patch(request, wakes_);
    }
    if (due.pin) co_await pin_zone(due.pod, *due.pin);
    if (due.lift_gate) {
      const ApiRequest request = remove_gate(due.pod, kGate);
      lifted = co_await patch(request, lifts_);
    }
    patches_.finish(due.pod.uid);
    if (!woken || !lifted) report_(PatchLost{due.pod.uid});
  }
  --workers_;
}

Task<> Courier::pin_zone(PodRef pod, ZonePin pin) {
  const std::string path = pod_path(pod.namespace_name, pod.name);
  const Result<Json> object = co_await client_->get(path);
  if (object && object->is_null()) co_return;
  const auto make_patch = [&](const Json& read) { return zone_patch(read, pod, pin); };
  const Result<Json> patch = object ? decode(*object, make_patch) : failure(object);
  Result<ApiReply> reply = patch ? Result<ApiReply>() : failure(patch);
  if (patch) {
    const ApiRequest request = merge_patch(path, *patch);
    reply = co_await client_->send_patiently(request);
  }
  if (!reply || !reply->ok())
    log::warn("cannot give a pod its zone", {{"path", path}, {"error", describe(reply)}});
}

Task<> Courier::evict(Evict eviction) {
  const PodRef& pod = eviction.pod;
  const ApiRequest request =
      post(pod_path(pod.namespace_name, pod.name) + "/eviction", eviction_of(eviction));
  Result<ApiReply> reply = co_await client_->send(request);
  // A budget's refusal is a 429 too, and would only be repeated.
  if (!reply || reply->status >= 500 || (reply->status == 429 && !reply->body.contains("isruption")))
    reply = co_await client_->send_patiently(request);
  const bool is_gone = reply && (reply->ok() || reply->status == 404 ||
                                 (reply->status == 409 && reply->body.contains("UID in")));
  EvictResult result{pod.uid, eviction.rehearsal};
  if (!is_gone)
    result.refusal = fmt::format("cannot evict {}/{}: {}", pod.namespace_name, pod.name, describe(reply));
  report_(std::move(result));
}

Task<> Courier::bind(Bind bind, ApiRequest request) {
  BindingAttempts attempts;
  for (Backoff backoff;;) {
    const Result<ApiReply> reply = co_await client_->send(request);
    if (!attempts.note(reply ? reply->status : 0, reply && reply->ok() ? "" : describe(reply))) break;
    const Clock::duration delay = backoff.next(reply ? reply->retry_after : Clock::duration());
    co_await sleep_for(delay);
  }
  BindResult result = attempts.result(bind);
  if (result.outcome != BindResult::Outcome::kAccepted)
    log::warn("cannot create pods/binding", {{"pod", bind.call.pod.name}, {"error", result.message}});
  report_(std::move(result));
}

}  // namespace rayberth
