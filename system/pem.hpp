#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <openssl/types.h>

namespace crdgate {

using Certificate = std::shared_ptr<X509>;
using Certificates = std::vector<Certificate>;
using PrivateKey = std::shared_ptr<EVP_PKEY>;

/// A certificate, followed by any intermediate certificates, and its key.
struct KeyPair {
  Certificates chain;
  PrivateKey key;
};

/// A certificate or a key cannot be used. The message is a clause that gives the cause.
class PemError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws PemError if there is none, or if any is damaged.
Certificates read_certificates(std::string_view pem);
/// As Go reads a bundle of CAs: damaged ones are passed over. Throws PemError if none is left.
Certificates read_usable_certificates(std::string_view pem);
/// Throws PemError, also if the key is not the certificate's.
KeyPair read_key_pair(std::string_view certificate_pem, std::string_view key_pem);

std::string to_pem(const Certificates& certificates);
std::string to_pem(const PrivateKey& key);

/// Makes a connection present the pair. Throws PemError if OpenSSL will not, as for a weak key.
void use_key_pair(SSL* connection, const KeyPair& pair);

/// Throws PemError with `what` and OpenSSL's reason, unless `succeeded`.
void check_openssl(bool succeeded, std::string_view what);

}  // namespace crdgate
