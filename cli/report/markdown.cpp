#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/input/files.hpp"
#include "cli/report/change_report.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/markdown_text.hpp"
#include "cli/report/phrases.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// A GitHub comment holds 65,536 characters, and a character is at least a byte.
constexpr std::size_t room_for_entries = 56'000;
constexpr std::size_t room_for_preamble = 4000;
constexpr std::size_t room_for_steps = 4000;
constexpr std::size_t longest_open_list = 12;
constexpr std::size_t longest_message = 1000;
constexpr std::size_t longest_fix = 400;
constexpr std::size_t longest_field = 300;

/// From most to least important.
enum class List { errors, breaking, behaviour, warnings, deprecated, added, advice, documentation };
constexpr std::array list_titles{"Errors", "Breaking", "Changes behaviour", "Warnings", "Deprecated",
                                 "Added",  "Advice",   "Documentation"};

/// By CRD or sample, its versions.
using Subjects = std::map<std::string, std::set<std::string>>;

struct Entry {
  List list;
  /// In Markdown.
  std::string text;
  std::vector<std::string> fields;
  /// An error, or something that was not checked, is the last to be left out.
  bool is_urgent;
};

/// The entries that are true of the same CRDs and versions.
struct Chapter {
  /// The first of them.
  std::string subject;
  std::string heading;
  std::vector<Entry> entries;
};

class Outline {
 public:
  void add(const std::string& subject, const std::string& version, List list, const std::string& field,
           const std::string& text, bool is_urgent) {
    const auto [entry, is_new] = index_.try_emplace({list, field, text, is_urgent}, lines_.size());
    if (is_new) lines_.emplace_back(&entry->first, Subjects());
    std::set<std::string>& versions = lines_[entry->second].second[subject];
    if (!version.empty()) versions.insert(version);
  }

  /// The CRD with the most important entries comes first, and its chapters stay together.
  std::vector<Chapter> chapters() const {
    std::map<Subjects, std::vector<Entry>> by_subjects;
    std::map<std::tuple<const std::vector<Entry>*, List, std::string_view, std::string_view>, std::size_t>
        alike;
    for (const auto& [key, subjects] : lines_) {
      const auto& [list, field, text, is_urgent] = *key;
      std::vector<Entry>& entries = by_subjects[subjects];
      // A type that is embedded in several places changes in all of them.
      const std::string_view last_step = std::string_view(field).substr(field.rfind('.') + 1);
      const auto [same, is_new] = alike.try_emplace({&entries, list, last_step, text}, entries.size());
      if (is_new) entries.push_back({list, text, {}, is_urgent});
      if (!field.empty()) entries[same->second].fields.push_back(field);
    }
    std::map<std::string, List> worst_of_subject;
    for (auto& [subjects, entries] : by_subjects) {
      std::ranges::stable_sort(entries, {},
                               [](const Entry& entry) { return std::pair(entry.list, !entry.is_urgent); });
      List& worst = worst_of_subject.try_emplace(subjects.begin()->first, List::documentation).first->second;
      worst = std::min(worst, entries.front().list);
    }
    std::vector<Chapter> chapters;
    chapters.reserve(by_subjects.size());
    for (auto& [subjects, entries] : by_subjects) {
      chapters.push_back({subjects.begin()->first, heading_of(subjects), std::move(entries)});
    }
    std::ranges::stable_sort(chapters, {}, [&](const Chapter& one) {
      return std::tuple(worst_of_subject.at(one.subject), std::string_view(one.subject),
                        one.entries.front().list);
    });
    return chapters;
  }

 private:
  using Key = std::tuple<List, std::string, std::string, bool>;

  static std::string heading_of(const Subjects& subjects) {
    std::vector<std::string> names;
    for (const auto& [name, versions] : subjects) {
      const std::vector<std::string> listed(versions.begin(), versions.end());
      names.push_back(markdown::code(shorten(name, 253)) +
                      (listed.empty() ? "" : " " + markdown::text(shorten(list_some(listed, 6), 200))));
    }
    if (names.size() <= 3) return fmt::format("\n### {}\n", join_in_words(names));
    return fmt::format("\n### In {} places alike\n\n{}\n", names.size(), list_some(names, 20));
  }

