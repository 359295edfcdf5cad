#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/model/field_path.hpp"
#include "validation/model/shown_lengths.hpp"
#include "validation/objects/object_meta.hpp"
#include "validation/rules/json_path.hpp"
#include "validation/rules/rule_groups.hpp"

namespace crdgate {
namespace {

using Part = Example::Part;

constexpr Rule column_malformed{
    "column-malformed",
    Category::invalid,
    Severity::error,
    "A printer column has no name, an unknown type or format, or a path that does not start with a dot.",
    "The types are `integer`, `number`, `string`, `boolean` and `date`.",
    {.part = Part::version,
     .bad = R"(
additionalPrinterColumns:
  - name: Size
    type: int
    jsonPath: .spec.size
)",
     .good = R"(
additionalPrinterColumns:
  - name: Size
    type: integer
    jsonPath: .spec.size
)"},
};

constexpr Rule column_path_unparsable{
    "column-path-unparsable",
    Category::defect,
    Severity::warning,
    "A printer column's path is not valid in kubectl's JSONPath syntax.",
    "`kubectl get` omits that column and every one after it.",
    {.part = Part::version,
     .bad = R"(
additionalPrinterColumns:
  - name: App
    type: string
    jsonPath: '.metadata.labels[app]'
)",
     .good = R"(
additionalPrinterColumns:
  - name: App
    type: string
    jsonPath: .metadata.labels.app
)"},
};

constexpr Rule column_path_undeclared{
    "column-path-undeclared",
    Category::defect,
    Severity::warning,
    "A printer column's path does not point to a declared field.",
    "The column is always blank.",
    {.part = Part::version,
     .bad = R"(
additionalPrinterColumns:
  - name: Size
    type: integer
    jsonPath: .spec.count
)",
     .good = R"(
additionalPrinterColumns:
  - name: Size
    type: integer
    jsonPath: .spec.size
)"},
};

constexpr Rule column_type_mismatch{
    "column-type-mismatch",
    Category::defect,
    Severity::warning,
    "A printer column's type does not match the field's type.",
    "The column is always blank. Only a `string` column shows values of any type.",
    {.part = Part::version,
     .bad = R"(
additionalPrinterColumns:
  - name: Size
    type: boolean
    jsonPath: .spec.size
)",
     .good = R"(
additionalPrinterColumns:
  - name: Size
    type: string
    jsonPath: .spec.size
)"},
};

constexpr Rule selectable_field_malformed{
    "selectable-field-malformed",
    Category::invalid,
    Severity::error,
    "A selectable field is not a declared string, integer or boolean outside `metadata`, or is repeated, "
    "or a version has more than 8.",
    "Field selectors compare single scalar values, and a version may have 8.",
    {.part = Part::version,
     .bad = R"(
selectableFields:
  - jsonPath: .spec
)",
     .good = R"(
selectableFields:
  - jsonPath: .spec.size
)"},
};

constexpr Rule selectable_fields_uneven{
    "selectable-fields-uneven",
    Category::invalid,
    Severity::error,
    "The versions have the same schema but not the same `selectableFields`, or the reverse.",
    "Internally, the API server moves what all versions share to the top level of the CRD. "
    "It then refuses selectable fields that are not at the same level as their schema.",
    {.part = Part::spec,
     .bad = R"(
versions:
  - name: v1
    served: true
    storage: true
    selectableFields:
      - jsonPath: .size
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
)",
     .good = R"(
versions:
  - name: v1
    served: true
    storage: true
    selectableFields:
      - jsonPath: .size
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
  - name: v2
    selectableFields:
      - jsonPath: .size
    schema:
      openAPIV3Schema:
        type: object
        properties:
          size: {type: integer}
)"},
};

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

