#include "validation/suites/json_patch.hpp"

#include <algorithm>
#include <charconv>
#include <optional>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "validation/document/parse_error.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

std::string unescaped_step(std::string_view step) {
  std::string key;
  for (std::size_t i = 0; i < step.size(); ++i) {
    const std::string_view pair = step.substr(i, 2);
    key += pair == "~1" ? '/' : step[i];
    if (pair == "~0" || pair == "~1") ++i;
  }
  return key;
}

/// At most the list's size, which is the place to append at.
std::optional<std::size_t> index_in(std::span<const Value> items, std::string_view step) {
  if (step == "-") return items.size();
  if (const std::size_t sign = step.find('='); sign != std::string_view::npos) {
    const auto found = std::ranges::find(
        items, step.substr(sign + 1), [&](const Value& item) { return item[step.substr(0, sign)].text(); });
    return found != items.end() ? std::optional<std::size_t>(found - items.begin()) : std::nullopt;
  }
  std::size_t index = 0;
  const auto [end, error] = std::from_chars(step.begin(), step.end(), index);
  return error == std::errc() && end == step.end() && index <= items.size() ? std::optional(index)
                                                                            : std::nullopt;
}

Value* child_at(Value& parent, std::string_view step) {
  if (!parent.is_array()) return parent.find(step);
  const auto index = index_in(parent.items(), step);
  return index && *index < parent.items().size() ? &parent.items()[*index] : nullptr;
}

/// Inserts `added`, or removes an item if that is null.
void edit_list(Value& list, std::size_t index, const Value* added) {
  std::vector<Value> items(std::make_move_iterator(list.items().begin()),
                           std::make_move_iterator(list.items().end()));
  const auto place = items.begin() + static_cast<std::ptrdiff_t>(index);
  if (added != nullptr) {
    items.insert(place, *added);
  } else {
    items.erase(place);
  }
  list = Value::array(std::move(items));
}

}  // namespace

void apply_json_patch(Value& document, const Value& operation) {
  const std::string_view verb = operation["op"].text();
  const std::string_view path = operation["path"].text();
  const auto refusal = [&](const std::string& cause) { return ParseError(cause, operation.position); };
  if (verb != "add" && verb != "remove" && verb != "replace")
    throw refusal(fmt::format("a patch's op must be add, remove or replace, not {}", quote(verb)));
  if (!path.starts_with('/')) throw refusal("a patch's path must start with /");
  const Value* value = verb == "remove" ? nullptr : operation.find("value");
  if (verb != "remove" && value == nullptr)
    throw refusal(fmt::format("a patch with op: {} needs a value", verb));

  const auto lacks = [&](std::string_view step) {
    return refusal(fmt::format("the patch does not apply: the CRD has no {} on the path {}", quote(step),
                               printable(path)));
  };
  const std::vector<std::string_view> steps = split(path.substr(1), '/');
  Value* parent = &document;
  for (const std::string_view step : std::span(steps).first(steps.size() - 1)) {
    parent = child_at(*parent, unescaped_step(step));
    if (parent == nullptr) throw lacks(step);
  }
  const std::string last = unescaped_step(steps.back());
  Value* target = child_at(*parent, last);
  const auto index = parent->is_array() ? index_in(parent->items(), last) : std::nullopt;
  if (verb == "add" ? !parent->is_object() && !index : target == nullptr) throw lacks(last);

  if (verb == "replace") {
    *target = *value;
  } else if (index) {
    edit_list(*parent, *index, value);
  } else if (value != nullptr) {
    parent->set(last, *value);
  } else {
    parent->erase(last);
  }
}

}  // namespace crdgate
