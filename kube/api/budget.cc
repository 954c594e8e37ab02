#include "kube/api/budget.h"

namespace rayberth {

Budget decode_budget(const Json& object) {
  Budget budget;
  budget.namespace_name = object["metadata"]["namespace"].str();
  budget.selector = decode_label_selector(object["spec"]["selector"]);
  budget.allowed = object["status"]["disruptionsAllowed"].integer();
  return budget;
}

}  // namespace rayberth
