#include "validation/cel/macros.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

namespace crdgate::cel {
namespace {

constexpr std::array<MacroForm, 19> all_macro_forms{{
    {"all", Macro::all, 1, true, false},
    {"exists", Macro::exists, 1, true, false},
    {"exists_one", Macro::exists_one, 1, true, false},
    {"filter", Macro::filter, 1, true, false},
    {"map", Macro::map, 1, false, true},
    {"map", Macro::map, 1, true, true},
    {"optMap", Macro::opt_map, 1, false, true, since_feature(Feature::cel_optionals)},
    {"optFlatMap", Macro::opt_flat_map, 1, false, true, since_feature(Feature::cel_optionals)},
    {"all", Macro::all, 2, true, false, since_feature(Feature::cel_two_variable_macros)},
    {"exists", Macro::exists, 2, true, false, since_feature(Feature::cel_two_variable_macros)},
    {"exists_one", Macro::exists_one, 2, true, false, since_feature(Feature::cel_two_variable_macros)},
    {"existsOne", Macro::exists_one, 2, true, false, since_feature(Feature::cel_two_variable_macros)},
    {"transformList", Macro::map, 2, false, true, since_feature(Feature::cel_two_variable_macros)},
    {"transformList", Macro::map, 2, true, true, since_feature(Feature::cel_two_variable_macros)},
    {"transformMap", Macro::transform_map, 2, false, true, since_feature(Feature::cel_two_variable_macros)},
    {"transformMap", Macro::transform_map, 2, true, true, since_feature(Feature::cel_two_variable_macros)},
    {"transformMapEntry", Macro::transform_map_entry, 2, false, true,
     since_feature(Feature::cel_two_variable_macros)},
    {"transformMapEntry", Macro::transform_map_entry, 2, true, true,
     since_feature(Feature::cel_two_variable_macros)},
    {"sortBy", Macro::sort_by, 1, false, true, since_feature(Feature::cel_sort_by)},
}};

const MacroForm* find_macro_form(std::string_view name, std::size_t arguments) {
  const auto* found = std::ranges::find_if(all_macro_forms, [&](const MacroForm& form) {
    return form.name == name &&
           form.variables + (form.has_predicate ? 1 : 0) + (form.has_transform ? 1 : 0) == arguments;
  });
  return found != all_macro_forms.end() ? found : nullptr;
}

void make_has(Expr& call) {
  Expr select = std::move(call.operands.front());
  if ((!select.is(Expr::Form::select) && !select.is(Expr::Form::has)) || select.is_optional) {
    throw CompileError(select.offset, "has() takes only a field, such as has(self.name)",
                       "To test for a key of a map, write 'key' in the map.");
  }
  call = std::move(select);
  call.form = Expr::Form::has;
}

}  // namespace

std::span<const MacroForm> macro_forms() {
  return all_macro_forms;
}

const MacroForm& form_of(const Expr& comprehension) {
  return *find_macro_form(comprehension.name,
                          comprehension.operands.size() + (comprehension.has_two_variables() ? 1 : 0));
}

void recognize_macro(Expr& call) {
  if (!call.is_method) {
    if (call.name == "has" && call.operands.size() == 1) make_has(call);
    return;
  }
  const MacroForm* form = find_macro_form(call.name, call.operands.size() - 1);
  if (form == nullptr) return;
  for (std::size_t i = 0; i < form->variables; ++i) {
    const Expr& variable = call.operands[i + 1];
    if (!variable.is(Expr::Form::variable) || variable.name == "__result__" ||
        variable.name == call.variables[0]) {
      throw CompileError(
          variable.offset, fmt::format("{}() needs a new variable's name here", call.name),
          fmt::format("Write it as {}({}, ...).", call.name, form->variables == 1 ? "x" : "k, v"));
    }
    call.variables.at(i) = variable.name;
  }
  const auto first_variable = call.operands.begin() + 1;
  call.operands.erase(first_variable, first_variable + static_cast<std::ptrdiff_t>(form->variables));
  call.form = Expr::Form::comprehension;
  call.macro = form->macro;
  call.has_predicate = form->has_predicate;
}

}  // namespace crdgate::cel
