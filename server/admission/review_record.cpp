#include "server/admission/review_record.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "server/telemetry/log.hpp"
#include "validation/document/text.hpp"
#include "validation/model/object_tally.hpp"
#include "validation/verdict/catalogue.hpp"
#include "validation/verdict/reply.hpp"

namespace crdgate {
namespace {

using RuleIds = std::set<std::string_view>;

/// Of a field, a reason or a user's name.
constexpr std::size_t max_logged_bytes = 512;
constexpr std::size_t max_logged_fields = 20;

RuleIds rules_found(const Verdict& verdict, Severity severity) {
  RuleIds ids;
  for (const Finding& finding : verdict.findings) {
    if (finding.severity == severity) ids.insert(finding.rule->id);
  }
  return ids;
}

RuleIds rules_suppressed(const Verdict& verdict, Suppression::Kind kind) {
  RuleIds ids;
  for (const Suppression& suppression : verdict.suppressions) {
    if (suppression.kind == kind) ids.insert(suppression.rule->id);
  }
  return ids;
}

Value as_array(const RuleIds& ids) {
  return Value::array({ids.begin(), ids.end()});
}

Value who_did_what(const AdmissionRequest& request) {
  Value fields = Value::object({{"uid", request.uid},
                                {"user", shorten(request.user, max_logged_bytes)},
                                {"crd", request.name},
                                {"operation", name_of(request.operation)},
                                {"dryRun", request.dry_run}});
  if (!request.release.empty()) fields.set("release", request.release);
  return fields;
}

Event denial_event(const AdmissionRequest& request, Decision decision, std::string_view denial) {
  const bool is_denied = decision == Decision::denied;
  const bool is_stored = !is_denied || request.operation != AdmissionRequest::Operation::create;
  return {.crd = request.name,
          .uid = is_stored ? request.crd_uid : "",
          .reason = is_denied ? "Denied" : "WouldDeny",
          .message = fmt::format("The {} by {}{} {} denied: {}", name_of(request.operation),
                                 printable(shorten(request.user, max_logged_bytes)),
                                 request.release.empty() ? "" : " in the Helm release " + request.release,
                                 is_denied ? "was" : "would have been", denial)};
}

/// One entry can suppress thousands of findings, so they share a line.
void log_suppressions(const AdmissionRequest& request, const Verdict& verdict) {
  struct Use {
    const Suppression* first;
    std::size_t count = 0;
    Value fields;
  };
  std::vector<Use> uses;
  for (const Suppression& suppression : verdict.suppressions) {
    auto use = std::find_if(uses.rbegin(), uses.rend(), [&](const Use& other) {
      return other.first->kind == suppression.kind && other.first->rule == suppression.rule &&
             other.first->reason == suppression.reason;
    });
    Use& same = use != uses.rend() ? *use : uses.emplace_back(Use{&suppression});
    if (++same.count <= max_logged_fields) same.fields.push(shorten(suppression.field, max_logged_bytes));
  }
  for (const auto& [suppression, count, fields] : uses) {
    Value line = who_did_what(request);
    line.set("rule", suppression->rule->id);
    line.set("reason", shorten(suppression->reason, max_logged_bytes));
    line.set("fields", fields);
    line.set("findings", count);
    log(LogLevel::warning, suppression->kind == Suppression::Kind::waiver ? "waiver used" : "exemption used",
        line);
  }
}

}  // namespace

std::string_view name_of(Decision decision) {
  switch (decision) {
    case Decision::allowed: return "allowed";
    case Decision::denied: return "denied";
    case Decision::would_deny: return "would-deny";
    case Decision::not_yet: return "not-yet";
    case Decision::skipped: break;
  }
  return "skipped";
}

void log_review(const ReviewRecord& record) {
  if (record.crds.empty()) log_suppressions(record.request, record.verdict);
  for (const CrdInRelease& crd : record.crds) log_suppressions(crd.request, crd.verdict);
  Value line = who_did_what(record.request);
  line.set("mode", name_of(record.mode));
  line.set("decision", name_of(record.decision));
  line.set("errors", as_array(rules_found(record.verdict, Severity::error)));
  line.set("warnings", as_array(rules_found(record.verdict, Severity::warning)));
  line.set("durationMicros", std::llround(record.duration.count() * 1e6));
  if (!record.failure.empty()) line.set("failure", record.failure);
  if (!record.unreviewed.empty()) line.set("unreviewed", list_some(record.unreviewed, max_logged_fields));
  // A dry run leaves no Event, so this may be the only record of the message.
  if (!record.denial.empty()) line.set("denial", record.denial);
  const bool is_routine = record.failure.empty() && !record.verdict.denies();
  log(is_routine ? LogLevel::info : LogLevel::warning, "review", line);
}

void declare_review_metrics(Mode mode, const Policy& policy, Metrics& metrics) {
  using enum AdmissionRequest::Operation;
  const Decision refusal = mode == Mode::audit ? Decision::would_deny : Decision::denied;
  for (const auto operation : {create, update, remove, release, other}) {
    for (const Decision decision : {Decision::allowed, refusal, Decision::not_yet, Decision::skipped}) {
      for (const bool dry_run : {false, true})
        metrics.declare({name_of(operation), name_of(decision), dry_run});
    }
  }
  for (const std::string_view rule : rule_ids()) {
    for (const Severity severity : {Severity::info, Severity::warning, Severity::error})
      metrics.count_findings(rule, name_of(severity), 0);
    if (policy.waivers) metrics.count_waivers(rule, 0);
    if (!policy.exemptions.empty()) metrics.count_exemptions(rule, 0);
  }
}

void count_review(const ReviewRecord& record, Metrics& metrics) {
  metrics.count_review({name_of(record.request.operation), name_of(record.decision), record.request.dry_run},
                       record.duration);
  std::map<std::pair<std::string_view, Severity>, std::size_t> found;
  for (const Finding& finding : record.verdict.findings) ++found[{finding.rule->id, finding.severity}];
  for (const auto& [key, count] : found) metrics.count_findings(key.first, name_of(key.second), count);
  for (const Suppression& suppression : record.verdict.suppressions) {
    if (suppression.kind == Suppression::Kind::waiver) {
      metrics.count_waivers(suppression.rule->id, 1);
    } else {
      metrics.count_exemptions(suppression.rule->id, 1);
    }
  }
}

std::vector<Event> events_for(const ReviewRecord& record) {
  const AdmissionRequest& request = record.request;
  if (request.dry_run) return {};
  if (request.operation == AdmissionRequest::Operation::release) {
    // A waiver gets its Event from the CRD's own review, which is what lets the change through.
    std::vector<Event> events;
    for (const CrdInRelease& crd : record.crds) {
      if (!crd.denial.empty()) events.push_back(denial_event(crd.request, record.decision, crd.denial));
    }
    return events;
  }
  if (!record.denial.empty()) return {denial_event(request, record.decision, record.denial)};
  const std::vector<std::string> waived = waived_errors(record.verdict);
  if (waived.empty()) return {};
  return {{.crd = request.name,
           .uid = request.crd_uid,
           .reason = "Waived",
           .message = fmt::format("A waiver let the {} by {} through: {}", name_of(request.operation),
                                  printable(shorten(request.user, max_logged_bytes)),
                                  list_some(waived, names_in_a_message))}};
}

Value audit_annotations(const ReviewRecord& record) {
  Value annotations = Value::object({{"decision", name_of(record.decision)}});
  const auto add = [&](std::string_view key, const RuleIds& ids) {
    if (!ids.empty()) annotations.set(key, fmt::to_string(fmt::join(ids, ",")));
  };
  add("errors", rules_found(record.verdict, Severity::error));
  add("warnings", rules_found(record.verdict, Severity::warning));
  add("waived", rules_suppressed(record.verdict, Suppression::Kind::waiver));
  add("exempted", rules_suppressed(record.verdict, Suppression::Kind::exemption));
  if (!record.failure.empty()) annotations.set("failure", record.failure);
  return annotations;
}

}  // namespace crdgate
