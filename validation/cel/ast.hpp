#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "validation/cel/arena.hpp"
#include "validation/cel/value.hpp"

namespace crdgate::cel {

struct Overload;

enum class Macro : std::uint8_t {
  all,
  exists,
  exists_one,
  filter,
  /// `map` and `transformList`.
  map,
  transform_map,
  transform_map_entry,
  opt_map,
  opt_flat_map,
  sort_by
};

/// A node of the syntax tree. Macros stay as they were written: they are not expanded into loops.
struct Expr {
  enum class Form : std::uint8_t {
    /// `constant`.
    literal,
    /// `name`, which is a type's if the checker gives it a `constant`.
    variable,
    /// `operands[0].name`, or `.?name` if `is_optional`.
    select,
    /// `has(operands[0].name)`.
    has,
    /// `operands[0][operands[1]]`, or `[?...]` if `is_optional`.
    index,
    /// `name(operands...)`. A method's receiver is its first operand. An operator is named by its sign.
    call,
    /// Two or more operands.
    logical_and,
    logical_or,
    /// `operands[0] ? operands[1] : operands[2]`.
    conditional,
    list,
    /// Keys and values by turns.
    map,
    /// `name{...}`: the names of fields, as string literals, and their values by turns.
    message,
    /// `range().name(variables..., predicate(), transform())`.
    comprehension
  };

  bool is(Form wanted) const { return form == wanted; }
  bool is_call(std::string_view function) const { return is(Form::call) && name == function; }
  bool is_operator() const;

  const Expr& range() const { return operands.front(); }
  /// Null if the macro has none.
  const Expr* predicate() const { return has_predicate ? &operands[1] : nullptr; }
  const Expr* transform() const {
    return operands.size() > (has_predicate ? 2U : 1U) ? &operands.back() : nullptr;
  }
  bool has_two_variables() const { return !variables[1].empty(); }

  Form form = Form::literal;
  Macro macro = Macro::all;
  bool is_method = false;
  bool is_optional = false;
  /// An item or a value that `?` leaves out of its list, map or message when it is none.
  bool is_optional_entry = false;
  bool has_predicate = false;
  /// Of its token in the text, in bytes: the name, the operator or the opening bracket.
  std::uint32_t offset = 0;
  std::string_view name;
  std::array<std::string_view, 2> variables;
  std::vector<Expr> operands;
  /// A literal's value. The checker also sets it for a type name, and a constant conversion, list or map.
  std::optional<Value> constant;

  // Set by the checker.

  const Type* type = nullptr;
  /// Where a variable's value is kept, or a comprehension's first variable. The second follows it.
  std::uint32_t slot = 0;
  /// The property that `select` or `has` names, if its operand is an object.
  const Field* field = nullptr;
  /// The overloads that fit a call or an index. If there are several, the values decide at run time.
  std::span<const Overload* const> overloads;
};

inline constexpr std::uint32_t self_slot = 0;
inline constexpr std::uint32_t old_self_slot = 1;

/// A tree, and the storage that it points into.
struct Ast {
  Arena arena;
  Expr root;
};

/// Calls `visit` for every node, parents first.
template <typename Visit>
void for_each_expr(const Expr& expr, const Visit& visit) {
  visit(expr);
  for (const Expr& operand : expr.operands) for_each_expr(operand, visit);
}

/// The first use of the name `oldSelf`, which makes a rule a transition rule even if a loop declares it.
const Expr* find_old_self(const Expr& expr);

/// "a.b.c", if the expression is no more than that.
std::optional<std::string> qualified_name(const Expr& expr);

/// CEL that means the same. Expressions that differ only in layout, comments, quotes or needless parentheses
/// give the same text.
std::string to_text(const Expr& expr);

/// The text of `to_text`, short and printable, for a message.
std::string excerpt_of(const Expr& expr);

}  // namespace crdgate::cel
