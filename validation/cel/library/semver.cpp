#include <algorithm>
#include <charconv>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/cel/library/library.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/fixed_pattern.hpp"

namespace crdgate::cel {
namespace {

bool is_numeric(std::string_view text) {
  return text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<std::uint64_t> version_number(std::string_view digits) {
  std::uint64_t number = 0;
  const bool fits = std::from_chars(digits.begin(), digits.end(), number).ec == std::errc();
  return fits && (digits.size() == 1 || digits.front() != '0') ? std::optional(number) : std::nullopt;
}

struct Semver final : Opaque {
  /// Numbers come before words, as the pair's order has it.
  using Identifier = std::pair<std::string, std::uint64_t>;

  std::strong_ordering compare(const Semver& other) const {
    if (numbers != other.numbers) return numbers <=> other.numbers;
    if (prerelease.empty() != other.prerelease.empty())
      return prerelease.empty() <=> other.prerelease.empty();
    return prerelease <=> other.prerelease;
  }

  Value equals(const Opaque& other) const override {
    return Value::boolean(std::is_eq(compare(static_cast<const Semver&>(other))));
  }

  std::array<std::uint64_t, 3> numbers{};
  std::vector<Identifier> prerelease;
};

/// Strips a `v` and leading zeros, and adds the parts that are missing.
std::string normalize_version(std::string_view text) {
  if (text.starts_with('v')) text.remove_prefix(1);
  std::vector<std::string> parts;
  for (bool is_last = false; !is_last;) {
    std::string part(text.substr(0, parts.size() < 2 ? text.find('.') : std::string_view::npos));
    is_last = part.size() == text.size();
    text.remove_prefix(std::min(text.size(), part.size() + 1));
    if (part.size() > 1) {
      part.erase(0, part.find_first_not_of('0'));
      if (part.empty() || !is_numeric(part.substr(0, 1))) part.insert(0, "0");
    }
    parts.push_back(std::move(part));
  }
  parts.resize(3, "0");
  return fmt::to_string(fmt::join(parts, "."));
}

std::optional<Semver> parse_semver(Call call) {
  static const FixedPattern shape(
      fmt::format(R"((\d+\.\d+\.\d+)(?:-({0}))?(?:\+{0})?)", R"([\dA-Za-z-]+(?:\.[\dA-Za-z-]+)*)"));
  call.runtime.spend(call[0].text().size());
  const bool normalizes = call.size() > 1 && call[1].as_bool();
  std::string core;
  std::string prerelease;
  if (!shape(normalizes ? normalize_version(call[0].text()) : call[0].text(), &core, &prerelease))
    return std::nullopt;
  Semver version;
  std::size_t i = 0;
  for (const std::string_view digits : split(core, '.')) {
    const auto number = version_number(digits);
    if (!number) return std::nullopt;
    version.numbers.at(i++) = *number;
  }
  if (prerelease.empty()) return version;
  call.runtime.arena().require(prerelease.size(), sizeof(Semver::Identifier));
  for (const std::string_view identifier : split(prerelease, '.')) {
    const auto number = is_numeric(identifier) ? version_number(identifier) : 0;
    if (!number) return std::nullopt;
    version.prerelease.emplace_back(is_numeric(identifier) ? "" : identifier, *number);
  }
  return version;
}

/// `name` starts with a capital.
std::string server_words_for_number(std::string_view digits, std::string_view name) {
  if (!is_numeric(digits))
    return fmt::format("Invalid character(s) found in {} number {}", lower_case(name), go_quoted(digits));
  if (digits.size() > 1 && digits.front() == '0')
    return fmt::format("{} number must not contain leading zeroes {}", name, go_quoted(digits));
  if (!digits.empty() && version_number(digits)) return "";
  return fmt::format("strconv.ParseUint: parsing {}: {}", go_quoted(digits),
                     digits.empty() ? "invalid syntax" : "value out of range");
}

std::string server_words_for_identifiers(std::string_view text, bool is_build) {
  static const FixedPattern word(R"([\dA-Za-z-]+)");
  for (const std::string_view part : split(text, '.')) {
    if (part.empty()) return is_build ? "Build meta data is empty" : "Prerelease is empty";
    if (!word(part))
      return fmt::format("Invalid character(s) found in {} {}", is_build ? "build meta data" : "prerelease",
                         go_quoted(part));
    if (!is_build && is_numeric(part) && !version_number(part))
      return "Numeric PreRelease version must not contain leading zeroes " + go_quoted(part);
  }
  return "";
}

std::string server_words_for_version(std::string_view text) {
  static const FixedPattern parts(R"((?s)([^.]*)\.([^.]*)\.([^+-]*)(-[^+]*)?(\+.*)?)");
  std::array<std::string, 3> numbers;
  std::string prerelease;
  std::string build;
  if (text.empty()) return "Version string empty";
  if (!parts(text, numbers.data(), &numbers[1], &numbers[2], &prerelease, &build))
    return "No Major.Minor.Patch elements found";
  for (std::string words :
       {server_words_for_number(numbers[0], "Major"), server_words_for_number(numbers[1], "Minor"),
        server_words_for_number(numbers[2], "Patch"),
        prerelease.empty() ? "" : server_words_for_identifiers(prerelease.substr(1), false)}) {
    if (!words.empty()) return words;
  }
  return build.empty() ? "" : server_words_for_identifiers(build.substr(1), true);
}

Value make_semver(Call call) {
  auto version = parse_semver(call);
  if (!version) {
    const std::string_view text = call[0].text();
    const bool normalizes = call.size() > 1 && call[1].as_bool();
    return malformed(call.runtime, text, "a semantic version",
                     server_words_for_version(normalizes ? normalize_version(text) : text));
  }
  const std::size_t bytes = call[0].text().size() + (version->prerelease.size() * sizeof(Semver::Identifier));
  return make_opaque(call.runtime, Kind::semver, std::move(*version), bytes);
}

template <std::size_t Index>
Value version_part(Call call) {
  return Value::integer(static_cast<std::int64_t>(opaque_cast<Semver>(call[0]).numbers[Index]));
}

int compare_versions(Call call) {
  const auto& version = opaque_cast<Semver>(call[0]);
  call.runtime.spend(version.prerelease.size());
  const std::strong_ordering order = version.compare(opaque_cast<Semver>(call[1]));
  return (std::is_gt(order) ? 1 : 0) - (std::is_lt(order) ? 1 : 0);
}

}  // namespace

void add_semver(FunctionTable& table) {
  constexpr Since since{34};
  for (const std::string_view more : {"", ", bool"}) {
    table.add(fmt::format("semver(string{}) -> Semver", more), since, parsing_price, make_semver);
    table.add(fmt::format("isSemver(string{}) -> bool", more), since, parsing_price,
              [](Call c) { return Value::boolean(parse_semver(c).has_value()); });
  }
  const auto add = [&](const char* signature, Implementation run) {
    table.add(signature, since, unit_price, run);
  };
  add("Semver.major() -> int", version_part<0>);
  add("Semver.minor() -> int", version_part<1>);
  add("Semver.patch() -> int", version_part<2>);
  add("Semver.compareTo(Semver) -> int", [](Call c) { return Value::integer(compare_versions(c)); });
  add("Semver.isLessThan(Semver) -> bool", [](Call c) { return Value::boolean(compare_versions(c) < 0); });
  add("Semver.isGreaterThan(Semver) -> bool", [](Call c) { return Value::boolean(compare_versions(c) > 0); });
}

}  // namespace crdgate::cel
