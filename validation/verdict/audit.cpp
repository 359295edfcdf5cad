#include "validation/verdict/audit.hpp"

#include "validation/impact/object_scan.hpp"
#include "validation/rules/conflicts.hpp"
#include "validation/rules/installed.hpp"
#include "validation/rules/version_users.hpp"
#include "validation/rules/webhook_access.hpp"
#include "validation/verdict/settle.hpp"
#include "validation/verdict/suppressions.hpp"

namespace crdgate {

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
  ScanResult progress;
  ObjectVisitor visitor;
  visitor.on_item = [&](const Value& object) {
    invalid.check(object);
    users.check(object["metadata"]);
    progress.seen = invalid.seen();
    if (options.on_progress) options.on_progress(0, progress);
  };
  visitor.on_past_limit = std::bind_front(&InvalidObjects::add_unchecked, &invalid);
  visitor.on_total = [&](std::size_t total) { progress.expected = total; };
  visitor.on_restart = [&] {
    invalid.restart();
    users.restart();
  };
  status = options.objects->for_each_object(installed, version->name, visitor);
  FindingSink sink(installed.name, options.limits);
  invalid.report_to(sink, status.complete());
  users.report_to(sink);
  return settle(sink.take(), {.proposed = &installed}, {options});
}

}  // namespace crdgate
