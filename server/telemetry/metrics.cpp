#include "server/telemetry/metrics.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "system/mutex.hpp"

namespace crdgate {
namespace {

/// In the order of ErrorReason.
constexpr std::array error_reason_names = {"malformed",  "limit",     "overload", "internal",
                                           "wrong-path", "handshake", "stalled"};

/// In the order of ScanEnd.
constexpr std::array scan_end_names = {"complete", "incomplete", "stopped"};

class Counters {
 public:
  Counters(const char* name, const char* help) : name_(name), help_(help) {}

  /// Adding 0 creates the series.
  void add(MetricLabels labels, std::size_t count) {
    const MutexLock lock(mutex_);
    counts_[std::move(labels)] += count;
  }

  MetricFamily family() const {
    MetricFamily all{name_, help_};
    const MutexLock lock(mutex_);
    for (const auto& [labels, count] : counts_) all.series.push_back({static_cast<double>(count), labels});
    return all;
  }

 private:
  const char* name_;
  const char* help_;
  mutable Mutex mutex_;
  std::map<MetricLabels, std::size_t> counts_ GUARDED_BY(mutex_);
};

class DurationHistogram {
 public:
  /// `bounds` are in seconds, and ascend.
  DurationHistogram(const char* name, const char* help, std::vector<double> bounds)
      : name_(name), help_(help), bounds_(std::move(bounds)), counts_(bounds_.size() + 1) {}

  void observe(std::chrono::duration<double> duration) {
    const MutexLock lock(mutex_);
    ++counts_[std::ranges::lower_bound(bounds_, duration.count()) - bounds_.begin()];
    sum_ += duration.count();
  }

  MetricFamily family() const {
    MetricFamily all{name_, help_};
    const MutexLock lock(mutex_);
    double total = 0;
    for (std::size_t i = 0; i < counts_.size(); ++i) {
      total += static_cast<double>(counts_[i]);
      all.series.push_back(
          {total, {{"le", i < bounds_.size() ? fmt::to_string(bounds_[i]) : "+Inf"}}, "_bucket"});
    }
    all.series.push_back({sum_, {}, "_sum"});
    all.series.push_back({total, {}, "_count"});
    return all;
  }

 private:
  const char* name_;
  const char* help_;
  std::vector<double> bounds_;
  mutable Mutex mutex_;
  std::vector<std::size_t> counts_ GUARDED_BY(mutex_);
  double sum_ GUARDED_BY(mutex_) = 0;
};

MetricLabels labels_of(const ReviewLabels& review) {
  return {{"decision", std::string(review.decision)},
          {"dry_run", review.dry_run ? "true" : "false"},
          {"operation", std::string(review.operation)}};
}

MetricFamily single_series(const char* name, const char* help, std::size_t value) {
  return {name, help, {{static_cast<double>(value)}}};
}

MetricFamily expiry_family(const IdentityStatus& identity) {
  MetricFamily family{"crdgate_certificate_expiration_timestamp_seconds",
                      "When a certificate in use expires."};
  for (const auto& [certificate, expiry] : {std::pair{"serving", identity.certificate_expiry},
                                            std::pair{"authority", identity.authority_expiry}}) {
    if (!expiry) continue;
    family.series.push_back(
        {static_cast<double>(std::chrono::system_clock::to_time_t(*expiry)), {{"certificate", certificate}}});
  }
  return family;
}

}  // namespace

struct Metrics::Families {
  std::string mode;
  std::vector<std::function<MetricFamilies()>> sources;
  Counters reviews{"crdgate_reviews_total", "Reviews answered."};
  Counters findings{"crdgate_findings_total", "Findings in reviews."};
  Counters waivers{"crdgate_waivers_total", "Findings that an annotation let through."};
  Counters exemptions{"crdgate_exemptions_total", "Findings that the policy let through."};
  Counters errors{"crdgate_errors_total", "Requests and connections that got no verdict."};
  DurationHistogram duration{"crdgate_review_duration_seconds",
                             "Time from a review's headers to its answer.",
                             {.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10}};
  Counters scans{"crdgate_scans_ended_total", "Background scans that have ended."};
  DurationHistogram scan_duration{"crdgate_scan_duration_seconds",
                                  "Time that a background scan ran.",
                                  {.1, .25, .5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500}};
  Counters scanned_objects{"crdgate_scan_objects_total", "Stored objects read."};
};

Metrics::Metrics(std::string_view mode) : families_(std::make_unique<Families>()) {
  families_->mode = mode;
  // Prometheus sees no increase in a series that first appears at 1, and an alert would miss it.
  for (const char* reason : error_reason_names) families_->errors.add({{"reason", reason}}, 0);
  for (const char* end : scan_end_names) families_->scans.add({{"result", end}}, 0);
  count_scanned_objects(0);
}

Metrics::~Metrics() = default;

void Metrics::declare(const ReviewLabels& labels) {
  families_->reviews.add(labels_of(labels), 0);
}

void Metrics::count_review(const ReviewLabels& labels, std::chrono::duration<double> duration) {
  families_->reviews.add(labels_of(labels), 1);
  families_->duration.observe(duration);
}

void Metrics::count_findings(std::string_view rule, std::string_view severity, std::size_t count) {
  families_->findings.add({{"rule", std::string(rule)}, {"severity", std::string(severity)}}, count);
}

void Metrics::count_waivers(std::string_view rule, std::size_t count) {
  families_->waivers.add({{"rule", std::string(rule)}}, count);
}

void Metrics::count_exemptions(std::string_view rule, std::size_t count) {
  families_->exemptions.add({{"rule", std::string(rule)}}, count);
}

void Metrics::count(ErrorReason reason) {
  families_->errors.add({{"reason", error_reason_names.at(static_cast<std::size_t>(reason))}}, 1);
}

void Metrics::count_scan(ScanEnd end, std::chrono::duration<double> duration) {
  families_->scans.add({{"result", scan_end_names.at(static_cast<std::size_t>(end))}}, 1);
  families_->scan_duration.observe(duration);
}

void Metrics::count_scanned_objects(std::size_t count) {
  families_->scanned_objects.add({}, count);
}

void Metrics::include(std::function<MetricFamilies()> source) {
  families_->sources.push_back(std::move(source));
}

std::string Metrics::scrape(const ServerGauges& gauges) {
  const Families& own = *families_;
  MetricFamilies all{
      {"crdgate_info",
       "The version and the mode. Always 1.",
       {{1, {{"mode", own.mode}, {"version", CRDGATE_VERSION}}}}},
      own.duration.family(),
      own.scan_duration.family(),
      expiry_family(gauges.identity),
      single_series("crdgate_certificate_errors_total", "Failed attempts to reload, rotate or publish.",
                    gauges.identity.failures),
      single_series("crdgate_connections", "Open connections to the TLS port.", gauges.connections),
      single_series("crdgate_reserved_memory_bytes", "Memory reserved for reviews, scans and the audit.",
                    gauges.reserved_bytes),
      single_series("process_resident_memory_bytes", "Resident memory.", gauges.resident_bytes)};
  for (const Counters* counters : {&own.reviews, &own.findings, &own.waivers, &own.exemptions, &own.errors,
                                   &own.scans, &own.scanned_objects}) {
    all.push_back(counters->family());
  }
  for (const auto& source : own.sources) std::ranges::move(source(), std::back_inserter(all));
  return to_exposition(all);
}

}  // namespace crdgate
