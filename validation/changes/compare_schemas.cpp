#include "validation/changes/compare_schemas.hpp"

#include <algorithm>
#include <array>
#include <map>

#include <fmt/format.h>

#include "validation/changes/catalogue.hpp"
#include "validation/changes/compare_cel.hpp"
#include "validation/changes/compare_defaults.hpp"
#include "validation/changes/compare_keywords.hpp"
#include "validation/changes/harmless_keywords.hpp"
#include "validation/changes/renames.hpp"
#include "validation/changes/walk_position.hpp"
#include "validation/changes/wording.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/model/finding_sink.hpp"
#include "validation/model/keyword_traits.hpp"

namespace crdgate {
namespace {

using namespace changes;

constexpr const char* keep_until_unused =
    "Keep it until no object or client uses it, or make the change in a new version.";

bool narrows_type(const PruningView& before, const PruningView& after) {
  if (has_same_type(before.schema(), after.schema())) return false;
  return std::ranges::any_of(std::array{"string", "integer", "number", "boolean", "array", "object"},
                             [&](const char* type) { return before.may_be(type) && !after.may_be(type); });
}

/// Whether a declared schema keeps and allows all that no schema did.
bool takes_anything(const PruningView& place) {
  return place.preserves_unknown() && !any_keyword(place.schema().keywords, [](Keyword keyword) {
           return !traits_of(keyword).only_documents() && keyword != Keyword::nullable &&
                  keyword != Keyword::preserve_unknown_fields;
         });
}

Risk data_risk(const PruningView& after) {
  return after.prunes() ? Risk::drops_data : Risk::refuses_values;
}

/// What the walk has found out about the keywords of one pair of schemas.
struct KeywordResults {
  void mark_risky(Keyword keyword) { risky.set(static_cast<std::size_t>(keyword)); }

  /// A risky change has said how each of these differs.
  Keywords risky;
  /// Why the keywords that look stricter are harmless.
  std::map<Keyword, Proof> proofs;
};

class SchemaWalk {
 public:
  SchemaWalk(const Version& after, Prover& prover, Detail detail, SchemaDiff& diff)
      : after_(after),
        prover_(prover),
        meter_(prover.job()),
        rules_(prover),
        seeks_losses_only_(detail == Detail::losses),
        lists_all_(detail == Detail::all_changes),
        diff_(diff) {}

  void compare(const PruningView& a, const PruningView& b, WalkPosition& at) {
    meter_.spend(keyword_count);
    if (!b.is_declared() && b.preserves_unknown()) return;
    if (!a.is_declared() && a.schema().type.empty()) return compare_with_undeclared(a, b, at);
    if (narrows_type(a, b)) return add_retyping(a, b, at);

    KeywordResults keywords;
    compare_keywords(a, b, at, keywords);
    if (!seeks_losses_only_) compare_rules(a, b, at, keywords);
    if (add_default_change(&a.schema(), b.schema(), at)) keywords.mark_risky(Keyword::default_value);
    if (a.may_be("object")) compare_members(a, b, at, keywords);
    if (lists_all_) list_keywords(a.schema(), b.schema(), at, keywords);
    if (a.may_be("array")) {
      WalkPosition items(at, {Step::Kind::items}, a.items(), b.items());
      compare(a.items(), b.items(), items);
    }
  }

  Change& add(WalkPosition& at, Change change) {
    meter_.spend();
    if (diff_.changes.size() == max_findings) {
      throw LimitExceeded("the update makes more than the limit of " + count_of(max_findings, "change"));
    }
    if (change.field.empty()) change.field = at.path().field();
    if (change.position.line == 0) change.position = at.position();
    change.version = after_.name;
    change.node = &at.node();
    change.old_schema = at.old_schema();
    change.new_schema = change.node->schema;
    const bool is_in_status = at.path().is_in_status() || (at.path().is_root() && change.subject == "status");
    if (is_in_status && (change.risk != Risk::drops_data || at.was_deprecated()))
      change.worst_harm = HarmLevel::minor;
    meter_.make_room_in(diff_.changes);
    return diff_.changes.emplace_back(std::move(change));
  }

  void list(const Path& path, Change change) {
    if (!lists_all_) return;
    change.field = path.field();
    change.version = after_.name;
    diff_.harmless.push_back(std::move(change));
  }

  /// With the status subresource a create drops `status`, which the CEL rules of the root may need.
  void add_dropping_of_status(WalkPosition& root) {
    std::vector<const CelRule*> rules =
        after_.schema ? after_.schema->cel_rule_pointers() : std::vector<const CelRule*>();
    const std::array to_status{Step{Step::Kind::member, "status"}};
    std::erase_if(rules,
                  [&](const CelRule* rule) { return !CelReads(*rule).sees(to_status, Alteration::removes); });
    if (rules.empty()) return;
    add(root,
        {.rule = &cel_input_changed,
         .risk = Risk::refuses_values,
         .what = fmt::format("with the status subresource a create drops status, which the CEL rule {} reads",
                             rules.front()->title()),
         .fix = "Let the rule accept an object that has no status.",
         .refused = "an object that breaks a CEL rule once its status is dropped",
         .alteration = Alteration::reinterprets,
         .cel_rules = std::move(rules)});
  }

