#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "certs/identity.hpp"
#include "server/telemetry/metric_family.hpp"

namespace crdgate {

/// Why a caller got no verdict.
enum class ErrorReason { malformed, limit, overload, internal, wrong_path, handshake, stalled };

enum class ScanEnd { complete, incomplete, stopped };

struct ReviewLabels {
  std::string_view operation;
  std::string_view decision;
  bool dry_run = false;
};

/// The values that are read at each scrape.
struct ServerGauges {
  IdentityStatus identity;
  std::size_t connections = 0;
  std::size_t reserved_bytes = 0;
  std::size_t resident_bytes = 0;
};

/// For any number of threads at once. No label holds text that a caller chose.
class Metrics {
 public:
  explicit Metrics(std::string_view mode);
  ~Metrics();

  /// Creates the series at 0.
  void declare(const ReviewLabels& labels);
  void count_review(const ReviewLabels& labels, std::chrono::duration<double> duration);
  /// A count of 0 creates the series.
  void count_findings(std::string_view rule, std::string_view severity, std::size_t count);
  void count_waivers(std::string_view rule, std::size_t count);
  void count_exemptions(std::string_view rule, std::size_t count);
  void count(ErrorReason reason);
  void count_scan(ScanEnd end, std::chrono::duration<double> duration);
  void count_scanned_objects(std::size_t count);

  /// Adds the metrics that another part of the server keeps. Call it before the first scrape.
  void include(std::function<MetricFamilies()> source);

  /// In Prometheus's text format.
  std::string scrape(const ServerGauges& gauges);

 private:
  struct Families;
  std::unique_ptr<Families> families_;
};

}  // namespace crdgate
