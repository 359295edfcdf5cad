#include "cluster/migrate/restore_record.hpp"

#include "system/sha256.hpp"
#include "validation/document/base64.hpp"
#include "validation/document/json.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_other_records = 4;

std::string backup_id_of(const SavedCrd& saved) {
  Sha256 hash;
  hash.add(to_json(*saved.crd().document));
  hash.add(to_json(saved.noted_metadata()));
  return to_base64(hash.finish());
}

/// A copy of the CRD has its annotations, but not its objects. So its uid is a part of the id.
std::string objects_id_of(const SavedCrd& saved, const Crd& installed) {
  Sha256 hash;
  hash.add(installed.metadata()["uid"].text());
  saved.for_each_object([&](const SavedObject& object) { hash.add(to_json(object.object)); });
  return to_base64(hash.finish());
}

Value records_on(const Crd& installed) {
  try {
    return parse_json(installed.annotation(restores_annotation));
  } catch (const ParseError&) {
    return {};
  }
}

std::set<std::string> as_set(const Value& texts) {
  std::set<std::string> set;
  for (const Value& text : texts.items()) set.emplace(text.text());
  return set;
}

Value as_array(const std::set<std::string>& texts) {
  return Value::array({texts.begin(), texts.end()});
}

}  // namespace

RestoreRecord::RestoreRecord(const SavedCrd& saved, const Crd& installed)
    : backup_id_(backup_id_of(saved)), objects_id_(objects_id_of(saved, installed)) {
  const Value& noted = saved.noted_metadata();
  // A CRD that was created anew began with no objects.
  if (!noted.is_null())
    last_generation_seen = noted["uid"] == installed.metadata()["uid"] ? noted["generation"].integer() : 1;
  const Value records = records_on(installed);
  for (const Value& record : records.items()) {
    const bool is_of_backup = record["backup"].text() == backup_id_;
    if (is_of_backup) dropped_fields.merge(as_set(record["dropped"]));
    if (!is_of_backup || record["objects"].text() != objects_id_) {
      if (other_records_.size() < most_other_records) other_records_.push_back(record);
      continue;
    }
    if (const Value* generation = record.find("generation")) last_generation_seen = generation->integer();
    if (const Value* run = record.find("finished"))
      finished = {(*run)["generation"].integer(), as_set((*run)["pending"]), as_set((*run)["dropped"])};
  }
}

bool RestoreRecord::has_restored(const SavedObject& object) const {
  return finished && !finished->pending.contains(name_of_object(object.object).str());
}

Value RestoreRecord::as_annotations() const {
  Value record = Value::object(
      {{"backup", backup_id_}, {"objects", objects_id_}, {"dropped", as_array(dropped_fields)}});
  if (last_generation_seen) record.set("generation", *last_generation_seen);
  if (finished) {
    record.set("finished", Value::object({{"generation", finished->generation},
                                          {"pending", as_array(finished->pending)},
                                          {"dropped", as_array(finished->dropped_fields)}}));
  }
  Value records = Value::array({std::move(record)});
  for (const Value& other : other_records_) records.push(other);
  return Value::object({{std::string(restores_annotation), to_json(records)}});
}

}  // namespace crdgate
