#include "validation/objects/cel_validation.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "validation/cel/evaluator.hpp"
#include "validation/document/text.hpp"
#include "validation/model/field_path.hpp"
#include "validation/model/shown_lengths.hpp"
#include "validation/objects/cel_causes.hpp"
#include "validation/objects/correlation.hpp"

namespace crdgate {
namespace {

/// Null for a field that its parent's type lacks, whose rules the server never runs.
const cel::Type* type_of_field(const cel::Type& parent, std::string_view name) {
  const cel::Field* field = parent.property(name);
  return field != nullptr && field->type->is_visible ? field->type : nullptr;
}

bool reaches_a_rule(const Schema& schema, const cel::Type& type) {
  if (!schema.has_cel_rules || !schema.cel_rules.empty()) return schema.has_cel_rules;
  if (type.kind == cel::Kind::list) return reaches_a_rule(*schema.items, *type.element);
  if (type.kind == cel::Kind::map) return reaches_a_rule(*schema.additional_properties, *type.element);
  return std::ranges::any_of(schema.properties, [&](const Property& property) {
    const cel::Type* field = type_of_field(type, property.name);
    return field != nullptr && reaches_a_rule(property.schema, *field);
  });
}

class CelWalk {
 public:
  CelWalk(cel::Programs& programs, ViolationSink& sink, bool ratchets)
      : programs_(programs),
        sink_(sink),
        evaluator_(programs.release(), programs.patterns(), programs.meter()),
        ratchets_(ratchets) {}

  struct RuleSubject {
    const Value& value;
    const Schema& schema;
    const cel::Type& type;
    const Path& path;
    Correlation& correlation;
  };

  void visit(const RuleSubject& at) {
    programs_.meter().spend();
    std::optional<RuleCauses> causes;
    if (sink_.causes != nullptr) causes.emplace(*sink_.causes, CheckedValue{at.value, at.schema, at.path});
    for (const CelRule& rule : at.schema.cel_rules) {
      if (!is_done()) check(at, rule, causes);
    }
    if (at.value.is_array() && at.schema.items) visit_items(at);
    if (at.value.is_object()) visit_members(at);
  }

 private:
  using RuleStatus = cel::Outcome::Status;

  bool is_done() const { return is_over_budget_ || sink_.is_full(); }

  void descend(const RuleSubject& from, const CheckedValue& to, const cel::Type& type) {
    if (to.value.is_null() || is_done()) return;
    Correlation correlation(from.correlation, to.path, to.value, to.schema);
    visit({to.value, to.schema, type, to.path, correlation});
  }

  void visit_items(const RuleSubject& at) {
    const Schema& schema = *at.schema.items;
    if (!schema.has_cel_rules || at.type.kind != cel::Kind::list) return;
    const auto items = at.value.items();
    for (std::size_t i = 0; i < items.size(); ++i)
      descend(at, {items[i], schema, at.path.index(i)}, *at.type.element);
  }

  void visit_members(const RuleSubject& at) {
    const bool is_map = at.type.kind == cel::Kind::map;
    programs_.meter().spend(at.value.members().size());
    for (const auto& [key, member] : at.value.members()) {
      const Schema* schema = at.schema.member(key);
      if (schema == nullptr || !schema->has_cel_rules) continue;
      if (const cel::Type* type = is_map ? at.type.element : type_of_field(at.type, key))
        descend(at, {member, *schema, is_map ? at.path.entry(key) : at.path.key(key)}, *type);
    }
  }

  static Violation violation_of(const RuleSubject& at, const CelRule& rule, std::string detail) {
    return {.path = at.path.str(),
            .field = at.path.field(),
            .constraint = Keyword::validations,
            .is_in_status = at.path.is_in_status(),
            .detail = std::move(detail),
            .position = at.value.position,
            .rule = &rule};
  }

  void leave_unchecked(const RuleSubject& at, const CelRule& rule, std::string_view reason) {
    sink_.add_unchecked(
        violation_of(at, rule, fmt::format("the CEL rule {} could not be run: {}", rule.title(), reason)));
  }

  const Value* old_of(const RuleSubject& at) {
    const Value* old = at.correlation.old(programs_.meter());
    return old != nullptr && !old->is_null() ? old : nullptr;
  }

