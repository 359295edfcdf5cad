#pragma once

#include <string_view>

namespace crdgate {

/// RFC 1035: a lower-case letter, then letters, digits and inner hyphens, at most 63 bytes.
bool is_dns_label(std::string_view text);
/// RFC 1123: the same, but it may start with a digit. A namespace's name is one.
bool is_host_label(std::string_view text);
/// Such parts joined by dots, at most 253 bytes in all.
bool is_dns_subdomain(std::string_view text);
/// A label's value, if not empty: letters and digits of any case with inner `-`, `_` and `.`, at most 63
/// bytes.
bool is_label_word(std::string_view text);
/// A label's key: such a word, optionally after a subdomain and `/`.
bool is_qualified_name(std::string_view text);

/// Whether a version's name is like `v2` or `v1beta1`, so that Kubernetes ranks it by its numbers.
bool is_ranked_version(std::string_view name);
/// The order of discovery: v2, v1, v2beta1, v1beta2, v1beta1, v1alpha1, and then other names alphabetically.
bool is_preferred_to(std::string_view version, std::string_view other);

/// The API group, which a CRD's name ends in.
inline std::string_view group_of(std::string_view crd_name) {
  return crd_name.substr(crd_name.find('.') + 1);
}

}  // namespace crdgate
