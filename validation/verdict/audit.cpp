#include "validation/verdict/audit.hpp"

#include "validation/rules/conflicts.hpp"
#include "validation/rules/former_storage.hpp"
#include "validation/rules/installed.hpp"
#include "validation/rules/version_users.hpp"
#include "validation/rules/webhook_access.hpp"
#include "validation/verdict/settle.hpp"
#include "validation/verdict/suppressions.hpp"

namespace crdgate {
namespace {

class AuditSink final : public ObjectSink {
 public:
  AuditSink(InvalidObjects& invalid, VersionUsers& users) : invalid_(invalid), users_(users) {}

  void add(Value object) override {
    invalid_.check(object);
    users_.check(object["metadata"]);
  }
  void add_unchecked(const Value& metadata, std::string_view cause) override {
    invalid_.add_unchecked(metadata, cause);
  }
  void restart() override {
    invalid_.restart();
    users_.restart();
  }

 private:
  InvalidObjects& invalid_;
  VersionUsers& users_;
};

}  // namespace

Verdict analyze_state(const Crd& installed, const AnalysisOptions& options) {
  FindingSink sink(installed.name, options.limits);
  check_state(installed, sink);
  if (options.policy.waivers) check_standing_waivers(installed, options.now, sink);
  if (options.installed != nullptr) {
    check_conflicts(installed, nullptr, *options.installed, sink);
    check_webhook_access(installed, *options.installed, sink);
  }
  return settle(sink.take(), {.proposed = &installed}, {options});
}

Verdict analyze_stored_objects(const Crd& installed, const AnalysisOptions& options, ListStatus& status) {
  status = {};
  if (!installed.may_have_objects()) return {};
  const Version* version = installed.readable_version();
  if (version == nullptr) {
    status = {ListStatus::Outcome::unavailable, "no version is served",
              "Serve one, so that they can be listed."};
    return {};
  }
  WorkMeter meter(options.limits);
  Patterns patterns(meter);
  Validator in_cluster(options.release_of_objects(), patterns, meter);
  InvalidObjects invalid(installed, *version, in_cluster, options.objects_named);
  VersionUsers users(installed, options.objects_named);
  AuditSink objects(invalid, users);
  status = options.objects->for_each_object(installed, version->name, objects);
  FindingSink sink(installed.name, options.limits);
  invalid.report_to(sink, status.complete());
  users.report_to(sink);

  const Plan next_writes = plan_next_writes(installed, meter);
  for (const PlannedScan& scan : next_writes.scans) {
    if (!status.complete()) break;
    DataAtRisk at_risk(next_writes, scan, in_cluster, meter, options.objects_named);
    status = options.objects->for_each_object(installed, scan.read_at->name, at_risk);
    at_risk.report_to(sink);
  }
  return settle(sink.take(), {.proposed = &installed}, {options});
}

}  // namespace crdgate
