#include "cli/input/charts.hpp"

#include "validation/document/text.hpp"

namespace crdgate {
namespace {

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
