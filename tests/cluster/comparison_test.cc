// On seeded random clusters, the engine against the real kube-scheduler's filters and the Eviction API.
// COMPARISON_CASES is the number of pods to ask about, and COMPARISON_SEED the first cluster's seed.

#include <mutex>

#include "document/read.h"
#include "extender/protocol/objects.h"
#include "placement/plan/affinity_check.h"
#include "placement/plan/rules.h"
#include "placement/policy/eviction.h"
#include "server/http_server.h"
#include "tests/support/cluster_fixture.h"
#include "tests/support/io_thread.h"
#include "tests/support/random_cluster.h"
#include "tests/support/scheduling.h"

namespace rayberth {
namespace {

using NodeNames = std::set<std::string>;

// An extender that notes which nodes kube-scheduler offers to a probe, and refuses them all.
class Witness {
 public:
  Witness() : server_(io_, {}, nullptr) {
    server_.route_now("POST", "/filter", [this](std::string_view body) {
      const Json call = must(parse_json(body));
      const std::string& name = call["Pod"]["metadata"]["name"].str();
      const Strings nodes = call["NodeNames"].strings();
      const std::scoped_lock lock(mutex_);
      offers_[name] = {nodes.begin(), nodes.end()};
      return HttpResponse{200,
                          to_json(Json::Object{{"NodeNames", name.contains("probe") ? Strings() : nodes}})};
    });
    must(server_.listen({"127.0.0.1", 0}));
    thread_.emplace(io_);
  }

  Json scheduler_config() const {
    return yaml(fmt::format(
        "{{extenders: [{{urlPrefix: 'http://127.0.0.1:{}', filterVerb: filter, nodeCacheCapable: true}}], "
        "profiles: [{{plugins: {{postFilter: {{disabled: [{{name: '*'}}]}}}}}}]}}",
        server_.port()));
  }
  NodeNames offered_to(const std::string& pod) {
    const std::scoped_lock lock(mutex_);
    return offers_[pod];
  }

 private:
  asio::io_context io_;
  HttpServer server_;
  std::mutex mutex_;
  std::map<std::string, NodeNames> offers_;
  std::optional<IoThread> thread_;
};

class ComparisonTest : public ClusterFixture {
 protected:
  static constexpr int kProbesASeed = 50;
  static constexpr const char* kClaims = "/apis/resource.k8s.io/v1/namespaces/default/resourceclaims";
  static constexpr const char* kBudgets = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
  static constexpr const char* kSlices = "/apis/resource.k8s.io/v1/resourceslices";
  static constexpr const char* kRules = "/apis/resource.k8s.io/v1alpha3/devicetaintrules";

  static int64_t setting(const char* name, int64_t usual) {
    const char* value = std::getenv(name);
    return value == nullptr ? usual : parse_integer(value).value();
  }
  static Json::Array list(const std::string& path) { return plane().get(path)["items"].items(); }

  // Returns them once kube-scheduler has tried each.
  static Json::Array schedule(RandomCluster& random, const std::string& name, int count) {
    std::vector<Json> claims;
    std::vector<Json> pods;
    for (int i = 0; i < count; ++i) {
      std::ranges::move(random.pod(name + std::to_string(i)), std::back_inserter(claims));
      pods.push_back(std::move(claims.back()));
      claims.pop_back();
    }
    plane().create_all(claims);
    plane().create_all(pods);
    Json::Array tried;
    int round = 0;
    // kube-scheduler can overlook a pod that it saw before its claim, until the pod changes.
    EXPECT_TRUE(eventually([&] {
      const Json nudge = yaml(fmt::format("metadata: {{labels: {{round: r{}}}}}", ++round));
      return std::ranges::count_if(tried = plane().pods(), [&](const Json& pod) {
               const bool waits = pod["spec"]["nodeName"].is_null() && scheduling_message(pod).empty();
               if (waits && round % 10 == 0)
                 plane().patch(ControlPlane::pod_url(pod["metadata"]["name"].str()), nudge);
               return waits;
             }) == 0;
    }));
    return tried;
  }

