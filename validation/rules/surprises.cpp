#include <algorithm>
#include <set>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/formats/fixed_pattern.hpp"
#include "validation/model/names.hpp"
#include "validation/model/shown_lengths.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule default_needs_parent{
    "default-needs-parent",
    Category::advice,
    Severity::info,
    "A field has a default, but the optional object that holds it has none.",
    "Defaults are filled in only inside an object that is there, "
    "so a resource that omits the object gets none.",
    {.bad = R"(
type: object
properties:
  size: {type: integer, default: 1}
)",
     .good = R"(
type: object
default: {}
properties:
  size: {type: integer, default: 1}
)"},
};

constexpr Rule age_column_missing{
    "age-column-missing",
    Category::advice,
    Severity::info,
    "A version has printer columns, but none for the object's age.",
    "`kubectl get` shows Age by itself only while there is no other column.",
    {.part = Part::version,
     .bad = R"(
additionalPrinterColumns:
  - name: Size
    type: integer
    jsonPath: .spec.size
)",
     .good = R"(
additionalPrinterColumns:
  - name: Age
    type: date
    jsonPath: .metadata.creationTimestamp
)"},
};

constexpr Rule column_shows_first_match{
    "column-shows-first-match",
    Category::advice,
    Severity::info,
    "A printer column's path has a wildcard.",
    "The API server prints only the first match.",
    {.part = Part::version,
     .bad = R"(
additionalPrinterColumns:
  - name: Held
    type: string
    jsonPath: '.metadata.finalizers[*]'
)",
     .good = R"(
additionalPrinterColumns:
  - name: Held
    type: string
    jsonPath: .metadata.finalizers
)"},
};

constexpr Rule column_name_repeated{
    "column-name-repeated",
    Category::advice,
    Severity::info,
    "Two printer columns have the same name.",
    "`kubectl get` shows both under that heading, and nothing tells them apart.",
    {.part = Part::version,
     .bad = R"(
additionalPrinterColumns:
  - name: ID
    type: string
    jsonPath: .spec.size
  - name: ID
    type: string
    jsonPath: .metadata.uid
)",
     .good = R"(
additionalPrinterColumns:
  - name: Size
    type: string
    jsonPath: .spec.size
  - name: ID
    type: string
    jsonPath: .metadata.uid
)"},
};

constexpr Rule oldest_version_preferred{
    "oldest-version-preferred",
    Category::advice,
    Severity::info,
    "The names of the versions make kubectl prefer an old one.",
    "Names such as `v2` and `v1beta1` are ranked by their numbers. "
    "All others come after those, in alphabetical order, so the earliest date or number wins.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - name: v2024-01
    served: true
    schema:
      openAPIV3Schema: {type: object}
  - name: v2025-06
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
)",
     .good = R"(
versions:
  - name: v202401
    served: true
    schema:
      openAPIV3Schema: {type: object}
  - name: v202506
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object}
)"},
};

constexpr Rule pattern_range_too_wide{
    "pattern-range-too-wide",
    Category::advice,
    Severity::info,
    "A `pattern` has the range `A-z`.",
    "Besides the letters, it holds the brackets, the backslash, the caret, the underscore and the backtick.",
    {.bad = R"(
type: string
pattern: '^[A-z]+$'
)",
     .good = R"(
type: string
pattern: '^[A-Za-z]+$'
)"},
};

void check_version_ranking(RuleContext& in) {
  std::vector<std::string_view> ranked;
  std::vector<std::string_view> others;
  for (const Version& version : in.crd.versions) {
    if (version.served) (is_ranked_version(version.name) ? ranked : others).push_back(version.name);
  }
  const Version* storage = in.crd.storage_version();
  if (others.empty() || ranked.size() + others.size() < 2 || storage == nullptr) return;
  // Beside a ranked name, only the storage version tells that another is meant to be newer.
  if (!ranked.empty() && std::ranges::count(others, storage->name) == 0) return;
  in.flag(oldest_version_preferred, in.in_spec("versions"),
          ranked.empty() ? fmt::format("kubectl prefers {} to {}, since such names are ranked alphabetically",
                                       quote(std::ranges::min(others)), quote(std::ranges::max(others)))
                         : fmt::format("kubectl prefers {} to the storage version {}, whose name has no rank",
                                       quote(ranked.front()), quote(storage->name)),
          "Name new versions like v2 or v2beta1.");
}

void check_column_habits(RuleContext& in, const Version& version) {
  if (!version.served || version.columns.empty()) return;
  static const FixedPattern has_wildcard(R"((?s).*(?:\[\*?\]|\.\*|\[:\]).*)");
  bool has_age = false;
  std::set<std::string> names;
  for (const PrinterColumn& column : version.columns) {
    has_age = has_age || column.json_path.find("creationTimestamp") != std::string_view::npos ||
              lower_case(column.name) == "age";
    const Location place{printable(shorten(column.json_path, shown_length::path)), column.source.position(),
                         version.name};
    if (!names.insert(lower_case(column.name)).second) {
      in.flag(column_name_repeated, place, fmt::format("another column is named {} too", quote(column.name)),
              "Rename one of them.");
    }
    if (!has_wildcard(column.json_path)) continue;
    in.flag(column_shows_first_match, place,
            fmt::format("the column {} shows only the first match of its path", quote(column.name)),
            "Point it at the whole list, or at a field in which the controller sums it up.");
  }
  if (has_age) return;
  in.flag(age_column_missing,
          {"spec.versions[*].additionalPrinterColumns", version.source["additionalPrinterColumns"].position(),
           version.name},
          "with these columns, kubectl get no longer shows Age",
          "Add {name: Age, type: date, jsonPath: .metadata.creationTimestamp}.");
}

void check_schema_habits(RuleContext& in, const Node& node) {
  const Schema& s = node.schema;
  if (node.in_combinator() || !node.version.served) return;
  static const FixedPattern has_wide_range(R"((?s)(?:.*[^\\])?\[(?:\\.|[^\]\\])*A-z.*)");
  if (s.pattern.find("A-z") != std::string_view::npos && has_wide_range(s.pattern)) {
    in.flag(pattern_range_too_wide, node.place(Keyword::pattern),
            R"(the range A-z also accepts [, \, ], ^, _ and `)", "Write A-Za-z.");
  }
  if (node.edge != Node::Edge::property || s.defaulted_properties.empty() || s.default_value != nullptr ||
      node.parent->schema.is_required(node.name)) {
    return;
  }
  // An object that needs some field from the user cannot default to {}.
  const auto is_defaulted = [&](std::string_view name) {
    return s.property(name) != nullptr && s.property(name)->default_value != nullptr;
  };
  if (!std::ranges::all_of(s.required, is_defaulted)) return;
  in.flag(default_needs_parent, node.place(),
          fmt::format("the default of {} is not filled in when this object is left out",
                      quote(s.defaulted_properties.front()->name)),
          "If it should be, give this object default: {}.");
}

}  // namespace

const RuleGroup surprise_rules{
    .title = "Advice on common surprises",
    .rules = {&default_needs_parent, &age_column_missing, &column_shows_first_match, &column_name_repeated,
              &oldest_version_preferred, &pattern_range_too_wide},
    .is_advice = true,
    .check_crd = check_version_ranking,
    .check_version = check_column_habits,
    .check_node = check_schema_habits};

}  // namespace crdgate
