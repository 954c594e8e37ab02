#include "status/blockers.h"

namespace rayberth {
namespace {

struct Blocker {
  const Stay* last = nullptr;  // To end.
  int64_t gpus = 0;
  std::set<std::string> nodes;
};

}  // namespace

const std::string& owner_id(const PodEntry& pod) {
  return pod.second.traits->workload_id.empty() ? pod.first : pod.second.traits->workload_id;
}

Json::Object encode_name(const JobName& name) {
  return {{"namespace", name.namespace_name}, {"cluster", name.cluster}, {"job", name.job}};
}

void encode_end(const End& end, Json& into) {
  constexpr std::array kWords = {"eviction", "limit", "overrun", "no_limit", "never"};
  const auto time = end.by == End::By::kLimit || end.by == End::By::kOverrun ? end.time() : std::nullopt;
  into.edit("ends") = kWords.at(static_cast<size_t>(end.by));
  into.edit("endsBy") = time ? Json(format_timestamp(*time - std::chrono::seconds(end.lingers))) : Json();
}

std::string_view state_of(const Books& books, const Gang& gang) {
  if (gang.is_granted() || gang.reason.refusal == Refusal::kNone) return "starting";
  for (const Reservation& reservation : books.reservations) {
    if (has(gang.members, reservation.member))
      return reservation.stage == Reservation::Stage::kReserving ? "reserving" : "evicting";
  }
  return "waiting";
}

Json::Array encode_blockers(const Inventory& inventory, const std::vector<Stay>& stays) {
  const Books& books = inventory.books();
  std::map<std::pair<bool, std::string>, Blocker> by_job;
  for (const Stay& stay : stays) {
    Blocker& blocker =
        by_job[{stay.pod == nullptr, stay.pod == nullptr ? stay.gang->lineup.key : owner_id(*stay.pod)}];
    if (blocker.last == nullptr || stay.end > blocker.last->end) blocker.last = &stay;
    blocker.gpus += books.cluster.gpus_in(*stay.room);
    blocker.nodes.insert(stay.node->node.name);
  }
  std::multimap<End, Json, std::greater<>> entries;
  for (const auto& [key, blocker] : by_job) {
    const Stay& stay = *blocker.last;
    const bool runs = stay.pod != nullptr;
    const PodState& pod = runs ? stay.pod->second : *books.cluster.pod(stay.gang->members.front());
    Json entry = encode_name(inventory.name_of(pod));
    entry.edit("id") = key.second;
    entry.edit("state") = runs ? (pod.deleting ? "terminating" : "running") : state_of(books, *stay.gang);
    entry.edit("gpus") = blocker.gpus;
    entry.edit("nodes") = Strings(blocker.nodes.begin(), blocker.nodes.end());
    encode_end(stay.end, entry);
    entries.emplace(stay.end, std::move(entry));
  }
  Json::Array list;
  for (auto& [end, entry] : entries) list.push_back(std::move(entry));
  return list;
}

}  // namespace rayberth
