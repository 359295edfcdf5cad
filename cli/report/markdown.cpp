#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/input/files.hpp"
#include "cli/report/change_report.hpp"
#include "cli/report/entries.hpp"
#include "cli/report/formats.hpp"
#include "cli/report/markdown_errors.hpp"
#include "cli/report/markdown_text.hpp"
#include "cli/report/phrases.hpp"
#include "validation/document/text.hpp"

namespace crdgate {
namespace {

/// A GitHub comment holds 65,536 characters, and a character is at least a byte.
constexpr std::size_t room_for_entries = 56'000;
constexpr std::size_t room_for_errors = 44'000;
constexpr std::size_t room_for_preamble = 4000;
constexpr std::size_t room_for_steps = 4000;
constexpr std::size_t longest_open_list = 12;
constexpr std::size_t longest_message = 1000;
constexpr std::size_t longest_fix = 400;
constexpr std::size_t longest_field = 300;

/// From most to least important.
enum class List { errors, accepted, breaking, behaviour, warnings, deprecated, added, advice, documentation };
constexpr std::array list_titles{"Errors",     "Accepted", "Breaking", "Changes behaviour", "Warnings",
                                 "Deprecated", "Added",    "Advice",   "Documentation"};

/// One thing to say of a field, or of all the fields that share its type.
struct Entry {
  List list;
  /// In Markdown.
  std::string text;
  /// An error, or something that was not checked, is the last to be left out.
  bool is_urgent;
  /// By field, the CRDs or samples that it is true of, and their versions.
  std::map<std::string, std::map<std::string, std::set<std::string>>> places;
};

struct Line {
  List list;
  bool is_urgent;
  std::string text;
};

/// What is said of one CRD or sample, or of several alike.
struct Chapter {
  std::string heading;
  std::vector<Line> lines;
};

std::string versions_text(const std::set<std::string>& versions) {
  const std::vector<std::string> listed(versions.begin(), versions.end());
  return markdown::text(shorten(list_some(listed, 6), 200));
}

/// `where` is empty, or tells the CRDs or versions.
Line line_of(const Entry& entry, const std::string& where) {
  const std::size_t most_fields = entry.list <= List::breaking ? 12 : entry.places.size() > 2 ? 1 : 2;
  std::vector<std::string> fields;
  for (const auto& [field, subjects] : entry.places) {
    if (!field.empty() && fields.size() < most_fields)
      fields.push_back(markdown::code(shorten(field, longest_field)));
  }
  std::string subject = list_first(fields, entry.places.size() - (entry.places.contains("") ? 1 : 0));
  if (!where.empty()) subject += (subject.empty() ? "In " : " in ") + where;
  return {entry.list, entry.is_urgent,
          fmt::format("- {}{}{}\n", subject, subject.empty() ? "" : ": ", entry.text)};
}

class Outline {
 public:
  struct Place {
    std::string subject;
    std::string version;
    std::string field;
  };

  /// `change` may be null.
  void add(const Place& place, const Change* change, List list, const std::string& text, bool is_urgent) {
    const auto [index, is_new] =
        index_.try_emplace({list, shared_part_of(place.field, change), text, is_urgent}, entries_.size());
    if (is_new) entries_.push_back({list, text, is_urgent, {}});
    std::set<std::string>& versions = entries_[index->second].places[place.field][place.subject];
    if (!place.version.empty()) versions.insert(place.version);
  }

  std::size_t count(List list) const {
    return static_cast<std::size_t>(std::ranges::count(entries_, list, &Entry::list));
  }

  /// One for each CRD, and one for what several have alike. That with the most important lines comes first.
  std::vector<Chapter> chapters() const {
    Chapter shared{"\n### In several CRDs\n", {}};
    std::map<std::string, std::vector<std::pair<const Entry*, std::set<std::string>>>> by_subject;
    for (const Entry& entry : entries_) {
      std::map<std::string, std::set<std::string>> subjects;
      for (const auto& [field, of_field] : entry.places) {
        for (const auto& [subject, versions] : of_field)
          subjects[subject].insert(versions.begin(), versions.end());
      }
      if (subjects.size() == 1) {
        by_subject[subjects.begin()->first].emplace_back(&entry, subjects.begin()->second);
        continue;
      }
      std::vector<std::string> names;
      names.reserve(subjects.size());
      for (const auto& [name, versions] : subjects) names.push_back(markdown::code(shorten(name, 253)));
      const bool names_them = entry.list <= List::breaking || names.size() <= 2;
      shared.lines.push_back(
          line_of(entry, names_them ? list_some(names, 12) : count_of(names.size(), "CRD")));
    }

    std::vector<Chapter> chapters;
    if (!shared.lines.empty()) chapters.push_back(std::move(shared));
    for (const auto& [subject, entries] : by_subject) {
      std::set<std::string> all;
      for (const auto& [entry, versions] : entries) all.insert(versions.begin(), versions.end());
      Chapter& chapter =
          chapters.emplace_back(Chapter{fmt::format("\n### {}{}{}\n", markdown::code(shorten(subject, 253)),
                                                    all.empty() ? "" : " ", versions_text(all)),
                                        {}});
      for (const auto& [entry, versions] : entries)
        chapter.lines.push_back(line_of(*entry, versions == all ? "" : versions_text(versions)));
    }
    for (Chapter& chapter : chapters)
      std::ranges::stable_sort(chapter.lines, {},
                               [](const Line& line) { return std::pair(line.list, !line.is_urgent); });
    std::ranges::stable_sort(chapters, {}, [](const Chapter& chapter) { return chapter.lines.front().list; });
    return chapters;
  }

