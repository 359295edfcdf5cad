#include "validation/cel/interpreter.hpp"

#include <algorithm>
#include <array>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/cel/library/library.hpp"
#include "validation/document/text.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate::cel {
namespace {

class Interpreter {
 public:
  Interpreter(std::span<Value> slots, Runtime& runtime) : slots_(slots), runtime_(runtime) {}

  Value evaluate(const Expr& expr) {
    if (expr.constant) return *expr.constant;
    runtime_.spend(1);
    switch (expr.form) {
      case Form::variable: runtime_.charge(1); return variable(expr);
      case Form::select:
      case Form::index: runtime_.charge(starts_with_conditional(expr) ? 0 : 1); return qualify(expr);
      case Form::has: return has(expr);
      case Form::conditional: return resolve(expr);
      case Form::call: return call(expr);
      case Form::logical_and: return logical(expr, false);
      case Form::logical_or: return logical(expr, true);
      case Form::list: return list(expr);
      case Form::map: return map(expr);
      case Form::comprehension: return comprehension(expr);
      default: throw LimitExceeded(fmt::format("crdgate does not build {} messages", expr.name));
    }
  }

 private:
  using Form = Expr::Form;

  static bool is_qualifier(const Expr& expr) { return expr.is(Form::select) || expr.is(Form::index); }

  static bool starts_with_conditional(const Expr& expr) {
    return is_qualifier(expr) ? starts_with_conditional(expr.operands.front()) : expr.is(Form::conditional);
  }

  /// The server reads the content of an optional variable, such as `oldSelf`, as bare JSON.
  Value variable(const Expr& expr) {
    const Value& value = slots_[expr.slot];
    if (!value.is(Kind::optional) || value.content() == nullptr) return value;
    const Value& content = *value.content();
    if (content.is_error()) {
      return runtime_.optional(runtime_.error(
          content.text(),
          fmt::format("unsupported conversion to ref.Val: (*errors.errorString){}", content.server_words())));
    }
    return content.is_view() ? runtime_.optional(without_schema(content)) : value;
  }

  /// The server joins a variable or a conditional and the fields and indexes after it into one attribute, and
  /// charges for the variable once. This evaluates a part of one.
  Value resolve(const Expr& expr) {
    if (expr.constant) return *expr.constant;
    if (expr.is(Form::variable)) return variable(expr);
    if (is_qualifier(expr)) return qualify(expr);
    if (!expr.is(Form::conditional)) return evaluate(expr);
    const Value condition = evaluate(expr.operands[0]);
    if (!condition.is(Kind::boolean)) return no_overload(condition);
    return resolve(expr.operands[condition.as_bool() ? 1 : 2]);
  }

  /// The value that a field or an index is applied to.
  Value operand_of(const Expr& expr, bool& was_unwrapped) {
    const Expr& operand = expr.operands.front();
    const Value value = resolve(operand);
    if (!value.is(Kind::optional) || value.content() == nullptr) return value;
    was_unwrapped = true;
    // Of an optional that an attribute starts with, the server reads the bare JSON.
    return is_qualifier(operand) ? *value.content() : without_schema(*value.content());
  }

  static bool is_none(const Value& value, bool was_unwrapped) {
    return !was_unwrapped && value.is(Kind::optional);
  }

  std::optional<Value> member(const Expr& expr, const Value& container, const Value& key) {
    const bool is_as_checked = expr.field != nullptr && container.is_view() &&
                               &container.schema_type() == expr.operands.front().type;
    return is_as_checked ? find_property(runtime_, container, *expr.field)
                         : look_up(runtime_, container, key);
  }

  Value qualify(const Expr& expr) {
    bool was_unwrapped = false;
    const Value container = operand_of(expr, was_unwrapped);
    if (container.is_error() || is_none(container, was_unwrapped)) return container;
    const Value key = expr.is(Form::index) ? resolve(expr.operands[1]) : Value::string(expr.name);
    const auto found = member(expr, container, key);
    const bool is_optional = was_unwrapped || expr.is_optional;
    if (!found && is_optional) return Value::none();
    runtime_.charge(1);
    if (!found) return missing(container, key);
    return is_optional && !found->is_error() ? runtime_.optional(*found) : *found;
  }