/// For a path such as `.metadata.labels.example.com/team`, in which the key's dots are read as steps: the
/// path that was meant. Otherwise empty.
std::string with_escaped_key(std::span<const JsonPathStep> steps) {
  constexpr std::size_t key_start = 2;
  const auto is_field = [](const JsonPathStep& step) { return step.kind == JsonPathStep::Kind::field; };
  if (steps.size() <= key_start + 1 || !std::ranges::all_of(steps, is_field) || steps[0].name != "metadata" ||
      !is_one_of(steps[1].name, {"labels", "annotations"}))
    return "";
  std::string path = fmt::format(".metadata.{}", steps[1].name);
  const char* separator = ".";
  for (const JsonPathStep& step : steps.subspan(key_start)) {
    for (const std::string_view part : split(step.name, '.'))
      path.append(std::exchange(separator, "\\.")).append(part);
  }
  return path;
}

void check_column_target(RuleContext& in, const Version& version, const PrinterColumn& column,
                         const Location& location) {
  const auto steps = parse_json_path(column.json_path);
  if (!steps) {
    in.flag(
        column_path_unparsable, location,
        fmt::format(
            "the path of the column {} is not valid JSONPath, so kubectl get omits it and the columns after it",
            quote(column.name)),
        "Write it as .a.b, .a[0] or .a[?(@.b==\"c\")].d, with a backslash before a dot in a name.");
    return;
  }
  if (const std::string meant = with_escaped_key(*steps); !meant.empty()) {
    in.flag(
        column_path_undeclared, location,
        fmt::format("the column {} is always blank, since each dot in the key is read as a further step",
                    quote(column.name)),
        fmt::format("Put a backslash before those dots: {}", printable(shorten(meant, shown_length::path))));
    return;
  }
  if (steps->size() > 1 && steps->front().name == "metadata" &&
      (*steps)[1].kind == JsonPathStep::Kind::field) {
    const std::vector<std::string_view> known = metadata_field_names();
    if (const std::string& name = (*steps)[1].name; std::ranges::count(known, name) == 0) {
      const auto meant = nearest(name, known);
      in.flag(column_path_undeclared, location,
              fmt::format("the column {} is always blank, since metadata has no field {}", quote(column.name),
                          quote(name)),
              meant ? fmt::format("Did you mean {}?", quote(*meant)) : "Correct the path.");
      return;
    }
  }
  std::optional<PruningView> at = PruningView::root(version.schema.get(), !in.crd.preserve_unknown_fields);
  for (const auto& [kind, name] : *steps) {
    if (kind == JsonPathStep::Kind::opaque) return;
    const bool is_field = kind == JsonPathStep::Kind::field;
    at = !at->may_be(is_field ? "object" : "array") ? std::nullopt
         : is_field                                 ? at->member(name)
                                                    : at->items();
    if (at) continue;
    in.flag(column_path_undeclared, location,
            fmt::format("the column {} is always blank, since its path does not point to a declared field",
                        quote(column.name)),
            "Correct the path, or declare the field.");
    return;
  }
  const std::string_view shown = column.type == "date"      ? "string"
                                 : column.type == "boolean" ? "boolean"
                                                            : "integer";
  if (column.type == "string" || at->may_be(shown)) return;
  in.flag(column_type_mismatch, location,
          fmt::format("the column {} is always blank, since its type is {} and the field has another type",
                      quote(column.name), column.type),
          "Give the column the field's type, or string.");
}

void check_column(RuleContext& in, const Version& version, const PrinterColumn& column) {
  const Location location{column.json_path.empty() ? "spec.versions[*].additionalPrinterColumns"
                                                   : printable(shorten(column.json_path, shown_length::path)),
                          column.source.position(), version.name};
  const bool has_type = is_one_of(column.type, {"integer", "number", "string", "boolean", "date"});
  if (column.name.empty())
    in.flag(column_malformed, location, "the column has no name", "Give the column a name.");
  if (!has_type) {
    in.flag(column_malformed, location, fmt::format("{} is not a column type", quote(column.type)),
            "Use integer, number, string, boolean or date.");
  }
  if (!is_one_of(column.format,
                 {"", "int32", "int64", "float", "double", "byte", "date", "date-time", "password"})) {
    in.flag(column_malformed, location, fmt::format("{} is not a column format", quote(column.format)),
            "Remove it, or use int32, int64, float, double, byte, date, date-time or password.");
  }
  if (!column.json_path.starts_with('.')) {
    in.flag(column_malformed, location, "the column's path is missing, or does not start with a dot",
            fmt::format("Give a {} such as .spec.size, with no braces or $.",
                        in.crd.v1beta1 ? "JSONPath" : "jsonPath"));
  } else if (has_type && version.served) {
    in.meter.spend(column.json_path.size());
    check_column_target(in, version, column, location);
  }
}

