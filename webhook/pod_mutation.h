#pragma once

#include "document/editor.h"
#include "labels/stamp.h"
#include "webhook/owner_rules.h"

namespace rayberth {

// Edits a pod as on CREATE. `pod` is the editor's document, decoded; `node` is that of `spec.nodeName`, if
// there is one. An error refuses the pod. Running it again on its own result changes nothing.
Result<std::vector<Notice>> mutate_pod(Editor& editor, Pod pod, const Node* node, const OwnerRules& owner,
                                       const Config& settings);

// Writes a stamp into the annotations of a Binding, over the pod's `present` ones.
void stamp_binding(Editor& editor, const StringMap& present, const Stamp& stamp);

}  // namespace rayberth
