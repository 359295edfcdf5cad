#include <algorithm>
#include <cmath>
#include <cstring>

#include <fmt/format.h>

#include "validation/cel/library/library.hpp"
#include "validation/document/text.hpp"

namespace crdgate::cel {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

/// Where the code point of that number starts, or the end for the number after the last.
std::size_t byte_offset(std::string_view text, std::int64_t position) {
  if (position < 0) return nowhere;
  for (std::size_t at = 0; at <= text.size(); ++at) {
    if ((at == text.size() || !is_continuation_byte(text[at])) && position-- == 0) return at;
  }
  return nowhere;
}

/// In linear time, which `std::string_view::find` does not promise.
std::size_t search(std::string_view text, std::string_view needle, std::size_t from = 0) {
  if (needle.empty()) return from;
  if (from >= text.size()) return nowhere;
  const void* found = memmem(text.data() + from, text.size() - from, needle.data(), needle.size());
  return found != nullptr ? static_cast<std::size_t>(static_cast<const char*>(found) - text.data()) : nowhere;
}

Value position_error(Runtime& runtime, std::int64_t position) {
  return runtime.error(fmt::format("index out of range: {}", position));
}

Value char_at(Call call) {
  const std::string_view text = call[0].text();
  call.runtime.spend_on(text);
  const std::size_t start = byte_offset(text, call[1].as_int());
  if (start == nowhere) return position_error(call.runtime, call[1].as_int());
  const std::string_view rest = text.substr(start);
  return Value::string(rest.substr(0, byte_offset(rest, 1)));
}

Value substring(Call call) {
  const std::string_view text = call[0].text();
  const std::size_t start = byte_offset(text, call[1].as_int());
  const std::size_t end = call.size() > 2 ? byte_offset(text, call[2].as_int()) : text.size();
  if (call.size() > 2 && call[1].as_int() > call[2].as_int()) {
    return call.runtime.error(
        position_error(call.runtime, call[1].as_int()).text(),
        fmt::format("invalid substring range. start: {}, end: {}", call[1].as_int(), call[2].as_int()));
  }
  if (start == nowhere) return position_error(call.runtime, call[1].as_int());
  if (end == nowhere) return position_error(call.runtime, call[2].as_int());
  return Value::string(text.substr(start, end - start));
}

template <bool Last>
Value index_in_string(Call call) {
  const std::string_view text = call[0].text();
  const std::string_view needle = call[1].text();
  const auto length = static_cast<std::int64_t>(count_code_points(text));
  const bool has_offset = call.size() > 2;
  if (needle.empty()) return has_offset ? call[2] : Value::integer(Last ? length : 0);
  const Release release = call.runtime.release();
  if (!has_offset && text.empty() && release.has(Feature::cel_index_of_in_empty_text))
    return Value::integer(-1);
  const std::int64_t offset = has_offset ? call[2].as_int() : Last ? length - 1 : 0;
  if (offset < 0 || (offset >= length && !release.has(Feature::cel_index_of_past_the_end)))
    return position_error(call.runtime, offset);
  if (offset >= length) return Value::integer(-1);
  const std::size_t from = byte_offset(text, offset);
  if (Last && needle.size() <= text.size()) call.runtime.spend(text.size() * (needle.size() / 64));
  const std::size_t found = Last ? text.rfind(needle, from) : search(text, needle, from);
  return Value::integer(
      found == nowhere ? -1 : static_cast<std::int64_t>(count_code_points(text.substr(0, found))));
}

template <char First, char Replacement>
Value change_case(Call call) {
  std::string text(call[0].text());
  for (char& c : text) {
    if (c >= First && c < First + 26) c = static_cast<char>(c - First + Replacement);
  }
  return call.runtime.string(text);
}

bool is_unicode_space(char32_t c) {
  return (c >= 9 && c <= 13) || c == ' ' || c == 0x85 || c == 0xA0 || c == 0x1680 ||
         (c >= 0x2000 && c <= 0x200A) || c == 0x2028 || c == 0x2029 || c == 0x202F || c == 0x205F ||
         c == 0x3000;
}

Value trim_spaces(Call call) {
  const char* first = nullptr;
  const char* end = nullptr;
  for (std::string_view rest = call[0].text(); !rest.empty();) {
    const char* start = rest.data();
    if (is_unicode_space(take_code_point(rest))) continue;
    if (first == nullptr) first = start;
    end = rest.data();
  }
  return Value::string(first != nullptr ? std::string_view(first, end) : "");
}

std::uint64_t limit_of(Call call, std::size_t argument) {
  return call.size() > argument && call[argument].as_int() >= 0 ? call[argument].as_uint() : unbounded;
}

Value split_string(Call call) {
  std::string_view rest = call[0].text();
  const std::string_view separator = call[1].text();
  const std::uint64_t limit = limit_of(call, 2);
  std::vector<Value> parts;
  if (limit == 0 || (rest.empty() && separator.empty())) return Value::list({});
  while (parts.size() + 1 < limit) {
    const std::size_t end = separator.empty() ? byte_offset(rest, 1) : search(rest, separator);
    if (end >= rest.size()) break;
    call.runtime.arena().require(parts.size(), sizeof(Value));
    parts.push_back(Value::string(rest.substr(0, end)));
    rest.remove_prefix(end + separator.size());
  }
  parts.push_back(Value::string(rest));
  return call.runtime.list(parts);
}

Value replace_in_string(Call call) {
  std::string_view rest = call[0].text();
  const std::string_view needle = call[1].text();
  std::string result;
  for (std::uint64_t count = 0; count < limit_of(call, 3); ++count) {
    const std::size_t found = needle.empty() && count > 0 ? byte_offset(rest, 1) : search(rest, needle);
    if (found == nowhere) break;
    call.runtime.spend(1);
    call.runtime.arena().require(result.size() + call[2].text().size());
    result.append(rest.substr(0, found)).append(call[2].text());
    rest.remove_prefix(found + needle.size());
  }
  return call.runtime.string(result.append(rest));
}

Value join_strings(Call call) {
  std::string result;
  bool is_first = true;
  for (const Value& item : items_of(call.runtime, call[0])) {
    if (!item.is(Kind::string)) return no_overload(item);
    if (!is_first && call.size() > 1) result += call[1].text();
    is_first = false;
    call.runtime.arena().require(result.size() + item.text().size());
    result += item.text();
  }
  call.runtime.charge(scaled(count_code_points(result), 0.2));
  return call.runtime.string(result);
}

Value quote_string(Call call) {
  constexpr std::string_view special = "\a\b\f\n\r\t\v\\\"";
  constexpr std::string_view letters = "abfnrtv\\\"";
  std::string result = "\"";
  for (const char c : call[0].text()) {
    const std::size_t escape = special.find(c);
    if (escape != nowhere) result += '\\';
    result += escape != nowhere ? letters[escape] : c;
  }
  return call.runtime.string(result + '"');
}

/// The largest result replaces as many matches as fit, and the smallest as few.
CallEstimate estimate_replace(const CallSite& site) {
  const auto bound = [](std::uint64_t length, std::uint64_t needle, std::uint64_t replacement,
                        bool keeps_length) {
    if (needle == 0) return plus(length, times(plus(length, 1), replacement));
    if (keeps_length) return length;
    const double matches = std::ceil(static_cast<double>(length) / static_cast<double>(needle));
    // Go's conversion of 2^64 gives 2^63 on amd64.
    return times(static_cast<std::uint64_t>(matches < 0x1p64 ? matches : 0x1p63), replacement);
  };
  const Size text = site.size(0);
  const Size needle = site.size(1);
  const Size replacement = site.size(2);
  return {
      scaled(text.max, 0.2),
      site.known_since(26, {bound(text.min, needle.max, replacement.min, needle.max <= replacement.min),
                            bound(text.max, needle.min, replacement.max, replacement.max <= needle.min)})};
}

CallEstimate estimate_split(const CallSite& site) {
  const auto limit = site.int_literal(2);
  return {scaled(site.max(0), 0.2),
          site.known_since(26, {0, limit ? static_cast<std::uint64_t>(*limit) : site.max(0)})};
}

CallEstimate estimate_join(const CallSite& site) {
  const Size items = site.size(0);
  Size size = site.type(0).element != nullptr ? items * site.item_size : Size::exactly(0);
  if (site.call.operands.size() > 1) {
    const auto less_one = [](std::uint64_t count) { return count > 0 ? count - 1 : 0; };
    size = size + (site.size(1) * Size{less_one(items.min), less_one(items.max)});
  }
  return {traversal(size.max), site.known_since(26, size)};
}

}  // namespace

