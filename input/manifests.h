#pragma once

#include "document/json.h"

namespace rayberth {

// The Kubernetes objects in the files given to `-f`.
class Manifests {
 public:
  struct Object {
    std::string file;
    std::string kind;
    Json* json;

    // Runs a decoder, with the file and line in its error.
    template <class Decoder>
    auto read(const Decoder& decoder) const {
      auto result = decode(*json, decoder);
      if (!result) result = failure_in(file, result.error());
      return result;
    }
  };

  static Result<Manifests> load(const Strings& paths);

  Result<> add_file(const std::string& path, std::string_view content);
  Result<> add_documents(const std::string& path, Result<std::vector<Json>> documents);

  Manifests() = default;
  Manifests(Manifests&&) = default;
  Manifests& operator=(Manifests&&) = default;

  // In order, with each List replaced by its items. Changes to them show in documents().
  const std::vector<Object>& objects() const { return objects_; }
  std::vector<const Json*> documents() const;

 private:
  Result<> add(const std::string& file, Json& json, const std::string& implied_kind);

  std::vector<std::vector<Json>> files_;
  std::vector<Object> objects_;
};

// It may throw BadValue.
using ObjectVisitor = std::function<void(const std::string& kind, const Json& object)>;

// Hands over each object in a dump's plain text, perhaps twice. JSON is read an object at a time and without
// the fields that no decoder reads, since a large cluster's tree takes gigabytes.
Result<> visit_objects(const std::string& path, std::string_view text, const ObjectVisitor& visit);

// Throws BadValue for a slip such as `pod`, which would pass for a kind that nothing reads.
void check_kind_in_dump(const std::string& kind, const Json& object);

// What messages call a file given on the command line.
std::string file_label(const std::string& path);

}  // namespace rayberth
