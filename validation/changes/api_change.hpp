#pragma once

#include <string>
#include <string_view>

#include "validation/model/finding.hpp"

namespace crdgate {

/// One line of the change report.
struct ApiChange {
  /// From most to least important.
  enum class Impact { breaking, behaviour, deprecated, added };

  Impact impact;
  /// The id of the rule that judges it, or a name of the same form, such as `field-added`.
  std::string_view kind;
  std::string crd;
  /// Each is empty if the change concerns all of them.
  std::string version;
  std::string field;
  /// One printable line.
  std::string text;
  KeywordChange keyword;
  /// For a removed field: a new one that looks like its successor.
  std::string renamed_to;
  /// Of its finding, if it has one.
  Severity severity = Severity::off;
};

}  // namespace crdgate
