#include "validation/changes/compare_schemas.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/compare_cel.hpp"
#include "validation/changes/compare_keywords.hpp"
#include "validation/document/text.hpp"
#include "validation/model/finding_sink.hpp"
#include "validation/model/path.hpp"
#include "validation/model/pruning_view.hpp"
#include "validation/proofs/visibility.hpp"

namespace crdgate {
namespace {

using namespace changes;
constexpr const char* keep_until_unused =
    "Keep it until no object or client uses it, or make the change in a new version.";

std::string type_of(const Schema& schema) {
  return schema.int_or_string  ? "int-or-string"
         : schema.type.empty() ? "any type"
                               : printable(shorten(schema.type, 20));
}

bool narrows_type(const PruningView& before, const PruningView& after) {
  return std::ranges::any_of(std::array{"string", "integer", "number", "boolean", "array", "object"},
                             [&](const char* type) { return before.may_be(type) && !after.may_be(type); });
}

/// Whether a declared schema keeps and allows all that no schema did.
bool takes_anything(const PruningView& place) {
  auto others = place.schema().keywords;
  for (const Keyword keyword :
       {Keyword::description, Keyword::title, Keyword::example, Keyword::external_docs, Keyword::nullable,
        Keyword::preserve_unknown_fields}) {
    others.reset(static_cast<std::size_t>(keyword));
  }
  return others.none() && place.preserves_unknown();
}

Risk data_risk(const PruningView& after) {
  return after.prunes() ? Risk::drops_data : Risk::refuses_values;
}

/// A place that the walk has reached.
class Site {
 public:
  Site(DiffNode& root, Position position) : schema_(root.schema), position_(position), node_(&root) {}

  Site(Site& outer, Step step, const std::optional<PruningView>& after)
      : outer_(&outer),
        step_(step),
        path_(step.kind == Step::Kind::member  ? outer.path_.key(step.name)
              : step.kind == Step::Kind::items ? outer.path_.index(0)
                                               : outer.path_.entry("*")),
        schema_(after && after->is_declared() ? &after->schema() : nullptr),
        position_(schema_ != nullptr ? schema_->source.position() : outer.position_) {}

  const Path& path() const { return path_; }
  /// The nearest place in the new manifest.
  Position position() const { return position_; }
  Position position(std::string_view keyword) const {
    return schema_ != nullptr ? schema_->source[keyword].position() : position_;
  }

  /// Says what the old schema had here, before the walk goes below.
  void enter(const PruningView& before) {
    stored_.emplace(outer_ != nullptr ? &outer_->stored() : nullptr, step_, before);
  }
  const StoredValues& stored() const { return *stored_; }

  /// Made on first use, so that only the way to a change has nodes.
  DiffNode& node() {
    if (node_ == nullptr) node_ = &outer_->node().add_child(step_, schema_);
    return *node_;
  }

 private:
  Site* outer_ = nullptr;
  Step step_{};
  Path path_;
  const Schema* schema_;
  Position position_;
  DiffNode* node_ = nullptr;
  std::optional<StoredValues> stored_;
};

bool default_can_break_a_parent(const DiffNode& node) {
  for (const DiffNode* above = node.parent; above != nullptr; above = above->parent) {
    if (above->schema != nullptr && default_can_break(*above->schema, node.steps_from(*above))) return true;
  }
  return false;
}

class SchemaWalk {
 public:
  SchemaWalk(const Version& after, WorkMeter& meter)
      : after_(after), meter_(meter), rules_(meter), prover_(meter) {}

  void compare(const PruningView& a, const PruningView& b, Site& site) {
    meter_.spend(keyword_count);
    if (!b.is_declared() && b.preserves_unknown()) return;
    if (!a.is_declared() && a.schema().type.empty()) return compare_with_undeclared(a, b, site);
    if (narrows_type(a, b)) return add_retyping(a, b, site);
    site.enter(a);
    for (Change& change : compare_keywords(site.stored(), b.schema(), prover_)) {
      change.position = site.position(change.keyword.name);
      add(site, std::move(change));
    }
    for (Change& change : rules_.new_rules(a, b)) add(site, std::move(change));
    for (KeywordChange& keyword : reinterpretations(a.schema(), b.schema()))
      add_reinterpretation(site, std::move(keyword));
    compare_default(a.schema().default_value, b.schema().default_value, site);
    if (a.may_be("object")) compare_members(a, b, site);
    if (a.may_be("array")) {
      Site items(site, {Step::Kind::items}, b.items());
      compare(a.items(), b.items(), items);
    }
  }

  Change& add(Site& site, Change change) {
    meter_.spend();
    if (changes_.size() == max_findings) {
      throw LimitExceeded("the update makes more than the limit of " + count_of(max_findings, "change"));
    }
    if (change.field.empty()) change.field = site.path().field();
    if (change.position.line == 0) change.position = site.position();
    change.version = after_.name;
    change.node = &site.node();
    return changes_.emplace_back(std::move(change));
  }

