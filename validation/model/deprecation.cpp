#include "validation/model/deprecation.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <span>
#include <string>
#include <vector>

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::string_view deprecated_word = "deprecated";
/// Markdown and brackets, which may stand around a word.
constexpr std::string_view decoration = "*_`([]) \t";
/// Longer than any subject such as "Note that the `name` property has now been".
constexpr std::size_t longest_subject = 160;

bool is_word_character(char c) {
  return std::isalnum(static_cast<unsigned char>(c)) != 0;
}

bool is_capital(char c) {
  return std::isupper(static_cast<unsigned char>(c)) != 0;
}

std::vector<std::string> lower_case_words(std::string_view text) {
  std::vector<std::string> words;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (!is_word_character(text[i])) continue;
    if (i == 0 || !is_word_character(text[i - 1])) words.emplace_back();
    words.back() += lower_case(text.substr(i, 1));
  }
  return words;
}

/// Takes the first word off if it is one of `choices`.
bool take_word(std::span<const std::string>& words, std::initializer_list<std::string_view> choices) {
  const bool is_found = !words.empty() && std::ranges::find(choices, words.front()) != choices.end();
  if (is_found) words = words.subspan(1);
  return is_found;
}

/// Whether a sentence or a paragraph begins at `at`, or else a line that starts with a capital.
bool starts_sentence(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  const std::size_t last = before.find_last_not_of(std::string(decoration) + "\r");
  if (last == std::string_view::npos) return true;
  if (before[last] == '.' || before[last] == '!') return last + 1 < at;
  const bool is_bullet = before.substr(last).find("* ") != std::string_view::npos;
  return before[last] == '\n' && is_capital(text[at]) && !is_bullet;
}

/// "Deprecated: use b", as Go has it, and variants such as "DEPRECATED - use b" and "Deprecated since 1.2".
bool is_deprecation_label(std::string_view text, std::size_t at) {
  if (!is_capital(text[at]) && at > 0) return false;
  const std::string_view rest = text.substr(at + deprecated_word.size());
  if (!starts_sentence(text, at)) {
    // Generators join the lines of a Go comment, and the line before the label may lack its full stop.
    const std::string before = lower_case(text.substr(0, at).substr(at - std::min(at, longest_subject)));
    const bool follows_word =
        before.size() > 1 && before.back() == ' ' && is_word_character(before.end()[-2]);
    return text.substr(at).starts_with("Deprecated: ") && follows_word && !before.ends_with("not ");
  }
  const std::size_t next = rest.find_first_not_of(" \t");
  if (next == std::string_view::npos || !is_word_character(rest[next])) return true;
  const std::vector<std::string> following = lower_case_words(rest.substr(0, longest_subject));
  std::span<const std::string> words = following;
  return take_word(words, {"and", "as", "in", "please", "since", "use"});
}

/// Whether the words before "deprecated" are such as "This field is" or "The `name` property has been".
bool is_about_the_field(std::string_view subject, std::string_view name, bool is_before_colon) {
  const std::vector<std::string> all_words = lower_case_words(subject);
  std::span<const std::string> words = all_words;
  if (take_word(words, {"note", "warning"})) take_word(words, {"that"});
  const bool says_this = take_word(words, {"this"});
  const bool says_the = take_word(words, {"the"});
  const bool is_named = take_word(words, {lower_case(name)});
  const bool says_field =
      take_word(words, {"attribute", "field", "option", "parameter", "property", "setting"});
  if (!says_this && !is_named && !(says_the && says_field)) return false;
  const bool has_verb = take_word(words, {"is", "are", "was"}) ||
                        (take_word(words, {"has", "have"}) && take_word(words, {"been"}));
  take_word(words, {"now"});
  return words.empty() && (has_verb || is_before_colon);
}

/// A field that tells whether something else is deprecated has the word as its name or as one of its values.
bool reports_deprecation(const Schema& field, std::string_view name) {
  return lower_case(name) == deprecated_word ||
         std::ranges::any_of(field.enumeration,
                             [](const Value& value) { return lower_case(value.text()) == deprecated_word; });
}

}  // namespace

std::string_view deprecation_notice(const Schema& field, std::string_view name) {
  const std::string_view text = field.description;
  const std::string lowered = lower_case(text);
  for (std::size_t at = lowered.find(deprecated_word); at != std::string::npos;
       at = lowered.find(deprecated_word, at + 1)) {
    const std::size_t end = at + deprecated_word.size();
    const bool is_whole_word = (at == 0 || !is_word_character(text[at - 1])) &&
                               (end == text.size() || !is_word_character(text[end]));
    if (!is_whole_word) continue;
    if (is_deprecation_label(text, at) && !reports_deprecation(field, name)) return text.substr(at);
    for (std::size_t start = at - std::min(at, longest_subject); start < at; ++start) {
      if (is_word_character(text[start]) && starts_sentence(text, start) &&
          is_about_the_field(text.substr(start, at - start), name, text.substr(end).starts_with(':'))) {
        return text.substr(start);
      }
    }
  }
  return {};
}

}  // namespace crdgate
