#pragma once

#include "input/manifests.h"
#include "kube/api/node.h"
#include "placement/workload/settings.h"

// The webhook's changes, made to objects from files. Each prints its warnings, and says whether the object
// was of any concern to the webhook.
namespace rayberth {

// With a `node`, as the pod would be once bound to it.
Result<bool> mutate_pod_object(const Manifests::Object& object, const Manifests& manifests, const Node* node,
                               const Config& config);
// Any other object stays as it is, so this only says what becomes of the pods of its templates.
Result<bool> review_templates(const Manifests::Object& object, const Config& config);
Result<bool> mutate_ray_object(const Manifests::Object& object, const Config& config);

}  // namespace rayberth
