#include "validation/cel/program.hpp"

#include <fmt/format.h>

#include "validation/cel/literals.hpp"
#include "validation/cel/parser.hpp"

namespace crdgate::cel {

Program compile(std::string_view text, const Variables& variables, Kind result, Environment environment,
                Patterns& patterns, WorkMeter& meter) {
  if (!variables.self.is_visible) {
    throw CompileError(
        0, "its schema lacks a type, so self has none",
        "Give the schema, its items or values, and the schemas above it a type that fits them.");
  }
  meter.spend(text.size());
  Program program{parse(text, environment.release), &variables.self, variables.old_self_is_optional};
  program.slots = check_types(program.ast, variables, environment, meter);
  const Expr& root = program.ast.root;
  if (root.type->kind != result) {
    throw CompileError(root.offset,
                       fmt::format("its result is of type {}, not {}", to_text(*root.type), name_of(result)),
                       result == Kind::boolean ? "End it with a comparison." : "Convert it with string().");
  }
  check_literals(program.ast, environment, patterns, meter);
  program.uses_old_self = find_old_self(root) != nullptr;
  return program;
}

const Compiled& Programs::get(const CelRule& rule, const Type& self, Part part, bool stored) {
  // Being stored only lends a rule the features of the next release.
  const auto as_new = compiled_.find({&rule, &self, part, false});
  if (as_new != compiled_.end() && as_new->second.program && release_ == newest_release)
    return as_new->second;
  const std::tuple key(&rule, &self, part, stored);
  if (const auto known = compiled_.find(key); known != compiled_.end()) return known->second;
  const bool is_rule = part == Part::rule;
  const bool old_self_is_optional =
      rule.optional_old_self.value_or(false) && release_.has(Feature::cel_optional_old_self);
  Compiled compiled;
  try {
    compiled.program = compile(is_rule ? rule.rule : rule.message_expression, {self, old_self_is_optional},
                               is_rule ? Kind::boolean : Kind::string, {release_, stored}, patterns_, meter_);
    // The server checks a message as if `oldSelf` were optional, and then gives it the bare value.
    if (!is_rule) compiled.program->old_self_is_optional = false;
  } catch (const CompileError& error) {
    compiled.error = error;
  } catch (const LimitExceeded& limit) {
    compiled.limit = limit.what();
  }
  return compiled_.emplace(key, std::move(compiled)).first->second;
}

}  // namespace crdgate::cel
