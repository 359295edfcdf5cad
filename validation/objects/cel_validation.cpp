#include "validation/objects/cel_validation.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "validation/cel/evaluator.hpp"
#include "validation/document/text.hpp"
#include "validation/model/field_path.hpp"
#include "validation/model/shown_lengths.hpp"
#include "validation/objects/cel_correlation.hpp"

namespace crdgate {
namespace {

class CelWalk {
 public:
  CelWalk(cel::Programs& programs, ViolationSink& sink)
      : programs_(programs),
        sink_(sink),
        evaluator_(programs.release(), programs.patterns(), programs.meter()) {}

  struct RuleSubject {
    const Value& value;
    const Value* old;
    const Schema& schema;
    const cel::Type& type;
    const Path& path;
    /// The nearest value, here or above, that has an old one. Null if nothing is forgiven.
    Correlation* correlation;
  };

  void visit(const RuleSubject& at) {
    programs_.meter().spend();
    for (const CelRule& rule : at.schema.cel_rules) {
      if (!is_done()) check(at, rule);
    }
    if (at.value.is_array() && at.schema.items) visit_items(at);
    if (at.value.is_object()) visit_members(at);
  }

 private:
  using RuleStatus = cel::Outcome::Status;

  bool is_done() const { return is_over_budget_ || sink_.is_full(); }

  void descend(RuleSubject at) {
    if (at.value.is_null() || is_done()) return;
    if (at.correlation == nullptr || at.old == nullptr) return visit(at);
    Correlation own(at.value, *at.old, at.schema);
    at.correlation = &own;
    visit(at);
  }

  void visit_items(const RuleSubject& at) {
    const Schema& schema = *at.schema.items;
    if (!schema.has_cel_rules || at.type.kind != cel::Kind::list) return;
    const OldItems old_items(at.old, at.schema, programs_.meter());
    const auto items = at.value.items();
    for (std::size_t i = 0; i < items.size(); ++i) {
      descend(
          {items[i], old_items.find(items[i]), schema, *at.type.element, at.path.index(i), at.correlation});
    }
  }

  void visit_members(const RuleSubject& at) {
    const bool is_map = at.type.kind == cel::Kind::map;
    programs_.meter().spend(at.value.members().size());
    for (const auto& [key, member] : at.value.members()) {
      const Schema* schema = at.schema.member(key);
      if (schema == nullptr || !schema->has_cel_rules) continue;
      // The server never runs the rules of a field that its parent's type lacks.
      const cel::Field* field = at.type.property(key);
      if (!is_map && (field == nullptr || !field->type->is_visible)) continue;
      // Ratcheting cannot tell whether `apiVersion` or `kind` has changed, since a conversion sets them.
      const bool is_type_meta = at.path.is_root() && (key == "apiVersion" || key == "kind");
      descend({member, at.old != nullptr ? at.old->find(key) : nullptr, *schema,
               is_map ? *at.type.element : *field->type, is_map ? at.path.entry(key) : at.path.key(key),
               is_type_meta ? nullptr : at.correlation});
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

  void check(const RuleSubject& at, const CelRule& rule) {
    const cel::Compiled& compiled = programs_.get(rule, at.type);
    if (!compiled.program)
      return leave_unchecked(at, rule, compiled.error ? compiled.error->what() : compiled.limit);
    const cel::Program& program = *compiled.program;
    const Value* old = at.old != nullptr && !at.old->is_null() ? at.old : nullptr;
    if (program.uses_old_self && old == nullptr && !program.old_self_is_optional) return;

    const cel::Outcome outcome = evaluator_.run(program, at.value, old);
    if (outcome.status == RuleStatus::ok) return;
    if (outcome.status == RuleStatus::unchecked) return leave_unchecked(at, rule, outcome.text);
    if (outcome.status == RuleStatus::is_false) return report_false(at, rule, program, old);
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
                    const Value* old) {
    std::string message = evaluate_message(at, rule, program.uses_old_self ? old : nullptr);
    if (!program.uses_old_self && at.correlation != nullptr &&
        at.correlation->is_unchanged(programs_.meter()))
      return;
    Violation violation = violation_of(at, rule, "breaks the CEL rule " + rule.title());
    violation.evaluated = std::move(message);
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

  /// What the rule's `messageExpression` gives, if the server would show that.
  std::string evaluate_message(const RuleSubject& at, const CelRule& rule, const Value* old) {
    constexpr std::size_t longest_message = 5120;
    if (rule.message_expression.empty() || !programs_.release().has(Feature::cel_message_expression))
      return {};
    const auto& program = programs_.get(rule, at.type, cel::Programs::Part::message_expression).program;
    if (!program) return {};
    const cel::Outcome outcome = evaluator_.run(*program, at.value, old);
    is_over_budget_ =
        outcome.status == RuleStatus::over_cost_limit || outcome.status == RuleStatus::over_write_budget;
    const std::string_view text = trim(outcome.text);
    const bool is_usable = outcome.status == RuleStatus::ok && text.size() <= longest_message &&
                           text.find('\n') == std::string_view::npos;
    return is_usable ? printable(shorten(text, shown_length::message)) : "";
  }

  cel::Programs& programs_;
  ViolationSink& sink_;
  cel::Evaluator evaluator_;
  bool is_over_budget_ = false;
};

}  // namespace

void run_cel_rules(const CelSubject& subject, cel::Programs& programs, ViolationSink& sink) {
  if (!subject.schema.has_cel_rules || subject.value.is_null() || !programs.release().has(Feature::cel_rules))
    return;
  std::optional<Correlation> correlation;
  if (subject.ratchets && subject.old != nullptr)
    correlation.emplace(subject.value, *subject.old, subject.schema);
  CelWalk(programs, sink)
      .visit({subject.value, subject.old, subject.schema, programs.type_of(subject.schema, subject.is_root),
              Path(), correlation ? &*correlation : nullptr});
}

bool stops_cel_rules(const Violation& violation) {
  const Keyword* keyword = std::get_if<Keyword>(&violation.constraint);
  return violation.branch_stops_rules || (keyword != nullptr && keyword_stops_cel_rules(*keyword));
}

bool keyword_stops_cel_rules(Keyword keyword) {
  constexpr std::array stopping{Keyword::type,          Keyword::format,     Keyword::required,
                                Keyword::enumeration,   Keyword::max_length, Keyword::max_items,
                                Keyword::max_properties};
  return std::ranges::count(stopping, keyword) > 0;
}

}  // namespace crdgate
