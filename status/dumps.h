#pragma once

#include "input/manifests.h"
#include "status/inventory.h"
#include "status/source.h"

namespace rayberth {

struct Dump {
  std::unique_ptr<Inventory> inventory;
  Time time;  // That it was taken, as far as can be told.
};

// Reads the files of -f. `also` sees every object, perhaps more than once.
Result<Dump> read_dumps(const SourceOptions& options, const ObjectVisitor& also = {});

}  // namespace rayberth
