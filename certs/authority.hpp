#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "system/pem.hpp"
#include "system/timestamp.hpp"

namespace crdgate {

/// A new P-256 authority that may sign serving certificates only. Throws PemError.
KeyPair make_authority(std::chrono::seconds lifetime, Timestamp now);

/// A serving certificate with a new key, for DNS names and addresses. Throws PemError.
KeyPair sign_certificate(const KeyPair& authority, const std::vector<std::string>& hosts,
                         std::chrono::seconds lifetime, Timestamp now);

bool is_authority(const Certificate& certificate);
bool same_certificate(const Certificate& one, const Certificate& other);
Timestamp expiry_of(const Certificate& certificate);

/// Whether a certificate that crdgate issued is past two thirds of its own lifetime or of `lifetime`.
bool is_due_for_renewal(const Certificate& certificate, std::chrono::seconds lifetime, Timestamp now);

/// Why a client that trusts `authorities` and calls `host` would refuse the chain, if it would.
std::optional<std::string> why_untrusted(const Certificates& chain, const Certificates& authorities,
                                         const std::string& host, Timestamp now);

}  // namespace crdgate