  Value missing(const Value& container, const Value& key) {
    const Value text = convert_to_string(runtime_, key);
    const auto message = [&](std::size_t longest) {
      return fmt::format("{}: {}", container.is(Kind::list) ? "index out of bounds" : "no such key",
                         shorten(text.text(), longest));
    };
    return runtime_.error(message(shown_length::phrase), message(longest_text_in_error));
  }

  Value has(const Expr& expr) {
    bool was_unwrapped = false;
    const Value container = operand_of(expr, was_unwrapped);
    if (container.is_error()) return container;
    if (is_none(container, was_unwrapped)) return Value::boolean(false);
    runtime_.charge(runtime_.release().has(Feature::cel_cheaper_has) ? 1 : 2);
    const auto found = member(expr, container, Value::string(expr.name));
    return found && found->is_error() ? *found : Value::boolean(found.has_value());
  }

  Value logical(const Expr& expr, bool deciding) {
    Value result = Value::boolean(!deciding);
    for (const Expr& operand : expr.operands) {
      const Value value = evaluate(operand);
      if (!value.is(Kind::boolean)) {
        if (!result.is_error()) result = no_overload(value);
      } else if (value.as_bool() == deciding) {
        return value;
      }
    }
    return result;
  }

  /// `or` and `orValue`.
  Value alternative(const Expr& expr) {
    const Value first = evaluate(expr.operands[0]);
    if (!first.is(Kind::optional)) return first;
    if (first.content() == nullptr) return evaluate(expr.operands[1]);
    return expr.name == "or" ? first : *first.content();
  }

  /// The server turns `in` a constant list of numbers, strings or bools into a lookup, which is free.
  static bool is_constant_set(const Expr& expr) {
    const auto& list = expr.operands[1].constant;
    return expr.overloads.size() == 1 && list && list->is(Kind::list) &&
           std::ranges::all_of(list->items<Value>(), [](const Value& item) {
             return is_number(item.kind()) || item.is(Kind::string) || item.is(Kind::boolean);
           });
  }

  Value call(const Expr& expr) {
    if (expr.overloads.front()->run == nullptr) return alternative(expr);
    if (expr.name == "in" && is_constant_set(expr)) {
      const Value& set = *expr.operands[1].constant;
      if (set.count() == 0) return Value::boolean(false);
      runtime_.spend(set.count());
      const Value item = evaluate(expr.operands[0]);
      return item.is_error() ? item : contains(runtime_, set, item);
    }
    std::array<Value, max_parameters> values;
    const auto arguments = std::span(values).first(expr.operands.size());
    const Value* error = nullptr;
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      arguments[i] = evaluate(expr.operands[i]);
      if (error == nullptr && arguments[i].is_error()) error = &arguments[i];
    }
    if (error == nullptr) return dispatch(expr, {runtime_, arguments});
    runtime_.charge(1);
    return *error;
  }

  /// The server names the arguments' types. But it hands an operator, `size` and `matches` to their first
  /// argument, and then names the function only if that argument's type lacks it.
  static std::string server_words_for_call(const Expr& expr, Call values) {
    if (expr.is_operator() || expr.name == "size" || expr.name == "matches") {
      const auto takes_first = [&](const Overload* overload) {
        return values[0].is(overload->parameters.front()->kind);
      };
      if (expr.name == "in" || std::ranges::any_of(FunctionTable::instance().find(expr.name), takes_first))
        return "no such overload";
      const char* shape = !expr.is_operator() ? "{}" : values.size() == 1 ? "{}_" : "_{}_";
      return "no such overload: " + fmt::format(fmt::runtime(shape), expr.name);
    }
    std::vector<std::string_view> types;
    for (const Value& argument : values.arguments) types.push_back(runtime_type_name(argument.kind()));
    return fmt::format("no such overload: {}({})", expr.name, fmt::join(types, ", "));
  }

