#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>
#include <vector>

#include "validation/cel/type.hpp"
#include "validation/model/release.hpp"
#include "validation/model/schema.hpp"

namespace crdgate::cel {

/// What the server assumes of anything that has no bound: that it fills a request.
inline constexpr std::uint64_t max_request_bytes = std::uint64_t{3} << 20U;

/// Builds the type of each schema once. The schemas must outlive it.
class SchemaTypes {
 public:
  explicit SchemaTypes(Release release) : release_(release) {}

  /// The root of a resource, like an embedded one, has `apiVersion`, `kind` and a part of `metadata`.
  const Type& of(const Schema& schema, bool is_root = false);

 private:
  Type build(const Schema& schema, bool is_resource);
  Type build_object(const Schema& schema, bool is_resource);
  const Type& added_metadata(const Schema* declared);
  Type build_string(const Schema& schema) const;

  Release release_;
  std::unordered_map<const Schema*, Type> types_;
  std::unordered_map<const Schema*, Type> root_types_;
  std::deque<std::vector<Field>> fields_;
  std::deque<Type> added_types_;
};

}  // namespace crdgate::cel
