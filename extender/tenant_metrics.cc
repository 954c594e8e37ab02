#include "extender/tenant_metrics.h"

#include "placement/reporting/tenant_report.h"
#include "runtime/task.h"

namespace rayberth {
namespace {

struct Row {
  FairShare::Totals totals;
  TenantReport now;
};

std::map<std::string, Row> rows_of(const Scheduler& scheduler) {
  const Snapshot& view = scheduler.view();
  const Time now = steady_date();
  std::map<std::string, Row> rows;
  for (const TenantReport& tenant :
       scheduler.leads() ? report_tenants(view, now) : std::vector<TenantReport>()) {
    TenantReport& sum = rows[view.fair_share.series_of(tenant.name)].now;
    sum.gpus += tenant.gpus;
    sum.waiting_gpus += tenant.waiting_gpus;
    sum.usage += tenant.usage;
    sum.share += tenant.share;
  }
  for (const auto& [name, totals] : view.fair_share.totals(now)) rows[name].totals = totals;
  return rows;
}

}  // namespace

void observe_tenants(Metrics& metrics, const Scheduler& scheduler) {
  const auto rows = std::make_shared<std::map<std::string, Row>>();
  metrics.before_scrape([rows, &scheduler] { *rows = rows_of(scheduler); });
  const auto observe = [&](const char* name, const char* help, auto read) {
    metrics.observe(name, help, [rows, read] {
      std::vector<Metrics::Sample> samples;
      for (const auto& [tenant, row] : *rows)
        samples.push_back({{{"tenant", tenant}}, static_cast<double>(read(row))});
      return samples;
    });
  };
  observe("rayberth_tenant_gpus", "GPUs of the tenant's bound pods.",
          [](const Row& row) { return row.now.gpus; });
  observe("rayberth_tenant_waiting_gpus", "GPUs that its waiting jobs ask for.",
          [](const Row& row) { return row.now.waiting_gpus; });
  observe("rayberth_tenant_usage_ratio", "Its part of the usage of the tenants that run or wait.",
          [](const Row& row) { return row.now.usage; });
  observe("rayberth_tenant_share_ratio", "Its part of their weights.",
          [](const Row& row) { return row.now.share; });
  observe("rayberth_tenant_gpu_hours_total", "GPU-hours that it has used.",
          [](const Row& row) { return row.totals.gpu_seconds / 3600; });
  observe("rayberth_tenant_started_pods_total", "Its pods that were bound through rayberth.",
          [](const Row& row) { return row.totals.started_pods; });
  observe("rayberth_tenant_wait_seconds_total", "How long those had waited, in all.",
          [](const Row& row) { return row.totals.seconds_waited; });
}

}  // namespace rayberth
