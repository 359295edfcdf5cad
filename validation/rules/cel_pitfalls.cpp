#include <algorithm>

#include <fmt/format.h>

#include "validation/changes/compare_keywords.hpp"
#include "validation/document/text.hpp"
#include "validation/model/keyword_traits.hpp"
#include "validation/model/shown_lengths.hpp"
#include "validation/proofs/cel_case_analysis.hpp"
#include "validation/proofs/cel_reads.hpp"
#include "validation/rules/cel_nodes.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

constexpr Rule cel_read_unguarded{
    "cel-read-unguarded",
    Category::defect,
    Severity::warning,
    "A CEL rule reads an optional field that no `has()` guards.",
    "An object without the field is refused with \"no such key\". "
    "If one is stored already, it is frozen: ratcheting never forgives an error.",
    {.bad = R"(
type: object
properties:
  size: {type: integer}
x-kubernetes-validations:
  - rule: self.size > 0
)",
     .good = R"(
type: object
properties:
  size: {type: integer}
x-kubernetes-validations:
  - rule: '!has(self.size) || self.size > 0'
)"},
};

constexpr Rule cel_rule_always_false{
    "cel-rule-always-false",
    Category::defect,
    Severity::warning,
    "No value that the schema allows can pass a CEL rule.",
    "The field can never be set. If it is required, or the rule is on the root, no object can be created.",
    {.bad = R"(
type: string
enum: [a, b]
x-kubernetes-validations:
  - rule: self == 'a' && self == 'b'
)",
     .good = R"(
type: string
enum: [a, b]
x-kubernetes-validations:
  - rule: self == 'a' || self == 'b'
)"},
};

constexpr Rule cel_rule_needs_change{
    "cel-rule-needs-change",
    Category::defect,
    Severity::warning,
    "A transition rule is false whenever its value is unchanged.",
    "The rule runs on every update, also one that is about something else. So a label cannot be added, "
    "a finalizer cannot be removed and the status cannot be written, unless this value changes too.",
    {.bad = R"(
type: integer
x-kubernetes-validations:
  - rule: self > oldSelf
)",
     .good = R"(
type: integer
x-kubernetes-validations:
  - rule: self >= oldSelf
)"},
};

constexpr Rule cel_immutability_evadable{
    "cel-immutability-evadable",
    Category::advice,
    Severity::info,
    "`self == oldSelf` stands on an optional field, and no rule above forbids removing that field.",
    "A rule does not run on an absent field. "
    "So one update can remove the field, and the next can add it with any value.",
    {.bad = R"(
type: object
properties:
  id:
    type: integer
    x-kubernetes-validations:
      - rule: self == oldSelf
)",
     .good = R"(
type: object
properties:
  id:
    type: integer
    x-kubernetes-validations:
      - rule: self == oldSelf
x-kubernetes-validations:
  - rule: '!has(oldSelf.id) || has(self.id)'
)"},
};

constexpr Rule cel_immutable_with_null{
    "cel-immutable-with-null",
    Category::defect,
    Severity::warning,
    "`self == oldSelf` compares an object that has a nullable field, and the target is older than 1.34.",
    "Those releases find an object with a null field unequal to itself. "
    "So once a null is stored, every update is refused, even the removal of a finalizer.",
    {.bad = R"(
type: object
properties:
  zone: {type: string, nullable: true}
x-kubernetes-validations:
  - rule: self == oldSelf
)",
     .good = R"(
type: object
properties:
  zone: {type: string}
x-kubernetes-validations:
  - rule: self == oldSelf
)",
     .policy = "kubeVersion: '1.33'"},
};

const Schema* schema_in(const Crd& crd, const Node& node) {
  if (node.is_root()) {
    const Version* version = crd.version(node.version.name);
    return version != nullptr ? version->schema.get() : nullptr;
  }
  const Schema* parent = schema_in(crd, *node.parent);
  if (parent == nullptr) return nullptr;
  if (node.edge == Node::Edge::property) return parent->property(node.name);
  return node.edge == Node::Edge::items ? parent->items.get() : parent->additional_properties.get();
}

