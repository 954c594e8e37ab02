#include "placement/reporting/shortfall.h"

#include "placement/policy/maintenance.h"

namespace rayberth {
namespace {

constexpr std::string_view kUsable = "usable";
constexpr const char* kOfOtherKind = "are of another kind, or on nodes without a device that it asks for";

// Sorts the idle GPUs by what keeps one set's pods from them.
class Sorter {
 public:
  Sorter(const Cluster& cluster, const PodSetRequest& set, const Miss& miss, const Draft& draft,
         NodeIds outlasted)
      : outlasted_(std::move(outlasted)),
        pod_(set.members.front().pod),
        miss_(&miss),
        draft_(&draft),
        each_(cluster.gpus_in(pod_->request)) {
    for (const Opening& opening : miss.openings) slots_[opening.node] = opening.room;
  }

  bool wants_gpus() const { return each_ > 0; }

  void sort(const NodeState& node, const GpuTally& tally) {
    if (sort_as_a_whole(node, tally)) return;
    int64_t open = 0;
    int64_t of_its_kind = 0;
    for (const Amounts::Other& gpus : node.gpus) {
      const int64_t free = std::max<int64_t>(draft_->free(node).of(gpus.name), 0);
      open += free;
      of_its_kind += pod_->request.of(gpus.name) > 0 ? free : 0;
    }
    open = std::min(open, tally.idle - tally.assumed);
    add("starting", tally.assumed, "go to jobs that start now");
    add("reserved", tally.idle - tally.assumed - open, "are reserved for another job");
    of_its_kind = std::min(of_its_kind, open);
    // Those that its selectors, or the devices' taints, rule out.
    if (of_its_kind >= each_ && pod_->request.devices &&
        slots_by_others(pod_->request, draft_->free(node), 1) == 0)
      of_its_kind = 0;
    add("other_kind", open - of_its_kind, kOfOtherKind);
    open = of_its_kind;

    const auto slots = slots_.find(&node);
    const int64_t usable = std::min(slots == slots_.end() ? 0 : slots->second * each_, open);
    const int64_t left = open - usable;
    if (left < each_ && left + node.health.withdrawn_gpus >= each_) {
      add("unhealthy", left, "are on nodes that are unhealthy or quarantined");
    } else if (left < each_) {
      add("scattered", left, "are scattered: their nodes have fewer than the {} that one pod needs", each_);
    } else {
      add("other_resources", left, "are on nodes that lack the cores, memory or other room for a pod");
    }
    sort_usable(node, usable);
  }

  std::vector<IdleGpus> take() {
    std::ranges::stable_sort(idle_, {}, [](const IdleGpus& some) {
      return std::tuple(some.reason == kUsable, -some.gpus, some.reason);
    });
    return std::move(idle_);
  }

 private:
  template <class... Args>
  void add(std::string_view reason, int64_t gpus, fmt::format_string<Args...> message, Args&&... args) {
    if (gpus <= 0) return;
    auto entry = std::ranges::find(idle_, reason, &IdleGpus::reason);
    if (entry == idle_.end())
      entry = idle_.insert(entry, {reason, fmt::format(message, std::forward<Args>(args)...)});
    entry->gpus += gpus;
  }

  // Says whether something rules out the whole node.
  bool sort_as_a_whole(const NodeState& node, const GpuTally& tally) {
    const Refusal ours = check_rules(pod_->eligibility, node);
    const bool is_of_its_kind = std::ranges::any_of(
        node.gpus, [&](const Amounts::Other& gpus) { return pod_->request.of(gpus.name) > 0; });
    const bool has_it_all = std::ranges::all_of(pod_->request.others, [&](const Amounts::Other& other) {
      return other.amount == 0 || node.allocatable.of(other.name) > 0;
    });
    if (ours == Refusal::kGpuModel || ours == Refusal::kGpuMemory) {
      add("other_model", tally.idle, "are of another model");
    } else if (!is_of_its_kind || !has_it_all) {
      add("other_kind", tally.idle, kOfOtherKind);
    } else if (is_eligible(pod_->eligibility, node)) {
      if (!std::ranges::binary_search(outlasted_, node.id)) return false;
      add("maintenance", tally.idle, "are on nodes that go down for maintenance before it would have ended");
    } else if (tally.leaving > 0) {
      add("leaving", tally.idle, "are on nodes that are leaving");
    } else if (tally.cordoned > 0) {
      add("cordoned", tally.idle, "are on nodes that are cordoned or not ready");
    } else if (node.health.is_closed) {
      add("unhealthy", tally.idle, "are on nodes that are unhealthy or quarantined");
    } else {
      add("excluded", tally.idle, "are on nodes that its rules, its selectors or a taint exclude");
    }
    return true;
  }