  static void populate(RandomCluster& random) {
    plane().create_all(random.nodes());
    for (const Json& pod : schedule(random, "tenant", 12)) {
      const std::string url = ControlPlane::pod_url(pod["metadata"]["name"].str());
      const Json status = random.pod_status();
      if (pod["spec"]["nodeName"].is_null()) plane().remove(url);
      if (!pod["spec"]["nodeName"].is_null()) plane().patch(url + "/status", status);
    }

    for (const char* name : {"first", "second"}) {
      const Json budget = plane().create(random.budget(name));
      plane().patch(fmt::format("{}/{}/status", kBudgets, budget["metadata"]["name"].str()),
                    random.budget_status());
    }
  }

  static void read_into(Cluster& cluster) {
    for (const Json& node : list("/api/v1/nodes")) cluster.put_node(decode_node(node), {});
    for (const auto& [kind, path] : {std::pair(Kind::kDeviceClass, "/apis/resource.k8s.io/v1/deviceclasses"),
                                     {Kind::kDeviceSlice, kSlices},
                                     {Kind::kDeviceTaintRule, kRules},
                                     {Kind::kDeviceClaim, kClaims}}) {
      for (const Json& object : list(path))
        cluster.put_devices(key_of(kind, object), decode_device_object(kind, object));
    }
    for (const Json& budget : list(kBudgets))
      cluster.put_budget(key_of(Kind::kBudget, budget), decode_budget(budget));
    for (const Json& pod : plane().pods()) {
      PodNeeds needs = decode_pod_needs(pod);
      cluster.put_pod(needs);
    }
    cluster.recount({});
  }

  static void empty() {
    plane().clear();
    for (const char* path : {kSlices, kRules, kBudgets, kClaims}) plane().remove(path);
    for (const Json& claim : list(kClaims))
      plane().patch(fmt::format("{}/{}", kClaims, claim["metadata"]["name"].str()),
                    yaml("metadata: {finalizers: null}"));
  }

  static NodeNames nodes_for(const std::string& uid, const Cluster& cluster) {
    const PodNeeds& pod = cluster.pending(uid);
    GangRequest gang;
    gang.sets.emplace_back().members.emplace_back(&pod, NodeIds(), cluster.pod(uid)->traits);
    const std::set<std::string> doomed;
    const AffinityCheck affinity(gang, {}, doomed, cluster);
    NodeNames names;
    for (const NodeState* node : cluster.nodes()) {
      if (is_eligible(pod.eligibility, *node) && check_node(pod, *node) == Refusal::kNone &&
          affinity.allows(0, *node, [](const PodEntry&) { return true; }))
        names.insert(node->node.name);
    }
    return names;
  }

  // What the pod asks for, and what is on the nodes about which the two disagree.
  static std::string story_of(const Json& pod, const NodeNames& ours, const NodeNames& theirs) {
    std::string story = fmt::format("{}: {}\n{}", pod["metadata"]["name"].str(), scheduling_message(pod),
                                    to_json(pod["spec"]["containers"].at(0)["resources"]));
    for (const Json& claim : pod["spec"]["resourceClaims"].items())
      story += "\nasks " +
               to_json(plane().get(fmt::format("{}/{}", kClaims, claim["resourceClaimName"].str()))["spec"]);
    const auto is_disputed = [&](const Json& name) {
      return ours.contains(name.str()) != theirs.contains(name.str());
    };
    for (const Json& slice : list(kSlices)) {
      for (const Json& device : slice["spec"]["devices"].items()) {
        if (is_disputed(slice["spec"]["nodeName"])) story += "\nhas " + to_json(device);
      }
    }
    for (const Json& claim : list(kClaims)) {
      for (const Json& device : claim["status"]["allocation"]["devices"]["results"].items()) {
        if (is_disputed(device["pool"])) story += "\ntaken " + to_json(device);
      }
    }
    return story;
  }

