#include "tests/support/random_cluster.h"

#include "tests/support/device_objects.h"

namespace rayberth {
namespace {

constexpr const char* kNetwork = "net.example.com";
constexpr const char* kDomainDriver = "compute-domain.nvidia.com";
constexpr const char* kRoot = "resource.kubernetes.io/pcieRoot";

Json selecting(const std::string& expression) {
  Json selectors;
  selectors.edit_items().emplace_back().edit("cel").edit("expression") = expression;
  return selectors;
}

// `A` and `C` stand for the GPU driver's attributes and capacities.
std::string of_gpu(const std::string& text) {
  std::string expression;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_short = (text[i] == 'A' || text[i] == 'C') &&
                          (i + 1 == text.size() || !is_alphanumeric(text[i + 1])) &&
                          (i == 0 || !is_alphanumeric(text[i - 1]));
    expression += is_short
                      ? fmt::format("device.{}['{}']", text[i] == 'A' ? "attributes" : "capacity", kGpuDriver)
                      : text.substr(i, 1);
  }
  return expression;
}

// For a request's Nth device, kube-scheduler 1.34 also checks the capacity of the slice's Nth. These always
// pass.
Json with_spacers(Json slice, int count) {
  Json::Array& devices = slice.edit("spec").edit("devices").edit_items();
  for (int i = 0; i < count; ++i) {
    devices.insert(devices.begin(),
                   yaml(fmt::format("{{name: spacer-{}, attributes: {{type: {{string: vfio}}}}, capacity: "
                                    "{{memory: {{value: 1T}}, bandwidth: {{value: 1T}}}}}}",
                                    i)));
  }
  return slice;
}

}  // namespace

std::vector<Json> RandomCluster::classes() {
  Json channel = device_class(kDomainDriver, "channel");
  Json& expression = channel.edit("spec").edit("selectors").edit_items()[0].edit("cel").edit("expression");
  expression = fmt::format("{} && device.attributes['{}'].id == 0", expression.str(), kDomainDriver);
  return {device_class(kGpuDriver, "gpu", "spec: {extendedResourceName: nvidia.com/gpu}"),
          device_class(kGpuDriver, "mig", "metadata: {name: mig.nvidia.com}"), device_class(kNetwork, "nic"),
          channel};
}

Json RandomCluster::device(const std::string& name, const std::string& type, const std::string& memory,
                           int card) {
  Json result = yaml(fmt::format(
      "{{name: {}, attributes: {{type: {{string: {}}}, index: {{int: {}}}, productName: {{string: NVIDIA "
      "{}}}, "
      "driverVersion: {{version: {}}}, {}: {{string: pci{}}}}}, capacity: {{memory: {{value: {}}}}}}}",
      name, type, card, one_of({"H100", "H100", "L4"}), one_of({"570.86.15", "580.9.0"}), kRoot, card / 2,
      memory));
  if (chance(2)) result.edit("attributes").edit("nvlink").edit("bool") = chance(2);
  if (chance(10))
    result.edit("taints") = yaml(fmt::format("[{{key: xid, value: '{}', effect: {}}}]", one_of({"13", "79"}),
                                             one_of({"NoSchedule", "NoExecute"})));
  return result;
}

