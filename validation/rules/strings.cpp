#include <algorithm>

#include <fmt/format.h>

#include "validation/document/byte_runs.hpp"
#include "validation/document/text.hpp"
#include "validation/formats/formats.hpp"
#include "validation/rules/pattern_shape.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Edge = Node::Edge;

constexpr Rule pattern_unsatisfiable{
    "pattern-unsatisfiable",
    Category::defect,
    Severity::error,
    "A `pattern` needs a character before its `^` or after its `$`, so it matches nothing.",
    "The field can never be set. The usual cause is quotes or slashes that became a part of the pattern.",
    {.bad = R"(
type: string
pattern: '/^[a-z]+$/'
)",
     .good = R"(
type: string
pattern: '^[a-z]+$'
)"},
};

constexpr Rule pattern_unanchored{
    "pattern-unanchored",
    Category::defect,
    Severity::warning,
    "A `pattern` has no anchors, or has them on only some of its alternatives.",
    "A pattern is a search, so it accepts any text that contains a match. `^a|b$` accepts `ax` and `xb`.",
    {.bad = R"(
type: string
pattern: '^tcp|udp$'
)",
     .good = R"(
type: string
pattern: '^(tcp|udp)$'
)"},
};

constexpr Rule pattern_needs_newer_go{
    "pattern-needs-newer-go",
    Category::defect,
    Severity::warning,
    "A `pattern` names a Unicode class in a way that only Go 1.25 knows, and the target is 1.34.",
    "Kubernetes itself is built with that Go from 1.35. "
    "Some builds of 1.34 take the CRD, and others refuse it.",
    {.bad = R"(
type: string
pattern: '^\p{Letter}+$'
)",
     .good = R"(
type: string
pattern: '^\p{L}+$'
)",
     .policy = "kubeVersion: '1.34'"},
};

constexpr Rule format_ignored{
    "format-ignored",
    Category::defect,
    Severity::warning,
    "A string has a `format` that the API server does not check.",
    "Any text is accepted.",
    {.bad = R"(
type: string
format: url
)",
     .good = R"(
type: string
format: uri
)"},
};

constexpr Rule control_character{
    "control-character",
    Category::defect,
    Severity::error,
    "A text that is published in OpenAPI contains U+007F to U+009F (except U+0085), U+FFFE or U+FFFF.",
    "The API server then answers 503 for `/openapi/v2` in protobuf, for the whole cluster, "
    "which breaks clients that validate against it. The usual cause is UTF-8 that was read as Latin-1.",
    {.bad = R"(
type: string
description: "It\u00e2\u0080\u0099s a name."
)",
     .good = R"(
type: string
description: "It\u2019s a name."
)"},
};

void check_pattern(RuleContext& in, const Node& node) {
  const std::string_view pattern = node.schema.pattern;
  if (pattern.empty() || in.sound_patterns.contains(pattern) || in.patterns.fault(pattern, newest_release)) {
    return;
  }
  in.meter.spend(pattern.size());
  if (in.options.checks_availability && in.has(Feature::unicode_class_aliases_in_some_builds) &&
      !in.has(Feature::unicode_class_aliases) && in.patterns.fault(pattern, in.options.release.previous())) {
    in.flag(pattern_needs_newer_go, node.place(Keyword::pattern),
            "this name of a Unicode class needs Go 1.25, so most builds of Kubernetes 1.34 refuse the CRD",
            R"(Use the short name, such as \p{L} for \p{Letter}.)");
    return;
  }
  const auto alternatives = alternatives_of(pattern);
  if (alternatives.empty()) return;
  const auto has_anchor = [](const Alternative& a) { return a.starts_anchored || a.ends_anchored; };
  const auto has_both = [](const Alternative& a) { return a.starts_anchored && a.ends_anchored; };
  const auto unanchored = [&](std::string_view consequence) {
    in.flag(pattern_unanchored, node.place(Keyword::pattern),
            fmt::format("the pattern {} {}", quote(pattern), consequence),
            "Write it as ^(...)$ to match the whole text.");
  };
  if (std::ranges::all_of(alternatives, &Alternative::impossible)) {
    if (node.schema.type != "string") return;
    in.flag(
        pattern_unsatisfiable, node.place(Keyword::pattern),
        fmt::format("the pattern {} matches nothing, so every object that sets the field is refused",
                    quote(pattern)),
        "Remove what is before ^ or after $, such as quotes, or escape an anchor that is meant literally.");
  } else if (std::ranges::any_of(alternatives, &Alternative::matches_anything)) {
    unanchored("accepts every text, since it can match the empty string");
  } else if (std::ranges::none_of(alternatives, has_anchor) && !pattern.starts_with(".*") &&
             !pattern.starts_with(".+")) {
    unanchored("has no anchors, so it accepts any text that contains a match");
  } else if (pattern.starts_with('^') && pattern.ends_with('$') && !has_both(alternatives.front()) &&
             !has_both(alternatives.back())) {
    unanchored("anchors only the start of its first alternative and the end of its last");
  } else {
    in.sound_patterns.insert(pattern);
  }
}