  /// Gives each change that alters a value the CEL rules that it can break.
  void link_rules() {
    for (Change& change : changes_) {
      if (change.alteration == Alteration::none) continue;
      change.cel_rules = rules_.rules_that_see(*change.node, change.alteration);
      const bool makes_new_values =
          change.alteration == Alteration::adds || change.alteration == Alteration::rewrites;
      if (makes_new_values && change.node->schema != nullptr)
        collect_rules(*change.node->schema, change.cel_rules);
    }
  }

  std::vector<Change> take() { return std::move(changes_); }

 private:
  /// A rule that is new is tried on the objects anyway.
  const CelRule* old_rule_that_sees(Site& site, Alteration alteration) {
    if (!after_.schema->has_cel_rules) return nullptr;
    const auto rules = rules_.rules_that_see(site.node(), alteration);
    const auto old =
        std::ranges::find_if_not(rules, [&](const CelRule* rule) { return rules_.is_new(rule); });
    return old != rules.end() ? *old : nullptr;
  }

  void add_reinterpretation(Site& site, KeywordChange keyword) {
    const CelRule* rule = after_.schema ? old_rule_that_sees(site, Alteration::reinterprets) : nullptr;
    if (rule == nullptr) return;
    add(site, {.rule = &cel_input_changed,
               .risk = Risk::refuses_values,
               .position = site.position(keyword.name),
               .what = fmt::format("the change of {} makes the CEL rule {} read this field differently",
                                   keyword.name, rule->title()),
               .fix = "Adapt the rule in the same update, or make the change in a new version.",
               .refused = fmt::format("a value that breaks the CEL rule {} under the new {}", rule->title(),
                                      keyword.name),
               .keyword = std::move(keyword),
               .alteration = Alteration::reinterprets});
  }

  void add_retyping(const PruningView& a, const PruningView& b, Site& site) {
    const std::string was = type_of(a.schema());
    const std::string is = type_of(b.schema());
    add(site, {.rule = &field_retyped,
               .risk = data_risk(b),
               .what = fmt::format("the type changes from {} to {}", was, is),
               .fix = "Add a field of the new type beside it, or make the change in a new version.",
               .refused = "a value that is not of the type " + is,
               .keyword = {"type", was, is},
               .alteration = Alteration::rewrites});
  }

  /// `a` stands for no schema: it kept any value whole, or kept scalars and emptied objects.
  void compare_with_undeclared(const PruningView& a, const PruningView& b, Site& site) {
    if (!b.is_declared()) {
      if (!a.preserves_unknown()) return;
      add(site, {.rule = &preservation_ended,
                 .risk = Risk::drops_data,
                 .what = "objects nested here are now emptied",
                 .fix = keep_until_unused,
                 .alteration = Alteration::rewrites});
    } else if (!takes_anything(b)) {
      add(site, {.rule = &field_newly_declared,
                 .risk = data_risk(b),
                 .what = "the field gets a schema, where any value was kept before",
                 .fix = "Make the schema wide enough for the stored values, with "
                        "x-kubernetes-preserve-unknown-fields if needed.",
                 .refused = "a value that does not match the field's schema",
                 .alteration = Alteration::rewrites});
    }
  }

  void compare_default(const Value* before, const Value* after, Site& site) {
    if (before == after || (before != nullptr && after != nullptr && *before == *after)) return;
    const std::string was = before != nullptr ? shown_in_message(*before) : "";
    const std::string is = after != nullptr ? shown_in_message(*after) : "";
    const std::string what =
        after == nullptr
            ? fmt::format("the default {} is removed, so objects that store no value here will show none",
                          was)
        : before == nullptr
            ? fmt::format("the default {} is added, so objects that store no value here will show it", is)
            : fmt::format("the default goes from {} to {}, so objects that store no value here will show {}",
                          was, is, is);
    const bool may_refuse = after != nullptr && (default_can_break_a_parent(site.node()) ||
                                                 old_rule_that_sees(site, Alteration::adds) != nullptr);
    add(site,
        {.rule = &default_changed,
         .risk = may_refuse ? Risk::refuses_values : Risk::changes_behaviour,
         .what = what,
         .fix = "Check that this is right for the objects that are already stored.",
         .refused =
             may_refuse ? fmt::format("an object in which the default {} breaks another constraint", is) : "",
         .keyword = {"default", was, is},
         .alteration = after != nullptr ? Alteration::adds : Alteration::none});
  }

