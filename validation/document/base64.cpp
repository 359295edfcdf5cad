#include "validation/document/base64.hpp"

#include <boost/beast/core/detail/base64.hpp>

namespace crdgate {

namespace base64 = boost::beast::detail::base64;

std::string to_base64(std::string_view bytes) {
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string joined(text);
  std::erase_if(joined, [](char c) { return c == '\r' || c == '\n'; });
  if (joined.size() % 4 != 0) return std::nullopt;
  std::string bytes(base64::decoded_size(joined.size()), '\0');
  const auto [written, read] = base64::decode(bytes.data(), joined.data(), joined.size());
  const std::string_view padding = std::string_view(joined).substr(read);
  if (!padding.empty() && padding != "=" && padding != "==") return std::nullopt;
  bytes.resize(written);
  return bytes;
}

}  // namespace crdgate
