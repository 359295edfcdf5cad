#include "server/intake.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace crdgate {

Intake::Intake(std::optional<std::size_t> length, std::size_t budget) : length_(length), budget_(budget) {}

std::size_t Intake::needed_for_next_piece() const {
  return received_ == 0 ? 0 : received_ + later_piece;
}

std::size_t Intake::needed_for_review() const {
  return footprint_.bytes() + budget_ / worker_count;
}

std::size_t Intake::expected_for_review() const {
  // Real CRDs take about eight times their length.
  const std::size_t guess = length_.value_or(max_body) * 10 + budget_ / worker_count;
  // A newcomer leaves as much again, so that bodies do not crowd out the work on them.
  const bool is_new = received_ <= first_piece;
  // The cap lets the largest start beside a few small ones.
  return std::min(is_new ? 2 * guess : guess, budget_ / 8 * 7);
}

std::span<char> Intake::begin_piece() {
  // Growing would copy it. Pages that are never written cost nothing.
  if (received_ > 0) body_.reserve(length_.value_or(max_body + later_piece));
  const std::size_t piece = received_ == 0 ? first_piece : later_piece;
  body_.resize(std::min(received_ + piece, length_.value_or(received_ + piece)));
  return std::span(body_).subspan(received_);
}

void Intake::end_piece(std::size_t unfilled) {
  body_.resize(body_.size() - unfilled);
  footprint_.add(std::string_view(body_).substr(received_));
  received_ = body_.size();
}

std::optional<std::string> Intake::excess() const {
  if (length_.value_or(received_) > max_body) {
    return fmt::format("the request is larger than the limit of {} MiB", max_body >> 20U);
  }
  if (needed_for_review() <= budget_) return std::nullopt;
  return fmt::format("its {} or more values need more than the limit of {} MiB of memory for a review",
                     footprint_.values(), budget_ >> 20U);
}

}  // namespace crdgate
