#pragma once

#include <cstddef>
#include <cstdint>
#include <random>
#include <string_view>

#include "validation/document/value.hpp"

namespace crdgate::test {

/// Each case has a seed of its own, so that one can be run again alone.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  template <typename Choices>
  const auto& pick(const Choices& choices) {
    return choices[below(choices.size())];
  }

  /// An item of a list written in YAML.
  const Value& pick_from(std::string_view list);

 private:
  std::mt19937_64 engine_;
};

/// The seeds of a test's cases: as many as the variable says, from CRDGATE_SEED on.
struct Seeds {
  Seeds(const char* count_variable, std::uint64_t usual_count);

  std::uint64_t first;
  std::uint64_t count;
};

/// A text in YAML, read once.
const Value& literal(std::string_view yaml);

}  // namespace crdgate::test
