#include "validation/objects/keyword_causes.hpp"

#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "validation/formats/go_text.hpp"
#include "validation/formats/numbers.hpp"

namespace crdgate {
namespace {

std::string_view openapi_type_of(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::null: break;
    case Value::Kind::boolean: return "boolean";
    case Value::Kind::integer: return "integer";
    case Value::Kind::real: return "number";
    case Value::Kind::string: return "string";
    case Value::Kind::array: return "array";
    case Value::Kind::object: return "object";
  }
  return "null";
}

}  // namespace

/// `spec.labels.a.b`. A member of the root that is not a property starts with a dot.
std::string KeywordCauses::name_of_place(const Path& path) const {
  if (path.is_root() || (is_status_write_ && path.parent()->is_root())) return "";
  std::string above = name_of_place(*path.parent());
  if (path.last_step() == Step::Kind::items) {
    return causes_.release() >= wording_since::indexes_in_causes
               ? fmt::format("{}[{}]", above, path.item_number())
               : above;
  }
  if (!above.empty() || path.last_step() == Step::Kind::other_members) above += '.';
  return above.append(path.name());
}

std::string KeywordCauses::field_of(std::string_view name) const {
  if (name.starts_with('.')) name.remove_prefix(1);
  if (is_status_write_ && causes_.release() >= wording_since::status_in_status_fields)
    return name.empty() ? "status" : fmt::format("status.{}", name);
  return name.empty() ? causes_.field(Path()) : std::string(name);
}

void KeywordCauses::add_cause(const Path& path, Cause::Reason reason, std::string value, std::string detail) {
  causes_.add(
      {Cause::Check::schema, reason, field_of(name_of_place(path)), std::move(value), std::move(detail)});
}

void KeywordCauses::add_in_body(const Path& path, const Value& value, std::string_view demand,
                                Cause::Reason reason) {
  add_cause(path, reason, causes_.shown(value), fmt::format("{} in body {}", name_of_place(path), demand));
}

void KeywordCauses::add_unplaced(std::string detail) {
  causes_.add_invalid(Cause::Check::schema, field_of(""), "", std::move(detail));
}

void KeywordCauses::add_wrong_type(const Path& path, std::string_view wanted, std::string_view found) {
  add_in_body(path, found, fmt::format("must be of type {}: {}", wanted, go_quoted(found)),
              Cause::Reason::wrong_type);
}

void KeywordCauses::add_type(const CheckedValue& at, std::string_view format) {
  const Value& value = at.value;
  if (!format.empty() && (value.is_number() || value.is_boolean() || value.is_object())) {
    return add_wrong_type(at.path, format, value.is_number() ? go_type(value) : "");
  }
  add_wrong_type(at.path, at.schema.int_or_string ? "integer,string" : at.schema.type,
                 openapi_type_of(value));
}

void KeywordCauses::add_range(const CheckedValue& at, Keyword keyword) {
  const std::string_view format = at.schema.format;
  const bool has_format = format == "int32" || format == "int64" || format == "float";
  add_unplaced(fmt::format("{} value must be of type {} {} in {}",
                           keyword == Keyword::minimum       ? "Minimum boundary"
                           : keyword == Keyword::maximum     ? "Maximum boundary"
                           : keyword == Keyword::multiple_of ? "MultipleOf"
                                                             : "Checked",
                           at.schema.type,
                           has_format ? fmt::format("with format {}", format) : "(default format)",
                           name_of_place(at.path)));
}

void KeywordCauses::add_combinator(const CheckedValue& at, Keyword keyword, std::size_t met) {
  std::string demand = "must not validate the schema (not)";
  if (keyword == Keyword::any_of) demand = "must validate at least one schema (anyOf)";
  if (keyword == Keyword::all_of)
    demand = fmt::format("must validate all the schemas (allOf){}", met == 0 ? ". None validated" : "");
  if (keyword == Keyword::one_of) {
    demand = fmt::format("must validate one and only one schema (oneOf). Found {}",
                         met == 0 ? "none valid" : fmt::format("{} valid alternatives", met));
  }
  add_unplaced(fmt::format("{} {}", go_quoted(name_of_place(at.path)), demand));
}

