#include "validation/rules/manifests.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/impact/apply.hpp"
#include "validation/objects/cel_validation.hpp"
#include "validation/objects/write.hpp"
#include "validation/rules/bundles.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule yaml_surprise{
    "yaml-surprise",
    Category::defect,
    Severity::warning,
    "kubectl reads the YAML differently from how it looks.",
    "Unquoted `on`, `no` and their like are booleans, `010` is 8, "
    "the last of two equal keys wins in silence (Kustomize refuses them), "
    "and what follows a `...` line is ignored.",
    {.bad = R"(
type: object
properties:
  on: {type: string}
)",
     .good = R"(
type: object
properties:
  'on': {type: string}
)"},
};

constexpr Rule sample_invalid{
    "sample-invalid",
    Category::invalid,
    Severity::error,
    "A custom resource among the inputs would be refused by its CRD.",
    "It is pruned, defaulted and validated as in a create. "
    "CEL rules run too, but for those that need `oldSelf`.",
    {.part = Part::resource, .bad = "spec: {size: 0}", .good = "spec: {size: 1}", .before = R"(
type: object
properties:
  size: {type: integer, minimum: 1}
)"},
};

constexpr Rule sample_field_dropped{
    "sample-field-dropped",
    Category::defect,
    Severity::error,
    "A custom resource among the inputs has a field that its CRD prunes.",
    "kubectl refuses the resource, also for a field under `status`. A client that does not ask for strict validation loses the field.",
    {.part = Part::resource, .bad = "spec: {sise: 1}", .good = "spec: {size: 1}", .before = R"(
type: object
properties:
  size: {type: integer}
)"},
};

std::string fix_for_name(const Violation& violation) {
  if (violation.path == ".metadata.namespace")
    return "Use at most 63 lower-case letters, digits and inner hyphens.";
  if (violation.detail == "is missing") return "Give it a name.";
  return "Use at most 253 lower-case letters, digits, hyphens and dots, with a letter or a digit at each end.";
}

std::string fix_for_undeclared(std::string_view field, const Value& value) {
  if (field.starts_with(".metadata."))
    return "Correct its name or its indentation: no schema can add a field to metadata.";
  return value.is_null() ? "Remove it, or declare it in the schema."
                         : "Correct its name, or declare it in the schema.";
}

}  // namespace

void check_yaml_warnings(std::span<const YamlWarning> yaml_warnings, FindingSink& sink) {
  for (const YamlWarning& yaml_warning : yaml_warnings) {
    if (yaml_warning.kind == YamlWarning::Kind::missing_separator) continue;
    sink.add(yaml_surprise, {"", yaml_warning.position}, yaml_warning.message, yaml_warning.fix);
  }
  check_separators(yaml_warnings, false, sink);
}

void check_sample(RuleContext& in, Value resource, const Value* stored) {
  const std::string subject =
      fmt::format("{}{} {}", stored != nullptr ? "the update of " : "", printable(in.crd.names.kind),
                  quote(resource["metadata"]["name"].text()));
  const std::string wanted(split(resource["apiVersion"].text(), '/').back());
  const Version* version = in.crd.version(wanted);
  if (version == nullptr || !version->served) {
    in.flag(sample_invalid, {".apiVersion", resource["apiVersion"].position, wanted},
            fmt::format("{} is of a version that the CRD does not serve", subject), "Use a served version.");
    return;
  }
  const auto flag_undeclared = [&](const Path& path, const Value& dropped) {
    in.flag(
        sample_field_dropped, {path.str(), dropped.position, version->name},
        dropped.is_null()
            ? fmt::format(
                  "{} has a null in a field that is not declared, which kubectl create and a server-side apply refuse",
                  subject)
            : fmt::format(
                  "{} has a field that the CRD does not declare, so kubectl refuses it, or the field is lost",
                  subject),
        fix_for_undeclared(path.str(), dropped));
  };
  const WriteResult validation = write_object(
      {.kind = stored != nullptr ? WriteKind::update : WriteKind::create,
       .crd = in.crd,
       .version = *version,
       .object = stored != nullptr ? as_applied(std::move(resource), *stored, in.crd) : std::move(resource),
       .old = stored,
       .on_unknown_field = flag_undeclared},
      in.validator);
  for (const Violation& constraint : validation.unchecked) {
    in.flag(not_checked, {constraint.path, constraint.position, version->name},
            fmt::format("this field of {} was not fully checked: {}", subject, constraint.detail),
            "Check the resource with kubectl apply --dry-run=server.");
  }
  for (const Violation& violation : validation.violations) {
    if (violation.breaks(ServerCheck::name)) {
      in.flag(sample_invalid, {violation.path, violation.position, version->name},
              fmt::format("{} would be refused: {} {}", subject, violation.path.substr(1), violation.detail),
              fix_for_name(violation));
      continue;
    }
    std::string fix = violation.rule != nullptr ? "Correct the resource, or the rule."
                                                : "Correct the resource, or the schema.";
    if (version->schema && version->schema->has_cel_rules && stops_cel_rules(violation)) {
      fix += " Until then, the CEL rules are not run.";
    }
    Finding& finding = in.sink.add(
        sample_invalid, {violation.path, violation.position, version->name},
        fmt::format("{} would be refused: {} {}", subject, violation.path == "." ? "it" : "this field",
                    stored != nullptr ? violation.detail : violation.full_detail()),
        std::move(fix));
    if (violation.rule != nullptr) finding.rule_position = violation.rule->source["rule"].position();
  }
}

const RuleGroup manifest_rules{.title = "Files and sample objects",
                               .rules = {&yaml_surprise, &sample_invalid, &sample_field_dropped}};

}  // namespace crdgate
