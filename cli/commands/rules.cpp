#include "cli/commands/rules.hpp"

#include <algorithm>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/document/text.hpp"
#include "validation/model/example_crd.hpp"
#include "validation/verdict/catalogue.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr std::string_view manual_introduction = R"(# Rules

<!-- Generated: make golden -->

`crdgate rules ID` prints any of these. A [policy](policy.md) can change a rule's severity or exempt a CRD from it.

| Category | Meaning |
|---|---|
| `invalid` | The API server of the target release refuses it |
| `defect` | The API server accepts it, but it does not work as declared, or breaks the policy |
| `upgrade` | An update or a deletion harms stored objects or clients. The severity given is for when [objects are harmed](upgrades.md) |
| `advice` | It could be better. Only the CLI shows these, with `--show-info` |

The tests run every example. Each is a fragment that goes into this CRD. A schema replaces the one that is there, and any other
fragment is merged, so that `null` removes a key.

```yaml{}```

For an example of the scale subresource, the version also has this:

```yaml{}```
)";

std::string_view subject_of(Part part) {
  switch (part) {
    case Part::field: return "as the schema of .spec";
    case Part::root: return "as the root schema";
    case Part::scale: return "in a scale subresource";
    case Part::version: return "in a version";
    case Part::spec: return "in the CRD's spec";
    case Part::crd: return "in the CRD";
    case Part::resource: return "as a custom resource";
    case Part::deletion: return "as what is stored";
    case Part::following_text: return "after the CRD in its file";
    case Part::packaging: return "in the CRD's chart or kustomization";
  }
  return {};
}

/// The conditions under which the bad case is flagged, and the good one passes. Both are empty for most
/// examples.
std::pair<std::string, std::string> conditions_of(const Example& example) {
  if (example.bad_description_length > 0) {
    const auto with_description = [](std::size_t length) {
      return fmt::format(" if .spec has a description of {} characters", with_commas(length));
    };
    return {with_description(example.bad_description_length),
            with_description(example.good_description_length)};
  }
  using enum Example::MissingRight;
  switch (example.missing_right) {
    case list_crds: return {" if crdgate may not list CRDs", " if it may"};
    case webhook_lists_objects:
      return {" if the webhook's service account may not list the CRD's objects", " if it may"};
    case review_access:
      return {" if you may not list webhook configurations, or create SubjectAccessReviews",
              " if you may do both"};
    case none: break;
  }
  return {"", example.part == Part::deletion && example.good.empty() ? " if nothing is stored" : ""};
}

std::string example_text(const Example& example) {
  std::string text;
  const auto add = [&](std::string_view caption, std::string_view fragment) {
    text += fmt::format("# {}\n{}{}", caption, trim(fragment), fragment.empty() ? "" : "\n");
  };
  const auto add_if_any = [&](std::string_view caption, std::string_view fragment) {
    if (!fragment.empty()) add(caption, fragment);
  };
  add_if_any("With the policy", example.policy);
  add_if_any("With a CRD of this spec installed", example.installed);
  if (!example.service.empty()) add(fmt::format("With the Service {}", example.service), "");
  if (example.before == "{}") {
    add("As an update of the sound CRD", "");
  } else {
    add_if_any(example.part == Part::resource ? "With the schema of .spec" : "Before the update",
               example.before);
  }
  add_if_any("With the stored object", example.stored);
  const auto [if_bad, if_good] = conditions_of(example);
  add(example.bad.empty() ? "Flagged" + if_bad
                          : fmt::format("Flagged{}, {}", if_bad, subject_of(example.part)),
      example.bad);
  add("Passes" + if_good, example.good == example.bad ? "" : example.good);
  return text;
}

/// For a terminal of 100 columns.
std::string wrapped(std::string_view paragraph) {
  std::string text;
  std::size_t column = 0;
  for (const std::string_view word : split(paragraph, ' ')) {
    if (column > 0) text += column + word.size() < 100 ? ' ' : '\n';
    column = (text.ends_with('\n') ? 0 : column) + word.size() + 1;
    text += word;
  }
  return text;
}

void print_list() {
  std::size_t id_width = 0;
  for (const std::string_view id : rule_ids()) id_width = std::max(id_width, id.size());
  for (const auto& [title, rules] : rule_sections()) {
    fmt::print("{}\n", title);
    for (const Rule* rule : rules) {
      fmt::print("  {:<{}}  {:<7}  {:<7}  {}\n", rule->id, id_width, name_of(rule->category),
                 name_of(rule->severity), rule->what);
    }
    fmt::print("\n");
  }
  fmt::print("Run `crdgate rules ID` for an explanation and examples.\n");
}

void print_explanation(std::string_view id) {
  const Rule* rule = find_rule(id);
  if (rule == nullptr) {
    const auto suggestion = nearest(id, rule_ids());
    throw std::runtime_error(fmt::format(
        "there is no rule {}; {}", quote(id),
        suggestion ? fmt::format("did you mean {}?", quote(*suggestion)) : "crdgate rules lists them"));
  }
  fmt::print("{} ({}, {})\n\n{}\n\n{}\n\n{}", rule->id, name_of(rule->category), name_of(rule->severity),
             wrapped(rule->what), wrapped(rule->why), example_text(rule->example));
}

void print_manual() {
  fmt::print(manual_introduction, crd_of_examples, scalable_version_of_examples);
  fmt::print("\n| Subject | Rules |\n|---|---|\n");
  for (const auto& [title, rules] : rule_sections()) {
    std::vector<std::string> links;
    links.reserve(rules.size());
    for (const Rule* rule : rules) links.push_back(fmt::format("[{0}](#{0})", rule->id));
    fmt::print("| {} | {} |\n", title, fmt::join(links, ", "));
  }
  for (const auto& [title, rules] : rule_sections()) {
    fmt::print("\n## {}\n", title);
    for (const Rule* rule : rules) {
      fmt::print("\n### {}\n\n`{}`, {}. {}\n\n{}\n\n```yaml\n{}```\n", rule->id, name_of(rule->category),
                 name_of(rule->severity), rule->what, rule->why, example_text(rule->example));
    }
  }
}

}  // namespace

ExitStatus run_rules(const RulesOptions& options) {
  if (options.markdown) {
    print_manual();
  } else if (options.id.empty()) {
    print_list();
  } else {
    print_explanation(options.id);
  }
  return ExitStatus::success;
}

}  // namespace crdgate
