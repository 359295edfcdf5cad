#pragma once

#include <chrono>

namespace crdgate {

struct Lifetimes {
  /// An authority and a certificate are replaced at two thirds of their lifetime, and a token at its end.
  std::chrono::seconds authority = std::chrono::days(365);
  std::chrono::seconds certificate = std::chrono::hours(24);
  std::chrono::seconds token = std::chrono::hours(24);
  /// How long each step of a rotation is left to reach every replica and API server.
  std::chrono::seconds overlap = std::chrono::minutes(5);
};

}  // namespace crdgate