Json RandomCluster::gpus(const std::string& node) {
  Json slice = device_slice(node, 0);
  Json::Array devices;
  for (int card = 0, cards = 1 + up_to(3); card < cards; ++card) {
    const std::string name = fmt::format("gpu-{}", card);
    const std::string style = one_of({"whole", "whole", "whole", "fixed", "on demand", "shared"});
    const auto draw = [&](const char* counters) {
      devices.back().edit("consumesCounters") =
          yaml(fmt::format("[{{counterSet: {}, counters: {{{}}}}}]", name, counters));
    };
    if (style != "fixed") devices.push_back(device(name, "gpu", one_of({"80Gi", "80Gi", "24Gi"}), card));
    if (style == "shared") {
      devices.back().edit("allowMultipleAllocations") = true;
      devices.back().edit("capacity").edit("memory").edit("requestPolicy") =
          yaml(one_of({"{default: 8Gi, validRange: {min: 4Gi, step: 4Gi}}",
                       "{default: 12Gi, validValues: [6Gi, 12Gi, 24Gi]}",
                       "{default: 8Gi, validRange: {min: 8Gi, max: 16Gi}}", "{default: 12Gi}"}));
    }
    if (style == "on demand") {
      constexpr const char* kBoth = "left: {value: '1'}, right: {value: '1'}, cores: {value: '7'}";
      slice.edit("spec")
          .edit("sharedCounters")
          .edit_items()
          .push_back(yaml(fmt::format("{{name: {}, counters: {{{}}}}}", name, kBoth)));
      draw(kBoth);
    }
    for (const char* counters :
         {"left: {value: '1'}, cores: {value: '4'}", "right: {value: '1'}, cores: {value: '4'}",
          "right: {value: '1'}, cores: {value: '3'}"}) {
      if (style != "fixed" && style != "on demand") break;
      devices.push_back(
          device(fmt::format("{}-part-{}", name, devices.size()), "mig", one_of({"10Gi", "40Gi"}), card));
      if (style == "on demand") draw(counters);
    }
  }
  slice.edit("spec").edit("devices") = devices;
  return slice;
}

Json RandomCluster::network_cards(const std::string& node) {
  Json slice = device_slice(node, up_to(3), "NIC", "1Gi", kNetwork, "nic");
  for (Json& card : slice.edit("spec").edit("devices").edit_items()) {
    card.edit("capacity") = yaml("bandwidth: {value: 100G}");
    if (!chance(5)) card.edit("attributes").edit(kRoot).edit("string") = one_of({"pci0", "pci1"});
    if (chance(2)) card.edit("allowMultipleAllocations") = true;
  }
  return slice;
}

std::vector<Json> RandomCluster::nodes() {
  std::vector<Json> objects;
  for (int i = 0; i < 6; ++i) {
    const std::string name = fmt::format("{}n{}", prefix_, i);
    const std::string labels = fmt::format("kubernetes.io/hostname={},tier={}{}", name, up_to(3),
                                           one_of({",zone=a", ",zone=b", ",zone=b", ""}));
    const bool has_plugin = chance(6);
    Json& node = objects.emplace_back(has_plugin ? gpu_node(name, 2, labels) : device_node(name, labels));
    if (chance(4))
      node.edit("spec").edit("taints") =
          yaml(fmt::format("[{{key: {}, value: '{}', effect: {}}}]", one_of({"pool", "sla"}), up_to(2),
                           one_of({"NoSchedule", "NoExecute", "PreferNoSchedule"})));
    if (!has_plugin) objects.push_back(with_spacers(gpus(name), 12));
    if (!has_plugin && chance(6))
      objects.push_back(merged(
          device_slice(name, 8),
          yaml(fmt::format("{{metadata: {{name: {}-old}}, spec: {{pool: {{generation: 0}}}}}}", name))));
    if (!chance(4)) objects.push_back(with_spacers(network_cards(name), 3));
    if (!chance(4)) {
      Json& slice = objects.emplace_back(device_slice(name, 2, "", "0", kDomainDriver, "channel"));
      for (int id = 0; Json & channel : slice.edit("spec").edit("devices").edit_items())
        channel.edit("attributes").edit("id").edit("int") = id++;
    }
    if (chance(6))
      objects.push_back(
          yaml(fmt::format("{{apiVersion: resource.k8s.io/v1alpha3, kind: DeviceTaintRule, metadata: {{name: "
                           "{0}}}, spec: {{deviceSelector: "
                           "{{pool: {0}{1}}}, taint: {{key: xid, value: '79', effect: NoSchedule}}}}}}",
                           name, one_of({"", ", driver: gpu.nvidia.com", ", device: gpu-0"}))));
  }
  return objects;
}