  Value dispatch(const Expr& expr, Call values) {
    const auto run = [&](const Overload& overload) {
      const Price& price = overload.price;
      const bool is_priced =
          price.actual != nullptr && (!price.needs_static_dispatch || expr.overloads.size() == 1);
      runtime_.charge(is_priced ? price.actual(values) : 1);
      return overload.run(values);
    };
    for (const Overload* overload : expr.overloads) {
      if (overload->accepts(values)) return run(*overload);
    }
    // An operator goes by the values alone, even in a release whose checker does not know them together.
    for (const Overload* overload : FunctionTable::instance().find(expr.name)) {
      if (expr.is_operator() && overload->accepts(values)) return run(*overload);
    }
    runtime_.charge(1);
    std::vector<std::string_view> kinds;
    for (const Value& argument : values.arguments) kinds.push_back(name_of(argument.kind()));
    return runtime_.error(
        fmt::format("no such overload: {} cannot take {}", expr.name, fmt::join(kinds, " and ")),
        server_words_for_call(expr, values));
  }

  /// An item or a value, which is empty if `?` leaves it out.
  std::optional<Value> entry(const Expr& expr) {
    const Value value = evaluate(expr);
    if (!expr.is_optional_entry) return value;
    if (!value.is(Kind::optional)) return no_overload(value);
    return value.content() != nullptr ? std::optional(*value.content()) : std::nullopt;
  }

  Value list(const Expr& expr) {
    runtime_.charge(list_creation_cost);
    const auto items = runtime_.arena().array<Value>(expr.operands.size());
    runtime_.spend(items.size());
    std::size_t count = 0;
    for (const Expr& operand : expr.operands) {
      const auto item = entry(operand);
      if (item && item->is_error()) return *item;
      if (item) items[count++] = *item;
    }
    return Value::list(items.first(count));
  }

  Value map(const Expr& expr) {
    runtime_.charge(map_creation_cost);
    std::vector<Entry> entries;
    for (std::size_t i = 0; i < expr.operands.size(); i += 2) {
      const Value key = evaluate(expr.operands[i]);
      if (key.is_error()) return key;
      const auto value = entry(expr.operands[i + 1]);
      if (value && value->is_error()) return *value;
      if (value) {
        entries.push_back({key, *value});
      } else {
        std::erase_if(entries,
                      [&](const Entry& earlier) { return equal(runtime_, earlier.key, key).is_true(); });
      }
    }
    return make_map(runtime_, std::move(entries));
  }

  /// Sets the variables for one turn. False for what a rule cannot see of an object.
  bool bind(const Expr& loop, const Value& range, std::size_t index) {
    runtime_.spend(1);
    const bool has_two = loop.has_two_variables();
    if (range.is(Kind::list)) {
      slots_[loop.slot] = Value::integer(static_cast<std::int64_t>(index));
      slots_[loop.slot + (has_two ? 1 : 0)] = item_at(runtime_, range, index);
      return true;
    }
    const auto pair = entry_at(runtime_, range, index, has_two);
    if (!pair) return false;
    slots_[loop.slot] = pair->key;
    if (has_two) slots_[loop.slot + 1] = pair->value;
    return true;
  }

  Value comprehension(const Expr& expr) {
    const std::uint64_t cost_before = runtime_.cost();
    const Value range = evaluate(expr.range());
    if (expr.macro == Macro::opt_map || expr.macro == Macro::opt_flat_map) {
      return map_optional(expr, range, runtime_.cost() - cost_before);
    }
    if (!range.is(Kind::list) && !range.is(Kind::map)) return no_overload(range);
    runtime_.charge(1);
    switch (expr.macro) {
      case Macro::all: return quantify(expr, range, false);
      case Macro::exists: return quantify(expr, range, true);
      default: return collect(expr, range);
    }
  }

  Value map_optional(const Expr& expr, const Value& optional, std::uint64_t its_cost) {
    runtime_.charge(1);
    if (!optional.is(Kind::optional)) return no_overload(optional);
    runtime_.charge(1);
    if (optional.content() == nullptr) return optional;
    // The server evaluates the optional a second time.
    runtime_.charge(its_cost + (expr.macro == Macro::opt_map ? 1 : 0));
    slots_[expr.slot] = *optional.content();
    const Value made = evaluate(*expr.transform());
    return expr.macro == Macro::opt_flat_map || made.is_error() ? made : runtime_.optional(made);
  }

