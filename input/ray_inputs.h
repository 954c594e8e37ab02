#pragma once

#include "advisor/neighbours.h"
#include "advisor/wrapped_specs.h"
#include "input/manifests.h"

namespace rayberth {

// Manifests::load, but the error for a Helm chart, its values or its templates says how to render them.
Result<Manifests> load_rendered(const Strings& paths);

// The Ray clusters in the files given to `check` and `fit`, and the objects beside them.
class RayInputs {
 public:
  struct Cluster : WrappedSpec {
    std::string file;

    // Runs a function of the manifest, with the file and line in its error.
    template <class Reader>
    auto with_manifest(const Reader& reader) const {
      auto result = decode(*owner, [&](const Json&) { return reader(read()); });
      if (!result) result = failure_in(file, result.error());
      return result;
    }
  };

  // An error if the files hold none.
  Result<> load(const Strings& paths);

  const std::vector<Cluster>& clusters() const { return clusters_; }
  const Neighbours& neighbours() const { return neighbours_; }

 private:
  Manifests manifests_;
  SpecFinder finder_;
  Neighbours neighbours_;
  std::vector<Cluster> clusters_;
};

}  // namespace rayberth
