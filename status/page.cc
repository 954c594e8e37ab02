#include "status/page.h"

#include <array>

#include <boost/algorithm/string/replace.hpp>
#include <openssl/sha.h>

#include "runtime/base64.h"
#include "status/page_files.h"

namespace rayberth {
namespace {

// How a Content-Security-Policy allows one inline script or style sheet.
std::string hash_source(std::string_view text) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  return fmt::format("'sha256-{}'", to_base64(std::string(digest.begin(), digest.end())));
}

// With no `<`, nothing in it can end the element that holds it.
std::string inert_json(const Json& value) {
  return boost::replace_all_copy(to_json(value), "<", "\\u003c");
}

}  // namespace

std::string format_page(const Json& report, const PageOptions& options) {
  const std::string policy = fmt::format(
      "default-src 'none'; script-src {}; style-src {}; connect-src {}; img-src data:; base-uri 'none'; "
      "form-action 'none'",
      hash_source(kPageScript), hash_source(kPageStyle), options.revision.empty() ? "'none'" : "'self'");
  const Json settings = Json::Object{{"namespace", options.namespace_name}, {"revision", options.revision}};
  return fmt::format(fmt::runtime(kPageHtml), fmt::arg("policy", policy), fmt::arg("style", kPageStyle),
                     fmt::arg("script", kPageScript), fmt::arg("settings", inert_json(settings)),
                     fmt::arg("report", inert_json(report)));
}

}  // namespace rayberth
