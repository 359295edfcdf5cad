#include "validation/proofs/pattern_syntax.hpp"

#include <cctype>

#include <fmt/format.h>

#include "validation/formats/fixed_pattern.hpp"

namespace crdgate {
namespace {

class PatternParser {
 public:
  struct Unsupported {};

  explicit PatternParser(std::string_view pattern) : rest_(pattern) {}

  PatternNode run() {
    PatternNode root = alternatives({}, 0);
    if (!rest_.empty()) throw Unsupported();
    return root;
  }

 private:
  using Kind = PatternNode::Kind;

  struct Flags {
    bool ignores_case = false;
    bool dot_matches_newline = false;
  };

  static constexpr int deepest_group = 64;

  bool take(std::string_view text) {
    if (!rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  char next() {
    if (rest_.empty() || static_cast<unsigned char>(rest_.front()) > 0x7F) throw Unsupported();
    const char taken = rest_.front();
    rest_.remove_prefix(1);
    return taken;
  }

  /// Flags that a group sets hold to its end, across `|`.
  PatternNode alternatives(Flags flags, int depth) {
    if (depth > deepest_group) throw Unsupported();
    PatternNode node{.kind = Kind::alternatives};
    node.parts.emplace_back();
    while (!rest_.empty() && !rest_.starts_with(')')) {
      if (take("|")) {
        node.parts.emplace_back();
      } else if (auto part = atom(flags, depth)) {
        node.parts.back().parts.push_back(with_repeat(std::move(*part)));
      }
    }
    return node;
  }

  std::optional<PatternNode> atom(Flags& flags, int depth) {
    if (take("(")) return group(flags, depth);
    if (take("^") || take("\\A")) return PatternNode{.kind = Kind::text_start};
    if (take("$") || take("\\z")) return PatternNode{.kind = Kind::text_end};
    if (take_repeat()) throw Unsupported();
    const std::string_view start = rest_;
    const char first = next();
    if (first == '[') skip_class();
    if (first == '\\') skip_escape();
    return PatternNode{.kind = Kind::character,
                       .character = fmt::format("{}{}{}", flags.ignores_case ? "(?i)" : "",
                                                flags.dot_matches_newline ? "(?s)" : "",
                                                start.substr(0, start.size() - rest_.size()))};
  }

  /// Nothing for a group that only sets flags.
  std::optional<PatternNode> group(Flags& outer, int depth) {
    Flags flags = outer;
    if (take("?P<") || take("?<")) {
      while (!take(">")) next();
    } else if (take("?")) {
      for (bool value = true; !take(":");) {
        switch (next()) {
          case 'i': flags.ignores_case = value; break;
          case 's': flags.dot_matches_newline = value; break;
          case '-': value = false; break;
          case ')': outer = flags; return std::nullopt;
          default: throw Unsupported();
        }
      }
    }
    PatternNode inner = alternatives(flags, depth + 1);
    if (!take(")")) throw Unsupported();
    return inner;
  }

  void skip_escape() {
    const char escaped = next();
    if (escaped == 'x') {
      const char high = next();
      if (high < '0' || high > '7') throw Unsupported();
      next();
    } else if (std::isalnum(escaped) != 0 &&
               std::string_view("afnrtvdDsSwW").find(escaped) == std::string_view::npos) {
      throw Unsupported();
    }
  }

  void skip_class() {
    take("^");
    for (bool is_first = true; is_first || !take("]"); is_first = false) {
      if (take("[:")) {
        take("^");
        while (!take(":]")) {
          if (std::islower(next()) == 0) throw Unsupported();
        }
      } else if (rest_.starts_with("-[:")) {
        // Whether this bracket ends a range or opens a name depends on what came before.
        throw Unsupported();
      } else if (next() == '\\') {
        skip_escape();
      }
    }
  }

  std::optional<PatternNode> take_repeat() {
    if (take("*")) return PatternNode{.kind = Kind::repeat};
    if (take("+")) return PatternNode{.kind = Kind::repeat, .min = 1};
    if (take("?")) return PatternNode{.kind = Kind::repeat, .max = 1};
    if (!rest_.starts_with('{')) return std::nullopt;

    // Any other brace is a plain character.
    static const FixedPattern counts(R"(\{(0|[1-9]\d{0,3})(,?)(0|[1-9]\d{0,3}|)\})");
    const std::string_view written = rest_.substr(0, rest_.find_first_not_of("0123456789,", 1) + 1);
    std::size_t min = 0;
    std::string comma;
    std::string max;
    if (!counts(written, &min, &comma, &max) || (comma.empty() && !max.empty())) return std::nullopt;
    take(written);
    PatternNode repeat{.kind = Kind::repeat, .min = min};
    if (comma.empty()) repeat.max = min;
    if (!max.empty()) repeat.max = std::stoul(max);
    return repeat;
  }

  PatternNode with_repeat(PatternNode part) {
    std::optional<PatternNode> repeat = take_repeat();
    if (!repeat) return part;
    // A lazy repeat matches the same strings.
    take("?");
    repeat->parts.push_back(std::move(part));
    return std::move(*repeat);
  }

  std::string_view rest_;
};

}  // namespace

std::optional<PatternNode> parse_pattern(std::string_view pattern) {
  try {
    return PatternParser(pattern).run();
  } catch (const PatternParser::Unsupported&) {
    return std::nullopt;
  }
}

}  // namespace crdgate
