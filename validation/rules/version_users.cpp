#include "validation/rules/version_users.hpp"

#include <fmt/format.h>

#include "validation/document/text.hpp"

namespace crdgate {

constexpr Rule removed_version_in_objects{
    "removed-version-in-objects",
    Category::defect,
    Severity::warning,
    "The `managedFields` of stored objects name a version that the CRD no longer has. "
    "`crdgate audit --scan-objects` looks for them.",
    "Every server-side apply of such an object fails with `request to convert CR to an invalid "
    "group/version`.",
    {.part = Example::Part::version, .bad = "name: v2", .good = "name: v1", .stored = R"(
metadata:
  name: one
  managedFields:
    - manager: helm
      apiVersion: example.com/v1
)"},
};

constexpr Rule deprecated_version_in_use{
    "deprecated-version-in-use",
    Category::defect,
    Severity::warning,
    "Stored objects were written through a version that is deprecated or no longer served. "
    "`crdgate audit --scan-objects` looks for them.",
    "Their clients get a 404 once the version is not served, and server-side apply fails once it is removed.",
    {.part = Example::Part::version, .bad = "deprecated: true", .good = "deprecated: false", .stored = R"(
metadata:
  name: one
  managedFields:
    - manager: helm
      apiVersion: example.com/v1
)"},
};

void VersionUsers::check(const Value& metadata) {
  for (const std::string& name : versions_named_by(metadata, crd_)) {
    const Version* version = crd_.version(name);
    if (version != nullptr && version->served && !version->deprecated) continue;
    const VersionUse use(metadata, crd_, name);
    // An annotation that names a removed version breaks nothing.
    if (version == nullptr && !use.has_entry) continue;
    Users& users = by_version_[name];
    add_user_of_version(users.objects, metadata, use, most_named_);
    users.appliers.add(use.appliers);
    users.updaters.add(use.updaters);
  }
}

void VersionUsers::report_to(FindingSink& sink) {
  for (auto& [name, users] : by_version_) {
    const Version* version = crd_.version(name);
    const std::string objects = count_of(users.objects.count, "stored object");
    std::string who;
    if (!users.appliers.empty()) who += "; applied by " + users.appliers.str();
    if (!users.updaters.empty()) who += "; once written by " + users.updaters.str();
    const Location place{"spec.versions", {}, name};
    if (version == nullptr) {
      users.objects.move_to(sink.add(
          removed_version_in_objects, place,
          fmt::format("{} is gone, but the managedFields of {} name it, so their server-side apply fails{}",
                      quote(name), objects, who),
          fmt::format("Repair them with `{}`.", migrate_command(crd_.name))));
      continue;
    }
    users.objects.move_to(sink.add(
        deprecated_version_in_use, place,
        fmt::format("{} is {}, and is named in the metadata of {}{}", quote(name),
                    version->served ? "deprecated" : "no longer served", objects, who),
        version->storage ? "Move their manifests and clients to the version that replaces it."
                         : fmt::format("Move their manifests and clients to another version, and run `{}`.",
                                       migrate_command(crd_.name, name))));
  }
}

}  // namespace crdgate
