#include "system/pem.hpp"

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

namespace crdgate {
namespace {

using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;

Bio bio_with(std::string_view text) {
  Bio bio(BIO_new(BIO_s_mem()), BIO_free);
  BIO_set_mem_eof_return(bio.get(), 0);
  BIO_write(bio.get(), text.data(), static_cast<int>(text.size()));
  return bio;
}

std::string text_of(const Bio& bio) {
  char* data = nullptr;
  const auto size = static_cast<std::size_t>(BIO_get_mem_data(bio.get(), &data));
  return size == 0 ? std::string() : std::string(data, size);
}

/// Without this, OpenSSL would ask for a passphrase on the terminal.
int no_passphrase(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) {
  return -1;
}

}  // namespace

void check_openssl(bool succeeded, std::string_view what) {
  const char* reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  if (!succeeded) {
    throw PemError(reason != nullptr ? fmt::format("{} ({})", what, reason) : std::string(what));
  }
}

Certificates read_certificates(std::string_view pem) {
  const Bio bio = bio_with(pem);
  Certificates certificates;
  while (X509* read = PEM_read_bio_X509(bio.get(), nullptr, no_passphrase, nullptr)) {
    certificates.emplace_back(read, X509_free);
    // OpenSSL decodes the extensions at their first use. Do that now, before threads share the certificate.
    X509_check_purpose(read, -1, 0);
  }
  check_openssl(ERR_GET_REASON(ERR_peek_last_error()) == PEM_R_NO_START_LINE,
                "a certificate is damaged or incomplete");
  if (certificates.empty()) throw PemError("there is no certificate in PEM form");
  return certificates;
}

Certificates read_usable_certificates(std::string_view pem) {
  constexpr std::string_view start = "-----BEGIN ";
  Certificates usable;
  for (auto at = pem.find(start); at != std::string_view::npos;) {
    const auto next = pem.find(start, at + 1);
    try {
      usable.push_back(read_certificates(pem.substr(at, next - at)).front());
    } catch (const PemError&) {
      if (usable.empty() && next == std::string_view::npos) throw;
    }
    at = next;
  }
  return usable.empty() ? read_certificates(pem) : usable;
}

KeyPair read_key_pair(std::string_view certificate_pem, std::string_view key_pem) {
  KeyPair pair{read_certificates(certificate_pem)};
  pair.key.reset(PEM_read_bio_PrivateKey(bio_with(key_pem).get(), nullptr, no_passphrase, nullptr),
                 EVP_PKEY_free);
  const bool matches = pair.key && X509_check_private_key(pair.chain.front().get(), pair.key.get()) == 1;
  ERR_clear_error();
  if (!pair.key) throw PemError("there is no whole, unencrypted private key in PEM form");
  if (!matches) throw PemError("the private key does not match the certificate");
  return pair;
}

std::string to_pem(const Certificates& certificates) {
  const Bio bio = bio_with("");
  for (const Certificate& certificate : certificates) {
    check_openssl(PEM_write_bio_X509(bio.get(), certificate.get()) == 1, "cannot write a certificate");
  }
  return text_of(bio);
}

std::string to_pem(const PrivateKey& key) {
  const Bio bio = bio_with("");
  check_openssl(PEM_write_bio_PrivateKey(bio.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1,
                "cannot write a key");
  return text_of(bio);
}

void use_key_pair(SSL* connection, const KeyPair& pair) {
  bool used = SSL_use_cert_and_key(connection, pair.chain.front().get(), pair.key.get(), nullptr, 1) == 1;
  for (std::size_t i = 1; used && i < pair.chain.size(); ++i) {
    used = SSL_add1_chain_cert(connection, pair.chain[i].get()) == 1;
  }
  check_openssl(used, "TLS cannot use the certificate");
}

}  // namespace crdgate
