#include "cli/input/file_sources.hpp"

#include <algorithm>

namespace crdgate {

FileObjects::FileObjects(const Manifests& stored) : complete_(stored.complete) {
  for (const ObjectManifest& object : stored.objects) {
    by_group_and_kind_[object.group_and_kind()].push_back(&object.document.value);
  }
}

ListStatus FileObjects::for_each_object(const Crd& crd, std::string_view /*version*/, ObjectSink& sink) {
  const Projection* projection = sink.projection();
  for (const Value* object : objects_of(crd))
    sink.add(projection != nullptr ? project(*object, *projection) : *object);
  return status();
}

ListStatus FileObjects::count_objects(const Crd& crd, std::string_view /*version*/, std::size_t samples,
                                      std::size_t& count, const std::function<void(Value)>& visit) {
  const auto objects = objects_of(crd);
  count = objects.size();
  for (const Value* object : objects.first(std::min(samples, count))) visit(*object);
  return status();
}

std::span<const Value* const> FileObjects::objects_of(const Crd& crd) const {
  const auto objects = by_group_and_kind_.find({crd.group, crd.names.kind});
  if (objects == by_group_and_kind_.end()) return {};
  return objects->second;
}

ListStatus FileObjects::status() const {
  if (complete_) return {};
  return {ListStatus::Outcome::failed, "a file of --objects could not be read", "Fix that file."};
}

FileCrds::FileCrds(const Manifests& manifests) {
  for (const ObjectManifest& object : manifests.objects) {
    if (object.group_and_kind() != std::pair<std::string_view, std::string_view>("", "Service")) continue;
    const Value& metadata = object.document.value["metadata"];
    services_[metadata["name"].text()].insert(metadata["namespace"].text());
  }
}

bool FileCrds::lacks_service(std::string_view namespace_name, std::string_view name) {
  const auto found = services_.find(name);
  if (found == services_.end()) return namespace_name == "system" && name == "webhook-service";
  return !found->second.contains(namespace_name) && !found->second.contains("");
}

std::string FileCrds::namespace_with_service(std::string_view name) {
  const auto found = services_.find(name);
  return found != services_.end() ? std::string(*found->second.begin()) : "";
}

void FileCrds::install(const Crd& crd) {
  names_.install({std::string(crd.name), std::string(crd.group), crd.names});
}

ListStatus FileCrds::for_each_name_holder(const Crd& crd,
                                          const std::function<void(const InstalledNames&)>& visit) {
  names_.for_each_holder(crd, visit);
  return {};
}

}  // namespace crdgate
