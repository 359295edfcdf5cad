#include "validation/proofs/pattern_syntax.hpp"

#include <algorithm>
#include <cctype>

#include "validation/document/text.hpp"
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

  bool take(char byte) {
    if (!rest_.starts_with(byte)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  bool take(std::string_view text) {
    if (!rest_.starts_with(text.front()) || !rest_.starts_with(text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  char32_t next() {
    if (rest_.empty()) throw Unsupported();
    const char32_t taken = take_code_point(rest_);
    is_opaque_ = is_opaque_ || taken > 0x7F;
    return taken;
  }

  void skip_past(std::string_view end) {
    while (!take(end)) next();
  }

  /// Flags that a group sets hold to its end, across `|`.
  PatternNode alternatives(Flags flags, int depth) {
    if (depth > deepest_group) throw Unsupported();
    PatternNode node{.kind = Kind::alternatives};
    node.parts.emplace_back();
    while (!rest_.empty() && !rest_.starts_with(')')) {
      if (take('|')) {
        node.parts.emplace_back();
      } else if (auto part = atom(flags, depth)) {
        add_with_repeat(std::move(*part), node.parts.back().parts);
      }
    }
    return node;
  }

  std::optional<PatternNode> atom(Flags& flags, int depth) {
    if (take('(')) return group(flags, depth);
    if (take('^') || take("\\A")) return PatternNode{.kind = Kind::text_start};
    if (take('$') || take("\\z")) return PatternNode{.kind = Kind::text_end};
    if (take("\\b") || take("\\B")) return PatternNode{.kind = Kind::opaque};
    if (take_repeat()) throw Unsupported();
    const std::string_view start = rest_;
    is_opaque_ = false;
    const char32_t first = next();
    if (first == '[') skip_class();
    if (first == '\\') skip_escape();
    if (is_opaque_) return PatternNode{.kind = Kind::opaque, .min = 1};
    PatternNode node{.kind = Kind::character};
    if (flags.ignores_case) node.character += "(?i)";
    if (flags.dot_matches_newline) node.character += "(?s)";
    node.character += start.substr(0, start.size() - rest_.size());
    return node;
  }

  /// Nothing for a group that only sets flags.
  std::optional<PatternNode> group(Flags& outer, int depth) {
    Flags flags = outer;
    if (take("?P<") || take("?<")) {
      skip_past(">");
    } else if (take('?')) {
      for (bool value = true; !take(':');) {
        switch (next()) {
          case 'i': flags.ignores_case = value; break;
          case 's': flags.dot_matches_newline = value; break;
          // An ungreedy repeat matches the same strings.
          case 'U': break;
          case '-': value = false; break;
          case ')': outer = flags; return std::nullopt;
          default: throw Unsupported();
        }
      }
    }
    PatternNode inner = alternatives(flags, depth + 1);
    if (!take(')')) throw Unsupported();
    return inner;
  }

  /// Skips what follows a backslash.
  void skip_escape() {
    const auto is_one_of = [](char32_t letter, std::u32string_view letters) {
      return letters.find(letter) != std::u32string_view::npos;
    };
    constexpr std::u32string_view octal_digits = U"01234567";
    const char32_t escaped = next();
    if (is_one_of(escaped, U"pPx") && take('{')) {
      skip_past("}");
      is_opaque_ = true;
    } else if (is_one_of(escaped, U"pP")) {
      next();
      is_opaque_ = true;
    } else if (escaped == 'x') {
      // From \x80 on, it is no ASCII.
      if (!is_one_of(next(), octal_digits)) is_opaque_ = true;
      next();
    } else if (is_one_of(escaped, octal_digits)) {
      rest_.remove_prefix(std::min({rest_.find_first_not_of("01234567"), rest_.size(), std::size_t{2}}));
      is_opaque_ = true;
    } else if (escaped > 0x7F ||
               (std::isalnum(static_cast<int>(escaped)) != 0 && !is_one_of(escaped, U"afnrtvdDsSwW"))) {
      throw Unsupported();
    }
  }

  void skip_class() {
    take('^');
    for (bool is_first = true; is_first || !take(']'); is_first = false) {
      if (take("[:")) {
        take('^');
        while (!take(":]")) {
          if (const char32_t letter = next(); letter < 'a' || letter > 'z') throw Unsupported();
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
    if (take('*')) return PatternNode{.kind = Kind::repeat};
    if (take('+')) return PatternNode{.kind = Kind::repeat, .min = 1};
    if (take('?')) return PatternNode{.kind = Kind::repeat, .max = 1};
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

  void add_with_repeat(PatternNode&& part, std::vector<PatternNode>& sequence) {
    std::optional<PatternNode> repeat = take_repeat();
    if (!repeat) return sequence.push_back(std::move(part));
    // A lazy repeat matches the same strings.
    take('?');
    repeat->parts.push_back(std::move(part));
    sequence.push_back(std::move(*repeat));
  }

  std::string_view rest_;
  /// Whether the character or the class in hand is named with more than ASCII.
  bool is_opaque_ = false;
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
