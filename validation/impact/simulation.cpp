#include "validation/impact/simulation.hpp"

#include <algorithm>
#include <optional>

#include "validation/objects/normalize.hpp"
#include "validation/objects/scale_paths.hpp"

namespace crdgate {
namespace {

void set_api_version(Value& object, const Crd& crd, const Version& version) {
  object.set("apiVersion", std::string(crd.group).append("/").append(version.name));
}

/// With the status subresource a create drops `status`, so no object that needs one can be created.
void check_status_requirement(const Version& version, ViolationSink& sink) {
  if (version.has_status() && version.schema && version.schema->is_required("status")) {
    sink.add({.path = ".status", .field = ".status", .constraint = "required"});
  }
}

/// An object can have very many violations, so only this is kept of each.
std::size_t hash_of(const Violation& violation) {
  return std::hash<std::string>()(violation.path + ' ' + std::string(violation.constraint));
}

}  // namespace

/// The simulation of one object. It follows the diff tree, and leaves it only below a change that rewrites or
/// adds a whole value.
class UpdateSimulator::Run {
 public:
  Run(UpdateSimulator& simulator, const Value& before, const Value& after)
      : pair_(simulator.pair_),
        index_(simulator.index_),
        rules_(simulator.rules_),
        validator_(simulator.validator_),
        meter_(simulator.meter_),
        validates_(pair_.kind == VersionPair::Kind::in_use),
        before_(before),
        after_(after) {}

  Harms finish() && {
    const Path root;
    walk({&before_, &after_, pair_.before->schema.get(), pair_.after->schema.get(), root},
         pair_.diff.root.get(), std::nullopt);
    if (validates_ && pair_.after->scale() != nullptr) check_scale(*pair_.after->scale());
    rules_.simulate(before_, after_, altered_, harms_);
    return std::move(harms_);
  }

 private:
  /// The nearest change above that accounts for the whole value, if there is one.
  using Enclosing = std::optional<std::size_t>;

  void walk(const ValuePair& place, const DiffNode* node, Enclosing enclosing) {
    if (node == nullptr && !enclosing) return;
    meter_.spend();
    const ChangeIndex::AtNode& here = index_.at(node);
    if (here.rewrites) enclosing = here.rewrites;
    if (place.after == nullptr) return record_removal(place, here.removes ? here.removes : enclosing);

    const bool replaces_null = place.before != nullptr && place.before->is_null() && !place.after->is_null();
    if (replaces_null && here.removes) enclosing = here.removes;
    if ((place.before == nullptr || replaces_null) && here.adds) enclosing = here.adds;
    const std::size_t first_altered = altered_.size();
    if (enclosing && (place.before == nullptr || replaces_null || here.rewrites))
      altered_.push_back(*enclosing);
    altered_.insert(altered_.end(), here.reinterprets.begin(), here.reinterprets.end());

    walk_members(place, node, enclosing);
    walk_items(place, node, enclosing);

    std::sort(altered_.begin() + static_cast<std::ptrdiff_t>(first_altered), altered_.end());
    altered_.erase(std::unique(altered_.begin() + static_cast<std::ptrdiff_t>(first_altered), altered_.end()),
                   altered_.end());
    const auto altered = std::span(altered_).subspan(first_altered);
    const bool is_affected = enclosing || !here.constraints.empty() || !altered.empty();
    if (validates_ && is_affected && place.new_schema != nullptr) validate(place, node, enclosing, altered);
  }

