#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "validation/document/work_meter.hpp"
#include "validation/model/decoder.hpp"

namespace crdgate {
namespace {

using Kind = Value::Kind;

/// Every walk compares types, and reading each from its place in the document would miss the cache.
std::string_view interned_type(std::string_view type) {
  static constexpr auto types =
      std::to_array<std::string_view>({"string", "object", "array", "integer", "boolean", "number"});
  const auto* known = std::ranges::find(types, type);
  return known != types.end() ? *known : type;
}

class SchemaReader {
 public:
  SchemaReader(Schema& schema, Decoding& decoding, const Path& path, bool unreported)
      : schema_(schema),
        decoding_(decoding),
        path_(path),
        unreported_(unreported),
        decoder_(decoding, path, true, unreported) {}

  void read(std::string_view own_key, const Value& source, bool is_property = false) {
    decoding_.meter.spend();
    schema_.source = Source(source);
    if (!source.is_object() && !source.is_null())
      decoder_.wrong_type(own_key, source, describe(Kind::object), is_property && keyword_named(own_key));
    for (const auto& [key, value] : source.members()) {
      const auto keyword = keyword_named(key);
      if (!keyword) {
        decoder_.unknown(key, value, keyword_names());
      } else if (!value.is_null() && read_keyword(*keyword, key, value)) {
        schema_.keywords.set(static_cast<std::size_t>(*keyword));
      }
    }
    schema_.has_cel_rules =
        !schema_.cel_rules.empty() || (schema_.items && schema_.items->has_cel_rules) ||
        (schema_.additional_properties && schema_.additional_properties->has_cel_rules) ||
        std::ranges::any_of(schema_.properties, [](const Property& one) { return one.schema.has_cel_rules; });
  }

 private:
  /// Returns whether the keyword counts as set.
  bool read_keyword(Keyword keyword, std::string_view key, const Value& value) {
    const auto text = [&](std::string_view& into) {
      return !(into = decoder_.text(key, value).value_or("")).empty();
    };
    const auto flag = [&](bool& into) { return into = decoder_.flag(key, value).value_or(false); };
    const auto count = [&](std::optional<std::int64_t>& into) {
      return (into = decoder_.integer(key, value)).has_value();
    };
    const auto number = [&](std::optional<double>& into) {
      return (into = decoder_.number(key, value)).has_value();
    };
    Schema& s = schema_;
    switch (keyword) {
      case Keyword::type: return !(s.type = interned_type(decoder_.text(key, value).value_or(""))).empty();
      case Keyword::format: return text(s.format);
      case Keyword::title: return text(s.title);
      case Keyword::description: return text(s.description);
      case Keyword::pattern: return text(s.pattern);
      case Keyword::list_type: return text(s.list_type) || value.is_string();
      case Keyword::map_type: return text(s.map_type) || value.is_string();
      case Keyword::nullable: return flag(s.nullable);
      case Keyword::embedded_resource: return flag(s.embedded_resource);
      case Keyword::int_or_string: return flag(s.int_or_string);
      case Keyword::exclusive_minimum: return flag(s.bounds.edit().exclusive_minimum);
      case Keyword::exclusive_maximum: return flag(s.bounds.edit().exclusive_maximum);
      case Keyword::preserve_unknown_fields: return flag(s.preserve_unknown_fields) || value.is_boolean();
      case Keyword::minimum: return number(s.bounds.edit().minimum);
      case Keyword::maximum: return number(s.bounds.edit().maximum);
      case Keyword::multiple_of: return number(s.bounds.edit().multiple_of);
      case Keyword::min_length: return count(s.bounds.edit().length.min);
      case Keyword::max_length: return count(s.bounds.edit().length.max);
      case Keyword::min_items: return count(s.bounds.edit().item_count.min);
      case Keyword::max_items: return count(s.bounds.edit().item_count.max);
      case Keyword::min_properties: return count(s.bounds.edit().property_count.min);
      case Keyword::max_properties: return count(s.bounds.edit().property_count.max);
      case Keyword::default_value: s.default_value = &value; return true;
      case Keyword::enumeration: s.enumeration = decoder_.list(key, value); return true;
      case Keyword::list_map_keys: s.list_map_keys = decoder_.texts(key, value); return true;
      case Keyword::required: read_required(key, value); return true;
      case Keyword::properties: read_properties(key, value); return true;
      case Keyword::items: return read_items(key, value);
      case Keyword::additional_properties: read_additional_properties(key, value); return true;
      case Keyword::all_of: s.combinators.edit().all_of = branches(key, value); return true;
      case Keyword::any_of: s.combinators.edit().any_of = branches(key, value); return true;
      case Keyword::one_of: s.combinators.edit().one_of = branches(key, value); return true;
      case Keyword::negation:
        s.combinators.edit().negation = child(key, value, path_, unreported_);
        return true;
      case Keyword::validations: read_cel_rules(key, value); return true;
      case Keyword::external_docs: read_external_docs(key, value); return true;
      case Keyword::example: return true;

      // The server refuses the rest, so all that matters is whether they are there.
      case Keyword::ref: return decoder_.text(key, value).has_value();
      case Keyword::id:
      case Keyword::dialect: return !decoder_.text(key, value).value_or("").empty();
      case Keyword::unique_items: return decoder_.flag(key, value).value_or(false);
      case Keyword::definitions:
      case Keyword::pattern_properties:
        return decoder_.expect(key, value, Kind::object) && !value.members().empty();
      case Keyword::dependencies: return decoder_.expect(key, value, Kind::object);
      case Keyword::additional_items: return true;
    }
    return false;
  }

