#pragma once

#include "runtime/tls.h"
#include "text/text.h"

namespace rayberth {

// The content of the certificate Secret, in PEM.
struct Certificates {
  KeyPair serving;            // tls.crt and tls.key
  std::string authorities;    // ca.crt: the one that signs, then those still trusted during an overlap.
  std::string authority_key;  // ca.key

  bool operator==(const Certificates&) const = default;
};

// How long a replaced authority stays trusted. Every replica has moved on well before.
inline constexpr std::chrono::minutes kAuthorityOverlap(10);

// `present` with whatever is missing, damaged, for other hosts or in the last third of its life replaced.
// A new authority keeps those in `trusted`, the registration's bundle, beside it for the overlap.
Result<Certificates> renew_certificates(const Certificates& present, const std::string& trusted,
                                        const Strings& hosts, std::chrono::system_clock::time_point now);

}  // namespace rayberth