  /// Gives each change that alters a value the CEL rules that it can break.
  void link_rules() {
    for (Change& change : diff_.changes) {
      if (change.alteration == Alteration::none) continue;
      if (change.cel_rules.empty()) change.cel_rules = rules_.rules_that_see(*change.node, change.alteration);
      const bool makes_new_values =
          change.alteration == Alteration::adds || change.alteration == Alteration::rewrites;
      if (makes_new_values && change.node->schema != nullptr)
        collect_rules(*change.node->schema, change.cel_rules);
    }
  }

 private:
  void compare_keywords(const PruningView& a, const PruningView& b, WalkPosition& at,
                        KeywordResults& results) {
    Keywords keywords = seeks_losses_only_ ? Keywords() : a.schema().keywords | b.schema().keywords;
    // An undeclared schema has no keywords, but it is nullable. No other keyword's change drops data.
    keywords.set(static_cast<std::size_t>(Keyword::nullable));
    for_each_keyword(keywords, [&](Keyword keyword) {
      const std::unique_ptr<Change> change = compare_keyword(a.schema(), b.schema(), keyword);
      if (!change) return;
      if (const auto proof = only_validates(keyword) ? prover_.always_meet(at.stored(), b.schema(), keyword)
                                                     : std::nullopt) {
        results.proofs[keyword] = *proof;
        return;
      }
      // A null that is pruned from a map takes its key with it, and a default puts another value in its
      // place.
      const bool can_lose_a_null =
          at.step().kind == Step::Kind::other_members || b.schema().default_value != nullptr;
      if (keyword == Keyword::nullable && can_lose_a_null) change->risk = data_risk(b);
      change->position = at.position(change->keyword.name);
      results.mark_risky(keyword);
      add(at, std::move(*change));
    });
  }

  void compare_rules(const PruningView& a, const PruningView& b, WalkPosition& at, KeywordResults& results) {
    for (Change& change : rules_.new_rules(a, b)) add(at, std::move(change));
    for (KeywordChange& keyword : reinterpretations(a.schema(), b.schema()))
      add_reinterpretation(at, std::move(keyword), results);
  }

  void list_keywords(const Schema& a, const Schema& b, const WalkPosition& at,
                     const KeywordResults& results) {
    for_each_keyword((a.keywords | b.keywords) & ~results.risky, [&](Keyword keyword) {
      const auto proved = results.proofs.find(keyword);
      const auto proof = proved != results.proofs.end() ? std::optional(proved->second) : std::nullopt;
      if (auto change = describe_keyword(a, b, keyword, at.step().name, proof))
        list(at.path(), std::move(*change));
    });
    if (auto change = describe_gained_values(a, b)) list(at.path(), std::move(*change));
    for (Change& change : rules_.harmless_differences(a, b)) list(at.path(), std::move(change));
  }

  void list_new_field(const Schema& schema, const WalkPosition& at, Proof proof) {
    if (!lists_all_) return;
    const std::string type = type_in_words(schema);
    list(at.path(),
         harmless_change(field_added, proof, with_first_sentence(type, schema.description), {"", "", type}));
  }

  void add_reinterpretation(WalkPosition& at, KeywordChange keyword, KeywordResults& results) {
    // A rule that is new is tried on the objects anyway.
    const bool has_rules = after_.schema && after_.schema->has_cel_rules;
    const CelRule* rule =
        has_rules ? rules_.old_rule_that_sees(at.node(), Alteration::reinterprets) : nullptr;
    if (rule == nullptr) return;
    results.mark_risky(*keyword_named(keyword.name));
    add(at, {.rule = &cel_input_changed,
             .risk = Risk::refuses_values,
             .position = at.position(keyword.name),
             .what = fmt::format("the change of {} makes the CEL rule {} read this field differently",
                                 keyword.name, rule->title()),
             .fix = "Adapt the rule in the same update, or make the change in a new version.",
             .refused = fmt::format("a value that breaks the CEL rule {} under the new {}", rule->title(),
                                    keyword.name),
             .keyword = std::move(keyword),
             .alteration = Alteration::reinterprets});
  }

