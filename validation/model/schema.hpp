#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "validation/document/value.hpp"
#include "validation/model/keyword.hpp"
#include "validation/model/source.hpp"
#include "validation/model/step.hpp"

namespace crdgate {

/// An entry of `x-kubernetes-validations`. Its expressions are only ever text.
struct CelRule {
  /// Its `message`, or else its text, quoted. The server names a rule the same way.
  std::string title() const;

  std::string_view rule;
  std::string_view message;
  std::string_view message_expression;
  std::string_view field_path;
  std::optional<std::string_view> reason;
  std::optional<bool> optional_old_self;
  Source source;
};

/// `minLength` and `maxLength`, or the same for items and properties.
struct CountRange {
  std::optional<std::int64_t> min;
  std::optional<std::int64_t> max;

  bool operator==(const CountRange&) const = default;
};

struct Bounds {
  std::optional<double> minimum;
  std::optional<double> maximum;
  std::optional<double> multiple_of;
  bool exclusive_minimum = false;
  bool exclusive_maximum = false;
  CountRange length;
  CountRange item_count;
  CountRange property_count;
};

struct Schema;
struct Property;

struct Combinators {
  bool empty() const;

  std::vector<Schema> all_of;
  std::vector<Schema> any_of;
  std::vector<Schema> one_of;
  std::unique_ptr<Schema> negation;
};

/// A group of keywords that few schemas have. It takes no room until one is set, which nearly halves a
/// schema.
template <typename Group>
class Sparse {
 public:
  const Group& operator*() const { return group_ ? *group_ : unset; }
  const Group* operator->() const { return &**this; }
  Group& edit() { return group_ ? *group_ : *(group_ = std::make_unique<Group>()); }

 private:
  static inline const Group unset{};
  std::unique_ptr<Group> group_;
};

/// One OpenAPI schema, as the API server holds it after decoding: not yet known to be valid.
/// Its texts and values are views of the document that it was read from, which its Crd keeps alive.
struct Schema {
  /// Whether the server holds a value for the keyword. An empty text or a false flag is none, but an empty
  /// list is.
  bool has(Keyword keyword) const { return keywords.test(static_cast<std::size_t>(keyword)); }

  const Schema* property(std::string_view name) const;
  /// The schema that applies to an object's member of this name: its property, else `additional_properties`.
  const Schema* member(std::string_view name) const;
  /// The schema that the steps lead to, or null if none is declared there.
  const Schema* below(Steps steps) const;
  bool is_required(std::string_view name) const;
  std::vector<const CelRule*> cel_rule_pointers() const;
  /// For a message: "string", "int-or-string" or "any type".
  std::string type_name() const;

  std::string_view type;
  std::string_view format;
  std::string_view title;
  std::string_view description;
  const Value* default_value = nullptr;

  /// Sorted by name.
  std::vector<Property> properties;
  /// Those of them that have a default.
  std::vector<const Property*> defaulted_properties;
  /// `additionalProperties` as a schema, and as a boolean.
  std::unique_ptr<Schema> additional_properties;
  std::optional<bool> allows_additional;
  /// Null for a tuple too, which `has(Keyword::items)` tells apart.
  std::unique_ptr<Schema> items;

  bool nullable = false;
  bool preserve_unknown_fields = false;
  bool embedded_resource = false;
  bool int_or_string = false;
  /// Whether it, or the schema of any value inside it, has CEL rules.
  bool has_cel_rules = false;
  std::string_view list_type;
  std::string_view map_type;
  std::vector<std::string_view> list_map_keys;

  /// Sorted, with no repeats.
  std::vector<std::string_view> required;
  std::span<const Value> enumeration;
  std::string_view pattern;
  Sparse<Bounds> bounds;
  Sparse<Combinators> combinators;
  std::vector<CelRule> cel_rules;

  Keywords keywords;
  Source source;
};

struct Property {
  std::string_view name;
  Schema schema;
};

/// Calls `visit(keyword, branch)` for each schema directly under `allOf`, `anyOf`, `oneOf` and `not`.
template <typename Visit>
void for_each_branch(const Schema& schema, Visit visit) {
  const auto& [all_of, any_of, one_of, negation] = *schema.combinators;
  for (const Schema& branch : all_of) visit(Keyword::all_of, branch);
  for (const Schema& branch : any_of) visit(Keyword::any_of, branch);
  for (const Schema& branch : one_of) visit(Keyword::one_of, branch);
  if (negation) visit(Keyword::negation, *negation);
}

inline bool has_same_type(const Schema& a, const Schema& b) {
  return a.type == b.type && a.int_or_string == b.int_or_string;
}

/// `apiVersion`, `kind` and `metadata`, which the API server itself manages at the root and in embedded
/// resources.
bool is_resource_field(std::string_view name);

}  // namespace crdgate