  std::map<Key, std::size_t> index_;
  std::vector<std::pair<const Key*, Subjects>> lines_;
};

List list_of(Section section) {
  constexpr std::array lists{List::breaking, List::behaviour, List::deprecated, List::added,
                             List::documentation};
  return lists.at(static_cast<std::size_t>(section));
}

Outline outline_of(const Results& results) {
  Outline outline;
  for (const auto& [crd, change, description, severity] : reported_changes(results)) {
    std::string text = markdown::text(shorten(description, longest_message));
    if (!change->renamed_to.empty())
      text += "; likely renamed to " + markdown::code(shorten(change->renamed_to, longest_field));
    if (severity == Severity::error) text += fmt::format(" (**error** {})", markdown::code(change->id()));
    outline.add(std::string(crd), std::string(change->version), list_of(change->section()), change->field,
                text, severity == Severity::error);
  }
  for (const Checked& checked : results.checked) {
    for (const Finding& finding : checked.verdict.findings) {
      if (results.lists_changes && finding.change != nullptr) continue;
      const bool is_error = finding.severity == Severity::error;
      outline.add(
          checked.name, checked.is_sample ? "" : finding.version,
          is_error                                ? List::errors
          : finding.severity == Severity::warning ? List::warnings
                                                  : List::advice,
          finding.field,
          fmt::format("{}. {} ({})", markdown::text(shorten(finding.message, longest_message)),
                      markdown::text(shorten(finding.fix, longest_fix)), markdown::code(finding.rule->id)),
          is_error || finding.is_incomplete);
    }
  }
  return outline;
}

std::string line_of(const Entry& entry) {
  const std::size_t most_fields = entry.list <= List::breaking ? 12 : 3;
  std::vector<std::string> fields;
  for (const std::string& field :
       std::span(entry.fields).first(std::min<std::size_t>(entry.fields.size(), most_fields))) {
    fields.push_back(markdown::code(shorten(field, longest_field)));
  }
  return fmt::format("- {}{}{}\n", list_first(fields, entry.fields.size()), fields.empty() ? "" : ": ",
                     entry.text);
}

std::string list_text(List list, const std::vector<std::string>& lines) {
  const char* title = list_titles.at(static_cast<std::size_t>(list));
  if (lines.size() <= longest_open_list || list <= List::breaking) {
    return fmt::format("\n**{}**\n\n{}", title, fmt::join(lines, ""));
  }
  return fmt::format("\n<details><summary><b>{}</b> ({})</summary>\n\n{}\n</details>\n", title, lines.size(),
                     fmt::join(lines, ""));
}

/// As many entries as there is room for, the most important first, and a count of the others.
std::string chapters_text(const std::vector<Chapter>& chapters) {
  constexpr std::size_t room_for_title = 90;
  std::vector<std::pair<const Entry*, std::size_t>> by_importance;
  for (std::size_t i = 0; i < chapters.size(); ++i) {
    for (const Entry& entry : chapters[i].entries) by_importance.emplace_back(&entry, i);
  }
  std::ranges::stable_sort(by_importance, {},
                           [](const auto& one) { return std::pair(!one.first->is_urgent, one.first->list); });
  std::vector<std::map<List, std::vector<std::string>>> shown(chapters.size());
  std::map<List, std::size_t> left_out;
  std::size_t size = 0;
  for (const auto& [entry, chapter] : by_importance) {
    std::string line = left_out.empty() ? line_of(*entry) : "";
    size += line.size() + (shown[chapter].empty() ? chapters[chapter].heading.size() : 0) +
            (shown[chapter].contains(entry->list) ? 0 : room_for_title);
    if (size > room_for_entries) {
      ++left_out[entry->list];
    } else {
      shown[chapter][entry->list].push_back(std::move(line));
    }
  }
  std::string text;
  for (std::size_t i = 0; i < chapters.size(); ++i) {
    if (!shown[i].empty()) text += chapters[i].heading;
    for (const auto& [list, lines] : shown[i]) text += list_text(list, lines);
  }
  std::vector<std::string> counts;
  counts.reserve(left_out.size());
  for (const auto& [list, count] : left_out)
    counts.push_back(fmt::format("{} under {}", count, list_titles.at(static_cast<std::size_t>(list))));
  if (!counts.empty())
    text +=
        fmt::format("\nLeft out for lack of room: {}. `-o json` has them all.\n", fmt::join(counts, ", "));
  return text;
}

