#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "validation/cel/ast.hpp"
#include "validation/cel/value.hpp"
#include "validation/model/schema.hpp"

// Assumes: the answers given so far to questions about an object, such as "is `a` there?" and "is `a > 1`?".
// Concludes: which answers to a further question some object can still give.
// Example: once `a > 1` is assumed true, `a > 0` can only be true.
namespace crdgate::cel {

/// The set of results that an expression may have. A value that is no boolean counts as both `yes` and `no`.
using Results = std::uint8_t;

namespace may_be {
inline constexpr Results yes = 1;
inline constexpr Results no = 2;
inline constexpr Results error = 4;
/// The error of reading the field that was given to `PartialEvaluator::watch`, when it is absent. It is told
/// from other errors, so that a search can ask whether that one field can make the rule fail.
inline constexpr Results watched_error = 8;
inline constexpr Results value = yes | no;
inline constexpr Results any_error = error | watched_error;
}  // namespace may_be

/// A value of the object: `root` tells `self`, `oldSelf` and the items of loops apart.
struct FieldId {
  const void* root = nullptr;
  const Schema* schema = nullptr;

  bool operator==(const FieldId&) const = default;
};

/// Something about the object that a rule's result depends on.
struct Question {
  enum class Topic { presence, value, size, expression };

  bool has_subject_of(const Question& other) const;

  Topic topic;
  FieldId field;
  /// For a value or a size: the comparison's sign, and the string or integer on its right. For `in`, a list
  /// of them.
  std::string_view sign;
  Json constant;
  /// The text of an expression that is not understood. For a value or a size, it stands in for `field`.
  std::string text;
  /// The answers to try.
  Results answers = may_be::value;
};

/// What a schema allows as a value, or as its size.
struct AllowedValues {
  /// Empty if it allows any.
  std::span<const Json> enumeration;
  /// Of an integer, or of a string's length.
  CountRange range;
};

/// The item or entry that decides a loop, if its range has any: for `all`, one that is false, or else one
/// that fails, or else any. So the loop has the result of this one item, and no answer about another applies
/// to it.
struct Witness {
  const Expr* loop;
  /// The names of the witnesses of the loops around it.
  std::string scope;
  std::string name;
};

/// The answers that define one case of a search.
class Assumptions {
 public:
  /// From now on no question stays open: each gets its first possible answer.
  void take_first_answers() { takes_first_answers_ = true; }

  /// Returns the answers that do not contradict the earlier ones. For a comparison, the schema's `allowed`
  /// values rule answers out too. If several are left, and no question is open yet, this becomes the open
  /// question: the search then tries each of its answers as a case.
  Results ask(Question question, const AllowedValues& allowed = {});

  bool has_open_question() const { return open_.has_value(); }
  std::optional<Question> take_open_question() { return std::exchange(open_, std::nullopt); }

  void assume(Question question, Results answer);
  void retract_last() { answered_.pop_back(); }

  /// The witness of a loop, followed by those of a few other loops over the same `range`, in any rule of the
  /// search. What a loop says of every item, it says of those too.
  std::vector<const Witness*> witnesses(const std::string& range, const Expr& loop, const std::string& scope);

 private:
  Results possible_comparisons(const Question& question, const AllowedValues& allowed) const;

  /// Each question has its one assumed answer in `answers`.
  std::vector<Question> answered_;
  std::optional<Question> open_;
  bool takes_first_answers_ = false;
  std::map<std::string, std::deque<Witness>> witnesses_by_range_;
  std::size_t witness_count_ = 0;
};

/// `left SIGN right`, given their order. Nothing if `sign` is no comparison.
std::optional<bool> compare_by_sign(std::string_view sign, std::strong_ordering order);

}  // namespace crdgate::cel
