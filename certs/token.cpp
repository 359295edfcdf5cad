#include "certs/token.hpp"

#include <array>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>

#include "system/file.hpp"
#include "system/pem.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

constexpr std::string_view path_with_token = "/validate/";

}  // namespace

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  check_openssl(RAND_bytes(bytes.data(), bytes.size()) == 1, "cannot get random bytes");
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

bool is_token(std::string_view text) {
  return text.size() >= 32 && text.size() <= 128 &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string review_path(std::string_view token) {
  return token.empty() ? "/validate" : fmt::format("{}{}", path_with_token, token);
}

std::string_view token_in(std::string_view path) {
  if (!path.starts_with(path_with_token)) return "";
  path.remove_prefix(path_with_token.size());
  return is_token(path) ? path : "";
}

bool matches_token(std::string_view path, std::span<const std::string> tokens) {
  bool found = false;
  for (const std::string& token : tokens) {
    const std::string expected = review_path(token);
    found |= path.size() == expected.size() && CRYPTO_memcmp(path.data(), expected.data(), path.size()) == 0;
  }
  return found;
}

std::vector<std::string> read_token_file(const std::string& file) {
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  std::string content = read_small_file(file);
  if (content.starts_with(byte_order_mark)) content.erase(0, byte_order_mark.size());
  std::vector<std::string> tokens;
  std::size_t number = 0;
  for (const std::string_view line : split(content, '\n')) {
    ++number;
    const std::string_view text = trim(line);
    if (text.empty() || text.starts_with('#')) continue;
    if (!is_token(text)) {
      throw std::runtime_error(fmt::format(
          "{}:{}: a token must be 32 to 128 lower-case hex digits, such as `openssl rand -hex 16` prints",
          printable(file), number));
    }
    tokens.emplace_back(text);
  }
  if (tokens.empty()) throw std::runtime_error(fmt::format("{} contains no token", printable(file)));
  return tokens;
}

}  // namespace crdgate
