#include "validation/verdict/scan.hpp"

#include <algorithm>
#include <optional>

#include "validation/impact/scan_projection.hpp"

namespace crdgate {
namespace {

/// How the list at `version` ends, if that is known without asking for it.
std::optional<ListStatus> status_without_listing(const Crd& crd, const Version* version,
                                                 const AnalysisOptions& options) {
  constexpr auto unavailable = ListStatus::Outcome::unavailable;
  if (!crd.may_have_objects()) return ListStatus{};
  if (options.is_schema_only()) {
    return ListStatus{unavailable, "crdgate was given no objects and no cluster",
                      "Pass --objects or --cluster."};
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

ListStatus feed(ObjectScan& running, const Plan& plan, std::size_t number, const AnalysisOptions& options) {
  const PlannedScan& scan = plan.scans[number];
  if (auto status = status_without_listing(*plan.stored, scan.read_at, options)) return std::move(*status);
  const Projection projection = projection_for(scan);
  const auto report = [&] {
    if (options.on_progress) options.on_progress(number, running.so_far());
  };
  ObjectVisitor visitor;
  visitor.projection = &projection;
  visitor.needs_only_metadata = scan.reads_only_metadata();
  visitor.on_item = [&](Value object) {
    running.add(std::move(object));
    report();
  };
  visitor.on_past_limit = std::bind_front(&ObjectScan::add_unchecked, &running);
  visitor.on_total = [&](std::size_t total) {
    running.expect(total);
    report();
  };
  visitor.on_restart = [&] {
    running.restart();
    report();
  };
  try {
    return options.objects->for_each_object(*plan.stored, scan.read_at->name, visitor);
  } catch (const JobStopped& limit) {
    return {ListStatus::Outcome::failed, limit.what(),
            "Check them all with crdgate diff --cluster, which has more memory."};
  }
}

}  // namespace

std::vector<ScanResult> scan_objects(const Plan& plan, const AnalysisOptions& options) {
  WorkMeter meter(options.limits);
  Patterns patterns(meter);
  Validator validator(options.release_of_objects(), patterns, meter);
  std::vector<ScanResult> results;
  for (std::size_t number = 0; number < plan.scans.size(); ++number) {
    ObjectScan running(plan, plan.scans[number], validator, meter, options.objects_named);
    ListStatus status = feed(running, plan, number, options);
    results.push_back(std::move(running).finish(std::move(status)));
  }
  return results;
}

std::vector<ScanResult> with_unstarted_scans(std::vector<ScanResult> results, const Plan& plan) {
  results.resize(plan.scans.size());
  for (std::size_t number = 0; number < results.size(); ++number) {
    if (results[number].impacts.empty()) results[number] = ScanResult::unstarted(plan.scans[number]);
  }
  return results;
}

ObjectCount count_objects(const Crd& crd, const AnalysisOptions& options) {
  const Version* version = crd.readable_version();
  if (auto status = status_without_listing(crd, version, options)) return {std::move(*status)};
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
