#include "cli/input/chart_files.hpp"

#include <algorithm>
#include <cctype>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/input/charts.hpp"
#include "cli/input/file_search.hpp"
#include "cli/input/files.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

/// A word such as `include` or `$.Values.a.b`, or the content of a string, inside `{{ }}`.
struct TemplateToken {
  std::string_view text;
  bool is_string;
};

bool is_in_template_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter == '.' ||
         letter == '$';
}

/// Takes the tokens of one action, up to its `}}`, from the start of `rest`.
void take_action(std::string_view& rest, std::vector<TemplateToken>& tokens) {
  while (!rest.empty() && !rest.starts_with("}}")) {
    std::size_t length = 1;
    if (rest.starts_with("/*")) {
      length = rest.find("*/", 2);
    } else if (rest.front() == '"' || rest.front() == '`') {
      while (length < rest.size() && rest[length] != rest.front())
        length += rest[length] == '\\' && rest.front() == '"' ? 2 : 1;
      tokens.push_back({rest.substr(1, length - 1), true});
      ++length;
    } else if (is_in_template_word(rest.front())) {
      while (length < rest.size() && is_in_template_word(rest[length])) ++length;
      tokens.push_back({rest.substr(0, length), false});
    }
    rest.remove_prefix(std::min(length, rest.size()));
  }
}

std::vector<TemplateToken> tokens_of_template(std::string_view text) {
  std::vector<TemplateToken> tokens;
  for (auto start = text.find("{{"); start != std::string_view::npos; start = text.find("{{")) {
    text.remove_prefix(start + 2);
    take_action(text, tokens);
  }
  return tokens;
}

/// The part of a YAML file that these keys lead to, without comments. All of its text if it cannot be parsed.
std::string part_of_yaml(std::string_view text, std::span<const std::string_view> keys) {
  try {
    std::string parts;
    for (const Document& document : parse_documents(text)) {
      const Value* value = &document.value;
      for (const std::string_view key : keys) {
        if (value->is_object()) value = &(*value)[key];
      }
      parts += to_json(*value);
    }
    return parts;
  } catch (const ParseError&) {
    return std::string(text);
  }
}

}  // namespace

bool mentions_a_crd(std::string_view text) {
  constexpr std::string_view kind = "CustomResourceDefinition";
  for (auto at = text.find(kind); at != std::string_view::npos; at = text.find(kind, at + 1)) {
    const std::string_view before = text.substr(0, at);
    if (before.substr(0, before.find_last_not_of(" \t\r\n:\"'\\") + 1).ends_with("kind")) return true;
  }
  return text.find("openAPIV3Schema") != std::string_view::npos;
}

/// Collects the inputs of one template.
class ChartFiles::Trace {
 public:
  Trace(const ChartFiles& chart, const fs::path& own_chart) : chart_(chart), own_chart_(own_chart) {
    inputs_.insert(std::string(file(own_chart / ".helmignore")));
    // A parent can set any value of its subchart, and switch it off.
    for (fs::path parent = own_chart; !parent.empty();) {
      parent = parent.parent_path().parent_path();
      inputs_.insert(part_of_yaml(file(parent / "values.yaml"), {}));
      inputs_.insert(
          part_of_yaml(file(parent / "Chart.yaml"), std::vector<std::string_view>{"dependencies"}));
    }
  }

  std::string inputs_of(std::string_view text) {
    add_template_text(text);
    if (reads_files_) add_named_files();
    std::string all;
    for (const std::string& input : inputs_) all.append(input).append("\n");
    return all;
  }

 private:
  std::string_view file(const fs::path& path) const {
    const auto found = chart_.files_.find(path);
    return found != chart_.files_.end() ? std::string_view(found->second) : std::string_view();
  }

  void add_template_text(std::string_view text) {
    if (!inputs_.emplace(text).second) return;
    const std::vector<TemplateToken> tokens = tokens_of_template(text);
    for (std::size_t i = 0; i < tokens.size(); ++i) {
      const auto& [word, is_string] = tokens[i];
      if (is_string) strings_.insert(word);
      if (!is_string && (word == "include" || word == "template") && i + 1 < tokens.size()) {
        add_helper(tokens[i + 1]);
      } else if (!is_string && word == "tpl") {
        add_all_helpers();
      } else {
        add_built_in_object(split(word, '.'));
      }
    }
  }

