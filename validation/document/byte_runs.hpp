#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace crdgate {

/// How many bytes at the start of `text` pass a `test`. Descriptions are most of a CRD, so it takes sixteen
/// at a time: `test` is a generic lambda of comparisons, which the compiler applies to a vector as to a byte.
template <typename Test>
std::size_t length_while(std::string_view text, Test test) {
  const auto first_set = [](std::uint64_t bytes) {
    return (std::endian::native == std::endian::little ? std::countr_zero(bytes) : std::countl_zero(bytes)) /
           8;
  };
  using Block = unsigned char __attribute__((vector_size(16)));
  std::size_t length = 0;
  for (Block block; length + sizeof block <= text.size(); length += sizeof block) {
    std::memcpy(&block, text.data() + length, sizeof block);
    const auto [low, high] = std::bit_cast<std::array<std::uint64_t, 2>>(~test(block));
    if (low != 0) return length + first_set(low);
    if (high != 0) return length + 8 + first_set(high);
  }
  while (length < text.size() && test(static_cast<unsigned char>(text[length]))) ++length;
  return length;
}

inline constexpr auto is_printable_ascii = [](auto byte) { return byte >= ' ' && byte <= '~'; };

}  // namespace crdgate