  // kube-scheduler 1.34 can break a distinct attribute. And it keeps the counters of a device that it has
  // passed over for a taint or a constraint.
  static bool is_a_slip_of_theirs(const SharedUse& use, const NodeState& node, bool is_ours) {
    if (!use || inventory_of(node.free) == nullptr) return false;
    if (!is_ours) return std::ranges::any_of(use->constraints, &DeviceConstraint::is_distinct);
    return std::ranges::any_of(
        inventory_of(node.free)->devices(), [&](const DeviceInventory::Device& device) {
          return !device.counters.empty() && (!device.taints.empty() || !use->constraints.empty());
        });
  }

  void compare_nodes(const Json& pod, const Cluster& cluster) {
    const std::string& uid = pod["metadata"]["uid"].str();
    const PodNeeds& needs = cluster.pending(uid);
    const NodeNames ours = nodes_for(uid, cluster);
    NodeNames theirs = witness_.offered_to(pod["metadata"]["name"].str());
    const SharedUse use = wished_by(needs.request);
    const bool is_left = needs.scheduling.is_choosy || (use && use->has_baffled);
    const bool is_error = scheduling_message(pod).contains("would not be satisfied");
    for (const NodeState* node : is_error ? Nodes() : cluster.nodes()) {
      const std::string& name = node->node.name;
      const bool is_ours = ours.contains(name);
      if (is_ours == theirs.contains(name) || (is_left && is_ours) ||
          !is_a_slip_of_theirs(use, *node, is_ours))
        continue;
      ++tally_["nodes differed by a slip of kube-scheduler's"];
      if (theirs.erase(name) == 0) theirs.insert(name);
    }
    if (is_error) {
      ++tally_["ended in an error of kube-scheduler's"];
    } else if (is_left) {
      ++tally_["were left to kube-scheduler"];
      EXPECT_THAT(ours, IsSupersetOf(theirs)) << story_of(pod, ours, theirs);

    } else {
      ++tally_[theirs.empty() ? "fit nowhere" : "fit somewhere"];
      EXPECT_EQ(ours, theirs) << story_of(pod, ours, theirs);
    }
  }

  void compare_eviction(const Json& pod, const Cluster& cluster) {
    const std::string& name = pod["metadata"]["name"].str();
    const Json eviction =
        yaml(fmt::format("{{apiVersion: policy/v1, kind: Eviction, metadata: {{name: {}}}}}", name));
    const ControlPlane::Reply reply =
        plane().send("POST", ControlPlane::pod_url(name) + "/eviction?dryRun=All", eviction);
    ++tally_[reply.status == 201 ? "evictions were allowed" : "evictions were refused"];
    EXPECT_EQ(budgets_allow({&cluster.entry(pod["metadata"]["uid"].str())}, cluster), reply.status == 201)
        << name << reply.message();
  }

  Witness witness_;

  std::map<std::string, int64_t> tally_;
};

TEST_F(ComparisonTest, TheEngineAgreesOnWhereAPodFitsAndOnWhoMayBeEvicted) {
  plane(
      "DRAExtendedResource=true,DRAConsumableCapacity=true,DRAPartitionableDevices=true,DRADeviceTaints="
      "true");
  plane().create_all(RandomCluster::classes());
  const auto scheduler = plane().start_scheduler(witness_.scheduler_config());
  const int64_t cases = setting("COMPARISON_CASES", 300);
  const int64_t first = setting("COMPARISON_SEED", 1);
  for (int64_t seed = first; seed < first + (cases / kProbesASeed) && !HasFailure(); ++seed) {
    RandomCluster random(seed);
    populate(random);
    const Json::Array pods = schedule(random, "probe", kProbesASeed);
    const Config config;
    Cluster cluster(config);
    read_into(cluster);
    for (const Json& pod : pods) {
      if (pod["spec"]["nodeName"].is_null()) compare_nodes(pod, cluster);
      if (!pod["spec"]["nodeName"].is_null()) compare_eviction(pod, cluster);
    }
    empty();
  }

  for (const auto& [outcome, count] : tally_) fmt::print("{} {}\n", count, outcome);
  EXPECT_GT(tally_["fit somewhere"], cases / 4);
  EXPECT_GT(tally_["fit nowhere"], cases / 10);
  EXPECT_LT(tally_["were left to kube-scheduler"], cases / 5);
}

}  // namespace
}  // namespace rayberth
