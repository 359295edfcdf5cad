#include "cluster/migrate/lost_fields.hpp"

#include <algorithm>

#include "cluster/migrate/put_back.hpp"
#include "validation/impact/lost_values.hpp"
#include "validation/objects/normalize.hpp"

namespace crdgate {

std::vector<const Version*> versions_met(const Crd& installed, const Crd& saved_crd, const Version& saved) {
  std::vector<const Version*> versions;
  for (const Version& version : installed.versions) {
    const Version* earlier = saved_crd.version(version.name);
    const bool is_as_saved = earlier != nullptr && earlier->served == version.served &&
                             earlier->source.written("schema") == version.source.written("schema");
    const bool is_written =
        version.storage || &version == installed.preferred_version() || (version.served && !is_as_saved);
    if (version.name == saved.name || (is_written && !installed.conversion.by_webhook()))
      versions.push_back(&version);
  }
  return versions;
}

LostFields::LostFields(const SavedCrd& saved, const Crd& installed, RestoreRecord record)
    : record_(std::move(record)),
      is_unchanged_since_restore_(record_.finished &&
                                  record_.finished->generation == installed.generation()) {
  const Value& noted = saved.noted_metadata();
  if (noted["uid"] != installed.metadata()["uid"] ||
      noted["generation"].integer() != installed.generation()) {
    std::set<std::string> at_risk = saved.fields_at_risk();
    is_any_field_ =
        std::erase_if(at_risk, [](const std::string& field) { return !field.starts_with('.'); }) > 0;
    record_.dropped_fields.merge(at_risk);
  }
  saved.for_each_object([&](const SavedObject& object) {
    for (const Version* version : versions_met(installed, saved.crd(), *object.version)) {
      Value left = object.object;
      WorkMeter meter;
      normalize_resource(left, installed, *version, meter);
      for (const LostValue& lost : lost_values(object.object, left, object.version->schema.get())) {
        record_.dropped_fields.insert(lost.field);
        if (record_.finished) record_.finished->dropped_fields.insert(lost.field);
      }
    }
  });
  // With no notes, an update that has been rolled back leaves no trace of what it took.
  is_any_field_ = is_any_field_ || (noted.is_null() && record_.dropped_fields.empty());
}

std::optional<Value> LostFields::remains_of(const SavedObject& object, const Crd& crd,
                                            Conversions& conversions) const {
  const bool was_restored = record_.finished && record_.has_restored(object);
  if (was_restored && is_unchanged_since_restore_) return object.object;
  const Schema* schema = object.version->schema.get();
  Value remains = without_fields(object.object, schema,
                                 was_restored ? record_.finished->dropped_fields : record_.dropped_fields);
  bool is_known = was_restored || !is_any_field_;
  const Version* from = crd.conversion.by_webhook() ? crd.version(object.version->name) : nullptr;
  for (const Version& via : crd.versions) {
    const bool is_written =
        &via == crd.preferred_version() || std::ranges::count(crd.status.stored_versions, via.name) > 0;
    if (from == nullptr || from == &via || !is_written) continue;
    std::optional<Value> returned = conversions.round_trip(remains, crd, *from, via);
    if (!returned || lost_values(remains, *returned, schema).empty()) continue;
    remains = std::move(*returned);
    is_known = true;
  }
  return is_known ? std::optional(std::move(remains)) : std::nullopt;
}

}  // namespace crdgate
