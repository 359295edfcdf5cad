#include <fmt/format.h>

#include "validation/cel/library/library.hpp"
#include "validation/document/text.hpp"

namespace crdgate::cel {
namespace {

std::uint64_t regex_cost(std::uint64_t text_size, std::uint64_t pattern_size) {
  return times(traversal(plus(text_size, 1)), scaled(pattern_size, 0.25));
}

std::uint64_t actual_regex_cost(Call call) {
  return regex_cost(size_of(call.runtime, call[0]), size_of(call.runtime, call[1]));
}

Value has_match(Call call) {
  return Value::boolean(call.runtime.patterns().matches(call[1].text(), call[0].text()));
}

/// Runs `Search` if the pattern is sound. Patterns keeps what it has checked and compiled.
template <Value (*Search)(Call)>
Value with_pattern(Call call) {
  call.runtime.spend((call[0].text().size() / 4) + call[1].text().size());
  try {
    const auto fault = call.runtime.patterns().fault(call[1].text(), call.runtime.release());
    return fault ? malformed(call.runtime, call[1].text(), "a regular expression: " + *fault,
                             (Search == has_match ? "" : "Illegal regex: ") + *fault)
                 : Search(call);
  } catch (const LimitExceeded&) {
    // Its message quotes the pattern, which may come from the object.
    throw LimitExceeded("a regular expression is past the limit of what can be run");
  }
}

Value first_match(Call call) {
  return Value::string(call.runtime.patterns().find(call[1].text(), call[0].text(), 0).value_or(""));
}

Value all_matches(Call call) {
  const std::string_view text = call[0].text();
  const std::uint64_t limit = call.size() > 2 && call[2].as_int() >= 0 ? call[2].as_uint() : unbounded;
  std::vector<Value> matches;
  const char* previous_end = nullptr;
  for (std::size_t from = 0; from <= text.size() && matches.size() < limit;) {
    // A search may read to the end of the text, even if its match is short.
    call.runtime.spend(8 + ((text.size() - from) / 256));
    const auto match = call.runtime.patterns().find(call[1].text(), text, from);
    if (!match) break;
    if (!match->empty() || matches.empty() || match->data() != previous_end)
      matches.push_back(Value::string(*match));
    previous_end = match->end();
    from = static_cast<std::size_t>(previous_end - text.data());
    if (!match->empty()) continue;
    do {
      ++from;
    } while (from < text.size() && is_continuation_byte(text[from]));
  }
  return call.runtime.list(matches);
}

}  // namespace

void add_regex(FunctionTable& table) {
  constexpr Price matching{
      [](const CallSite& site) { return CallEstimate{regex_cost(site.max(0), site.max(1))}; },
      actual_regex_cost};
  constexpr Price finding{[](const CallSite& site) {
                            return CallEstimate{regex_cost(site.max(0), site.max(1)),
                                                site.known_since(26, {0, site.max(0)})};
                          },
                          actual_regex_cost};
  table.add("string.matches(string) -> bool", always, matching, with_pattern<has_match>);
  table.add("matches(string, string) -> bool", {28, false}, unit_price, with_pattern<has_match>);
  table.add("string.find(string) -> string", always, finding, with_pattern<first_match>);
  table.add("string.findAll(string) -> list<string>", always, finding, with_pattern<all_matches>);
  table.add("string.findAll(string, int) -> list<string>", always, finding, with_pattern<all_matches>);
}

}  // namespace crdgate::cel
