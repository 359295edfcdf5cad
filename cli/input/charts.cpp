#include "cli/input/charts.hpp"

#include <algorithm>
#include <iomanip>
#include <sstream>

#include <fnmatch.h>

#include "cli/input/files.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/document/yaml.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

ChartFolder chart_folder_named(std::string_view name) {
  return name == "templates" ? ChartFolder::templates
         : name == "crds"    ? ChartFolder::crds
                             : ChartFolder::none;
}

/// The `templates/` or `crds/` of a chart that holds the file, or an empty path.
std::filesystem::path chart_folder_above(const std::filesystem::path& file) {
  for (auto folder = std::filesystem::absolute(file).lexically_normal(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (chart_folder_named(folder.filename().string()) != ChartFolder::none &&
        is_chart_folder(folder.parent_path()))
      return folder;
  }
  return {};
}

bool is_in_charts_folder(const std::filesystem::path& path) {
  return path.parent_path().filename() == "charts" && is_chart_folder(path.parent_path().parent_path());
}

}  // namespace

bool is_chart_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder / "Chart.yaml", ignored);
}

ChartFolder chart_folder_of(const std::filesystem::path& file) {
  return chart_folder_named(chart_folder_above(file).filename().string());
}

bool is_rendered_by_helm(const std::filesystem::path& file) {
  return !file.filename().string().starts_with('_') && file.filename() != "NOTES.txt" &&
         chart_folder_of(file) == ChartFolder::templates;
}

bool is_packed_subchart(const std::filesystem::path& file) {
  return file.extension() == ".tgz" &&
         is_in_charts_folder(std::filesystem::absolute(file).lexically_normal());
}

std::filesystem::path chart_of(const std::filesystem::path& file) {
  return chart_folder_above(file).parent_path();
}

std::filesystem::path outermost_chart(std::filesystem::path chart) {
  while (is_in_charts_folder(chart)) chart = chart.parent_path().parent_path();
  return chart;
}

bool may_be_helmignored(const fs::path& file) {
  const fs::path chart = chart_of(file);
  if (std::error_code ignored; chart.empty() || !fs::is_regular_file(chart / ".helmignore", ignored))
    return false;
  const fs::path in_chart = fs::absolute(file).lexically_normal().lexically_relative(chart);
  const std::string lines = read_file(chart / ".helmignore");
  return std::ranges::any_of(split(lines, '\n'), [&](std::string_view line) {
    line = trim(line);
    // For Helm, a negated line leaves out all that it does not match.
    if (line.starts_with('!')) return true;
    if (line.ends_with('/')) line.remove_suffix(1);
    const bool names_a_path = line.find('/') != std::string_view::npos;
    const std::string pattern(line.substr(line.starts_with('/') ? 1 : 0));
    for (fs::path part = in_chart; !part.empty(); part = part.parent_path()) {
      if (fnmatch(pattern.c_str(), (names_a_path ? part : part.filename()).c_str(), FNM_PATHNAME) == 0)
        return true;
    }
    return false;
  });
}

std::vector<std::string> remote_dependencies(const fs::path& chart_file) {
  constexpr std::string_view local = "file://";
  const fs::path chart = chart_file.parent_path();
  std::vector<std::string> remote;
  try {
    for (const Document& document : parse_documents(read_file(chart_file))) {
      for (const Value& dependency : document.value["dependencies"].items()) {
        const std::string_view repository = dependency["repository"].text();
        const bool is_at_hand =
            is_chart_folder(chart / "charts" / dependency["name"].text()) ||
            (repository.starts_with(local) && is_chart_folder(chart / repository.substr(local.size())));
        if (!is_at_hand)
          remote.push_back(to_json(Value::array({dependency["name"], dependency["version"], repository})));
      }
    }
  } catch (const ParseError&) {
    // Reading the file as a manifest reports that.
    return {};
  }
  return remote;
}

std::string helm_values_flag(std::string_view file) {
  std::ostringstream flag;
  flag << "--values=" << std::quoted(file, '"', '"');
  return file.find_first_of(",\"") != std::string_view::npos ? flag.str() : "--values=" + std::string(file);
}

SourceComments::SourceComments(std::string_view text) {
  constexpr std::string_view start = "# Source: ";
  if (text.find(start) == std::string_view::npos) return;
  std::uint32_t number = 0;
  for (const std::string_view line : split(text, '\n')) {
    ++number;
    // The path starts with the chart's name.
    if (line.starts_with(start)) files_by_line_[number] = trim(line.substr(line.find('/') + 1));
  }
}

std::string_view SourceComments::file_at(std::uint32_t line) const {
  const auto next = files_by_line_.upper_bound(line);
  return next == files_by_line_.begin() ? std::string_view() : std::prev(next)->second;
}

ChartFolder SourceComments::folder_at(std::uint32_t line) const {
  const auto parts = split(file_at(line), '/');
  std::size_t first = 0;
  while (first + 2 < parts.size() && parts[first] == "charts") first += 2;
  return first < parts.size() ? chart_folder_named(parts[first]) : ChartFolder::none;
}

}  // namespace crdgate