bool same_selectable_fields(const Version& a, const Version& b) {
  return std::ranges::equal(a.selectable_fields, b.selectable_fields, {}, &SelectableField::json_path,
                            &SelectableField::json_path);
}

void check_selectable_fields_across_versions(RuleContext& in) {
  const auto& versions = in.crd.versions;
  const auto selecting =
      std::ranges::find_if(versions, [](const Version& v) { return !v.selectable_fields.empty(); });
  if (selecting == versions.end() || in.crd.v1beta1 || !in.has(Feature::selectable_fields)) return;
  const bool same =
      std::ranges::all_of(versions, [&](const Version& v) { return same_selectable_fields(v, *selecting); });
  if (same == in.crd.has_merged_schemas) return;
  in.flag(
      selectable_fields_uneven,
      {"spec.versions[*].selectableFields", selecting->source["selectableFields"].position()},
      same ? "the API server refuses the same selectable fields in all versions when their schemas differ"
           : "the API server refuses different selectable fields in versions that all have the same schema",
      same ? "Make the lists differ (their order is enough), or make the schemas the same."
           : "List the same ones in every version, or make the schemas differ (a description is enough).");
}

bool keeps_selectable_fields(const RuleContext& in, const Version& version) {
  const Version* before = in.stored != nullptr ? in.stored->version(version.name) : nullptr;
  return before != nullptr && same_selectable_fields(*before, version);
}

void check_selectable_fields(RuleContext& in, const Version& version) {
  std::set<std::string_view> seen;
  for (const SelectableField& field : version.selectable_fields) {
    const auto fault = [&](std::string_view what, const char* fix) {
      in.flag(
          selectable_field_malformed,
          {printable(shorten(field.json_path, shown_length::path)), field.source.position(), version.name},
          fmt::format("the selectable field {}", what), fix);
    };
    const auto steps = parse_field_path(field.json_path, false);
    const Schema* target =
        steps && !steps->empty() && version.schema ? follow_field_path(*version.schema, *steps) : nullptr;
    if (target == nullptr) {
      fault("does not point to a declared field", "Write it as names joined by dots, such as .spec.color.");
    } else if (steps->front() == "metadata") {
      fault("is in metadata", "Remove it: the name and the namespace can always be selected.");
    } else if (!is_one_of(target->type, {"string", "integer", "boolean"})) {
      fault("is not a string, an integer or a boolean", "Choose another field.");
    } else if (!seen.insert(field.json_path).second) {
      fault("is listed twice", "List it once.");
    } else if (seen.size() == 9 &&
               !(in.has(Feature::selectable_fields_ratcheting) && keeps_selectable_fields(in, version))) {
      fault("exceeds the limit of 8 per version", "Keep at most 8.");
    }
  }
}

void check_columns(RuleContext& in, const Version& version) {
  for (const PrinterColumn& column : version.columns) check_column(in, version, column);
  if (in.has(Feature::selectable_fields)) check_selectable_fields(in, version);
}

}  // namespace

const RuleGroup column_rules{
    .title = "Printer columns and selectable fields",
    .rules = {&column_malformed, &column_path_unparsable, &column_path_undeclared, &column_type_mismatch,
              &selectable_field_malformed, &selectable_fields_uneven},
    .check_crd = check_selectable_fields_across_versions,
    .check_version = check_columns};

}  // namespace crdgate
