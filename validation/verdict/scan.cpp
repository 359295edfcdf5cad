#include "validation/verdict/scan.hpp"

#include <algorithm>
#include <deque>
#include <optional>

namespace crdgate {
namespace {

/// A watch that expires this often will not catch up.
constexpr int most_lists = 3;
/// A controller may never stop writing, so the writes that come after these rounds count as in flight.
constexpr int most_rounds_with_writes = 3;

/// How the list at `version` ends, if that is known without asking for it.
std::optional<ListStatus> status_without_listing(const Crd& crd, const Version* version,
                                                 const ScanOptions& options) {
  constexpr auto unavailable = ListStatus::Outcome::unavailable;
  if (!crd.may_have_objects()) return ListStatus{};
  if (options.is_schema_only) {
    return ListStatus{
        unavailable, "crdgate was given no objects and no cluster",
        "Keep serving it, deprecated, for a release first. Or pass --objects or --cluster, to count the objects."};
  }
  if (options.objects == nullptr) {
    return ListStatus{unavailable, "crdgate has no cluster to read them from",
                      "Run it in the cluster, or give it --kubeconfig."};
  }
  if (version == nullptr) {
    return ListStatus{
        unavailable, "the version that may hold them is not served",
        "Serve it again to list them, or migrate them and take it out of status.storedVersions."};
  }
  return std::nullopt;
}

/// One scan of a plan, and the source that feeds it.
class ScanRun {
 public:
  ScanRun(const Plan& plan, std::size_t number, const ScanOptions& options, Validator& validator,
          WorkMeter& meter, ScanResult earlier, Vouching vouching)
      : crd_(*plan.stored),
        version_(plan.scans[number].read_at),
        options_(options),
        vouching_(vouching),
        scan_(
            plan, plan.scans[number], validator, meter, options.objects_named, std::move(earlier),
            [&options, number](const ScanResult& result, ScanNews news) {
              if (options.observe) options.observe(number, result, news);
            },
            options.objects) {}

  /// Lists the objects, unless an earlier list is complete.
  void start() {
    if (auto status = status_without_listing(crd_, version_, options_))
      return scan_.set_status(std::move(*status));
    if (scan_.lacks_converter()) {
      return scan_.set_status({ListStatus::Outcome::unavailable, "there is no conversion webhook to ask",
                               "Run crdgate diff --cluster."});
    }
    has_source_ = true;
    if (!scan_.result().status.complete()) within_limits([this] { list(); });
  }

  /// Takes in the writes since the last look, by a new list if need be. Returns whether there were any.
  bool catch_up() {
    const std::size_t writes_before = scan_.later_writes();
    within_limits([this] {
      while (has_source_ && scan_.result().status.complete()) {
        const ListPosition from = scan_.result().status.position;
        auto status = options_.objects->catch_up(crd_, version_->name, from, vouching_, scan_);
        vouching_ = Vouching::if_possible;
        if (status) return scan_.set_status(std::move(*status));
        list();
      }
    });
    return scan_.later_writes() > writes_before;
  }

  const ScanResult& result() const { return scan_.result(); }

 private:
  void list() {
    if (++lists_ > most_lists) {
      return scan_.set_status({ListStatus::Outcome::failed, "the watch of later writes kept expiring (410)",
                               "Try again when fewer of them are being written."});
    }
    scan_.restart();
    scan_.set_status(options_.objects->for_each_object(crd_, version_->name, scan_));
  }

  void within_limits(const std::function<void()>& read) {
    try {
      read();
    } catch (const JobStopped& limit) {
      scan_.set_status({ListStatus::Outcome::failed, limit.what(),
                        "Check them all with crdgate diff --cluster, which has more memory."});
    }
  }

  const Crd& crd_;
  const Version* version_;
  const ScanOptions& options_;
  Vouching vouching_;
  ObjectScan scan_;
  bool has_source_ = false;
  int lists_ = 0;
};

}  // namespace

ScanOptions ScanOptions::of(const AnalysisOptions& options) {
  return {.release = options.release_of_objects(),
          .objects = options.objects,
          .is_schema_only = options.is_schema_only(),
          .objects_named = options.objects_named,
          .limits = options.limits};
}

std::vector<ScanResult> scan_objects(const Plan& plan, const ScanOptions& options,
                                     std::vector<ScanResult> earlier, Vouching vouching) {
  WorkMeter meter(options.limits);
  Patterns patterns(meter);
  Validator validator(options.release, patterns, meter);
  std::deque<ScanRun> runs;
  for (std::size_t number = 0; number < plan.scans.size(); ++number) {
    ScanResult result =
        earlier.empty() ? ScanResult::unstarted(plan.scans[number]) : std::move(earlier[number]);
    runs.emplace_back(plan, number, options, validator, meter, std::move(result), vouching).start();
  }
  // More may be written while a round catches up. A round that finds no write shows that none was.
  for (int round = 0; round < most_rounds_with_writes; ++round) {
    bool saw_write = false;
    for (ScanRun& run : runs) saw_write = run.catch_up() || saw_write;
    if (!saw_write) break;
  }
  std::vector<ScanResult> results;
  std::ranges::transform(runs, std::back_inserter(results), &ScanRun::result);
  return results;
}

ObjectCount count_objects(const Crd& crd, const AnalysisOptions& options) {
  const Version* version = crd.readable_version();
  if (auto status = status_without_listing(crd, version, ScanOptions::of(options)))
    return {std::move(*status)};
  ObjectCount found;
  std::size_t count = 0;
  found.status = options.objects->count_objects(
      crd, version->name, options.objects_named, count, [&](const Value& object) {
        found.objects.add(object["metadata"], HarmedObject::Effect::loses_data, ".", false,
                          options.objects_named);
      });
  found.objects.count = std::max(found.objects.count, count);
  return found;
}

}  // namespace crdgate
