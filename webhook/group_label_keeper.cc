#include "webhook/group_label_keeper.h"

#include "advisor/group_labels.h"
#include "labels/annotations.h"
#include "webhook/cluster_mutation.h"

namespace rayberth {

GroupLabelKeeper::GroupLabelKeeper(ApiClient& client, const Config& config)
    : client_(&client), config_(&config), events_(client, "rayberth-webhook"), wake_(client.io()) {}

void GroupLabelKeeper::report(const PodRef& cluster, std::string_view reason, std::string_view message) {
  events_.record({"ray.io/v1", "RayCluster", cluster.namespace_name, cluster.name, cluster.uid}, reason,
                 message);
}

void GroupLabelKeeper::look_at(const Json& cluster) {
  const ObjectMeta meta = decode_meta(cluster);
  due_.erase(meta.uid);
  if (meta.deleting || !is_of_a_ray_service(meta) || meta.annotations.contains(kGroupLabelsStatus)) return;
  const auto manifest =
      decode(cluster, [](const Json& object) { return decode_ray_manifest("RayCluster", object); });
  if (!manifest || std::ranges::all_of(manifest->groups, [&](const RayGroup& group) {
        return labels_after_admission(*manifest, group, *config_) == group.labels;
      })) {
    return;
  }
  const PodRef ref{meta.namespace_name, meta.name, meta.uid};
  if (!takes_labels_while_running(*manifest)) {
    // It may just as well be older than the default, and a new default changes no running cluster.
    return report(
        ref, "GroupLabelsMissing",
        fmt::format("the worker groups lack their labels for Ray's autoscaler; to add them in place, "
                    "annotate this RayCluster with {}=true",
                    kAutoscalerLabelsKey));
  }
  Json edited = cluster;
  Editor editor(edited);
  mutate_ray_manifest(editor, *manifest, &*manifest, *config_);
  // One replica wins, and the groups are where the patch expects them.
  editor.pin_version(meta.resource_version);
  due_[meta.uid] = {ref, editor.take_patch()};
  wake_.notify_all();
}

Task<bool> GroupLabelKeeper::send(Repair repair) {
  const ApiRequest request{"PATCH", ray_cluster_path(repair.cluster.namespace_name, repair.cluster.name),
                           repair.patch, "application/json-patch+json"};
  const Result<ApiReply> reply = co_await client_->send_patiently(request, 2);
  if (reply && (reply->status == 404 || reply->status == 409)) co_return true;  // The watch has newer news.
  if (reply && reply->ok()) {
    report(
        repair.cluster, "GroupLabelsRestored",
        "the cluster was written without its group labels while the webhook was away; they have been added");
    co_return true;
  }
  report(
      repair.cluster, "GroupLabelsMissing",
      "the worker groups lack their labels for Ray's autoscaler, which cannot be added: " + describe(reply));
  // A patch that does not apply is for an older version, and never will.
  co_return reply && reply->status == 422;
}

Task<> GroupLabelKeeper::run() {
  auto retry_at = Clock::time_point::max();
  for (;;) {
    if (due_.empty() || retry_at != Clock::time_point::max()) co_await wake_.wait(retry_at);
    retry_at = Clock::time_point::max();
    const std::map<std::string, Repair> due = std::exchange(due_, {});
    for (const auto& [uid, repair] : due) {
      const bool done = co_await send(repair);
      if (done) continue;
      due_.emplace(uid, repair);
      retry_at = Clock::now() + std::chrono::seconds(30);
    }
  }
}

}  // namespace rayberth
