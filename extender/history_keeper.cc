#include "extender/history_keeper.h"

namespace rayberth {
namespace {

using std::chrono::seconds;

// The next leader counts what the running pods have used since, so time alone is no hurry.
constexpr std::chrono::minutes kLongestRest(10);
constexpr seconds kLeastRest(2);
// etcd keeps every version until it compacts.
constexpr size_t kBytesASecond = 4000;

std::string collection_in(const std::string& namespace_name) {
  return fmt::format("/api/v1/namespaces/{}/configmaps", url_escape(namespace_name));
}

}  // namespace

HistoryKeeper::HistoryKeeper(ApiClient& client, Lease& lease, Metrics& metrics, const Scheduler& scheduler,
                             FactSink report)
    : client_(&client),
      lease_(&lease),
      scheduler_(&scheduler),
      report_(std::move(report)),
      events_(client, "rayberth-extender"),
      watch_(client,
             {.resource = "configmaps",
              .path = collection_in(lease.namespace_name()),
              .selectors = "fieldSelector=" + url_escape(fmt::format("metadata.name={}", kHistoryName)),
              .dispensable = true},
             {.put = [this](const Json& object) { take(object); },
              .key_of = name_of_object,
              .visit_keys =
                  [this](const KeySink& take) {
                    if (!uid_.empty()) take(kHistoryName);
                  },
              .erase = [this](const std::string&) { take({}); }}) {
  metrics.observe("rayberth_history", "1 for the state that the ConfigMap rayberth-history is in.", [this] {
    std::vector<Metrics::Sample> samples;
    for (const char* state : kHistoryStates)
      samples.push_back(
          {{{"state", state}}, samples.size() == static_cast<size_t>(state_) && !is_unwritten_ ? 1.0 : 0.0});
    samples.push_back({{{"state", "unwritable"}}, is_unwritten_ ? 1.0 : 0.0});
    return samples;
  });
}

void HistoryKeeper::take(const Json& config_map) {
  StoredHistory stored = decode_history(config_map);
  state_ = stored.state;
  uid_ = config_map["metadata"]["uid"].str();
  // What it has from before is better than nothing.
  if (stored.history.time != Time()) report_(HistorySeen{std::move(stored.history)});
}

void HistoryKeeper::announce(const std::string& problem) {
  if (std::exchange(announced_, problem) != problem && !problem.empty())
    events_.record({"v1", "ConfigMap", lease_->namespace_name(), kHistoryName, uid_}, "HistoryIncomplete",
                   problem);
}

Task<Result<>> HistoryKeeper::write(Json data) {
  const Lease::Permit permit = lease_->permit(false);
  const Result<> leads = co_await lease_->confirm(permit);
  if (!leads) co_return leads;
  const std::string collection = collection_in(lease_->namespace_name());
  Json object;
  object.edit("metadata").edit("name") = kHistoryName;
  object.edit("data") = std::move(data);
  ApiRequest request = merge_patch(collection + '/' + kHistoryName, object);
  request.may_be_sent = lease_->guard(permit);
  Result<ApiReply> reply = co_await client_->send(request);
  if (reply && reply->status == 404) {
    request = post(collection, object);
    reply = co_await client_->send(request);
  }
  if (!reply || !reply->ok())
    co_return fail("cannot write the ConfigMap {}: {}", kHistoryName, describe(reply));
  co_return Result<>();
}

Task<> HistoryKeeper::save() {
  if (!scheduler_->leads()) co_return;
  if (!is_unwritten_) announce(describe(state_));
  const bool is_stored = state_ == HistoryState::kGood || state_ == HistoryState::kFull;
  const uint64_t revision = scheduler_->history_revision();
  if (state_ == HistoryState::kNewer ||
      (is_stored && revision == saved_revision_ && Clock::now() < stale_at_))
    co_return;
  const Json data = encode_history(scheduler_->history(steady_date()));
  const Result<> written = co_await write(data);
  is_unwritten_ = !written;
  rests_until_ =
      Clock::now() + (written ? kLeastRest + seconds(to_json(data).size() / kBytesASecond) : seconds(30));
  if (!written) {
    announce(written.error().message);
    co_return;
  }
  saved_revision_ = revision;
  stale_at_ = Clock::now() + kLongestRest;
}

Task<> HistoryKeeper::run() {
  for (;;) {
    co_await sleep_for(std::chrono::milliseconds(500));
    if (Clock::now() >= rests_until_) co_await save();
  }
}

}  // namespace rayberth
