#include "validation/cel/checker.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "validation/cel/macros.hpp"
#include "validation/cel/overloads.hpp"
#include "validation/cel/protobuf_types.hpp"
#include "validation/cel/type_errors.hpp"
#include "validation/document/text.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate::cel {
namespace {

constexpr Since optional_syntax = since_feature(Feature::cel_optionals);
constexpr Since library_type_names = since_feature(Feature::cel_library_type_names);
constexpr Since unescaped_reserved_words = since_feature(Feature::cel_reserved_words_as_fields);

/// Before 1.32 the server checks the receiver of `optMap` twice, and fails if a part of it gets a new type
/// variable each time.
void refuse_open_types(const Expr& macro, Release release) {
  for_each_expr(macro.range(), [&](const Expr& part) {
    const Type* innermost = part.type;
    while (innermost->element != nullptr) innermost = innermost->element;
    if (innermost->kind == Kind::variable ||
        (part.is(Expr::Form::comprehension) && part.type->kind != Kind::boolean)) {
      throw CompileError::too_new(macro.offset, fmt::format("{}() after {}", macro.name, excerpt_of(part)),
                                  since_feature(Feature::cel_opt_map_on_any_receiver), release);
    }
  });
}

class Checker {
 public:
  Checker(Arena& arena, const Variables& variables, Environment environment, WorkMeter& meter)
      : arena_(arena),
        environment_(environment),
        meter_(meter),
        unifier_(environment.release, arena, meter),
        overloads_(environment, unifier_, arena) {
    declare("self", variables.self);
    declare("oldSelf",
            variables.old_self_is_optional ? unifier_.make(Kind::optional, variables.self) : variables.self);
  }

  std::uint32_t run(Expr& root) {
    check(root);
    finish(root);
    return slots_;
  }

 private:
  using Form = Expr::Form;

  const Type& check(Expr& expr) {
    meter_.spend();
    expr.type = &type_of(expr);
    return *expr.type;
  }

  const Type& type_of(Expr& expr) {
    if (expr.is_optional || expr.is_optional_entry)
      require(optional_syntax, expr, "the ? of optional values");
    switch (expr.form) {
      case Form::literal: return simple_type(expr.constant->kind());
      case Form::variable: return variable(expr);
      case Form::select: return names_type(expr) ? *expr.type : select(expr);
      case Form::has: select(expr); break;
      case Form::index:
        for (Expr& operand : expr.operands) check(operand);
        return overloads_.resolve(expr, expr.is_optional ? "[?]" : "[]", is_in_macro());
      case Form::call: return call(expr);
      case Form::logical_and:
      case Form::logical_or:
        for (Expr& operand : expr.operands) condition(operand);
        break;
      case Form::conditional: return conditional(expr);
      case Form::list: return unifier_.make(Kind::list, common_type(expr, 0, 1));
      case Form::map: {
        const Type& key = common_type(expr, 0, 2);
        return unifier_.make(Kind::map, common_type(expr, 1, 2), &key);
      }
      case Form::message: return message(expr);
      case Form::comprehension: return comprehension(expr);
    }
    return simple_type(Kind::boolean);
  }

  void finish(Expr& expr) {
    expr.type = &unifier_.resolve(*expr.type, true);
    for (Expr& operand : expr.operands) finish(operand);
  }

  void require(Since since, const Expr& expr, std::string_view feature) const {
    if (!environment_.has(since))
      throw CompileError::too_new(expr.offset, feature, since, environment_.release);
  }

  std::string text_of(const Type& type) { return to_text(unifier_.resolve(type, true)); }

  void expect(const Expr& expr, const Type& type, const Type& wanted, const char* fix = "Change its type.") {
    if (unifier_.assign(type, wanted)) return;
    throw CompileError(
        expr.offset,
        fmt::format("{} is of type {}, where {} is needed", excerpt_of(expr), text_of(type), text_of(wanted)),
        fix);
  }

  void condition(Expr& expr) {
    expect(expr, check(expr), simple_type(Kind::boolean),
           "Compare it with something, or test it with has().");
  }

  void declare(std::string_view name, const Type& type) {
    names_.push_back(name);
    types_.push_back(&type);
    slots_ = std::max(slots_, static_cast<std::uint32_t>(names_.size()));
  }

  bool is_declared(std::string_view name) const { return std::ranges::count(names_, name) > 0; }
  bool is_in_macro() const { return names_.size() > old_self_slot + 1; }

  const Type& variable(Expr& expr) {
    for (std::size_t slot = names_.size(); slot-- > 0;) {
      if (names_[slot] != expr.name) continue;
      expr.slot = static_cast<std::uint32_t>(slot);
      return *types_[slot];
    }
    if (!names_type(expr)) throw unknown_variable(expr, names_, *types_[self_slot]);
    return *expr.type;
  }

