#include "system/duration.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdint>
#include <utility>

namespace crdgate {

std::optional<std::chrono::milliseconds> parse_duration(std::string_view text) {
  using namespace std::chrono_literals;
  using Unit = std::pair<std::string_view, std::chrono::milliseconds>;
  constexpr std::array<Unit, 5> units = {{{"ms", 1ms}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}}};
  // Added to the present time, more would overflow a clock that counts nanoseconds.
  constexpr std::chrono::years longest{100};

  if (text == "0") return 0ms;
  std::chrono::milliseconds total{};
  do {
    std::uint32_t count = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), count);
    text.remove_prefix(end - text.data());
    const auto* unit =
        std::ranges::find_if(units, [&](const Unit& one) { return text.starts_with(one.first); });
    if (error != std::errc() || unit == units.end()) return std::nullopt;
    text.remove_prefix(unit->first.size());
    total += count * unit->second;
    if (total > longest) return std::nullopt;
  } while (!text.empty());
  return total;
}

}  // namespace crdgate
