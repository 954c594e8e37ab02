#include "kube/client/informer.h"

#include "kube/client/watch_stream.h"
#include "runtime/log.h"

namespace rayberth {

namespace {

// Erases what a store had when a list began, and the list lacks. The keys themselves would add a fifth to the
// extender's memory, so it keeps their hashes.
class Sweep {
 public:
  explicit Sweep(const Store& store) : store_(&store) {
    store.visit_keys([&](const std::string& key) { hashes_.push_back(std::hash<std::string>()(key)); });
    std::ranges::sort(hashes_);
    listed_.resize(hashes_.size());
  }

  void spare(const Json& object) {
    if (const auto place = hashes_.empty() ? std::nullopt : place_of(store_->key_of(object)))
      listed_[*place] = true;
  }
  void finish() const {
    if (!has(listed_, false)) return;
    Strings gone;
    store_->visit_keys([&](const std::string& key) {
      if (const auto place = place_of(key); place && !listed_[*place]) gone.push_back(key);
    });
    for (const std::string& key : gone) store_->erase(key);
  }

 private:
  std::optional<size_t> place_of(const std::string& key) const {
    const auto found = std::ranges::equal_range(hashes_, std::hash<std::string>()(key));
    return found.empty() ? std::nullopt : std::optional<size_t>(found.begin() - hashes_.begin());
  }