  void add_helper(const TemplateToken& name) {
    const auto [first, last] = chart_.helpers_.equal_range(name.text);
    // The name is computed, or is that of a file or of a helper in a packed subchart.
    if (!name.is_string || first == last) add_all_helpers();
    for (auto helper = first; helper != last; ++helper) add_template_text(helper->second);
  }

  /// For template code that is not known, and so may use anything.
  void add_all_helpers() {
    if (has_all_helpers_) return;
    has_all_helpers_ = reads_files_ = true;
    for (const auto& [name, text] : chart_.helpers_) add_template_text(text);
    for (const std::string_view object : {"Values", "Chart"}) add_built_in_object({object});
  }

  /// For a chain such as `$.Values.crds.keep`, split at its dots.
  void add_built_in_object(const std::vector<std::string_view>& chain) {
    const auto values = std::ranges::find(chain, "Values");
    if (values != chain.end()) {
      const std::span<const std::string_view> keys(values + 1, chain.end());
      const std::string name = fmt::format("{}: ", fmt::join(keys, "."));
      inputs_.insert(name + part_of_yaml(file(own_chart_ / "values.yaml"), keys));
      // The defaults of a subchart show under its name.
      if (!keys.empty()) {
        inputs_.insert(
            name + part_of_yaml(file(own_chart_ / "charts" / keys.front() / "values.yaml"), keys.subspan(1)));
      }
    }
    if (std::ranges::count(chain, "Chart") > 0)
      inputs_.insert(part_of_yaml(file(own_chart_ / "Chart.yaml"), {}));
    if (std::ranges::count(chain, "Files") > 0) reads_files_ = true;
  }

  /// Whether a string of the template may name the file: as its path, as its end, or as a glob or a format
  /// for it.
  bool may_be_named(std::string_view path) const {
    return std::ranges::any_of(strings_, [&](std::string_view string) {
      const std::string_view start = string.substr(0, string.find_first_of("*?[{%"));
      return string.starts_with('*') || (!start.empty() && path.starts_with(start)) ||
             (string.starts_with('/') && path.ends_with(string));
    });
  }

  void add_named_files() {
    const std::string prefix = own_chart_.empty() ? "" : own_chart_.string() + '/';
    for (const auto& [path, text] : chart_.files_) {
      if (!path.starts_with(prefix) || !may_be_named(std::string_view(path).substr(prefix.size()))) continue;
      // A plain manifest is compared like any other. It only tells that the template makes a CRD.
      if (has_manifest_extension(path) && text.find("{{") == std::string::npos && mentions_a_crd(text)) {
        inputs_.insert("kind: CustomResourceDefinition");
      } else {
        add_template_text(text);
      }
    }
  }

  const ChartFiles& chart_;
  /// The template's chart, from the outermost one.
  fs::path own_chart_;
  std::set<std::string> inputs_;
  std::set<std::string_view> strings_;
  bool has_all_helpers_ = false;
  bool reads_files_ = false;
};

ChartFiles::ChartFiles(fs::path folder) : folder_(std::move(folder)) {
  const std::string top = folder_;
  for (const FoundFile& found : find_files({&top, 1}, {}, {.other_files = true, .hidden_files = true})) {
    std::error_code ignored;
    if (fs::is_regular_file(found.path, ignored))
      files_[fs::path(found.path).lexically_relative(folder_)] = read_file(found.path);
  }
  for (const auto& [path, text] : files_) {
    if (chart_folder_of(folder_ / path) != ChartFolder::templates) continue;
    const std::vector<TemplateToken> tokens = tokens_of_template(text);
    // Backwards, since a helper ends where the next one starts.
    std::string_view rest = text;
    for (std::size_t i = tokens.size(); i > 1; --i) {
      const TemplateToken& keyword = tokens[i - 2];
      if (keyword.is_string || (keyword.text != "define" && keyword.text != "block")) continue;
      const std::size_t start = rest.rfind("{{", static_cast<std::size_t>(keyword.text.data() - text.data()));
      helpers_.emplace(tokens[i - 1].text, rest.substr(std::min(start, rest.size())));
      rest = rest.substr(0, start);
    }
  }
}

std::string ChartFiles::inputs_of(const fs::path& template_file) const {
  const fs::path path = fs::absolute(template_file).lexically_normal().lexically_relative(folder_);
  const fs::path own_chart = chart_of(template_file).lexically_relative(folder_);
  return Trace(*this, own_chart == "." ? fs::path() : own_chart).inputs_of(read_file(folder_ / path));
}

}  // namespace crdgate
