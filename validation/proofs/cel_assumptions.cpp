#include "validation/proofs/cel_assumptions.hpp"

#include <algorithm>
#include <bit>

namespace crdgate::cel {
namespace {

Results answer_for(const Json& candidate, const Question& question) {
  const auto order = candidate.is_string() ? candidate.text() <=> question.constant.text()
                                           : candidate.integer() <=> question.constant.integer();
  return compare_by_sign(question.sign, order).value_or(false) ? may_be::yes : may_be::no;
}

/// A few values that stand for all: any value answers the comparisons as one of these does. An answer changes
/// only at a constant, so each constant and its two neighbours are enough, or for strings one that equals
/// none.
std::vector<Json> candidates_for(const std::vector<const Question*>& comparisons,
                                 const AllowedValues& allowed) {
  const Question& first = *comparisons.front();
  const auto is_of_its_kind = [&](const Json& entry) { return entry.kind() == first.constant.kind(); };
  if (!allowed.enumeration.empty() && std::ranges::all_of(allowed.enumeration, is_of_its_kind)) {
    return {allowed.enumeration.begin(), allowed.enumeration.end()};
  }
  std::vector<Json> candidates;
  if (first.constant.is_string()) {
    std::string unlike_any = "-";
    for (const Question* comparison : comparisons) {
      candidates.push_back(comparison->constant);
      unlike_any += comparison->constant.text();
    }
    candidates.emplace_back(std::move(unlike_any));
    return candidates;
  }
  const CountRange& range = allowed.range;
  for (const Question* comparison : comparisons) {
    for (const int offset : {-1, 0, 1}) {
      const std::int64_t near = comparison->constant.integer() + offset;
      const std::int64_t not_too_low = std::max(near, range.min.value_or(near));
      candidates.emplace_back(std::min(not_too_low, range.max.value_or(not_too_low)));
    }
  }
  return candidates;
}

}  // namespace

Results Assumptions::ask(Question question, const AllowedValues& allowed) {
  if (question.sign.empty()) {
    const auto known = std::ranges::find_if(answered_, [&](const Question& other) {
      return other.topic == question.topic && other.field == question.field && other.text == question.text;
    });
    if (known != answered_.end()) return known->answers;
  } else {
    question.answers = possible_comparisons(question, allowed);
  }
  const Results answers = question.answers;
  if (takes_first_answers_ && std::popcount(answers) > 1) {
    assume(std::move(question), static_cast<Results>(1U << std::countr_zero(answers)));
    return answered_.back().answers;
  }
  if (!open_ && !std::has_single_bit(answers)) open_ = std::move(question);
  return answers;
}

Results Assumptions::possible_comparisons(const Question& question, const AllowedValues& allowed) const {
  std::vector<const Question*> comparisons{&question};
  for (const Question& other : answered_) {
    if (other.topic == question.topic && other.field == question.field) comparisons.push_back(&other);
  }
  Results possible = 0;
  for (const Json& candidate : candidates_for(comparisons, allowed)) {
    const auto agrees = [&](const Question* other) {
      return answer_for(candidate, *other) == other->answers;
    };
    if (std::all_of(comparisons.begin() + 1, comparisons.end(), agrees))
      possible |= answer_for(candidate, question);
  }
  return possible;
}

void Assumptions::assume(Question question, Results answer) {
  question.answers = answer;
  answered_.push_back(std::move(question));
}

std::optional<bool> compare_by_sign(std::string_view sign, std::strong_ordering order) {
  if (sign == "==") return std::is_eq(order);
  if (sign == "!=") return std::is_neq(order);
  if (sign == "<") return std::is_lt(order);
  if (sign == "<=") return std::is_lteq(order);
  if (sign == ">") return std::is_gt(order);
  if (sign == ">=") return std::is_gteq(order);
  return std::nullopt;
}

}  // namespace crdgate::cel
