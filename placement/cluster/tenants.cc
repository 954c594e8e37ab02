#include "placement/cluster/tenants.h"

#include "placement/workload/index.h"

namespace rayberth {

bool Tenants::put_namespace(const std::string& name, const std::string& tenant) {
  const std::string before = of(name);
  labelled_.erase(name);
  if (!tenant.empty()) labelled_.emplace(name, tenant);
  if (of(name) == before) return false;
  if (const int64_t* gpus = find_in(by_namespace_, name)) {
    add_to(before, -*gpus);
    add_to(of(name), *gpus);
  }
  return true;
}

// Only an object from a file has no namespace.
const std::string& Tenants::of(const std::string& namespace_name) const {
  static const std::string by_default = "default";
  const std::string& name = namespace_name.empty() ? by_default : namespace_name;
  const std::string* tenant = labelled_.empty() ? nullptr : find_in(labelled_, name);
  return tenant == nullptr ? name : *tenant;
}

void Tenants::add(const std::string& namespace_name, int64_t gpus) {
  if (gpus == 0) return;
  add_to_count(by_namespace_, namespace_name, gpus);
  add_to(of(namespace_name), gpus);
}

void Tenants::add_to(const std::string& tenant, int64_t gpus) {
  add_to_count(by_tenant_, tenant, gpus);
  changed_.insert(tenant);
}

int64_t Tenants::gpus_of(const std::string& tenant) const {
  const int64_t* gpus = find_in(by_tenant_, tenant);
  return gpus == nullptr ? 0 : *gpus;
}

}  // namespace rayberth