  void walk_members(const ValuePair& object, const DiffNode* node, Enclosing enclosing) {
    const auto walk_member = [&](std::string_view key, const Value* before, const Value* after) {
      const auto declares = [&](const Schema* s) { return s != nullptr && s->property(key) != nullptr; };
      const auto schema_in = [&](const Schema* s) { return s != nullptr ? s->member(key) : nullptr; };
      const bool is_named = declares(object.old_schema) || declares(object.new_schema);
      const DiffNode* child = node == nullptr ? nullptr
                                              : node->child(is_named ? Step{Step::Kind::member, key}
                                                                     : Step{Step::Kind::other_members});
      if (child == nullptr && !enclosing) return;
      walk({before,
            after,
            schema_in(object.old_schema),
            schema_in(object.new_schema),
            is_named ? object.path.key(key) : object.path.entry(key),
            &object,
            {Step::Kind::member, key}},
           child, enclosing);
    };
    for (const auto& [key, after] : object.after->members()) {
      walk_member(key, object.before != nullptr ? object.before->find(key) : nullptr, &after);
    }
    if (object.before == nullptr || object.before == object.after) return;
    for (const auto& [key, before] : object.before->members()) {
      if (object.after->find(key) == nullptr) walk_member(key, &before, nullptr);
    }
  }

  void walk_items(const ValuePair& list, const DiffNode* node, Enclosing enclosing) {
    const DiffNode* child = node != nullptr ? node->child({Step::Kind::items}) : nullptr;
    if (child == nullptr && !enclosing) return;
    const auto schema_in = [](const Schema* s) { return s != nullptr ? s->items.get() : nullptr; };
    const auto before = list.before != nullptr ? list.before->items() : std::span<const Value>();
    const auto after = list.after->items();
    for (std::size_t i = 0; i < after.size(); ++i) {
      walk({i < before.size() ? &before[i] : nullptr,
            &after[i],
            schema_in(list.old_schema),
            schema_in(list.new_schema),
            list.path.index(i),
            &list,
            {Step::Kind::items}},
           child, enclosing);
    }
  }

  void record_removal(const ValuePair& place, std::optional<std::size_t> cause) {
    if (!cause) return;
    altered_.push_back(*cause);
    const Loss loss = loss_at(place);
    if (loss == Loss::nothing) return;
    Harm& harm = harms_[*cause];
    if (loss == Loss::data) {
      harm.note_place(place.path.str());
    } else if (harm.path.empty()) {
      harm.path = place.path.str();
    }
    harm.loss = std::max(harm.loss, loss);
  }

  void validate(const ValuePair& place, const DiffNode* node, Enclosing enclosing,
                std::span<const std::size_t> altered) {
    ViolationSink sink = ViolationSink::passing_to([&](const Violation& violation) {
      if (had_before(violation)) return;
      ChangeIds causes = causes_of(violation, place, node, altered);
      if (causes.empty() && enclosing) causes = {*enclosing};
      // A keyword can make another one fail, as a format does the type.
      if (causes.empty()) causes = index_.at(node).constraints;
      if (causes.empty()) causes.assign(altered.begin(), altered.end());
      record_violation(violation, causes);
    });
    validator_.check_node(*place.after, *place.new_schema, place.path, place.is_in_unkeyed_list(), sink);
    if (place.parent == nullptr) check_status_requirement(*pair_.after, sink);
    for (const Violation& constraint : sink.found().unchecked) {
      ChangeIds causes = index_.to_constraint(node, constraint);
      if (causes.empty() && node != nullptr) causes = index_.seen_by(*node, constraint, altered);
      if (causes.empty() && enclosing) causes = {*enclosing};
      for (const std::size_t cause : causes) harms_[cause].unchecked = constraint.detail;
    }
  }

  /// If both the constraint and the value have changed, the cause is whichever is enough alone, or else both.
  ChangeIds causes_of(const Violation& violation, const ValuePair& place, const DiffNode* node,
                      std::span<const std::size_t> altered) {
    if (node == nullptr) return {};
    ChangeIds of_constraint = index_.to_constraint(node, violation);
    ChangeIds of_value = index_.seen_by(*node, violation, altered);
    if (!of_constraint.empty() && !of_value.empty()) {
      const bool constraint_is_enough = has_violation(place.before, place.new_schema, place.path, violation);
      const bool value_is_enough = has_violation(place.after, place.old_schema, place.path, violation);
      if (constraint_is_enough && !value_is_enough) return of_constraint;
      if (value_is_enough && !constraint_is_enough) return of_value;
    }
    of_constraint.insert(of_constraint.end(), of_value.begin(), of_value.end());
    return of_constraint;
  }

