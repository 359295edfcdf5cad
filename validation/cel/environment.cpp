#include "validation/cel/environment.hpp"

#include <fmt/format.h>

namespace crdgate::cel {

CompileError CompileError::too_new(std::size_t at, std::string_view feature, Since since, Release release) {
  const std::string first = Release{since.minor}.str();
  CompileError error(
      at, fmt::format("{} needs Kubernetes {}, not {}", feature, first, release.str()),
      Release{since.minor} > newest_release
          ? fmt::format("Write the rule without it. This crdgate cannot check for Kubernetes {}.", first)
          : fmt::format("Write the rule without it, or target Kubernetes {} or later.", first));
  error.needs_later_release = true;
  return error;
}

}  // namespace crdgate::cel
