#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {

/// A flag for a suggested command, after a space. Nothing if it has no value.
inline std::string flag_text(std::string_view flag, std::string_view value) {
  return value.empty() ? "" : fmt::format(" {} {}", flag, shell_word(printable(value)));
}

/// What leads a suggested command to the cluster that the user chose.
inline std::string cluster_flags_text(std::string_view kubeconfig, std::string_view context) {
  return flag_text("--kubeconfig", kubeconfig) + flag_text("--context", context);
}

}  // namespace crdgate
