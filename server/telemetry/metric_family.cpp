#include "server/telemetry/metric_family.hpp"

#include <iterator>
#include <string_view>

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

namespace crdgate {
namespace {

std::string_view metric_type(const MetricFamily& family) {
  if (family.name.ends_with("_total")) return "counter";
  return !family.series.empty() && *family.series.front().suffix != '\0' ? "histogram" : "gauge";
}

}  // namespace

std::string to_exposition(const MetricFamilies& families) {
  std::string text;
  const auto out = std::back_inserter(text);
  for (const MetricFamily& family : families) {
    fmt::format_to(out, "# HELP {0} {1}\n# TYPE {0} {2}\n", family.name, family.help, metric_type(family));
    for (const auto& [value, labels, suffix] : family.series) {
      text.append(family.name).append(suffix);
      char separator = '{';
      for (const auto& [name, label] : labels) {
        fmt::format_to(out, R"({}{}="{}")", std::exchange(separator, ','), name,
                       absl::StrReplaceAll(label, {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}));
      }
      fmt::format_to(out, "{} {}\n", labels.empty() ? "" : "}", value);
    }
  }
  return text;
}

}  // namespace crdgate