Json RandomCluster::option() {
  const std::string name = one_of(
      {kGpuDriver, kGpuDriver, kGpuDriver, "mig.nvidia.com", "mig.nvidia.com", kNetwork, kDomainDriver});
  Json result = Json::Object{{"deviceClassName", name}};
  if (chance(12) && name != kNetwork) {
    result.edit("allocationMode") = "All";
    // kube-scheduler 1.34 would give all of them though a shared one is full.
    if (name == kGpuDriver)
      return merged(result, Json::Object{{"selectors", selecting("!device.allowMultipleAllocations")}});
  } else if (chance(3) && name != kDomainDriver) {
    result.edit("count") = 1 + up_to(2);
  }
  if (chance(5))
    result.edit("tolerations") = yaml(one_of({"[{operator: Exists}]", "[{key: xid, value: '79'}]",
                                              "[{key: xid, operator: Exists, effect: NoExecute}]"}));
  if (name == kNetwork && chance(2))
    result.edit("capacity").edit("requests").edit("bandwidth") = one_of({"30G", "60G", "200G"});
  if (name == kNetwork || name == kDomainDriver) return result;
  if (chance(4))
    result.edit("capacity").edit("requests").edit("memory") = one_of({"1Gi", "7Gi", "13Gi", "30Gi"});
  if (chance(2)) {
    result.edit("selectors") = selecting(of_gpu(
        one_of({"A.productName == 'NVIDIA L4'", "A.productName.lowerAscii().matches('^.*h1[0-9]+$')",
                "!A.productName.endsWith('L4') || A.index > 1", "C.memory.compareTo(quantity('40Gi')) >= 0",
                "C['memory'].isLessThan(quantity('30G'))", "A.index in [0, 2]",
                "A.index % 2 == 1 ? true : A.index == 0", "has(A.nvlink) && A.nvlink", "'nvlink' in A",
                "A.?nvlink.orValue(true)", "A.nvlink && A.index < 0", "A.index == 'none' || A.index - 1 < 1",
                "A.driverVersion.isGreaterThan(semver('570.100.0'))", "A.driverVersion.major() == 570",
                "!device.allowMultipleAllocations",
                "cel.bind(a, A, ['L4', 'T4'].exists(m, a.productName.contains(m)))",
                "device.attributes['resource.kubernetes.io'].pcieRoot != 'pci0'",
                "A.productName.split(' ')[1] == 'L4'"})));
  }
  return result;
}

Json RandomCluster::claim(const std::string& name) {
  Json::Array requests;
  for (int i = 0; i == 0 || (i < 3 && chance(3)); ++i) {
    Json& request = requests.emplace_back(Json::Object{{"name", fmt::format("r{}", i)}});
    if (chance(6)) {
      // Among alternatives, kube-scheduler 1.34 takes one device for all.
      request.edit("firstAvailable") = Json::Array{merged(option(), yaml("{name: a, allocationMode: null}")),
                                                   merged(option(), yaml("{name: b, allocationMode: null}"))};
    } else {
      request.edit("exactly") = option();
    }
  }
  Json result = device_claim(name, 1);
  Json& devices = result.edit("spec").edit("devices");
  devices.edit("requests") = requests;
  if (chance(5)) {
    Json& constraint = devices.edit("constraints").edit_items().emplace_back();
    // kube-scheduler 1.34 keeps one value of a distinct attribute for each request.
    const bool are_single = std::ranges::all_of(requests, [](const Json& one) {
      return !one["exactly"].is_null() && one["exactly"]["count"].is_null() &&
             one["exactly"]["allocationMode"].is_null();
    });
    constraint.edit(are_single && chance(2) ? "distinctAttribute" : "matchAttribute") =
        one_of({kRoot, kRoot, "gpu.nvidia.com/index"});
    if (chance(2)) constraint.edit("requests") = yaml("[r0]");
  }
  return result;
}

