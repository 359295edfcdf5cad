#include "validation/examples/string_maker.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

namespace crdgate::examples {
namespace {

constexpr std::size_t most_draft_steps = 2'000'000;

/// One of each kind comes first, and then the others.
constexpr std::string_view alphabet =
    "a1A0-._/: zZ9*@+=,%bcdefghijklmnopqrstuvwxyBCDEFGHIJKLMNOPQRSTUVWXY2345678!\"#$&'();<>?[\\]^`{|}~\n\t";

constexpr auto format_samples = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bsonobjectid", "507f1f77bcf86cd799439011"},
    {"byte", "YQ=="},
    {"cidr", "192.0.2.0/24"},
    {"creditcard", "4111111111111111"},
    {"date", "2030-01-01"},
    {"datetime", "2030-01-01T00:00:00Z"},
    {"duration", "1s"},
    {"email", "a@example.com"},
    {"hexcolor", "#ffffff"},
    {"hostname", "example.com"},
    {"ipv4", "192.0.2.1"},
    {"ipv6", "2001:db8::1"},
    {"isbn", "0321751043"},
    {"isbn10", "0321751043"},
    {"isbn13", "9780321751041"},
    {"k8slongname", "example"},
    {"k8sshortname", "example"},
    {"mac", "00:00:5e:00:53:01"},
    {"rgbcolor", "rgb(0,0,0)"},
    {"ssn", "000-00-0000"},
    {"uri", "https://example.com"},
    {"uuid", "00000000-0000-1000-8000-000000000000"},
    {"uuid3", "00000000-0000-3000-8000-000000000000"},
    {"uuid4", "00000000-0000-4000-8000-000000000000"},
    {"uuid5", "00000000-0000-5000-8000-000000000000"},
});

}  // namespace

std::string_view sample_of_format(std::string_view format) {
  std::string name(format);
  std::erase(name, '-');
  const auto* found = std::ranges::find(format_samples, name, [](const auto& entry) { return entry.first; });
  return found != format_samples.end() ? found->second : "";
}

std::span<const std::string_view> common_strings() {
  static constexpr auto strings = std::to_array<std::string_view>({"example",
                                                                   "other",
                                                                   "a",
                                                                   "Example",
                                                                   "two words",
                                                                   "1",
                                                                   "0",
                                                                   "-1",
                                                                   "1s",
                                                                   "0s",
                                                                   "1ms",
                                                                   "1h",
                                                                   "1000h",
                                                                   "1d",
                                                                   "1Mi",
                                                                   "100Gi",
                                                                   "50%",
                                                                   "1.0.0",
                                                                   "0.1.0",
                                                                   "example.com",
                                                                   "*.example.com",
                                                                   "example.com/a",
                                                                   "/",
                                                                   "/a",
                                                                   "https://example.com",
                                                                   "http://example.com",
                                                                   "192.0.2.1",
                                                                   "192.0.2.0/24",
                                                                   "2001:db8::1",
                                                                   "a_b",
                                                                   "a:b",
                                                                   "*",
                                                                   "1990-01-01",
                                                                   "1990-01-01T00:00:00Z",
                                                                   "2030-01-01t00:00:00z",
                                                                   "ZXhhbXBsZQ==",
                                                                   "é",
                                                                   "",
                                                                   "a\nb"});
  return strings;
}

std::string StringMaker::plain(std::string_view pattern, std::size_t length) {
  Draft fewest;
  const PatternNode* tree = tree_of(pattern);
  if (tree != nullptr) write(*tree, fewest);
  if (fewest.text.size() >= length) return fewest.text;
  Draft stretched{.to_add = length - fewest.text.size()};
  if (tree != nullptr) write(*tree, stretched);
  // That suits a pattern which is not anchored at its end, or is empty.
  if (stretched.text.size() < length) stretched.text.resize(length, 'a');
  return stretched.text;
}

std::string StringMaker::random(std::string_view pattern, Dice& dice) {
  Draft draft{.dice = &dice};
  if (const PatternNode* tree = tree_of(pattern)) write(*tree, draft);
  return draft.text;
}

const PatternNode* StringMaker::tree_of(std::string_view pattern) {
  auto found = trees_.find(pattern);
  if (found == trees_.end()) found = trees_.emplace(pattern, parse_pattern(pattern)).first;
  return found->second ? &*found->second : nullptr;
}

void StringMaker::write(const PatternNode& node, Draft& draft) {
  using Kind = PatternNode::Kind;
  if (++draft.steps > most_draft_steps) return;
  switch (node.kind) {
    case Kind::character: {
      const std::string& members = members_of(node.character);
      if (members.empty()) return;
      constexpr std::size_t kinds = 20;
      const std::size_t choices = draft.dice == nullptr ? 1 : draft.dice->one_in(3) ? members.size() : kinds;
      draft.text += members[choices == 1 ? 0 : draft.dice->below(std::min(choices, members.size()))];
      return;
    }
    case Kind::opaque:
      if (node.min > 0)
        draft.text += draft.dice != nullptr ? draft.dice->pick(std::array{"a", "A", "1", "é"}) : "a";
      return;
    case Kind::sequence:
      for (const PatternNode& part : node.parts) write(part, draft);
      return;
    case Kind::alternatives: {
      // An alternative such as `^$` makes a poor example.
      const auto first = std::ranges::find_if(node.parts, [](const PatternNode& sequence) {
        return std::ranges::any_of(sequence.parts, [](const PatternNode& part) {
          return part.kind != Kind::text_start && part.kind != Kind::text_end;
        });
      });
      if (draft.dice != nullptr) return write(draft.dice->pick(node.parts), draft);
      if (first != node.parts.end()) write(*first, draft);
      return;
    }
    case Kind::repeat: return write_repeat(node, draft);
    case Kind::text_start:
    case Kind::text_end: return;
  }
}

void StringMaker::write_repeat(const PatternNode& node, Draft& draft) {
  const std::size_t most = node.max.value_or(std::numeric_limits<std::size_t>::max());
  std::size_t wanted = node.min;
  if (draft.dice != nullptr) {
    constexpr std::size_t long_run = 12;
    wanted = draft.dice->one_in(8) ? node.max.value_or(node.min + long_run)
                                   : std::min(most, node.min + draft.dice->below(3));
  }
  for (std::size_t count = 0; count < most && draft.steps <= most_draft_steps; ++count) {
    if (count < wanted) {
      write(node.parts.front(), draft);
      continue;
    }
    if (draft.to_add == 0) return;
    // What one more repeat must have counts first, so that the repeats inside it add only the rest.
    Draft fewest{.steps = draft.steps};
    write(node.parts.front(), fewest);
    draft.steps = fewest.steps;
    const std::size_t size = draft.text.size();
    draft.to_add -= std::min(draft.to_add, fewest.text.size());
    write(node.parts.front(), draft);
    if (draft.text.size() == size) return;
  }
}

const std::string& StringMaker::members_of(const std::string& character) {
  const auto [entry, is_new] = members_.try_emplace(character);
  if (!is_new) return entry->second;
  for (const char& candidate : alphabet) {
    if (patterns_.matches(character, {&candidate, 1})) entry->second += candidate;
  }
  return entry->second;
}

}  // namespace crdgate::examples
