#include "cluster/migrate/backup_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>

#include <fmt/format.h>

#include "validation/document/json.hpp"
#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"
#include "validation/model/names.hpp"
#include "validation/verdict/waiver.hpp"

namespace crdgate {
namespace {

namespace fs = std::filesystem;

fs::path crd_file(const Crd& crd) {
  return fs::path("crds") / fmt::format("{}.json", crd.name);
}

fs::path objects_file(const Crd& crd, std::string_view version) {
  return fs::path("objects") / fmt::format("{}.{}.json", crd.name, version);
}

/// Takes out what the API server sets itself, and would refuse or misread in an apply. Returns that as the
/// metadata of a note.
Value take_note(Value& object) {
  Value noted;
  Value* metadata = object.find("metadata");
  if (metadata == nullptr) return noted;
  for (const char* key : {"name", "namespace", "uid", "generation", "deletionTimestamp", "managedFields"}) {
    if (const Value* value = metadata->find(key)) noted.set(key, *value);
  }
  for (const char* key : {"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
                          "deletionGracePeriodSeconds", "managedFields", "selfLink"}) {
    metadata->erase(key);
  }
  if (const Value* applied = (*metadata)["annotations"].find(last_applied_annotation)) {
    noted.set("annotations", {}).set(last_applied_annotation, *applied);
    metadata->find("annotations")->erase(last_applied_annotation);
  }
  return noted;
}

/// A CRD that is created anew starts again at generation 1, which would arm a spent waiver.
Value without_cluster_state(Value crd) {
  crd.erase("status");
  Value* metadata = crd.find("metadata");
  if (Value* annotations = metadata != nullptr ? metadata->find("annotations") : nullptr) {
    for (const std::string_view key :
         {waiver_annotation, waiver_end_annotation, restores_annotation, last_applied_annotation}) {
      annotations->erase(key);
    }
  }
  return crd;
}

/// It gets its name only once it is whole.
class BackupFile {
 public:
  explicit BackupFile(fs::path path) : path_(std::move(path)), partial_(path_.string() + ".partial") {
    fs::create_directories(path_.parent_path());
    // Objects can hold secrets.
    fs::permissions(path_.parent_path(), fs::perms::owner_all);
    restart();
  }

  void restart() {
    stream_ = std::ofstream(partial_);
    is_empty_ = true;
  }

  void add(const Value& document) {
    stream_ << to_pretty_json(document) << '\n';
    is_empty_ = false;
  }

  void finish() {
    stream_.close();
    if (!stream_)
      throw std::runtime_error(
          fmt::format("{} cannot be written: {}", quote(partial_), std::strerror(errno)));
    if (is_empty_) {
      fs::remove(partial_);
    } else {
      fs::rename(partial_, path_);
    }
  }

 private:
  fs::path path_;
  std::string partial_;
  std::ofstream stream_;
  bool is_empty_ = true;
};

/// Writes the wanted objects of one list, and their notes.
class BackupSink final : public ObjectSink {
 public:
  BackupSink(const fs::path& folder, const fs::path& file, const BackupScope::Objects& wanted)
      : objects_(folder / file), notes_(folder / "notes" / file), wanted_(wanted) {}

  void add(Value object) override {
    ObjectName name = name_of_object(object);
    if (!wanted_.all && !wanted_.names.contains(name)) return;
    notes_.add(Value::object({{"metadata", take_note(object)}}));
    objects_.add(object);
    names_.insert(std::move(name));
  }
  void add_unchecked(const Value& metadata, std::string_view cause) override {
    throw std::runtime_error(
        fmt::format("{} cannot be backed up: {}", quote(metadata["name"].text()), cause));
  }
  void restart() override {
    objects_.restart();
    notes_.restart();
    names_.clear();
  }

  std::set<ObjectName> finish() && {
    notes_.finish();
    objects_.finish();
    return std::move(names_);
  }

 private:
  BackupFile objects_;
  BackupFile notes_;
  const BackupScope::Objects& wanted_;
  std::set<ObjectName> names_;
};

[[noreturn]] void cannot_read(const fs::path& file, std::string_view cause) {
  throw std::runtime_error(fmt::format("{} cannot be restored: {}", printable(file.string()), cause));
}

/// Holds one indented document at a time. A file that does not exist has none.
void for_each_saved_document(const fs::path& file, const std::function<void(Value)>& visit) {
  if (!fs::exists(file)) return;
  std::ifstream stream(file, std::ios::binary);
  std::string text;
  const auto pass_on = [&] {
    std::vector<Value> documents;
    try {
      if (!trim(text).empty()) documents = parse_json_sequence(text);
    } catch (const ParseError& error) {
      cannot_read(file, error.what());
    }
    text.clear();
    for (Value& document : documents) visit(std::move(document));
  };
  for (std::string line; std::getline(stream, line);) {
    text.append(line).push_back('\n');
    if (line == "}" || line == "}\r") pass_on();
  }
  if (!stream.eof()) cannot_read(file, std::strerror(errno));
  pass_on();
}

std::set<fs::path> files_in(const fs::path& folder) {
  std::set<fs::path> files;
  if (!fs::is_directory(folder)) return files;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (!entry.path().filename().string().starts_with('.')) files.insert(entry.path());
  }
  return files;
}

}  // namespace

