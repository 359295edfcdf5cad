#include "system/sha256.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include "system/pem.hpp"

namespace crdgate {
namespace {

constexpr const char* hash_failure = "cannot compute SHA-256";

}  // namespace

Sha256::Sha256() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  check_openssl(context_ && EVP_DigestInit(context_.get(), EVP_sha256()) == 1, hash_failure);
}

void Sha256::add(std::string_view bytes) {
  check_openssl(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, hash_failure);
}

std::string Sha256::finish() {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  auto* bytes = reinterpret_cast<unsigned char*>(digest.data());
  check_openssl(EVP_DigestFinal(context_.get(), bytes, nullptr) == 1, hash_failure);
  return digest;
}

}  // namespace crdgate
