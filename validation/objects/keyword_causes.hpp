#pragma once

#include <string>
#include <string_view>

#include "validation/model/schema.hpp"
#include "validation/objects/causes.hpp"

namespace crdgate {

/// A value, the schema that it is held to, and its place.
struct CheckedValue {
  const Value& value;
  const Schema& schema;
  const Path& path;
};

/// Words a broken keyword as the API server's OpenAPI validator does. It decides nothing.
class KeywordCauses {
 public:
  /// In a write to `/status`, that validator sees `status` as the root.
  KeywordCauses(Causes& causes, bool is_status_write) : causes_(causes), is_status_write_(is_status_write) {}

  /// For any keyword that has no function of its own below. For `required` and `additionalProperties`, the
  /// path is that of the member.
  void add(const CheckedValue& at, Keyword keyword);
  /// `format` is the schema's, if the server has kept that.
  void add_type(const CheckedValue& at, std::string_view format);
  /// The value, or the bound that `keyword` names, does not fit the schema's type and format.
  void add_range(const CheckedValue& at, Keyword keyword);
  /// `met` counts the branches that the value meets.
  void add_combinator(const CheckedValue& at, Keyword keyword, std::size_t met);

 private:
  std::string name_of_place(const Path& path) const;
  std::string field_of(std::string_view name) const;
  void add_cause(const Path& path, Cause::Reason reason, std::string value, std::string detail);
  void add_in_body(const Path& path, const Value& value, std::string_view demand,
                   Cause::Reason reason = Cause::Reason::invalid);
  void add_unplaced(std::string detail);
  void add_wrong_type(const Path& path, std::string_view wanted, std::string_view found);
  void add_enum(const CheckedValue& at);
  void add_count(const CheckedValue& at, Keyword keyword);
  void add_bound(const CheckedValue& at, Keyword keyword);

  Causes& causes_;
  bool is_status_write_;
};

}  // namespace crdgate
