#pragma once

#include <cstddef>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "validation/document/value.hpp"
#include "validation/model/path.hpp"
#include "validation/model/schema.hpp"

namespace crdgate {

class Causes;

/// What the API server demands of a resource besides its schema.
enum class ServerCheck { metadata, scale, name };
using Constraint = std::variant<Keyword, ServerCheck>;

/// One reason for which the API server refuses a value.
struct Violation {
  /// Path::str() and Path::field() of the value at fault, or of the member that is missing.
  std::string path;
  std::string field;
  Constraint constraint;
  /// Which of several constraints of that kind it is: the name of the required member, or the scale path.
  std::string_view subject;
  /// The constraint stands at or below `status`. A CEL rule's `fieldPath` moves `path`, but not the rule.
  bool is_in_status = false;
  /// What the schema wants, to follow the path: "must be at most 10". It holds nothing of the value.
  std::string detail;
  Position position;
  /// The rule that it breaks, if the keyword is `x-kubernetes-validations`.
  const CelRule* rule = nullptr;
  /// The keyword stands in a branch of `allOf`.
  bool in_all_of = false;
  /// It is an `anyOf` or a `oneOf` with a branch whose failure, which the server reports too, keeps CEL rules
  /// from running. Set only where the causes are collected.
  bool branch_stops_rules = false;
  /// Ratcheting does not forgive it, so it refuses even an update that leaves the value alone. Never set for
  /// a CEL rule, which must be run on such an update to tell.
  bool blocks_updates = false;
  /// The CEL rules of the write cost too much in all, and `rule` happened to pass the limit.
  bool exceeds_write_budget = false;
  /// What a CEL rule's `messageExpression` or its error said. It may hold values, so it must not be shown for
  /// a stored object.
  std::string evaluated;

  bool breaks(Constraint other) const { return constraint == other; }
  /// For a sample or a default, which the user wrote.
  std::string full_detail() const { return evaluated.empty() ? detail : detail + ": " + evaluated; }
};

using Violations = std::vector<Violation>;

struct Validation {
  Violations violations;
  /// Constraints that could not be evaluated. Their `detail` is a clause that says why.
  Violations unchecked;
};

/// How many violations are kept for one value, and as many unchecked constraints.
inline constexpr std::size_t max_violations = 1000;

/// Collects what validation finds in one value.
class ViolationSink {
 public:
  /// A violation that the filter turns down is not kept, and does not count towards `max_violations`.
  using Filter = std::function<bool(const Violation&)>;

  explicit ViolationSink(Filter keep = {}) : keep_(std::move(keep)) {}

  /// A sink that keeps no violation, and shows each one to `visit`.
  static ViolationSink passing_to(std::function<void(const Violation&)> visit) {
    return ViolationSink([visit = std::move(visit)](const Violation& violation) {
      visit(violation);
      return false;
    });
  }

  void add(Violation violation) {
    if (!is_full() && (!keep_ || keep_(violation))) found_.violations.push_back(std::move(violation));
  }

  /// For metadata, embedded resources and scale paths, which the server checks without ratcheting.
  void add(const Path& path, const Value& value, Constraint constraint, std::string detail,
           std::string_view subject = {}) {
    add({.path = path.str(),
         .field = path.field(),
         .constraint = constraint,
         .subject = subject,
         .is_in_status = path.is_in_status(),
         .detail = std::move(detail),
         .position = value.position,
         .blocks_updates = true});
  }

  void add_unchecked(Violation constraint) {
    if (found_.unchecked.size() < max_violations) found_.unchecked.push_back(std::move(constraint));
  }

  bool is_full() const { return found_.violations.size() >= max_violations; }
  const Validation& found() const { return found_; }
  Validation take() { return std::exchange(found_, {}); }

  /// If set, it also gets the API server's own words for the violations.
  Causes* causes = nullptr;
  /// If set, it gets each CEL rule that was run and was true.
  std::set<const CelRule*>* passed_rules = nullptr;

 private:
  Filter keep_;
  Validation found_;
};

}  // namespace crdgate
