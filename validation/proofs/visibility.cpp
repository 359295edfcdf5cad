#include "validation/proofs/visibility.hpp"

#include <algorithm>
#include <array>

#include "validation/model/keyword_traits.hpp"

namespace crdgate {
namespace {

bool branch_sees(const Schema& branch, Steps steps, Alteration alteration) {
  if (steps.empty()) return branch.keywords.any();
  const auto sees = [&](Keyword keyword) { return keyword_sees(branch, keyword, steps, alteration); };
  if (any_keyword(branch.keywords, sees)) return true;
  const auto sees_below = [&](const Schema* below) {
    return below != nullptr && branch_sees(*below, steps.subspan(1), alteration);
  };
  switch (steps.front().kind) {
    case Step::Kind::items: return sees_below(branch.items.get());
    case Step::Kind::member: return sees_below(branch.member(steps.front().name));
    case Step::Kind::other_members: break;
  }
  return std::ranges::any_of(branch.properties, [&](const Property& p) { return sees_below(&p.schema); });
}

bool uniqueness_sees(const Schema& list, Steps steps) {
  if (list.list_type != "map") return list.list_type == "set";
  return steps.size() == 1 || std::ranges::count(list.list_map_keys, steps[1].name) > 0;
}

bool branch_names(const Schema& branch, Steps steps) {
  if (steps.empty() || combinator_names(branch, steps)) return true;
  const auto& [kind, name] = steps.front();
  if (steps.size() == 1 && branch.is_required(name)) return true;
  const Schema* below = kind == Step::Kind::items ? branch.items.get() : branch.property(name);
  return below != nullptr && branch_names(*below, steps.subspan(1));
}

}  // namespace

bool keyword_sees(const Schema& schema, Keyword keyword, Steps steps, Alteration alteration) {
  if (alteration == Alteration::none || alteration == Alteration::reinterprets) return false;
  if (steps.empty()) return true;
  if (!schema.has(keyword) || !traits_of(keyword).looks_below()) return false;
  const bool changes_members = steps.size() == 1 && alteration != Alteration::rewrites;
  const auto any_branch_sees = [&](const std::vector<Schema>& branches) {
    return std::ranges::any_of(branches, [&](const Schema& b) { return branch_sees(b, steps, alteration); });
  };
  switch (keyword) {
    case Keyword::min_properties: return changes_members && schema.bounds->property_count.min;
    case Keyword::max_properties: return changes_members && schema.bounds->property_count.max;
    case Keyword::required:
      return changes_members &&
             (steps.front().kind == Step::Kind::member ? schema.is_required(steps.front().name)
                                                       : !schema.required.empty());
    case Keyword::enumeration: return !schema.enumeration.empty();
    case Keyword::list_type:
    case Keyword::list_map_keys: return uniqueness_sees(schema, steps);
    case Keyword::all_of: return any_branch_sees(schema.combinators->all_of);
    case Keyword::any_of: return any_branch_sees(schema.combinators->any_of);
    case Keyword::one_of: return any_branch_sees(schema.combinators->one_of);
    case Keyword::negation:
      return schema.combinators->negation && branch_sees(*schema.combinators->negation, steps, alteration);
    // Pruning spares `apiVersion`, `kind` and `metadata`, which are all that an embedded resource is checked
    // for.
    case Keyword::embedded_resource: return false;
    default: return true;
  }
}

bool can_break(const Schema& schema, Steps steps, Alteration alteration) {
  return any_keyword(schema.keywords, [&](Keyword keyword) {
    // One more member cannot break `minProperties` or `required`, and one less cannot break `maxProperties`.
    const bool only_helps = alteration == Alteration::adds
                                ? keyword == Keyword::min_properties || keyword == Keyword::required
                                : keyword == Keyword::max_properties;
    return !only_helps && keyword_sees(schema, keyword, steps, alteration);
  });
}

bool combinator_names(const Schema& schema, Steps steps) {
  bool named = false;
  for_each_branch(schema,
                  [&](Keyword, const Schema& branch) { named = named || branch_names(branch, steps); });
  return named;
}

}  // namespace crdgate
