#include "extender/job_writer.h"

#include "extender/protocol/patches.h"
#include "placement/workload/suspension.h"
#include "runtime/log.h"

namespace rayberth {
namespace {

std::string path_of(const ObjectRef& object) {
  return fmt::format("/apis/{}/namespaces/{}/{}s/{}?fieldManager={}", object.api_version,
                     url_escape(object.namespace_name), lower(object.kind), url_escape(object.name),
                     kFieldManager);
}

std::string refusal_to(const char* verb, const ObjectRef& job, const Error& error) {
  return fmt::format("cannot {} {} {}/{}: {}", verb, lower(job.kind), job.namespace_name, job.name,
                     error.message);
}

}  // namespace

Task<Result<Resumption::Outcome>> resume_job(ApiClient* client, ObjectRef job,
                                             std::function<bool()> may_be_sent) {
  Resumption end;
  const ApiClient::PatchMaker make_patch = [&](const Json& read) {
    end = read["metadata"]["uid"].str() == job.uid ? resumption_of(framework_of(job), read) : Resumption();
    return end.patch;
  };
  const Result<> done = co_await client->edit(path_of(job), make_patch, may_be_sent);
  if (!done) co_return fail("{}", refusal_to("resume", job, done.error()));
  co_return end.outcome;
}

Task<> JobWriter::suspend(Suspend request, Lease::Permit permit) {
  const ObjectRef& job = request.job;
  const ApiClient::PatchMaker make_patch = [&](const Json& read) {
    if (read["metadata"]["uid"].str() != job.uid) read.reject("it has been replaced");
    return suspension_patch(framework_of(job), read, request.requeue, *settings_);
  };
  ++suspending_;
  Result<> done;
  std::function<bool()> guard;
  if (!request.dry_run) {
    guard = lease_->guard(permit);
    suspended_[job.uid] = job;
    done = co_await lease_->confirm(permit);
  }
  const std::string path = path_of(job) + (request.dry_run ? "&dryRun=All" : "");
  if (done) done = co_await client_->edit(path, make_patch, guard);
  --suspending_;
  SuspendResult result{request.workload_id, request.dry_run};
  if (!done) result.refusal = refusal_to("suspend", job, done.error());
  report_(std::move(result));
}

Task<> JobWriter::resume(ObjectRef job, Lease::Permit permit) {
  const std::function<bool()> guard = lease_->guard(permit);
  const Result<> leads = co_await lease_->confirm(permit);
  Result<Resumption::Outcome> outcome = leads ? Result<Resumption::Outcome>() : failure(leads);
  if (leads) outcome = co_await resume_job(client_, job, guard);
  ResumeResult result{job};
  if (outcome) {
    suspended_.erase(job.uid);
    result.outcome = *outcome;
  } else {
    result.refusal = outcome.error().message;
  }
  report_(std::move(result));
}

void JobWriter::send(AnnotateJob change) {
  if (change.object.uid.empty()) return;
  annotations_.push_back(std::move(change));
  if (annotations_.size() == 1) spawn(client_->io(), annotate());
}

Task<> JobWriter::annotate() {
  for (; !annotations_.empty(); annotations_.pop_front()) {
    const AnnotateJob& change = annotations_.front();
    const ApiRequest request =
        merge_patch(path_of(change.object), annotation_patch(change.object.uid, change.key, change.value));
    const Result<ApiReply> reply = co_await client_->send_patiently(request);
    if (!is_settled(reply))
      log::warn("cannot note a job's wait", {{"path", request.path}, {"error", describe(reply)}});
  }
}

Task<> JobWriter::hand_over() {
  // For their controller to act. A pod has 30 seconds to stop.
  const auto deadline = Clock::now() + std::chrono::seconds(3);
  while ((suspending_ > 0 || !suspended_.empty()) && Clock::now() < deadline)
    co_await sleep_for(std::chrono::milliseconds(20));
  const std::function<bool()> always;
  for (const auto& [uid, job] : std::map(suspended_)) {
    const Result<Resumption::Outcome> done = co_await resume_job(client_, job, always);
    if (!done) log::error("a job stays suspended; run rayberth ungate", {{"error", done.error().message}});
  }
}

}  // namespace rayberth
