#include <array>

#include "cli/report/change_report.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/json_writer.hpp"
#include "validation/examples/example_object.hpp"

namespace crdgate {
namespace {

void write_texts(JsonWriter& json, std::string_view key, const std::vector<std::string>& texts) {
  json.begin_list(key);
  for (const std::string& text : texts) json.member({}, text);
  json.end_list();
}

void write_change(JsonWriter& json, const ReportedChange& reported) {
  constexpr std::array impacts{"breaking", "behaviour", "deprecated", "added", "documentation"};
  const Change& change = *reported.change;
  json.begin_object();
  json.member("crd", reported.crd);
  json.member("field", change.field);
  json.member("impact", impacts.at(static_cast<std::size_t>(change.section())));
  if (!change.keyword.name.empty()) json.member("keyword", change.keyword.name);
  json.member("kind", change.id());
  json.member("message", reported.text);
  if (!change.keyword.new_value.empty()) json.member("new", change.keyword.new_value);
  if (!change.keyword.old_value.empty()) json.member("old", change.keyword.old_value);
  if (change.proof) json.member("proof", name_of(*change.proof));
  if (!change.renamed_to.empty()) json.member("renamedTo", change.renamed_to);
  if (reported.severity != Severity::off) json.member("severity", name_of(reported.severity));
  json.member("version", change.version);
  json.end_object();
}

void write_step(JsonWriter& json, const NextStep& step) {
  constexpr std::array actions{"back-up", "repair", "migrate", "waive", "restore"};
  json.begin_object();
  json.member("action", actions.at(static_cast<std::size_t>(step.action)));
  write_texts(json, "commands", step.commands);
  json.member("crd", step.crd);
  json.member("message", step.text);
  json.end_object();
}

void write_suppression(JsonWriter& json, const Checked& checked, const Suppression& suppression) {
  json.begin_object();
  json.member("by", suppression.kind == Suppression::Kind::waiver ? "waiver" : "exemption");
  json.member("crd", checked.name);
  json.member("field", suppression.field);
  if (!suppression.fingerprint.empty()) json.member("fingerprint", suppression.fingerprint);
  json.member("reason", suppression.reason);
  json.member("rule", suppression.rule->id);
  json.end_object();
}

void write_idle_exemption(JsonWriter& json, const IdleExemption& idle) {
  json.begin_object();
  write_texts(json, "changes", idle.exemption.changes);
  json.member("line", idle.exemption.position.line);
  json.member("reason", idle.exemption.reason);
  json.member("state", idle.state == IdleExemption::State::expired ? "expired" : "unused");
  json.end_object();
}

void write_harmed_object(JsonWriter& json, const HarmedObject& object) {
  json.begin_object();
  json.member("effect", name_of(object.effect));
  if (object.frozen) json.flag("frozen");
  if (!object.managers.empty()) write_texts(json, "managers", object.managers);
  json.member("name", object.name);
  json.member("namespace", object.namespace_name);
  json.member("path", object.path);
  json.end_object();
}

void write_finding(JsonWriter& json, const Checked& checked, const Finding& finding) {
  json.begin_object();
  if (finding.follows_upgrade) json.flag("afterUpgrade");
  json.member("category", name_of(finding.rule->category));
  json.member("column", finding.position.column);
  json.member("crd", finding.crd);
  if (finding.example) {
    json.value("example", finding.example->object);
    if (finding.example->update) json.value("exampleUpdate", *finding.example->update);
  }
  json.member("field", finding.field);
  json.member("file", checked.file);
  if (!finding.fingerprint.empty()) json.member("fingerprint", finding.fingerprint);
  json.member("fix", finding.fix);
  if (finding.is_incomplete) json.flag("incomplete");
  if (!checked.installer.empty()) json.member("installedBy", checked.installer);
  if (finding.change != nullptr && !finding.change->keyword.name.empty()) {
    const auto& [name, old_value, new_value] = finding.change->keyword;
    json.member("keyword", name);
    if (!old_value.empty()) json.member("keywordWas", old_value);
    if (!new_value.empty()) json.member("keywordIs", new_value);
  }
  json.member("line", finding.position.line);
  json.member("message", finding.message);
  json.begin_list("objects");
  for (const HarmedObject& object : finding.objects) write_harmed_object(json, object);
  json.end_list();
  json.member("rule", finding.rule->id);
  if (checked.is_sample) json.member("sample", checked.name);
  json.member("severity", name_of(finding.severity));
  if (finding.is_undecided) json.flag("undecided");
  if (finding.is_unreleased) json.flag("unreleased");
  json.member("version", finding.version);
  json.end_object();
}

void write_resources(JsonWriter& json, const ResourceCounts& counts) {
  json.begin_object("resources");
  json.member("checked", static_cast<std::uint32_t>(counts.checked));
  json.member("updates", static_cast<std::uint32_t>(counts.updates));
  json.begin_list("withoutCrd");
  for (const auto& [kind, count] : counts.without_crd) {
    json.begin_object();
    json.member("count", static_cast<std::uint32_t>(count));
    json.member("group", kind.first);
    json.member("kind", kind.second);
    json.end_object();
  }
  json.end_list();
  json.end_object();
}

void write_input_error(JsonWriter& json, const InputError& error) {
  json.begin_object();
  json.member("column", error.position.column);
  json.member("crd", error.crd);
  json.member("file", error.file);
  json.member("line", error.position.line);
  json.member("message", error.cause);
  json.end_object();
}

void write_cluster(JsonWriter& json, const AuditedCluster& cluster) {
  json.begin_object("cluster");
  if (cluster.checked_for) json.member("checkedFor", cluster.checked_for->str());
  if (cluster.release) json.member("kubeVersion", cluster.release->str());
  json.member("server", cluster.server);
  json.end_object();
}

}  // namespace

void print_json_report(const Results& results) {
  JsonWriter json;
  json.begin_object();
  if (results.lists_changes) {
    json.begin_list("changes");
    for (const ReportedChange& change : reported_changes(results)) write_change(json, change);
    json.end_list();
  }
  if (results.cluster) write_cluster(json, *results.cluster);
  json.begin_list("excused");
  for (const Checked& checked : results.checked) {
    for (const Suppression& suppression : checked.verdict.suppressions)
      write_suppression(json, checked, suppression);
  }
  json.end_list();
  json.begin_list("findings");
  for (const Checked& checked : results.checked) {
    for (const Finding& finding : checked.verdict.findings) write_finding(json, checked, finding);
  }
  json.end_list();
  if (!results.idle_exemptions.empty()) {
    json.begin_list("idleExemptions");
    for (const IdleExemption& idle : results.idle_exemptions) write_idle_exemption(json, idle);
    json.end_list();
  }
  if (!results.notes.empty()) write_texts(json, "notes", results.notes);
  if (results.resources) write_resources(json, *results.resources);
  if (!results.steps.empty()) {
    json.begin_list("steps");
    for (const NextStep& step : results.steps) write_step(json, step);
    json.end_list();
  }
  json.begin_list("unchecked");
  for (const InputError& error : results.input_errors) write_input_error(json, error);
  json.end_list();
  json.end_object();
}

}  // namespace crdgate
