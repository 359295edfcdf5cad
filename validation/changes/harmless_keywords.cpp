#include "validation/changes/harmless_keywords.hpp"

#include <set>

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/compare_keywords.hpp"
#include "validation/changes/wording.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/model/deprecation.hpp"
#include "validation/model/keyword_traits.hpp"

namespace crdgate {
namespace {

std::string scalar_text(const Value& value) {
  if (value.is_null() || value.is_array() || value.is_object()) return "";
  return value.is_string() ? quote(value.text()) : shown_in_message(value);
}

std::string compound_change(std::string_view name, const Value& was, const Value& is) {
  return fmt::format("{} {}", name, was.is_null() ? "is added" : is.is_null() ? "is removed" : "changes");
}

Change describe_documentation(const Schema& before, const Schema& after, Keyword keyword,
                              std::string_view name) {
  constexpr std::size_t longest_notice = 200;
  const std::string_view notice = keyword == Keyword::description ? deprecation_notice(after, name) : "";
  if (!notice.empty() && deprecation_notice(before, name).empty()) {
    return harmless_change(changes::field_deprecated, Proof::no_effect,
                           printable(shorten(on_one_line(notice), longest_notice)));
  }
  const std::string_view key = name_of(keyword);
  return harmless_change(changes::documentation_changed, Proof::no_effect,
                         "the " + compound_change(key, before.source.written(key), after.source.written(key)),
                         {key});
}

/// Whether the keyword says what holds without it too.
bool states_the_default(Keyword keyword, const Value& value) {
  return value.is_null() || (keyword == Keyword::list_type && value.text() == "atomic") ||
         (keyword == Keyword::map_type && value.text() == "granular");
}

}  // namespace

std::optional<Change> describe_keyword(const Schema& before, const Schema& after, Keyword keyword,
                                       std::string_view name, std::optional<Proof> proof) {
  const std::string_view key = name_of(keyword);
  const Value& was = before.source.written(key);
  const Value& is = after.source.written(key);
  const auto changed = [&](std::string what, KeywordChange values) {
    return harmless_change(changes::keyword_changed, proof.value_or(Proof::loosened), std::move(what),
                           std::move(values));
  };
  switch (keyword) {
    case Keyword::properties:
    case Keyword::required:
    case Keyword::validations: return std::nullopt;
    case Keyword::items:
    case Keyword::additional_properties:
      // The walk goes into the two schemas.
      if (was.is_object() && is.is_object()) return std::nullopt;
      break;
    case Keyword::enumeration:
      if (!was.is_null() && !is.is_null() && !proof) return std::nullopt;
      break;
    case Keyword::int_or_string:
    case Keyword::type: {
      // The two keywords make one type, which is reported once.
      const bool is_repeat =
          keyword == Keyword::int_or_string && (before.has(Keyword::type) || after.has(Keyword::type));
      const KeywordChange types{name_of(Keyword::type), before.type_name(), after.type_name()};
      if (is_repeat || types.old_value == types.new_value) return std::nullopt;
      return changed(change_in_words(types), types);
    }
    default: break;
  }
  if (was == is) return std::nullopt;
  if (traits_of(keyword).only_documents()) return describe_documentation(before, after, keyword, name);

  const KeywordChange values{key, scalar_text(was), scalar_text(is)};
  const bool is_compound =
      (values.old_value.empty() && !was.is_null()) || (values.new_value.empty() && !is.is_null());
  std::string what = is_compound ? compound_change(key, was, is) : change_in_words(values);
  if (states_the_default(keyword, was) && states_the_default(keyword, is)) {
    return harmless_change(changes::documentation_changed, Proof::no_effect, what + ", which is the default",
                           values);
  }
  return changed(std::move(what), values);
}

std::optional<Change> describe_gained_values(const Schema& before, const Schema& after) {
  constexpr std::size_t most_values_shown = 10;
  if (before.enumeration.empty() || std::ranges::equal(before.enumeration, after.enumeration))
    return std::nullopt;
  std::set<std::string> known;
  for (const Value& value : before.enumeration) known.insert(to_json(value));
  std::vector<std::string> gained;
  for (const Value& value : after.enumeration) {
    if (known.insert(to_json(value)).second) gained.push_back(shown_in_message(value));
  }
  if (gained.empty()) return std::nullopt;
  const std::string values = list_some(gained, most_values_shown);
  return harmless_change(changes::enum_values_added, Proof::loosened, "the enum gains " + values,
                         {name_of(Keyword::enumeration), "", values});
}

}  // namespace crdgate
