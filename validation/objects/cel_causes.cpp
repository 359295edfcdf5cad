#include "validation/objects/cel_causes.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/formats/go_text.hpp"
#include "validation/model/field_path.hpp"

namespace crdgate {
namespace {

constexpr std::string_view no_further_rules = "no further validation rules will be run";

/// The rule's `fieldPath` as `.a[key].b`. The first step has a dot even before a bracket.
std::string server_field_path(const CelRule& rule, const Schema& start) {
  std::string text;
  const Schema* schema = &start;
  for (const std::string& step :
       parse_field_path(rule.field_path, true).value_or(std::vector<std::string>())) {
    if (schema == nullptr) return "";
    text += schema->properties.empty() ? fmt::format("{}[{}]", text.empty() ? "." : "", step) : '.' + step;
    schema = follow_field_path(*schema, {&step, 1});
  }
  return text;
}

Cause::Reason reason_of(const CelRule& rule) {
  if (rule.reason == "FieldValueForbidden") return Cause::Reason::forbidden;
  if (rule.reason == "FieldValueRequired") return Cause::Reason::required;
  return rule.reason == "FieldValueDuplicate" ? Cause::Reason::duplicate : Cause::Reason::invalid;
}

}  // namespace

std::string RuleCauses::field_with(std::string_view steps) const {
  if (at_.path.is_root() && !steps.empty()) return std::string(steps.substr(1));
  return causes_.field(at_.path).append(steps);
}

void RuleCauses::add_false(const CelRule& rule, const cel::Outcome& message) {
  using Status = cel::Outcome::Status;
  const Release release = causes_.release();
  const bool has_reason_and_path = release.has(Feature::cel_reason_and_field_path);
  const std::string steps = kept_steps_ + (has_reason_and_path ? server_field_path(rule, at_.schema) : "");
  if (release < wording_since::field_path_of_one_rule) kept_steps_ = steps;

  if (message.status == Status::over_write_budget || message.status == Status::over_cost_limit) {
    return causes_.add_invalid(
        Cause::Check::rules, field_with(steps), at_.schema.type,
        message.status == Status::over_write_budget
            ? fmt::format("messageExpression evaluation failed due to running out of cost budget, {}",
                          no_further_rules)
            : fmt::format("{} due to call cost exceeds limit for messageExpression: {}", no_further_rules,
                          go_quoted(rule.message_expression)));
  }
  Cause cause{Cause::Check::rules, has_reason_and_path ? reason_of(rule) : Cause::Reason::invalid,
              field_with(steps)};
  if (cause.reason == Cause::Reason::invalid || cause.reason == Cause::Reason::duplicate) {
    cause.value = release < wording_since::values_in_rule_causes              ? go_quoted(at_.schema.type)
                  : at_.schema.type == "object" || at_.schema.type == "array" ? ""
                                                                              : causes_.shown(at_.value);
  }
  if (cause.reason != Cause::Reason::duplicate) {
    cause.detail = !message.text.empty()   ? message.text
                   : !rule.message.empty() ? std::string(trim(rule.message))
                                           : fmt::format("failed rule: {}", trim(rule.rule));
  }
  causes_.add(std::move(cause));
}

void RuleCauses::add_error(const CelRule& rule, const cel::Outcome& outcome) {
  const std::string_view name = trim(rule.message.empty() ? rule.rule : rule.message);
  std::string detail;
  if (outcome.status == cel::Outcome::Status::over_write_budget) {
    detail = fmt::format("validation failed due to running out of cost budget, {}", no_further_rules);
  } else if (outcome.status == cel::Outcome::Status::over_cost_limit) {
    detail = fmt::format(
        "'operation cancelled: actual cost limit exceeded': {} due to call cost exceeds limit for rule: {}",
        no_further_rules, name);
  } else if (outcome.server_words.starts_with("no such overload")) {
    detail = fmt::format(
        "'{}': call arguments did not match a supported operator, function or macro signature for rule: {}",
        outcome.server_words, name);
  } else {
    detail = fmt::format("{} evaluating rule: {}", outcome.server_words, name);
  }
  causes_.add_invalid(Cause::Check::rules, field_with(kept_steps_), at_.schema.type, std::move(detail));
}

}  // namespace crdgate
