#pragma once

#include <optional>
#include <string>
#include <vector>

#include "system/pem.hpp"
#include "system/timestamp.hpp"
#include "validation/document/value.hpp"

namespace crdgate {

/// What the replicas share. docs/certificates.md has the format, which releases must keep reading.
struct SecretContent {
  /// What is missing from a Secret's `data`, or damaged, is left empty.
  static SecretContent read(const Value& data);
  /// Keys that are not crdgate's stay.
  void write(Value& data) const;

  /// The authorities to publish, newest first.
  Certificates bundle() const;
  std::vector<std::string> accepted_tokens() const;

  std::optional<KeyPair> authority;
  /// Trusted until no replica can be presenting a certificate that they signed.
  Certificates previous_authorities;
  std::optional<Timestamp> previous_authorities_until;

  /// The one to publish.
  std::string token;
  std::optional<Timestamp> token_issued;
  std::string next_token;
  std::string previous_token;
};

/// The certificates of a bundle, or none if it is empty or damaged.
Certificates certificates_in(const std::string& pem);

}  // namespace crdgate