  /// `all` and `exists`, which are chains of `&&` and `||`.
  Value quantify(const Expr& expr, const Value& range, bool deciding) {
    const std::uint64_t test_cost = deciding ? 3 : 2;
    Value result = Value::boolean(!deciding);
    for (std::size_t i = 0; i < range.count(); ++i) {
      const Arena::Mark mark = runtime_.arena().mark();
      if (!bind(expr, range, i)) continue;
      runtime_.charge(test_cost + 1);
      const Value value = evaluate(*expr.predicate());
      if (value.is(Kind::boolean) && value.as_bool() == deciding) {
        if (i + 1 < range.count()) runtime_.charge(test_cost);
        return value;
      }
      if (value.is(Kind::boolean) || result.is_error()) {
        runtime_.arena().rewind(mark);
      } else {
        result = no_overload(value);
      }
    }
    return result;
  }

  /// What the step of the expanded loop costs, besides the transform, for an item that is kept.
  static std::uint64_t step_cost(const Expr& expr) {
    switch (expr.macro) {
      case Macro::exists_one:
      case Macro::transform_map_entry: return 2;
      case Macro::transform_map: return 3;
      case Macro::filter: return 3 + list_creation_cost;
      default: return 2 + (expr.transform()->constant ? 0 : list_creation_cost);
    }
  }

  /// The macros that visit every item, even after an error.
  Value collect(const Expr& expr, const Value& range) {
    std::vector<Entry> made;
    std::optional<Value> error;
    for (std::size_t i = 0; i < range.count(); ++i) {
      const Arena::Mark mark = runtime_.arena().mark();
      if (!bind(expr, range, i)) continue;
      const Value kept = expr.has_predicate ? evaluate(*expr.predicate()) : Value::boolean(true);
      if (kept.is_false()) {
        runtime_.arena().rewind(mark);
        continue;
      }
      Value value = no_overload(kept);
      if (kept.is_true()) {
        runtime_.charge(step_cost(expr));
        value = expr.transform() != nullptr ? evaluate(*expr.transform()) : slots_[expr.slot];
        if (expr.macro == Macro::exists_one) value = kept;
      }
      if (value.is_error() && !error) error = value;
      made.push_back({slots_[expr.slot], value});
    }
    return error ? *error : assemble(expr, range, std::move(made));
  }

  /// Each entry has a turn's first variable, and what the turn made.
  Value assemble(const Expr& expr, const Value& range, std::vector<Entry> made) {
    switch (expr.macro) {
      case Macro::exists_one: runtime_.charge(1); return Value::boolean(made.size() == 1);
      case Macro::transform_map: return make_map(runtime_, std::move(made));
      case Macro::transform_map_entry: return merge(made);
      case Macro::sort_by:
        runtime_.charge(2);
        return range.is(Kind::list) ? sort_keys_by_values(runtime_, std::move(made)) : no_overload();
      default: break;
    }
    const auto items = runtime_.arena().array<Value>(made.size());
    std::ranges::transform(made, items.begin(), &Entry::value);
    return Value::list(items);
  }

  std::string first_repeated_key(const std::vector<Entry>& entries) {
    std::set<std::string> seen;
    for (const Entry& entry : entries) {
      std::string key = shorten(convert_to_string(runtime_, entry.key).text(), longest_text_in_error);
      if (!seen.insert(key).second) return key;
    }
    return "";
  }

  Value merge(const std::vector<Entry>& made) {
    std::vector<Entry> entries;
    for (const auto& [item, part] : made) {
      if (!part.is(Kind::map)) return no_overload();
      runtime_.arena().require(entries.size() + part.count(), sizeof(Entry));
      for (std::size_t i = 0; i < part.count(); ++i) {
        if (const auto pair = entry_at(runtime_, part, i)) entries.push_back(*pair);
      }
    }
    const Value merged = make_map(runtime_, entries);
    if (merged.count() == entries.size()) return merged;
    return runtime_.error("transformMapEntry made the same key twice",
                          fmt::format("insert failed: key {} already exists", first_repeated_key(entries)));
  }

  std::span<Value> slots_;
  Runtime& runtime_;
};

}  // namespace

Value interpret(const Expr& expr, std::span<Value> slots, Runtime& runtime) {
  return Interpreter(slots, runtime).evaluate(expr);
}

}  // namespace crdgate::cel
