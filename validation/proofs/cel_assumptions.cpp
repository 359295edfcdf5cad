#include "validation/proofs/cel_assumptions.hpp"

#include <algorithm>
#include <bit>

#include "validation/document/text.hpp"

namespace crdgate::cel {
namespace {

constexpr std::size_t most_other_witnesses = 3;

std::span<const Json> constants_of(const Question& question) {
  return question.constant.is_array() ? question.constant.items() : std::span(&question.constant, 1);
}

Results answer_for(const Json& candidate, const Question& question) {
  if (question.constant.is_array()) {
    const std::span<const Json> list = question.constant.items();
    return std::ranges::find(list, candidate) != list.end() ? may_be::yes : may_be::no;
  }
  const auto order = candidate.is_string() ? candidate.text() <=> question.constant.text()
                                           : candidate.integer() <=> question.constant.integer();
  return compare_by_sign(question.sign, order).value_or(false) ? may_be::yes : may_be::no;
}

/// A few values that stand for all: any value answers the comparisons as one of these does. An answer changes
/// only at a constant, so each constant and its two neighbours are enough, or for strings one that equals
/// none.
std::vector<Json> candidates_for(const std::vector<const Question*>& comparisons,
                                 const AllowedValues& allowed) {
  const Json::Kind kind = constants_of(*comparisons.front()).front().kind();
  const auto is_of_its_kind = [&](const Json& entry) { return entry.kind() == kind; };
  if (!allowed.enumeration.empty() && std::ranges::all_of(allowed.enumeration, is_of_its_kind)) {
    return {allowed.enumeration.begin(), allowed.enumeration.end()};
  }
  const auto nearest_allowed = [&](std::int64_t number) {
    const std::int64_t not_too_low = std::max(number, allowed.range.min.value_or(number));
    return std::min(not_too_low, allowed.range.max.value_or(not_too_low));
  };
  std::vector<Json> candidates;
  std::string unlike_any = "-";
  for (const Question* comparison : comparisons) {
    for (const Json& constant : constants_of(*comparison)) {
      if (kind == Json::Kind::integer) {
        for (const int offset : {-1, 0, 1})
          candidates.emplace_back(nearest_allowed(constant.integer() + offset));
        continue;
      }
      const auto length = static_cast<std::int64_t>(count_code_points(constant.text()));
      if (nearest_allowed(length) == length) candidates.push_back(constant);
      unlike_any += constant.text();
    }
  }
  if (kind == Json::Kind::string) candidates.emplace_back(std::move(unlike_any));
  return candidates;
}

}  // namespace

bool Question::has_subject_of(const Question& other) const {
  return topic == other.topic && field == other.field && text == other.text;
}

Results Assumptions::ask(Question question, const AllowedValues& allowed) {
  if (question.sign.empty()) {
    const auto known = std::ranges::find_if(
        answered_, [&](const Question& other) { return other.has_subject_of(question); });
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
    if (other.has_subject_of(question)) comparisons.push_back(&other);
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

std::vector<const Witness*> Assumptions::witnesses(const std::string& range, const Expr& loop,
                                                   const std::string& scope) {
  std::deque<Witness>& known = witnesses_by_range_[range];
  const auto own = std::ranges::find_if(
      known, [&](const Witness& one) { return one.loop == &loop && one.scope == scope; });
  if (own == known.end()) {
    // No name in CEL starts with '@'.
    known.push_back({&loop, scope, '@' + std::to_string(witness_count_++)});
    return witnesses(range, loop, scope);
  }
  std::vector<const Witness*> chosen{&*own};
  for (std::size_t i = 0; i < std::min(known.size(), most_other_witnesses); ++i) {
    if (&known[i] != &*own) chosen.push_back(&known[i]);
  }
  return chosen;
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
