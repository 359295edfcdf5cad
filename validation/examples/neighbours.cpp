#include "validation/examples/neighbours.hpp"

#include <algorithm>
#include <ranges>
#include <string>
#include <utility>

namespace crdgate::examples {
namespace {

/// A rule can name hundreds of sizes, and each makes a large value.
constexpr std::size_t most_sizes = 6;

void add_strings(const std::string& valid, const Schema& schema, const Clues& clues, StringMaker& strings,
                 std::vector<Value>& found) {
  for (const std::size_t length : clues.counts | std::views::take(most_sizes)) {
    std::string resized = valid;
    resized.resize(length, 'a');
    // A cut could split a character.
    if (length >= valid.size()) found.emplace_back(std::move(resized));
    found.emplace_back(strings.plain(schema.pattern, length));
  }
  std::vector<std::string> pieces;
  pieces.reserve(clues.patterns.size() + clues.values.size());
  for (const std::string& pattern : clues.patterns) pieces.push_back(strings.plain(pattern, 1));
  for (const Value& value : clues.values) pieces.emplace_back(value.text());
  for (const std::string& piece : pieces) {
    if (!piece.empty()) found.insert(found.end(), {Value(valid + piece), Value(piece + valid)});
  }
}

void add_lists(const Value& item, const PruningView& place, const Clues& clues, ValueMaker& maker,
               std::vector<Value>& found) {
  found.push_back(Value::array({item, item}));
  for (const std::size_t size : clues.counts | std::views::take(most_sizes)) {
    if (size > most_items) continue;
    Value& list = found.emplace_back(Value::array());
    for (std::size_t number = 0; number < size; ++number)
      list.push(maker.numbered(item, place.items(), number));
  }
}

}  // namespace

std::vector<Value> neighbours_of(const Value& valid, const PruningView& place, const Clues& clues,
                                 ValueMaker& maker) {
  std::vector<Value> found;
  if (!valid.items().empty()) add_lists(valid.items().front(), place, clues, maker, found);
  if (valid.is_array() || valid.is_object()) return found;
  found = clues.values;
  if (valid.is_string())
    add_strings(std::string(valid.text()), place.schema(), clues, maker.strings(), found);
  const std::span<const Value> simple = maker.simple_values(place);
  found.insert(found.end(), simple.begin(), simple.end());
  std::erase_if(found, [&](const Value& value) { return value.is_string() && !place.may_be("string"); });
  return found;
}

}  // namespace crdgate::examples
