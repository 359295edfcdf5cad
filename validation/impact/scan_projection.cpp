#include "validation/impact/scan_projection.hpp"

#include <algorithm>
#include <unordered_set>

#include "validation/model/keyword_traits.hpp"

namespace crdgate {
namespace {

using Reads = KeywordTraits::Reads;

bool has_keyword_that_reads(const Schema* schema, Reads reads) {
  return schema != nullptr &&
         any_keyword(schema->keywords, [&](Keyword one) { return traits_of(one).reads == reads; });
}

/// Every rule is run if any is, since they share a cost limit.
void add_what_rules_read(Projection& root, const Schema& schema) {
  if (!schema.cel_rules.empty() || schema.additional_properties) root = {};
  if (root.keeps_all()) return;
  for (const Property& property : schema.properties) {
    if (property.schema.has_cel_rules)
      root.members[std::string(property.name)] = std::make_unique<Projection>();
  }
}

/// No schema can see managedFields, and they are often the larger part of an object. Their few short members
/// tell which version the object is applied through.
void add_metadata(Projection& root, bool needs_appliers) {
  std::unique_ptr<Projection>& metadata = root.members["metadata"];
  if (!metadata) metadata = std::make_unique<Projection>();
  metadata->members["resourceVersion"] = std::make_unique<Projection>();
  metadata->members["managedFields"] = nullptr;
  if (!needs_appliers) return;
  metadata->members["uid"] = std::make_unique<Projection>();
  metadata->members["annotations"] = std::make_unique<Projection>();
  auto entries = std::make_unique<Projection>(Projection{.items = std::make_unique<Projection>()});
  entries->items->members["fieldsV1"] = nullptr;
  metadata->members["managedFields"] = std::move(entries);
}

/// Adds to a projection what one pair of versions needs.
class PairNeeds {
 public:
  explicit PairNeeds(const VersionPair& pair) {
    for (const Change& change : pair.diff.changes) {
      needed_whole_.insert(change.node != nullptr ? change.node : pair.diff.root.get());
      if (change.node == nullptr || (change.alteration == Alteration::none && change.cel_rules.empty()))
        continue;
      // Whether an empty object is a loss depends on its siblings.
      if (change.alteration != Alteration::none) needed_whole_.insert(change.node->parent);
      const DiffNode* above = change.node;
      while (above != nullptr && sees_siblings_.insert(above).second) above = above->parent;
    }
  }

  void add(Projection& projection, const DiffNode& node, const Schema* old_schema) const {
    if (projection.keeps_all()) return;
    if (needs_whole(node, old_schema)) {
      projection = {};
      return;
    }
    for (const auto& [step, child] : node.children) {
      const bool is_item = step.kind == Step::Kind::items;
      auto& part = is_item ? projection.items : projection.members[std::string(step.name)];
      if (!part) part = std::make_unique<Projection>(Projection{.keeps_other_members = false});
      add(*part, *child,
          old_schema == nullptr ? nullptr
          : is_item             ? old_schema->items.get()
                                : old_schema->member(step.name));
    }
  }

 private:
  bool needs_whole(const DiffNode& node, const Schema* old_schema) const {
    const auto either_reads = [&](Reads reads) {
      return has_keyword_that_reads(old_schema, reads) || has_keyword_that_reads(node.schema, reads);
    };
    return needed_whole_.contains(&node) || node.child({Step::Kind::other_members}) != nullptr ||
           either_reads(Reads::whole_value) ||
           (sees_siblings_.contains(&node) && either_reads(Reads::all_members));
  }

  std::unordered_set<const DiffNode*> needed_whole_;
  /// The nodes at and above an altered value or a CEL rule. Their own constraints are checked again.
  std::unordered_set<const DiffNode*> sees_siblings_;
};

}  // namespace

Projection projection_for(const PlannedScan& scan) {
  Projection root = scan.needs_round_trips() ? Projection() : identity_projection();
  if (scan.needs_round_trips()) {
    add_metadata(root, false);
    return root;
  }
  if (scan.reads_only_metadata()) {
    root.members["metadata"] = std::make_unique<Projection>();
    return root;
  }
  for (const char* key : {"apiVersion", "kind"}) root.members[key] = std::make_unique<Projection>();
  for (const VersionPair& pair : scan.pairs) {
    // Any field can show that an object is not stored in a former storage version.
    if (pair.kind == VersionPair::Kind::stored && !pair.before->storage) root = {};
    PairNeeds(pair).add(root, *pair.diff.root, pair.before->schema.get());
    const auto has_rules = [](const Change& change) { return !change.cel_rules.empty(); };
    if (pair.validates && std::ranges::any_of(pair.diff.changes, has_rules))
      add_what_rules_read(root, *pair.after->schema);
  }
  const auto is_indirect = [](const VersionPair& pair) { return pair.kind != VersionPair::Kind::in_use; };
  add_metadata(root, std::ranges::any_of(scan.pairs, is_indirect));
  return root;
}

}  // namespace crdgate
