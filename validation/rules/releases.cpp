#include <map>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule api_version_unavailable{
    "api-version-unavailable",
    Category::invalid,
    Severity::error,
    "The target release does not serve the CRD's `apiVersion`.",
    "`apiextensions.k8s.io/v1` was added in 1.16, and `v1beta1` was removed in 1.22.",
    {.part = Part::crd,
     .bad = "apiVersion: apiextensions.k8s.io/v1beta1",
     .good = "apiVersion: apiextensions.k8s.io/v1"},
};

constexpr Rule field_too_new{
    "field-too-new",
    Category::invalid,
    Severity::error,
    "The CRD uses a field that is newer than the target release, and the target is 1.25 or later.",
    "The API server refuses it under strict field validation, which kubectl asks for.",
    {.bad = R"(
type: string
x-kubernetes-validations:
  - rule: self != ''
    reason: FieldValueRequired
)",
     .good = R"(
type: string
x-kubernetes-validations:
  - rule: self != ''
)",
     .policy = "kubeVersion: '1.27'"},
};

constexpr Rule field_too_new_for_kubectl{
    "field-too-new-for-kubectl",
    Category::defect,
    Severity::error,
    "The CRD uses a field that is newer than the target release, and the target is 1.24 or older.",
    "kubectl refuses the file. "
    "From any other client the API server accepts it, and silently drops the field.",
    {.bad = R"(
type: string
x-kubernetes-validations:
  - rule: self != ''
)",
     .good = R"(
type: string
minLength: 1
)",
     .policy = "kubeVersion: '1.22'"},
};

constexpr Rule field_too_new_dropped{
    "field-too-new-dropped",
    Category::defect,
    Severity::warning,
    "The target release silently drops a newer field.",
    "It does so for a feature that is switched off by default, "
    "and for anything unknown below `items` or `additionalProperties`. "
    "The CRD installs, but without that behaviour.",
    {.bad = R"(
type: string
x-kubernetes-validations:
  - rule: self != ''
)",
     .good = R"(
type: string
minLength: 1
)",
     .policy = "kubeVersion: '1.24'"},
};

/// A field of a CRD that not every release has.
struct NewField {
  std::string_view name;
  /// With this feature, the API server keeps the field.
  Feature kept;
  /// With this feature, the API server knows the field, and drops it unless it is kept.
  Feature known = kept;
};

constexpr std::array<std::pair<Keyword, NewField>, 8> new_keywords{{
    {Keyword::nullable, {"nullable", Feature::nullable}},
    {Keyword::preserve_unknown_fields, {"x-kubernetes-preserve-unknown-fields", Feature::structural_schemas}},
    {Keyword::embedded_resource, {"x-kubernetes-embedded-resource", Feature::structural_schemas}},
    {Keyword::int_or_string, {"x-kubernetes-int-or-string", Feature::structural_schemas}},
    {Keyword::list_type, {"x-kubernetes-list-type", Feature::list_types}},
    {Keyword::list_map_keys, {"x-kubernetes-list-map-keys", Feature::list_types}},
    {Keyword::map_type, {"x-kubernetes-map-type", Feature::map_types}},
    {Keyword::validations, {"x-kubernetes-validations", Feature::cel_rules, Feature::cel_rules_known}},
}};

constexpr NewField came_with_conversion(std::string_view name) {
  return {name, Feature::conversion_fields, Feature::conversion_fields_known};
}

/// Counts the uses of fields that the release lacks, so that each field is reported once.
class NewFieldUses {
 public:
  explicit NewFieldUses(RuleContext& context) : in_(context) {}

  void note(const NewField& field, const Location& location, bool unreported = false) {
    if (in_.has(field.kept)) return;
    Use& use = uses_.try_emplace(field.name, Use{field, location}).first->second;
    ++use.count;
    const bool refused = !unreported && !in_.has(field.known);
    if (refused && !use.refused) use.location = location;
    use.refused = use.refused || refused;
  }

  void report() {
    const std::string release = in_.options.release.str();
    const bool is_strict = in_.has(Feature::strict_field_validation);
    for (const auto& [name, use] : uses_) {
      const std::string first = Release::first_with(use.field.kept).str();
      const Rule& refusal = is_strict ? field_too_new : field_too_new_for_kubectl;
      const std::string outcome = !use.refused ? fmt::format("Kubernetes {} silently drops it", release)
                                  : is_strict  ? fmt::format("Kubernetes {} refuses it", release)
                                               : fmt::format("kubectl refuses it for Kubernetes {}", release);
      in_.flag(use.refused ? refusal : field_too_new_dropped, use.location,
               fmt::format("{} needs Kubernetes {}, and is used {}; {}", name, first,
                           count_of(use.count, "time"), outcome),
               fmt::format("Remove it, or target {} or later.", first));
    }
  }

