#pragma once

#include "validation/cel/ast.hpp"
#include "validation/proofs/cel_assumptions.hpp"

// How the partial evaluator combines the results that expressions may have.
namespace crdgate::cel {

inline Results truth_of(bool flag) {
  return flag ? may_be::yes : may_be::no;
}

inline Results errors_in(Results results) {
  return results & may_be::any_error;
}

inline bool includes(Results results, Results wanted) {
  return (results & wanted) != 0;
}

inline Results only_if(bool condition, Results results) {
  return condition ? results : 0;
}

/// `&&` with `deciding` false, or `||` with `deciding` true. In CEL such an operand wins over an error in any
/// other.
template <typename Operands, typename ResultsOf>
Results join(const Operands& operands, Results deciding, const ResultsOf& results_of) {
  Results undecided = may_be::value ^ deciding;
  Results results = 0;
  for (const auto& operand : operands) {
    const Results one = results_of(operand);
    if (one == deciding) return deciding;
    undecided &= one;
    results |= one & (deciding | may_be::any_error);
  }
  return results | undecided;
}

inline bool unwraps(const Expr& loop) {
  return loop.macro == Macro::opt_map || loop.macro == Macro::opt_flat_map;
}

}  // namespace crdgate::cel
