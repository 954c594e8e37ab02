#include "status/explain_target.h"

#include "placement/workload/batch_job.h"
#include "status/cluster_reader.h"
#include "status/dumps.h"
#include "status/explanation.h"

namespace rayberth {
namespace {

// One thing that the user may mean.
struct Target {
  std::string kind;
  std::string namespace_name;
  std::string name;

  std::string job() const { return lower(kind) + '/' + name; }
};
using Targets = std::vector<Target>;

// The objects of a target's kind and name: in its namespace, or in any if it has none.
using Lookup = std::function<Result<Json::Array>(const Target&)>;

// Those whose objects we can look up. A job of any other kind is known only through its pods.
constexpr std::array kKinds = {"Pod", "RayJob", "RayService", "RayCluster", "Job"};

// As kubectl spells them.
std::string kind_called(const std::string& word) {
  static const StringMap short_names = {
      {"po", "Pod"}, {"lws", "LeaderWorkerSet"}, {"deploy", "Deployment"}, {"sts", "StatefulSet"}};
  const std::string name = lower(word.substr(0, word.find('.')));
  // Kubeflow's trainer makes a JobSet of the same name.
  if (name == "trainjob" || name == "trainjobs") return "JobSet";
  for (const std::string kind : {"Pod", "RayJob", "RayService", "RayCluster", "Job", "JobSet",
                                 "LeaderWorkerSet", "Deployment", "StatefulSet", "Gang"}) {
    if (name == lower(kind) || name == lower(kind) + 's') return kind;
  }
  return value_of(short_names, name);
}

// The likeliest first. A target with no kind is a job of any.
Result<Targets> parse_target(const Strings& words, const std::string& namespace_name) {
  const std::string text = join(words, "/");
  const Strings parts = split(text, '/');
  const std::string kind = parts.size() == 2 ? kind_called(parts[0]) : "";
  if (parts.empty() || parts.size() > 2 || !(is_object_name(parts.back()) || kind == "Gang"))
    return fail("{} is not NAME, NAMESPACE/NAME or KIND/NAME", quote(text));
  const std::string& name = parts.back();
  if (kind == "Pod") return Targets{{kind, namespace_name, name}};
  // A namespace can be called `raycluster`.
  if (!kind.empty()) return Targets{{kind, namespace_name, name}, {"Pod", parts[0], name}};
  if (words.size() == 2) return Targets{{parts[0], namespace_name, name}};
  Targets targets;
  for (const char* any : kKinds)
    targets.emplace_back(any, parts.size() == 2 ? parts[0] : namespace_name, name);
  targets.emplace_back("", targets.front().namespace_name, name);
  if (parts.size() == 2) targets.emplace_back(parts[0], namespace_name, name);
  return targets;
}

// These give null where there is no such thing.
Result<Json> report_on_pod(const Json& object, Inventory* inventory, Time now) {
  return decode(object, [&](const Json& source) {
    const Pod pod = decode_pod(source);
    if (pod.finished || !pod.node_name.empty()) return report_on_settled(pod);
    if (inventory == nullptr) return Json();
    // Last of all, so that the pod is explained as it was read, whatever else has been heard of it.
    inventory->put("Pod", source);
    return report_on_pending(*inventory, pod.meta.uid.empty() ? pod.meta.key() : pod.meta.uid, now);
  });
}

Result<Json> report_on_workloads(const Target& target, Inventory& inventory, Time now) {
  Strings uids;
  std::optional<JobName> job;
  for (const auto& [uid, name] : inventory.workloads_of(target.namespace_name, target.job())) {
    if (job && job->namespace_name != name.namespace_name)
      return fail("several namespaces have a {}; choose one with -n", target.job());
    job = name;
    uids.push_back(uid);
  }
  return job ? report_on_job(inventory, *job, uids, now) : Json();
}

// For a RayJob or RayService that owns no RayCluster, and a Job that the engine has no use for.
Result<Json> report_on_owner(const Target& target, const Json& object, Inventory& inventory, Time now) {
  const auto facts = decode(object, [](const Json& owner) {
    return std::tuple(
        owner["metadata"]["namespace"].str(), owner["spec"]["clusterSelector"]["ray.io/cluster"].str(),
        has_job_finished(owner) ||
            has(std::array{"Complete", "Failed"}, owner["status"]["jobDeploymentStatus"].str()));
  });
  if (!facts) return failure(facts);
  const auto& [namespace_name, borrowed, finished] = *facts;
  if (!finished && !borrowed.empty())
    return report_on_workloads({"RayCluster", namespace_name, borrowed}, inventory, now);
  return with_notices(Json::Object{{"namespace", namespace_name},
                                   {"job", target.job()},
                                   {"verdict", finished ? "finished" : "no_pods"}},
                      inventory, now);
}

Result<Json> report_on(const Target& target, const Lookup& look_up, Inventory& inventory, Time now) {
  for (const std::string& kind :
       target.kind.empty() ? inventory.kinds_of(target.name) : std::set<std::string>()) {
    auto report = report_on_workloads({kind, target.namespace_name, target.name}, inventory, now);
    if (!report || !report->is_null()) return report;
  }
  if (target.kind != "Pod") {
    auto report = report_on_workloads(target, inventory, now);
    if (!report || !report->is_null() || target.kind == "RayCluster" || !has(kKinds, target.kind))
      return report;
  }
  const auto objects = look_up(target);
  if (!objects) return failure(objects);
  if (objects->empty()) return Json();
  if (objects->size() > 1) {
    return fail("{} {}s are named {}; choose a namespace with -n", objects->size(), lower(target.kind),
                quote(target.name));
  }
  if (target.kind == "Pod") return report_on_pod(objects->front(), &inventory, now);
  if (target.kind != "Job" && !inventory.has_all("RayCluster"))
    return fail("cannot explain {}: {}", target.job(), join(inventory.missing(), "; "));
  return report_on_owner(target, objects->front(), inventory, now);
}

Result<Json> report_on_first(const Targets& targets, const Lookup& look_up, Inventory& inventory, Time now,
                             const std::string& where) {
  for (const Target& target : targets) {
    if (auto report = report_on(target, look_up, inventory, now); !report || !report->is_null())
      return report;
  }
  const Target& first = targets.front();
  return fail("there is no {} {}{} in {}", lower(first.kind), quote(first.name),
              targets.size() > kKinds.size()
                  ? ", nor a RayCluster, RayJob, RayService or other job of that name,"
                  : "",
              where);
}

Result<Json> report_from_dumps(const Targets& targets, const SourceOptions& options) {
  std::map<std::pair<std::string, std::string>, Json> named;  // By kind and namespace.
  const auto dump = read_dumps(options, [&](const std::string& kind, const Json& object) {
    if (object["metadata"]["name"].str() == targets.front().name)
      named[{kind, object["metadata"]["namespace"].str()}] = object;
  });
  if (!dump) return failure(dump);
  const Lookup look_up = [&](const Target& target) {
    Json::Array found;
    for (const auto& [key, object] : named) {
      const auto& [kind, own] = key;
      if (kind == target.kind &&
          (target.namespace_name.empty() || own.empty() || own == target.namespace_name))
        found.push_back(object);
    }
    return found;
  };
  const std::string& files = dump->inventory->origin().source;
  auto report = report_on_first(targets, look_up, *dump->inventory, dump->time, files);
  if (report && !dump->inventory->has_all("Node"))
    return fail("there is no Node in {}; dump nodes,pods,rayclusters", files);
  return report;
}

Result<Json> report_from_cluster(Targets targets, const SourceOptions& options) {
  const auto access = find_cluster(options.kubeconfig, options.context);
  if (!access) return failure(access);
  for (Target& target : targets) {
    if (target.namespace_name.empty()) target.namespace_name = access->default_namespace;
  }
  const Target& first = targets.front();
  asio::io_context io;
  ApiClient client(io, *access);
  const Lookup look_up = [&](const Target& target) -> Result<Json::Array> {
    const std::string path =
        target.kind == "Pod"
            ? pod_path(target.namespace_name, target.name)
            : fmt::format("/apis/{}/namespaces/{}/{}s/{}", target.kind == "Job" ? "batch/v1" : "ray.io/v1",
                          url_escape(target.namespace_name), lower(target.kind), url_escape(target.name));
    const auto object = run_task(io, client.get(path));
    // A guess may need a right that the user lacks.
    if (!object && &target == &first) return failure(object);
    return !object || object->is_null() ? Json::Array() : Json::Array(1, *object);
  };
  // A pod that is not pending needs nothing listed.
  if (first.kind == "Pod") {
    const auto pods = look_up(first);
    if (!pods) return failure(pods);
    if (!pods->empty()) {
      if (auto report = report_on_pod(pods->front(), nullptr, {}); !report || !report->is_null())
        return report;
    }
  }
  ClusterReader reader(client, options.config, first.namespace_name);
  if (const auto read = run_task(io, reader.read()); !read) return failure(read);
  return report_on_first(targets, look_up, reader.inventory(), std::chrono::system_clock::now(),
                         "namespace " + quote(first.namespace_name));
}

}  // namespace

Result<Json> explain_target(const Strings& words, const SourceOptions& source) {
  const auto targets = parse_target(words, source.namespace_name);
  if (!targets) return failure(targets);
  return source.files.empty() ? report_from_cluster(*targets, source) : report_from_dumps(*targets, source);
}

}  // namespace rayberth
