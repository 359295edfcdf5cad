#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include "validation/model/release.hpp"

namespace crdgate::cel {

/// The first release that takes a feature in a new expression.
struct Since {
  int minor = Release::first_with(Feature::cel_rules).minor;
  /// Whether the release before takes it in a stored expression, so that a cluster can be rolled back.
  bool stored_earlier = true;
};

constexpr Since since_feature(Feature feature) {
  return {Release::first_with(feature).minor};
}

/// The language as one API server has it.
struct Environment {
  Release release = newest_release;
  /// The expression is in the stored CRD already.
  bool stored = false;

  bool has(Since syntax) const {
    const Release first{syntax.minor};
    const bool is_kept = stored && syntax.stored_earlier && release.has(Feature::cel_stored_expressions);
    return release >= (is_kept ? first.previous() : first);
  }
};

/// Why the API server refuses an expression. `what()` and `fix` are one printable line each.
class CompileError : public std::runtime_error {
 public:
  CompileError(std::size_t at, const std::string& message, std::string remedy)
      : std::runtime_error(message), offset(at), fix(std::move(remedy)) {}

  /// For a feature that the environment does not have yet.
  static CompileError too_new(std::size_t at, std::string_view feature, Since since, Release release);

  /// Of the token at fault, in bytes.
  std::size_t offset;
  std::string fix;
  bool needs_later_release = false;
};

}  // namespace crdgate::cel
