#include "validation/impact/scan_projection.hpp"

#include <algorithm>
#include <unordered_set>

namespace crdgate {
namespace {

bool has_any(const Schema* schema, std::initializer_list<Keyword> keywords) {
  return schema != nullptr && std::ranges::any_of(keywords, [&](Keyword one) { return schema->has(one); });
}

/// Adds to a projection what one pair of versions needs.
class PairNeeds {
 public:
  explicit PairNeeds(const VersionPair& pair) {
    for (const Change& change : pair.diff.changes) {
      needed_whole_.insert(change.node != nullptr ? change.node : pair.diff.root.get());
      rules_.insert(change.cel_rules.begin(), change.cel_rules.end());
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
    using enum Keyword;
    const auto either_has = [&](std::initializer_list<Keyword> keywords) {
      return has_any(old_schema, keywords) || has_any(node.schema, keywords);
    };
    const auto is_run = [&](const CelRule& rule) { return rules_.contains(&rule); };
    if (needed_whole_.contains(&node) || node.child({Step::Kind::other_members}) != nullptr) return true;
    if (either_has({all_of, any_of, one_of, negation, enumeration})) return true;
    if (node.schema != nullptr && std::ranges::any_of(node.schema->cel_rules, is_run)) return true;
    return sees_siblings_.contains(&node) &&
           either_has({min_properties, max_properties, list_type, embedded_resource});
  }

  std::unordered_set<const DiffNode*> needed_whole_;
  /// The nodes at and above an altered value or a CEL rule. Their own constraints are checked again.
  std::unordered_set<const DiffNode*> sees_siblings_;
  std::unordered_set<const CelRule*> rules_;
};

}  // namespace

Projection projection_for(const PlannedScan& scan) {
  Projection root = identity_projection();
  if (scan.reads_only_metadata()) {
    root.members["metadata"] = std::make_unique<Projection>();
    return root;
  }
  for (const char* key : {"apiVersion", "kind"}) root.members[key] = std::make_unique<Projection>();
  for (const VersionPair& pair : scan.pairs) {
    // Any field can show that an object is not stored in a former storage version.
    if (pair.kind == VersionPair::Kind::stored && !pair.before->storage) root = {};
    PairNeeds(pair).add(root, *pair.diff.root, pair.before->schema.get());
  }
  // No schema can see managedFields, and they are often the larger part of an object.
  std::unique_ptr<Projection>& metadata = root.members["metadata"];
  if (!metadata) metadata = std::make_unique<Projection>();
  metadata->members["managedFields"] = nullptr;
  return root;
}

}  // namespace crdgate
