#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace crdgate {

/// Whether a text that need not be YAML has a CRD's `kind`, or a CRD's schema.
bool mentions_a_crd(std::string_view text);

/// The files of a chart and its unpacked subcharts, to tell without Helm what a template's output depends on.
class ChartFiles {
 public:
  /// Throws FileError.
  explicit ChartFiles(std::filesystem::path folder);
  ChartFiles(const ChartFiles&) = delete;
  ChartFiles& operator=(const ChartFiles&) = delete;

  /// The template, and whatever of the chart it may use: helpers, values, files and metadata. If this text is
  /// the same in two copies of a chart, they render the template alike. It errs towards too much.
  std::string inputs_of(const std::filesystem::path& template_file) const;

 private:
  class Trace;

  std::filesystem::path folder_;
  /// By the path from `folder_`.
  std::map<std::string, std::string> files_;
  /// By name, the text from each `define` to the next.
  std::multimap<std::string_view, std::string_view> helpers_;
};

}  // namespace crdgate
