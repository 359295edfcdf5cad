#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/model/field_path.hpp"
#include "validation/rules/cel_cost.hpp"
#include "validation/rules/not_checked.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Edge = Node::Edge;

constexpr Rule cel_rule_malformed{
    "cel-rule-malformed",
    Category::invalid,
    Severity::error,
    "An entry of `x-kubernetes-validations` has no rule, or an unusable message, reason or field path.",
    "A rule of several lines needs a one-line `message`, "
    "and `fieldPath` must lead to a declared field outside any list.",
    {.bad = R"(
type: string
x-kubernetes-validations:
  - rule: self != ''
    reason: Required
)",
     .good = R"(
type: string
x-kubernetes-validations:
  - rule: self != ''
    reason: FieldValueRequired
)"},
};

constexpr Rule cel_compile_error{
    "cel-compile-error",
    Category::invalid,
    Severity::error,
    "A CEL rule or a message expression does not compile in the target release.",
    "Its syntax, types, constants and regular expressions are checked as the API server checks them. "
    "An update may keep a stored expression that needs the next release.",
    {.bad = R"(
type: object
properties:
  replicas: {type: integer}
x-kubernetes-validations:
  - rule: self.replcas > 0
)",
     .good = R"(
type: object
properties:
  replicas: {type: integer}
required: [replicas]
x-kubernetes-validations:
  - rule: self.replicas > 0
)"},
};

constexpr Rule old_self_misplaced{
    "old-self-misplaced",
    Category::invalid,
    Severity::error,
    "A rule uses `oldSelf` in the items of a list that is not a map, "
    "or sets `optionalOldSelf` without using it.",
    "Only keys can pair an item with its earlier self.",
    {.bad = R"(
type: array
items:
  type: integer
  x-kubernetes-validations:
    - rule: self == oldSelf
)",
     .good = R"(
type: array
items: {type: integer}
maxItems: 9
x-kubernetes-validations:
  - rule: self == oldSelf
)"},
};

bool has_line_break(std::string_view text) {
  return text.find_first_of("\r\n") != std::string_view::npos;
}

bool is_blank_but_set(std::string_view text) {
  return !text.empty() && trim(text).empty();
}

bool has_earlier_self(const Node& node) {
  if (node.is_root()) return true;
  return (node.edge != Edge::items || node.parent->schema.list_type == "map") &&
         has_earlier_self(*node.parent);
}

void check_rule(RuleContext& in, const Node& node, const CelRule& rule) {
  const auto fault = [&](const Rule& kind, std::string_view key, std::string message, const char* fix) {
    in.flag(kind, {node.path.field(), rule.source[key].position(), node.version.name}, std::move(message),
            fix);
  };
  if (trim(rule.rule).empty()) {
    fault(cel_rule_malformed, "rule", "a CEL rule is empty", "Write the expression under rule.");
  } else if (is_blank_but_set(rule.message) || has_line_break(trim(rule.message))) {
    fault(cel_rule_malformed, "message", "a CEL rule's message is blank or has a line break",
          "Write it on one line.");
  } else if (has_line_break(trim(rule.rule)) && rule.message.empty()) {
    fault(cel_rule_malformed, "rule", "a CEL rule of several lines has no message", "Add a message.");
  }
  if (in.has(Feature::cel_message_expression) && is_blank_but_set(rule.message_expression)) {
    fault(cel_rule_malformed, "messageExpression", "a CEL rule's messageExpression is blank", "Remove it.");
  }
  constexpr std::array<std::string_view, 4> reasons{"FieldValueInvalid", "FieldValueForbidden",
                                                    "FieldValueRequired", "FieldValueDuplicate"};
  if (in.has(Feature::cel_reason_and_field_path) && rule.reason &&
      std::ranges::count(reasons, *rule.reason) == 0) {
    fault(cel_rule_malformed, "reason", fmt::format("{} is not a reason", quote(*rule.reason)),
          "Use FieldValueInvalid, FieldValueForbidden, FieldValueRequired or FieldValueDuplicate.");
  }
  if (in.has(Feature::cel_reason_and_field_path) && !rule.field_path.empty()) {
    const auto steps = parse_field_path(rule.field_path, true);
    if (!steps || has_line_break(rule.field_path) || follow_field_path(node.schema, *steps) == nullptr) {
      fault(cel_rule_malformed, "fieldPath",
            fmt::format("the fieldPath {} does not lead to a declared field", quote(rule.field_path)),
            "Write it from this schema, as .name or ['name'] steps, and not into a list.");
    }
  }
}

