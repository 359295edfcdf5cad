#include "validation/suites/object_diff.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/model/path.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_diff_lines = 40;

struct ObjectDiff {
  void add(char sign, const Path& path, const Value* value) {
    if (value == nullptr || ++count > most_diff_lines) return;
    lines.push_back(fmt::format("{} {}: {}", sign, path.str(),
                                printable(shorten(to_json(*value), shown_length::message))));
  }

  /// Either may be missing.
  void compare(const Value* expected, const Value* stored, const Path& path) {
    const bool is_alike = expected != nullptr && stored != nullptr && expected->kind() == stored->kind();
    if (is_alike && expected->is_object()) return compare_members(*expected, *stored, path);
    if (is_alike && expected->is_array()) return compare_items(expected->items(), stored->items(), path);
    if (is_alike && *expected == *stored) return;
    add('-', path, expected);
    add('+', path, stored);
  }

  void compare_members(const Value& expected, const Value& stored, const Path& path) {
    for (const auto& [key, member] : expected.members()) compare(&member, stored.find(key), path.key(key));
    for (const auto& [key, member] : stored.members()) {
      if (expected.find(key) == nullptr) add('+', path.key(key), &member);
    }
  }

  void compare_items(std::span<const Value> expected, std::span<const Value> stored, const Path& path) {
    for (std::size_t i = 0; i < std::max(expected.size(), stored.size()); ++i)
      compare(i < expected.size() ? &expected[i] : nullptr, i < stored.size() ? &stored[i] : nullptr,
              path.index(i));
  }

  std::vector<std::string> lines;
  std::size_t count = 0;
};

}  // namespace

std::vector<std::string> object_diff(const Value& expected, const Value& stored) {
  ObjectDiff diff;
  diff.compare(&expected, &stored, Path());
  if (diff.count > most_diff_lines)
    diff.lines.push_back(fmt::format("and {} more", diff.count - most_diff_lines));
  return std::move(diff.lines);
}

}  // namespace crdgate