BackupWriter::BackupWriter(fs::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  if (fs::exists(folder_, error) && !fs::is_empty(folder_, error)) {
    throw std::runtime_error(fmt::format(
        "{} is not empty, and a backup is never overwritten; name a new folder", quote(folder_.string())));
  }
  fs::create_directories(folder_, error);
  if (error)
    throw std::runtime_error(fmt::format("{} cannot be made: {}", quote(folder_.string()), error.message()));
}

void BackupWriter::save(const Crd& crd, const BackupScope& scope, ObjectSource& source) {
  Value document = without_cluster_state(*crd.document);
  const Value fields = Value::array({scope.fields_at_risk.begin(), scope.fields_at_risk.end()});
  BackupFile note(folder_ / "notes" / crd_file(crd));
  note.add(Value::object({{"metadata", take_note(document)}, {"fieldsAtRisk", fields}}));
  note.finish();
  BackupFile definition(folder_ / crd_file(crd));
  definition.add(document);
  definition.finish();

  std::set<ObjectName>& saved = saved_[std::string(crd.name)];
  for (const auto& [version, wanted] : scope.objects) {
    BackupSink sink(folder_, objects_file(crd, version), wanted);
    if (const ListStatus status = source.for_each_object(crd, version, sink); !status.complete())
      throw std::runtime_error(
          fmt::format("the objects of {} were not backed up: {}", crd.name, status.cause));
    saved.merge(std::move(sink).finish());
  }
}

std::size_t BackupWriter::objects() const {
  std::size_t count = 0;
  for (const auto& [crd, names] : saved_) count += names.size();
  return count;
}

SavedCrd::SavedCrd(fs::path folder, const fs::path& file) : folder_(std::move(folder)) {
  std::vector<Value> documents;
  for_each_saved_document(file, [&](Value document) { documents.push_back(std::move(document)); });
  if (documents.size() != 1 || !is_crd(documents.front())) cannot_read(file, "it does not hold one CRD");
  crd_ = read_crd(without_cluster_state(std::move(documents.front())));
  if (!is_dns_subdomain(crd_.name) || crd_.v1beta1 || crd_.storage_version() == nullptr)
    cannot_read(file, "its CRD is not as a cluster holds one");
  for_each_saved_document(folder_ / "notes" / crd_file(crd_), [&](Value note) { note_ = std::move(note); });
}

std::vector<SavedCrd> SavedCrd::all_in(const fs::path& folder) {
  std::vector<SavedCrd> crds;
  std::set<fs::path> unclaimed = files_in(folder / "objects");
  for (const fs::path& file : files_in(folder / "crds")) {
    crds.push_back(SavedCrd(folder, file));
    const Crd& crd = crds.back().crd();
    for (const Version& version : crd.versions) unclaimed.erase(folder / objects_file(crd, version.name));
  }
  if (crds.empty()) cannot_read(folder, "it has no CRD in crds/; name a folder that --backup wrote");
  if (!unclaimed.empty()) {
    cannot_read(*unclaimed.begin(),
                unclaimed.begin()->extension() == ".partial"
                    ? "its backup was cut short; move the file away to restore the rest"
                    : "crds/ lacks its CRD or its version; move the file away to restore the rest");
  }
  return crds;
}

std::set<std::string> SavedCrd::fields_at_risk() const {
  std::set<std::string> fields;
  for (const Value& field : note_["fieldsAtRisk"].items()) fields.emplace(field.text());
  return fields;
}

void SavedCrd::for_each_object(const std::function<void(const SavedObject&)>& visit) const {
  std::vector<const Version*> versions{crd_.storage_version()};
  for (const Version& version : crd_.versions) {
    if (!version.storage) versions.push_back(&version);
  }
  for (const Version* version : versions) {
    const fs::path file = objects_file(crd_, version->name);
    // Users may take objects out of a file, so notes are found by name. As text they take the least room.
    std::map<ObjectName, std::string> notes;
    for_each_saved_document(folder_ / "notes" / file, [&](const Value& note) {
      notes[name_of_object(note)] = to_json(note["metadata"]);
    });
    for_each_saved_document(folder_ / file, [&](Value object) {
      const ObjectName name = name_of_object(object);
      if (name.name.empty() || object["kind"].text() != crd_.names.kind)
        cannot_read(folder_ / file,
                    fmt::format("it holds something other than a named {}", printable(crd_.names.kind)));
      const auto note = notes.find(name);
      visit({version, std::move(object), note != notes.end() ? parse_json(note->second) : Value()});
    });
  }
}

}  // namespace crdgate
