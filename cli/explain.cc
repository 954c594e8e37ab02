#include "cli/commands.h"
#include "cli/config.h"
#include "cli/explain_report.h"
#include "cli/manifests.h"
#include "extender/feeds.h"
#include "extender/protocol/objects.h"

namespace rayberth {
namespace {

void put_object(Scheduler& scheduler, std::string_view kind_name, const Json& object) {
  if (const auto kind = kind_named(kind_name))
    scheduler.apply(seen(*kind, object, scheduler.books().config), steady_date());
}

// Last of all, so that the pod is explained as it was read, whatever else has been heard of it.
Result<Pod> take_pod(const Json& object, Scheduler& scheduler) {
  return decode(object, [&](const Json& pod) {
    put_object(scheduler, "Pod", pod);
    return decode_pod(pod);
  });
}

// Fills the scheduler from dumps, and returns the pod. With no namespace, any will do if only one has the
// name.
Result<Pod> load_dumps(const Strings& files, const std::string& namespace_name, const std::string& name,
                       Scheduler& scheduler) {
  const auto manifests = Manifests::load(files);
  if (!manifests) return failure(manifests);
  std::vector<const Json*> found;
  for (const Manifests::Object& object : manifests->objects()) {
    const auto taken = object.read([&](const Json& json) {
      put_object(scheduler, object.kind, json);
      if (object.kind != "Pod" || json["metadata"]["name"].str() != name) return;
      const std::string& own = json["metadata"]["namespace"].str();
      if (namespace_name.empty() || own.empty() || own == namespace_name) found.push_back(&json);
    });
    if (!taken) return failure(taken);
  }
  if (found.empty()) return fail("there is no pod {} in {}", quote(name), join(files, ", "));
  if (found.size() > 1)
    return fail("{} pods are named {}; choose a namespace with -n", found.size(), quote(name));
  if (scheduler.books().cluster.nodes().empty())
    return fail("there is no Node in {}; dump nodes,pods,rayclusters", join(files, ", "));
  return take_pod(*found.front(), scheduler);
}

Result<Pod> load_cluster(const ExplainOptions& options, std::string namespace_name, const std::string& name,
                         Scheduler& scheduler) {
  const auto access = find_cluster(options.kubeconfig, options.context);
  if (!access) return failure(access);
  if (namespace_name.empty()) namespace_name = access->default_namespace;
  asio::io_context io;
  ApiClient client(io, *access);
  const auto object = run_task(io, client.get(pod_path(namespace_name, name)));
  if (!object) return failure(object);
  if (object->is_null())
    return fail("there is no pod {} in namespace {}", quote(name), quote(namespace_name));
  auto pod = decode(*object, decode_pod);
  if (!pod || !pod->node_name.empty()) return pod;
  Feeds feeds(client, scheduler.books().config,
              [&](Fact fact) { scheduler.apply(std::move(fact), steady_date()); });
  for (Watch* watch : feeds.essential_watches()) {
    if (const auto listed = run_task(io, watch->list()); !listed) return failure(listed);
  }
  return take_pod(*object, scheduler);
}

}  // namespace

Result<int> run_explain(const ExplainOptions& options) {
  const auto config = load_config(options.config);
  if (!config) return failure(config);
  Strings parts = split(options.pod, '/');
  if (parts.size() == 2 && (parts[0] == "pod" || parts[0] == "pods")) parts.erase(parts.begin());
  if (parts.empty() || parts.size() > 2 || !is_object_name(parts.back()))
    return fail("{} is not NAME or NAMESPACE/NAME", quote(options.pod));
  const std::string namespace_name = parts.size() == 2 ? parts[0] : options.namespace_name;

  Scheduler scheduler(*config);
  const auto pod = options.files.empty() ? load_cluster(options, namespace_name, parts.back(), scheduler)
                                         : load_dumps(options.files, namespace_name, parts.back(), scheduler);
  if (!pod) return failure(pod);
  const Json report = report_on(*pod, scheduler);
  fmt::print("{}", options.output == "json" ? to_pretty_json(report) : format_explanation(report));
  return report["verdict"].str() == "waits" ? 1 : 0;
}

}  // namespace rayberth
