#include <algorithm>
#include <set>

#include <fmt/format.h>
#include <re2/re2.h>

#include "validation/document/text.hpp"
#include "validation/model/names.hpp"
#include "validation/rules/ratcheting.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule version_malformed{
    "version-malformed",
    Category::invalid,
    Severity::error,
    "A version's name is not a DNS label, or is used twice.",
    "The name is a part of the resource's URL.",
    {.part = Part::version, .bad = "name: v1.0", .good = "name: v1alpha1"},
};

constexpr Rule storage_version_not_one{
    "storage-version-not-one",
    Category::invalid,
    Severity::error,
    "No version has `storage: true`, or several do.",
    "Every object is written to etcd in exactly one version.",
    {.part = Part::version, .bad = "storage: false", .good = "storage: true"},
};

constexpr Rule deprecation_warning_malformed{
    "deprecation-warning-malformed",
    Category::invalid,
    Severity::error,
    "A `deprecationWarning` is on a version that is not deprecated, "
    "or is not 1 to 256 bytes of printable text.",
    "The API server sends it to clients in an HTTP header.",
    {.part = Part::version, .bad = "deprecationWarning: Use v2.", .good = R"(
deprecated: true
deprecationWarning: Use v2.
)"},
};

constexpr Rule v1beta1_layout{
    "v1beta1-layout",
    Category::invalid,
    Severity::error,
    "The top-level and per-version fields of a v1beta1 CRD disagree.",
    "`version` must be the first of `versions`. "
    "A schema, subresources and columns are each declared either once at the top, "
    "or in versions that are not all the same.",
    {.part = Part::crd,
     .bad = R"(
apiVersion: apiextensions.k8s.io/v1beta1
spec:
  version: v2
  versions:
    - name: v1
      storage: true
)",
     .good = R"(
apiVersion: apiextensions.k8s.io/v1beta1
spec:
  version: v1
  versions:
    - name: v1
      storage: true
)",
     .policy = "kubeVersion: '1.21'"},
};

constexpr Rule pruning_without_schema{
    "pruning-without-schema",
    Category::invalid,
    Severity::error,
    "A served version has no schema although the CRD prunes unknown fields.",
    "Every field of every object would be pruned. "
    "The API server refuses this even where a schema is otherwise optional.",
    {.part = Part::crd,
     .bad = R"(
apiVersion: apiextensions.k8s.io/v1beta1
spec:
  versions: null
  version: v1
  preserveUnknownFields: false
)",
     .good = R"(
apiVersion: apiextensions.k8s.io/v1beta1
spec: {versions: null, version: v1}
)",
     .policy = "kubeVersion: '1.21'"},
};

constexpr Rule no_version_served{
    "no-version-served",
    Category::defect,
    Severity::warning,
    "No version is served.",
    "The CRD installs, but no object of it can be created or read.",
    {.part = Part::version, .bad = "served: false", .good = "served: true"},
};

Location location_in_version(const Version& version, std::string_view key) {
  return {fmt::format("spec.versions[*].{}", key), version.source[key].position(), version.name};
}

void check_deprecation(RuleContext& in, const Version& version) {
  if (!version.deprecation_warning || !in.has(Feature::deprecated_versions)) return;
  static const RE2 printable_text(R"([\pL\pM\pN\pP\pS ]+)");
  const std::string_view warning = *version.deprecation_warning;
  if (!version.deprecated) {
    in.flag(deprecation_warning_malformed, location_in_version(version, "deprecationWarning"),
            "the version has a deprecation warning but is not deprecated",
            "Set deprecated: true, or remove the warning.");
  } else if (warning.size() > 256 || !RE2::FullMatch({warning.data(), warning.size()}, printable_text)) {
    in.flag(deprecation_warning_malformed, location_in_version(version, "deprecationWarning"),
            "the warning is not 1 to 256 bytes of printable text",
            "Write it on one short line, with no tab or final newline.");
  }
}

void check_version(RuleContext& in, const Version& version) {
  if (!is_dns_label(version.name)) {
    in.flag(version_malformed, location_in_version(version, "name"),
            fmt::format("{} is not a DNS label", quote(version.name)), "Use a name such as v1 or v2beta1.");
  }
  check_deprecation(in, version);
  if (version.schema) return;
  const std::string fix = "Describe its objects under schema.openAPIV3Schema.";
  in.flag(schema_missing, location_in_version(version, "schema"), "the version has no schema", fix);
  const bool may_lack_schema =
      in.options.through_v1beta1 || (in.stored != nullptr && in.stored->preserve_unknown_fields);
  if (may_lack_schema && version.served && !in.crd.preserve_unknown_fields &&
      in.has(Feature::structural_schemas)) {
    in.flag(pruning_without_schema, location_in_version(version, "schema"),
            "the version has no schema, so pruning would empty every object", fix);
  }
}