  void compare_members(const PruningView& a, const PruningView& b, Site& site) {
    if (a.is_resource() != b.is_resource()) {
      add(site, {.rule = &embedding_changed,
                 .risk = Risk::drops_data,
                 .what = b.is_resource() ? "the field becomes an embedded resource"
                                         : "the field is no longer an embedded resource",
                 .fix = update_objects_first,
                 .alteration = Alteration::rewrites});
    }
    for (const Property& property : a.schema().properties) {
      compare_member(property.name, a.member(property), b, site);
    }
    for (const Property& property : b.schema().properties) {
      if (a.schema().property(property.name) == nullptr) {
        compare_member(property.name, a.member(property.name), b, site);
      }
    }
    compare_other_members(a.other_members(), b.other_members(), site);
    for (const std::string_view name : b.schema().required) {
      if (is_always_present(a, name, site.path().is_root()) || is_filled_in(b, name) ||
          prover_.always_have(site.stored(), name))
        continue;
      add(site, {.rule = &field_newly_required,
                 .risk = Risk::refuses_values,
                 .field = site.path().key(name).field(),
                 .what = "the field is now required",
                 .fix = "Give it a default, or add it as optional and fill it in before requiring it.",
                 .refused = "an object without this field",
                 .keyword = {"required"},
                 .constraint = "required",
                 .is_new_field = !a.member(name)})
          .position = site.position("required");
    }
  }

  static bool is_always_present(const PruningView& object, std::string_view name, bool is_root) {
    return object.schema().is_required(name) ||
           (object.is_resource() && is_resource_field(name) && (is_root || name != "metadata"));
  }

  /// With the status subresource, a create drops the root's `status` after it was defaulted.
  bool is_filled_in(const PruningView& object, std::string_view name) const {
    const Schema* property = object.schema().property(name);
    const bool dropped_again =
        name == "status" && after_.has_status() && &object.schema() == after_.schema.get();
    return property != nullptr && property->default_value != nullptr && !dropped_again;
  }

  void compare_member(std::string_view name, const std::optional<PruningView>& before, const PruningView& b,
                      Site& object) {
    const auto after = b.member(name);
    Site site(object, {Step::Kind::member, name}, after);
    if (!before) {
      compare_default(nullptr, after->schema().default_value, site);
    } else if (!after) {
      add_removal(site, "the field is removed");
    } else if (after->is_declared() || !after->preserves_unknown()) {
      compare(*before, *after, site);
    } else if (!(b.is_resource() && is_resource_field(name))) {
      add(site, {.rule = &field_no_longer_described,
                 .risk = Risk::changes_behaviour,
                 .what = "the field leaves the schema; it is still stored, but no longer validated",
                 .fix = "Check that no client relies on its schema."});
    }
  }

  void compare_other_members(const std::optional<PruningView>& before,
                             const std::optional<PruningView>& after, Site& object) {
    if (!before) return;
    Site site(object, {Step::Kind::other_members}, after);
    if (after) return compare(*before, *after, site);
    if (before->is_declared() || !before->preserves_unknown()) {
      return add_removal(site, "the map's entries are no longer kept");
    }
    add(site, {.rule = &preservation_ended,
               .risk = Risk::drops_data,
               .field = object.path().field(),
               .what = "unknown fields are no longer preserved",
               .fix = "Keep x-kubernetes-preserve-unknown-fields, or declare every field that is in use.",
               .alteration = Alteration::removes});
  }

  void add_removal(Site& site, const char* what) {
    add(site, {.rule = &field_removed,
               .risk = Risk::drops_data,
               .what = what,
               .fix = keep_until_unused,
               .alteration = Alteration::removes});
  }

  const Version& after_;
  WorkMeter& meter_;
  RuleComparison rules_;
  Prover prover_;
  std::vector<Change> changes_;
};

}  // namespace

SchemaDiff compare_schemas(const Crd& old_crd, const Version& before, const Crd& new_crd,
                           const Version& after, WorkMeter& meter) {
  const bool prunes = !new_crd.preserve_unknown_fields;
  auto root = std::make_unique<DiffNode>(DiffNode{.schema = after.schema.get()});
  Site top(*root, (after.schema ? after.schema->source : after.source).position());
  SchemaWalk walk(after, meter);
  if (prunes && old_crd.preserve_unknown_fields) {
    walk.add(top, {.rule = &preservation_ended,
                   .risk = Risk::drops_data,
                   .what = "the CRD starts to prune unknown fields",
                   .fix = "Declare every field that is in use first.",
                   .alteration = Alteration::rewrites});
  }
  // Both sides prune as the new CRD does, so that the start of pruning is one change, not one for each
  // object.
  walk.compare(PruningView::root(before.schema.get(), prunes), PruningView::root(after.schema.get(), prunes),
               top);
  walk.link_rules();
  return {std::move(root), walk.take()};
}

}  // namespace crdgate
