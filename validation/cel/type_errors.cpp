#include "validation/cel/type_errors.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/cel/functions.hpp"
#include "validation/cel/macros.hpp"
#include "validation/document/text.hpp"
#include "validation/model/schema.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate::cel {
namespace {

std::string short_name(std::string_view name) {
  return shorten(name, shown_length::word);
}

std::string did_you_mean(std::string_view name) {
  return fmt::format("Did you mean {}?", short_name(name));
}

/// Looks at a bounded number of fields, so that a failed rule takes no longer on a huge object.
std::optional<std::string> nearest_field(std::string_view name, const Type& object) {
  constexpr std::size_t most_compared = 200;
  const auto place = std::ranges::lower_bound(object.fields, name, {}, &Field::name) - object.fields.begin();
  const auto around =
      object.fields.subspan(std::max<std::ptrdiff_t>(place - std::ptrdiff_t{most_compared / 2}, 0));
  std::vector<std::string_view> names;
  for (const Field& field : around.first(std::min(around.size(), most_compared))) {
    if (field.type->is_visible) names.push_back(field.name);
    // The rule's name ended where the field's has a hyphen or a slash.
    const bool is_cut = field.name.starts_with(name) && field.name.find_first_of("-./") == name.size();
    if (is_cut) return escape_name(field.name);
  }
  const auto found = nearest(name, names);
  return found ? escape_name(*found) : std::nullopt;
}

std::string macro_usage(const MacroForm& form) {
  return fmt::format("list.{}({}{}{})", form.name, form.variables == 1 ? "x" : "k, v",
                     form.has_predicate ? ", condition" : "", form.has_transform ? ", result" : "");
}

std::string operator_fix(const Expr& call, std::span<const Type* const> operands) {
  const auto count = [&](Kind kind) { return std::ranges::count(operands, kind, &Type::kind); };
  if (count(Kind::optional) == 1) return "Unwrap the optional with orValue(...) or value().";
  if (count(Kind::null) > 0) return "To test whether a field is set, use has().";
  if (call.is(Expr::Form::index)) {
    return operands[0]->kind == Kind::object ? "Read an object's field with a dot."
                                             : "Index a list with an int, and a map with a key.";
  }
  if (call.name == "in" && operands[1]->kind == Kind::object)
    return "To test whether a field is set, use has().";
  if (count(Kind::object) == 2) return "Compare their fields: two objects never share a type.";
  if (operands.size() == 2 && is_number(operands[0]->kind) && is_number(operands[1]->kind) &&
      operands[0]->kind != operands[1]->kind) {
    return "Convert one side with int() or double(), or write 1.0 for 1.";
  }
  if (count(Kind::string) == 1 && count(Kind::duration) == 1) return "Convert the string with duration().";
  if (count(Kind::string) == 1 && count(Kind::timestamp) == 1) return "Convert the string with timestamp().";
  if (count(Kind::quantity) + count(Kind::semver) > 0)
    return "Use isLessThan(), isGreaterThan() or compareTo().";
  return "Give it operands of a type that it takes. CEL converts nothing by itself.";
}

}  // namespace

CompileError unknown_variable(const Expr& variable, std::span<const std::string_view> in_scope,
                              const Type& self) {
  std::string fix = "A rule starts from self or oldSelf. Put a string in quotes.";
  std::vector<std::string_view> names(in_scope.begin(), in_scope.end());
  names.insert(names.end(), {"true", "false", "null"});
  if (self.field(variable.name) != nullptr) {
    fix = did_you_mean(fmt::format("self.{}", variable.name));
  } else if (const auto found = nearest(variable.name, names)) {
    fix = did_you_mean(*found);
  }
  return {variable.offset, fmt::format("there is no variable {}", short_name(variable.name)), std::move(fix)};
}

