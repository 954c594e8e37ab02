#pragma once

#include "text/text.h"

namespace rayberth {

// Where `status` and `explain` find their objects.
struct SourceOptions {
  std::string namespace_name;
  Strings files;
  std::string at;
  std::string kubeconfig;
  std::string context;
  std::string config;
};

}  // namespace rayberth
