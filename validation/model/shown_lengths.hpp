#pragma once

#include <cstddef>

/// The most bytes of a user's text that a message repeats, for `shorten`.
namespace crdgate::shown_length {

/// A name, a token or a small value.
inline constexpr std::size_t word = 60;
/// A part of a message that goes into another, such as why a pattern does not compile.
inline constexpr std::size_t phrase = 120;
/// A path, or a DNS name, which then fits whole.
inline constexpr std::size_t path = 253;
inline constexpr std::size_t message = 300;
/// A service account as `NAMESPACE:NAME`, which then fits whole.
inline constexpr std::size_t account = 63 + 1 + 253;

}  // namespace crdgate::shown_length
