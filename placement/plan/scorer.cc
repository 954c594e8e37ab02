#include "placement/plan/scorer.h"

#include <cmath>

#include "labels/location.h"

namespace rayberth {
namespace {

constexpr size_t kMemoSize = 4096;
// Keeps the price of a shape with no slots finite.
constexpr double kSpareGpus = 8;
// Price rises faster than supply falls, since it is a shape's last slots whose loss refuses a pod. On the
// production trace, any exponent from 1.3 to 2 strands about a fifth fewer GPUs than 1 does.
constexpr double kScarcityExponent = 1.5;
// The most of a slot that a partly used node counts as. Nearer to 1, a whole node is broken too cheaply.
constexpr float kMostOfASlot = 0.75F;
// Small beside a GPU's worth, which is about 1.
constexpr float kBestFitWeight = 0.001F;

int32_t clamped(int64_t amount) {
  return static_cast<int32_t>(std::clamp<int64_t>(amount, 0, 1 << 30));
}

float reciprocal(int64_t amount) {
  return 1 / std::max(static_cast<float>(amount), 1e-3F);
}

// A pod pinned to a named node, as a DaemonSet's are, says nothing about future demand.
bool is_pinned(const NodeConstraint& constraint) {
  return std::ranges::any_of(constraint.terms, [](const Term& term) {
    return std::ranges::any_of(term, [](const Requirement& requirement) {
      return requirement.op == Requirement::Operator::kIn &&
             (requirement.on_name || requirement.key == "kubernetes.io/hostname");
    });
  });
}

// Each eligibility in demand is tried on every node, whoever schedules the pod, so it must be cheap to try.
bool is_unwieldy(const Eligibility& eligibility) {
  constexpr size_t kLargest = 512;
  size_t size = eligibility.tolerations.size() + eligibility.constraint.terms.size();
  for (const Term& term : eligibility.constraint.terms) {
    for (const Requirement& requirement : term) size += 1 + requirement.values.size();
  }
  return size > kLargest;
}

// In the order of the weights that the chart gives kube-scheduler's own scores.
int stated_dislike(const PodShape& pod, const NodeState& node) {
  constexpr int kOfATaint = 10'000;
  const bool tainted =
      node.discouraged && std::ranges::any_of(node.node.taints, [&](const Taint& taint) {
        return taint.effect == "PreferNoSchedule" && !tolerates(pod.eligibility.tolerations, taint);
      });
  int dislike = tainted ? kOfATaint : 0;
  for (const auto& [weight, term] : pod.scheduling.preferences)
    dislike += matches(term, node.node.name, node.node.labels) ? 0 : weight;
  return dislike;
}

}  // namespace

// The halves keep a quotient that is exactly whole from being rounded down.
inline float Scorer::Table::slots(size_t i, const Room& room) const {
  const float by_gpu = (static_cast<float>(room.gpus) + 0.5F) * per_gpu.data()[i];
  const float by_cpu = (static_cast<float>(room.cpu) + 0.5F) * per_cpu.data()[i];
  const float by_memory = (static_cast<float>(room.memory_mib) + 0.5F) * per_memory.data()[i];
  const auto least = [](float a, float b) { return a < b ? a : b; };
  return static_cast<float>(
      static_cast<int32_t>(least(least(by_gpu, by_cpu), least(by_memory, static_cast<float>(room.pods)))));
}

// It grows faster than the room does, so that a GPU costs more on an emptier node.
float Scorer::Table::part_of_a_slot(size_t i, const Room& room) const {
  const float share =
      std::min({static_cast<float>(room.gpus) * per_gpu[i], static_cast<float>(room.cpu) * per_cpu[i],
                static_cast<float>(room.memory_mib) * per_memory[i], 1.0F});
  return kMostOfASlot * share * std::sqrt(share);
}

Scorer::Scorer(const Cluster& cluster) : cluster_(&cluster), memo_(kMemoSize) {}

void Scorer::observe(const PodNeeds& pod, Time now) {
  if (is_pinned(pod.eligibility.constraint) || is_unwieldy(pod.eligibility)) return;
  for (const Amounts::Other& other : pod.request.others) {
    if (!cluster_->is_gpu(other.name)) continue;
    redefined_ |= demand_.observe(pod, other, now);
    ++changes_;
  }
}

Scorer::Room Scorer::room_of(uint32_t table, int64_t gpus, const Amounts& free, const Amounts& less) {
  // Pod slots beyond the GPUs do not matter, and leaving them out makes more nodes alike.
  return {table, clamped(gpus), clamped(std::min(gpus, free.pods - less.pods)), clamped(free.cpu - less.cpu),
          clamped((free.memory - less.memory) >> 20)};
}

uint32_t Scorer::table_for(Hardware hardware) const {
  const auto [entry, added] =
      table_ids_.try_emplace(std::move(hardware), static_cast<uint32_t>(tables_.size()));
  if (!added) return entry->second;
  const auto& [eligible, gpus, cores, memory_gib, resource] = entry->first;
  Table& table = tables_.emplace_back();
  for (uint32_t i = 0; i < shapes_.size(); ++i) {
    const Demand::Shape& shape = shapes_[i];
    if (((eligible >> shape.eligibility) & 1) == 0 || shape.resource != resource) continue;
    // A shape that fits nowhere has the highest price of all, and must not make every node dear.
    if (shape.gpus == gpus && gpus > 1 && shape.cpu <= cores * 1000 && shape.memory <= memory_gib << 30)
      table.whole.push_back(static_cast<uint32_t>(table.shapes.size()));
    table.shapes.push_back(i);
    table.per_gpu.push_back(reciprocal(shape.gpus));
    table.per_cpu.push_back(reciprocal(shape.cpu));
    table.per_memory.push_back(reciprocal(shape.memory >> 20));
    table.value.push_back(static_cast<float>(shape.weight));
  }
  return entry->second;
}

const std::vector<uint32_t>& Scorer::tables_of(const NodeState& node) const {
  ScoreNotes& notes = node.notes;
  if (notes.prices == prices_ && notes.tables.size() == node.gpus.size()) return notes.tables;
  const std::vector<Eligibility>& eligibilities = demand_.eligibilities();
  for (size_t i = 0; i < eligibilities.size(); ++i) {
    const uint64_t bit = uint64_t{1} << i;
    if ((notes.known & bit) != 0) continue;
    notes.known |= bit;
    notes.eligible = is_eligible(eligibilities[i], node) ? notes.eligible | bit : notes.eligible & ~bit;
  }
  notes.prices = prices_;
  notes.tables.clear();
  for (const Amounts::Other& gpus : node.gpus) {
    // Rounded, since nodes of one type differ by a few bytes.
    notes.tables.push_back(
        table_for({notes.eligible, gpus.amount, (node.allocatable.cpu - node.fixed_cpu) / 1000,
                   (node.allocatable.memory - node.fixed_memory) >> 30, gpus.name}));
  }
  return notes.tables;
}

void Scorer::reprice() {
  ++prices_;
  changes_ = 0;
  shapes_ = demand_.shapes();
  tables_.clear();
  table_ids_.clear();
  std::ranges::fill(memo_, Memo());

  std::vector<Room> rooms;
  const Amounts nothing;
  for (const NodeState* node : cluster_->nodes()) {
    node->notes.known &= ~redefined_;
    for (size_t i = 0; i < node->gpus.size(); ++i) {
      const int64_t gpus = node->free.of(node->gpus[i].name);
      const uint32_t table = tables_of(*node)[i];
      ++tables_[table].nodes;
      tables_[table].whole_nodes += gpus == node->gpus[i].amount ? 1 : 0;
      if (gpus > 0) rooms.push_back(room_of(table, gpus, node->free, nothing));
    }
  }
  redefined_ = 0;
  std::ranges::sort(rooms);
  std::vector<double> supply(shapes_.size());
  for (auto room = rooms.begin(); room != rooms.end();) {
    const auto next = std::upper_bound(room, rooms.end(), *room);
    const Table& table = tables_[room->table];
    for (size_t i = 0; i < table.shapes.size(); ++i) {
      supply[table.shapes[i]] += table.slots(i, *room) * static_cast<float>(next - room);
    }
    room = next;
  }

  double total = 0;
  for (size_t i = 0; i < shapes_.size(); ++i) {
    shapes_[i].weight /=
        std::pow((supply[i] * static_cast<double>(shapes_[i].gpus)) + kSpareGpus, kScarcityExponent);
    // The same free GPUs are fewer slots for a larger pod, and so run out sooner by chance.
    shapes_[i].weight *= std::sqrt(static_cast<double>(shapes_[i].gpus));
    total += shapes_[i].weight;
  }
  for (Demand::Shape& shape : shapes_) shape.weight *= static_cast<double>(shape.gpus) / total;
  for (Table& table : tables_) {
    for (size_t i = 0; i < table.shapes.size(); ++i)
      table.value[i] = static_cast<float>(shapes_[table.shapes[i]].weight);
  }
}

float Scorer::worth(const Room& room) const {
  if (room.gpus == 0) return 0;
  uint64_t hash = room.table;
  for (const int32_t part : {room.gpus, room.cpu, room.memory_mib}) hash = (hash + part) * 0x9E3779B97F4A7C15;
  Memo& memo = memo_[(hash >> 32) % kMemoSize];
  if (memo.room == room) return memo.worth;

  const Table& table = tables_[room.table];
  const size_t count = table.value.size();
  const float* value = table.value.data();
  float sum = 0;
#pragma omp simd reduction(+ : sum)
  for (size_t i = 0; i < count; ++i) sum += value[i] * table.slots(i, room);
  for (const uint32_t i : table.whole)
    sum += table.slots(i, room) == 0 ? value[i] * table.part_of_a_slot(i, room) : 0;
  memo = {room, sum};
  return sum;
}

void Scorer::refresh(Time now) {
  // Pricing reads every node, so a large and busy cluster shares it between pods.
  const size_t allowed = std::min<size_t>(cluster_->nodes().size() / 16, 64);
  if (++changes_ > allowed || prices_ == 0 || now - priced_at_ > std::chrono::seconds(5)) {
    reprice();
    priced_at_ = now;
  }
}

Bid Scorer::bid(const PodShape& pod, const Amounts& request, bool is_leader) const {
  return {&pod, &request, is_leader, std::ranges::any_of(request.others, [&](const Amounts::Other& other) {
            return cluster_->is_gpu(other.name);
          })};
}

Rank Scorer::rank(const Bid& bid, const NodeState& node, const Amounts& free) const {
  const Amounts& request = *bid.request;
  const bool claims = bid.pod->scheduling.has_claims;
  Rank rank{.tier = Rank::kStated * stated_dislike(*bid.pod, node)};
  if (node.suspect) rank.tier += Rank::kSuspect;
  if (bid.is_leader && node.facts.location.market_type == kSpot) rank.tier += 2;
  if (!bid.wants_gpus && !claims && (!node.gpus.empty() || !node.facts.gpu_model.empty())) rank.tier += 1;

  int64_t gpus_left = 0;
  const Amounts nothing;
  for (size_t i = 0; !claims && i < node.gpus.size(); ++i) {
    const int64_t gpus = free.of(node.gpus[i].name);
    if (gpus <= 0) continue;
    const int64_t left = gpus - request.of(node.gpus[i].name);
    const uint32_t table = tables_of(node)[i];
    rank.cost += worth(room_of(table, gpus, free, nothing)) - worth(room_of(table, left, free, request));
    gpus_left += left;
  }
  rank.cost += kBestFitWeight *
               ((static_cast<float>(free.cpu - request.cpu) / 128'000) + (static_cast<float>(gpus_left) / 8));
  return rank;
}

bool Scorer::has_many_whole_peers(const NodeState& node) const {
  const auto has_many = [&](uint32_t table) { return 5 * tables_[table].whole_nodes > tables_[table].nodes; };
  return !node.gpus.empty() && std::ranges::all_of(tables_of(node), has_many);
}

// From demand itself and not from the prices, so that asking changes no later placement.
int64_t Scorer::stranded(const NodeState& node) const {
  uint64_t known = node.notes.known & ~redefined_;
  uint64_t eligible = node.notes.eligible & known;
  const auto may_use = [&](const Demand::Shape& shape) {
    const uint64_t bit = uint64_t{1} << shape.eligibility;
    if ((known & bit) == 0 && is_eligible(demand_.eligibilities()[shape.eligibility], node)) eligible |= bit;
    known |= bit;
    return (eligible & bit) != 0;
  };
  int64_t total = 0;
  for (const Amounts::Other& gpus : node.gpus) {
    const int64_t free = node.free.of(gpus.name);
    std::optional<int64_t> usable;
    for (const Demand::Shape& shape : demand_.shapes()) {
      if (free <= usable.value_or(0)) break;
      if (shape.resource != gpus.name || !may_use(shape)) continue;
      const Amounts beside{.cpu = shape.cpu, .memory = shape.memory, .pods = 1};
      usable =
          std::max(usable.value_or(0), std::min(free / shape.gpus, slots(beside, node.free)) * shape.gpus);
    }
    // GPUs that nobody has asked for are idle, not stranded.
    total += free - usable.value_or(free);
  }
  return total;
}

}  // namespace rayberth
