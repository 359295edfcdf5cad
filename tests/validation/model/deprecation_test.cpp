#include "validation/model/deprecation.hpp"

#include "tests/support/catch.hpp"

namespace crdgate::test {
namespace {

std::string_view notice_for_checksum(std::string_view description) {
  return deprecation_notice({.description = description}, "checksum");
}

TEST_CASE("a description that calls its field deprecated is a notice") {
  for (const std::string_view description : {
           "Deprecated",
           "deprecated",
           "Deprecated: use digest.",
           "The file's sum. Deprecated: use digest.",
           "The file's sum.\n\nDeprecated: use digest.",
           "The file's sum\nDeprecated. Consider digest.",
           "The file's sum Deprecated: use digest",
           "DEPRECATED - use digest",
           "(Deprecated) The file's sum.",
           "**Deprecated:** use digest.",
           "The file's sum. Deprecated in favor of digest.",
           "The file's sum. Deprecated since 1.2.",
           "checksum is deprecated: use digest.",
           "checksum deprecated: use digest.",
           "The file's sum. This field is\ndeprecated, and will go.",
           "The `checksum` property has been deprecated.",
           "Note: this option is now *deprecated*.",
       }) {
    CAPTURE(description);
    CHECK_FALSE(notice_for_checksum(description).empty());
  }
  CHECK(notice_for_checksum("The file's sum. Deprecated: use digest.") == "Deprecated: use digest.");
}

TEST_CASE("other uses of the word deprecated are no notice") {
  for (const std::string_view description : {
           "",
           "This field is not deprecated.",
           "This field is NOT DEPRECATED.",
           "Not Deprecated: keep it.",
           "This field is no longer deprecated.",
           "This field will be deprecated in a later release.",
           "Replaces the deprecated field sum.",
           "Replaces sum, which is\ndeprecated.",
           "Takes precedence over sum (deprecated).",
           "Sum is deprecated. Use this field.",
           "The value md5 of this field is deprecated.",
           "Values are:\n`md5`: Deprecated. Too weak.",
           "Values are:\n- Deprecated: the image is old",
           "Values are:\n* Deprecated: the image is old",
           "One of Active, Deprecated, Removed.",
           "Either ACTIVE or DEPRECATED.",
           "Deprecated APIs that the file uses.",
           "DeprecatedSums lists old sums.",
           "It may be empty. This behavior is deprecated.",
       }) {
    CAPTURE(description);
    CHECK(notice_for_checksum(description).empty());
  }
  CHECK(deprecation_notice({.description = "Deprecated, if true, hides the image."}, "deprecated").empty());
  const Value states[] = {"Active", "Deprecated"};
  CHECK(
      deprecation_notice({.description = "Active: in use.\nDeprecated: old.", .enumeration = states}, "state")
          .empty());
}

}  // namespace
}  // namespace crdgate::test