  void sort_usable(const NodeState& node, int64_t gpus) {
    const GroupRules& rules = miss_->layout.rules;
    const int64_t needed = miss_->needed * each_;
    if (rules.required_topology.empty()) {
      const std::string each_replica =
          rules.replica_topology.empty() ? "" : ", each replica in one " + short_key(rules.replica_topology);
      return add(kUsable, gpus, "would do, but it needs {}{}", needed, each_replica);
    }
    const std::string level = short_key(rules.required_topology);
    if (!miss_->domain.empty() && domain_of(node, miss_->layout.required()) == miss_->domain) {
      add(kUsable, gpus, "in {} {} would do, but it needs {} there", level, miss_->domain, needed);
    } else {
      add("other_domain", gpus, "are in the wrong place: all of it must be in one {}", level);
    }
  }

  NodeIds outlasted_;
  const PodShape* pod_;
  const Miss* miss_;
  const Draft* draft_;
  int64_t each_;
  std::unordered_map<const NodeState*, int64_t> slots_;
  std::vector<IdleGpus> idle_;
};

bool keeps_room_from(const Snapshot& view, const Reservation& reservation,
                     std::span<const PodSetRequest> sets, Time now) {
  return std::ranges::any_of(reservation.rooms, [&](const ReservedRoom& room) {
    const NodeState& node = *view.cluster.node(room.node_name);
    Amounts open = node.free;
    open.add(view.reservations.kept_by(reservation, room, now), -1);
    return std::ranges::any_of(sets, [&](const PodSetRequest& set) {
      const PodRequest& member = set.members.front();
      return slots(member.pod->request, open) < slots(member.pod->request, node.free) && member.may_use(node);
    });
  });
}

}  // namespace

Shortfall shortfall_of(const Snapshot& view, const Gang& gang, const GpuTallies& tallies, Time now) {
  Proposal proposal = propose(view, gang);
  const ReservationSet against = view.reservations.against(gang, now);
  view.reservations.keep_off(against, proposal.draft, now);
  Shortfall shortfall;
  shortfall.miss = nearest_miss(proposal.needs, proposal.draft);
  const std::vector<PodSetRequest>& sets = proposal.needs.sets;
  const PodSetRequest& set =
      sets.size() == 1 ? sets.front() : *std::ranges::find(sets, shortfall.miss.group, &PodSetRequest::name);
  // Room for a leader is kept on many a node, and that is not why its workers wait.
  const std::span<const PodSetRequest> short_of_room =
      shortfall.miss.only_together ? std::span(sets) : std::span(&set, 1);
  for (size_t i = 0; i < view.reservations.all().size(); ++i) {
    if (contains(against, i) && keeps_room_from(view, view.reservations.all()[i], short_of_room, now))
      shortfall.kept_by.push_back(&view.reservations.all()[i]);
  }
  Sorter sorter(view.cluster, set, shortfall.miss, proposal.draft,
                ids_of(outlasted_by(gang.members, view.cluster)));
  if (!sorter.wants_gpus() || shortfall.miss.only_together) return shortfall;
  for (size_t i = 0; i < tallies.size(); ++i) {
    if (tallies[i].idle > 0) sorter.sort(*view.cluster.nodes()[i], tallies[i]);
  }
  shortfall.idle = sorter.take();
  return shortfall;
}

}  // namespace rayberth