  void check(const RuleSubject& at, const CelRule& rule, std::optional<RuleCauses>& causes) {
    const cel::Compiled& compiled = programs_.get(rule, at.type);
    if (!compiled.program)
      return leave_unchecked(at, rule, compiled.error ? compiled.error->what() : compiled.limit);
    const cel::Program& program = *compiled.program;
    const Value* old = program.uses_old_self ? old_of(at) : nullptr;
    if (program.uses_old_self && old == nullptr && !program.old_self_is_optional) return;

    const cel::Outcome outcome = evaluator_.run(program, at.value, old);
    if (outcome.status == RuleStatus::ok) {
      if (sink_.passed_rules != nullptr) sink_.passed_rules->insert(&rule);
      return;
    }
    if (outcome.status == RuleStatus::unchecked) return leave_unchecked(at, rule, outcome.text);
    if (outcome.status == RuleStatus::is_false) return report_false(at, rule, program, causes);
    if (causes) causes->add_error(rule, outcome);
    is_over_budget_ = outcome.status != RuleStatus::error;
    const char* wording = "makes the CEL rule {} fail with an error";
    if (outcome.status == RuleStatus::over_cost_limit)
      wording = "makes the CEL rule {} cost more than the limit of 1,000,000";
    if (outcome.status == RuleStatus::over_write_budget) {
      wording = "makes the CEL rules cost more than 10,000,000 in all, a limit that the rule {} passes";
    }
    Violation violation = violation_of(at, rule, fmt::format(fmt::runtime(wording), rule.title()));
    violation.exceeds_write_budget = outcome.status == RuleStatus::over_write_budget;
    violation.evaluated = printable(shorten(outcome.text, shown_length::message));
    sink_.add(std::move(violation));
  }

  void report_false(const RuleSubject& at, const CelRule& rule, const cel::Program& program,
                    std::optional<RuleCauses>& causes) {
    const cel::Outcome message = evaluate_message(at, rule);
    if (!program.uses_old_self && ratchets_ && at.correlation.is_unchanged(programs_.meter())) return;
    if (causes) causes->add_false(rule, message);
    Violation violation = violation_of(at, rule, "breaks the CEL rule " + rule.title());
    violation.evaluated = printable(shorten(message.text, shown_length::message));
    if (programs_.release().has(Feature::cel_reason_and_field_path) && !rule.field_path.empty()) {
      const auto steps = parse_field_path(rule.field_path, true);
      if (steps) point_at(violation, &at.value, at.path, *steps);
    }
    sink_.add(std::move(violation));
  }

  static void point_at(Violation& violation, const Value* value, const Path& path,
                       std::span<const std::string> steps) {
    if (value != nullptr) violation.position = value->position;
    if (steps.empty()) {
      violation.path = path.str();
      return;
    }
    point_at(violation, value != nullptr ? value->find(steps.front()) : nullptr, path.key(steps.front()),
             steps.subspan(1));
  }

  /// The server gives a `messageExpression` the old value if any rule of its schema has a use for that.
  bool has_transition_rule(const RuleSubject& at) {
    return std::ranges::any_of(at.schema.cel_rules, [&](const CelRule& rule) {
      const auto& program = programs_.get(rule, at.type).program;
      return program && program->uses_old_self;
    });
  }

  /// The outcome of the rule's `messageExpression`. It has a text only if the server would show that.
  cel::Outcome evaluate_message(const RuleSubject& at, const CelRule& rule) {
    constexpr std::size_t longest_message = 5120;
    if (rule.message_expression.empty() || !programs_.release().has(Feature::cel_message_expression))
      return {RuleStatus::ok};
    const auto& program = programs_.get(rule, at.type, cel::Programs::Part::message_expression).program;
    if (!program) return {RuleStatus::unchecked};
    const Value* old = program->uses_old_self && has_transition_rule(at) ? old_of(at) : nullptr;
    const cel::Outcome outcome = evaluator_.run(*program, at.value, old);
    is_over_budget_ =
        outcome.status == RuleStatus::over_cost_limit || outcome.status == RuleStatus::over_write_budget;
    const std::string_view text = trim(outcome.text);
    const bool is_usable = outcome.status == RuleStatus::ok && text.size() <= longest_message &&
                           text.find('\n') == std::string_view::npos;
    return {outcome.status, std::string(is_usable ? text : "")};
  }

  cel::Programs& programs_;
  ViolationSink& sink_;
  cel::Evaluator evaluator_;
  bool ratchets_;
  bool is_over_budget_ = false;
};

}  // namespace

void run_cel_rules(const CelSubject& subject, cel::Programs& programs, ViolationSink& sink) {
  if (!subject.schema.has_cel_rules || subject.value.is_null() || !programs.release().has(Feature::cel_rules))
    return;
  Correlation correlation(subject.value, subject.old, subject.schema);
  CelWalk(programs, sink, subject.ratchets)
      .visit({subject.value, subject.schema, programs.type_of(subject.schema, subject.is_root), Path(),
              correlation});
}

bool has_rules_to_run(const Schema& root, cel::Programs& programs) {
  return reaches_a_rule(root, programs.type_of(root, true));
}

bool stops_cel_rules(const Violation& violation) {
  constexpr std::array stopping{Keyword::type,          Keyword::format,     Keyword::required,
                                Keyword::enumeration,   Keyword::max_length, Keyword::max_items,
                                Keyword::max_properties};
  return violation.branch_stops_rules ||
         std::ranges::any_of(stopping, [&](Keyword keyword) { return violation.breaks(keyword); });
}

}  // namespace crdgate