  void add_retyping(const PruningView& a, const PruningView& b, WalkPosition& at) {
    const std::string was = a.schema().type_name();
    const std::string is = b.schema().type_name();
    add(at, {.rule = &field_retyped,
             .risk = data_risk(b),
             .what = fmt::format("the type changes from {} to {}", was, is),
             .fix = "Add a field of the new type beside it, or make the change in a new version.",
             .refused = "a value that is not of the type " + is,
             .keyword = {name_of(Keyword::type), was, is},
             .alteration = Alteration::rewrites});
  }

  /// `a` stands for no schema: it kept any value whole, or kept scalars and emptied objects.
  void compare_with_undeclared(const PruningView& a, const PruningView& b, WalkPosition& at) {
    if (!b.is_declared()) {
      if (!a.preserves_unknown()) return;
      add(at, {.rule = &preservation_ended,
               .risk = Risk::drops_data,
               .what = "objects nested here are now emptied",
               .fix = keep_until_unused,
               .alteration = Alteration::rewrites});
    } else if (takes_anything(b)) {
      list_new_field(b.schema(), at, Proof::no_effect);
    } else {
      add(at,
          {.rule = &field_newly_declared,
           .risk = data_risk(b),
           .what = "the field gets a schema, where any value was kept before",
           .fix =
               "Leave the field with x-kubernetes-preserve-unknown-fields and no type, or give it its schema in a new version.",
           .refused = "a value that does not match the field's schema",
           .alteration = Alteration::rewrites});
    }
  }

  bool add_default_change(const Schema* before, const Schema& after, WalkPosition& at) {
    if (seeks_losses_only_ || !default_differs(before, after)) return false;
    add(at, compare_default(before, after, at.node(), after_, rules_, prover_));
    return true;
  }

  void compare_members(const PruningView& a, const PruningView& b, WalkPosition& at,
                       KeywordResults& keywords) {
    if (a.is_resource() != b.is_resource()) {
      keywords.mark_risky(Keyword::embedded_resource);
      add(at, {.rule = &embedding_changed,
               .risk = Risk::drops_data,
               .what = b.is_resource() ? "the field becomes an embedded resource"
                                       : "the field is no longer an embedded resource",
               .fix = "Keep the field as it was, or make the change in a new version.",
               .alteration = Alteration::rewrites});
    }
    const Renames renames = seeks_losses_only_ ? Renames() : find_renames(a.schema(), b.schema());
    // Properties are sorted by name, so one pass pairs them.
    std::vector<const Property*> gained;
    auto next = b.schema().properties.begin();
    const auto end = b.schema().properties.end();
    for (const Property& property : a.schema().properties) {
      while (next != end && next->name < property.name) gained.push_back(&*next++);
      const bool is_kept = next != end && next->name == property.name;
      compare_member(property.name, a.member(property), is_kept ? b.member(*next++) : b.member(property.name),
                     b, at, renames);
    }
    while (next != end) gained.push_back(&*next++);
    for (const Property* property : gained)
      compare_member(property->name, a.member(property->name), b.member(*property), b, at, renames);
    compare_other_members(a, b, at, keywords);
    if (!seeks_losses_only_) compare_required(a, b, at);
  }

  void compare_required(const PruningView& a, const PruningView& b, WalkPosition& at) {
    for (const std::string_view name : b.schema().required) {
      if (a.schema().is_required(name)) continue;
      const bool is_there = is_always_present(a, name, at.path().is_root()) || is_filled_in(b, name);
      if (const auto proof = is_there ? Proof::implied : prover_.always_have(at.stored(), name)) {
        if (a.member(name))
          list(at.path().key(name), harmless_change(field_made_required, *proof,
                                                    "the field is now required, and every object has it"));
        continue;
      }
      add(at, {.rule = &field_newly_required,
               .risk = Risk::refuses_values,
               .field = at.path().key(name).field(),
               .position = at.position(name_of(Keyword::required)),
               .what = "the field is now required",
               .fix = "Give it a default, leave it optional, or require it in a new version.",
               .refused = "an object without this field",
               .keyword = {name_of(Keyword::required)},
               .constraint = Keyword::required,
               .subject = name,
               .is_new_field = !a.member(name)});
    }
    if (!lists_all_) return;
    for (const std::string_view name : a.schema().required) {
      if (b.schema().is_required(name) || !b.member(name)) continue;
      list(at.path().key(name),
           harmless_change(field_made_optional, Proof::loosened, "the field is no longer required"));
    }
  }

  static bool is_always_present(const PruningView& object, std::string_view name, bool is_root) {
    return object.is_resource() && is_resource_field(name) && (is_root || name != "metadata");
  }

  /// With the status subresource, a create drops the root's `status` after it was defaulted.
  bool is_filled_in(const PruningView& object, std::string_view name) const {
    const Schema* property = object.schema().property(name);
    const bool dropped_again =
        name == "status" && after_.has_status() && &object.schema() == after_.schema.get();
    return property != nullptr && property->default_value != nullptr && !dropped_again;
  }

