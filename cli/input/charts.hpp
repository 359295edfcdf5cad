#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace crdgate {

/// The folder of a Helm chart that a manifest comes from.
enum class ChartFolder { none, templates, crds };

/// What a `Chart.yaml` declares.
struct ChartMetadata {
  std::string name;
  std::set<std::string> dependencies;
};

bool is_chart_folder(const std::filesystem::path& folder);
ChartMetadata read_chart_metadata(const std::filesystem::path& folder);

// The files that these functions take are on disk.
ChartFolder chart_folder_of(const std::filesystem::path& file);
/// Whether it lies in a chart's `templates/`, and is neither a file of helpers nor the notes.
bool is_rendered_by_helm(const std::filesystem::path& file);
bool is_packed_subchart(const std::filesystem::path& file);
/// Whether a line of its chart's `.helmignore` may keep Helm from seeing a file in `templates/` or `crds/`.
bool may_be_helmignored(const std::filesystem::path& file);
/// The dependencies in a `Chart.yaml` that are in no folder at hand, each as its name, version and
/// repository.
std::vector<std::string> remote_dependencies(const std::filesystem::path& chart_file);
/// Whether the `Chart.yaml` is of a subchart that a default value may switch off, by a condition or a tag.
bool may_be_disabled_subchart(const std::filesystem::path& chart_file);
/// Of the chart that is installed with this `Chart.yaml`, or this file of `templates/` or `crds/`. It has no
/// name if there is none.
ChartMetadata installed_chart_of(const std::filesystem::path& file);
/// The absolute folder of the chart whose `templates/` or `crds/` holds the file, or an empty path.
std::filesystem::path chart_of(const std::filesystem::path& file);

/// The chart that has this one as a subchart, at any depth, or else this one.
std::filesystem::path outermost_chart(std::filesystem::path chart);

/// Helm reads the flag as a line of CSV, so a path with a comma needs quotes.
std::string helm_values_flag(std::string_view file);

/// The `# Source:` comments in the output of `helm template`.
class SourceComments {
 public:
  explicit SourceComments(std::string_view text);

  /// The file that a line was rendered from, such as "templates/crd.yaml". Empty if no comment tells.
  std::string_view file_at(std::uint32_t line) const;
  ChartFolder folder_at(std::uint32_t line) const;
  /// The name of the outermost chart.
  std::string_view chart_at(std::uint32_t line) const;

 private:
  /// It starts with the chart's name.
  std::string_view path_at(std::uint32_t line) const;

  std::map<std::uint32_t, std::string> paths_by_line_;
};

}  // namespace crdgate