Json RandomCluster::affinity() {
  constexpr const char* kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
  Json result = Json::Object();
  for (int terms = 0; terms < 2 && chance(4); ++terms) {
    result.edit("nodeAffinity")
        .edit(kRequired)
        .edit("nodeSelectorTerms")
        .edit_items()
        .emplace_back()
        .edit("matchExpressions") =
        yaml(one_of({"[{key: zone, operator: In, values: [a]}]",
                     "[{key: zone, operator: NotIn, values: [b]}]", "[{key: zone, operator: DoesNotExist}]",
                     "[{key: tier, operator: Gt, values: ['1']}, {key: zone, operator: Exists}]",
                     "[{key: tier, operator: Lt, values: ['3']}]"}));
  }
  for (const char* kind : {"podAffinity", "podAntiAffinity"}) {
    if (chance(8))
      result.edit(kind).edit(kRequired) =
          yaml(fmt::format("[{{topologyKey: {}, labelSelector: {{matchLabels: {{app: {}}}}}}}]",
                           one_of({"zone", "kubernetes.io/hostname"}), one_of({"a", "b", "c", "d"})));
  }
  return result;
}

std::vector<Json> RandomCluster::pod(const std::string& name) {
  Json result =
      yaml(fmt::format("{{apiVersion: v1, kind: Pod, metadata: {{name: {}{}, labels: {{app: {}}}}}, spec: "
                       "{{containers: [{{name: main, image: none, resources: {{limits: {{cpu: 1}}}}}}]}}}}",
                       prefix_, name, one_of({"a", "b", "c", "d"})));
  std::vector<Json> objects;
  for (int i = 0; i < 2 && chance(4) == (i > 0); ++i) {
    objects.push_back(claim(fmt::format("{}{}-{}", prefix_, name, i)));
    result = claiming(result, "resourceClaimName: " + objects.back()["metadata"]["name"].str());
  }
  Json& spec = result.edit("spec");
  // With claims beside it, kube-scheduler 1.34 loses track of devices.
  if (objects.empty() && chance(2))
    spec.edit("containers").edit_items()[0].edit("resources").edit("limits").edit("nvidia.com/gpu") =
        up_to(2);
  spec.edit("affinity") = affinity();
  if (chance(2))
    spec.edit("tolerations") = yaml(one_of({"[{operator: Exists}]", "[{key: pool, value: '1'}]",
                                            "[{key: sla, operator: Exists, effect: NoSchedule}]",
                                            "[{operator: Exists, effect: NoExecute}]"}));
  objects.push_back(result);
  return objects;
}

Json RandomCluster::budget(const std::string& name) {
  return yaml(fmt::format(
      "{{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {{name: {}{}}}, spec: {{minAvailable: "
      "1{}{}}}}}",
      prefix_, name,
      one_of({", selector: {}", ", selector: {matchLabels: {app: a}}",
              ", selector: {matchExpressions: [{key: app, operator: NotIn, values: [a, b]}]}", ""}),
      one_of({"", ", unhealthyPodEvictionPolicy: AlwaysAllow",
              ", unhealthyPodEvictionPolicy: IfHealthyBudget"})));
}

Json RandomCluster::budget_status() {
  return yaml(
      fmt::format("status: {{observedGeneration: {}, disruptionsAllowed: {}, currentHealthy: {}, "
                  "desiredHealthy: {}, expectedPods: 3}}",
                  chance(5) ? 0 : 1, chance(3) ? 1 : 0, up_to(3) - 1, up_to(3) - 1));
}

Json RandomCluster::pod_status() {
  return yaml(fmt::format("status: {{phase: {}, conditions: [{{type: Ready, status: '{}'}}]}}",
                          chance(6) ? "Pending" : "Running", one_of({"True", "False", "Unknown"})));
}

}  // namespace rayberth
