#include <algorithm>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/phrases.hpp"
#include "cluster/client/url.hpp"
#include "validation/document/json.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

std::string_view level_of(Severity severity) {
  return severity == Severity::error ? "error" : severity == Severity::warning ? "warning" : "note";
}

Value text_of(std::string_view text) {
  return Value::object({{"text", text}});
}

/// SARIF reads `[text](target)` in a message as a link, and `{0}` as a placeholder (3.11.5 and 3.11.6).
Value message_of(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '(' && escaped.ends_with(']')) escaped.insert(escaped.size() - 1, "\\");
    escaped.append(c == '{' || c == '}' ? 2 : 1, c);
  }
  return text_of(escaped);
}

std::string uri_of(std::string_view file) {
  while (file.starts_with("./")) file.remove_prefix(2);
  std::string uri = file.starts_with('/') ? "file://" : "";
  for (const std::string_view segment : split(file, '/')) uri.append(url_escape(segment)).append("/");
  uri.pop_back();
  return uri;
}

/// GitHub refuses a result with no file and no line.
Value sarif_location(std::string_view path, Position position) {
  const Value region = Value::object(
      {{"startLine", std::max(position.line, 1U)}, {"startColumn", std::max(position.column, 1U)}});
  return Value::object(
      {{"physicalLocation",
        Value::object({{"artifactLocation", Value::object({{"uri", uri_of(path)}})}, {"region", region}})}});
}

/// For what came from no file, a name that stands for its source.
std::string artifact_of(const Results& results, const Checked& checked) {
  if (const std::string_view path = results.path_of(checked.file); !path.empty()) return std::string(path);
  if (checked.file == standard_input_name) return "stdin";
  return (checked.file.empty() ? "cluster/" : "rendered/") + checked.name;
}

Value descriptor_of(const Rule& rule) {
  return Value::object({{"id", rule.id},
                        {"shortDescription", message_of(rule.what)},
                        {"fullDescription", message_of(rule.why)},
                        {"help", text_of(fmt::format("Run `crdgate rules {}` for examples.", rule.id))},
                        {"defaultConfiguration", Value::object({{"level", level_of(rule.severity)}})},
                        {"properties", Value::object({{"tags", Value::array({name_of(rule.category)})}})}});
}

Value invocation_of(const Results& results) {
  Value notifications = Value::array();
  for (const InputError& input_error : results.input_errors) {
    Value& added =
        notifications.push(Value::object({{"level", "error"}, {"message", message_of(input_error.cause)}}));
    if (const std::string_view path = results.path_of(input_error.file); !path.empty()) {
      added.set("locations", Value::array({sarif_location(path, input_error.position)}));
    }
  }
  const auto add_note = [&](std::string_view text) {
    notifications.push(Value::object({{"level", "note"}, {"message", message_of(text)}}));
  };
  for (const Checked& checked : results.checked) {
    for (const Suppression& suppression : checked.verdict.suppressions)
      add_note(fmt::format("{}: {}", printable(checked.name), statement_of(suppression)));
  }
  for (const std::string& note : results.notes) add_note(note);
  return Value::object(
      {{"executionSuccessful", results.input_errors.empty()}, {"toolExecutionNotifications", notifications}});
}

}  // namespace

std::string sarif_report(const Results& results) {
  std::vector<const Rule*> used;
  Value rules = Value::array();
  Value entries = Value::array();
  for (const Checked& checked : results.checked) {
    for (const Finding& finding : checked.verdict.findings) {
      const auto index = static_cast<std::size_t>(std::ranges::find(used, finding.rule) - used.begin());
      if (index == used.size()) {
        used.push_back(finding.rule);
        rules.push(descriptor_of(*finding.rule));
      }
      Value location = sarif_location(artifact_of(results, checked), finding.position);
      location.set("logicalLocations",
                   Value::array({Value::object({{"fullyQualifiedName", subject_of(checked, finding)}})}));
      entries.push(Value::object({{"ruleId", finding.rule->id},
                                  {"ruleIndex", index},
                                  {"level", level_of(finding.severity)},
                                  {"message", message_of(full_message_of(checked, finding))},
                                  {"locations", Value::array({location})}}));
    }
  }

  Value report =
      Value::object({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"}, {"version", "2.1.0"}});
  Value& run = report.set("runs", {}).push(Value::object({{"columnKind", "unicodeCodePoints"}}));
  run.set("tool", {})
      .set("driver", Value::object({{"name", "crdgate"}, {"version", CRDGATE_VERSION}, {"rules", rules}}));
  run.set("invocations", Value::array({invocation_of(results)}));
  run.set("results", std::move(entries));
  return to_pretty_json(report) + "\n";
}

}  // namespace crdgate
