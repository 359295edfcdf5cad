#pragma once

#include "validation/model/keyword.hpp"

namespace crdgate {

/// What the code that reasons about changes must know of a keyword.
struct KeywordTraits {
  /// How much of a value can decide whether the keyword accepts it, from least to most.
  enum class Reads {
    /// The keyword only documents.
    nothing,
    /// The value itself, but no member or item of it.
    own_value,
    /// Whether the members that the keyword names are there.
    named_members,
    /// All the members or items together, as a count or a test for repeats does.
    all_members,
    /// The value and everything inside it.
    whole_value,
    /// That depends on the text of each CEL rule: see `CelReads`.
    by_rule,
  };
  enum class Shapes {
    nothing,
    /// It decides what pruning keeps of the value.
    pruning,
    /// It holds the schemas of the members or items, and so decides what pruning keeps inside them too.
    subtree,
  };

  bool only_documents() const { return reads == Reads::nothing; }
  /// CEL rules are left out.
  bool looks_below() const { return reads >= Reads::named_members && reads != Reads::by_rule; }

  Reads reads;
  Shapes shapes = Shapes::nothing;
};

/// The switch has no `default`, so a keyword with no row does not compile.
constexpr KeywordTraits traits_of(Keyword keyword) {
  using Reads = KeywordTraits::Reads;
  using Shapes = KeywordTraits::Shapes;
  switch (keyword) {
    case Keyword::title:
    case Keyword::description:
    case Keyword::example:
    case Keyword::external_docs: return {Reads::nothing};

    case Keyword::default_value:
    case Keyword::nullable:
    case Keyword::format:
    case Keyword::pattern:
    case Keyword::minimum:
    case Keyword::maximum:
    case Keyword::exclusive_minimum:
    case Keyword::exclusive_maximum:
    case Keyword::multiple_of:
    case Keyword::min_length:
    case Keyword::max_length:
    case Keyword::map_type:
    // No update removes or adds an item of a list, so no change below a list alters its length.
    case Keyword::min_items:
    case Keyword::max_items: return {Reads::own_value};

    case Keyword::type:
    case Keyword::int_or_string:
    case Keyword::preserve_unknown_fields: return {Reads::own_value, Shapes::pruning};
    case Keyword::embedded_resource: return {Reads::all_members, Shapes::pruning};

    case Keyword::properties:
    case Keyword::additional_properties:
    case Keyword::items: return {Reads::own_value, Shapes::subtree};

    case Keyword::required: return {Reads::named_members};

    case Keyword::min_properties:
    case Keyword::max_properties:
    case Keyword::list_type:
    case Keyword::list_map_keys: return {Reads::all_members};

    case Keyword::enumeration:
    case Keyword::all_of:
    case Keyword::any_of:
    case Keyword::one_of:
    case Keyword::negation: return {Reads::whole_value};

    case Keyword::validations: return {Reads::by_rule};

    // The API server refuses a CRD that has one of the rest.
    case Keyword::ref:
    case Keyword::dialect:
    case Keyword::id:
    case Keyword::definitions:
    case Keyword::dependencies:
    case Keyword::pattern_properties:
    case Keyword::additional_items:
    case Keyword::unique_items: break;
  }
  return {Reads::own_value};
}

/// Whether `test(keyword)` is true for any of the keywords.
template <typename Test>
bool any_keyword(const Keywords& keywords, Test test) {
  bool found = false;
  for_each_keyword(keywords, [&](Keyword keyword) { found = found || test(keyword); });
  return found;
}

}  // namespace crdgate