/// Whether, at and below the two schemas, the same fields are optional or nullable, and no values are ruled
/// out.
bool allows_same_cases(const Schema* before, const Schema* after) {
  if (before == nullptr || after == nullptr) return true;
  const auto is_stricter = [&](Keyword keyword) {
    return traits_of(keyword).reads == KeywordTraits::Reads::own_value &&
           compare_keyword(*before, *after, keyword) != nullptr;
  };
  return has_same_type(*before, *after) && before->required == after->required &&
         before->nullable == after->nullable &&
         (before->default_value == nullptr) == (after->default_value == nullptr) &&
         std::ranges::equal(before->enumeration, after->enumeration) &&
         !any_keyword(after->keywords, is_stricter) &&
         allows_same_cases(before->items.get(), after->items.get()) &&
         allows_same_cases(before->additional_properties.get(), after->additional_properties.get()) &&
         std::ranges::all_of(before->properties, [&](const Property& property) {
           return allows_same_cases(&property.schema, after->property(property.name));
         });
}

/// Whatever is wrong with such rules is an old fault, which is not worth the time unless advice is wanted.
bool has_unchanged_rules(const RuleContext& in, const Node& node) {
  if (in.options.wants_advice || in.stored == nullptr || in.stored == &in.crd) return false;
  const Schema* stored = schema_in(*in.stored, node);
  return stored != nullptr &&
         std::ranges::equal(stored->cel_rules, node.schema.cel_rules, {}, &CelRule::rule, &CelRule::rule) &&
         allows_same_cases(stored, &node.schema);
}

/// Path::field() of `wanted`, if it is at or below `schema`.
std::optional<std::string> field_of(const Schema& wanted, const Schema& schema, const Path& path) {
  if (&schema == &wanted) return path.field();
  for (const auto& [name, below] : schema.properties) {
    if (auto field = field_of(wanted, below, path.key(name))) return field;
  }
  if (schema.items) return field_of(wanted, *schema.items, path.index(0));
  return schema.additional_properties ? field_of(wanted, *schema.additional_properties, path.entry("*"))
                                      : std::nullopt;
}

void report_unguarded(RuleContext& in, const Node& node, const cel::ParsedRule& rule,
                      const cel::OptionalRead& read) {
  in.meter.spend(node.schema.properties.size());
  Location place = CelExpression{*rule.rule}.place(node, read.select->offset);
  place.field = field_of(*read.field.schema, node.schema, node.path).value_or(place.field);
  const std::string text = cel::excerpt_of(*read.select);
  const bool only_on_updates = rule.is_transition_rule() && !rule.old_self_is_optional();
  in.flag(
      cel_read_unguarded, std::move(place),
      fmt::format("a CEL rule reads {}, which is optional, so {} with \"no such key: {}\"", text,
                  only_on_updates ? "every update of an object without it can fail"
                                  : "an object without it can be refused",
                  printable(shorten(read.select->name, shown_length::word))),
      fmt::format("Guard the read: !has({0}) || ... accepts such an object, and has({0}) && ... refuses it. "
                  "Or make the field required.",
                  text));
}

bool demands_immutability(const cel::Expr& expr) {
  if (expr.is(cel::Expr::Form::logical_and)) return std::ranges::any_of(expr.operands, demands_immutability);
  if (!expr.is_call("==")) return false;
  const std::string text = cel::to_text(expr);
  return text == "self == oldSelf" || text == "oldSelf == self";
}

bool removal_is_checked_above(const Node& node, WorkMeter& meter) {
  std::vector<Step> steps;
  for (const Node* at = &node; at->parent != nullptr; at = at->parent) {
    const Step::Kind kind = at->edge == Node::Edge::property ? Step::Kind::member
                            : at->edge == Node::Edge::items  ? Step::Kind::items
                                                             : Step::Kind::other_members;
    steps.insert(steps.begin(), {kind, at->name});
    for (const CelRule& rule : at->parent->schema.cel_rules) {
      meter.spend();
      if (rule.rule.find("oldSelf") != std::string_view::npos && CelReads(rule).includes(steps)) return true;
    }
  }
  return false;
}

void check_immutability(RuleContext& in, const Node& node, const cel::ParsedRule& rule) {
  if (!in.options.wants_advice || node.edge != Node::Edge::property || node.is_resource_field() ||
      node.parent->schema.is_required(node.name) || node.schema.default_value != nullptr ||
      !demands_immutability(rule.ast.root) || removal_is_checked_above(node, in.meter)) {
    return;
  }
  const std::optional<std::string> name = cel::escape_name(node.name);
  in.flag(cel_immutability_evadable, CelExpression{*rule.rule}.place(node),
          "the field is optional, so it can be changed by removing it and adding it again",
          name ? fmt::format("Add this rule to {0}: !has(oldSelf.{1}) || has(self.{1})",
                             node.parent->is_root() ? "the root" : node.parent->path.field(),
                             shorten(*name, shown_length::path))
               : "Make the field required.");
}

