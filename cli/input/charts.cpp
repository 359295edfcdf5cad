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

/// A `Chart.yaml` or a `values.yaml`. Null if it is missing or broken, which reading it as a manifest
/// reports.
Value read_settings(const fs::path& file) {
  try {
    std::vector<Document> documents = parse_documents(read_file(file));
    return documents.empty() ? Value() : std::move(documents.front().value);
  } catch (const ParseError&) {
    return {};
  } catch (const FileError&) {
    return {};
  }
}

/// `path` has dots between its keys.
bool is_false_at(const Value& values, std::string_view path) {
  const Value* value = &values;
  for (const std::string_view key : split(trim(path), '.')) value = &(*value)[key];
  return *value == Value(false);
}

}  // namespace

bool is_chart_folder(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder / "Chart.yaml", ignored);
}

ChartMetadata read_chart_metadata(const fs::path& folder) {
  const Value declared = read_settings(folder / "Chart.yaml");
  ChartMetadata metadata{std::string(declared["name"].text())};
  for (const Value& dependency : declared["dependencies"].items())
    metadata.dependencies.emplace(dependency["name"].text());
  return metadata;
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
  const Value metadata = read_settings(chart_file);
  for (const Value& dependency : metadata["dependencies"].items()) {
    const std::string_view repository = dependency["repository"].text();
    const bool is_at_hand =
        is_chart_folder(chart / "charts" / dependency["name"].text()) ||
        (repository.starts_with(local) && is_chart_folder(chart / repository.substr(local.size())));
    if (!is_at_hand)
      remote.push_back(to_json(Value::array({dependency["name"], dependency["version"], repository})));
  }
  return remote;
}

bool may_be_disabled_subchart(const fs::path& chart_file) {
  const fs::path chart = fs::absolute(chart_file).lexically_normal().parent_path();
  if (!is_in_charts_folder(chart)) return false;
  const fs::path parent = chart.parent_path().parent_path();
  const Value own = read_settings(chart_file);
  const Value of_parent = read_settings(parent / "Chart.yaml");
  const Value values = read_settings(parent / "values.yaml");
  const Value own_values = read_settings(chart / "values.yaml");
  const auto is_off = [&](std::string_view condition) {
    // The subchart's own defaults show under its name.
    return is_false_at(values, condition) ||
           is_false_at(own_values, condition.substr(condition.find('.') + 1));
  };
  const auto is_tag_off = [&](const Value& tag) { return values["tags"][tag.text()] == Value(false); };
  return std::ranges::any_of(of_parent["dependencies"].items(), [&](const Value& dependency) {
    return dependency["name"] == own["name"] &&
           (std::ranges::any_of(split(dependency["condition"].text(), ','), is_off) ||
            std::ranges::any_of(dependency["tags"].items(), is_tag_off));
  });
}

ChartMetadata installed_chart_of(const fs::path& file) {
  const fs::path chart =
      file.filename() == "Chart.yaml" ? fs::absolute(file).lexically_normal().parent_path() : chart_of(file);
  return chart.empty() ? ChartMetadata() : read_chart_metadata(outermost_chart(chart));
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
    if (line.starts_with(start)) paths_by_line_[number] = trim(line.substr(start.size()));
  }
}

std::string_view SourceComments::path_at(std::uint32_t line) const {
  const auto next = paths_by_line_.upper_bound(line);
  return next == paths_by_line_.begin() ? std::string_view() : std::prev(next)->second;
}

std::string_view SourceComments::file_at(std::uint32_t line) const {
  const std::string_view path = path_at(line);
  return path.substr(path.find('/') + 1);
}

std::string_view SourceComments::chart_at(std::uint32_t line) const {
  const std::string_view path = path_at(line);
  return folder_at(line) == ChartFolder::none ? "" : path.substr(0, path.find('/'));
}

ChartFolder SourceComments::folder_at(std::uint32_t line) const {
  const auto parts = split(file_at(line), '/');
  std::size_t first = 0;
  while (first + 2 < parts.size() && parts[first] == "charts") first += 2;
  return first < parts.size() ? chart_folder_named(parts[first]) : ChartFolder::none;
}

}  // namespace crdgate
