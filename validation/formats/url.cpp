#include "validation/formats/url.hpp"

#include "validation/formats/address_formats.hpp"

namespace crdgate {

std::optional<UrlParts> split_url(std::string_view text) {
  const std::string_view reference = text.substr(0, text.find('#'));
  const std::string_view fragment = reference == text ? "" : text.substr(reference.size() + 1);
  const auto uri = parse_request_uri(reference);
  if (!uri || uri->scheme.empty() || !reference.substr(uri->scheme.size()).starts_with("://") ||
      !has_valid_escapes(fragment)) {
    return std::nullopt;
  }
  return UrlParts{uri->scheme, uri->user, uri->host, uri->query, fragment};
}

}  // namespace crdgate