bool has_gap(const Checked& checked) {
  return std::ranges::any_of(checked.verdict.findings, &Finding::is_incomplete);
}

std::string verdict_line(const Results& results, const std::vector<Chapter>& chapters, ExitStatus status) {
  std::string line = fmt::format("**crdgate {}.** {}",
                                 status == ExitStatus::success    ? "passed"
                                 : status == ExitStatus::findings ? "failed"
                                                                  : "could not check everything",
                                 summary_of(results));
  if (!results.lists_changes) return line + "\n";
  std::map<List, std::size_t> counts;
  for (const Chapter& chapter : chapters) {
    for (const Entry& entry : chapter.entries) ++counts[entry.list];
  }
  const std::size_t of_api =
      counts[List::breaking] + counts[List::behaviour] + counts[List::deprecated] + counts[List::added];
  const std::size_t of_documentation = counts[List::documentation];
  if (of_api + of_documentation == 0) {
    const bool is_complete =
        status != ExitStatus::could_not_check && std::ranges::none_of(results.checked, has_gap);
    return line + (is_complete ? " The API does not change.\n" : "\n");
  }
  return fmt::format("{} Changes: {} breaking, {} in behaviour, {} deprecated, {} added{}.\n", line,
                     counts[List::breaking], counts[List::behaviour], counts[List::deprecated],
                     counts[List::added],
                     of_documentation > 0 ? fmt::format(", {} in documentation", of_documentation) : "");
}

/// The first pieces that fit, and a count of the others.
std::string within(std::size_t room, const std::vector<std::string>& pieces) {
  std::string text;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    if (text.size() + pieces[i].size() > room)
      return fmt::format("{}\nAnd {} more; `-o json` has them all.\n", text, pieces.size() - i);
    text += pieces[i];
  }
  return text;
}

std::string preamble_of(const Results& results) {
  std::vector<std::string> pieces;
  pieces.reserve(results.input_errors.size() + results.notes.size());
  for (const InputError& error : results.input_errors) {
    pieces.push_back(fmt::format(
        "{}- {}{}\n", pieces.empty() ? "\n**Not checked**\n\n" : "",
        error.file.empty() ? "" : markdown::code(format_location(error.file, error.position)) + ": ",
        markdown::text(shorten(error.cause, 500))));
  }
  for (const std::string& note : results.notes) {
    const auto end = std::min(note.find('\n'), note.size());
    pieces.push_back(fmt::format("\nNote: {}\n{}", markdown::text(note.substr(0, end)),
                                 end < note.size() ? markdown::block(note.substr(end + 1)) : ""));
  }
  return within(room_for_preamble, pieces);
}

std::string steps_markdown(const Results& results) {
  std::vector<std::string> pieces;
  pieces.reserve(results.steps.size());
  for (const NextStep& step : results.steps) {
    pieces.push_back(fmt::format("{}\n**{}.** {}{}\n\n{}", pieces.empty() ? "\n### Next steps\n" : "",
                                 pieces.size() + 1, step.crd.empty() ? "" : markdown::code(step.crd) + ": ",
                                 markdown::text(step.text),
                                 markdown::block(fmt::to_string(fmt::join(step.commands, "\n")))));
  }
  return within(room_for_steps, pieces);
}

}  // namespace

std::string markdown_report(const Results& results, const ReportOptions& options) {
  const std::vector<Chapter> chapters = outline_of(results).chapters();
  return verdict_line(results, chapters, exit_status_of(results, options)) + preamble_of(results) +
         chapters_text(chapters) + steps_markdown(results);
}

}  // namespace crdgate
