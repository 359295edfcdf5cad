#pragma once

#include <concepts>
#include <optional>

#include "validation/formats/pattern.hpp"
#include "validation/objects/correlation.hpp"
#include "validation/objects/equality.hpp"
#include "validation/objects/keyword_causes.hpp"
#include "validation/objects/violations.hpp"

namespace crdgate {

/// One pass over a value, which applies the schema's keywords in the API server's order.
class KeywordWalk {
 public:
  struct Tools {
    Release release;
    Patterns& patterns;
    WorkMeter& meter;
    Enumerations& enumerations;
  };

  struct Options {
    /// With neither of these, the walk only answers yes or no, and stops at the first fault.
    ViolationSink* sink = nullptr;
    Causes* causes = nullptr;
    /// If set, it is an update with ratcheting, and what that forgives is left out. Otherwise a violation
    /// tells whether an update that changes nothing would be refused.
    const Value* ratchets_against = nullptr;
    /// The value is a `default`, which is checked less than a resource is.
    bool of_default = false;
    bool is_status_write = false;
    bool checks_list_types = true;
    /// The value lies below a list that is not a list-map.
    bool in_unkeyed_list = false;
  };

  KeywordWalk(const Tools& tools, const Options& options) : tools_(tools), options_(options) {}

  /// Without `descend`, the schemas of the value's members and items are left out.
  void run(const CheckedValue& at, bool descend = true);
  bool passed() const { return faults_ == 0; }

 private:
  /// What a branch of `anyOf` or `oneOf` makes of the value.
  struct Branch {
    bool passed = false;
    std::size_t matches = 0;
    std::optional<Causes> causes;
  };

  bool is_done() const;
  bool is_forgiven() const;
  bool blocks_updates(Keyword keyword) const;
  Violation violation_at(const CheckedValue& at, Keyword keyword, std::string detail) const;
  template <std::invocable Detail, std::invocable<KeywordCauses&> Word>
  void fail(const CheckedValue& at, Keyword keyword, const Detail& detail, const Word& word);
  template <std::invocable Detail>
  void fail(const CheckedValue& at, Keyword keyword, const Detail& detail);
  template <std::invocable<KeywordCauses&> Word>
  void add_cause(const Word& word);
  template <std::invocable Check>
  void within_limits(const CheckedValue& at, Keyword keyword, const Check& check);

  bool keeps_format(const Schema& schema) const;
  bool has_right_type(const Value& value, const Schema& schema) const;

  void check_below(const CheckedValue& at);
  void check_value(const CheckedValue& at, bool descend);
  bool check_type(const CheckedValue& at);
  void check_enum(const CheckedValue& at);
  void check_count(const CheckedValue& at, std::size_t count, const CountRange& range, Keyword min,
                   Keyword max, std::string_view noun);
  void check_string(const CheckedValue& at);
  void check_number(const CheckedValue& at);
  void check_array(const CheckedValue& at, bool descend);
  void check_list_type(const CheckedValue& at);
  void check_object(const CheckedValue& at, bool descend);
  void check_members(const CheckedValue& at, bool descend, bool is_closed);
  void check_required(const CheckedValue& at);
  void check_combinators(const CheckedValue& at);
  void check_alternatives(const CheckedValue& at, Keyword keyword, const std::vector<Schema>& branches);
  void check_all_of(const CheckedValue& at);
  Branch try_branch(const CheckedValue& at, const Schema& branch, bool with_causes) const;

  Tools tools_;
  Options options_;
  /// The innermost value being checked, with the schema that declares it rather than a branch of that.
  Correlation* node_ = nullptr;
  std::size_t faults_ = 0;
  /// The server's score of a branch, by which it picks the failing one whose causes it reports.
  std::size_t matches_ = 0;
  bool in_all_of_ = false;
  /// The server and crdgate each leave out some faults that the other reports.
  bool omits_causes_ = false;
  bool omits_violations_ = false;
  /// For the violation of the combinator that is about to fail.
  bool branch_stops_rules_ = false;
};

}  // namespace crdgate
