#include "validation/cel/evaluator.hpp"

#include "validation/cel/containers.hpp"
#include "validation/cel/interpreter.hpp"

namespace crdgate::cel {

Outcome Evaluator::run(const Program& program, const Json& self, const Json* old_self) {
  const Arena::Mark mark = arena_.mark();
  runtime_.reset_cost();
  Outcome outcome = outcome_of(program, self, old_self);
  arena_.rewind(mark);
  outcome.cost = runtime_.cost();
  if (outcome.cost > budget_) return {Outcome::Status::over_write_budget, {}, outcome.cost};
  budget_ -= outcome.cost;
  return outcome;
}

Outcome Evaluator::outcome_of(const Program& program, const Json& self, const Json* old_self) {
  using Status = Outcome::Status;
  try {
    slots_.resize(program.slots);
    slots_[self_slot] = read(runtime_, self, *program.self);
    Value& old = slots_[old_self_slot];
    old = program.old_self_is_optional ? Value::none() : Value::error("there is no oldSelf");
    if (old_self != nullptr && program.uses_old_self) {
      old = read(runtime_, *old_self, *program.self);
      if (program.old_self_is_optional) old = runtime_.optional(old);
    }
    const Value result = interpret(program.ast.root, slots_, runtime_);
    if (result.is_error())
      return {.status = Status::error,
              .text = std::string(result.text()),
              .server_words = std::string(result.server_words())};
    if (result.kind() != program.ast.root.type->kind) return {Status::is_false};
    if (result.is(Kind::string)) return {Status::ok, std::string(result.text())};
    return {result.as_bool() ? Status::ok : Status::is_false};
  } catch (const CostLimitExceeded&) {
    return {Status::over_cost_limit};
  } catch (const Panic& panic) {
    return {.status = Status::error, .text = panic.what(), .server_words = panic.server_words};
  } catch (const LimitExceeded& limit) {
    return {Status::unchecked, limit.what()};
  }
}

}  // namespace crdgate::cel
