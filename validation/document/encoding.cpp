#include "validation/document/encoding.hpp"

#include <iterator>

#include <boost/locale/encoding_utf.hpp>

#include "validation/document/byte_runs.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

std::string from_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto first = static_cast<unsigned char>(bytes[i]);
    const auto second = static_cast<unsigned char>(bytes[i + 1]);
    units += static_cast<char16_t>(big_endian ? first << 8U | second : second << 8U | first);
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

}  // namespace

std::string decode_text(std::string_view bytes) {
  if (bytes.starts_with("\xFF\xFE")) return from_utf16(bytes.substr(2), false);
  if (bytes.starts_with("\xFE\xFF")) return from_utf16(bytes.substr(2), true);
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);

  std::string text;
  text.reserve(bytes.size());
  while (!bytes.empty()) {
    const std::size_t ascii = length_while(bytes, [](auto byte) { return byte < 0x80; });
    text += bytes.substr(0, ascii);
    bytes.remove_prefix(ascii);
    if (!bytes.empty()) {
      boost::locale::utf::utf_traits<char>::encode(take_code_point(bytes), std::back_inserter(text));
    }
  }
  return text;
}

}  // namespace crdgate