  const Store* store_;
  std::vector<size_t> hashes_;
  std::vector<bool> listed_;
};

}  // namespace

InformerOptions options_for(const Resource& resource, const std::string& namespace_name) {
  InformerOptions options{.resource = std::string(resource.plural),
                          .path = resource.path(url_escape(namespace_name)),
                          .selectors = resource.field_selector.empty()
                                           ? ""
                                           : "fieldSelector=" + url_escape(resource.field_selector),
                          .optional = resource.is(Resource::kOptional),
                          .dispensable = resource.is(Resource::kDispensable)};
  if (resource.is(Resource::kBulky)) options.page_size = 50;
  for (const std::string_view group : resource.older_groups) {
    if (!group.empty())
      options.other_paths.push_back(std::string(group) + options.path.substr(resource.group.size()));
  }
  return options;
}

Informer::Informer(ApiClient& client, InformerOptions options, Store store)
    : client_(&client), options_(std::move(options)), store_(std::move(store)) {}

std::string Informer::problem() const {
  if (!missing_right_.empty()) return "the service account lacks the right to " + missing_right_;
  return synced_ ? "" : fmt::format("the cache of {} is not synced yet", options_.resource);
}

std::string Informer::url(std::string_view parameters) const {
  return fmt::format("{}?{}{}{}", options_.path, parameters, options_.selectors.empty() ? "" : "&",
                     options_.selectors);
}

std::unexpected<Error> Informer::refused(std::string_view verb, const Result<ApiReply>& reply) {
  if (reply) retry_after_ = reply->retry_after;
  if (reply && reply->status == 403 && !options_.dispensable)
    missing_right_ = fmt::format("{} {}", verb, options_.path.substr(options_.path.rfind('/') + 1));
  return fail("cannot {} {}: {}", verb, options_.resource, describe(reply));
}

void Informer::deliver(const std::function<void(const Json&)>& handler, const Json& object) const {
  if (const auto taken = decode(object, handler); !taken) {
    const auto name = decode(object, [](const Json& bad) { return bad["metadata"]["name"].str(); });
    log::warn(
        "skipped an object that cannot be read",
        {{"resource", options_.resource}, {"name", name.value_or("")}, {"error", taken.error().message}});
  }
}

Task<> Informer::find_path() {
  Strings& others = options_.other_paths;
  for (size_t tried = 0; tried < others.size(); ++tried) {
    const ApiRequest request{.path = url("limit=1")};
    const Result<ApiReply> reply = co_await client_->send(request);
    if (!reply || reply->status != 404) break;
    others.push_back(std::exchange(options_.path, others.front()));
    others.erase(others.begin());
  }
}

Task<Result<>> Informer::list() {
  // What the store learns in other ways during the list is newer than the list, and so stays.
  Sweep sweep(store_);
  const std::function<void(const Json&)> take = [&](const Json& item) {
    store_.put(item);
    sweep.spare(item);
  };
  std::string next;
  std::string version;
  const ItemSink put = [&](const Json& item) { deliver(take, item); };
  co_await find_path();
  do {
    const ApiRequest request{
        .path = url(fmt::format("limit={}&continue={}", options_.page_size, url_escape(next))),
        .timeout = options_.period + options_.grace};
    // A throttled page is asked for again, since starting over would only add load.
    const Result<ApiReply> reply = co_await client_->send_patiently(request, next.empty() ? 1 : 4);
    const bool is_denied = options_.dispensable && reply && reply->status == 403;
    if (is_denied && !absent_)
      log::warn("going on without a right", {{"right", "list " + options_.resource}});
    absent_ = is_denied || (options_.optional && reply && reply->status == 404);
    if (absent_) break;
    if (!reply || !reply->ok()) co_return refused("list", reply);
    const auto page = parse_json_list(reply->body, options_for_api_reply(reply->body), put);
    const auto taken = !page ? failure(page) : decode(*page, [&](const Json& list) {
      version = list.require("metadata").require("resourceVersion").str();
      next = list["metadata"]["continue"].str();
    });
    if (!taken) co_return fail("cannot list {}: {}", options_.resource, taken.error().message);
  } while (!next.empty());
  version_ = absent_ ? "" : version;
  synced_ = true;
  if (absent_ || missing_right_.starts_with("list")) missing_right_.clear();
  last_contact_ = Clock::now();
  if (!absent_) ++lists_;
  sweep.finish();
  store_.on_listed();
  co_return Result<>();
}

Task<Result<>> Informer::watch() {
  WatchStream stream([this](const Json& object, bool deleted) {
    if (!deleted) return deliver(store_.put, object);
    deliver([this](const Json& gone) { store_.erase(store_.key_of(gone)); }, object);
  });
  Result<> outcome;
  const BodySink sink = [&](std::string_view piece) {
    last_contact_ = Clock::now();
    missing_right_.clear();
    outcome = stream.take(piece);
    return outcome.has_value();
  };
  const ApiRequest request{
      .path = url(fmt::format("watch=true&allowWatchBookmarks=true&timeoutSeconds={}&resourceVersion={}",
                              options_.period.count(), url_escape(version_))),
      .timeout = options_.period + options_.grace};
  const Result<ApiReply> reply = co_await client_->stream(request, sink);
  const bool heard = !stream.version().empty();
  if (heard) version_ = stream.version();
  retry_after_ = stream.retry_after();
  // An error event is nearly always 410, history expired; after any other, the position is in doubt too.
  if (!outcome || (reply && (reply->status == 410 || reply->status == 404))) version_.clear();
  if (!outcome) co_return fail("watching {}: {}", options_.resource, outcome.error().message);
  if (!reply || !reply->ok()) co_return refused("watch", reply);
  last_contact_ = Clock::now();
  if (!heard) co_await check_for_rollback();
  co_return Result<>();
}

// After etcd is restored from a backup, our version lies in the future, and watching it gives only silence.
Task<> Informer::check_for_rollback() {
  const Result<Json> page = co_await client_->get(options_.path + "?limit=1");
  const auto newest = decode(page.value_or(Json()), [](const Json& list) {
    return parse_integer(list["metadata"]["resourceVersion"].str()).value_or(INT64_MAX);
  });
  if (newest && *newest < parse_integer(version_).value_or(0)) version_.clear();
}

Task<> Informer::run() {
  while (after_ != nullptr && !after_->synced_ && after_->failures_ == 0)
    co_await sleep_for(std::chrono::milliseconds(10));
  Backoff backoff;
  for (;;) {
    const bool listing = version_.empty();
    const auto started = Clock::now();
    Result<> outcome;
    if (listing) {
      outcome = co_await list();
    } else {
      outcome = co_await watch();
    }
    // Only a watch that lasted shows health: a server that ends each at once must not be hammered.
    const bool lasted = !listing && Clock::now() - started >= std::chrono::seconds(1);
    if (lasted) backoff.reset();
    if (!outcome) {
      ++failures_;
      log::warn("the cache will retry",
                {{"resource", options_.resource}, {"error", outcome.error().message}});
    }
    if (!outcome || absent_ || (!listing && !lasted)) {
      const Clock::duration delay = backoff.next(std::exchange(retry_after_, {}));
      co_await sleep_for(delay);
    }
  }
}

}  // namespace rayberth
