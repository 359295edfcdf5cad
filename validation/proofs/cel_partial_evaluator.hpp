#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "validation/cel/ast.hpp"
#include "validation/document/work_meter.hpp"
#include "validation/model/pruning_view.hpp"
#include "validation/proofs/cel_assumptions.hpp"
#include "validation/proofs/cel_canonical_text.hpp"

// Assumes: the object was stored under a known schema, and gives the answers in `Assumptions`.
// Concludes: which of true, false and an error the rule can give. The set may be too large, but never too
// small. Example: `!has(self.tls) || self.tls.port > 0` can only be true if the old schema pruned `tls`.
namespace crdgate::cel {

/// The objects that a rule is reasoned about.
struct Domain {
  /// The schema of `self` in the CRD that the objects were stored under. It tells which fields they can have,
  /// and their enums and bounds.
  PruningView stored_under;
  /// The schema of `self` in the CRD that has the rule. It gives the types and the defaults.
  PruningView own;
  /// For a proof, the results cover every such object. Otherwise they are those of one likely object, in
  /// which every list has one item and only the read of an absent field fails.
  bool is_for_proof = true;
  /// The rule saw the object as it was stored, before the defaults of `own` filled anything in.
  bool is_old_rule = false;
  /// The write leaves the object as it is.
  bool old_self_is_self = false;
  /// The canonical texts of loops that a proof does not look into. May be null.
  const std::set<std::string>* opaque_loops = nullptr;
};

/// A read of a field that may be absent.
struct OptionalRead {
  const Expr* select;
  FieldId field;
};

/// Evaluates a parsed rule as far as the schema allows, and asks the assumptions about the rest.
class PartialEvaluator {
 public:
  PartialEvaluator(const Domain& domain, bool old_self_is_optional, Assumptions& assumptions,
                   WorkMeter& meter);

  /// The read of this field gives `may_be::watched_error` if it is absent.
  void watch(FieldId field) { watched_ = field; }

  /// For an expression that gives a boolean.
  Results truth(const Expr& expr);

  /// The reads of optional fields that `truth` has met so far.
  const std::vector<OptionalRead>& optional_reads() const { return optional_reads_; }

 private:
  /// A value of the object, with its place in the two schemas.
  struct Place {
    const void* root;
    PruningView stored_under;
    PruningView own;

    FieldId id() const { return {root, &own.schema()}; }
    bool has_type(std::string_view type) const;
  };

  struct Partial {
    Results results = may_be::value;
    std::optional<Place> place;
    /// The value, if it is known and cannot be an error.
    std::optional<std::int64_t> integer;
    std::optional<std::string_view> text;
    bool is_optional = false;
    /// Whether an optional has a value, or a filter has kept the list's one item.
    Results filled = may_be::yes;
    /// It is a list with no items, unless it is an error.
    bool is_empty = false;
  };

  Partial evaluate(const Expr& expr);
  bool may_be_no_boolean(const Expr& expr, const Partial& value) const;
  Partial variable(const Expr& expr) const;
  Partial member(const Expr& expr);
  bool always_has_key(const Place& map, std::string_view key);
  Results presence(const Place& object, std::string_view name, FieldId id);
  Partial index(const Expr& expr);
  Results junction(const Expr& expr, Results deciding);
  Partial conditional(const Expr& expr, bool is_boolean);
  Partial call(const Expr& expr);
  Partial optional_method(const Expr& expr);
  Partial strict(std::span<const Partial> operands) const;
  Partial comparison(const Expr& expr);
  std::optional<Results> compare_with_constant(const Expr& subject, std::string_view sign,
                                               const Expr& constant);
  std::optional<Results> ask_about_place(const Place& place, Question question);
  Results ask_about_text(const Expr& subject, Results results, Question question);
  AllowedValues allowed_at(const Place& place, Question::Topic topic);
  std::optional<Partial> count_true_items(const Expr& loop);
  Partial loop(const Expr& expr);
  Partial loop_over_one_item(const Expr& expr, const Partial& range);
  Partial loop_over_witnesses(const Expr& expr, const Partial& range);
  Results has_items(const Expr& expr, const Partial& range);
  void declare_variables(const Expr& loop, const Partial& range, const void* root);
  Results predicate_for(const Expr& loop, const Partial& range, const Witness& witness);
  std::string text_of(const Expr& expr);
  /// An item of a list, or a value of a map. It keeps the container's root if `root` is null.
  static std::optional<Place> element_of(const Partial& container, const void* root);
  /// What an operation that is not understood may add to its results.
  Results unknown_error() const { return domain_.is_for_proof ? may_be::error : 0; }

  const Domain& domain_;
  Assumptions& assumptions_;
  WorkMeter& meter_;
  std::vector<std::pair<std::string_view, Partial>> scope_;
  /// In a proof, the witness that each variable of the enclosing loops stands for.
  std::vector<Alias> aliases_;
  FieldId watched_;
  std::vector<OptionalRead> optional_reads_;
};

}  // namespace crdgate::cel
