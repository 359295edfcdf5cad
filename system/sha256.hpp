#pragma once

#include <memory>
#include <string>
#include <string_view>

#include <openssl/types.h>

namespace crdgate {

/// Takes its input piece by piece.
class Sha256 {
 public:
  Sha256();

  void add(std::string_view bytes);
  /// The digest's 32 bytes. Call it once.
  std::string finish();

 private:
  std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context_;
};

}  // namespace crdgate
