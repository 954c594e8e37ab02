#include "placement/schedule/recount.h"

#include "placement/schedule/enlist.h"

namespace rayberth {
namespace {

// No UID has a space.
constexpr std::string_view kStandIn = "claim ";

void recount_pod(Books& books, const std::string& uid, Time now) {
  const PodState* pod = books.cluster.pod(uid);
  const std::optional<PodShape> shape = pod == nullptr ? std::nullopt : books.devices.shape_of(uid);
  if (!shape) return;
  const bool had_gpus = books.cluster.gpus_in(pod->request()) > 0;
  if (!books.cluster.reshape_pod(uid, *shape)) return;
  books.holds_in_doubt |= pod->node != nullptr && pod->node->reserved.pods > 0;
  if (!pod->pending) return;
  if (!had_gpus) books.scorer.observe(*pod->pending, now);
  if (books.leading && !pod->deleting) enlist(books, *pod->pending, now);
}

void recount_claim(Books& books, const std::string& key, Time now) {
  const std::string uid = std::string(kStandIn) + key;
  const auto unborne = books.devices.unborne(key);
  if (!unborne || (!unborne->is_shared && books.cluster.pod(unborne->owner_uid) != nullptr))
    return books.cluster.erase_pod(uid);
  PodNeeds pod;
  pod.uid = uid;
  pod.namespace_name = key.substr(0, key.find('/'));
  pod.name = "resourceclaim/" + key.substr(key.find('/') + 1);
  pod.node_name = unborne->node_name;
  pod.request = unborne->amounts;
  pod.scheduling.priority = INT32_MAX;
  pod.lifetime.is_fixture = true;
  pod.deleting = !unborne->is_shared;
  if (pod.deleting) pod.progress.gone_by = now;
  books.holds_in_doubt |= books.cluster.put_pod(std::move(pod)).node->reserved.pods > 0;
  books.reservations_in_doubt = true;
}

}  // namespace

void recount(Books& books, Time now) {
  if (!books.devices.has_changes()) return;
  const Devices::Changes changes = books.devices.take_changes();
  for (const std::string& name : changes.nodes) {
    if (const NodeState* node = books.cluster.node(name))
      books.holds_in_doubt |= books.cluster.put_devices(*node, books.devices.on_node(name));
  }
  for (const std::string& uid : changes.pods) recount_pod(books, uid, now);
  for (const std::string& key : changes.claims) recount_claim(books, key, now);
}

bool is_stand_in(const std::string& uid) {
  return uid.starts_with(kStandIn);
}

}  // namespace rayberth
