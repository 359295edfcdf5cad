#include "validation/formats/go_regexp.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>

#include <fmt/format.h>
#include <re2/re2.h>

#include "validation/document/text.hpp"
#include "validation/formats/fixed_pattern.hpp"
#include "validation/model/shown_lengths.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_repeats = 1000;
constexpr std::size_t unicode_class_weight = 100;

/// The long names of Unicode's categories, and Go's own additions, as Go compares them.
constexpr std::array<std::pair<std::string_view, std::string_view>, 42> category_aliases{{
    {"closepunctuation", "Pe"},
    {"cntrl", "Cc"},
    {"combiningmark", "M"},
    {"connectorpunctuation", "Pc"},
    {"control", "Cc"},
    {"currencysymbol", "Sc"},
    {"dashpunctuation", "Pd"},
    {"decimalnumber", "Nd"},
    {"digit", "Nd"},
    {"enclosingmark", "Me"},
    {"finalpunctuation", "Pf"},
    {"format", "Cf"},
    {"initialpunctuation", "Pi"},
    {"letter", "L"},
    {"letternumber", "Nl"},
    {"lineseparator", "Zl"},
    {"lowercaseletter", "Ll"},
    {"mark", "M"},
    {"mathsymbol", "Sm"},
    {"modifierletter", "Lm"},
    {"modifiersymbol", "Sk"},
    {"nonspacingmark", "Mn"},
    {"number", "N"},
    {"openpunctuation", "Ps"},
    {"other", "C"},
    {"otherletter", "Lo"},
    {"othernumber", "No"},
    {"otherpunctuation", "Po"},
    {"othersymbol", "So"},
    {"paragraphseparator", "Zp"},
    {"privateuse", "Co"},
    {"punct", "P"},
    {"punctuation", "P"},
    {"separator", "Z"},
    {"spaceseparator", "Zs"},
    {"spacingmark", "Mc"},
    {"surrogate", "Cs"},
    {"symbol", "S"},
    {"titlecaseletter", "Lt"},
    {"uppercaseletter", "Lu"},
    // RE2 has no table of the cased letters alone.
    {"casedletter", "L"},
    {"lc", "L"},
}};

bool re2_knows_class(std::string_view name) {
  RE2::Options options;
  options.set_log_errors(false);
  return RE2(fmt::format("(\\p{{{}}}", name), options).error_code() == RE2::ErrorMissingParen;
}

class Translator {
 public:
  Translator(std::string_view pattern, Release release, const SpellClass& spell_class)
      : rest_(pattern), release_(release), spell_class_(spell_class) {}

  Re2Pattern run() {
    result_.weight = rest_.size();
    while (!rest_.empty() && !result_.fault) {
      if (rest_.front() == '\\') {
        escape();
      } else if (in_class_) {
        class_member();
      } else {
        token();
      }
    }
    if (open_groups_ > 0 && !in_class_) refuse("missing )");
    return std::move(result_);
  }

 private:
  void replace(std::size_t size, std::string_view text, std::string_view outline) {
    result_.text += text;
    result_.outline += outline;
    rest_.remove_prefix(std::min(size, rest_.size()));
  }

  void copy(std::size_t size) { replace(size, rest_.substr(0, size), rest_.substr(0, size)); }

  void refuse(std::string cause) {
    if (!result_.fault) result_.fault = std::move(cause);
  }

  void token() {
    switch (rest_.front()) {
      case '(': open_group(); return;
      case '[':
        in_class_ = true;
        copy(rest_.starts_with("[^") ? 2 : 1);
        if (rest_.starts_with(']')) copy(1);
        return;
      case ')':
        if (--open_groups_ < 0) refuse("unexpected )");
        break;
      case '{': refuse_huge_count(); [[fallthrough]];
      case ',': {
        std::size_t count = 0;
        std::from_chars(rest_.data() + 1, rest_.data() + rest_.size(), count);
        result_.weight += std::min(count, most_repeats);
        break;
      }
      default: break;
    }
    copy(1);
  }

  /// RE2 takes a count that overflows for plain text.
  void refuse_huge_count() {
    static const FixedPattern huge(R"(\{(?:[1-9]\d{9,}(?:,(?:0|[1-9]\d*)?)?|(?:0|[1-9]\d*),[1-9]\d{9,})\})");
    const std::string_view count = rest_.substr(0, rest_.find_first_not_of("0123456789,", 1) + 1);
    if (count.size() > 10 && huge(count))
      refuse("invalid repetition size: " + shorten(count, shown_length::word));
  }

