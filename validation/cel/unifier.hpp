#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "validation/cel/arena.hpp"
#include "validation/cel/type.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/release.hpp"

namespace crdgate::cel {

/// The type variables of one expression, and what they are bound to. Types can double in size with each
/// macro, so past a bound on its work it throws LimitExceeded.
class Unifier {
 public:
  Unifier(Release release, Arena& arena, WorkMeter& meter)
      : release_(release), arena_(arena), meter_(meter) {}

  const Type& new_variable();
  /// A list, an optional or a type value; with a key, a map.
  const Type& make(Kind kind, const Type& element, const Type* key = nullptr);
  /// A signature's type. Its variables are replaced by the given ones, which are made as they are needed.
  const Type& instantiate(const Type& type, std::span<const Type*> variables);

  /// Whether each type fits the one wanted for it. Variables are bound only if all do.
  bool assign(std::span<const Type* const> types, std::span<const Type* const> wanted);
  bool assign(const Type& type, const Type& wanted);

  /// The type, with each bound variable replaced. If it is `final`, an unbound variable becomes dyn.
  const Type& resolve(const Type& type, bool final = false);
  const Type& more_general(const Type& a, const Type& b);
  bool same(const Type& a, const Type& b);

 private:
  class Step;

  bool fits(const Type& type, const Type& wanted);
  bool fits_variable(const Type& type, const Type& variable);
  bool occurs_in(const Type& variable, const Type& type);
  bool is_as_general(const Type& a, const Type& b);

  Release release_;
  Arena& arena_;
  WorkMeter& meter_;
  std::vector<const Type*> bindings_;
  /// The earlier bindings that an assignment has replaced, in case it fails.
  std::vector<std::pair<std::uint32_t, const Type*>> trail_;
  std::size_t steps_ = 0;
  std::size_t depth_ = 0;
};

}  // namespace crdgate::cel
