#include "validation/cel/unifier.hpp"

#include <array>

namespace crdgate::cel {
namespace {

bool takes_null(Kind kind) {
  return kind == Kind::null || kind == Kind::object || kind == Kind::optional || kind == Kind::duration ||
         kind == Kind::timestamp || is_library_kind(kind);
}

/// A schema's type has no variables, however deep it is.
bool is_closed(const Type& type) {
  return type.schema != nullptr || (type.element == nullptr && type.kind != Kind::variable);
}

}  // namespace

/// One level of a walk through a type.
class Unifier::Step {
 public:
  explicit Step(Unifier& unifier) : unifier_(unifier) {
    constexpr std::size_t max_steps = 5'000'000;
    constexpr std::size_t max_depth = 1000;
    unifier.meter_.spend();
    if (++unifier.steps_ > max_steps || unifier.depth_ == max_depth) {
      throw LimitExceeded("the types in a CEL rule are past the limit of what can be checked");
    }
    ++unifier.depth_;
  }
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  ~Step() { --unifier_.depth_; }

 private:
  Unifier& unifier_;
};

const Type& Unifier::new_variable() {
  bindings_.push_back(nullptr);
  return arena_.make(
      Type{.kind = Kind::variable, .variable = static_cast<std::uint32_t>(bindings_.size() - 1)});
}

const Type& Unifier::make(Kind kind, const Type& element, const Type* key) {
  return arena_.make(Type{.kind = kind, .element = &element, .key = key});
}

const Type& Unifier::instantiate(const Type& type, std::span<const Type*> variables) {
  if (type.kind == Kind::variable) {
    const Type*& variable = variables[type.variable];
    if (variable == nullptr) variable = &new_variable();
    return *variable;
  }
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no type is a temporary.
  if (type.element == nullptr) return type;
  return make(type.kind, instantiate(*type.element, variables),
              type.key != nullptr ? &instantiate(*type.key, variables) : nullptr);
}

bool Unifier::assign(std::span<const Type* const> types, std::span<const Type* const> wanted) {
  trail_.clear();
  for (std::size_t i = 0; i < types.size(); ++i) {
    if (fits(*types[i], *wanted[i])) continue;
    for (; !trail_.empty(); trail_.pop_back()) bindings_[trail_.back().first] = trail_.back().second;
    return false;
  }
  return true;
}

bool Unifier::assign(const Type& type, const Type& wanted) {
  return assign(std::array{&type}, std::array{&wanted});
}

bool Unifier::fits(const Type& type, const Type& wanted) {
  const Step step(*this);
  if (wanted.kind == Kind::variable) {
    if (fits_variable(type, wanted)) return true;
    if (bindings_[wanted.variable] != nullptr) return false;
  }
  if (type.kind == Kind::variable) return fits_variable(wanted, type);
  if (type.kind == Kind::dyn || wanted.kind == Kind::dyn) return true;
  if (type.kind == Kind::null) return takes_null(wanted.kind);
  if (wanted.kind == Kind::null)
    return release_.has(Feature::cel_null_takes_any_message) && takes_null(type.kind);
  if (type.kind != wanted.kind) return false;
  if (type.kind == Kind::object) return &type == &wanted;
  if (type.element == nullptr || type.kind == Kind::type) return true;
  return (type.key == nullptr || fits(*type.key, *wanted.key)) && fits(*type.element, *wanted.element);
}

bool Unifier::fits_variable(const Type& type, const Type& variable) {
  const Type* bound = bindings_[variable.variable];
  if (same(type, variable) || (bound != nullptr && same(type, *bound))) return true;
  if (bound != nullptr && !fits(type, *bound)) return false;
  const Type& general = bound != nullptr ? more_general(type, *bound) : type;
  if (occurs_in(variable, general)) return bound != nullptr;
  trail_.emplace_back(variable.variable, std::exchange(bindings_[variable.variable], &general));
  return true;
}

bool Unifier::occurs_in(const Type& variable, const Type& type) {
  if (is_closed(type)) return false;
  const Step step(*this);
  if (type.kind == Kind::variable) {
    const Type* bound = bindings_[type.variable];
    return type.variable == variable.variable || (bound != nullptr && occurs_in(variable, *bound));
  }
  return (type.key != nullptr && occurs_in(variable, *type.key)) || occurs_in(variable, *type.element);
}

const Type& Unifier::resolve(const Type& type, bool final) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no type is a temporary.
  if (is_closed(type)) return type;
  const Step step(*this);
  if (type.kind == Kind::variable) {
    if (const Type* bound = bindings_[type.variable]) return resolve(*bound, final);
    return final ? simple_type(Kind::dyn) : type;
  }
  const Type& element = resolve(*type.element, final);
  const Type* key = type.key != nullptr ? &resolve(*type.key, final) : nullptr;
  return &element == type.element && key == type.key ? type : make(type.kind, element, key);
}

const Type& Unifier::more_general(const Type& a, const Type& b) {
  return *(is_as_general(a, b) ? &a : &b);
}

bool Unifier::is_as_general(const Type& a, const Type& b) {
  const Step step(*this);
  if (a.kind == Kind::dyn || a.kind == Kind::variable) return true;
  if (a.kind != b.kind) return false;
  if (a.kind == Kind::object) return &a == &b;
  if (a.element == nullptr || a.kind == Kind::type) return true;
  return (a.key == nullptr || is_as_general(*a.key, *b.key)) && is_as_general(*a.element, *b.element);
}

bool Unifier::same(const Type& a, const Type& b) {
  if (&a == &b) return true;
  if (a.kind != b.kind || a.kind == Kind::object || a.variable != b.variable) return false;
  if (a.element == nullptr || b.element == nullptr) return a.element == b.element;
  const Step step(*this);
  return (a.key == nullptr || same(*a.key, *b.key)) && same(*a.element, *b.element);
}

}  // namespace crdgate::cel
