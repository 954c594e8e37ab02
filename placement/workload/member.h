#pragma once

#include <set>

#include "placement/workload/workload.h"

// Workloads that have no object of their own, and are gathered from their pods.
namespace rayberth {

struct Enrolled;
class Workloads;
// Never empty. The oldest come first, and those that are being deleted last.
using Members = std::set<Enrolled>;

// What a pod says of such a workload. Pods of one set say the same.
struct Member {
  Workload (*gather)(const Members& members, const Workloads& objects) = nullptr;
  std::string name;  // Of the workload.
  std::string job;   // These two are as in Workload.
  ObjectRef submitted;
  std::string source;  // An object that tells more of it, such as `job/train`, if there is one.
  std::string set_name;
  int64_t size = 0;  // The pods of the whole workload.
  PodShape shape;
  std::vector<ClaimRef> claims;
  bool is_service = false;

  bool operator==(const Member&) const = default;
};

struct Enrolled {
  bool deleting = false;
  Time created;
  std::string uid;
  std::shared_ptr<const Member> member;

  bool operator<(const Enrolled& other) const {
    return std::tie(deleting, created, uid) < std::tie(other.deleting, other.created, other.uid);
  }
};

// Whether the pod has one of our rules, asks for a device, or names a scheduler. Others are left as they are.
bool is_of_interest(const PodNeeds& pod, const Directives* rules);

// Puts the pod in a set of a workload that is not Ray's. Its gang has no replicas, and its size is the
// workload's to say.
void join(PodNeeds& pod, std::string workload_id, std::string set_name);
// The same for one that is gathered. `member` need not have the pod's shape, claims or lifetime yet.
void enrol(PodNeeds& pod, const std::string& key, Member member);

// A workload with the first member's names, and no set.
Workload outline_of(const Members& members, std::string kind);
// Adds so many pods like that one to its set.
void add_pods(Workload& workload, const Member& member, int64_t count);
// Makes one gang of its sets. A topology rule that several of them have holds for them all together.
void unite(Workload& workload);

}  // namespace rayberth
