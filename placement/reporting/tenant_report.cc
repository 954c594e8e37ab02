#include "placement/reporting/tenant_report.h"

#include <cmath>

namespace rayberth {

std::vector<TenantReport> report_tenants(const Snapshot& view, Time now) {
  const Cluster& cluster = view.cluster;
  TenantGpus waiting = view.queue.waiting_gpus();
  TenantGpus assumed;
  for (const auto& [uid, pod] : cluster.assumed_pods())
    assumed[cluster.tenants().of(pod.namespace_name)] += cluster.gpus_in(pod.amounts);
  // The last digits depend on the order in which things were summed.
  const auto rounded = [](double part) { return std::round(part * 1e6) / 1e6; };
  std::vector<TenantReport> tenants;
  for (const auto& [name, standing] : view.fair_share.standings(waiting, now)) {
    tenants.emplace_back(name, cluster.settings().fair_share.of(name),
                         cluster.tenants().gpus_of(name) - assumed[name], waiting[name] + assumed[name],
                         rounded(standing.usage), rounded(standing.share));
  }
  std::ranges::sort(tenants, {}, &TenantReport::name);
  return tenants;
}

}  // namespace rayberth
