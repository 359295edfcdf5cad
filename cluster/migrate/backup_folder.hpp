#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "cluster/store/object_list.hpp"
#include "validation/model/sources.hpp"

// A backup is a folder of JSON files:
//
//   crds/CRD.json                    as `kubectl apply` takes them
//   objects/CRD.VERSION.json
//   notes/crds/CRD.json              the metadata that an apply would refuse, and the fields at risk
//   notes/objects/CRD.VERSION.json
//
// Release 0.1.0 wrote no notes.

namespace crdgate {

/// On a CRD: a RestoreRecord for each of the last few backups that were restored.
inline constexpr std::string_view restores_annotation = "crdgate.dev/restores";

/// What to save of one CRD.
struct BackupScope {
  struct Objects {
    std::set<ObjectName> names;
    bool all = false;
  };

  /// By the version that shows what is at risk.
  std::map<std::string, Objects> objects;
  /// What an update is about to drop, as findings name it. A field of the CRD itself, such as
  /// `spec.conversion`, stands for any.
  std::set<std::string> fields_at_risk;
};

class BackupWriter {
 public:
  /// Throws if the folder holds anything: it may be the only copy of what an earlier update erased.
  explicit BackupWriter(std::filesystem::path folder);

  /// Replaces what an earlier call saved of this CRD at the same versions. Throws std::runtime_error if an
  /// object cannot be read or written.
  void save(const Crd& crd, const BackupScope& scope, ObjectSource& source);

  const std::filesystem::path& folder() const { return folder_; }
  std::size_t crds() const { return saved_.size(); }
  std::size_t objects() const;

 private:
  std::filesystem::path folder_;
  std::map<std::string, std::set<ObjectName>> saved_;
};

struct SavedObject {
  /// Of the saved CRD.
  const Version* version;
  Value object;
  /// Its `uid`, `managedFields`, `deletionTimestamp` and last-applied annotation. Null if not known.
  Value noted_metadata;
};

/// One CRD of a backup. The functions throw std::runtime_error, naming the file.
class SavedCrd {
 public:
  /// In the order of their names. Throws if there is none, or if the folder has a file of objects that
  /// belongs to none of them.
  static std::vector<SavedCrd> all_in(const std::filesystem::path& folder);

  /// It has no waiver.
  const Crd& crd() const { return crd_; }
  /// Its `uid`, `generation` and `managedFields`. Null if not known.
  const Value& noted_metadata() const { return note_["metadata"]; }
  std::set<std::string> fields_at_risk() const;

  /// Reads one object at a time. Those at the storage version come first.
  void for_each_object(const std::function<void(const SavedObject&)>& visit) const;

 private:
  SavedCrd(std::filesystem::path folder, const std::filesystem::path& file);

  std::filesystem::path folder_;
  Crd crd_;
  Value note_;
};

}  // namespace crdgate
