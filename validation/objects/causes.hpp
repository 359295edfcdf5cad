#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "validation/document/value.hpp"
#include "validation/model/path.hpp"
#include "validation/model/release.hpp"

namespace crdgate {

/// One reason for a refusal, in the API server's own words. Unlike a Violation, it may quote the object.
struct Cause {
  /// The server's checks, in the order in which it reports them.
  enum class Check { decoding, metadata, schema, scale, embedded_resources, list_types, rules };
  /// The server's types of field error.
  enum class Reason { invalid, wrong_type, required, unsupported, forbidden, duplicate, too_long, too_many };

  /// `spec.size: Invalid value: 0: spec.size in body should be greater than or equal to 1`.
  std::string text() const;

  Check check;
  Reason reason;
  std::string field;
  /// As the server prints it. Empty if it shows none.
  std::string value;
  std::string detail;
};

/// Collects the causes of one refusal, worded for one release.
class Causes {
 public:
  explicit Causes(Release release) : release_(release) {}

  void add(Cause cause);
  /// The commonest cause.
  void add_invalid(Cause::Check check, std::string field, const Value& value, std::string detail);
  /// Adds the cause that tells a client that no CEL rule was run.
  void add_skipped_rules();

  /// Whether the server runs no CEL rule after these.
  bool stop_rules() const;
  bool is_full() const;
  const std::vector<Cause>& list() const { return causes_; }
  /// In the server's order, without repeats. Among sibling fields, where its order is random, they are
  /// sorted.
  std::vector<Cause> take();

  Release release() const { return release_; }
  /// A value, as this release prints it in a cause.
  std::string shown(const Value& value) const;
  /// A path as `spec.labels[a.b]`. The schema's keywords have a spelling of their own.
  std::string field(const Path& path) const;
  /// The detail of a cause whose reason is `too_long`.
  std::string too_long_detail(std::int64_t most) const;

 private:
  Release release_;
  std::vector<Cause> causes_;
};

/// The first releases with each change to the wording of a cause. No verdict depends on these.
namespace wording_since {

/// The root is `<nil>`, and a keyword's cause shows the value in place of the bound.
inline constexpr Release values_in_causes{20};
/// A keyword's cause has the indexes of items, and the reasons `too_long` and `too_many`.
inline constexpr Release indexes_in_causes{24};
inline constexpr Release members_checked_despite_count{28};
inline constexpr Release enum_stops_rules{29};
/// Before, a rule's `fieldPath` also moves the causes of the later rules of its schema.
inline constexpr Release field_path_of_one_rule{30};
inline constexpr Release status_in_status_fields{31};
inline constexpr Release length_in_bytes{32};
/// Values are printed as JSON, a count of 1 is singular, and some details are shorter.
inline constexpr Release json_values{34};
/// A false rule's cause shows the value in place of its type.
inline constexpr Release values_in_rule_causes{35};

}  // namespace wording_since

}  // namespace crdgate
