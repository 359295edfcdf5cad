#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "validation/changes/change.hpp"

/// Phrases that the comparisons share.
namespace crdgate {

/// "list of string".
std::string type_in_words(const Schema& schema);

/// `text`, followed by the first sentence of the description, if there is one.
std::string with_first_sentence(std::string text, std::string_view description);

/// "maximum 5 is added", "maximum goes from 5 to 9" or "maximum 5 is removed".
std::string change_in_words(const KeywordChange& change);

/// The texts of two CEL rules, each printable, on one line and at most `longest` bytes. If they are too long,
/// what both start with is left out, so that their difference shows.
std::pair<std::string, std::string> contrast(const CelRule& before, const CelRule& after,
                                             std::size_t longest);

}  // namespace crdgate
