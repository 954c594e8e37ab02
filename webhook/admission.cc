#include "webhook/admission.h"

#include "document/read.h"
#include "kube/api/meta.h"
#include "runtime/base64.h"
#include "text/escape.h"

namespace rayberth {
namespace {

constexpr const char* kVersion = "admission.k8s.io/v1";

// An object of the 1.5 MiB that Kubernetes stores has about 75,000 values, and an update brings two.
constexpr size_t kMostValues = 200'000;
// A decoded item can take five times the memory of an empty one.
constexpr size_t kLongestList = 50'000;

// The hook for pods also reads nothing of these, unless it looks for GPUs.
constexpr auto kUnreadOfPods = [] {
  constexpr auto kMore =
      std::to_array<std::string_view>({"initContainers", "resources", "securityContext", "userInfo",
                                       "options", "resource", "requestResource", "requestKind"});
  std::array<std::string_view, kUnreadFields.size() + kMore.size()> all;
  std::ranges::copy(kMore, std::ranges::copy(kUnreadFields, all.begin()).out);
  return all;
}();

void check_lists(const Json& value) {
  if (value.is_object()) {
    for (const auto& member : value.members()) check_lists(member.value);
  } else if (value.is_array()) {
    if (value.items().size() > kLongestList)
      value.reject(fmt::format("the list has more than {} values", kLongestList));
    for (const Json& item : value.items()) check_lists(item);
  }
}

AdmissionRequest decode_review(const Json& review) {
  if (review.require("kind").str() != "AdmissionReview") review["kind"].reject("expected AdmissionReview");
  if (review.require("apiVersion").str() != kVersion)
    review["apiVersion"].reject(fmt::format("expected {}", kVersion));
  const Json& request = review.require("request");
  AdmissionRequest decoded{.uid = request.require("uid").str(),
                           .operation = request.require("operation").str(),
                           .kind = request["kind"]["kind"].str(),
                           .namespace_name = request["namespace"].str()};
  if (decoded.operation == "CREATE" || decoded.operation == "UPDATE") {
    const Json& object = request.require("object");
    if (!object.is_object()) object.reject("expected a map");
    if (decoded.kind.empty()) decoded.kind = object["kind"].str();
  }
  return decoded;
}

}  // namespace

Result<AdmissionRequest> parse_admission(std::string_view body, std::string_view kind, bool reads_requests) {
  // No patch of ours reaches into the fields that are skipped.
  JsonOptions options{.max_values = kMostValues, .skipped = kUnreadFields};
  if (kind == "Pod" && !reads_requests) options.skipped = kUnreadOfPods;
  auto review = parse_json(body, options);
  if (!review) return failure(review);
  if (const auto checked = body.size() > kLongestList ? decode(*review, check_lists) : Result<>(); !checked)
    return failure(checked);
  auto request = decode(*review, decode_review);
  if (request) {
    request->object = std::move(review->edit("request").edit("object"));
    request->old_object = std::move(review->edit("request").edit("oldObject"));
  }
  return request;
}

size_t weight_of(const Json& value) {
  size_t bytes = sizeof(Json) + (value.is_string() ? value.str().size() : 0);
  if (value.is_object()) {
    for (const auto& [key, member] : value.members())
      bytes += sizeof(std::string) + key.size() + weight_of(member);
  } else if (value.is_array()) {
    for (const Json& item : value.items()) bytes += weight_of(item);
  }
  return bytes;
}

std::string encode_admission(const std::string& uid, const Verdict& verdict) {
  std::string out;
  out.reserve(256 + (verdict.patch.size() * 4 / 3));
  out.append(R"({"apiVersion":")")
      .append(kVersion)
      .append(R"(","kind":"AdmissionReview","response":{"uid":)");
  append_quoted(uid, out);
  if (!verdict.denial.empty()) {
    append_quoted(verdict.denial,
                  out.append(R"(,"allowed":false,"status":{"code":400,"reason":"BadRequest","message":)"));
    out += '}';
  } else if (verdict.patch.empty()) {
    out += R"(,"allowed":true)";
  } else {
    out.append(R"(,"allowed":true,"patchType":"JSONPatch","patch":")").append(to_base64(verdict.patch)) +=
        '"';
  }
  if (!verdict.warnings.empty()) append_json(verdict.warnings, out.append(R"(,"warnings":)"));
  out += "}}";
  return out;
}

}  // namespace rayberth
