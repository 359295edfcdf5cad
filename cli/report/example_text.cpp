#include "cli/report/example_text.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/wording.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/examples/example_object.hpp"

namespace crdgate {
namespace {

constexpr std::size_t longest_example_part = 500;
constexpr std::size_t longest_rule_text = 700;

/// JSON, in which a long string, list or map gives its start and its size.
std::string abridged(const Value& value) {
  constexpr std::size_t longest_string = 48;
  constexpr std::size_t most_entries = 8;
  if (value.text().size() > longest_string) {
    return fmt::format("{} ({})", to_json(shorten(value.text(), 16)),
                       count_of(count_code_points(value.text()), "character"));
  }
  if (!value.is_array() && !value.is_object()) return to_json(value);
  const std::size_t size = value.items().size() + value.members().size();
  std::vector<std::string> parts;
  parts.reserve(most_entries);
  for (std::size_t i = 0; i < (size > most_entries ? 2 : size); ++i) {
    parts.push_back(value.is_array() ? abridged(value.items()[i])
                                     : fmt::format("{}: {}", abridged(value.members()[i].key),
                                                   abridged(value.members()[i].value)));
  }
  if (parts.size() < size) parts.push_back(fmt::format("... {} in all", with_commas(size)));
  return value.is_array() ? fmt::format("[{}]", fmt::join(parts, ", "))
                          : fmt::format("{{{}}}", fmt::join(parts, ", "));
}

}  // namespace

std::string example_in_words(const ExampleObject& example, const AsCode& as_code) {
  const auto code = [&](const std::string& text) { return as_code ? as_code(text) : text; };
  const auto shown = [](const Value& part) {
    return printable(shorten(abridged(part), longest_example_part));
  };
  const bool is_bare = example.path == "." && example.part.members().empty();
  const std::string part = code(
      example.path == "." ? shown(example.part) : fmt::format("{}: {}", example.path, shown(example.part)));
  const std::string subject = is_bare ? "an object with only a name" : "an object with " + part;
  switch (example.effect) {
    case ExampleObject::Effect::pruned: return subject + " was stored whole, and now loses data";
    case ExampleObject::Effect::refused: return subject + " was valid, and is now refused";
    case ExampleObject::Effect::frozen: return subject + " was valid, and now cannot be updated at all";
    case ExampleObject::Effect::edit_refused: break;
  }
  if (example.update == example.object) return subject + " could be applied again, and now cannot";
  return fmt::format("an edit from {} to {} was allowed, and is now refused", part,
                     code(shown(example.updated_part)));
}

std::optional<RuleTexts> rule_texts_of(const Finding& finding) {
  if (finding.rule != &changes::cel_rule_changed || finding.change == nullptr) return std::nullopt;
  const CelRule& rule = *finding.change->cel_rules.front();
  const CelRule* former = finding.change->former_rule;
  auto [was, is] = contrast(former != nullptr ? *former : CelRule(), rule, longest_rule_text);
  // Otherwise the two texts could be the same.
  if (former != nullptr && former->optional_old_self.value_or(false)) was += " (with optionalOldSelf)";
  if (rule.optional_old_self.value_or(false)) is += " (with optionalOldSelf)";
  return RuleTexts{std::move(was), std::move(is)};
}

}  // namespace crdgate
