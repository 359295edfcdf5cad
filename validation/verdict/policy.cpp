#include "validation/verdict/policy.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/changes/fingerprint.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"
#include "validation/formats/time_formats.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/verdict/catalogue.hpp"

namespace crdgate {
namespace {

using Kind = Value::Kind;
using Words = std::initializer_list<std::string_view>;

[[noreturn]] void refuse(const Value& where, const std::string& cause) {
  throw ParseError(cause, where.position);
}

/// Null passes for anything, since a key with nothing under it is how YAML writes an empty list or map.
void expect(const Value& value, Kind kind, std::string_view subject) {
  if (!value.is_null() && value.kind() != kind) {
    refuse(value, fmt::format("{} must be {}, not {}", subject, describe(kind), describe(value.kind())));
  }
}

const Value& member(const Value& object, std::string_view key, Kind kind) {
  expect(object[key], kind, key);
  return object[key];
}

void expect_known(const Value& where, std::string_view word, std::span<const std::string_view> known,
                  std::string_view noun) {
  if (std::ranges::find(known, word) != known.end()) return;
  const auto meant = nearest(word, known);
  refuse(where, fmt::format("unknown {} {}; {}", noun, quote(word),
                            meant               ? fmt::format("did you mean {}?", quote(*meant))
                            : known.size() < 10 ? fmt::format("expected one of {}", fmt::join(known, ", "))
                                                : "crdgate rules lists them"));
}

void expect_keys(const Value& object, std::string_view subject, Words known) {
  expect(object, Kind::object, subject);
  for (const auto& [key, value] : object.members()) expect_known(value, key, known, "key");
}

std::string_view choice(const Value& value, std::string_view noun, Words choices) {
  expect(value, Kind::string, noun);
  expect_known(value, value.text(), choices, noun);
  return value.text();
}

std::vector<std::string> texts(const Value& object, std::string_view key) {
  std::vector<std::string> result;
  for (const Value& item : member(object, key, Kind::array).items()) {
    if (item.text().empty()) {
      refuse(item, fmt::format("each entry of {} must be a string that is not empty", key));
    }
    result.emplace_back(item.text());
  }
  return result;
}

Severity read_severity(const Value& value) {
  // An unquoted `off` is read as false.
  if (value == Value(false)) return Severity::off;
  return *severity_named(choice(value, "severity", {"error", "warning", "info", "off"}));
}

ScopeRequirement read_scope(const Value& entry) {
  expect_keys(entry, "an entry of scopes", {"groups", "require"});
  if (entry["groups"].items().empty() || entry["require"].is_null()) {
    refuse(entry, "an entry of scopes needs a list of groups, and require");
  }
  return {texts(entry, "groups"), std::string(choice(entry["require"], "scope", {"Namespaced", "Cluster"}))};
}

Exemption read_exemption(const Value& entry) {
  expect_keys(
      entry, "an exemption",
      {"crds", "rules", "versions", "fields", "files", "users", "groups", "changes", "expires", "reason"});
  Exemption exemption{texts(entry, "crds"),
                      texts(entry, "rules"),
                      texts(entry, "fields"),
                      texts(entry, "users"),
                      texts(entry, "groups"),
                      std::string(member(entry, "reason", Kind::string).text()),
                      texts(entry, "versions"),
                      texts(entry, "files"),
                      texts(entry, "changes"),
                      std::string(entry["expires"].text()),
                      entry.position};
  for (const Value& change : entry["changes"].items()) {
    if (is_fingerprint(change.text())) continue;
    refuse(change,
           fmt::format(
               "{} is not a fingerprint of 16 hexadecimal digits; crdgate diff --emit-policy prints them",
               quote(change.text())));
  }
  // Either would let more through than its author meant: every change, or for ever.
  if (entry.find("changes") != nullptr && exemption.changes.empty())
    refuse(entry["changes"], "changes must list at least one fingerprint");
  if (entry.find("expires") != nullptr && !parse_date(exemption.expires))
    refuse(entry["expires"], "expires must be a date, such as 2027-03-01");
  for (const Value& rule : entry["rules"].items()) expect_known(rule, rule.text(), rule_ids(), "rule");
  if (exemption.crds.empty() && exemption.rules.empty() && exemption.users.empty() &&
      exemption.groups.empty() && exemption.files.empty() && exemption.changes.empty()) {
    refuse(
        entry,
        "an exemption needs crds, rules, changes, files, users or groups; to exempt everything, write crds: [\"*\"]");
  }
  return exemption;
}

Release read_release(const Value& value) {
  if (value.is_number()) refuse(value, "kubeVersion must be in quotes, since YAML reads 1.30 as 1.3");
  const auto release = Release::parse(value.text());
  if (!release || *release < oldest_release)
    refuse(value, fmt::format("kubeVersion must be {} or later", oldest_release.str()));
  return *release;
}

}  // namespace

bool Exemption::has_expired(std::optional<std::chrono::sys_seconds> now) const {
  if (expires.empty()) return false;
  const std::optional<Instant> last_day = parse_date(expires);
  return !now || !last_day ||
         *now >= std::chrono::sys_seconds(std::chrono::seconds(last_day->seconds)) + std::chrono::days(1);
}

Policy read_policy(std::string_view text) {
  const std::vector<Document> documents = parse_documents(text);
  Policy policy;
  if (documents.empty()) return policy;
  if (documents.size() > 1) refuse(documents[1].value, "a policy is one document");
  for (const YamlWarning& yaml_warning : documents.front().yaml_warnings) {
    // Either would drop a part of the policy in silence.
    if (yaml_warning.kind == YamlWarning::Kind::repeated_key ||
        yaml_warning.kind == YamlWarning::Kind::ignored_text) {
      throw ParseError(yaml_warning.message, yaml_warning.position);
    }
  }
  const Value& root = documents.front().value;
  expect_keys(root, "the policy",
              {"rules", "scopes", "kubeVersion", "unverified", "exemptions", "waivers", "exclude"});
  for (const auto& [id, severity] : member(root, "rules", Kind::object).members()) {
    expect_known(severity, id, rule_ids(), "rule");
    const Severity chosen = read_severity(severity);
    if (id == not_checked.id && chosen < Severity::warning) {
      refuse(severity, "not-checked must be warning or error: crdgate always says what it could not check");
    }
    policy.rules.emplace(id, chosen);
  }
  for (const Value& entry : member(root, "scopes", Kind::array).items()) {
    policy.scopes.push_back(read_scope(entry));
  }
  for (const Value& entry : member(root, "exemptions", Kind::array).items()) {
    policy.exemptions.push_back(read_exemption(entry));
  }
  policy.exemption_index = ExemptionIndex(policy.exemptions);
  if (!root["kubeVersion"].is_null()) policy.kube_version = read_release(root["kubeVersion"]);
  if (!root["unverified"].is_null()) {
    const std::string_view chosen =
        choice(root["unverified"], "value of unverified", {"auto", "deny", "warn"});
    if (chosen == "warn") policy.unverified = Policy::Unverified::warn;
  }
  policy.excludes = texts(root, "exclude");
  policy.waivers = member(root, "waivers", Kind::boolean) != Value(false);
  return policy;
}

std::string to_yaml(const Exemption& exemption) {
  // A JSON string is a YAML one too, once the characters that YAML forbids are escaped.
  const auto scalar = [](const std::string& text) { return printable(to_json(text)); };
  std::string line = "{";
  if (!exemption.changes.empty()) line += fmt::format("changes: [{}], ", fmt::join(exemption.changes, ", "));
  for (const auto& [key, list] : {std::pair{"crds", &exemption.crds},
                                  {"rules", &exemption.rules},
                                  {"versions", &exemption.versions},
                                  {"fields", &exemption.fields},
                                  {"files", &exemption.files},
                                  {"users", &exemption.users},
                                  {"groups", &exemption.groups}}) {
    std::vector<std::string> items;
    std::ranges::transform(*list, std::back_inserter(items), scalar);
    if (!items.empty()) line += fmt::format("{}: [{}], ", key, fmt::join(items, ", "));
  }
  if (!exemption.expires.empty()) line += fmt::format("expires: {}, ", scalar(exemption.expires));
  return fmt::format("{}reason: {}}}", line, scalar(exemption.reason));
}

}  // namespace crdgate