void KeywordCauses::add_enum(const CheckedValue& at) {
  std::vector<std::string> entries;
  entries.reserve(at.schema.enumeration.size());
  for (const Value& entry : at.schema.enumeration)
    entries.push_back(go_quoted(entry.is_string() ? std::string(entry.text()) : go_json(entry)));
  add_cause(at.path, Cause::Reason::unsupported, causes_.shown(at.value),
            fmt::format("supported values: {}", fmt::join(entries, ", ")));
}

void KeywordCauses::add_count(const CheckedValue& at, Keyword keyword) {
  const Release release = causes_.release();
  const Bounds& bounds = *at.schema.bounds;
  const bool is_text = at.value.is_string();
  const bool is_list = at.value.is_array();
  const bool is_max =
      keyword == Keyword::max_length || keyword == Keyword::max_items || keyword == Keyword::max_properties;
  const CountRange& range = is_text ? bounds.length : is_list ? bounds.item_count : bounds.property_count;
  const std::int64_t bound = is_max ? *range.max : *range.min;
  const std::size_t size = is_list ? at.value.items().size() : at.value.members().size();

  if (is_max && release >= wording_since::indexes_in_causes) {
    if (is_text) {
      return add_cause(at.path, Cause::Reason::too_long, "",
                       release >= wording_since::length_in_bytes
                           ? causes_.too_long_detail(bound)
                           : fmt::format("may not be longer than {}", bound));
    }
    return add_cause(at.path, Cause::Reason::too_many, fmt::to_string(size),
                     fmt::format("must have at most {} item{}", bound,
                                 bound == 1 && release >= wording_since::json_values ? "" : "s"));
  }
  Value shown = is_text ? at.value : Value(size);
  if (release < wording_since::values_in_causes) shown = "";
  if (release < wording_since::indexes_in_causes && at.value.is_object()) shown = bound;
  add_in_body(at.path, shown,
              fmt::format("should {} at {} {} {}", is_text ? "be" : "have", is_max ? "most" : "least", bound,
                          is_text   ? "chars long"
                          : is_list ? "items"
                                    : "properties"));
}

void KeywordCauses::add_bound(const CheckedValue& at, Keyword keyword) {
  const Bounds& bounds = *at.schema.bounds;
  const double written = keyword == Keyword::minimum   ? *bounds.minimum
                         : keyword == Keyword::maximum ? *bounds.maximum
                                                       : *bounds.multiple_of;
  const Value bound = at.value.is_integer() ? Value(truncate_as_go(written)) : Value(written);
  if (keyword == Keyword::multiple_of && bound.number() <= 0) {
    return add_cause(at.path, Cause::Reason::invalid, go_plain(bound),
                     fmt::format("factor MultipleOf declared for {} must be positive: {}",
                                 name_of_place(at.path), go_plain(bound)));
  }
  std::string_view relation = "a multiple of";
  if (keyword == Keyword::minimum)
    relation = bounds.exclusive_minimum ? "greater than" : "greater than or equal to";
  if (keyword == Keyword::maximum)
    relation = bounds.exclusive_maximum ? "less than" : "less than or equal to";
  add_in_body(at.path, causes_.release() >= wording_since::values_in_causes ? at.value : bound,
              fmt::format("should be {} {}", relation, go_plain(bound)));
}

void KeywordCauses::add(const CheckedValue& at, Keyword keyword) {
  switch (keyword) {
    case Keyword::required: return add_cause(at.path, Cause::Reason::required, "", "");
    case Keyword::enumeration: return add_enum(at);
    case Keyword::format: return add_wrong_type(at.path, at.schema.format, at.value.text());
    case Keyword::pattern:
      return add_in_body(at.path, causes_.release() >= wording_since::values_in_causes ? at.value : Value(""),
                         fmt::format("should match '{}'", at.schema.pattern));
    case Keyword::additional_properties:
      return add_cause(*at.path.parent(), Cause::Reason::invalid, go_quoted(at.path.name()),
                       fmt::format("{} in body is a forbidden property", name_of_place(at.path)));
    case Keyword::minimum:
    case Keyword::maximum:
    case Keyword::multiple_of: return add_bound(at, keyword);
    default: return add_count(at, keyword);
  }
}

}  // namespace crdgate