void check_cel_rules(RuleContext& in, const Node& node) {
  if (!in.has(Feature::cel_rules)) return;
  for (const CelRule& rule : node.schema.cel_rules) check_rule(in, node, rule);
}

/// Compiles and prices the expressions of a CRD.
class Compilation {
 public:
  explicit Compilation(RuleContext& in) : in_(in), programs_(in.validator.programs()) {
    if (in.stored != nullptr) walk_schemas(*in.stored, [&](const Node& node) { note_stored(node.schema); });
    for (const Finding& finding : in.sink.found()) {
      if (std::ranges::count(structure_rules.rules, finding.rule) > 0)
        unsound_.emplace(finding.version, finding.field);
    }
    for (const DecodingFault& fault : in.crd.decoding_faults) {
      if (fault.kind == DecodingFault::Kind::wrong_type) unsound_.emplace(fault.version, fault.field);
    }
  }

  void run() {
    walk_schemas(in_.crd, [&](const Node& node) {
      if (node.is_root()) {
        if (costs_) costs_->report();
        costs_.emplace(in_, node.version);
      }
      if (node.in_combinator()) return;
      for (const CelRule& rule : node.schema.cel_rules) {
        const cel::Program* program = compile(node, {rule});
        if (program == nullptr) continue;
        check_old_self(node, rule, *program);
        if (in_.has(Feature::cel_message_expression)) compile(node, {rule, Part::message_expression});
      }
    });
    if (costs_) costs_->report();
  }

 private:
  using Part = cel::Programs::Part;

  void note_stored(const Schema& schema) {
    for (const CelRule& rule : schema.cel_rules) {
      stored_.emplace(Part::rule, rule.rule);
      stored_.emplace(Part::message_expression, rule.message_expression);
    }
  }

  /// Where the structure is at fault, the types are too, and a type error would only repeat that.
  bool is_sound(const Node& node) const {
    const std::string version(node.version.name);
    const std::string field = node.path.field();
    auto next = unsound_.lower_bound({version, field});
    for (; next != unsound_.end() && next->first == version && next->second.starts_with(field); ++next) {
      if (is_within(next->second, field)) return false;
    }
    return true;
  }

  const cel::Program* compile(const Node& node, const CelExpression& expression) {
    if (trim(expression.text()).empty()) return nullptr;
    const auto& [program, error, limit] =
        programs_.get(expression.rule, self_type(node, programs_), expression.part,
                      stored_.contains({expression.part, expression.text()}));
    if (program) {
      costs_->add(node, expression, *program);
      return &*program;
    }
    if (!error) {
      in_.flag(not_checked, expression.place(node),
               fmt::format("the {} was not checked: {}", expression.noun(), limit),
               "Check the CRD with kubectl apply --dry-run=server.");
    } else if (is_sound(node)) {
      in_.flag(cel_compile_error, expression.place(node, error->offset),
               fmt::format("the {} does not compile: {}", expression.noun(), error->what()), error->fix);
    }
    return nullptr;
  }

  void check_old_self(const Node& node, const CelRule& rule, const cel::Program& program) {
    if (program.uses_old_self && !has_earlier_self(node)) {
      in_.flag(old_self_misplaced,
               CelExpression{rule}.place(node, cel::find_old_self(program.ast.root)->offset),
               "a CEL rule uses oldSelf inside a list whose items have no keys",
               "Make the list a map, or move the rule up to the list.");
    } else if (!program.uses_old_self && rule.optional_old_self.has_value() &&
               in_.has(Feature::cel_optional_old_self)) {
      in_.flag(old_self_misplaced,
               {node.path.field(), rule.source["optionalOldSelf"].position(), node.version.name},
               "optionalOldSelf is set, but the rule does not use oldSelf", "Remove it.");
    }
  }

  RuleContext& in_;
  cel::Programs& programs_;
  std::set<std::pair<Part, std::string_view>> stored_;
  /// Versions and fields.
  std::set<std::pair<std::string, std::string>> unsound_;
  std::optional<CostCheck> costs_;
};

void compile_cel_rules(RuleContext& in) {
  const auto has_rules = [](const Version& version) {
    return version.schema && version.schema->has_cel_rules;
  };
  if (in.compiles_cel() && std::ranges::any_of(in.crd.versions, has_rules)) Compilation(in).run();
}

}  // namespace

const RuleGroup cel_rules{.title = "CEL rules",
                          .rules = {&cel_rule_malformed, &cel_compile_error, &old_self_misplaced,
                                    &cel_rule_too_costly, &cel_schema_too_costly, &cel_cost_near_limit},
                          .check_node = check_cel_rules,
                          .check_last = compile_cel_rules};

}  // namespace crdgate
