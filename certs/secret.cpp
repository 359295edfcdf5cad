#include "certs/secret.hpp"

#include "certs/authority.hpp"
#include "certs/token.hpp"
#include "validation/document/base64.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

std::optional<KeyPair> authority_in(const std::string& certificate, const std::string& key) {
  try {
    KeyPair pair = read_key_pair(certificate, key);
    pair.chain.resize(1);
    return is_authority(pair.chain.front()) ? std::optional(std::move(pair)) : std::nullopt;
  } catch (const PemError&) {
    return std::nullopt;
  }
}

}  // namespace

Certificates certificates_in(const std::string& pem) {
  try {
    return read_certificates(pem);
  } catch (const PemError&) {
    return {};
  }
}

SecretContent SecretContent::read(const Value& data) {
  const auto text = [&data](std::string_view key) {
    return std::string(trim(from_base64(data[key].text()).value_or("")));
  };
  const auto token_at = [&text](std::string_view key) { return is_token(text(key)) ? text(key) : ""; };
  return {.authority = authority_in(text("ca.crt"), text("ca.key")),
          .previous_authorities = certificates_in(text("previous-ca.crt")),
          .previous_authorities_until = parse_timestamp(text("previous-ca-until")),
          .token = token_at("token"),
          .token_issued = parse_timestamp(text("token-issued")),
          .next_token = token_at("next-token"),
          .previous_token = token_at("previous-token")};
}

void SecretContent::write(Value& data) const {
  const auto put = [&data](std::string_view key, const std::string& text) {
    if (text.empty()) {
      data.erase(key);
    } else {
      data.set(key, to_base64(text));
    }
  };
  const auto time = [](std::optional<Timestamp> given) { return given ? format_timestamp(*given) : ""; };
  if (authority) {
    put("ca.crt", to_pem(authority->chain));
    put("ca.key", to_pem(authority->key));
  }
  put("previous-ca.crt", to_pem(previous_authorities));
  put("previous-ca-until", time(previous_authorities_until));
  put("token", token);
  put("token-issued", time(token_issued));
  put("next-token", next_token);
  put("previous-token", previous_token);
}

Certificates SecretContent::bundle() const {
  Certificates all = previous_authorities;
  if (authority) all.insert(all.begin(), authority->chain.front());
  return all;
}

std::vector<std::string> SecretContent::accepted_tokens() const {
  std::vector<std::string> tokens{token, next_token, previous_token};
  std::erase(tokens, "");
  return tokens;
}

}  // namespace crdgate
