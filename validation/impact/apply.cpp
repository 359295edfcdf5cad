#include "validation/impact/apply.hpp"

#include <string>
#include <vector>

#include "validation/impact/version_use.hpp"

namespace crdgate {
namespace {

/// `fields` is a FieldsV1.
const Value* owned_member(const Value& fields, std::string_view key) {
  return fields.find(std::string("f:").append(key));
}

std::size_t count_owned(const Value& manifest, const Value& fields) {
  std::size_t count = 0;
  for (const auto& [key, member] : manifest.members()) {
    if (const Value* owned = owned_member(fields, key)) count += 1 + count_owned(member, *owned);
  }
  return count;
}

Value as_fields(const Value& object) {
  std::vector<Member> fields;
  for (const auto& [key, member] : object.members()) fields.push_back({"f:" + key, as_fields(member)});
  return Value::object(std::move(fields));
}

Value last_applied_fields(const Value& manifest, const Value& stored, const Crd& crd) {
  // A client-side apply goes by its annotation, whoever has written the fields since.
  const Value annotated = as_fields(last_applied_manifest(stored["metadata"], crd));
  const Value* best = annotated.members().empty() ? nullptr : &annotated;
  for (const Value& entry : stored["metadata"]["managedFields"].items()) {
    const std::string_view manager = entry["manager"].text();
    const bool applies = entry["operation"].text() == "Apply" || manager == "kubectl-client-side-apply" ||
                         manager == "argocd-controller" || is_helm_entry(entry);
    if (!applies || !entry["subresource"].is_null()) continue;
    if (best == nullptr || count_owned(manifest, entry["fieldsV1"]) > count_owned(manifest, *best))
      best = &entry["fieldsV1"];
  }
  return best != nullptr ? *best : Value();
}

void keep_others_fields(Value& manifest, const Value& stored, const Value& applied) {
  static const Value nothing;
  for (const auto& [key, member] : stored.members()) {
    const Value* owned = owned_member(applied, key);
    if (Value* given = manifest.find(key)) {
      if (given->is_object()) keep_others_fields(*given, member, owned != nullptr ? *owned : nothing);
    } else if (owned == nullptr) {
      manifest.set(key, member);
    } else if (member.is_object() && !owned->members().empty()) {
      Value rest = Value::object();
      rest.position = manifest.position;
      keep_others_fields(rest, member, *owned);
      if (!rest.members().empty()) manifest.set(key, std::move(rest));
    }
  }
}

}  // namespace

Value as_applied(Value manifest, const Value& stored, const Crd& crd) {
  keep_others_fields(manifest, stored, last_applied_fields(manifest, stored, crd));
  return manifest;
}

}  // namespace crdgate