  /// Counts before anything is allocated.
  void admit(std::size_t schemas) {
    decoding_.schemas += schemas;
    if (decoding_.schemas > max_schemas) {
      throw LimitExceeded(fmt::format("the CRD has more than the limit of {} schemas", max_schemas));
    }
  }

  std::unique_ptr<Schema> child(std::string_view key, const Value& value, const Path& path, bool unreported) {
    admit(1);
    auto schema = std::make_unique<Schema>();
    SchemaReader(*schema, decoding_, path, unreported).read(key, value);
    return schema;
  }

  std::vector<Schema> branches(std::string_view key, const Value& value) {
    const auto sources = decoder_.list(key, value);
    admit(sources.size());
    std::vector<Schema> result;
    result.reserve(sources.size());
    for (const Value& source : sources) {
      SchemaReader(result.emplace_back(), decoding_, path_, unreported_).read(key, source);
    }
    return result;
  }

  void read_properties(std::string_view key, const Value& value) {
    decoder_.expect(key, value, Kind::object);
    admit(value.members().size());
    schema_.properties.reserve(value.members().size());
    for (const auto& [name, source] : value.members()) {
      Property& property = schema_.properties.emplace_back();
      property.name = name;
      SchemaReader(property.schema, decoding_, path_.key(name), unreported_).read(name, source, true);
      if (property.schema.default_value != nullptr) schema_.defaulted_properties.push_back(&property);
    }
  }

  bool read_items(std::string_view key, const Value& value) {
    if (value.is_object()) schema_.items = child(key, value, path_.index(0), true);
    return value.is_object() || !value.items().empty();
  }

  void read_additional_properties(std::string_view key, const Value& value) {
    if (value.is_object()) {
      schema_.additional_properties = child(key, value, path_.entry("*"), true);
    } else if (value.is_boolean()) {
      schema_.allows_additional = value.boolean();
    } else {
      decoder_.wrong_type(key, value, "a schema or a boolean");
    }
  }

  void read_required(std::string_view key, const Value& value) {
    auto& names = schema_.required = decoder_.texts(key, value);
    std::ranges::sort(names);
    names.erase(std::unique(names.begin(), names.end()), names.end());
  }

  void read_cel_rules(std::string_view key, const Value& value) {
    admit(value.items().size());
    for (const Value& source : decoder_.list(key, value)) {
      decoder_.expect(key, source, Kind::object);
      Fields fields(decoder_, source);
      schema_.cel_rules.push_back({.rule = fields.text("rule"),
                                   .message = fields.text("message"),
                                   .message_expression = fields.text("messageExpression"),
                                   .field_path = fields.text("fieldPath"),
                                   .reason = fields.optional_text("reason"),
                                   .optional_old_self = fields.flag("optionalOldSelf"),
                                   .source = fields.source()});
      fields.finish();
    }
  }

  void read_external_docs(std::string_view key, const Value& value) {
    decoder_.expect(key, value, Kind::object);
    Fields fields(decoder_, value);
    fields.text("description");
    fields.text("url");
    fields.finish();
  }

  Schema& schema_;
  Decoding& decoding_;
  const Path& path_;
  bool unreported_;
  Decoder decoder_;
};

}  // namespace

Schema decode_schema(const Value& root, Decoding& decoding) {
  Schema schema;
  SchemaReader(schema, decoding, Path(), false).read("openAPIV3Schema", root);
  return schema;
}

Schema read_schema(const Value& document) {
  Decoding decoding;
  return decode_schema(document, decoding);
}

}  // namespace crdgate
