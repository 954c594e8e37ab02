#pragma once

#include "placement/plan/miss.h"
#include "placement/queue/formation.h"

namespace rayberth {

// By a reservation's place among all. It does not end in false.
using ReservationSet = std::vector<bool>;

// What decides whether a gang fits. Gangs that are equal in this share a diagnosis.
struct GangShape {
  struct Set {
    PodShape pod;
    std::string name;  // Empty in a gang of one set, where no message has it.
    size_t replicas = 0;
    size_t pods = 0;

    bool operator==(const Set&) const = default;
  };

  size_t hardware = 0;      // A hash of the kinds of GPU and the nodes that it may use.
  std::string scope;        // Empty, unless only some gangs of this shape are in the same case.
  ReservationSet kept_off;  // The reservations that it must respect.
  size_t outlasted = 0;     // How many nodes go down for maintenance before it would have ended.
  bool by_kueue = false;
  GroupRules whole;
  bool is_cluster = false;
  std::vector<Set> sets;

  bool operator==(const GangShape&) const = default;
  struct Hash {
    size_t operator()(const GangShape& shape) const;
  };
};

GangShape shape_of(const GangSpec& spec, const Cluster& cluster);

// A search that found nobody to evict.
struct Victimless {
  uint64_t review = 0;  // Its serial number.
  Time until;           // When the next may be made.
};

// A plan that came to nothing. It stands until a change in the cluster could help.
class Diagnosis {
 public:
  Diagnosis(const GangRequest& gang, Reason reason, std::string remark, int64_t least_missing);

  const Reason& reason() const { return reason_; }
  const std::string& remark() const { return remark_; }
  bool stands() const { return missing_ > 0; }
  // Whether it is that of pods with placed ones to keep to.
  bool is_anchored() const { return anchored_; }

  bool is_large = false;  // The gang needs as much as a node has.
  Time hopeless_until;    // Until then, it is taken not to fit even when all that will end has ended.
  Victimless victimless;
  uint64_t unreclaimed = 0;  // The serial number of a review that found no finished job to be of help.

  // So that the gangs that have it are planned again.
  void expire() { missing_ = 0; }
  // Each batch of changes has a new `serial`, and counts once however many gangs bring it.
  void weigh(const Cluster::Changes& changes, uint64_t serial, const Draft& draft);

 private:
  // At most how many of the gang's pods the node could take, with the room that the draft has.
  int64_t slots_on(const NodeState* node, const Draft& draft) const;

  Reason reason_;
  std::string remark_;
  int64_t missing_;
  std::vector<std::pair<Amounts, Eligibility>> wants_;
  bool anchored_;
  bool helped_by_anything_ = false;
  uint64_t weighed_ = 0;
};

// The diagnoses that some waiting gang still has, by shape.
class Diagnoses {
 public:
  // Null unless one stands.
  std::shared_ptr<Diagnosis> find(const GangShape& shape) const;
  void share(const GangShape& shape, const std::shared_ptr<Diagnosis>& diagnosis);

 private:
  std::unordered_map<GangShape, std::weak_ptr<Diagnosis>, GangShape::Hash> diagnoses_;
  size_t prune_at_ = 0;
};

}  // namespace rayberth
