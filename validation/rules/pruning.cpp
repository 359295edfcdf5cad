#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/proofs/cel_reads.hpp"
#include "validation/proofs/visibility.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule object_prunes_everything{
    "object-prunes-everything",
    Category::defect,
    Severity::warning,
    "An object declares no fields and does not preserve unknown ones.",
    "Whatever is written into it is stored as `{}`. "
    "That silently loses free-form values or a template's `metadata`. A marker is not flagged: "
    "a member of a union, one of several optional objects, or a field that a rule or a combinator tests for. "
    "Nor is the empty `spec` or `status` that kubebuilder scaffolds. "
    "Preserving unknown fields on a parent does not apply to it.",
    {.bad = "type: object", .good = R"(
type: object
x-kubernetes-preserve-unknown-fields: true
)"},
};

constexpr Rule required_field_undeclared{
    "required-field-undeclared",
    Category::defect,
    Severity::error,
    "A name in `required` is not a declared field.",
    "It is pruned before validation, so the object is refused whether or not it is given.",
    {.bad = R"(
type: object
required: [secretName]
properties:
  secretRef: {type: string}
)",
     .good = R"(
type: object
required: [secretName]
x-kubernetes-preserve-unknown-fields: true
)"},
};

constexpr Rule status_required{
    "status-required",
    Category::defect,
    Severity::error,
    "The root requires `status`, and the status subresource is on.",
    "A create drops `status` before it is validated, so every create is refused.",
    {.part = Part::version,
     .bad = R"(
subresources: {status: {}}
schema:
  openAPIV3Schema:
    required: [status]
    properties:
      status: {type: string}
)",
     .good = R"(
subresources: {status: {}}
schema:
  openAPIV3Schema:
    required: [spec]
    properties:
      status: {type: string}
)"},
};

constexpr Rule status_undeclared{
    "status-undeclared",
    Category::defect,
    Severity::warning,
    "The status subresource is on, but the schema has no `status`.",
    "A controller's writes to it succeed, but store nothing.",
    {.part = Part::version, .bad = "subresources: {status: {}}", .good = R"(
subresources: {status: {}}
schema:
  openAPIV3Schema:
    properties:
      status: {type: string}
)"},
};

void check_status(RuleContext& in, const Version& version) {
  if (!version.served || !version.has_status() || !version.schema) return;
  const Schema& root = *version.schema;
  if (root.is_required("status")) {
    in.flag(status_required, {".status", root.source["required"].position(), version.name},
            "status is required, but the status subresource drops it from every create, "
            "so no object can be created",
            "Remove status from the root's required list.");
  }
  if (!PruningView::root(&root, !in.crd.preserve_unknown_fields).member("status")) {
    in.flag(
        status_undeclared, {".status", version.subresources->source["status"].position(), version.name},
        "the status subresource is on, but status is not declared, so whatever is written to it is dropped",
        "Declare status in the schema, or remove the subresource.");
  }
}

/// Whether an object below `spec` holds nothing but optional objects, as `auth: {insecure, tls}` does.
bool is_choice_of_objects(const Node& node) {
  const Schema& s = node.schema;
  return !node.is_root() && !node.parent->is_root() && s.properties.size() > 1 && s.required.empty() &&
         std::ranges::all_of(s.properties, [](const Property& one) { return one.schema.type == "object"; });
}

/// controller-gen writes it for a Go struct that has no fields yet, so the controller has nothing to lose.
bool is_empty_scaffold(const Crd& crd, const Node& node) {
  const std::string_view text = node.schema.description;
  return node.edge == Node::Edge::property && node.parent->is_root() &&
         !crd.annotation("controller-gen.kubebuilder.io/version").empty() &&
         (text.find("defines the observed state of") != std::string_view::npos ||
          text.find("defines the desired state of") != std::string_view::npos);
}

/// Whether the field means something by being there, as `gzip: {}` does.
bool is_marker(const Node& node, WorkMeter& meter) {
  if (node.edge != Node::Edge::property) return false;
  const Schema& parent = node.parent->schema;
  const std::array to_field{Step{Step::Kind::member, node.name}};
  const auto tests_it = [&](const CelRule& rule) { return CelReads(rule).tests_presence_of(to_field); };
  const auto chooses_it = [name = lower_case(node.name)](const Property& discriminator) {
    return std::ranges::any_of(discriminator.schema.enumeration,
                               [&](const Value& choice) { return lower_case(choice.text()) == name; });
  };
  // Each field of a wide object would read all the others.
  constexpr std::size_t widest_union = 100;
  if (parent.properties.size() > widest_union) return false;
  meter.spend(parent.properties.size() + parent.cel_rules.size());
  return parent.bounds->property_count.max == 1 || std::ranges::any_of(parent.properties, chooses_it) ||
         is_choice_of_objects(*node.parent) || combinator_names(parent, to_field) ||
         std::ranges::any_of(parent.cel_rules, tests_it);
}

void check_contents_kept(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  if (s.type != "object" || !s.properties.empty() || !node.pruning->prunes() ||
      s.bounds->property_count.max == 0) {
    return;
  }
  const std::string fix = "Declare its fields, or set x-kubernetes-preserve-unknown-fields: true on it";
  if (s.allows_additional == true) {
    in.flag(
        object_prunes_everything, node.place(Keyword::additional_properties),
        "additionalProperties: true keeps only one level, so any object nested in this one is stored as {}",
        fix + " instead.");
  } else if (!node.pruning->other_members() && !s.embedded_resource && !is_empty_scaffold(in.crd, node) &&
             (node.name == "metadata" || !is_marker(node, in.meter))) {
    in.flag(object_prunes_everything, node.place(),
            "the object declares no fields, so whatever is written into it is dropped",
            node.name == "metadata" ? fix + ". With controller-gen, pass crd:generateEmbeddedObjectMeta=true."
                                    : fix + ".");
  }
}

std::optional<std::string_view> nearest_property(RuleContext& in, const Schema& schema,
                                                 std::string_view name) {
  in.meter.spend(schema.properties.size());
  std::vector<std::string_view> declared;
  declared.reserve(schema.properties.size());
  for (const Property& property : schema.properties) declared.push_back(property.name);
  return nearest(name, declared);
}

void check_required_declared(RuleContext& in, const Node& node) {
  // Each search reads every declared name, so without a limit their cost would be quadratic.
  int searches_left = 20;
  for (const std::string_view name : node.schema.required) {
    const bool forbidden = node.schema.allows_additional == false && node.schema.property(name) == nullptr;
    if (node.pruning->member(name) && !forbidden) continue;
    const auto suggestion = searches_left-- > 0 ? nearest_property(in, node.schema, name) : std::nullopt;
    in.flag(required_field_undeclared,
            {node.path.key(name).field(), node.schema.source["required"].position(), node.version.name},
            fmt::format("{} is required but not declared, so every object{} is refused", quote(name),
                        node.is_root() ? "" : " that has " + node.path.field()),
            suggestion ? fmt::format("Did you mean {}? If not, declare it or remove it from required.",
                                     quote(*suggestion))
                       : "Declare it under properties, or remove it from required.");
  }
}

void check_pruning(RuleContext& in, const Node& node) {
  if (node.in_combinator() || !node.version.served || !node.pruning->may_be("object")) return;
  check_contents_kept(in, node);
  check_required_declared(in, node);
}

}  // namespace

const RuleGroup pruning_rules{
    .title = "Pruning",
    .rules = {&object_prunes_everything, &required_field_undeclared, &status_required, &status_undeclared},
    .check_version = check_status,
    .check_node = check_pruning};

}  // namespace crdgate
