#include "validation/model/schema.hpp"

#include <algorithm>

#include "validation/document/text.hpp"

namespace crdgate {

std::string CelRule::title() const {
  return '"' + printable(shorten(trim(message.empty() ? rule : message), 300)) + '"';
}

bool Combinators::empty() const {
  return all_of.empty() && any_of.empty() && one_of.empty() && !negation;
}

const Schema* Schema::property(std::string_view name) const {
  const auto found = std::ranges::lower_bound(properties, name, {}, &Property::name);
  return found != properties.end() && found->name == name ? &found->schema : nullptr;
}

const Schema* Schema::member(std::string_view name) const {
  const Schema* declared = property(name);
  return declared != nullptr ? declared : additional_properties.get();
}

std::vector<const CelRule*> Schema::cel_rule_pointers() const {
  std::vector<const CelRule*> pointers;
  pointers.reserve(cel_rules.size());
  for (const CelRule& rule : cel_rules) pointers.push_back(&rule);
  return pointers;
}

bool Schema::is_required(std::string_view name) const {
  return std::ranges::binary_search(required, name);
}

const Schema* Schema::below(Steps steps) const {
  if (steps.empty()) return this;
  const auto& [kind, name] = steps.front();
  const Schema* next = kind == Step::Kind::member
                           ? member(name)
                           : (kind == Step::Kind::items ? items : additional_properties).get();
  return next != nullptr ? next->below(steps.subspan(1)) : nullptr;
}

std::string Schema::type_name() const {
  constexpr std::size_t longest_type_shown = 20;
  if (int_or_string) return "int-or-string";
  return type.empty() ? "any type" : printable(shorten(type, longest_type_shown));
}

bool is_resource_field(std::string_view name) {
  return name == "apiVersion" || name == "kind" || name == "metadata";
}

}  // namespace crdgate
