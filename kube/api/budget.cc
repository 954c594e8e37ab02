#include "kube/api/budget.h"

namespace rayberth {

Budget decode_budget(const Json& object) {
  Budget budget;
  budget.namespace_name = object["metadata"]["namespace"].str();
  budget.selector = decode_label_selector(object["spec"]["selector"]);
  const Json& status = object["status"];
  const bool is_current =
      status["observedGeneration"].integer() >= object["metadata"]["generation"].integer();
  budget.allowed = is_current ? status["disruptionsAllowed"].integer() : 0;
  const int64_t desired = status["desiredHealthy"].integer();
  budget.keeps_unready = object["spec"]["unhealthyPodEvictionPolicy"].str() != "AlwaysAllow" &&
                         (desired <= 0 || status["currentHealthy"].integer() < desired);
  return budget;
}

}  // namespace rayberth