void check_v1beta1_layout(RuleContext& in, const V1beta1Layout& layout) {
  const auto& versions = in.crd.versions;
  if (!layout.version.empty() && layout.version != versions.front().name) {
    in.flag(v1beta1_layout, in.in_spec("version"),
            fmt::format("{} is not the first of versions", quote(layout.version)),
            "Remove spec.version, or list that version first.");
  }
  if (!in.has(Feature::conversion_fields)) return;
  const auto check_part = [&](std::string_view top_key, std::string_view key,
                              bool (*is_set)(const Serving&)) {
    const auto like_first = [&](const Version& v) {
      return v.source[key].reads_like(versions.front().source[key]);
    };
    const auto has_schema_key = [&](const Version& v) { return key == "schema" && v.source.has(key); };
    if (is_set(layout.shared) &&
        (std::ranges::any_of(layout.own, is_set) || std::ranges::any_of(versions, has_schema_key))) {
      in.flag(v1beta1_layout, in.in_spec(top_key),
              fmt::format("{} is declared both at the top and in a version", key),
              "Keep only one of the two.");
    } else if (std::ranges::all_of(layout.own, is_set) && std::ranges::all_of(versions, like_first)) {
      in.flag(v1beta1_layout, location_in_version(versions.front(), key),
              fmt::format("every version has the same {}", key),
              fmt::format("Declare it once, as spec.{}.", top_key));
    }
  };
  check_part("validation", "schema", [](const Serving& s) { return s.schema != nullptr; });
  check_part("subresources", "subresources", [](const Serving& s) { return s.subresources.has_value(); });
  check_part("additionalPrinterColumns", "additionalPrinterColumns",
             [](const Serving& s) { return !s.columns.empty(); });
}

void check_version_list(RuleContext& in) {
  const auto& versions = in.crd.versions;
  std::set<std::string_view> seen;
  for (const Version& version : versions) {
    if (seen.insert(version.name).second) continue;
    in.flag(version_malformed, location_in_version(version, "name"),
            fmt::format("{} is listed twice", quote(version.name)), "Rename or remove one of them.");
  }
  if (const auto storing = std::ranges::count(versions, true, &Version::storage); storing != 1) {
    in.flag(storage_version_not_one, in.in_spec("versions"),
            versions.empty() ? "there is no version" : fmt::format("{} versions have storage: true", storing),
            "List the versions, with storage: true on exactly one.");
  }
  if (versions.empty()) return;
  if (in.crd.readable_version() == nullptr) {
    in.flag(no_version_served, in.in_spec("versions"),
            "no version is served, so no object can be created or read", "Set served: true on a version.");
  }
  if (in.crd.preserve_unknown_fields) {
    in.flag(preserve_unknown_fields_set, in.in_spec("preserveUnknownFields"),
            "v1 does not allow preserveUnknownFields: true",
            "Remove it, and set x-kubernetes-preserve-unknown-fields: true on the fields that need it.");
  }
  if (in.crd.v1beta1) check_v1beta1_layout(in, *in.crd.v1beta1);
}

}  // namespace

constexpr Rule schema_missing{
    "schema-missing",
    Category::invalid,
    Severity::error,
    "A version has no `schema.openAPIV3Schema`.",
    "`apiextensions.k8s.io/v1` requires one for every version, served or not.",
    {.part = Part::version, .bad = "schema: null", .good = R"(
schema:
  openAPIV3Schema:
    type: object
    x-kubernetes-preserve-unknown-fields: true
)"},
};

constexpr Rule preserve_unknown_fields_set{
    "preserve-unknown-fields-set",
    Category::invalid,
    Severity::error,
    "`spec.preserveUnknownFields` is true.",
    "v1 allows it only in an update of a CRD that already has it.",
    {.part = Part::spec, .bad = "preserveUnknownFields: true", .good = "preserveUnknownFields: false"},
};

const RuleGroup version_rules{.title = "Versions",
                              .rules = {&version_malformed, &storage_version_not_one, &schema_missing,
                                        &pruning_without_schema, &preserve_unknown_fields_set,
                                        &deprecation_warning_malformed, &v1beta1_layout, &no_version_served},
                              .check_crd = check_version_list,
                              .check_version = check_version};

}  // namespace crdgate