  /// If the expression is a type's name, makes it that constant.
  bool names_type(Expr& expr) {
    const Expr* head = &expr;
    while (head->is(Form::select)) head = &head->operands.front();
    if (head != &expr && head->name != "google" && head->name != "net") return false;
    const std::string name = qualified_name(expr).value_or("");
    const Type* named = nullptr;
    if (const ProtobufType* protobuf = find_protobuf_type(name)) named = protobuf->type;
    const Type& dyn = simple_type(Kind::dyn);
    for (const Kind kind :
         {Kind::boolean, Kind::bytes, Kind::real, Kind::integer, Kind::unsigned_integer, Kind::string,
          Kind::list, Kind::map, Kind::null, Kind::type, Kind::optional, Kind::ip, Kind::cidr}) {
      if (name != runtime_type_name(kind)) continue;
      if (kind == Kind::optional || is_library_kind(kind)) {
        if (!environment_.has(library_type_names) && is_declared(head->name)) return false;
        require(library_type_names, expr, "the type name " + name);
      }
      const bool has_element = kind == Kind::list || kind == Kind::map || kind == Kind::optional;
      named =
          has_element ? &unifier_.make(kind, dyn, kind == Kind::map ? &dyn : nullptr) : &simple_type(kind);
    }
    if (named == nullptr) return false;
    expr.offset = head->offset;
    expr.form = Form::variable;
    expr.name = arena_.copy(name);
    expr.operands.clear();
    expr.constant = Value::type(expr.name);
    expr.type = &unifier_.make(Kind::type, *named);
    return true;
  }

  const Type& select(Expr& expr) {
    const Type* operand = &unifier_.resolve(check(expr.operands.front()));
    const bool on_optional = operand->kind == Kind::optional;
    if (on_optional) operand = operand->element;
    const Type* result = &simple_type(Kind::dyn);
    if (operand->kind == Kind::object) {
      expr.field = find_field(expr, *operand);
      result = expr.field->type;
    } else if (operand->kind == Kind::map) {
      result = operand->element;
    } else if (operand->kind == Kind::variable) {
      unifier_.assign(*result, *operand);
    } else if (operand->kind != Kind::dyn) {
      throw no_fields(expr, unifier_.resolve(*operand, true));
    }
    return on_optional || expr.is_optional ? unifier_.make(Kind::optional, *result) : *result;
  }

  const Field* find_field(const Expr& expr, const Type& object) const {
    if (const Field* field = object.field(expr.name)) return field;
    const Field* reserved = is_reserved_word(expr.name) ? object.property(expr.name) : nullptr;
    if (reserved == nullptr || !reserved->type->is_visible) throw unknown_field(expr, object);
    if (environment_.has(unescaped_reserved_words)) return reserved;
    CompileError error =
        CompileError::too_new(expr.offset, fmt::format("the reserved word {} as a field", expr.name),
                              unescaped_reserved_words, environment_.release);
    error.fix = fmt::format("Write it as __{}__.", expr.name);
    throw CompileError(error);
  }

  const Type& conditional(Expr& expr) {
    condition(expr.operands[0]);
    const std::array branches{&check(expr.operands[1]), &check(expr.operands[2])};
    const Type& result = unifier_.new_variable();
    if (!unifier_.assign(branches, std::array{&result, &result})) {
      throw CompileError(expr.offset,
                         fmt::format("the branches of ? : are of different types, {} and {}",
                                     text_of(*branches[0]), text_of(*branches[1])),
                         "Give both the same type.");
    }
    return unifier_.resolve(result);
  }

  /// The type that an item or a value adds to its list, map or message.
  const Type& entry_type(Expr& entry) {
    const Type& type = check(entry);
    if (!entry.is_optional_entry || type.kind == Kind::dyn) return type;
    if (type.kind == Kind::optional) return *type.element;
    throw CompileError(entry.offset, fmt::format("? needs an optional here, not {}", text_of(type)),
                       "Remove the ?.");
  }

  /// Of a list's items, or of a map's keys or values.
  const Type& common_type(Expr& expr, std::size_t first, std::size_t stride) {
    const Type* common = nullptr;
    for (std::size_t i = first; i < expr.operands.size(); i += stride) {
      const Type& type = entry_type(expr.operands[i]);
      if (common == nullptr) {
        common = &type;
      } else if (unifier_.assign(*common, type)) {
        common = &unifier_.more_general(*common, type);
      } else if (environment_.release.has(Feature::cel_mixed_literals_checked_last)) {
        // The check of literals refuses the mixture, unless it is for format().
        common = &simple_type(Kind::dyn);
      } else {
        expect(expr.operands[i], type, *common, "Give all the entries of a list or a map one type.");
      }
    }
    return common != nullptr ? *common : unifier_.new_variable();
  }

  const Type& message(Expr& expr) {
    const ProtobufType* protobuf = find_protobuf_type(expr.name);
    if (protobuf == nullptr) {
      throw CompileError(expr.offset,
                         fmt::format("there is no message type {}", shorten(expr.name, shown_length::word)),
                         "Write a map as {'key': value}.");
    }
    for (std::size_t i = 0; i < expr.operands.size(); i += 2) {
      Expr& key = expr.operands[i];
      check(key);
      const auto field = std::ranges::find(protobuf->fields, key.constant->text(), &Field::name);
      if (field == protobuf->fields.end()) {
        throw CompileError(key.offset, fmt::format("{} has no field {}", expr.name, excerpt_of(key)),
                           "Remove it.");
      }
      expect(expr.operands[i + 1], entry_type(expr.operands[i + 1]), *field->type);
    }
    return *protobuf->type;
  }

