#include "validation/proofs/cel_canonical_text.hpp"

#include <algorithm>
#include <deque>
#include <ranges>
#include <utility>
#include <vector>

namespace crdgate::cel {
namespace {

class Renamer {
 public:
  explicit Renamer(std::span<const Alias> aliases) : enclosing_(aliases.size()) {
    for (const Alias& alias : aliases) scope_.emplace_back(alias.variable, alias.name);
  }

  /// Afterwards `expr` points into this renamer.
  void rename(Expr& expr) {
    if (expr.is_call("size")) expr.is_method = false;
    if (expr.is(Expr::Form::variable)) {
      const auto innermost = std::ranges::find(scope_ | std::views::reverse, expr.name, &Binding::first);
      if (innermost.base() != scope_.begin()) expr.name = innermost->second;
    }
    const std::size_t outer_size = scope_.size();
    for (Expr& operand : expr.operands) {
      rename(operand);
      // A loop's range lies outside the scope of its variables.
      if (&operand == &expr.operands.front()) declare_variables_of(expr);
    }
    scope_.resize(outer_size);
  }

 private:
  using Binding = std::pair<std::string_view, std::string_view>;

  void declare_variables_of(Expr& expr) {
    for (std::string_view& variable : expr.variables) {
      if (variable.empty()) continue;
      // No name in CEL starts with '#'.
      const std::string& name = names_.emplace_back('#' + std::to_string(scope_.size() - enclosing_));
      scope_.emplace_back(std::exchange(variable, name), name);
    }
  }

  std::size_t enclosing_;
  std::vector<Binding> scope_;
  std::deque<std::string> names_;
};

}  // namespace

std::string canonical_text(const Expr& expr, std::span<const Alias> aliases) {
  Expr renamed = expr;
  Renamer renamer(aliases);
  renamer.rename(renamed);
  return to_text(renamed);
}

}  // namespace crdgate::cel
