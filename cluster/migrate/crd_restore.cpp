#include "cluster/migrate/crd_restore.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"

namespace crdgate {
namespace {

constexpr std::size_t most_paths_named = 5;

template <typename Paths>
std::string paths_in_words(const Paths& paths) {
  return list_some(std::vector<std::string>(paths.begin(), paths.end()), most_paths_named);
}

}  // namespace

CrdRestore::CrdRestore(PacedClient& client, const SavedCrd& saved, const RestoreRequest& options,
                       WriteHost& host, RestoreReport& whole)
    : client_(client),
      saved_(saved),
      options_(options),
      host_(host),
      whole_(whole),
      writer_(client, options.cluster_flags),
      rights_(client) {
  report_.name = saved.crd().name;
}

void CrdRestore::look() {
  saved_.for_each_object([&](const SavedObject& saved) {
    ++total_;
    names_.insert(name_of_object(saved.object));
  });
  or_refuse([&] {
    if (!read_installed()) return look_at_missing_crd();
    find_lost_fields();
    widening_.emplace(guard_->crd(), client_.release());
    look_at_objects();
    report_.crd_changes = widening_->changes();
    refuse_to_erase_hidden_values();
    refuse_without_rights();
    if (changes_crd()) writer_.try_update(*guard_, widening_->crd());
  });
}

bool CrdRestore::changes_crd() const {
  return report_.refusal.empty() && (report_.is_created || !report_.crd_changes.empty());
}

void CrdRestore::forget_objects() {
  report_ = {.name = report_.name,
             .is_created = report_.is_created,
             .crd_changes = report_.crd_changes,
             .refusal = report_.refusal,
             .hides_newer_values = report_.hides_newer_values,
             .was_restored = report_.was_restored};
  created_.clear();
  pending_.clear();
}

void CrdRestore::write_crd() {
  or_refuse([&] {
    if (report_.is_created) {
      writer_.create(saved_.crd(), saved_.noted_metadata()["managedFields"], false);
    } else if (changes_crd()) {
      RestoreRecord record = lost_->record();
      record.last_generation_seen = guard_->crd().generation() + 1;
      writer_.update(*guard_, widening_->crd(), record.as_annotations());
    } else {
      writer_.release_fields(guard_->crd());
    }
    has_written_crd_ = true;
  });
}

void CrdRestore::write_objects() {
  or_refuse([&] {
    if (changes_crd() && !read_installed()) throw CrdChanged();
    if (!lost_) find_lost_fields();
    objects_.emplace(client_, *guard_, *lost_, options_);
    std::size_t done = 0;
    for_each_needed_object([&](const SavedObject& object) {
      write_object(object, true);
      host_.show_progress(options_.is_dry_run ? "Tried" : "Restored", ++done, total_);
    });
  });
}

bool CrdRestore::write_waiting_objects(const ObjectTest& may_wait) {
  const std::size_t count = waiting_.size();
  for (const SavedObject& object : std::exchange(waiting_, {})) write_object(object, may_wait(object));
  return waiting_.size() < count;
}

bool CrdRestore::has_failed(const Value& owner) const {
  return owner["kind"].text() == saved_.crd().names.kind &&
         (!report_.refusal.empty() || failed_.contains(std::string(owner["name"].text())));
}

bool CrdRestore::give_up_waiting_objects(const ObjectTest& has_failed_owner) {
  return std::erase_if(waiting_, [&](const SavedObject& object) {
           if (!has_failed_owner(object)) return false;
           record(object, {.obstacle = {"its owner could not be restored"}});
           return true;
         }) > 0;
}

void CrdRestore::record_finish() {
  if (!report_.refusal.empty() || pending_.size() > RestoreRecord::most_pending) return;
  RestoreRecord record = lost_->record();
  const bool has_written = changes_crd() || report_.restored.count + report_.created.count > 0;
  // A run that finds nothing lost may have come before the update that the backup was made for.
  if (!has_written && (!record.finished || record.finished->pending == pending_)) return;
  record.last_generation_seen = guard_->crd().generation();
  record.finished = {.generation = guard_->crd().generation(), .pending = pending_};
  try {
    writer_.update(*guard_, guard_->crd(), record.as_annotations());
  } catch (const CrdWriteRefused& refused) {
    whole_.interruption += fmt::format("{} could not be marked as restored, so do not run this again:\n{}",
                                       report_.name, refused.what());
  }
}

RestoredCrd CrdRestore::take_report() && {
  report_.saved_objects = names_.size();
  if (!options_.is_dry_run && !has_written_crd_ && report_.refusal.empty()) {
    report_.is_created = false;
    report_.crd_changes.clear();
  }
  return std::move(report_);
}

void CrdRestore::or_refuse(const std::function<void()>& step) {
  try {
    if (report_.refusal.empty()) step();
  } catch (const CrdWriteRefused& refused) {
    report_.refusal = refused.what();
    forget_objects();
  }
}

bool CrdRestore::read_installed() {
  try {
    guard_.emplace(client_, saved_.crd().name);
  } catch (const ClusterError& error) {
    if (error.code != 404) throw;
    return false;
  }
  const Crd& crd = guard_->crd();
  if (crd.is_terminating()) throw CrdWriteRefused("  it is being deleted; run this again once it is gone\n");
  if (!crd.is_established())
    throw CrdWriteRefused("  it is not established, so its objects cannot be read\n");
  if (crd.scope != saved_.crd().scope || crd.names.kind != saved_.crd().names.kind)
    throw CrdWriteRefused("  it has been created anew with another scope or kind\n");
  return true;
}

void CrdRestore::find_lost_fields() {
  RestoreRecord record(saved_, guard_->crd());
  if (options_.is_repeated) record.finished.reset();
  report_.was_restored = record.finished.has_value();
  lost_.emplace(saved_, guard_->crd(), std::move(record));
}

void CrdRestore::for_each_needed_object(const std::function<void(const SavedObject&)>& visit) {
  std::set<ObjectName> passed;
  saved_.for_each_object([&](const SavedObject& object) {
    const Version* installed = guard_->crd().version(object.version->name);
    const bool is_retired =
        saved_.crd().conversion.by_webhook() && (installed == nullptr || !installed->served);
    const bool is_first_copy = passed.insert(name_of_object(object.object)).second;
    if (is_first_copy || !is_retired) visit(object);
  });
}

void CrdRestore::look_at_missing_crd() {
  report_.is_created = true;
  writer_.create(saved_.crd(), {}, true);
  saved_.for_each_object([&](const SavedObject& object) {
    const bool was_going = !object.noted_metadata["deletionTimestamp"].is_null();
    const RestoreOutcome outcome{.kind = was_going ? RestoreOutcome::Kind::meant_to_go
                                                   : RestoreOutcome::Kind::created};
    if (!was_going) require_rights_for(object, outcome);
    record(object, outcome);
  });
  refuse_without_rights();
}

void CrdRestore::look_at_objects() {
  ObjectRestore objects(client_, *guard_, *lost_, options_);
  Conversions conversions(client_.unpaced(), guard_->crd());
  std::size_t done = 0;
  for_each_needed_object([&](const SavedObject& object) {
    serve_version_of(object);
    RestoreOutcome outcome;
    if (const Value wanted = objects.wanted(object, widening_->crd(), outcome); !wanted.is_null()) {
      make_room_for(wanted, *object.version);
      keep_from_lossy_webhook(wanted, *object.version, conversions);
      require_rights_for(object, outcome);
      note_hidden_values(wanted["metadata"], object.noted_metadata["managedFields"]);
    }
    record(object, outcome);
    host_.show_progress("Checked", ++done, total_);
  });
  guard_->confirm_reads();
}

void CrdRestore::require_rights_for(const SavedObject& object, const RestoreOutcome& outcome) {
  const Crd& crd = saved_.crd();
  const ObjectName name = name_of_object(object.object);
  const bool is_created = outcome.kind == RestoreOutcome::Kind::created;
  const bool writes_status = is_created ? object.object.find("status") != nullptr
                                        : std::ranges::any_of(outcome.restored, [](const std::string& path) {
                                            return is_within(path, ".status");
                                          });
  rights_.require("patch", "apiextensions.k8s.io", "customresourcedefinitions", {.name = report_.name});
  rights_.require("update", crd.group, crd.names.plural, name);
  if (is_created) rights_.require("create", crd.group, crd.names.plural, name);
  if (writes_status && object.version->has_status())
    rights_.require("update", crd.group, fmt::format("{}/status", crd.names.plural), name);
}

void CrdRestore::refuse_without_rights() const {
  std::string lines;
  for (const std::string& right : rights_.missing()) lines += fmt::format("  you may not {}\n", right);
  if (!lines.empty()) throw CrdWriteRefused(lines);
}

HiddenFields CrdRestore::hidden_fields_of(const Value& metadata, const Value& saved_owners) const {
  const std::optional<std::int64_t> seen = lost_->record().last_generation_seen;
  return hidden_newer_fields(metadata, saved_owners, widening_->crd(),
                             seen && guard_->crd().generation() > *seen + 1);
}

void CrdRestore::note_hidden_values(const Value& metadata, const Value& saved_owners) {
  if (!options_.erases_hidden_values && !hidden_fields_of(metadata, saved_owners).empty())
    may_hide_values_.emplace_back(metadata, saved_owners);
}

void CrdRestore::refuse_to_erase_hidden_values() {
  HiddenFields fields;
  std::vector<std::string> objects;
  for (const auto& [metadata, saved_owners] : may_hide_values_) {
    HiddenFields hidden = hidden_fields_of(metadata, saved_owners);
    if (!hidden.empty())
      objects.push_back(printable(name_of_object(Value::object({{"metadata", metadata}})).str()));
    fields.named.merge(hidden.named);
    fields.atomic.merge(hidden.atomic);
  }
  if (objects.empty()) return;
  report_.hides_newer_values = true;
  std::string lines;
  if (!fields.named.empty())
    lines += fmt::format("  the installed CRD hides {}, which was set after the backup\n",
                         paths_in_words(fields.named));
  if (!fields.atomic.empty())
    lines += fmt::format(
        "  another CRD was installed since the backup. If it had more fields inside {}, the installed one hides their values\n",
        paths_in_words(fields.atomic));
  throw CrdWriteRefused(
      fmt::format("{}  a write would erase such values from {}\n", lines, paths_in_words(objects)));
}

void CrdRestore::serve_version_of(const SavedObject& object) {
  const Crd& crd = guard_->crd();
  if (!crd.conversion.by_webhook() && saved_.crd().conversion.by_webhook() &&
      crd.version(object.version->name) == nullptr) {
    throw CrdWriteRefused(fmt::format(
        "  its objects were saved at {0}, which is gone with the webhook that converted it; install a release that has {0} and that webhook\n",
        printable(object.version->name)));
  }
  if (version_to_restore_through(crd, *object.version) != nullptr) return;
  if (crd.conversion.by_webhook()) {
    widening_->serve(saved_.crd(), *object.version);
  } else {
    widening_->serve(crd, *crd.storage_version());
  }
}

void CrdRestore::make_room_for(const Value& wanted, const Version& saved) {
  const Crd& installed = guard_->crd();
  std::set<std::string> versions;
  if (!installed.conversion.by_webhook()) versions = versions_named_by(wanted["metadata"], installed);
  for (const Version* version : versions_met(installed, saved_.crd(), saved)) versions.emplace(version->name);

  const std::string through(version_to_restore_through(widening_->crd(), saved)->name);
  widening_->admit(through, wanted, saved);
  for (const std::string& version : versions) {
    if (version != through && installed.version(version) != nullptr)
      widening_->keep_values(version, wanted, saved);
  }
}

void CrdRestore::keep_from_lossy_webhook(const Value& wanted, const Version& saved,
                                         Conversions& conversions) {
  const Crd& crd = widening_->crd();
  const Version* through = crd.version(saved.name);
  if (!crd.conversion.by_webhook() || through->storage) return;
  const std::optional<Value> returned = conversions.round_trip(wanted, crd, *through, *crd.storage_version());
  if (!returned) {
    // Otherwise the dry run of each write shows what the webhook does.
    if (guard_->crd().version(saved.name) != nullptr) return;
    throw CrdWriteRefused(fmt::format("  its objects were saved at {}, which is gone, and {}\n",
                                      printable(saved.name), conversions.failure()));
  }
  if (!WriteCheck(crd, {{through, wanted}}).damage_by_round_trip(*through, *returned).loss.empty())
    widening_->store_at(saved.name);
}

void CrdRestore::write_object(const SavedObject& object, bool may_wait_for_owner) {
  const RestoreOutcome outcome = objects_->restore(object, may_wait_for_owner);
  if (outcome.kind == RestoreOutcome::Kind::awaits_owner) return waiting_.push_back(object);
  record(object, outcome);
  if (!outcome.repairs.empty())
    throw StoppedByMishap(objects_->commands().save_repairs(outcome.repairs, host_));
}

void CrdRestore::record(const SavedObject& object, const RestoreOutcome& outcome) {
  using enum RestoreOutcome::Kind;
  const std::string name = printable(name_of_object(object.object).str());
  const auto note = [&](ObjectNotes& notes, const auto& words) {
    if (!words.empty()) notes.add(fmt::format("{}: {}", name, paths_in_words(words)));
  };
  if (outcome.obstacle.is_any() || !outcome.unplaced.empty())
    pending_.insert(name_of_object(object.object).str());
  if (outcome.obstacle.is_any()) {
    failed_.insert(name_of_object(object.object).name);
    whole_.renewed_metadata.insert(outcome.renewed_metadata.begin(), outcome.renewed_metadata.end());
    return report_.obstacles.add(fmt::format("{}: {}", name, outcome.obstacle.str()));
  }
  if (outcome.kind == replaced) report_.newer.add(name + ": the whole object, which was created anew");
  if (outcome.kind == meant_to_go)
    report_.newer.add(name + ": its deletion, which had begun before the backup");
  if (outcome.kind == deleted_again)
    report_.newer.add(name + ": its deletion, which came after an earlier restore");
  if (outcome.kind == created && created_.insert(name).second) report_.created.add(name);
  if (outcome.kind == found) note(report_.restored, outcome.restored);
  note(report_.newer, outcome.superseded);
  note(report_.unplaced, outcome.unplaced);
  note(report_.orphaned, outcome.missing_owners);
}

}  // namespace crdgate
