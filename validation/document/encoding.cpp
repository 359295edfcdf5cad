#include "validation/document/encoding.hpp"

#include <iterator>

#include <boost/endian/arithmetic.hpp>
#include <boost/nowide/utf/convert.hpp>

#include "validation/document/byte_runs.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// `Unit` is two bytes in a given order, with no alignment.
template <typename Unit>
std::string from_utf16(std::string_view bytes) {
  const auto* units = reinterpret_cast<const Unit*>(bytes.data());
  return boost::nowide::utf::convert_string<char>(units, units + bytes.size() / sizeof(Unit));
}

/// Boost's converters also swallow the byte after a malformed one. After a Latin-1 comment that is the line
/// break, and the next key would become part of the comment.
std::string from_utf8(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t ascii = length_while(bytes, [](auto byte) { return byte < 0x80; });
    text += bytes.substr(0, ascii);
    bytes.remove_prefix(ascii);
    if (!bytes.empty())
      boost::nowide::utf::utf_traits<char>::encode(take_code_point(bytes), std::back_inserter(text));
  }
  return text;
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return from_utf16<boost::endian::little_uint16_t>(bytes.substr(2));
  if (bytes.starts_with("\xFE\xFF")) return from_utf16<boost::endian::big_uint16_t>(bytes.substr(2));
  return from_utf8(bytes.substr(bytes.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

}  // namespace crdgate