  void class_member() {
    const auto end = rest_.starts_with("[:") ? rest_.substr(0, 16).find(":]", 2) : std::string_view::npos;
    in_class_ = rest_.front() != ']';
    copy(end != std::string_view::npos ? end + 2 : 1);
  }

  /// Nothing is captured, so names are dropped, and Go's leave to repeat them costs nothing.
  void open_group() {
    ++open_groups_;
    if (rest_.starts_with("(?=") || rest_.starts_with("(?!") || rest_.starts_with("(?<=") ||
        rest_.starts_with("(?<!")) {
      refuse("Go has no lookahead or lookbehind");
    }
    const std::size_t start = rest_.starts_with("(?P<") ? 4 : rest_.starts_with("(?<") ? 3 : 0;
    if (start == 0) return copy(1);
    const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
    const auto end =
        static_cast<std::size_t>(std::ranges::find_if_not(rest_.substr(start), is_word) - rest_.begin());
    if (end == start || !rest_.substr(end).starts_with('>')) {
      refuse("a group's name must be letters, digits and _");
    }
    if (start == 3 && !release_.has(Feature::short_regexp_group_names)) {
      refuse(fmt::format("before Kubernetes {}, a named group is written (?P<name>",
                         Release::first_with(Feature::short_regexp_group_names).str()));
    }
    replace(end + 1, "(?:", "(?:");
  }

  void escape() {
    if (rest_.starts_with("\\p") || rest_.starts_with("\\P")) return unicode_class();
    if (rest_.starts_with("\\C")) refuse("invalid escape sequence: \\C");
    const auto end = rest_.starts_with("\\Q") && !in_class_ ? rest_.find("\\E", 2) : 0;
    copy(end != std::string_view::npos ? end + 2 : end);
  }

  void unicode_class() {
    const bool braced = rest_.substr(2).starts_with('{');
    const auto last = braced ? rest_.find('}') : 2;
    if (last >= rest_.size()) return refuse("a Unicode class has no name, or lacks its }");
    const std::string_view written = rest_.substr(0, last + 1);
    auto known = classes_.find(written);
    if (known == classes_.end()) {
      std::string_view name = braced ? written.substr(3, last - 3) : written.substr(2);
      const bool negated = (written[1] == 'P') != name.starts_with('^');
      if (name.starts_with('^')) name.remove_prefix(1);
      known = classes_.emplace(written, class_members(name, negated)).first;
    }
    if (known->second.empty())
      refuse("unknown Unicode class: " + printable(shorten(written, shown_length::word)));
    result_.weight += unicode_class_weight;
    const std::string members = spell_class_ ? spell_class_(known->second) : known->second;
    replace(written.size(), in_class_ ? members : '[' + members + ']', "\\d");
  }

  /// What stands for the class between brackets. Empty if Go does not know it.
  std::string class_members(std::string_view written, bool negated) const {
    const auto named = [](std::string_view name, bool outside) {
      return fmt::format("\\{}{{{}}}", outside ? 'P' : 'p', name);
    };
    if (written.starts_with('^')) return {};
    if (re2_knows_class(written)) return named(written, negated);
    if (!release_.has(Feature::unicode_class_aliases_in_some_builds)) return {};

    std::string name = lower_case(written);
    std::erase_if(name, [](char c) { return c == ' ' || c == '_' || c == '-'; });
    if (name == "ascii") return negated ? "[:^ascii:]" : "[:ascii:]";
    // Nor has it a table of the unassigned code points, which no text is likely to hold.
    if (name == "assigned" || name == "unassigned" || name == "cn") {
      return named("Any", negated == (name == "assigned"));
    }
    for (const auto& [alias, category] : category_aliases) {
      if (alias == name) return named(category, negated);
    }
    if (!name.empty()) name[0] = static_cast<char>(std::toupper(static_cast<unsigned char>(name[0])));
    return re2_knows_class(name) ? named(name, negated) : "";
  }

  std::string_view rest_;
  Release release_;
  const SpellClass& spell_class_;
  Re2Pattern result_;
  bool in_class_ = false;
  int open_groups_ = 0;
  std::map<std::string_view, std::string> classes_;
};

}  // namespace

Re2Pattern translate_go_regexp(std::string_view pattern, Release release, const SpellClass& spell_class) {
  return Translator(pattern, release, spell_class).run();
}

}  // namespace crdgate
