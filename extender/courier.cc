#include "extender/courier.h"

#include "extender/protocol/bindings.h"
#include "extender/vetting.h"
#include "runtime/log.h"

namespace rayberth {
namespace {

// Leaves half of the client's connections to Bindings.
constexpr int kWorkers = 8;

}  // namespace

Courier::Courier(ApiClient& client, Lease& lease, Metrics& metrics, const PlacementSettings& settings,
                 FactSink report)
    : client_(&client),
      lease_(&lease),
      report_(std::move(report)),
      closer_(client, lease, report_),
      jobs_(client, lease, settings, report_),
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

void Courier::send(Bind bind, const Json& binding, bool of_gang) {
  const PodRef& pod = bind.call.pod;
  ApiRequest request = post(
      pod_path(pod.namespace_name, pod.name) + (bind.dry_run ? "/binding?dryRun=All" : "/binding"), binding);
  // A single pod's bind call has only just come, while a gang's may have waited at the barrier.
  spawn(client_->io(), this->bind(std::move(bind), std::move(request), lease_->permit(of_gang)));
}

void Courier::hire() {
  if (workers_ == kWorkers) return;
  ++workers_;
  spawn(client_->io(), patch_pods());
}

Task<bool> Courier::patch(ApiRequest request, prometheus::Counter* sent) {
  const Result<ApiReply> reply = co_await client_->send_patiently(request);
  if (reply && reply->ok() && sent != nullptr) sent->Increment();
  if (!is_settled(reply))
    log::warn("cannot patch pods", {{"path", request.path}, {"error", describe(reply)}});
  co_return is_settled(reply);
}

Task<> Courier::patch_pods() {
  while (patches_.ready() > 0) {
    const PodPatches due = patches_.take();
    bool woken = true;
    bool lifted = true;
    if (due.wake && due.wake->tolerate) {
      const Result<> tolerated = co_await tolerate_closed_nodes(*client_, due.pod);
      if (!tolerated) log::warn("cannot patch pods", {{"error", tolerated.error().message}});
      woken = tolerated.has_value();
    }
    if (due.wake) {
      const ApiRequest request = merge_patch(pod_path(due.pod.namespace_name, due.pod.name) + "/status",
                                             status_patch(*due.wake, steady_date()));
      const bool is_done = co_await patch(request, wakes_);
      woken &= is_done;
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
  const ApiClient::PatchMaker make_patch = [&](const Json& read) { return zone_patch(read, pod, pin); };
  const std::function<bool()> always;
  const Result<> done = co_await client_->edit(path, make_patch, always);
  if (!done) log::warn("cannot give a pod its zone", {{"path", path}, {"error", done.error().message}});
}

Task<> Courier::vet_and_report(Vet request) {
  VetResult result = co_await vet(*client_, std::move(request));
  report_(std::move(result));
}

Task<> Courier::find_volumes(PodRef pod) {
  Result<std::vector<NodeConstraint>> volumes = co_await nodes_of_volumes(client_, pod);
  // kube-scheduler tells of a volume that is missing.
  if (!volumes) co_return;
  VolumesFound found;
  found.uid = pod.uid;
  found.volumes = std::move(*volumes);
  report_(std::move(found));
}

void Courier::send(Annotate change) {
  annotations_.push_back(std::move(change));
  if (annotations_.size() == 1) spawn(client_->io(), annotate());
}

Task<> Courier::annotate() {
  for (; !annotations_.empty(); annotations_.pop_front()) {
    const auto& [pod, key, value] = annotations_.front();
    const ApiRequest request = merge_patch(pod_path(pod.namespace_name, pod.name) + "/status",
                                           annotation_patch(pod.uid, key, value));
    co_await patch(request, nullptr);
  }
}

Task<Result<>> Courier::set_finalizer(Evict eviction, bool wanted, std::function<bool()> may_be_sent) {
  if (eviction.failure_finalizer.empty()) co_return Result<>();
  const ApiClient::PatchMaker make_patch = [&](const Json& read) {
    return finalizer_patch(read, eviction, wanted);
  };
  co_return co_await client_->edit(pod_path(eviction.pod.namespace_name, eviction.pod.name), make_patch,
                                   may_be_sent);
}

Task<> Courier::evict(Evict eviction, Lease::Permit permit) {
  const PodRef& pod = eviction.pod;
  ApiRequest request = post(pod_path(pod.namespace_name, pod.name) + "/eviction", eviction_of(eviction));
  Result<> allowed;
  if (!eviction.dry_run) {
    request.may_be_sent = lease_->guard(permit);
    allowed = co_await lease_->confirm(permit);
  }
  if (allowed) allowed = co_await set_finalizer(eviction, false, request.may_be_sent);
  Result<ApiReply> reply = allowed ? Result<ApiReply>() : failure(allowed);
  if (allowed) reply = co_await client_->send(request);
  // A budget's refusal is a 429 too, and would only be repeated.
  if (allowed &&
      (!reply || reply->status >= 500 || (reply->status == 429 && !reply->body.contains("isruption"))))
    reply = co_await client_->send_patiently(request);
  const bool is_gone = reply && (reply->ok() || reply->status == 404 ||
                                 (reply->status == 409 && reply->body.contains("UID in")));
  EvictResult result{pod.uid, eviction.dry_run};
  if (!is_gone) {
    result.refusal = fmt::format("cannot evict {}/{}: {}", pod.namespace_name, pod.name, describe(reply));
    const std::function<bool()> always;
    const Result<> restored = co_await set_finalizer(eviction, true, always);
    if (!restored) log::warn("cannot give a pod its finalizer back", {{"error", restored.error().message}});
  }
  report_(std::move(result));
}

Task<> Courier::bind(Bind bind, ApiRequest request, Lease::Permit permit) {
  constexpr int kForbidden = 403;
  BindingAttempts attempts;
  if (!bind.dry_run) request.may_be_sent = lease_->guard(permit);
  for (Backoff backoff;;) {
    Result<> allowed;
    if (!bind.dry_run) allowed = co_await lease_->confirm(permit);
    if (!allowed) {
      attempts.note(kForbidden, allowed.error().message);
      break;
    }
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
