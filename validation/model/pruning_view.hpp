#pragma once

#include <optional>
#include <string_view>

#include "validation/model/schema.hpp"

namespace crdgate {

/// A location in a resource, with what pruning keeps there and below it, derived from the schema alone. Where
/// no schema is declared, a placeholder schema describes what is kept.
class PruningView {
 public:
  /// The root of a resource. `schema` may be null, and `prunes` is false for `spec.preserveUnknownFields`.
  static PruningView root(const Schema* schema, bool prunes);

  const Schema& schema() const { return *schema_; }
  /// False for a placeholder.
  bool is_declared() const { return declared_; }
  /// The root or an embedded resource.
  bool is_resource() const { return resource_; }
  /// Whether pruning applies here. It does not apply to a resource's `apiVersion`, `kind` and `metadata`.
  bool prunes() const { return prunes_; }
  bool preserves_unknown() const { return preserves_unknown_; }
  bool may_be(std::string_view type) const {
    if (schema_->int_or_string) return type == "integer" || type == "string";
    return schema_->type.empty() || schema_->type == type || (schema_->type == "number" && type == "integer");
  }

  /// Nothing if a member of that name is pruned.
  std::optional<PruningView> member(std::string_view name) const;
  /// The same for one of this schema's own properties, which saves looking for it.
  PruningView member(const Property& property) const;
  /// The same for every name that `properties` lacks.
  std::optional<PruningView> other_members() const;
  PruningView items() const;

 private:
  PruningView(const Schema& schema, bool declared, bool prunes, bool inherits_preservation = false);

  const Schema* schema_;
  bool declared_;
  bool resource_;
  bool prunes_;
  bool preserves_unknown_;
};

}  // namespace crdgate