  void compare_member(std::string_view name, const std::optional<PruningView>& before,
                      const std::optional<PruningView>& after, const PruningView& b, WalkPosition& object,
                      const Renames& renames) {
    WalkPosition at(object, {Step::Kind::member, name}, before, after);
    if (!before) {
      add_default_change(nullptr, after->schema(), at);
      const auto is_successor = [&](const auto& rename) { return rename.second == name; };
      if (std::ranges::none_of(renames, is_successor)) list_new_field(after->schema(), at, Proof::new_field);
    } else if (!after) {
      Change& removal = add_removal(at, "the field is removed");
      removal.was_required = object.stored().view().schema().is_required(name);
      if (const auto renamed = renames.find(name); renamed != renames.end())
        removal.renamed_to = object.path().key(renamed->second).field();
    } else if (after->is_declared() || !after->preserves_unknown()) {
      if (b.is_resource() && is_resource_field(name) && !before->is_declared())
        list_new_field(after->schema(), at, Proof::no_effect);
      compare(*before, *after, at);
    } else if (b.is_resource() && is_resource_field(name)) {
      list(at.path(), harmless_change(keyword_changed, Proof::loosened,
                                      "the field leaves the schema; the API server keeps it anyway"));
    } else {
      add(at, {.rule = &field_no_longer_described,
               .risk = Risk::changes_behaviour,
               .what = "the field leaves the schema; it is still stored, but no longer validated",
               .fix = "Check that no client relies on its schema."});
    }
  }

  void compare_other_members(const PruningView& a, const PruningView& b, WalkPosition& object,
                             KeywordResults& keywords) {
    const std::optional<PruningView> before = a.other_members();
    const std::optional<PruningView> after = b.other_members();
    if (!before) return;
    WalkPosition at(object, {Step::Kind::other_members}, before, after);
    if (after) return compare(*before, *after, at);
    keywords.mark_risky(Keyword::additional_properties);
    keywords.mark_risky(Keyword::preserve_unknown_fields);
    // What is lost depends on which members get a schema in their place.
    Value survivors = Value::array();
    for (const Property& property : b.schema().properties) {
      if (a.schema().property(property.name) == nullptr) survivors.push(property.name);
    }
    if (before->is_declared() || !before->preserves_unknown()) {
      add_removal(at, "the map's entries are no longer kept").variant = to_json(survivors);
      return;
    }
    add(at, {.rule = &preservation_ended,
             .risk = Risk::drops_data,
             .field = object.path().field(),
             .what = "unknown fields are no longer preserved",
             .fix = "Keep x-kubernetes-preserve-unknown-fields, or declare every field that is in use.",
             .variant = to_json(survivors),
             .alteration = Alteration::removes});
  }

  Change& add_removal(WalkPosition& at, const char* what) {
    return add(at, {.rule = &field_removed,
                    .risk = Risk::drops_data,
                    .what = what,
                    .fix = keep_until_unused,
                    .alteration = Alteration::removes});
  }

  const Version& after_;
  Prover& prover_;
  WorkMeter& meter_;
  CelComparison rules_;
  bool seeks_losses_only_;
  bool lists_all_;
  SchemaDiff& diff_;
};

}  // namespace

SchemaDiff compare_schemas(const Crd& old_crd, const Version& before, const Crd& new_crd,
                           const Version& after, Prover& prover, Detail detail) {
  // Both sides prune as the new CRD does, so that the start of pruning is one change, not one for each
  // object.
  const bool prunes = !new_crd.preserve_unknown_fields;
  const PruningView old_root = PruningView::root(before.schema.get(), prunes);
  SchemaDiff diff{std::make_unique<DiffNode>(DiffNode{.schema = after.schema.get()})};
  WalkPosition top(*diff.root, old_root, (after.schema ? after.schema->source : after.source).position());
  SchemaWalk walk(after, prover, detail, diff);
  if (prunes && old_crd.preserve_unknown_fields) {
    walk.add(top, {.rule = &preservation_ended,
                   .risk = Risk::drops_data,
                   .what = "the CRD starts to prune unknown fields",
                   .fix = "Declare every field that is in use first.",
                   .alteration = Alteration::rewrites});
  }
  if (before.schema && !after.schema && !prunes) {
    walk.list(top.path(), harmless_change(keyword_changed, Proof::loosened, "the schema is removed"));
  }
  walk.compare(old_root, PruningView::root(after.schema.get(), prunes), top);
  if (after.has_status() && !before.has_status()) walk.add_dropping_of_status(top);
  if (detail == Detail::losses) {
    std::erase_if(diff.changes, [](const Change& change) { return change.risk != Risk::drops_data; });
  } else {
    walk.link_rules();
  }
  return diff;
}

}  // namespace crdgate
