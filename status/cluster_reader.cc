#include "status/cluster_reader.h"

#include "extender/protocol/objects.h"

namespace rayberth {
namespace {

constexpr int kForbidden = 403;

Store store_for(std::string_view name, Inventory& inventory) {
  Store store{[name, &inventory](const Json& object) { inventory.put(name, object); }};
  if (const std::optional<Kind> kind = kind_named(name)) {
    store.key_of = [kind = *kind](const Json& object) { return key_of(kind, object); };
    store.visit_keys = [kind = *kind, name, &inventory](const KeySink& take) {
      inventory.visit_keys(kind, name, take);
    };
    store.erase = [kind = *kind, &inventory](const std::string& key) { inventory.erase(kind, key); };
    store.on_listed = [kind = *kind, &inventory] { inventory.note_listed(kind); };
  }
  return store;
}

// Of a list, or of one object.
void collect_config_maps(const Json& reply, Json::Array& found) {
  std::ignore = decode(reply, [&](const Json& root) {
    if (is_our_config_map(root)) found.push_back(root);
    std::ranges::copy_if(root["items"].items(), std::back_inserter(found), is_our_config_map);
  });
}

}  // namespace

ClusterReader::ClusterReader(ApiClient& client, std::string config_path, std::string namespace_name)
    : client_(&client), config_path_(std::move(config_path)), namespace_name_(std::move(namespace_name)) {}

std::string ClusterReader::source() const {
  return fmt::format("{}://{}", client_->access().tls ? "https" : "http", client_->access().authority());
}

Task<Result<ChosenConfig>> ClusterReader::find_config() {
  if (!config_path_.empty()) co_return given_config(config_path_);
  Json::Array found;
  const Result<Json> everywhere = co_await client_->get(
      fmt::format("/api/v1/configmaps?fieldSelector=metadata.name%3D{}", kConfigMapName));
  if (everywhere) {
    collect_config_maps(*everywhere, found);
    co_return installed_config(found, fmt::format("the cluster has no ConfigMap {}", kConfigMapName));
  }
  const Strings likely = {kUsualNamespace, namespace_name_};
  for (const std::string& name : likely) {
    const Result<Json> one = co_await client_->get(
        fmt::format("/api/v1/namespaces/{}/configmaps/{}", url_escape(name), kConfigMapName));
    if (one) collect_config_maps(*one, found);
  }
  co_return installed_config(found, fmt::format("you may not read the ConfigMap {}", kConfigMapName));
}

Task<Result<bool>> ClusterReader::may_list(std::string path) {
  const ApiRequest request{.path = std::move(path) + "?limit=1"};
  const Result<ApiReply> reply = co_await client_->send(request);
  if (!reply || reply->status == 401) co_return fail("cannot read {}: {}", source(), describe(reply));
  co_return reply->status != kForbidden;
}

// RBAC refuses a list before the server finds that it has no such kind, but anyone may ask for the group.
Task<bool> ClusterReader::lacks_group(std::string path) {
  const ApiRequest request{.path = std::move(path)};
  const Result<ApiReply> reply = co_await client_->send(request);
  co_return reply && reply->status == 404;
}

Task<Result<>> ClusterReader::list(const Resource& resource) {
  const bool is_event = resource.kind == kWaitingEvents.kind;
  Result<bool> allowed = false;
  if (!is_event) allowed = co_await may_list(resource.path());
  const bool is_confined = allowed && !*allowed && resource.is(Resource::kNamespaced);
  if (is_confined) allowed = co_await may_list(resource.path(url_escape(namespace_name_)));
  if (!allowed) co_return failure(allowed);
  // Few may read these, and they matter only beside slices.
  if (!*allowed && resource.kind == "DeviceTaintRule" && !inventory_->has_all("ResourceSlice"))
    co_return Result<>();
  if ((is_confined || !*allowed) && resource.is(Resource::kOptional)) {
    const bool is_absent = co_await lacks_group(std::string(resource.group));
    if (is_absent) co_return Result<>();
  }
  if (!*allowed && resource.kind == "Pod")
    co_return fail("you may not list pods, even in namespace {}; name another with -n",
                   quote(namespace_name_));
  if (!*allowed) {
    inventory_->note_missing(resource, fmt::format("You may not list {}", resource.plural));
    co_return Result<>();
  }
  // Once the pods are known to be one namespace's, that others are too is no news.
  if (is_confined && inventory_->has_all("Pod") && !is_event) {
    inventory_->note_missing(
        resource, fmt::format("You may list {} only in namespace {}", resource.plural, namespace_name_));
  }
  Informer& watch = watches_.emplace_back(*client_, options_for(resource, is_confined ? namespace_name_ : ""),
                                          store_for(resource.kind, *inventory_));
  co_return co_await watch.list();
}

// It is beside the configuration, where that was found.
Task<> ClusterReader::read_history() {
  if (history_namespace_.empty()) {
    const Result<Json> all = co_await client_->get(
        fmt::format("/api/v1/configmaps?fieldSelector=metadata.name%3D{}", kHistoryName));
    history_namespace_ =
        all ? decode(*all, [](const Json& list) { return namespace_of_installed(list["items"].items()); })
                  .value_or("")
            : "";
  }
  const std::string path = fmt::format(
      "/api/v1/namespaces/{}/configmaps/{}",
      url_escape(history_namespace_.empty() ? kUsualNamespace : history_namespace_), kHistoryName);
  const Result<Json> config_map = co_await client_->get(path);
  if (config_map) {
    inventory_->put_history(*config_map);
  } else {
    inventory_->note_history_unread(fmt::format(
        "The ConfigMap {} could not be read, so the order may differ from the extender's", kHistoryName));
  }
}

Task<> ClusterReader::follow_history() {
  for (;;) {
    co_await sleep_for(std::chrono::seconds(30));
    co_await read_history();
  }
}

Task<Result<>> ClusterReader::list_lease() {
  const Result<bool> allowed = co_await may_list(kSchedulerLease.path());
  if (!allowed || !*allowed) co_return allowed ? Result<>() : failure(allowed);
  Informer& watch = watches_.emplace_back(*client_, options_for(kSchedulerLease),
                                          store_for(kSchedulerLease.kind, *inventory_));
  co_return co_await watch.list();
}

Task<Result<>> ClusterReader::read() {
  watches_.clear();
  // One request tells of a cluster that cannot be reached, before several wait for it.
  const Result<bool> reached = co_await may_list("/version");
  if (!reached) co_return failure(reached);
  const Result<ChosenConfig> chosen = co_await find_config();
  if (!chosen) co_return failure(chosen);
  Origin origin;
  origin.source = source();
  origin.configuration = chosen->origin;
  origin.is_live = true;
  inventory_ = std::make_unique<Inventory>(chosen->config, std::move(origin));
  for (const Resource& resource : kResources) {
    if (!is_needed(resource, chosen->config)) continue;
    const Result<> listed = co_await list(resource);
    if (!listed) co_return listed;
  }
  history_namespace_ = chosen->namespace_name;
  co_await read_history();
  const Result<> followed = co_await list_lease();
  if (!followed) co_return followed;
  if (inventory_->tells_room()) co_return Result<>();
  co_return co_await list(kWaitingEvents);
}

void ClusterReader::follow() {
  for (Informer& watch : watches_) spawn(client_->io(), watch.run());
  spawn(client_->io(), follow_history());
}

// A quiet watch and a dead connection look alike for half a minute, so the server is asked.
Task<std::string> ClusterReader::problem() {
  const ApiRequest request{.path = "/version", .timeout = std::chrono::seconds(10)};
  const Result<ApiReply> reply = co_await client_->send(request);
  if (!reply || reply->status == 401 || reply->status >= 500)
    co_return fmt::format("cannot read {}: {}", source(), describe(reply));
  for (const Informer& watch : watches_) {
    if (!watch.problem().empty()) co_return fmt::format("you may not watch {}", watch.resource());
    if (Clock::now() - watch.last_contact() > std::chrono::seconds(90))
      co_return fmt::format("{} has said nothing of {} for over a minute", source(), watch.resource());
  }
  co_return "";
}

}  // namespace rayberth
