#include "cli/commands/backup.hpp"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <map>
#include <set>

#include <fmt/format.h>

#include "validation/document/text.hpp"
#include "validation/impact/version_use.hpp"

namespace crdgate {
namespace {

/// Without what the API server sets itself, and would refuse or misread in an apply.
std::string restorable_json(Value object) {
  if (Value* metadata = object.find("metadata")) {
    for (const char* key : {"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp",
                            "deletionGracePeriodSeconds", "managedFields", "selfLink"}) {
      metadata->erase(key);
    }
    if (Value* annotations = metadata->find("annotations")) annotations->erase(last_applied_annotation);
  }
  return to_pretty_json(object) + "\n";
}

/// It gets its name only once it is whole.
class BackupFile {
 public:
  explicit BackupFile(std::filesystem::path path)
      : path_(std::move(path)), partial_(path_.string() + ".partial") {
    std::filesystem::create_directories(path_.parent_path());
    // Objects can hold secrets.
    std::filesystem::permissions(path_.parent_path(), std::filesystem::perms::owner_all);
    restart();
  }

  void restart() {
    stream_ = std::ofstream(partial_);
    count_ = 0;
  }

  void add(Value object) {
    stream_ << restorable_json(std::move(object));
    ++count_;
  }

  std::size_t finish() {
    stream_.close();
    if (!stream_)
      throw std::runtime_error(
          fmt::format("{} cannot be written: {}", quote(partial_), std::strerror(errno)));
    if (count_ > 0) {
      std::filesystem::rename(partial_, path_);
    } else {
      std::filesystem::remove(partial_);
    }
    return count_;
  }

 private:
  std::filesystem::path path_;
  std::string partial_;
  std::ofstream stream_;
  std::size_t count_ = 0;
};

struct WantedObjects {
  std::set<ObjectName> names;
  bool all = false;
};

/// Writes the wanted objects of one list.
class BackupSink final : public ObjectSink {
 public:
  BackupSink(BackupFile& file, const WantedObjects& wanted) : file_(file), wanted_(wanted) {}

  void add(Value object) override {
    if (wanted_.all || wanted_.names.contains(name_of_object(object))) file_.add(std::move(object));
  }
  void add_unchecked(const Value& metadata, std::string_view cause) override {
    throw std::runtime_error(
        fmt::format("{} cannot be backed up: {}", quote(metadata["name"].text()), cause));
  }
  void restart() override { file_.restart(); }

 private:
  BackupFile& file_;
  const WantedObjects& wanted_;
};

/// By the version that shows what is at risk.
std::map<std::string_view, WantedObjects> objects_at_risk(const Crd& stored, const Verdict& verdict) {
  std::map<std::string_view, WantedObjects> wanted;
  const Version* usual = stored.readable_version();
  for (const Finding& finding : verdict.findings) {
    if (!finding.evidence || usual == nullptr || (finding.objects.empty() && !finding.is_incomplete))
      continue;
    WantedObjects& at_version = wanted[finding.read_at.empty() ? usual->name : finding.read_at];
    at_version.all = at_version.all || finding.is_incomplete;
    for (const HarmedObject& object : finding.objects)
      at_version.names.insert({object.namespace_name, object.name});
  }
  return wanted;
}

}  // namespace

Backup::Backup(std::filesystem::path folder) : folder_(std::move(folder)) {
  std::error_code error;
  if (std::filesystem::exists(folder_, error) && !std::filesystem::is_empty(folder_, error)) {
    throw std::runtime_error(fmt::format(
        "{} is not empty, and a backup is never overwritten; name a new folder", quote(folder_.string())));
  }
  std::filesystem::create_directories(folder_, error);
  if (error)
    throw std::runtime_error(fmt::format("{} cannot be made: {}", quote(folder_.string()), error.message()));
}

void Backup::add(const Crd& stored, const Verdict& verdict, ObjectSource& source) {
  BackupFile definition(folder_ / "crds" / fmt::format("{}.json", stored.name));
  Value crd = *stored.document;
  crd.erase("status");
  definition.add(std::move(crd));
  crds_ += definition.finish();

  for (const auto& [version, wanted] : objects_at_risk(stored, verdict)) {
    BackupFile file(folder_ / "objects" / fmt::format("{}.{}.json", stored.name, version));
    BackupSink sink(file, wanted);
    if (const ListStatus status = source.for_each_object(stored, version, sink); !status.complete()) {
      throw std::runtime_error(
          fmt::format("the objects of {} were not backed up: {}", stored.name, status.cause));
    }
    objects_ += file.finish();
  }
}

std::string Backup::summary(std::string_view cluster_flags) const {
  if (crds_ == 0) return "nothing was backed up, since none of the CRDs is installed";
  const auto restore = [&](const char* part) {
    return fmt::format("\n  kubectl apply --server-side --force-conflicts -f {}{}",
                       shell_word(printable((folder_ / part).string())), cluster_flags);
  };
  return fmt::format("backed up {} and {}. To restore them, run:{}{}", count_of(crds_, "CRD"),
                     count_of(objects_, "object"), restore("crds"), objects_ > 0 ? restore("objects") : "");
}

}  // namespace crdgate
