#include "validation/changes/fingerprint.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/sha.h>

#include "validation/changes/catalogue.hpp"
#include "validation/document/json.hpp"
#include "validation/document/yaml_scalar.hpp"
#include "validation/model/keyword_traits.hpp"
#include "validation/proofs/cel_reads.hpp"

namespace crdgate {
namespace {

constexpr std::size_t fingerprint_length = 16;

/// An API server writes 2.0 as 2.
Value with_whole_numbers(Value value) {
  make_integer_if_whole(value);
  for (Value& item : value.items()) item = with_whole_numbers(std::move(item));
  value.for_each_member(
      [](std::string_view, Value& member) { member = with_whole_numbers(std::move(member)); });
  return value;
}

std::string meaning_of(const CelRule* rule) {
  if (rule == nullptr) return "";
  return normalized_text(*rule) + (rule->optional_old_self.value_or(false) ? " with optionalOldSelf" : "");
}

std::string meaning_of(const Schema* schema);

/// For a list whose order means nothing.
template <typename Items, typename Meaning>
std::string meaning_of_each(const Items& items, const Meaning& meaning) {
  std::vector<std::string> texts;
  texts.reserve(items.size());
  for (const auto& item : items) texts.push_back(meaning(item));
  std::ranges::sort(texts);
  return texts.empty() ? "" : fmt::format("[{}]", fmt::join(texts, ","));
}

/// Empty if the keyword is not set.
std::string meaning_of(const Schema* schema, Keyword keyword) {
  if (schema == nullptr || !schema->has(keyword)) return "";
  const Value& written = schema->source.written(name_of(keyword));
  const auto of_value = [](const Value& value) { return to_json(with_whole_numbers(value)); };
  const auto of_branch = [](const Schema& branch) { return meaning_of(&branch); };
  switch (keyword) {
    case Keyword::properties:
      return meaning_of_each(schema->properties, [](const Property& property) {
        return to_json(property.name) + meaning_of(&property.schema);
      });
    case Keyword::items: return meaning_of(schema->items.get());
    case Keyword::additional_properties:
      return schema->additional_properties ? meaning_of(schema->additional_properties.get())
                                           : of_value(written);
    case Keyword::all_of: return meaning_of_each(schema->combinators->all_of, of_branch);
    case Keyword::any_of: return meaning_of_each(schema->combinators->any_of, of_branch);
    case Keyword::one_of: return meaning_of_each(schema->combinators->one_of, of_branch);
    case Keyword::negation: return meaning_of(schema->combinators->negation.get());
    case Keyword::validations:
      return meaning_of_each(schema->cel_rules,
                             [](const CelRule& rule) { return to_json(meaning_of(&rule)); });
    case Keyword::enumeration:
    case Keyword::required:
    case Keyword::list_map_keys: return meaning_of_each(written.items(), of_value);
    // An API server keeps these as floats.
    case Keyword::minimum:
    case Keyword::maximum:
    case Keyword::multiple_of: return fmt::to_string(written.number() + 0.0);
    default: return of_value(written);
  }
}

std::string meaning_of(const Schema* schema) {
  if (schema == nullptr) return "";
  std::vector<std::string> parts;
  for_each_keyword(schema->keywords, [&](Keyword keyword) {
    const std::string meaning = traits_of(keyword).only_documents() ? "" : meaning_of(schema, keyword);
    if (!meaning.empty()) parts.push_back(fmt::format("{}:{}", name_of(keyword), meaning));
  });
  std::ranges::sort(parts);
  return fmt::format("{{{}}}", fmt::join(parts, ","));
}

/// Some keywords mean nothing without another.
std::string meaning_with_partner(const Schema* schema, Keyword keyword) {
  std::string own = fmt::format("{}:{}", name_of(keyword), meaning_of(schema, keyword));
  switch (keyword) {
    case Keyword::exclusive_minimum: return own + meaning_of(schema, Keyword::minimum);
    case Keyword::exclusive_maximum: return own + meaning_of(schema, Keyword::maximum);
    case Keyword::nullable: return own + meaning_of(schema, Keyword::default_value);
    case Keyword::list_type: return own + meaning_of(schema, Keyword::list_map_keys);
    default: return own;
  }
}

Value old_and_new(const Change& change) {
  const auto type_of = [](const Schema* schema) { return schema != nullptr ? schema->type_name() : ""; };
  if (change.rule == &changes::cel_rule_changed)
    return Value::array({meaning_of(change.former_rule), meaning_of(change.cel_rules.front())});
  // The comparison does not look below a value that is rewritten, so all of its new schema is the change.
  if (change.alteration == Alteration::rewrites)
    return Value::array({type_of(change.old_schema), meaning_of(change.new_schema)});
  const std::optional<Keyword> keyword = keyword_named(change.keyword.name);
  if (!keyword || keyword == Keyword::required) return Value::array({change.variant});
  return Value::array(
      {meaning_with_partner(change.old_schema, *keyword), meaning_with_partner(change.new_schema, *keyword)});
}

Value identity_of(std::string_view crd, const Change& change) {
  return Value::array(
      {crd, change.version, change.route.from, change.field, change.id(), old_and_new(change)});
}

std::string digest_of(const Value& identity) {
  const std::string text = to_json(identity);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  // It starts with a letter, so that YAML never takes it for a number.
  digest[0] = static_cast<unsigned char>(0xA0 + (digest[0] % 0x60));
  return fmt::format("{:02x}", fmt::join(std::span(digest).first(fingerprint_length / 2), ""));
}

}  // namespace

std::string values_of(const Change& change) {
  return to_json(old_and_new(change));
}

std::string fingerprint_of(std::string_view crd, const Change& change) {
  return digest_of(identity_of(crd, change));
}

std::string fingerprint_of(std::string_view crd, std::span<const Change* const> parts) {
  return digest_of(
      meaning_of_each(parts, [&](const Change* part) { return to_json(identity_of(crd, *part)); }));
}

bool is_fingerprint(std::string_view text) {
  return text.size() == fingerprint_length &&
         text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace crdgate
