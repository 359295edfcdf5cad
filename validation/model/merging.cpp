#include "validation/model/merging.hpp"

#include <algorithm>

namespace crdgate {
namespace {

/// Whether the API server, when it compares schemas, treats this value like an absent keyword.
bool counts_as_absent(std::string_view key, const Value& value) {
  const auto keyword = keyword_named(key);
  if (!keyword || value.is_null()) return true;
  switch (*keyword) {
    case Keyword::additional_items:
    case Keyword::additional_properties:
    case Keyword::default_value:
    case Keyword::example:
    case Keyword::external_docs:
    case Keyword::items:
    case Keyword::list_type:
    case Keyword::map_type:
    case Keyword::negation:
    case Keyword::preserve_unknown_fields:
    case Keyword::ref: return false;
    default:
      return !value.is_number() && !value.boolean() && value.text().empty() && value.items().empty() &&
             value.members().empty();
  }
}

bool schemas_equal(const Value& a, const Value& b);

bool keywords_equal(std::string_view key, const Value& a, const Value& b) {
  if (a.is_string() && a == b) return true;
  if (counts_as_absent(key, a) || counts_as_absent(key, b)) {
    return counts_as_absent(key, a) && counts_as_absent(key, b);
  }
  if (key == "properties") {
    return std::ranges::equal(a.members(), b.members(), [](const Member& x, const Member& y) {
      return x.key == y.key && schemas_equal(x.value, y.value);
    });
  }
  if (key.ends_with("Of") && key != "multipleOf")
    return std::ranges::equal(a.items(), b.items(), schemas_equal);
  return key == "items" || key == "additionalProperties" || key == "not" ? schemas_equal(a, b) : a == b;
}

bool schemas_equal(const Value& a, const Value& b) {
  if (!a.is_object() || !b.is_object()) return a == b;
  if (std::ranges::equal(a.members(), b.members(), {}, &Member::key, &Member::key)) {
    return std::ranges::equal(a.members(), b.members(), [](const Member& x, const Member& y) {
      return keywords_equal(x.key, x.value, y.value);
    });
  }
  return std::ranges::all_of(a.members(),
                             [&](const Member& m) { return keywords_equal(m.key, m.value, b[m.key]); }) &&
         std::ranges::all_of(b.members(), [&](const Member& m) {
           return a.find(m.key) != nullptr || counts_as_absent(m.key, m.value);
         });
}

}  // namespace

bool merges_schemas(const Crd& crd) {
  if (crd.v1beta1 || crd.versions.empty()) return false;

  const auto versions = (*crd.document)["spec"]["versions"].items();
  const auto equals_first = [&](const Value& version) {
    return schemas_equal(version["schema"]["openAPIV3Schema"], versions.front()["schema"]["openAPIV3Schema"]);
  };
  return !versions.empty() && std::ranges::all_of(versions.subspan(1), equals_first);
}

bool has_same_schema(const Version& one, const Version& other) {
  return one.schema && other.schema && one.schema->source.reads_like(other.schema->source);
}

}  // namespace crdgate