 private:
  struct Use {
    NewField field;
    Location location;
    std::size_t count = 0;
    bool refused = false;
  };

  RuleContext& in_;
  std::map<std::string_view, Use> uses_;
};

void note_schema(NewFieldUses& uses, const RuleContext& in, const Node& node) {
  const auto note = [&](const NewField& field, const Source& source) {
    if (in.has(field.kept)) return;
    uses.note(field, {node.path.field(), source[field.name].position(), node.version.name},
              node.is_below(Node::Edge::items) || node.is_below(Node::Edge::values));
  };
  for (const auto& [keyword, field] : new_keywords) {
    if (node.schema.has(keyword)) note(field, node.schema.source);
  }
  if (!in.has(Feature::cel_rules_known)) return;
  for (const CelRule& rule : node.schema.cel_rules) {
    if (!rule.message_expression.empty())
      note({"messageExpression", Feature::cel_message_expression}, rule.source);
    if (rule.reason) note({"reason", Feature::cel_reason_and_field_path}, rule.source);
    if (!rule.field_path.empty()) note({"fieldPath", Feature::cel_reason_and_field_path}, rule.source);
    if (rule.optional_old_self.has_value())
      note({"optionalOldSelf", Feature::cel_optional_old_self, Feature::cel_optional_old_self_known},
           rule.source);
  }
}

void note_version(NewFieldUses& uses, const Version& version, const Serving* own) {
  const auto note = [&](const NewField& field, std::string_view key) {
    uses.note(field, {fmt::format("spec.versions[*].{}", key), version.source[key].position(), version.name});
  };
  if (version.source.has("deprecated")) note({"deprecated", Feature::deprecated_versions}, "deprecated");
  if (version.deprecation_warning)
    note({"deprecationWarning", Feature::deprecated_versions}, "deprecationWarning");
  if (version.source.has("selectableFields")) {
    // Where the feature is only switched off, an empty list loses nothing.
    const Feature kept =
        version.selectable_fields.empty() ? Feature::selectable_fields_known : Feature::selectable_fields;
    note({"selectableFields", kept, Feature::selectable_fields_known}, "selectableFields");
  }
  if (own != nullptr && own->schema) note(came_with_conversion("a version's own schema"), "schema");
  if (own != nullptr && own->subresources)
    note(came_with_conversion("a version's own subresources"), "subresources");
  if (own != nullptr && !own->columns.empty()) {
    note(came_with_conversion("a version's own columns"), "additionalPrinterColumns");
  }
}

void check_features(RuleContext& in) {
  const Crd& crd = in.crd;
  NewFieldUses uses(in);
  if (crd.conversion.by_webhook())
    uses.note(came_with_conversion("a conversion webhook"), in.in_spec("conversion"));
  if (crd.v1beta1 && !crd.preserve_unknown_fields) {
    uses.note({"preserveUnknownFields", Feature::structural_schemas}, in.in_spec("preserveUnknownFields"));
  }
  for (std::size_t i = 0; i < crd.versions.size(); ++i) {
    note_version(uses, crd.versions[i], crd.v1beta1 ? &crd.v1beta1->own[i] : nullptr);
  }
  walk_schemas(crd, [&](const Node& node) { note_schema(uses, in, node); });
  uses.report();
}

void check_api_version(RuleContext& in) {
  const Location location{"apiVersion", in.crd.source["apiVersion"].position()};
  const std::string release = in.options.release.str();
  if (in.options.through_v1beta1) {
    if (!in.has(Feature::crd_v1beta1_removed)) return;
    in.flag(
        api_version_unavailable, location,
        fmt::format("apiextensions.k8s.io/v1beta1 was removed in Kubernetes 1.22, so {} does not serve it",
                    release),
        "Move the CRD to apiextensions.k8s.io/v1, with a structural schema under each version.");
  } else if (in.crd.api_version != "apiextensions.k8s.io/v1") {
    in.flag(api_version_unavailable, location, fmt::format("no release serves {}", quote(in.crd.api_version)),
            "Use apiextensions.k8s.io/v1.");
  } else if (!in.has(Feature::crd_v1)) {
    in.flag(api_version_unavailable, location,
            fmt::format("apiextensions.k8s.io/v1 needs Kubernetes 1.16, so {} does not serve it", release),
            "Use apiextensions.k8s.io/v1beta1, or target 1.16 or later.");
  }
}

void check_availability(RuleContext& in) {
  if (!in.options.checks_availability) return;
  check_api_version(in);
  if (in.options.release < newest_release) check_features(in);
}

}  // namespace

const RuleGroup release_rules{
    .title = "Releases",
    .rules = {&api_version_unavailable, &field_too_new, &field_too_new_for_kubectl, &field_too_new_dropped},
    .check_crd = check_availability};

}  // namespace crdgate
