#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "validation/model/object_tally.hpp"
#include "validation/rules/rule_context.hpp"

namespace crdgate {

/// Rules for what only an audit sees: what has become of a CRD in a cluster. They only warn, so that an
/// audit's errors are exactly what the webhook would deny.
extern const RuleGroup installed_rules;
extern const Rule waiver_standing;

/// Looks at the CRD's status and metadata, and at no schema.
void check_state(const Crd& crd, FindingSink& sink);

/// Counts the stored objects that their own CRD would refuse, by field and constraint.
class InvalidObjects {
 public:
  InvalidObjects(const Crd& crd, const Version& version, Validator& validator, std::size_t most_named)
      : crd_(crd), version_(version), validator_(validator), most_named_(most_named) {}

  /// An object as the API server gives it, pruned and defaulted. Throws JobStopped.
  void check(const Value& object);
  /// An object that could not be read.
  void add_unchecked(const Value& metadata, std::string_view cause);
  /// Forgets the objects so far.
  void restart();

  std::size_t seen() const { return seen_; }
  void report_to(FindingSink& sink, bool saw_all);

 private:
  struct Tally {
    std::string detail;
    ObjectTally objects;
    std::size_t invalid = 0;
    std::size_t frozen = 0;
  };

  const Crd& crd_;
  const Version& version_;
  Validator& validator_;
  std::size_t most_named_;
  std::size_t seen_ = 0;
  std::map<std::tuple<std::string, Constraint, const CelRule*>, Tally> tallies_;
  Tally unchecked_;
};

}  // namespace crdgate
