#pragma once

#include <string>
#include <string_view>

namespace crdgate {

// What Go's parsers say of a text that they refuse, for the API server's messages. No verdict depends on
// these.

/// `url.ParseRequestURI`, and then `url.Parse`.
std::string go_url_error(std::string_view text);

/// `netip.ParseAddr` and `netip.ParsePrefix`. Empty if they take the text.
std::string go_address_error(std::string_view text);
std::string go_prefix_error(std::string_view text);

/// `base64.URLEncoding.DecodeString`.
std::string go_url_base64_error(std::string_view text);

/// `time.Parse`, for a layout that is a beginning of `2006-01-02T15:04:05`.
std::string go_time_error(std::string_view text, std::string_view layout);

}  // namespace crdgate
