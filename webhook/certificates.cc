#include "webhook/certificates.h"

#include <boost/asio/ip/address.hpp>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

namespace rayberth {
namespace {

using Moment = std::chrono::system_clock::time_point;

constexpr std::chrono::days kServingLife(90);
constexpr std::chrono::days kAuthorityLife(5 * 365);
// Certificates are valid from this long before they are made, since clocks differ.
constexpr std::chrono::hours kBackdating(1);

struct Identity {
  Certificate certificate;
  PrivateKey key;
};

std::string pem_of(const std::function<int(BIO*)>& write) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> memory(BIO_new(BIO_s_mem()), BIO_free);
  write(memory.get());
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

std::string pem_of(const Certificate& certificate) {
  return pem_of([&](BIO* out) { return PEM_write_bio_X509(out, certificate.get()); });
}

std::string pem_of(const PrivateKey& key) {
  return pem_of([&](BIO* out) {
    return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  });
}

bool is_ip(const std::string& host) {
  boost::system::error_code error;
  boost::asio::ip::make_address(host, error);
  return !error;
}

// A pair that belongs together and has more than a third of its life left.
std::optional<Identity> usable(const KeyPair& pair, std::chrono::days life, Moment now) {
  const auto chain = parse_certificates(pair.certificate);
  const auto key = parse_private_key(pair.key);
  if (!chain || !key || X509_check_private_key(chain->front().get(), key->get()) != 1 ||
      expiry_of(chain->front()) - now < life / 3) {
    return std::nullopt;
  }
  return Identity{chain->front(), *key};
}

bool serves(const Identity& serving, const Identity& authority, const Strings& hosts) {
  X509* certificate = serving.certificate.get();
  return X509_verify(certificate, authority.key.get()) == 1 &&
         std::ranges::all_of(hosts, [&](const std::string& host) {
           return (is_ip(host) ? X509_check_ip_asc(certificate, host.c_str(), 0)
                               : X509_check_host(certificate, host.data(), host.size(), 0, nullptr)) == 1;
         });
}

// With no `issuer`, an authority.
Result<Identity> issue(const Identity* issuer, const Strings& hosts, Moment now) {
  Identity made{Certificate(X509_new(), X509_free), PrivateKey(EVP_EC_gen("P-256"), EVP_PKEY_free)};
  const Identity& signer = issuer == nullptr ? made : *issuer;
  X509* certificate = made.certificate.get();
  uint64_t serial = 0;
  bool fine = made.key && RAND_bytes(reinterpret_cast<unsigned char*>(&serial), sizeof serial) == 1;
  const std::string name =
      fmt::format("rayberth {} {:x}", issuer == nullptr ? "authority" : "webhook", serial);
  const auto set_time = [](ASN1_TIME* field, Moment time) {
    return ASN1_TIME_set(field, std::chrono::system_clock::to_time_t(time)) != nullptr;
  };
  fine =
      fine && X509_set_version(certificate, X509_VERSION_3) == 1 &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), serial) == 1 &&
      set_time(X509_getm_notBefore(certificate), now - kBackdating) &&
      set_time(X509_getm_notAfter(certificate), now + (issuer == nullptr ? kAuthorityLife : kServingLife)) &&
      X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                 reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1, 0) == 1 &&
      X509_set_issuer_name(certificate, X509_get_subject_name(signer.certificate.get())) == 1 &&
      X509_set_pubkey(certificate, made.key.get()) == 1;

  Strings names;
  for (const std::string& host : hosts) names.push_back((is_ip(host) ? "IP:" : "DNS:") + host);
  using Extensions = std::vector<std::pair<int, std::string>>;
  const Extensions extensions = issuer == nullptr
                                    ? Extensions{{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
                                                 {NID_key_usage, "critical,keyCertSign"}}
                                    : Extensions{{NID_key_usage, "critical,digitalSignature"},
                                                 {NID_ext_key_usage, "serverAuth"},
                                                 {NID_subject_alt_name, join(names, ",")}};
  for (const auto& [id, value] : extensions) {
    X509_EXTENSION* extension = X509V3_EXT_conf_nid(nullptr, nullptr, id, value.c_str());
    fine = fine && extension != nullptr && X509_add_ext(certificate, extension, -1) == 1;
    X509_EXTENSION_free(extension);
  }
  if (!fine || X509_sign(certificate, signer.key.get(), EVP_sha256()) <= 0)
    return fail("cannot make a certificate: {}", take_tls_error());
  return made;
}

}  // namespace

Result<Certificates> renew_certificates(const Certificates& present, const std::string& trusted,
                                        const Strings& hosts, Moment now) {
  Certificates result = present;
  auto authority = usable({present.authorities, present.authority_key}, kAuthorityLife, now);
  if (!authority || X509_check_ca(authority->certificate.get()) == 0) {
    const auto made = issue(nullptr, {}, now);
    if (!made) return failure(made);
    authority = *made;
    result.authority_key = pem_of(made->key);
    result.authorities = pem_of(made->certificate);
    auto earlier = parse_certificates(trusted).value_or(std::vector<Certificate>());
    earlier.resize(std::min<size_t>(earlier.size(), 3));
    for (const Certificate& certificate : earlier) result.authorities += pem_of(certificate);
  } else if (now > expiry_of(authority->certificate) - kAuthorityLife + kAuthorityOverlap) {
    result.authorities = pem_of(authority->certificate);
  }
  if (const auto serving = usable(present.serving, kServingLife, now);
      !serving || !serves(*serving, *authority, hosts)) {
    const auto made = issue(&*authority, hosts, now);
    if (!made) return failure(made);
    result.serving = {pem_of(made->certificate), pem_of(made->key)};
  }
  ERR_clear_error();  // A check that failed above must not show up as a later connection's error.
  return result;
}

}  // namespace rayberth