CompileError unknown_field(const Expr& select, const Type& object) {
  const std::string owner = excerpt_of(select.operands.front());
  const std::string name = short_name(select.name);
  const Field* declared = object.property(unescape_name(select.name).value_or(std::string(select.name)));
  if (declared != nullptr && !declared->type->is_visible) {
    return {select.offset,
            fmt::format("rules cannot see {}.{}, because its schema lacks a type", owner, name),
            "Give it, and its items or values, a type."};
  }
  std::string fix = "Declare the field in the schema, or correct its name.";
  if (const auto found = nearest_field(select.name, object)) {
    fix = did_you_mean(*found);
  } else if (object.schema == nullptr) {
    fix = "Of metadata, rules see only name and generateName.";
  } else if (object.schema->preserve_unknown_fields) {
    fix = "Declare it in the schema: rules cannot see preserved unknown fields.";
  }
  return {select.offset, fmt::format("{} has no field {}", owner, name), std::move(fix)};
}

CompileError no_fields(const Expr& select, const Type& operand) {
  std::string fix = "Check which schema the rule is on: self is the value there.";
  if (select.name == "size" || select.name == "length") {
    fix = did_you_mean("size()");
  } else if (operand.kind == Kind::list) {
    fix = "Reach the items with all(), exists() or an index.";
  }
  return {select.offset,
          fmt::format("{} is of type {}, and so has no field {}", excerpt_of(select.operands.front()),
                      to_text(operand), short_name(select.name)),
          std::move(fix)};
}

CompileError unknown_function(const Expr& call) {
  std::vector<std::string_view> names{"has"};
  std::vector<std::string> usages;
  if (call.name == "has") usages.emplace_back("has(self.field)");
  for (const MacroForm& form : macro_forms()) {
    names.push_back(form.name);
    if (form.name == call.name) usages.push_back(macro_usage(form));
  }
  if (!usages.empty()) {
    return {call.offset, fmt::format("{}() cannot be called like this", call.name),
            fmt::format("Write it as {}.", fmt::join(usages, " or "))};
  }
  for (const Overload& overload : FunctionTable::instance().all()) names.push_back(overload.name);
  // What other languages call them.
  static const std::map<std::string_view, std::string_view> synonyms{
      {"len", "size"},          {"length", "size"},          {"count", "size"},
      {"any", "exists"},        {"some", "exists"},          {"every", "all"},
      {"lower", "lowerAscii"},  {"toLower", "lowerAscii"},   {"toLowerCase", "lowerAscii"},
      {"upper", "upperAscii"},  {"toUpper", "upperAscii"},   {"toUpperCase", "upperAscii"},
      {"includes", "contains"}, {"hasPrefix", "startsWith"}, {"hasSuffix", "endsWith"}};
  const auto synonym = synonyms.find(call.name);
  const auto found = synonym != synonyms.end() ? synonym->second : nearest(call.name, names);
  return {call.offset, fmt::format("there is no function {}", short_name(call.name)),
          found ? did_you_mean(*found) : "Use a function of the Kubernetes CEL libraries."};
}

CompileError no_matching_overload(const Expr& call, std::string_view function,
                                  std::span<const Type* const> operands) {
  std::vector<std::string> types;
  for (const Type* operand : operands) types.push_back(to_text(*operand));
  if (call.is_operator() || call.is(Expr::Form::index)) {
    return {call.offset, fmt::format("the operator {} cannot take {}", function, fmt::join(types, " and ")),
            operator_fix(call, operands)};
  }
  std::vector<std::string> usages;
  for (const Overload* overload : FunctionTable::instance().find(function)) {
    usages.push_back(overload->signature.substr(0, overload->signature.find(" ->")));
  }
  std::string fix = fmt::format("Use one of: {}.", list_some(usages, 8));
  if (function == "contains" && call.is_method && operands[0]->element != nullptr) {
    fix = "To test for an item or a key, use the operator in.";
  }
  const std::span<const std::string> arguments = std::span(types).subspan(call.is_method ? 1 : 0);
  return {call.offset,
          fmt::format("there is no function {}{}({})", call.is_method ? types.front() + "." : "", function,
                      list_some(arguments, max_parameters)),
          std::move(fix)};
}

}  // namespace crdgate::cel