/// A field of an object at or below `schema` that can hold a null.
const Schema* nullable_field_in(const Schema& schema, WorkMeter& meter) {
  meter.spend();
  for (const Property& property : schema.properties) {
    if (property.schema.nullable) return &property.schema;
    if (const Schema* below = nullable_field_in(property.schema, meter)) return below;
  }
  const Schema* element = schema.items ? schema.items.get() : schema.additional_properties.get();
  return element != nullptr ? nullable_field_in(*element, meter) : nullptr;
}

/// For `self.a == oldSelf.a`, the schema of `a`. Null for any other expression.
const Schema* compared_with_old(const cel::Expr& expr, const Schema& self) {
  if (!expr.is_call("==")) return nullptr;
  const auto [old, current] = std::minmax({cel::qualified_name(expr.operands[0]).value_or(""),
                                           cel::qualified_name(expr.operands[1]).value_or("")});
  const std::vector<std::string_view> names = split(current, '.');
  if (names.front() != "self" || old != "oldSelf" + current.substr(names.front().size())) return nullptr;
  const Schema* schema = &self;
  for (std::size_t i = 1; i < names.size() && schema != nullptr; ++i)
    schema = schema->member(cel::unescape_name(names[i]).value_or(""));
  return schema;
}

void check_null_comparisons(RuleContext& in, const Node& node, const CelRule& rule, const cel::Expr& expr) {
  for (const cel::Expr& operand : expr.operands) check_null_comparisons(in, node, rule, operand);
  const Schema* compared = compared_with_old(expr, node.schema);
  const Schema* nullable = compared != nullptr ? nullable_field_in(*compared, in.meter) : nullptr;
  if (nullable == nullptr) return;
  in.flag(
      cel_immutable_with_null, CelExpression{rule}.place(node, expr.offset),
      fmt::format(
          "if {} is null, Kubernetes {} finds {} false for an unchanged object, which can refuse every update",
          field_of(*nullable, node.schema, node.path).value_or(""), in.options.release.str(),
          cel::excerpt_of(expr)),
      fmt::format("Remove nullable from that field, compare the fields one by one, or target Kubernetes {}.",
                  Release::first_with(Feature::cel_null_fields_are_equal).str()));
}

void check_pitfalls(RuleContext& in, const Node& node) {
  if (node.schema.cel_rules.empty() || node.in_combinator() || !in.has(Feature::cel_rules) ||
      has_unchanged_rules(in, node))
    return;
  const std::vector<cel::ParsedRule> rules = cel::parse_rules(node.schema.cel_rule_pointers(), in.meter);
  for (const cel::ParsedRule& rule : rules) {
    for (const cel::OptionalRead& read :
         cel::unguarded_reads(rule, rules, *node.pruning, in.prover.budget())) {
      report_unguarded(in, node, rule, read);
    }
    check_immutability(in, node, rule);
    if (rule.is_transition_rule() && !in.has(Feature::cel_null_fields_are_equal))
      check_null_comparisons(in, node, *rule.rule, rule.ast.root);
    if (!cel::refuses_every_value(rule, *node.pruning, in.prover.budget())) continue;
    const Location place = CelExpression{*rule.rule}.place(node);
    if (rule.is_transition_rule()) {
      in.flag(cel_rule_needs_change, place,
              fmt::format("the CEL rule {} refuses every update that leaves this value as it is, "
                          "even the removal of a finalizer",
                          rule.rule->title()),
              "Let it pass an unchanged value, as in self == oldSelf || ...");
    } else {
      in.flag(
          cel_rule_always_false, place,
          fmt::format("no value that the schema allows here can pass the CEL rule {}", rule.rule->title()),
          "Correct the rule, or the schema's enum and bounds.");
    }
  }
}

}  // namespace

const RuleGroup cel_pitfall_rules{
    .title = "CEL rules that do not work",
    .rules = {&cel_read_unguarded, &cel_rule_always_false, &cel_rule_needs_change, &cel_immutable_with_null,
              &cel_immutability_evadable},
    .check_node = check_pitfalls};

}  // namespace crdgate
