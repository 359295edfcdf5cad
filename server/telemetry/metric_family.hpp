#pragma once

#include <string>
#include <utility>
#include <vector>

namespace crdgate {

using MetricLabels = std::vector<std::pair<std::string, std::string>>;

/// A metric as it stands at one scrape. A series that is left out is gone.
struct MetricFamily {
  struct Series {
    double value;
    MetricLabels labels;
    /// In a histogram: `_bucket`, `_sum` or `_count`.
    const char* suffix = "";
  };

  /// A counter if it ends in `_total`, a histogram if its series have suffixes, else a gauge.
  std::string name;
  std::string help;
  std::vector<Series> series;
};

using MetricFamilies = std::vector<MetricFamily>;

/// In Prometheus's text format.
std::string to_exposition(const MetricFamilies& families);

}  // namespace crdgate
