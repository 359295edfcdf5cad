#include "validation/changes/renames.hpp"

#include <algorithm>
#include <array>

#include "validation/changes/wording.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

bool has_same_shape(const Schema& a, const Schema& b) {
  return type_in_words(a) == type_in_words(b) &&
         (!a.items || !b.items || has_same_shape(*a.items, *b.items)) &&
         std::ranges::equal(a.properties, b.properties, {}, &Property::name, &Property::name);
}

bool looks_related(const Property& a, const Property& b) {
  const std::string one = lower_case(a.name);
  const std::string other = lower_case(b.name);
  // A description usually starts with its field's name.
  const auto after_first_word = [](std::string_view text) {
    return text.substr(std::min(text.find(' '), text.size()));
  };
  const std::string_view rest = after_first_word(a.schema.description);
  return one.find(other) != std::string::npos || other.find(one) != std::string::npos ||
         nearest(one, std::array<std::string_view, 1>{other}) || !a.schema.properties.empty() ||
         (!rest.empty() && rest == after_first_word(b.schema.description));
}

std::vector<const Property*> properties_only_in(const Schema& one, const Schema& other) {
  std::vector<const Property*> found;
  for (const Property& property : one.properties) {
    if (other.property(property.name) == nullptr) found.push_back(&property);
  }
  return found;
}

}  // namespace

Renames find_renames(const Schema& before, const Schema& after) {
  const std::vector<const Property*> lost = properties_only_in(before, after);
  if (lost.empty()) return {};
  std::vector<const Property*> gained = properties_only_in(after, before);
  // Among so many changes a likeness means little, and the search is quadratic.
  constexpr std::size_t most_pairs = 2500;
  if (lost.size() * gained.size() > most_pairs) return {};
  const bool is_only_pair = lost.size() == 1 && gained.size() == 1;
  Renames renames;
  for (const Property* old : lost) {
    const auto successor = std::ranges::find_if(gained, [&](const Property* added) {
      return has_same_shape(old->schema, added->schema) && (is_only_pair || looks_related(*old, *added));
    });
    if (successor == gained.end()) continue;
    renames[old->name] = (*successor)->name;
    gained.erase(successor);
  }
  return renames;
}

}  // namespace crdgate