  /// `sets.contains(a, b)` is parsed as a method of `sets`.
  void join_namespace(Expr& expr) {
    const Expr& receiver = expr.operands.front();
    if (!receiver.is(Form::variable) || receiver.name == "self") return;
    const auto overloads = FunctionTable::instance().find(fmt::format("{}.{}", receiver.name, expr.name));
    if (overloads.empty() || (is_declared(receiver.name) && !environment_.has(overloads.front()->since)))
      return;
    expr.name = overloads.front()->name;
    expr.offset = receiver.offset;
    expr.is_method = false;
    expr.operands.erase(expr.operands.begin());
  }

  const Type& call(Expr& expr) {
    if (expr.is_method) join_namespace(expr);
    if (FunctionTable::instance().find(expr.name).empty()) throw unknown_function(expr);
    for (std::size_t i = expr.is_method ? 1 : 0; i < expr.operands.size(); ++i) check(expr.operands[i]);
    if (expr.is_method) check(expr.operands.front());
    return overloads_.resolve(expr, expr.name, is_in_macro());
  }

  void declare_loop_variables(Expr& expr) {
    const Type& range = unifier_.resolve(check(expr.operands.front()));
    const Type* first = &simple_type(Kind::dyn);
    const Type* second = first;
    if (expr.macro == Macro::opt_map || expr.macro == Macro::opt_flat_map) {
      if (!environment_.release.has(Feature::cel_opt_map_on_any_receiver))
        refuse_open_types(expr, environment_.release);
      const Type& content = unifier_.new_variable();
      expect(expr.range(), range, unifier_.make(Kind::optional, content), "Make it optional with .?field.");
      first = &unifier_.resolve(content);
    } else if (range.kind == Kind::list) {
      first = expr.has_two_variables() ? &simple_type(Kind::integer) : range.element;
      second = range.element;
    } else if (range.kind == Kind::map && expr.macro != Macro::sort_by) {
      first = range.key;
      second = range.element;
    } else if (range.kind == Kind::dyn || range.kind == Kind::variable) {
      unifier_.assign(*first, range);
    } else {
      throw CompileError(expr.offset,
                         fmt::format("{}() cannot go through a value of type {}", expr.name, text_of(range)),
                         "Call it on a list or a map.");
    }
    expr.slot = static_cast<std::uint32_t>(names_.size());
    declare(expr.variables[0], *first);
    if (expr.has_two_variables()) declare(expr.variables[1], *second);
  }

  const Type& comprehension(Expr& expr) {
    if (const Since since = form_of(expr).since; !environment_.has(since)) {
      require(since, expr,
              fmt::format("{}(){}", expr.name, expr.has_two_variables() ? " with two variables" : ""));
    }
    declare_loop_variables(expr);
    const Type& first = *types_[expr.slot];
    if (expr.has_predicate) condition(expr.operands[1]);
    const Type& made = expr.transform() != nullptr ? unifier_.resolve(check(expr.operands.back())) : first;
    names_.resize(expr.slot);
    types_.resize(expr.slot);
    return unifier_.resolve(result_of(expr, first, made));
  }

  const Type& result_of(const Expr& expr, const Type& first, const Type& made) {
    const Type* result = &simple_type(Kind::boolean);
    switch (expr.macro) {
      case Macro::all:
      case Macro::exists:
      case Macro::exists_one: break;
      case Macro::filter:
      case Macro::map: return unifier_.make(Kind::list, made);
      case Macro::transform_map: return unifier_.make(Kind::map, made, &first);
      case Macro::opt_map: return unifier_.make(Kind::optional, made);
      case Macro::transform_map_entry:
        result = &unifier_.make(Kind::map, unifier_.new_variable(), &unifier_.new_variable());
        expect(*expr.transform(), made, *result);
        break;
      case Macro::opt_flat_map:
        result = &unifier_.make(Kind::optional, unifier_.new_variable());
        expect(*expr.transform(), made, *result, "Use optMap().");
        return unifier_.more_general(*result, made);
      case Macro::sort_by:
        if (!is_ordered(made.kind) && made.kind != Kind::dyn && made.kind != Kind::variable) {
          throw CompileError(expr.offset,
                             fmt::format("sortBy() cannot order values of type {}", text_of(made)),
                             "Sort by a number, a string or a time.");
        }
        return unifier_.make(Kind::list, first);
    }
    return *result;
  }

  Arena& arena_;
  Environment environment_;
  WorkMeter& meter_;
  Unifier unifier_;
  OverloadResolver overloads_;
  /// The variables in scope, by slot.
  std::vector<std::string_view> names_;
  std::vector<const Type*> types_;
  std::uint32_t slots_ = 0;
};

}  // namespace

std::uint32_t check_types(Ast& ast, const Variables& variables, Environment environment, WorkMeter& meter) {
  return Checker(ast.arena, variables, environment, meter).run(ast.root);
}

}  // namespace crdgate::cel