 private:
  std::map<std::tuple<List, std::string, std::string, bool>, std::size_t> index_;
  std::vector<Entry> entries_;
};

List list_of(Section section) {
  constexpr std::array lists{List::breaking, List::behaviour, List::deprecated, List::added,
                             List::documentation};
  return lists.at(static_cast<std::size_t>(section));
}

std::string acceptance_text(const Suppression& suppression) {
  return fmt::format(
      " Accepted by {}{}{}", suppression.kind == Suppression::Kind::waiver ? "a waiver" : "the policy",
      suppression.reason.empty() ? "." : ": ", markdown::text(shorten(suppression.reason, longest_fix)));
}

/// The errors of a comparison are left to `markdown::errors_of`.
Outline outline_of(const Results& results) {
  Outline outline;
  for (const auto& [crd, change, description, severity, acceptance] : reported_changes(results)) {
    if (severity == Severity::error) continue;
    std::string text =
        markdown::text(shorten(acceptance != nullptr ? change->describe() : description, longest_message));
    if (!change->renamed_to.empty())
      text += "; likely renamed to " + markdown::code(shorten(change->renamed_to, longest_field));
    if (acceptance != nullptr) text += "." + acceptance_text(*acceptance);
    outline.add({std::string(crd), std::string(change->version), change->field}, change,
                acceptance != nullptr ? List::accepted : list_of(change->section()), text, false);
  }
  for (const Checked& checked : results.checked) {
    for (const Finding& finding : checked.verdict.findings) {
      const bool is_error = finding.severity == Severity::error;
      if (results.is_comparison && (finding.change != nullptr || is_error)) continue;
      outline.add(
          {checked.name, checked.is_sample ? "" : finding.version, finding.field}, nullptr,
          is_error                                ? List::errors
          : finding.severity == Severity::warning ? List::warnings
                                                  : List::advice,
          fmt::format("{}. {} ({})", markdown::text(shorten(finding.message, longest_message)),
                      markdown::text(shorten(finding.fix, longest_fix)), markdown::code(finding.rule->id)),
          is_error || finding.is_incomplete);
    }
    for (const Suppression& suppression : checked.verdict.suppressions) {
      if (!results.is_comparison || suppression.change != nullptr) continue;
      outline.add({checked.name, "", suppression.field}, nullptr, List::accepted,
                  markdown::code(suppression.rule->id) + "." + acceptance_text(suppression), false);
    }
  }
  return outline;
}

std::string list_text(List list, const std::vector<std::string>& lines) {
  const char* title = list_titles.at(static_cast<std::size_t>(list));
  const std::size_t longest_open = list == List::documentation ? 3 : longest_open_list;
  if (lines.size() <= longest_open || list <= List::breaking) {
    return fmt::format("\n**{}**\n\n{}", title, fmt::join(lines, ""));
  }
  return fmt::format("\n<details><summary><b>{}</b> ({})</summary>\n\n{}\n</details>\n", title, lines.size(),
                     fmt::join(lines, ""));
}

/// As many entries as there is room for, the most important first, and a count of the others.
std::string chapters_text(const std::vector<Chapter>& chapters, std::size_t room) {
  constexpr std::size_t room_for_title = 90;
  std::vector<std::pair<const Line*, std::size_t>> by_importance;
  for (std::size_t i = 0; i < chapters.size(); ++i) {
    for (const Line& line : chapters[i].lines) by_importance.emplace_back(&line, i);
  }
  std::ranges::stable_sort(by_importance, {},
                           [](const auto& one) { return std::pair(!one.first->is_urgent, one.first->list); });
  std::vector<std::map<List, std::vector<std::string>>> shown(chapters.size());
  std::map<List, std::size_t> left_out;
  std::size_t size = 0;
  for (const auto& [line, chapter] : by_importance) {
    size += line->text.size() + (shown[chapter].empty() ? chapters[chapter].heading.size() : 0) +
            (shown[chapter].contains(line->list) ? 0 : room_for_title);
    if (size > room) {
      ++left_out[line->list];
    } else {
      shown[chapter][line->list].push_back(line->text);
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

std::string verdict_line(const Results& results, const Outline& outline, ExitStatus status) {
  std::string line = fmt::format("**crdgate {}.** {}",
                                 status == ExitStatus::success    ? "passed"
                                 : status == ExitStatus::findings ? "failed"
                                                                  : "could not check everything",
                                 summary_of(results));
  if (!results.lists_changes) return line + "\n";
  const std::vector<ReportEntry> entries = entries_of(results);
  const std::size_t breaking = outline.count(List::breaking) +
                               static_cast<std::size_t>(std::ranges::count_if(entries, is_change_and_error));
  const std::size_t accepted = outline.count(List::accepted);
  const std::size_t of_api = breaking + accepted + outline.count(List::behaviour) +
                             outline.count(List::deprecated) + outline.count(List::added);
  const std::size_t of_documentation = outline.count(List::documentation);
  if (of_api + of_documentation == 0) {
    const bool is_complete =
        status != ExitStatus::could_not_check && std::ranges::none_of(results.checked, has_gap);
    return line + (is_complete ? " The API does not change.\n" : "\n");
  }
  return fmt::format("{} Changes: {} breaking, {}{} in behaviour, {} deprecated, {} added{}.\n", line,
                     breaking, accepted > 0 ? fmt::format("{} accepted, ", accepted) : "",
                     outline.count(List::behaviour), outline.count(List::deprecated),
                     outline.count(List::added),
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
  const Outline outline = outline_of(results);
  const std::string errors = results.is_comparison ? markdown::errors_of(results, room_for_errors) : "";
  return verdict_line(results, outline, exit_status_of(results, options)) + preamble_of(results) + errors +
         chapters_text(outline.chapters(), room_for_entries - errors.size()) + steps_markdown(results);
}

}  // namespace crdgate
