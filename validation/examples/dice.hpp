#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <random>

namespace crdgate::examples {

/// The same seed gives the same choices on every machine, which the standard's distributions do not promise.
class Dice {
 public:
  explicit Dice(std::uint32_t seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  /// `items` is not empty.
  template <typename Items>
  const auto& pick(const Items& items) {
    return items[below(std::size(items))];
  }

  /// The same, but half of the time one of the first two, so that values often repeat.
  template <typename Items>
  const auto& pick_early(const Items& items) {
    const std::size_t count = std::size(items);
    return items[below(one_in(2) ? std::min<std::size_t>(count, 2) : count)];
  }

 private:
  std::minstd_rand engine_;
};

}  // namespace crdgate::examples