void check_format(RuleContext& in, const Node& node) {
  const std::string_view format = node.schema.format;
  // OpenAPI defines `password` and `binary` as hints, so nobody expects a check.
  if (format.empty() || format == "password" || format == "binary" || node.schema.type != "string") return;
  if (is_checked_format(format, in.options.release)) return;
  const auto suggestion = nearest(format, checked_format_names());
  in.flag(format_ignored, node.place(Keyword::format),
          fmt::format("the API server does not check the format {}, so any text is accepted", quote(format)),
          suggestion && *suggestion != format ? fmt::format("Did you mean {}?", quote(*suggestion))
                                              : "Use a pattern, or a format that it checks.");
}

/// The server makes protobuf by reading its JSON as YAML. These are the characters that JSON leaves unescaped
/// and YAML forbids.
std::optional<char32_t> unpublishable_character(std::string_view text) {
  while (true) {
    text.remove_prefix(length_while(text, [](auto byte) { return byte < 0x7F; }));
    if (text.empty()) return std::nullopt;
    const char32_t c = take_code_point(text);
    if ((c >= 0x7F && c <= 0x9F && c != 0x85) || c == 0xFFFE || c == 0xFFFF) return c;
  }
}

/// OpenAPI v2 cannot express nullable or preserved objects, so the server publishes them without their
/// contents.
bool is_published(const Node& node) {
  if (node.is_root()) return !node.schema.preserve_unknown_fields;
  const Schema& parent = node.parent->schema;
  const bool hidden = node.edge != Edge::values && (parent.nullable || parent.preserve_unknown_fields);
  return !hidden && !(node.is_resource_field() && node.parent->is_root()) && is_published(*node.parent);
}

void check_published_texts(RuleContext& in, const Node& node) {
  const auto check_text = [&](Keyword keyword, std::string_view text) {
    const auto character = unpublishable_character(text);
    if (!character || !is_published(node)) return;
    in.flag(
        control_character, node.place(keyword),
        fmt::format(
            "the {} contains the control character U+{:04X}, which breaks /openapi/v2 for the whole cluster",
            keyword == Keyword::type ? "field's name" : name_of(keyword), static_cast<unsigned>(*character)),
        "Remove it. It is usually what is left of a curly quote or dash that was decoded wrongly.");
  };
  const Schema& s = node.schema;
  check_text(Keyword::type, node.name);
  check_text(Keyword::description, s.description);
  check_text(Keyword::title, s.title);
  check_text(Keyword::pattern, s.pattern);
  check_text(Keyword::format, s.format);
  for (const Value& value : s.enumeration) check_text(Keyword::enumeration, value.text());
  for (const CelRule& rule : s.cel_rules) {
    for (const std::string_view text : {rule.rule, rule.message, rule.message_expression}) {
      check_text(Keyword::validations, text);
    }
  }
}

void check_strings(RuleContext& in, const Node& node) {
  if (node.in_combinator() || !node.version.served) return;
  check_published_texts(in, node);
  if (!node.pruning->may_be("string")) return;
  check_pattern(in, node);
  check_format(in, node);
}

}  // namespace

const RuleGroup string_rules{.title = "Patterns, formats and text",
                             .rules = {&pattern_unsatisfiable, &pattern_unanchored, &pattern_needs_newer_go,
                                       &format_ignored, &control_character},
                             .check_node = check_strings};

}  // namespace crdgate