  bool has_violation(const Value* value, const Schema* schema, const Path& path, const Violation& wanted) {
    if (value == nullptr || schema == nullptr) return false;
    ViolationSink sink(
        [&](const Violation& v) { return v.constraint == wanted.constraint && v.path == wanted.path; });
    validator_.check_node(*value, *schema, path, false, sink);
    return !sink.found().violations.empty();
  }

  void check_scale(const Scale& scale) {
    ViolationSink sink;
    check_scale_paths(after_, scale, sink);
    for (const Violation& violation : sink.found().violations) {
      if (had_before(violation)) continue;
      ChangeIds causes;
      for (std::size_t id = 0; id < pair_.diff.changes.size(); ++id) {
        const Change& change = pair_.diff.changes[id];
        const bool is_on_path =
            is_within(change.field, violation.field) || is_within(violation.field, change.field);
        if (is_on_path && (change.constraint == "scale" || std::ranges::binary_search(altered_, id))) {
          causes.push_back(id);
        }
      }
      record_violation(violation, causes);
    }
  }

  void record_violation(const Violation& violation, const ChangeIds& causes) {
    for (const std::size_t cause : causes) {
      Harm& harm = harms_[cause];
      harm.note_place(violation.path);
      harm.invalid = true;
      harm.frozen = harm.frozen || violation.blocks_updates;
    }
  }

  /// The whole object is validated, since a constraint may have stood in a branch further up.
  bool had_before(const Violation& violation) {
    if (!old_violations_) {
      std::vector<std::size_t>& hashes = old_violations_.emplace();
      ViolationSink sink =
          ViolationSink::passing_to([&hashes](const Violation& old) { hashes.push_back(hash_of(old)); });
      validator_.check_keywords(before_, *pair_.before, sink);
      check_status_requirement(*pair_.before, sink);
      std::ranges::sort(hashes);
    }
    return std::ranges::binary_search(*old_violations_, hash_of(violation));
  }

  const VersionPair& pair_;
  const ChangeIndex& index_;
  RuleSimulator& rules_;
  Validator& validator_;
  WorkMeter& meter_;
  bool validates_;
  const Value& before_;
  const Value& after_;
  /// The changes that have altered a value. Those of the subtree being walked are at the end.
  ChangeIds altered_;
  std::optional<std::vector<std::size_t>> old_violations_;
  Harms harms_;
};

UpdateSimulator::UpdateSimulator(const Plan& plan, const PlannedScan& scan, const VersionPair& pair,
                                 Validator& validator, WorkMeter& meter)
    : plan_(plan),
      scan_(scan),
      pair_(pair),
      validator_(validator),
      meter_(meter),
      index_(pair.diff.changes),
      rules_(pair, validator) {}

Harms UpdateSimulator::simulate(Value object) {
  try {
    return simulate_within_limits(std::move(object));
  } catch (const JobStopped&) {
    throw;
  } catch (const LimitExceeded& limit) {
    Harms harms;
    for (std::size_t id = 0; id < pair_.diff.changes.size(); ++id) harms[id].unchecked = limit.what();
    return harms;
  }
}

Harms UpdateSimulator::simulate_within_limits(Value object) {
  const Version& before = *pair_.before;
  const Version& after = *pair_.after;
  bool was_pruned = false;
  set_api_version(object, *plan_.stored, before);
  normalize_resource(object, *plan_.stored, before, meter_, [&](const Path&, const Value& dropped) {
    was_pruned = was_pruned || !dropped.is_null();
  });
  // A list does not tell which version an object is stored in, but it cannot be one that would have pruned
  // it.
  if (was_pruned && pair_.kind == VersionPair::Kind::stored && !before.storage && &before != scan_.read_at) {
    return {};
  }
  if (!index_.alters_values() && before.name == after.name) return Run(*this, object, object).finish();

  Value updated = object;
  set_api_version(updated, *plan_.proposed, after);
  normalize_resource(updated, *plan_.proposed, after, meter_);
  return Run(*this, object, updated).finish();
}

}  // namespace crdgate
