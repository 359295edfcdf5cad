#include "validation/changes/compare_defaults.hpp"

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/compare_keywords.hpp"
#include "validation/objects/normalize.hpp"
#include "validation/objects/scale_paths.hpp"
#include "validation/proofs/visibility.hpp"

namespace crdgate {
namespace {

const Value* default_of(const Schema* schema) {
  return schema != nullptr ? schema->default_value : nullptr;
}

/// Whether the default at `node` puts a value on a scale path that the scale subresource refuses.
bool breaks_scale(const DiffNode& node, const Version& version, WorkMeter& meter) {
  if (version.scale() == nullptr) return false;
  Value resource = *node.schema->default_value;
  apply_defaults(resource, *node.schema, meter);
  for (const DiffNode* at = &node; at->parent != nullptr; at = at->parent) {
    if (at->step.kind != Step::Kind::member) return false;
    Value holder;
    holder.set(at->step.name, std::move(resource));
    resource = std::move(holder);
  }
  ViolationSink sink;
  check_scale_paths(resource, *version.scale(), sink);
  return !sink.found().violations.empty();
}

std::string default_change_in_words(const KeywordChange& values) {
  const auto& [name, was, is] = values;
  if (is.empty())
    return fmt::format("the default {} is removed, so objects that store no value here will show none", was);
  if (was.empty())
    return fmt::format("the default {} is added, so objects that store no value here will show it", is);
  // Both are cut short before they differ.
  if (was == is) return "the default changes, so objects that store no value here will show the new one";
  return fmt::format("the default goes from {0} to {1}, so objects that store no value here will show {1}",
                     was, is);
}

}  // namespace

bool can_break_a_parent(const DiffNode& node, Alteration alteration) {
  for (const DiffNode* above = node.parent; above != nullptr; above = above->parent) {
    if (above->schema != nullptr && can_break(*above->schema, node.steps_from(*above), alteration))
      return true;
  }
  return false;
}

bool default_differs(const Schema* before, const Schema& after) {
  const Value* was = default_of(before);
  const Value* is = after.default_value;
  return was == nullptr || is == nullptr ? was != is : *was != *is;
}

Change compare_default(const Schema* before, const Schema& after, const DiffNode& node,
                       const Version& version, CelComparison& rules, Prover& prover) {
  const Value* was = default_of(before);
  const Value* is = after.default_value;
  const Alteration alteration = is != nullptr ? Alteration::adds : Alteration::removes;
  Change change{.rule = &changes::default_changed,
                .risk = Risk::changes_behaviour,
                .fix = "Check that this is right for the objects that are already stored.",
                .keyword = {name_of(Keyword::default_value), was != nullptr ? shown_in_message(*was) : "",
                            is != nullptr ? shown_in_message(*is) : ""},
                .alteration = is != nullptr ? Alteration::adds : Alteration::none};
  change.what = default_change_in_words(change.keyword);

  // A new rule counts too, or else accepting it would accept every later default that it reads.
  bool may_refuse = !rules.rules_that_see(node, alteration).empty() || can_break_a_parent(node, alteration);
  if (is != nullptr) {
    // Only a rule such as `self == oldSelf` sees a rewritten value and does not see an added one.
    auto comparing = rules.rules_that_see(node, Alteration::rewrites);
    if (!comparing.empty() && (is->is_string() || is->is_array() || is->is_object()) &&
        !prover.default_equals_itself(after)) {
      change.cel_rules = std::move(comparing);
      may_refuse = true;
    }
    may_refuse = may_refuse || ((is->is_object() || is->is_array()) && !prover.has_valid_default(after)) ||
                 breaks_scale(node, version, prover.job());
  }
  if (!may_refuse) return change;

  change.risk = Risk::refuses_values;
  change.alteration = alteration;
  change.fix = was != nullptr ? "Keep the old default, or make the change in a new version."
                              : "Let the controller fill the value in, or add the default in a new version.";
  change.former_default = was != nullptr ? before : nullptr;
  change.refused = is != nullptr
                       ? fmt::format("an object in which the default {} breaks another constraint",
                                     change.keyword.new_value)
                       : fmt::format("an object that needs the default {}", change.keyword.old_value);
  return change;
}

}  // namespace crdgate