void add_strings(FunctionTable& table) {
  constexpr Price affix{[](const CallSite& site) { return CallEstimate{traversal(site.max(1))}; }, one_pass};
  constexpr Price each_with_each{[](const CallSite& site) {
                                   return CallEstimate{times(traversal(site.max(0)), traversal(site.max(1)))};
                                 },
                                 [](Call c) { return one_pass(c) * traversal(size_of(c.runtime, c[1])); }};
  constexpr Price rewriting{[](const CallSite& site) {
                              return CallEstimate{traversal(site.max(0)), site.known_since(26, site.size(0))};
                            },
                            one_pass};
  // The sum wraps, as it does in the server.
  constexpr Price quoting{[](const CallSite& site) {
                            return CallEstimate{traversal(site.max(0)),
                                                Size{site.size(0).min + 2, (site.max(0) * 2) + 2}};
                          },
                          one_pass};
  table.add("string.startsWith(string) -> bool", always, affix,
            [](Call c) { return Value::boolean(c[0].text().starts_with(c[1].text())); });
  table.add("string.endsWith(string) -> bool", always, affix,
            [](Call c) { return Value::boolean(c[0].text().ends_with(c[1].text())); });
  table.add("string.contains(string) -> bool", always, each_with_each,
            [](Call c) { return Value::boolean(search(c[0].text(), c[1].text()) != nowhere); });
  table.add("string.charAt(int) -> string", always, unit_price, char_at);
  table.add("string.lowerAscii() -> string", always, rewriting, change_case<'A', 'a'>);
  table.add("string.upperAscii() -> string", always, rewriting, change_case<'a', 'A'>);
  table.add("string.trim() -> string", always, rewriting, trim_spaces);
  for (const std::string_view more : {"", ", int"}) {
    table.add(fmt::format("string.substring(int{}) -> string", more), always, rewriting, substring);
    table.add(fmt::format("string.indexOf(string{}) -> int", more), always, search_price,
              index_in_string<false>);
    table.add(fmt::format("string.lastIndexOf(string{}) -> int", more), always, search_price,
              index_in_string<true>);
    table.add(fmt::format("string.split(string{}) -> list<string>", more), always,
              {estimate_split, two_passes}, split_string);
    table.add(fmt::format("string.replace(string, string{}) -> string", more), always,
              {estimate_replace, two_passes}, replace_in_string);
  }
  table.add("list<string>.join() -> string", always, {estimate_join, charged_by_result}, join_strings);
  table.add("list<string>.join(string) -> string", always, {estimate_join, charged_by_result}, join_strings);
  table.add("strings.quote(string) -> string", {30}, quoting, quote_string);
}

}  // namespace crdgate::cel
