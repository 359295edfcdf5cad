#include "validation/document/text.hpp"

#include <algorithm>
#include <iterator>
#include <span>

#include <fmt/format.h>

#include "cli/input/files.hpp"
#include "cli/report/entries.hpp"
#include "cli/report/example_text.hpp"
#include "cli/report/excerpts.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/phrases.hpp"
#include "cli/report/terminal.hpp"

namespace crdgate {
namespace {

constexpr std::size_t findings_shown_per_rule = 3;
constexpr std::size_t objects_shown = 5;
constexpr std::size_t places_shown = 5;

std::string fate_of(const HarmedObject& object) {
  if (!object.managers.empty())
    return "was written through it by " + printable(list_some(object.managers, 5));
  return (object.effect == HarmedObject::Effect::loses_data ? "loses " : "is invalid at ") + object.path;
}

class TextWriter {
 public:
  TextWriter(const Results& results, bool colour) : excerpts_(results.sources), paint_{colour} {}

  std::string take() { return std::move(text_); }

  void input_error(const InputError& one) {
    heading(one.file.empty() ? "crdgate" : format_location(one.file, one.position), Severity::error,
            one.cause);
    excerpt(one.file, one.position, Severity::error);
  }

  void entries(std::span<const ReportEntry> rest, bool fold) {
    while (!rest.empty()) {
      const ReportEntry& first = rest.front();
      const auto end = std::ranges::find_if(rest, [&](const ReportEntry& other) {
        return &other.owner() != &first.owner() || other.finding().rule != first.finding().rule ||
               other.finding().severity != first.finding().severity;
      });
      const std::span<const ReportEntry> run(rest.begin(), end);
      const std::size_t shown =
          fold && run.size() > findings_shown_per_rule + 1 ? findings_shown_per_rule : run.size();
      for (const ReportEntry& each : run.first(shown)) entry(each, fold);
      if (shown < run.size()) {
        note(first.owner().name, fmt::format("{} more of {}; --no-fold shows them", run.size() - shown,
                                             first.finding().rule->id));
      }
      rest = rest.subspan(run.size());
    }
  }

  void notes_on(const Checked& one) {
    for (const Suppression& suppression : one.verdict.suppressions) note(one.name, statement_of(suppression));
    if (!one.override_hint.empty()) note(one.name, trim(one.override_hint));
  }

  void summary(const Results& results) { line("{}", paint_(bold, summary_of(results))); }

  void note(std::string_view subject, std::string_view text) {
    line("{} {} {}\n", paint_(bold, printable(subject) + ":"), paint_(style_of(Severity::info), "note:"),
         text);
  }

  void steps(const std::vector<NextStep>& all) {
    if (!all.empty()) line("\n{}", paint_(bold, "Next steps:"));
    for (std::size_t i = 0; i < all.size(); ++i) {
      line("{}. {}{}{}", i + 1, printable(all[i].crd), all[i].crd.empty() ? "" : ": ", all[i].text);
      for (const std::string& command : all[i].commands) line("     {}", command);
    }
  }

 private:
  template <typename... Arguments>
  void line(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text_.append(fmt::format(format, std::forward<Arguments>(arguments)...)).append("\n");
  }

  void heading(const std::string& location, Severity severity, std::string_view message) {
    line("{} {} {}", paint_(bold, location + ":"),
         paint_(style_of(severity), fmt::format("{}:", name_of(severity))), message);
  }

  void excerpt(const std::string& file, Position position, Severity severity) {
    const auto found = excerpts_.at(file, position);
    if (!found) return;
    line("{} {}", paint_(faint, fmt::format("{:>7} |", position.line)), found->line);
    line("{} {}", paint_(faint, "        |"), paint_(style_of(severity), found->marks));
  }

  void detail(std::string_view label, std::string_view text) {
    line("{} {}", paint_(bold, fmt::format("{:>8}:", label)), text);
  }

  void places(const ReportEntry& entry, bool fold) {
    const std::size_t count = entry.places.size();
    const std::size_t shown = fold && count > places_shown + 1 ? places_shown : count;
    for (const auto& [owner, finding] : std::span(entry.places).first(shown))
      detail("in", subject_of(*owner, *finding));
    if (shown < count) detail("in", fmt::format("and {} more; --no-fold shows them", count - shown));
  }

  void entry(const ReportEntry& entry, bool fold) {
    const Checked& owner = entry.owner();
    const Finding& one = entry.finding();
    heading(owner.file.empty() ? printable(owner.name) : format_location(owner.file, one.position),
            one.severity,
            fmt::format("{} {}", one.message, paint_(faint, fmt::format("[{}]", one.rule->id))));
    excerpt(owner.file, one.position, one.severity);
    places(entry, fold);
    if (const std::optional<RuleTexts> rules = rule_texts_of(one)) {
      if (!rules->old_rule.empty()) detail("old rule", rules->old_rule);
      detail("new rule", rules->new_rule);
    }
    if (one.example) detail("example", example_in_words(*one.example));
    const std::size_t shown = fold ? std::min(one.objects.size(), objects_shown) : one.objects.size();
    for (const HarmedObject& object : std::span(one.objects).first(shown)) {
      detail("object", fmt::format("{} {}", printable(object.qualified_name()), fate_of(object)));
    }
    if (shown < one.objects.size()) {
      detail("object", fmt::format("and {} more; --no-fold shows them", one.objects.size() - shown));
    }
    if (!one.fix.empty()) detail("fix", one.fix);
    line("");
  }

  Excerpts excerpts_;
  Paint paint_;
  std::string text_;
};

}  // namespace

std::string text_report(const Results& results, const ReportOptions& options, bool colour) {
  TextWriter writer(results, colour);
  const std::vector<ReportEntry> entries = entries_of(results);
  // A comparison has its errors first, and any other report keeps each CRD's lines together.
  std::span<const ReportEntry> rest = entries;
  for (const Checked& checked : results.checked) {
    const std::size_t count = results.is_comparison ? rest.size() : checked.verdict.findings.size();
    writer.entries(rest.first(count), options.fold);
    rest = rest.subspan(count);
    writer.notes_on(checked);
  }
  for (const std::string& note : results.notes) writer.note("crdgate", note);
  if (!results.checked.empty() || results.input_errors.empty()) writer.summary(results);
  writer.steps(results.steps);
  return writer.take();
}

std::string input_errors_text(const Results& results, bool colour) {
  TextWriter writer(results, colour);
  for (const InputError& input_error : results.input_errors) writer.input_error(input_error);
  return writer.take();
}

}  // namespace crdgate
