#include "validation/cel/literals.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "validation/cel/interpreter.hpp"
#include "validation/cel/library/library.hpp"
#include "validation/cel/unifier.hpp"
#include "validation/document/text.hpp"

namespace crdgate::cel {
namespace {

bool is_conversion(const Expr& call) {
  constexpr std::array<std::string_view, 10> names{"bool", "bytes",  "double",    "duration", "dyn",
                                                   "int",  "string", "timestamp", "type",     "uint"};
  return call.is(Expr::Form::call) && call.operands.size() == 1 && std::ranges::count(names, call.name) > 0;
}

bool is_string_constant(const Expr& expr) {
  return expr.constant && expr.constant->is(Kind::string);
}

class LiteralChecker {
 public:
  LiteralChecker(Arena& arena, Environment environment, Patterns& patterns, WorkMeter& meter)
      : environment_(environment),
        runtime_(environment.release, arena, patterns, meter),
        types_(environment.release, arena, meter) {}

  void check(Expr& expr, bool may_mix_types) {
    const bool is_format = expr.is_call("format");
    for (Expr& operand : expr.operands) check(operand, may_mix_types || is_format);
    const bool is_container = expr.is(Form::list) || expr.is(Form::map);
    if (is_container && !may_mix_types &&
        environment_.release.has(Feature::cel_mixed_literals_checked_last)) {
      check_uniform(expr, 0);
      if (expr.is(Form::map)) check_uniform(expr, 1);
    }
    if (is_container || is_conversion(expr)) fold(expr);
    if (is_format) check_format(expr);
    if (expr.is_call("matches") || expr.is_call("find") || expr.is_call("findAll")) check_patterns(expr);
    if (expr.is(Form::index)) check_index(expr.operands[1]);
    if (expr.is_call("in")) check_membership(expr);
  }

 private:
  using Form = Expr::Form;

  /// Of a list's items, or from `first` of a map's keys or values.
  void check_uniform(const Expr& container, std::size_t first) {
    const Type* common = nullptr;
    for (std::size_t i = first; i < container.operands.size(); i += container.is(Form::map) ? 2 : 1) {
      const Expr& entry = container.operands[i];
      const Type* type = entry.is_optional_entry ? entry.type->element : entry.type;
      if (type == nullptr)
        throw CompileError(entry.offset, "? needs an optional here, not dyn", "Remove dyn().");
      if (common == nullptr) common = type;
      if (types_.same(*common, *type)) continue;
      throw CompileError(
          entry.offset,
          fmt::format("a {} mixes the types {} and {}", container.is(Form::map) ? "map" : "list",
                      to_text(*common), to_text(*type)),
          "Give all its entries one type, or wrap each in dyn().");
    }
  }

  void fold(Expr& expr) {
    if (!std::ranges::all_of(expr.operands, [](const Expr& operand) { return operand.constant.has_value(); }))
      return;
    const auto refuse = [&](std::string_view reason) {
      return CompileError(
          expr.offset, fmt::format("{} always fails: {}", excerpt_of(expr), printable(reason)),
          expr.is_call("duration") ? "Write a duration in h, m, s, ms, us and ns, such as '24h'."
                                   : "Correct the constant.");
    };
    try {
      runtime_.reset_cost();
      expr.constant = interpret(expr, {}, runtime_);
    } catch (const Panic& panic) {
      throw refuse(panic.what());
    }
    if (expr.constant->is_error() && expr.is(Form::call)) throw refuse(expr.constant->text());
  }

  void check_pattern(const Expr& pattern) {
    if (!is_string_constant(pattern)) return;
    if (const auto fault = runtime_.patterns().fault(pattern.constant->text(), environment_.release)) {
      throw CompileError(
          pattern.offset,
          fmt::format("{} is not a regular expression: {}", quote(pattern.constant->text()), *fault),
          "Write it in Go's syntax, which has no lookaround or back-references.");
    }
  }

  void check_patterns(const Expr& call) {
    check_pattern(call.operands[1]);
    // The server's own check takes the first argument for the pattern, in the global form too.
    if (!call.is_method && call.operands[0].is(Form::literal) &&
        environment_.has(since_feature(Feature::cel_pattern_literals_checked))) {
      check_pattern(call.operands[0]);
    }
  }

  static void check_index(const Expr& key) {
    if (!key.constant) return;
    const Kind kind = key.constant->kind();
    if (is_number(kind) || kind == Kind::string || kind == Kind::boolean) return;
    throw CompileError(key.offset, fmt::format("a constant of type {} cannot be an index", name_of(kind)),
                       "Use a number, a string or a bool.");
  }

  void check_membership(const Expr& call) const {
    const Expr& list = call.operands[1];
    if (!environment_.release.has(Feature::cel_bytes_in_constant_list) && list.constant &&
        list.type->kind == Kind::list && list.type->element->kind == Kind::bytes) {
      throw CompileError(call.offset, "this release's API server fails on in with a constant list of bytes",
                         "Compare with == instead.");
    }
  }

  /// The part of a value that `%s` cannot write, if any.
  static const Expr* unwritable(const Expr& value) {
    if (!clause_takes('s', value.type->kind)) return &value;
    if (!value.is(Form::list) && !value.is(Form::map)) return nullptr;
    for (const Expr& operand : value.operands) {
      if (const Expr* found = unwritable(operand)) return found;
    }
    return nullptr;
  }

  static void check_format(const Expr& call) {
    const Expr& text = call.operands[0];
    const Expr& values = call.operands[1];
    if (!text.is(Form::literal) || !is_string_constant(text) || !values.is(Form::list)) return;
    std::size_t used = 0;
    for (std::string_view rest = text.constant->text(); !rest.empty();) {
      const auto clause = take_clause(rest);
      if (!clause) {
        throw CompileError(text.offset, "the format string has a malformed clause",
                           "Use %s, %d, %f, %e, %b, %o, %x, %X or %%.");
      }
      if (clause->verb == 0) continue;
      if (++used > values.operands.size()) continue;
      const Expr& value = values.operands[used - 1];
      const Expr* bad = clause->verb == 's' ? unwritable(value) : &value;
      if (bad != nullptr && !clause_takes(clause->verb, bad->type->kind)) {
        throw CompileError(
            bad->offset,
            fmt::format("%{} cannot format a value of type {}", clause->verb, to_text(*bad->type)),
            "Use another clause, or convert the value.");
      }
    }
    if (used != values.operands.size()) {
      throw CompileError(values.offset,
                         fmt::format("format() has {} for {}", count_of(values.operands.size(), "value"),
                                     count_of(used, "clause")),
                         "Give one value for each clause.");
    }
  }

  Environment environment_;
  Runtime runtime_;
  Unifier types_;
};

}  // namespace

void check_literals(Ast& ast, Environment environment, Patterns& patterns, WorkMeter& meter) {
  LiteralChecker(ast.arena, environment, patterns, meter).check(ast.root, false);
}

}  // namespace crdgate::cel
