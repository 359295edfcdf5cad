#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "validation/model/finding.hpp"
#include "validation/model/release.hpp"
#include "validation/rules/scope_requirement.hpp"
#include "validation/verdict/exemption_index.hpp"

namespace crdgate {

/// It applies where all of its lists that are not empty match; of `users` and `groups`, one is enough.
struct Exemption {
  /// With no time given, one that has an end counts as expired.
  bool has_expired(std::optional<std::chrono::sys_seconds> now) const;

  /// Names and users may hold `*`.
  std::vector<std::string> crds;
  std::vector<std::string> rules;
  /// Fields as findings give them. Each covers what lies below it too.
  std::vector<std::string> fields;
  std::vector<std::string> users;
  std::vector<std::string> groups;
  std::string reason;
  std::vector<std::string> versions;
  /// Patterns as for `matches_any_file`. Only the command line knows of files.
  std::vector<std::string> files;
  /// Fingerprints.
  std::vector<std::string> changes;
  /// Its last day in UTC, such as "2027-03-01". Empty if it has no end.
  std::string expires;
  /// In the policy's file.
  Position position;
};

struct Policy {
  /// What to do about a risky change when the stored objects cannot be read.
  enum class Unverified { deny, warn };

  std::map<std::string, Severity, std::less<>> rules;
  std::vector<ScopeRequirement> scopes;
  std::optional<Release> kube_version;
  Unverified unverified = Unverified::deny;
  std::vector<Exemption> exemptions;
  ExemptionIndex exemption_index;
  bool waivers = true;
  /// Files and folders that the command line does not read.
  std::vector<std::string> excludes;
};

/// Reads a policy file's content. Throws ParseError, for an unknown key or rule id too.
Policy read_policy(std::string_view text);

/// One line of YAML that a policy's `exemptions` list takes as an item.
std::string to_yaml(const Exemption& exemption);

}  // namespace crdgate
