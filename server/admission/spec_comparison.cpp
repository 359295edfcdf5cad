#include "server/admission/spec_comparison.hpp"

#include <openssl/evp.h>
#include <openssl/sha.h>

#include "system/pem.hpp"

namespace crdgate {

SpecComparison::Digest::Digest(std::string_view object_key)
    : hash(EVP_MD_CTX_new(), EVP_MD_CTX_free),
      scanner({"request", object_key, "spec"}, [context = hash.get()](std::string_view text) {
        EVP_DigestUpdate(context, text.data(), text.size());
      }) {
  check_openssl(hash && EVP_DigestInit(hash.get(), EVP_sha256()) == 1, "cannot compute SHA-256");
}

std::string SpecComparison::Digest::finish() const {
  std::string bytes(SHA256_DIGEST_LENGTH, '\0');
  check_openssl(EVP_DigestFinal(hash.get(), reinterpret_cast<unsigned char*>(bytes.data()), nullptr) == 1,
                "cannot compute SHA-256");
  return bytes;
}

void SpecComparison::add(std::string_view piece) {
  proposed_.scanner.add(piece);
  stored_.scanner.add(piece);
}

bool SpecComparison::finish() {
  return proposed_.scanner.found() && stored_.scanner.found() && proposed_.finish() == stored_.finish();
}

}  // namespace crdgate
